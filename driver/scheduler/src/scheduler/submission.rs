//! How a job begins, or is refused.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Scheduler;
use super::jobs::Job;
use crate::lineage::ancestry;
use crate::stage::{ActiveStage, Delivery, Kind};
use crate::{Action, JobId, JobOptions, JobOutcome, Notice, Shuffle, ShuffleId, Stage, StageId, StageInfo};

pub(super) enum Goal<P> {
    /// The partitions are in order, and none is there twice.
    Results(Arc<Stage<P>>, Vec<u32>),
    Outputs(Arc<Shuffle<P>>),
}

impl<P> Goal<P> {
    pub fn results(stage: Arc<Stage<P>>, mut partitions: Vec<u32>) -> Self {
        partitions.sort_unstable();
        partitions.dedup();
        Self::Results(stage, partitions)
    }

    /// The shuffles that must be complete.
    fn inputs(&self) -> &[Arc<Shuffle<P>>] {
        match self {
            Self::Results(_, partitions) if partitions.is_empty() => &[],
            Self::Results(stage, _) => &stage.parents,
            Self::Outputs(shuffle) => std::slice::from_ref(shuffle),
        }
    }
}

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub(super) fn submit(&mut self, job: JobId, goal: Goal<P>, options: JobOptions) {
        if self.jobs.contains_key(&job) || self.held_jobs.contains_key(&job) {
            return;
        }
        self.jobs_submitted += 1;
        if let Some(outcome) = self.cancel_with_group(job, &options) {
            return self.actions.push(Action::JobEnded { job, outcome });
        }
        if let Goal::Results(stage, partitions) = &goal
            && let Some(partition) = partitions.last().filter(|partition| **partition >= stage.tasks)
        {
            let message = format!("Job {job} asks for partition {partition} of a stage that has {}.", stage.tasks);
            return self.refuse(job, message);
        }
        match self.barrier_size(&goal) {
            Ok(0) => self.start_job(job, goal, options),
            Ok(size) => self.hold_for_slots(job, goal, options, size),
            Err(message) => self.refuse(job, message),
        }
    }

    pub(super) fn refuse(&mut self, job: JobId, message: String) {
        self.actions.push(Action::JobEnded { job, outcome: JobOutcome::Failed { message, error: None } });
    }

    /// The goal's lineage, parents first, and whether each shuffle has to be computed.
    pub(super) fn survey<'a>(&self, goal: &'a Goal<P>) -> Vec<(&'a Shuffle<P>, bool)> {
        let mut needed: BTreeSet<_> = goal.inputs().iter().map(|input| input.id).collect();
        let mut lineage: Vec<_> = ancestry(goal.inputs()).into_iter().map(|shuffle| (shuffle, false)).collect();
        for (Shuffle { id, stage }, runs) in lineage.iter_mut().rev() {
            let is_complete = self.shuffles.get(*id).map_or(stage.tasks == 0, |outputs| outputs.is_complete());
            *runs = needed.contains(id) && !is_complete;
            needed.extend(stage.parents.iter().filter(|_| *runs).map(|parent| parent.id));
        }
        lineage
    }

    pub(super) fn start_job(&mut self, job: JobId, goal: Goal<P>, options: JobOptions) {
        let (pool, is_new) = self.queue.pool(options.pool.as_deref());
        if is_new {
            self.notify(Notice::PoolCreated { name: self.queue.name(pool) });
        }
        let (mut stages, mut lineage) = (Vec::new(), Vec::new());
        for (shuffle, runs) in self.survey(&goal) {
            let is_complete = self.shuffles.track(shuffle).is_complete();
            let id = self.listings.add(shuffle.id, is_complete, &mut self.stage_ids);
            stages.push(self.stage_info(id, &shuffle.stage, Some(shuffle.id), !runs));
            lineage.push(shuffle.id);
        }
        let final_stage = match goal {
            Goal::Results(_, partitions) if partitions.is_empty() => Err(JobOutcome::Succeeded),
            Goal::Results(stage, partitions) => {
                let id = StageId(self.stage_ids.take());
                stages.push(StageInfo { tasks: partitions.len() as u32, ..self.stage_info(id, &stage, None, false) });
                self.stages.insert(id, ActiveStage::new(Kind::Result(stage, Delivery::new(job, partitions))));
                Ok(id)
            }
            Goal::Outputs(shuffle) => {
                self.activate_if_incomplete(&shuffle).ok_or_else(|| self.map_stage_done(shuffle.id))
            }
        };
        self.notify(Notice::JobStarted { job, options: options.clone(), stages });
        let (submitted, stages) = (self.clock.now(), BTreeSet::new());
        self.jobs.insert(job, Job { submitted, options, pool, final_stage: final_stage.clone().ok(), lineage, stages });
        match final_stage {
            Ok(stage) => {
                self.enlist(stage, job);
                self.advance(stage);
            }
            Err(outcome) => self.end_job(job, outcome),
        }
    }

    fn stage_info(&self, id: StageId, stage: &Stage<P>, shuffle: Option<ShuffleId>, skipped: bool) -> StageInfo<P> {
        let parents: BTreeSet<_> = stage.parents.iter().filter_map(|parent| self.listings.stage(parent.id)).collect();
        let (parents, payload) = (parents.into_iter().collect(), stage.payload.clone());
        StageInfo { id, parents, tasks: stage.tasks, payload, shuffle, skipped }
    }
}
