//! Computing lost map outputs again.

use super::Scheduler;
use crate::running::RunningTask;
use crate::stage::Kind;
use crate::{ExecutorId, ShuffleId, StageId};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub(super) fn recover_from_fetch_failure(
        &mut self,
        task: RunningTask,
        shuffle: ShuffleId,
        source: ExecutorId,
        message: &str,
    ) {
        // Once a newer attempt has started, an older one's complaints are about locations that are out of date.
        let latest = self.stages.get(&task.stage).and_then(|stage| stage.attempts.last().copied());
        let Some(attempt) = latest.filter(|attempt| attempt.id == task.attempt) else { return };
        let reason = format!("Failed to fetch shuffle {shuffle} from executor {source}: {message}");
        // Many tasks report one loss. The later reports must not discard what the source has rebuilt meanwhile.
        if self.executors.has_outputs_from(source, attempt.epoch) {
            self.blame_fetch_source(source);
            self.lose_outputs(source, &reason);
        }
        self.fail_attempt(task.stage, &reason);
    }

    /// Forgets every map output on the executor. A running map stage redoes its share within the same attempt; a
    /// complete shuffle is computed again only when a stage is about to read it.
    pub(super) fn lose_outputs(&mut self, executor: ExecutorId, reason: &str) {
        self.epoch.0 += 1;
        if let Some(executor) = self.executors.get_mut(executor) {
            executor.outputs_since = self.epoch;
        }
        let lost = self.shuffles.lose(executor);
        let mut live = Vec::new();
        for (id, stage) in &mut self.stages {
            let Some(set) = &mut stage.live else { continue };
            live.push(*id);
            set.forget_home(executor, &self.executors);
            if set.attempt.inputs.iter().any(|(shuffle, _)| lost.contains_key(shuffle)) {
                set.lost_input = Some(reason.to_owned());
            }
            if let Kind::Map(shuffle) = &stage.kind
                && let Some(maps) = lost.get(&shuffle.id)
            {
                maps.iter().for_each(|map| set.reopen(*map, &self.executors));
            }
        }
        live.into_iter().for_each(|id| self.update_queue(id));
    }

    /// The stage's latest attempt cannot read its input. The stage waits for its parents and tries again, or aborts.
    pub(super) fn fail_attempt(&mut self, id: StageId, reason: &str) {
        let Some(stage) = self.stages.get_mut(&id) else { return };
        // An attempt counts once, and not at all if it was still waiting for its first slot.
        stage.failed_attempts += u32::from(stage.live.as_ref().is_some_and(|set| set.has_launched()));
        let (name, limit) = (stage.kind.name(), self.policy.stage_attempts);
        if stage.failed_attempts >= limit {
            let reason = format!(
                "{name} {id} has failed the maximum allowable number of times: {limit}. \
                 Most recent failure reason: {reason}"
            );
            return self.abort_stage(id, &reason, None);
        }
        self.retire_attempt(id);
        self.advance(id);
    }
}
