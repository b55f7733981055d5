//! The list of stages, and one attempt with its tasks.

use std::cmp::Reverse;

use ferro_scheduler::Locality;
use serde_json::{Value, json};

use super::{excerpt, page_of, queries, timeline, work};
use crate::store::{Measure, Stage, StageState, Task, executor_name};
use crate::web::request::{Answer, Request, bad_value};

const QUANTILES: [f64; 6] = [0.0, 0.25, 0.5, 0.75, 0.95, 1.0];
const LOCALITIES: [Locality; 5] =
    [Locality::ProcessLocal, Locality::NodeLocal, Locality::NoPref, Locality::RackLocal, Locality::Any];
const MEASURES: &[(&str, Measure)] = &[
    ("duration", Measure::Duration),
    ("cpu", Measure::CpuTime),
    ("delay", Measure::SchedulerDelay),
    ("fetchWait", Measure::FetchWait),
    ("input", Measure::InputBytes),
    ("inputRows", Measure::InputRecords),
    ("read", Measure::ReadBytes),
    ("readRows", Measure::ReadRecords),
    ("written", Measure::WriteBytes),
    ("output", Measure::OutputBytes),
    ("memory", Measure::PeakMemory),
    ("spilled", Measure::DiskSpilled),
];

pub(super) fn list(request: &Request) -> Answer {
    let statuses = request.choices("status", &StageState::ALL.map(StageState::name))?;
    let stages = request.store.stages.values().rev().filter(|stage| statuses.contains(&stage.state.name()));
    let mut stages: Vec<_> = stages.collect();
    stages
        .sort_by_key(|stage| (stage.state == StageState::Skipped, stage.is_over(), stage.state != StageState::Active));
    Ok(json!({"stages": page_of(request, stages, |stage| row(request, stage))?}))
}

pub(super) fn row(request: &Request, stage: &Stage) -> Value {
    let running = stage.running_tasks(request.now).map(|task| task.micros());
    let slowest = running.fold(stage.estimate(Measure::Duration, 1.0) / 1000, u64::max);
    json!({
        "id": stage.info.id.0, "attempt": stage.attempt, "name": excerpt(request, &stage.info.name),
        "description": stage.description.as_ref().map(|text| excerpt(request, text)), "status": stage.state.name(),
        "pool": stage.pool, "barrier": stage.info.barrier, "started": stage.submitted, "ended": stage.completed,
        "tasks": stage.tasks, "done": stage.done, "running": stage.running.len(), "work": work(&stage.work),
        "median": stage.estimate(Measure::Duration, 0.5) / 1000, "slowest": slowest,
    })
}

pub(super) fn one(request: &Request) -> Answer {
    let (store, stage) = (&request.store, request.stage()?);
    let quantiles = MEASURES.iter().map(|&(name, measure)| (name, stage.quantiles(measure, &QUANTILES)));
    let localities = LOCALITIES.map(|locality| (locality.to_string(), stage.by_locality[locality as usize]));
    let executors = stage.by_executor.iter().map(|(&id, share)| {
        let excluded = stage.excluded.contains(&id);
        json!({"id": executor_name(id), "host": store.host_of(id), "excluded": excluded, "work": work(share)})
    });
    Ok(json!({
        "stage": row(request, stage), "error": stage.error, "query": stage.query,
        "jobs": Value::from_iter(stage.jobs.iter().map(|job| job.0)),
        "attempts": Value::from_iter(store.attempts(stage.info.id).map(|stage| stage.attempt)),
        "operators": queries::operators(request, &stage.info, &stage.operators, |_| None),
        "quantiles": Value::from_iter(quantiles), "hasEveryTask": stage.has_every_task(),
        "localities": Value::from_iter(localities), "executors": Value::from_iter(executors),
        "timeline": timeline::of(request, &[stage])?, "tasks": tasks(request, stage)?,
    }))
}

fn tasks(request: &Request, stage: &Stage) -> Answer {
    let statuses = request.choices("status", &["RUNNING", "SUCCESS", "FAILED", "KILLED"])?;
    let running: Vec<_> = stage.running_tasks(request.now).collect();
    let tasks = running.iter().chain(stage.finished_tasks()).filter(|task| statuses.contains(&task.status()));
    let mut tasks: Vec<_> = tasks.collect();
    let order = request.text("sort").unwrap_or("duration");
    match MEASURES.iter().find(|(name, _)| *name == order) {
        Some((_, measure)) => tasks.sort_by_cached_key(|task| Reverse(measure.of(task))),
        None if order == "index" => tasks.sort_by_cached_key(|task| (task.info.index, task.info.id)),
        None => return Err(bad_value("sort", "index or the name of a measure", order)),
    }
    page_of(request, tasks, |task| task_row(request, task))
}

fn task_row(request: &Request, task: &Task) -> Value {
    let info = &task.info;
    json!({
        "id": info.id.0, "index": info.index, "attempt": info.attempt, "speculative": info.speculative,
        "status": task.status(), "error": task.error, "locality": info.locality.to_string(), "started": info.launched,
        "executor": executor_name(info.executor), "host": request.store.host_of(info.executor),
        "measures": Value::from_iter(MEASURES.iter().map(|&(name, measure)| (name, measure.of(task)))),
    })
}
