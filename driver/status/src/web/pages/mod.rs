//! What each page of the UI shows, in one small answer however big the application is. Times are in microseconds.

mod cluster;
mod jobs;
mod queries;
mod stages;
mod timeline;

use axum::Router;
use serde_json::{Value, json};

use super::Source;
use super::request::{Answer, Request, json};
use crate::store::{Outcome, StageState, Work};

const PAGE_LENGTH: usize = 50;

type View = fn(&Request) -> Answer;

pub(super) fn router() -> Router<Source> {
    let pages: [(_, View); _] = [
        ("jobs", jobs::list),
        ("jobs/{job}", jobs::one),
        ("stages", stages::list),
        ("stages/{stage}", stages::one),
        ("stages/{stage}/{attempt}", stages::one),
        ("sql", queries::list),
        ("sql/{query}", queries::one),
        ("executors", cluster::executors),
        ("pools", cluster::pools),
        ("settings", cluster::settings),
    ];
    pages.into_iter().fold(Router::new(), |router, (path, view)| {
        let page = move |request: &Request| {
            let mut page = view(request)?;
            page["app"] = application(request);
            Ok(page)
        };
        router.route(&format!("/ui/data/{path}"), json(page))
    })
}

fn application(request: &Request) -> Value {
    let (store, totals) = (&request.store, &request.store.totals);
    let living = || store.executors.values().filter(|executor| executor.removed.is_none() && executor.info.cores > 0);
    json!({
        "id": store.id, "name": store.name, "started": store.started, "now": request.now,
        "droppedEvents": request.dropped_events,
        "jobs": {"running": store.running_jobs.len(), "succeeded": totals.succeeded_jobs, "failed": totals.failed_jobs},
        "activeStages": store.stages.values().filter(|stage| stage.state == StageState::Active).count(),
        "runningTasks": store.stages.values().map(|stage| stage.running.len()).sum::<usize>(),
        "executors": living().count(), "slots": living().map(|it| u64::from(it.info.cores)).sum::<u64>(),
        "work": work(&totals.tasks),
    })
}

/// One page of `items`, from the request's `offset` on. An offset past the end gives the last page.
fn page_of<T>(request: &Request, items: Vec<T>, describe: impl FnMut(T) -> Value) -> Answer {
    let total = items.len();
    let offset = request.number("offset", 0)?.min(total.saturating_sub(1) / PAGE_LENGTH * PAGE_LENGTH);
    let rows = Value::from_iter(items.into_iter().skip(offset).take(PAGE_LENGTH).map(describe));
    Ok(json!({"total": total, "offset": offset, "length": PAGE_LENGTH, "rows": rows}))
}

/// Jobs or queries: those with the request's `status`, the running ones first, and then the newest.
fn by_outcome<T>(
    request: &Request,
    oldest_first: impl DoubleEndedIterator<Item = T>,
    outcome: fn(&T) -> &Outcome,
) -> Answer<Vec<T>> {
    let statuses = request.choices("status", &["RUNNING", "SUCCEEDED", "FAILED"])?;
    let mut items: Vec<_> = oldest_first.rev().filter(|item| statuses.contains(&outcome(item).job_status())).collect();
    items.sort_by_key(|item| outcome(item).ended().is_some());
    Ok(items)
}

fn work(work: &Work) -> Value {
    let metrics = &work.metrics;
    json!({
        "succeeded": work.succeeded, "failed": work.failed, "killed": work.killed, "time": work.micros,
        "cpu": metrics.cpu_nanos / 1000, "spilled": metrics.disk_spilled,
        "input": [metrics.input_bytes, metrics.input_records], "output": [metrics.output_bytes, metrics.output_records],
        "read": [metrics.shuffle_read_bytes(), metrics.shuffle_read_records],
        "written": [metrics.shuffle_write_bytes, metrics.shuffle_write_records],
    })
}

/// The start of a text, for a list. It is redacted first, since half a secret would not be recognized as one.
fn excerpt(request: &Request, text: &str) -> String {
    let mut text = text.to_owned();
    request.store.redactor.text(&mut text);
    text.truncate(text.floor_char_boundary(400));
    text
}
