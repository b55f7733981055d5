//! Which stages run: parents first, and only those with output missing.
//!
//! Lineage is followed on demand and no further than the first complete shuffle. So a first run and a recovery are the
//! same walk, and it does not matter whether the job that first computed a lost shuffle is still there.

use std::sync::Arc;

use ferro_conf::settings::scheduling::{STAGE_MAX_ATTEMPTS, STAGE_MAX_CONSECUTIVE_ATTEMPTS};

use super::Scheduler;
use crate::stage::{ActiveStage, Kind};
use crate::task_set::TaskSet;
use crate::{Action, JobOutcome, Notice, Shuffle, StageAttempt, StageId};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// The stage that computes what is missing of the shuffle, if anything is.
    pub(super) fn activate_if_incomplete(&mut self, shuffle: &Arc<Shuffle<P>>) -> Option<StageId> {
        let id = self.listings.stage(shuffle.id).filter(|_| !self.shuffles.track(shuffle).is_complete())?;
        self.stages.entry(id).or_insert_with(|| ActiveStage::new(Kind::Map(shuffle.clone())));
        Some(id)
    }

    /// Starts a waiting stage if its inputs are complete. If not, has it wait for its parents, and advances those.
    pub(super) fn advance(&mut self, stage: StageId) {
        let mut to_visit = vec![stage];
        while let Some(id) = to_visit.pop() {
            let Some(stage) = self.stages.get(&id).filter(|stage| stage.live.is_none() && stage.verdict.is_none())
            else {
                continue;
            };
            let (parents, jobs) = (stage.kind.lineage().parents.clone(), stage.jobs.clone());
            let awaited: Vec<_> = parents.iter().filter_map(|parent| self.activate_if_incomplete(parent)).collect();
            if awaited.is_empty()
                && let Some(number) = self.number_attempt(id)
            {
                to_visit.extend(self.roll_back(id));
                self.start_attempt(id, number);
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

    /// The number of the stage's next attempt. If it has had too many, it aborts.
    fn number_attempt(&mut self, id: StageId) -> Option<u32> {
        let stage = self.stages.get_mut(&id)?;
        let attempts = match &stage.kind {
            Kind::Map(shuffle) => &mut self.listings.get_mut(shuffle.id)?.attempts,
            Kind::Result(..) => &mut stage.result_attempts,
        };
        let limit = self.policy.stage_attempts;
        if *attempts < limit {
            *attempts += 1;
            return Some(*attempts - 1);
        }
        let (name, settings) = (stage.kind.name(), [STAGE_MAX_ATTEMPTS.key(), STAGE_MAX_CONSECUTIVE_ATTEMPTS.key()]);
        let reason = format!(
            "{name} {id} has been resubmitted for the maximum allowable number of times: {limit}, which is the larger \
             of {}.",
            settings.join(" and ")
        );
        self.abort_stage(id, &reason, None);
        None
    }

    fn start_attempt(&mut self, id: StageId, number: u32) {
        let Some(stage) = self.stages.get(&id) else { return };
        let Some((job, pool)) = stage.jobs.first().and_then(|job| Some((*job, self.jobs.get(job)?.pool))) else {
            return;
        };
        let finished = match &stage.kind {
            Kind::Result(_, delivery) => delivery.delivered.clone(),
            Kind::Map(shuffle) => {
                let Some(outputs) = self.shuffles.get_mut(shuffle.id) else { return };
                if shuffle.stage.barrier {
                    outputs.discard();
                }
                outputs.locations().map(|location| location.is_some()).collect()
            }
        };
        let lineage = stage.kind.lineage();
        let inputs = lineage.parents.iter().filter_map(|parent| {
            let outputs = self.shuffles.get(parent.id)?;
            Some((parent.id, outputs.locations().flatten().collect()))
        });
        let (inputs, payload) = (inputs.collect(), lineage.payload.clone());
        let attempt = StageAttempt {
            id: self.attempt_ids.take(),
            stage: id,
            number,
            revision: 0,
            payload: payload.clone(),
            inputs,
        };
        let mut set = TaskSet::new(attempt, finished, self.homes(&stage.kind), &self.executors);
        set.is_barrier = lineage.barrier;
        let (tasks, pool) = (set.size, self.queue.name(pool));
        self.notify(Notice::StageSubmitted { stage: id, attempt: number, tasks, payload, job, pool });
        self.target.is_initial = false;
        self.stages.entry(id).and_modify(|stage| {
            stage.attempts.push(set.attempt.id);
            stage.live = Some(set);
        });
        self.update_queue(id);
    }

    /// Makes a zombie of the stage's live attempt.
    pub(super) fn retire_attempt(&mut self, id: StageId, failure: Option<&str>) {
        let Some(set) = self.stages.get_mut(&id).and_then(|stage| stage.live.take()) else { return };
        self.queue.remove(id);
        self.unschedulable_since.remove(&set.attempt.id);
        let (attempt, failure) = (set.attempt.number, failure.map(str::to_owned));
        self.notify(Notice::StageCompleted { stage: id, attempt, failure });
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
        let Some(stage) = self.deactivate(id, None) else { return };
        for job in stage.jobs {
            if self.jobs.get(&job).is_some_and(|job| job.final_stage == Some(id)) {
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
    pub(super) fn disown_attempts(&mut self, id: StageId, failure: Option<&str>, kill_reason: &'static str) {
        self.retire_attempt(id, failure);
        let Some(stage) = self.stages.get_mut(&id) else { return };
        for attempt in stage.attempts.drain(..) {
            let tasks = self.running.of_attempt(attempt).map(|task| task.id).collect();
            self.actions.extend(self.running.kill(tasks, kill_reason));
        }
    }

    /// Forgets the stage, and kills what still runs of it.
    pub(super) fn deactivate(&mut self, id: StageId, failure: Option<&str>) -> Option<ActiveStage<P>> {
        self.disown_attempts(id, failure, if failure.is_some() { "Stage cancelled" } else { "Stage finished" });
        let stage = self.stages.remove(&id)?;
        for job in &stage.jobs {
            if let Some(job) = self.jobs.get_mut(job) {
                job.stages.remove(&id);
            }
        }
        Some(stage)
    }
}
