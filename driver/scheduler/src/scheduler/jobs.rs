//! How jobs begin and end.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::Scheduler;
use crate::queue::PoolId;
use crate::stage::{ActiveStage, Delivery, Kind};
use crate::{Action, JobId, JobOutcome, Shuffle, ShuffleId, Stage, StageId};

pub(super) struct Job {
    pub submitted: Duration,
    pub pool: PoolId,
    /// The job is done when this stage is.
    pub final_stage: StageId,
    /// The active stages that it needs.
    pub stages: BTreeSet<StageId>,
}

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub(super) fn submit_job(&mut self, job: JobId, stage: Arc<Stage<P>>, partitions: Vec<u32>, pool: Option<&str>) {
        if let Some(partition) = partitions.iter().find(|partition| **partition >= stage.tasks) {
            let message = format!("Job {job} asks for partition {partition} of a stage that has {}.", stage.tasks);
            return self.actions.push(Action::JobEnded { job, outcome: JobOutcome::Failed { message, error: None } });
        }
        if partitions.is_empty() {
            return self.actions.push(Action::JobEnded { job, outcome: JobOutcome::Succeeded });
        }
        for parent in &stage.parents {
            self.shuffles.track(parent, &mut self.stage_ids);
        }
        let id = StageId(self.stage_ids.take());
        self.stages.insert(id, ActiveStage::new(Kind::Result(stage, Delivery::new(job, partitions))));
        self.begin_job(job, id, pool);
    }

    pub(super) fn submit_map_stage(&mut self, job: JobId, shuffle: &Arc<Shuffle<P>>, pool: Option<&str>) {
        match self.activate_if_incomplete(shuffle) {
            Some(stage) => self.begin_job(job, stage, pool),
            None => self.actions.push(Action::JobEnded { job, outcome: self.map_stage_done(shuffle.id) }),
        }
    }

    fn begin_job(&mut self, job: JobId, final_stage: StageId, pool: Option<&str>) {
        let pool = self.queue.pool(pool);
        self.jobs.insert(job, Job { submitted: self.clock.now(), pool, final_stage, stages: BTreeSet::new() });
        self.enlist(final_stage, job);
        self.advance(final_stage);
    }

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
        let Some(ended) = self.jobs.remove(&job) else { return };
        for id in ended.stages {
            let Some(stage) = self.stages.get_mut(&id) else { continue };
            stage.jobs.remove(&job);
            if stage.jobs.is_empty() {
                self.deactivate(id);
            } else {
                self.update_queue(id);
            }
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
        if let Some(outputs) = self.shuffles.remove(shuffle) {
            self.abort_stage(outputs.stage, &format!("Shuffle {shuffle} was released while it was computed."), None);
        }
    }
}
