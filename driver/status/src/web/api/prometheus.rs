//! `/metrics/executors/prometheus`: the executors' summaries under Spark's series names.

use std::fmt::Write;

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

use crate::SPARK_VERSION;
use crate::web::request::{Answer, Request};

/// Each series is a field of the summary, with a suffix.
const SERIES: &[(&str, &[&str])] = &[
    ("", &["rddBlocks", "totalCores", "maxTasks", "activeTasks"]),
    ("_bytes", &["memoryUsed", "diskUsed", "maxMemory"]),
    ("_total", &["failedTasks", "completedTasks", "totalTasks"]),
    ("_seconds_total", &["totalDuration", "totalGCTime"]),
    ("_bytes_total", &["totalInputBytes", "totalShuffleRead", "totalShuffleWrite"]),
];

pub(super) fn executors(request: &Request) -> Answer<Response> {
    let label = |value: &str| {
        let mut value = value.to_owned();
        request.store.redactor.text(&mut value);
        value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
    };
    let (id, name) = (label(&request.store.id), label(&request.store.name));
    let revision = env!("CARGO_PKG_VERSION");
    let mut text = format!("spark_info{{version=\"{SPARK_VERSION}\", revision=\"ferro-{revision}\"}} 1.0\n");
    for executor in super::executors::list(&request.store, false) {
        let labels = format!("application_id=\"{id}\", application_name=\"{name}\", executor_id={}", executor["id"]);
        let plain = SERIES.iter().flat_map(|&(suffix, fields)| fields.iter().map(move |&field| (field, suffix)));
        let plain = plain.map(|(field, suffix)| (field, suffix, &executor[field]));
        let memory = ["memoryMetrics", "peakMemoryMetrics"].into_iter().filter_map(|group| executor[group].as_object());
        for (field, suffix, value) in plain.chain(memory.flatten().map(|(field, value)| (&**field, "_bytes", value))) {
            let value = value.as_f64().unwrap_or(0.0) / if suffix == "_seconds_total" { 1000.0 } else { 1.0 };
            let _ = writeln!(text, "metrics_executor_{field}{suffix}{{{labels}}} {value}");
        }
    }
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response())
}
