//! Exclusion for the whole application, and stages that exclusion leaves nowhere to run.

use ferro_conf::settings::scheduling::EXCLUDE;

use super::Scheduler;
use crate::task_set::Offer;
use crate::{ExecutorId, StageId};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// For a stage that has succeeded.
    pub(super) fn blame_executors(&mut self, id: StageId) {
        let Some(thresholds) = self.policy.application_exclusion else { return };
        let Some(set) = self.stages.get(&id).and_then(|stage| stage.live.as_ref()) else { return };
        let now = self.clock.now();
        for failure in set.failures.iter().filter(|failure| now - failure.at < self.policy.exclusion_timeout) {
            self.excluded.record(failure, thresholds, now);
        }
    }

    pub(super) fn blame_fetch_source(&mut self, source: ExecutorId) {
        if let Some(source) = self.executors.get(source).filter(|_| self.policy.exclude_on_fetch_failure) {
            self.excluded.exclude_executor(&source.site, self.clock.now());
        }
    }

    pub(super) fn review_exclusions(&mut self) {
        self.excluded.expire(self.policy.exclusion_timeout, self.clock.now());
        if self.policy.kill_excluded {
            let excluded = self.executors.iter().filter(|executor| self.excluded.bars(&executor.site));
            for executor in excluded.map(|executor| executor.site.executor).collect::<Vec<_>>() {
                self.remove_executor(executor, "It is excluded after failures", false);
            }
        }
    }

    /// A stage with a task that no executor may run has an idle one replaced, and waits a while. With none, it aborts.
    pub(super) fn review_unschedulable_stages(&mut self) {
        if self.policy.stage_exclusion.is_none() && self.policy.application_exclusion.is_none() {
            return;
        }
        let now = self.clock.now();
        let offer = Offer { executors: &self.executors, excluded: &self.excluded, policy: &self.policy, now };
        let stuck = self.stages.iter_mut().filter_map(|(id, stage)| {
            let set = stage.live.as_mut()?;
            Some((*id, set.attempt.id, set.unschedulable_task(&offer)?))
        });
        let stuck: Vec<_> = stuck.collect();
        let earlier = std::mem::take(&mut self.unschedulable_since);
        let mut has_replaced = false;
        for (id, attempt, index) in stuck {
            let since = match earlier.get(&attempt) {
                Some(since) => Some(*since),
                // Having no executor at all is another matter, with its own timeout.
                None if self.executors.is_empty() && !has_replaced => continue,
                None => {
                    has_replaced = has_replaced || self.replace_idle_executor();
                    has_replaced.then_some(now)
                }
            };
            match since.filter(|since| now - *since < self.policy.unschedulable_timeout) {
                Some(since) => _ = self.unschedulable_since.insert(attempt, since),
                None => {
                    let reason = format!(
                        "Task {index} in stage {id} cannot run anywhere, since failures have excluded every executor \
                         or its node ({}).",
                        EXCLUDE.key()
                    );
                    self.abort_stage(id, &reason, None);
                }
            }
        }
    }

    fn replace_idle_executor(&mut self) -> bool {
        let Some(idle) = self.executors.idle() else { return false };
        self.remove_executor(idle, "It is idle, and excluded for a task that can run nowhere else", false);
        true
    }
}
