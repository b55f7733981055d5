//! Exclusion for the whole application, and stages that exclusion leaves nowhere to run.

use ferro_conf::settings::scheduling::EXCLUDE;

use super::Scheduler;
use crate::drain::Trigger;
use crate::exclusion::Ban;
use crate::task_set::Offer;
use crate::{ExecutorId, Notice, StageId};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// For a stage that has succeeded.
    pub(super) fn blame_executors(&mut self, id: StageId) {
        let Some(thresholds) = self.policy.application_exclusion else { return };
        let Some(set) = self.stages.get(&id).and_then(|stage| stage.live.as_ref()) else { return };
        let now = self.clock.now();
        let recent = set.failures.iter().filter(|failure| now - failure.at < self.policy.exclusion_timeout);
        let bans = recent.flat_map(|failure| self.excluded.record(failure, thresholds, now)).collect();
        self.announce_bans(bans, None);
    }

    pub(super) fn blame_fetch_source(&mut self, source: ExecutorId) {
        if let Some(source) = self.executors.get(source).filter(|_| self.policy.exclude_on_fetch_failure) {
            let ban = self.excluded.exclude_executor(&source.site, 1, self.clock.now());
            self.announce_bans(Vec::from_iter(ban), None);
        }
    }

    pub(super) fn announce_bans(&mut self, bans: Vec<Ban>, stage: Option<(StageId, u32)>) {
        bans.into_iter().for_each(|(target, failures)| self.notify(Notice::Excluded { target, stage, failures }));
    }

    pub(super) fn review_exclusions(&mut self) {
        for target in self.excluded.expire(self.policy.exclusion_timeout, self.clock.now()) {
            self.notify(Notice::Unexcluded { target });
        }
        if self.policy.kill_excluded {
            let excluded = self.executors.usable().filter(|executor| self.excluded.bars(&executor.site));
            for executor in excluded.map(|executor| executor.site.executor).collect::<Vec<_>>() {
                if self.policy.decommission_excluded {
                    self.decommission(executor, Trigger::Exclusion);
                } else {
                    self.remove_executor(executor, Trigger::Exclusion.reason(), false);
                }
            }
        }
    }

    /// A stage with a task that no executor may run has an idle one replaced, or one added, and waits a while for it.
    /// If neither can be done, it aborts.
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
            // Giving up on another stage, or on an executor, may have ended this attempt.
            if self.stages.get_mut(&id).is_none_or(|stage| stage.live_set(attempt).is_none()) {
                continue;
            }
            let since = match earlier.get(&attempt) {
                Some(since) => Some(*since),
                // Having no executor at all is another matter, with its own timeout.
                None if self.executors.usable().next().is_none() && !has_replaced => continue,
                None => {
                    has_replaced = has_replaced || self.replace_idle_executor();
                    (has_replaced || self.policy.allocation.is_some()).then_some(now)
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
