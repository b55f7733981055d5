//! Speculation: second copies of slow tasks.

use super::Scheduler;
use crate::running::RunningTask;

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub(super) fn find_stragglers(&mut self) {
        let now = self.clock.now();
        let Some(rule) = self.policy.speculation.as_ref().filter(|_| now >= self.next_speculation) else { return };
        self.next_speculation = now.saturating_add(rule.interval);
        let slots = self.executors.iter().map(|executor| executor.slots).max().unwrap_or(0);
        let mut checked = Vec::new();
        for set in self.stages.values_mut().filter_map(|stage| stage.live.as_mut()) {
            let Some(threshold) = set.straggler_threshold(rule, slots) else { continue };
            // Tasks come oldest first.
            for task in self.running.of_attempt(set.attempt.id).take_while(|task| now - task.started > threshold) {
                if let Some(executor) = self.executors.get(task.executor) {
                    set.note_straggler(task.index, &executor.site);
                }
            }
            checked.push(set.attempt.stage);
        }
        checked.into_iter().for_each(|id| self.update_queue(id));
    }

    /// The winner's result is in, so the live attempt's other runs of that task are of no use.
    pub(super) fn kill_copies(&mut self, attempt: u64, winner: RunningTask) {
        self.actions.extend(self.running.kill(attempt, |task| task.index == winner.index));
    }
}
