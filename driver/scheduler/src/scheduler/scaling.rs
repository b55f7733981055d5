//! The executors that the application asks for, and those that it gives back.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Scheduler;
use crate::allocation::AllocationRule;
use crate::drain::Trigger;
use crate::executors::Executor;
use crate::task_set::TaskSet;
use crate::{Action, Demand, Gauges};

/// Preferred nodes change with every launch, which is no reason to wake the operator ten times a second.
const PREFERENCE_INTERVAL: Duration = Duration::from_secs(1);

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// The latest [`Action::Demand`], or before any, the executors to start with.
    pub fn demand(&self) -> Demand {
        self.demand.clone()
    }

    /// Takes time in proportion to the active stages, the executors and the pools.
    pub fn gauges(&self) -> Gauges {
        let waiting = self.stages.values().filter(|stage| stage.live.is_none());
        let (waiting, failed) = (waiting.clone().count(), waiting.filter(|stage| stage.failed_attempts > 0).count());
        Gauges {
            all_jobs: self.jobs_submitted,
            active_jobs: self.jobs.len() as u32,
            running_stages: (self.stages.len() - waiting) as u32,
            waiting_stages: (waiting - failed) as u32,
            failed_stages: failed as u32,
            pending_tasks: self.pending_tasks(),
            running_tasks: self.running.len(),
            executors: self.executors.iter().count() as u32,
            decommissioning_executors: self.drains.len() as u32,
            target_executors: self.target.executors,
            needed_executors: self.policy.allocation.as_ref().map_or(self.target.executors, |rule| self.need(rule)),
            executors_to_add: self.target.step,
            exits: self.exits,
            pools: self.queue.gauges(),
        }
    }

    fn live_sets(&self) -> impl Iterator<Item = &TaskSet<P>> {
        self.stages.values().filter_map(|stage| stage.live.as_ref())
    }

    fn pending_tasks(&self) -> u64 {
        self.live_sets().map(|set| u64::from(set.pending) + u64::from(set.pending_copies())).sum()
    }

    fn usable_executors(&self) -> u32 {
        self.executors.usable().count() as u32
    }

    fn need(&self, rule: &AllocationRule) -> u32 {
        let slots = self.policy.slots_per_executor;
        let need = rule.executors_for(self.pending_tasks() + u64::from(self.running.len()), slots);
        // A copy cannot run beside its original.
        let need = need + u32::from(need == 1 && slots > 1 && self.live_sets().any(|set| set.pending_copies() > 0));
        match self.unschedulable_since.len() as u64 {
            0 => need,
            stuck => need.max(self.usable_executors().saturating_add(rule.executors_for(stuck, slots))),
        }
    }

    pub(super) fn review_allocation(&mut self) {
        let Some(rule) = &self.policy.allocation else { return };
        let timed_out = self.executors.usable().filter(|executor| self.has_timed_out(executor, rule));
        let mut idle: Vec<_> = timed_out.map(|executor| executor.site.executor).collect();
        self.target.is_initial &= idle.is_empty();
        let (need, present) = (self.need(rule), self.usable_executors());
        self.target.follow(rule, need, present, self.clock.now());
        // Those that have nothing to hand over go first.
        idle.sort_by_cached_key(|executor| self.shuffles.held_by(*executor).next().is_some());
        idle.truncate(present.saturating_sub(self.target.executors) as usize);
        idle.into_iter().for_each(|executor| self.decommission(executor, Trigger::Idleness));
    }

    /// The longest timeout that applies counts.
    fn has_timed_out(&self, executor: &Executor, rule: &AllocationRule) -> bool {
        let now = self.clock.now();
        let Some(since) = executor.idle_since().filter(|since| now - *since >= rule.idle) else { return false };
        self.shuffles.held_by(executor.site.executor).all(|held| {
            let (is_listed, since_use) = (self.listings.stage(held.shuffle).is_some(), now - since.max(held.last_used));
            match rule.shuffle_idle {
                None => !held.is_cache || now - since >= rule.cached_idle,
                Some(timeout) => {
                    !is_listed && since_use >= rule.idle.max(if held.is_cache { rule.cached_idle } else { timeout })
                }
            }
        })
    }

    pub(super) fn announce_demand(&mut self) {
        let mut wanted = self.target.executors;
        if let Some(rule) = &self.policy.allocation
            && self.drains.values().any(|drain| drain.lacks_peer)
        {
            let open = self.executors.usable().any(|executor| !self.excluded.bars(&executor.site));
            wanted = wanted.max(self.usable_executors() + u32::from(!open)).min(rule.max);
        }
        // These still count where executors are started, and must not hold up their replacements.
        let leaving = self.drains.values().filter(|drain| drain.trigger != Trigger::Signal).count();
        let (executors, excluded_nodes) = (wanted.saturating_add(leaving as u32), self.excluded.nodes());
        let now = self.clock.now();
        let is_urgent = (executors, &excluded_nodes) != (self.demand.executors, &self.demand.excluded_nodes);
        if !is_urgent && now < self.next_demand {
            return;
        }
        let mut by_node = BTreeMap::<String, u32>::new();
        for (node, tasks) in self.live_sets().flat_map(|set| set.wishes.by_node(&self.executors)) {
            let total = by_node.entry(node.clone()).or_default();
            *total = total.saturating_add(tasks);
        }
        let preferred_nodes = by_node.into_iter().filter(|(node, _)| !excluded_nodes.contains(node)).collect();
        let demand = Demand { executors, preferred_nodes, excluded_nodes };
        if demand != self.demand {
            self.next_demand = now + PREFERENCE_INTERVAL;
            self.demand = demand.clone();
            self.actions.push(Action::Demand(demand));
        }
    }
}
