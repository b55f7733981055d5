//! Computing lost map outputs again.

use super::Scheduler;
use crate::departures::Cause;
use crate::running::RunningTask;
use crate::stage::Kind;
use crate::{Action, ExecutorId, Notice, ShuffleId, StageId};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    fn is_of_latest_attempt(&self, task: &RunningTask) -> bool {
        self.stages.get(&task.stage).is_some_and(|stage| stage.attempts.last() == Some(&task.attempt))
    }

    pub(super) fn recover_from_fetch_failure(
        &mut self,
        task: &RunningTask,
        shuffle: ShuffleId,
        source: ExecutorId,
        message: &str,
    ) {
        // Once a newer attempt has started, an older one's complaints are about locations that are out of date.
        if !self.is_of_latest_attempt(task) {
            return;
        }
        let text = format!("Failed to fetch shuffle {shuffle} from executor {source}: {message}");
        let cause = Cause { text, executor: Some(source) };
        // Many tasks report one loss. The later reports must not discard what the source has rebuilt meanwhile.
        if self.executors.has_outputs_from(source, task.epoch) {
            self.blame_fetch_source(source);
            self.lose_outputs(source, &cause);
        }
        // The loss may have ended the attempt already.
        if self.stages.get_mut(&task.stage).is_some_and(|stage| stage.live_set(task.attempt).is_some()) {
            self.fail_attempt(task.stage, cause, None);
        } else {
            self.advance(task.stage);
        }
    }

    /// Forgets every map output on the executor. A running map stage redoes its share within the same attempt; a
    /// complete shuffle is computed again only when a stage is about to read it.
    pub(super) fn lose_outputs(&mut self, executor: ExecutorId, cause: &Cause) {
        self.epoch.0 += 1;
        if let Some(executor) = self.executors.get_mut(executor) {
            executor.outputs_since = self.epoch;
        }
        let lost = self.shuffles.lose(executor);
        if lost.is_empty() {
            return;
        }
        self.refresh_homes(|shuffle| lost.contains_key(&shuffle));
        let (mut live, mut broken_barriers) = (Vec::new(), Vec::new());
        for (id, stage) in &mut self.stages {
            let Some(set) = &mut stage.live else { continue };
            live.push(*id);
            if set.attempt.inputs.iter().any(|(shuffle, _)| lost.contains_key(shuffle)) {
                set.lost_input = Some(cause.clone());
            }
            let Kind::Map(shuffle) = &stage.kind else { continue };
            let Some(maps) = lost.get(&shuffle.id) else { continue };
            if shuffle.stage.barrier {
                broken_barriers.push((*id, set.attempt.id));
                continue;
            }
            for index in maps.iter().copied() {
                set.reopen(index, &self.executors);
                let notice = Notice::TaskResubmitted { stage: *id, attempt: set.attempt.number, index };
                self.actions.push(Action::Notice(notice));
            }
        }
        live.into_iter().for_each(|id| self.update_queue(id));
        for (id, attempt) in broken_barriers {
            if self.stages.get_mut(&id).is_some_and(|stage| stage.live_set(attempt).is_some()) {
                self.fail_attempt(id, cause.clone(), None);
            }
        }
    }

    /// The stage's live attempt cannot go on. The stage waits for its parents and tries again, or aborts.
    pub(super) fn fail_attempt(&mut self, id: StageId, cause: Cause, error: Option<R>) {
        let was_decommissioned =
            |executor| self.drains.contains_key(&executor) || self.departures.was_decommissioned(executor);
        let is_excused = self.policy.excuses_decommission && cause.executor.is_some_and(was_decommissioned);
        let Some(stage) = self.stages.get_mut(&id) else { return };
        // An attempt does not count if it was still waiting for its first slot.
        let has_launched = stage.live.as_ref().is_some_and(|set| set.has_launched());
        stage.failed_attempts += u32::from(has_launched && !is_excused);
        let (name, limit) = (stage.kind.name(), self.policy.failed_stage_attempts);
        let is_barrier = stage.kind.lineage().barrier;
        if is_barrier && has_launched && matches!(stage.kind, Kind::Result(..)) {
            self.give_up(id, "Could not recover from a failed barrier ResultStage", cause, error);
        } else if stage.failed_attempts >= limit {
            let why = format!("{name} {id} has failed the maximum allowable number of times: {limit}");
            self.give_up(id, &why, cause, error);
        } else {
            self.retire_attempt(id, Some(&self.departures.describe(&cause)));
            if is_barrier {
                self.disown_attempts(id, None, "another task of its barrier stage failed");
            }
            self.advance(id);
        }
    }

    /// Aborts the stage, but not before it is known why an executor that is to blame was lost.
    fn give_up(&mut self, id: StageId, why: &str, cause: Cause, error: Option<R>) {
        let verdict = Cause { text: format!("{why}. Most recent failure reason: {}", cause.text), ..cause };
        let reason = self.departures.describe(&verdict);
        if verdict.executor.is_some_and(|executor| self.departures.unexplained.contains_key(&executor)) {
            self.disown_attempts(id, Some(&reason), "its stage failed");
            self.stages.entry(id).and_modify(|stage| stage.verdict = Some(verdict));
        } else {
            self.abort_stage(id, &reason, error);
        }
    }
}
