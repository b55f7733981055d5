//! Cancelling jobs, in Spark's words.

use super::Scheduler;
use crate::{JobId, JobOptions, JobOutcome, StageId};

fn cancelled<R>(job: JobId, why: &str) -> JobOutcome<R> {
    JobOutcome::Cancelled { reason: format!("Job {job} cancelled {why}").trim_end().to_owned() }
}

fn with_group(group: &str) -> String {
    format!("part of cancelled job group {group}")
}

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub(super) fn cancel_job(&mut self, job: JobId) {
        self.end_job(job, cancelled(job, ""));
    }

    pub(super) fn cancel_stage(&mut self, id: StageId) {
        let users = self.jobs.iter().filter(|(_, job)| {
            job.final_stage == Some(id) || job.lineage.iter().any(|shuffle| self.listings.stage(*shuffle) == Some(id))
        });
        for job in users.map(|(job, _)| *job).collect::<Vec<_>>() {
            self.end_job(job, cancelled(job, &format!("because Stage {id} was cancelled")));
        }
    }

    pub(super) fn cancel_group(&mut self, group: String, future_jobs: bool) {
        self.cancel_where(&with_group(&group), |options| options.group.as_ref() == Some(&group));
        if future_jobs && !self.cancelled_groups.contains(&group) {
            self.cancelled_groups.push_back(group);
            if self.cancelled_groups.len() > self.policy.cancelled_groups {
                self.cancelled_groups.pop_front();
            }
        }
    }

    /// The outcome of a new job whose group was cancelled with its future jobs.
    pub(super) fn cancel_with_group(&self, job: JobId, options: &JobOptions) -> Option<JobOutcome<R>> {
        let group = options.group.as_ref().filter(|group| self.cancelled_groups.contains(group))?;
        Some(cancelled(job, &with_group(group)))
    }

    pub(super) fn cancel_tag(&mut self, tag: &String) {
        self.cancel_where(&format!("part of cancelled job tags {tag}"), |options| options.tags.contains(tag));
    }

    pub(super) fn cancel_all(&mut self) {
        self.cancel_where("as part of cancellation of all jobs", |_| true);
    }

    fn cancel_where(&mut self, why: &str, matches: impl Fn(&JobOptions) -> bool) {
        let active = self.jobs.iter().map(|(id, job)| (*id, &job.options));
        let all = active.chain(self.held_jobs.iter().map(|(id, job)| (*id, &job.options)));
        for job in all.filter(|(_, options)| matches(options)).map(|(id, _)| id).collect::<Vec<_>>() {
            self.end_job(job, cancelled(job, why));
        }
    }
}
