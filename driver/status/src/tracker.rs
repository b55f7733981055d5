//! What `SparkContext.statusTracker()` is told.

use serde_json::{Value, json};

use crate::store::{StageState, Store};

pub(crate) fn describe(store: &Store) -> Value {
    let jobs = store.jobs.values().map(|job| {
        json!({"id": job.id.0, "group": job.group, "status": job.outcome.job_status(), "stages": job.stage_ids()})
    });
    let is_latest = |(id, attempt)| store.latest_attempt(id).is_some_and(|latest| latest.attempt == attempt);
    let stages = store.stages.iter().filter(|(key, _)| is_latest(**key)).map(|(_, stage)| {
        json!({
            "id": stage.info.id.0, "attempt": stage.attempt, "name": stage.info.name, "tasks": stage.tasks,
            "running": stage.state == StageState::Active, "active": stage.running.len(),
            "completed": stage.work.succeeded, "failed": stage.work.failed,
        })
    });
    let running = store.running_by_executor();
    let executors = store.executors.values().filter(|executor| executor.removed.is_none()).map(|executor| {
        json!({
            "id": executor.name, "address": executor.info.address, "cached_bytes": executor.gauges.storage_memory,
            "running_tasks": running.get(&executor.info.id).unwrap_or(&0),
        })
    });
    json!({
        "jobs": Value::from_iter(jobs), "stages": Value::from_iter(stages), "executors": Value::from_iter(executors),
    })
}
