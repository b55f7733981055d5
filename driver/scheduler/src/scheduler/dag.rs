//! Which stages run: parents first, and only those with output missing.
//!
//! Lineage is followed on demand and no further than the first complete shuffle. So a first run and a recovery are the
//! same walk, and it does not matter whether the job that first computed a lost shuffle is still there.

use std::sync::Arc;

use super::Scheduler;
use crate::stage::{ActiveStage, Attempt, Kind};
use crate::task_set::TaskSet;
use crate::{Action, JobOutcome, Shuffle, StageAttempt, StageId};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// The stage that computes what is missing of the shuffle, if anything is.
    pub(super) fn activate_if_incomplete(&mut self, shuffle: &Arc<Shuffle<P>>) -> Option<StageId> {
        let outputs = self.shuffles.track(shuffle, &mut self.stage_ids);
        if outputs.is_complete() {
            return None;
        }
        self.stages.entry(outputs.stage).or_insert_with(|| ActiveStage::new(Kind::Map(shuffle.clone())));
        Some(outputs.stage)
    }

    /// Starts a waiting stage if its inputs are complete. If not, has it wait for its parents, and advances those.
    pub(super) fn advance(&mut self, stage: StageId) {
        let mut to_visit = vec![stage];
        while let Some(id) = to_visit.pop() {
            let Some(stage) = self.stages.get(&id).filter(|stage| stage.live.is_none()) else { continue };
            let (parents, jobs) = (stage.kind.lineage().parents.clone(), stage.jobs.clone());
            let awaited: Vec<_> = parents.iter().filter_map(|parent| self.activate_if_incomplete(parent)).collect();
            if awaited.is_empty() {
                to_visit.extend(self.roll_back(id));
                self.start_attempt(id);
            }
            for parent in awaited {
                self.stages.entry(parent).and_modify(|parent| parent.children.extend([id]));
                // A parent that already serves all these jobs has been advanced for them.
                if jobs.iter().filter(|job| self.enlist(parent, **job)).count() > 0 {
                    to_visit.push(parent);
                }
            }
        }
    }

    fn start_attempt(&mut self, id: StageId) {
        let Some(stage) = self.stages.get_mut(&id) else { return };
        let lineage = stage.kind.lineage();
        let inputs = lineage.parents.iter().filter_map(|parent| {
            let outputs = self.shuffles.get(parent.id)?;
            Some((parent.id, outputs.locations().flatten().collect()))
        });
        let mut attempt = StageAttempt {
            id: self.attempt_ids.take(),
            stage: id,
            number: stage.result_attempts,
            payload: lineage.payload.clone(),
            inputs: inputs.collect(),
        };
        stage.attempts.push(Attempt { id: attempt.id, epoch: self.epoch });
        let finished = match &stage.kind {
            Kind::Result(_, delivery) => {
                stage.result_attempts += 1;
                delivery.delivered.clone()
            }
            Kind::Map(shuffle) => {
                let Some(outputs) = self.shuffles.get_mut(shuffle.id) else { return };
                attempt.number = outputs.attempts;
                outputs.attempts += 1;
                outputs.locations().map(|location| location.is_some()).collect()
            }
        };
        let home = |index| self.shuffles.home(*lineage.preferences.get(stage.kind.partition(index) as usize)?);
        let homes =
            if lineage.preferences.is_empty() { Vec::new() } else { (0..finished.len() as u32).map(home).collect() };
        stage.live = Some(TaskSet::new(attempt, finished, homes, &self.executors));
        self.update_queue(id);
    }

    /// Makes a zombie of the stage's live attempt.
    pub(super) fn retire_attempt(&mut self, id: StageId) {
        let Some(set) = self.stages.get_mut(&id).and_then(|stage| stage.live.take()) else { return };
        self.queue.remove(id);
        if set.has_launched() {
            self.announce_if_drained(set.attempt.id);
        }
    }

    /// For an attempt that launches no more tasks.
    pub(super) fn announce_if_drained(&mut self, attempt: u64) {
        if self.running.of_attempt(attempt).next().is_none() {
            self.actions.push(Action::StageAttemptEnded { id: attempt });
        }
    }

    /// Every task of the stage has finished.
    pub(super) fn complete_stage(&mut self, id: StageId) {
        self.blame_executors(id);
        let Some(stage) = self.deactivate(id) else { return };
        for job in stage.jobs {
            if self.jobs.get(&job).is_some_and(|job| job.final_stage == id) {
                let outcome = match &stage.kind {
                    Kind::Map(shuffle) => self.map_stage_done(shuffle.id),
                    Kind::Result(..) => JobOutcome::Succeeded,
                };
                self.end_job(job, outcome);
            }
        }
        stage.children.into_iter().for_each(|child| self.advance(child));
    }

    /// Kills what still runs of the stage. Whatever those tasks report is ignored.
    pub(super) fn disown_attempts(&mut self, id: StageId) {
        self.retire_attempt(id);
        let Some(stage) = self.stages.get_mut(&id) else { return };
        for attempt in stage.attempts.drain(..) {
            self.actions.extend(self.running.kill(attempt.id, |_| true));
        }
    }

    /// Forgets the stage, and kills what still runs of it.
    pub(super) fn deactivate(&mut self, id: StageId) -> Option<ActiveStage<P>> {
        self.disown_attempts(id);
        let stage = self.stages.remove(&id)?;
        for job in &stage.jobs {
            if let Some(job) = self.jobs.get_mut(job) {
                job.stages.remove(&id);
            }
        }
        Some(stage)
    }
}
