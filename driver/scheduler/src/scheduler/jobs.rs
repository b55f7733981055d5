//! Active jobs, and how they end.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Scheduler;
use crate::queue::PoolId;
use crate::{Action, JobId, JobOptions, JobOutcome, ShuffleId, StageId};

pub(super) struct Job {
    pub submitted: Duration,
    pub options: JobOptions,
    pub pool: PoolId,
    /// The job is done when this stage is. One that has nothing to compute has none.
    pub final_stage: Option<StageId>,
    /// The shuffles that it lists.
    pub lineage: Vec<ShuffleId>,
    /// The active stages that it needs.
    pub stages: BTreeSet<StageId>,
}

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub(super) fn map_stage_done(&self, shuffle: ShuffleId) -> JobOutcome<R> {
        let sizes = self.shuffles.get(shuffle).map(|outputs| outputs.sizes().to_vec());
        JobOutcome::MapStageDone { sizes: sizes.unwrap_or_default() }
    }

    /// Records that the job needs the stage, and says whether that is news.
    pub(super) fn enlist(&mut self, id: StageId, job: JobId) -> bool {
        let (Some(stage), Some(state)) = (self.stages.get_mut(&id), self.jobs.get_mut(&job)) else { return false };
        state.stages.insert(id);
        let is_news = stage.jobs.insert(job);
        self.update_queue(id);
        is_news
    }

    /// Also ends the stages that no other job needs.
    pub(super) fn end_job(&mut self, job: JobId, outcome: JobOutcome<R>) {
        if self.held_jobs.remove(&job).is_some() {
            return self.actions.push(Action::JobEnded { job, outcome });
        }
        let Some(ended) = self.jobs.remove(&job) else { return };
        let why = match &outcome {
            JobOutcome::Failed { message, .. } | JobOutcome::Cancelled { reason: message } => message,
            JobOutcome::Succeeded | JobOutcome::MapStageDone { .. } => "Its job has finished without it",
        };
        for id in ended.stages {
            let Some(stage) = self.stages.get_mut(&id) else { continue };
            stage.jobs.remove(&job);
            if stage.jobs.is_empty() {
                self.deactivate(id, Some(why));
            } else {
                self.update_queue(id);
            }
        }
        for shuffle in ended.lineage {
            self.listings.remove(shuffle);
            self.shuffles.note_use(shuffle, self.clock.now());
        }
        self.actions.push(Action::JobEnded { job, outcome });
    }

    /// Fails every job that needs the stage.
    pub(super) fn abort_stage(&mut self, id: StageId, reason: &str, error: Option<R>) {
        let Some(stage) = self.stages.get(&id) else { return };
        let outcome = JobOutcome::Failed { message: format!("Job aborted due to stage failure: {reason}"), error };
        for job in stage.jobs.clone() {
            self.end_job(job, outcome.clone());
        }
    }

    pub(super) fn release_shuffle(&mut self, shuffle: ShuffleId) {
        self.shuffles.remove(shuffle);
        self.drains.values_mut().for_each(|drain| drain.moves.retain(|(moving, _), _| *moving != shuffle));
        if let Some(stage) = self.listings.stage(shuffle) {
            self.abort_stage(stage, &format!("Shuffle {shuffle} was released while it was computed."), None);
        }
    }
}
