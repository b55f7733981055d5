//! Spark's REST API, with Spark's field names. What exists only in a JVM is 0.

mod applications;
mod executors;
mod jobs;
mod prometheus;
mod sql;
mod stages;
mod summaries;
mod tasks;

use std::collections::BTreeMap;

use axum::Router;
use serde_json::{Value, json};

use super::Source;
use super::request::{json, not_found, route, streamed};
use crate::SPARK_VERSION;
use crate::store::{Store, Work};

const NANOS_PER_MILLI: u64 = 1_000_000;

pub(super) fn router(with_prometheus: bool) -> Router<Source> {
    let unsupported = |what: &'static str| json(move |_| Err(not_found(format!("Ferro does not support {what}"))));
    let of_application = [
        ("", json(applications::one)),
        ("/environment", json(applications::environment)),
        ("/jobs", json(jobs::list)),
        ("/jobs/{job}", json(jobs::one)),
        ("/stages", streamed(stages::list)),
        ("/stages/{stage}", streamed(stages::attempts)),
        ("/stages/{stage}/{attempt}", streamed(stages::one)),
        ("/stages/{stage}/{attempt}/taskSummary", json(summaries::task_summary)),
        ("/stages/{stage}/{attempt}/taskList", streamed(tasks::list)),
        ("/executors", json(|request| Ok(executors::list(&request.store, false).collect()))),
        ("/allexecutors", json(|request| Ok(executors::list(&request.store, true).collect()))),
        ("/sql", json(sql::list)),
        ("/sql/{query}", json(sql::one)),
        ("/executors/{executor}/threads", unsupported("thread dumps")),
        ("/storage/rdd", unsupported("listing cached RDDs")),
        ("/logs", unsupported("downloading the event log")),
    ];
    let routes = of_application.into_iter().map(|(path, route)| (format!("/api/v1/applications/{{app}}{path}"), route));
    let routes = routes.chain([
        ("/api/v1/version".to_owned(), json(|_| Ok(json!({"spark": SPARK_VERSION})))),
        ("/api/v1/applications".to_owned(), json(applications::list)),
    ]);
    let prometheus =
        with_prometheus.then(|| ("/metrics/executors/prometheus".to_owned(), route(prometheus::executors)));
    routes.chain(prometheus).fold(Router::new(), |router, (path, route)| {
        router.route(&format!("{path}/"), route.clone()).route(&path, route)
    })
}

/// The fields of all these objects in one. As in Spark, one without a value is left out.
fn merged<const N: usize>(objects: [Value; N]) -> Value {
    let fields =
        objects.into_iter().filter_map(|object| if let Value::Object(fields) = object { Some(fields) } else { None });
    fields.flatten().filter(|(_, value)| !value.is_null()).collect()
}

/// The reasons are keys, which `Request::encode` does not redact.
fn kill_summary(store: &Store, work: &Work) -> Value {
    let mut summary = BTreeMap::<_, u64>::new();
    for (reason, count) in &work.kill_reasons {
        let mut reason = reason.clone();
        store.redactor.text(&mut reason);
        *summary.entry(reason).or_default() += count;
    }
    Value::from_iter(summary)
}

/// An object in which each of these names has the same value.
fn all(names: &[&str], value: &Value) -> Value {
    names.iter().map(|&name| (name, value.clone())).collect()
}

const PUSH_SHUFFLE_FIELDS: &[&str] = &[
    "corruptMergedBlockChunks",
    "mergedFetchFallbackCount",
    "remoteMergedBlocksFetched",
    "localMergedBlocksFetched",
    "remoteMergedChunksFetched",
    "localMergedChunksFetched",
    "remoteMergedBytesRead",
    "localMergedBytesRead",
    "remoteMergedReqsDuration",
];
