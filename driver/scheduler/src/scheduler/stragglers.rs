//! Speculation: second copies of slow tasks.

use std::time::Duration;

use super::Scheduler;
use crate::{Action, ExecutorId, Notice};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub(super) fn find_stragglers(&mut self) {
        let now = self.clock.now();
        let Some(rule) = self.policy.speculation.as_ref().filter(|_| now >= self.next_speculation) else { return };
        self.next_speculation = now.saturating_add(rule.interval);
        let slots = self.executors.iter().map(|executor| executor.slots).max().unwrap_or(0);
        let kill_interval = self.policy.drain.as_ref().and_then(|rule| rule.kill_interval);
        let outlasts = |executor: ExecutorId, end: Duration| {
            let Some(drain) = self.drains.get(&executor) else { return false };
            end > kill_interval.map_or(drain.hand_back_at(), |interval| drain.since.saturating_add(interval))
        };
        let mut checked = Vec::new();
        for (id, stage) in self.stages.iter_mut().filter(|(_, stage)| !stage.kind.lineage().barrier) {
            let Some(set) = &mut stage.live else { continue };
            let Some(yardstick) = rule.yardstick(&set.runtimes, set.size as usize, slots) else { continue };
            for task in self.running.of_attempt(set.attempt.id).filter(|task| task.killed.is_none()) {
                let is_due = yardstick.is_straggler(now - task.started, task.records_read)
                    || yardstick.median.is_some_and(|median| outlasts(task.executor, task.started + median));
                if is_due
                    && let Some(executor) = self.executors.get(task.executor)
                    && set.note_straggler(task.index, &executor.site)
                {
                    let (stage, attempt, index) = (*id, task.attempt_number, task.index);
                    self.actions.push(Action::Notice(Notice::SpeculativeTaskSubmitted { stage, attempt, index }));
                }
            }
            checked.push(*id);
        }
        checked.into_iter().for_each(|id| self.update_queue(id));
    }

    /// The winner's result is in, so the live attempt's other runs of that task are of no use.
    pub(super) fn kill_copies(&mut self, attempt: u64, index: u32) {
        let copies = self.running.of_attempt(attempt).filter(|task| task.index == index).map(|task| task.id).collect();
        self.actions.extend(self.running.kill(copies, "another attempt succeeded"));
    }
}
