//! Spark's `appStatus` metrics.

use ferro_metrics::{Registry, Unit};

use crate::store::{SharedStore, Totals};

type Count = (&'static str, &'static str, fn(&Totals) -> u64);

const COUNTS: &[Count] = &[
    ("jobs.succeededJobs", "Jobs that succeeded.", |totals| totals.succeeded_jobs),
    ("jobs.failedJobs", "Jobs that failed or were cancelled.", |totals| totals.failed_jobs),
    ("stages.completedStages", "Attempts of stages that succeeded.", |totals| totals.completed_stages),
    ("stages.failedStages", "Attempts of stages that failed.", |totals| totals.failed_stages),
    ("stages.skippedStages", "Stages that a job did not have to run.", |totals| totals.skipped_stages),
    ("tasks.completedTasks", "Tasks that succeeded.", |totals| totals.tasks.succeeded),
    ("tasks.failedTasks", "Tasks that failed.", |totals| totals.tasks.failed),
    ("tasks.killedTasks", "Tasks that were killed.", |totals| totals.tasks.killed),
    ("tasks.skippedTasks", "Tasks of skipped stages.", |totals| totals.skipped_tasks),
    ("tasks.excludedExecutors", "Times that an executor was excluded.", |totals| totals.exclusions),
    ("tasks.unexcludedExecutors", "Times that an executor's exclusion ended.", |totals| totals.ended_exclusions),
];

pub(crate) fn declare(registry: &Registry, store: &SharedStore) {
    let source = registry.source("appStatus");
    for &(name, help, count) in COUNTS {
        let store = store.clone();
        source.metric(name, help).counter_with(move || count(&store.lock().totals));
    }
    let store = store.clone();
    let duration = source.metric("jobDuration", "How long the last job took.").unit(Unit::Milliseconds);
    duration.gauge_with(move || store.lock().totals.last_job_millis as f64);
}
