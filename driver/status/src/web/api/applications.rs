//! The application and its settings.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use serde_json::{Value, json};

use crate::SPARK_VERSION;
use crate::time::{DATE_FORMAT, date};
use crate::web::request::{Answer, Request, bad_value};

/// The only application here is running, so it has no end that a latest end date could admit.
pub(super) fn list(request: &Request) -> Answer {
    let started = request.store.started.millis() as i64;
    let conditions = [
        request.choices("status", &["RUNNING", "COMPLETED"])?.contains(&"RUNNING"),
        request.number("limit", 1_u64)? > 0,
        millis(request, "minDate")?.is_none_or(|earliest| earliest <= started),
        millis(request, "maxDate")?.is_none_or(|latest| started <= latest),
        millis(request, "maxEndDate")?.is_none_or(|latest| request.now.millis() as i64 <= latest),
    ];
    millis(request, "minEndDate")?;
    Ok(if conditions.contains(&false) { json!([]) } else { json!([one(request)?]) })
}

fn millis(request: &Request, name: &str) -> Answer<Option<i64>> {
    let Some(text) = request.text(name) else { return Ok(None) };
    let time = NaiveDateTime::parse_from_str(text, DATE_FORMAT)
        .or_else(|_| NaiveDate::parse_from_str(text, "%Y-%m-%d").map(|day| day.and_time(NaiveTime::MIN)))
        .map_err(|_| bad_value(name, "a date such as 2015-02-10 or 2015-02-03T16:42:40.000GMT", text))?;
    Ok(Some(time.and_utc().timestamp_millis()))
}

pub(super) fn one(request: &Request) -> Answer {
    let (store, started) = (&request.store, request.store.started);
    let attempt = json!({
        "startTime": started.date(), "endTime": date(-1), "lastUpdated": started.date(),
        "startTimeEpoch": started.millis(), "endTimeEpoch": -1, "lastUpdatedEpoch": started.millis(),
        "duration": request.now.millis_since(started), "sparkUser": store.user, "completed": false,
        "appSparkVersion": SPARK_VERSION,
    });
    Ok(json!({"id": store.id, "name": store.name, "attempts": [attempt]}))
}

pub(super) fn environment(request: &Request) -> Answer {
    let settings: Vec<_> = request.store.redactor.settings(&request.store.conf).collect();
    let metrics =
        settings.iter().filter_map(|(key, value)| Some(json!([key.strip_prefix("spark.metrics.conf.")?, value])));
    Ok(json!({
        "runtime": {"javaVersion": crate::runtime_name(), "javaHome": "", "scalaVersion": ""},
        "sparkProperties": settings, "metricsProperties": Value::from_iter(metrics),
        "hadoopProperties": [], "systemProperties": [], "classpathEntries": [], "resourceProfiles": [],
    }))
}
