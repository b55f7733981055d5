//! The list of jobs, and one job.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{by_outcome, excerpt, page_of, stages, timeline, work};
use crate::store::{Job, StageState};
use crate::web::request::{Answer, Request};

/// Of a longer lineage, the graph has only the last stages.
const MOST_NODES: usize = 200;

pub(super) fn list(request: &Request) -> Answer {
    let jobs = by_outcome(request, request.store.jobs.values(), |job| &job.outcome)?;
    Ok(json!({"jobs": page_of(request, jobs, |job| row(request, job))?}))
}

pub(super) fn row(request: &Request, job: &Job) -> Value {
    let (skipped_stages, skipped_tasks) = job.count(StageState::Skipped);
    json!({
        "id": job.id.0, "name": excerpt(request, &job.name), "status": job.outcome.job_status(),
        "description": job.description.as_ref().map(|text| excerpt(request, text)),
        "group": job.group, "tags": job.tags, "pool": job.pool, "query": job.query,
        "started": job.submitted, "ended": job.outcome.ended(),
        "stages": job.stages.len(), "doneStages": job.count(StageState::Complete).0, "skippedStages": skipped_stages,
        "tasks": job.tasks() - skipped_tasks, "done": job.done, "running": request.store.running_tasks_of(job),
        "work": work(&job.work),
    })
}

pub(super) fn one(request: &Request) -> Answer {
    let (store, job) = (&request.store, request.job()?);
    let attempts = store.attempts_of(job).filter(|stage| stage.state != StageState::Skipped);
    let attempts: Vec<_> = attempts.map(|stage| &**stage).collect();
    let own: BTreeMap<_, _> = attempts.iter().map(|stage| (stage.info.id, *stage)).collect();
    let complete = store.stages.values().filter(|stage| stage.state == StageState::Complete);
    let writers: BTreeMap<_, _> = complete.filter_map(|stage| Some((stage.info.writes?, stage.info.id.0))).collect();
    let nodes = job.stages.iter().rev().take(MOST_NODES).filter_map(|seen| {
        let stage = own.get(&seen.id).copied().or_else(|| store.latest_attempt(seen.id).map(|stage| &**stage))?;
        let mut node = stages::row(request, stage);
        node["parents"] = stage.info.parents.iter().map(|parent| parent.0).collect();
        node["operators"] = stage.info.operators.iter().take(20).map(|operator| &*operator.name).collect();
        if seen.state == StageState::Skipped {
            node["status"] = seen.state.name().into();
            node["ranAs"] = stage.info.writes.and_then(|shuffle| writers.get(&shuffle).copied()).into();
        }
        Some(node)
    });
    Ok(json!({
        "job": row(request, job), "error": job.outcome.error(), "graph": Value::from_iter(nodes),
        "timeline": timeline::of(request, &attempts)?,
        "stages": page_of(request, attempts.iter().rev().collect(), |stage| stages::row(request, stage))?,
    }))
}
