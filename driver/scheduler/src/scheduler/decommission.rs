//! Letting an executor go without losing its work.

use std::collections::BTreeSet;

use super::Scheduler;
use super::membership::Exit;
use crate::drain::{Drain, Trigger};
use crate::{Action, ExecutorId, Notice};

impl Trigger {
    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::Signal => "It was told to stop",
            Self::Idleness => "It was idle",
            Self::Exclusion => "It is excluded after failures",
        }
    }
}

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// With decommissioning off, the executor goes at once.
    pub(super) fn decommission(&mut self, executor: ExecutorId, trigger: Trigger) {
        if self.executors.get(executor).is_none() {
            return;
        }
        let Some(rule) = &self.policy.drain else {
            return match trigger {
                Trigger::Idleness if !self.running.may_read_from(executor) => self.retire(executor, trigger),
                Trigger::Idleness => {}
                Trigger::Signal | Trigger::Exclusion => self.remove_executor(executor, trigger.reason(), false),
            };
        };
        let now = self.clock.now();
        self.drains.entry(executor).or_insert_with(|| Drain::new(now)).set_off(trigger, rule, now);
        if self.executors.is_usable(executor) {
            self.executors.stop_using(executor);
            let held: BTreeSet<_> = self.shuffles.held_by(executor).map(|held| held.shuffle).collect();
            self.refresh_homes(|shuffle| held.contains(&shuffle));
            self.notify(Notice::ExecutorDecommissioning { executor });
        }
    }

    fn retire(&mut self, executor: ExecutorId, trigger: Trigger) {
        self.actions.push(Action::Retire { executor });
        self.disconnect(executor);
        self.explain_loss(executor, trigger.reason(), false, Exit::Retired);
    }

    pub(super) fn review_drains(&mut self) {
        self.drains.keys().copied().collect::<Vec<_>>().into_iter().for_each(|executor| self.review_drain(executor));
    }

    pub(super) fn review_drain(&mut self, executor: ExecutorId) {
        let has_outputs_to_move = self.move_outputs(executor);
        let Some(drain) = self.drains.get(&executor) else { return };
        let (trigger, now, tasks) = (drain.trigger, self.clock.now(), self.running.on_executor(executor));
        if tasks.is_empty() && !has_outputs_to_move && !self.running.may_read_from(executor) {
            self.retire(executor, trigger);
        } else if now >= drain.deadline {
            self.remove_executor(executor, &format!("{}, and its grace period is over", trigger.reason()), false);
        } else if now >= drain.hand_back_at() {
            self.actions.extend(self.running.kill(tasks, "its executor is being decommissioned"));
        }
    }
}
