//! The tasks that a timeline draws.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::store::{Measure, Stage, Task, executor_name};
use crate::web::request::{Answer, Request};

const MOST_BARS: usize = 1500;

/// The tasks of `stages` that ran between the request's `from` and `to`, or the most telling ones if they are many.
pub(super) fn of(request: &Request, stages: &[&Stage]) -> Answer {
    let (from, to) = (request.number("from", 0)?, request.number("to", u64::MAX)?);
    let running: Vec<_> = stages.iter().flat_map(|stage| stage.running_tasks(request.now)).collect();
    let tasks = stages.iter().flat_map(|stage| stage.finished_tasks()).chain(&running);
    let tasks: Vec<_> = tasks.filter(|task| task.ended.0 >= from && task.info.launched.0 <= to).collect();
    let wanted = Task::most_telling(tasks.iter().copied(), MOST_BARS);
    let drawn: Vec<_> = tasks.iter().zip(wanted).filter_map(|(task, wanted)| wanted.then_some(task)).collect();

    let executors: BTreeSet<_> = drawn.iter().map(|task| task.info.executor).collect();
    let executors = executors.into_iter().map(|id| {
        let removed = request.store.executors.get(&id).and_then(|executor| executor.removed.as_ref());
        json!({"id": executor_name(id), "host": request.store.host_of(id), "removed": removed})
    });
    let bars = drawn.iter().map(|task| {
        let (info, executor) = (&task.info, executor_name(task.info.executor));
        let attempt = (info.stage.0, info.stage_attempt, info.index, info.attempt, info.speculative);
        json!([executor, info.launched, task.micros(), task.status(), info.locality.to_string(), attempt])
    });
    let medians = stages
        .iter()
        .map(|stage| (format!("{}.{}", stage.info.id, stage.attempt), stage.estimate(Measure::Duration, 0.5) / 1000));
    Ok(json!({
        "executors": Value::from_iter(executors), "bars": Value::from_iter(bars), "medians": Value::from_iter(medians),
        "isSample": drawn.len() < tasks.len() || stages.iter().any(|stage| !stage.has_every_task()),
    }))
}
