//! Jobs.

use serde_json::{Value, json};

use super::{kill_summary, merged};
use crate::Timestamp;
use crate::store::{Job, StageState, Store};
use crate::web::request::{Answer, Request};

pub(super) fn list(request: &Request) -> Answer {
    let statuses = request.choices("status", &["RUNNING", "SUCCEEDED", "FAILED", "UNKNOWN"])?;
    let jobs = request.store.jobs.values().rev().filter(|job| statuses.contains(&job.outcome.job_status()));
    Ok(jobs.map(|job| describe(&request.store, job)).collect())
}

pub(super) fn one(request: &Request) -> Answer {
    Ok(describe(&request.store, request.job()?))
}

fn describe(store: &Store, job: &Job) -> Value {
    let (skipped_stages, skipped_tasks) = job.count(StageState::Skipped);
    let active_stages = if job.outcome.ended().is_some() { 0 } else { job.count(StageState::Active).0 };
    merged([json!({
        "jobId": job.id.0, "name": job.name, "description": job.description, "jobGroup": job.group, "jobTags": job.tags,
        "submissionTime": job.submitted.date(), "completionTime": job.outcome.ended().map(Timestamp::date),
        "stageIds": job.stage_ids(), "status": job.outcome.job_status(),
        "numTasks": job.tasks(), "numActiveTasks": store.running_tasks_of(job), "numCompletedTasks": job.work.succeeded,
        "numSkippedTasks": skipped_tasks, "numFailedTasks": job.work.failed, "numKilledTasks": job.work.killed,
        "numCompletedIndices": job.done, "killedTasksSummary": kill_summary(store, &job.work),
        "numActiveStages": active_stages, "numCompletedStages": job.count(StageState::Complete).0,
        "numSkippedStages": skipped_stages, "numFailedStages": job.failed_stages,
    })])
}
