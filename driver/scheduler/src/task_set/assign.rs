//! Matching a pending task with a free slot.

use std::time::Duration;

use super::{Home, TaskSet, is_fresh, is_retry};
use crate::exclusion::Exclusions;
use crate::executors::{Executor, Executors, Site};
use crate::policy::Policy;
use crate::{ExecutorId, Locality};

/// The free slots, and all else that decides who takes one.
pub(crate) struct Offer<'a> {
    pub executors: &'a Executors,
    /// For the whole application.
    pub excluded: &'a Exclusions,
    pub policy: &'a Policy,
    pub now: Duration,
}

pub(crate) struct Assignment {
    pub index: u32,
    pub executor: ExecutorId,
    /// How many runs of the task came before this one.
    pub run: u32,
    pub locality: Locality,
    pub speculative: bool,
}

type Match<'a> = Option<(u32, &'a Executor)>;

impl<P> TaskSet<P> {
    /// A retry goes first and a speculative copy last. One that has to wait holds up neither of the other kinds.
    pub fn assign(&mut self, offer: &Offer) -> Option<Assignment> {
        let (index, executor) =
            self.match_retry(offer).or_else(|| self.match_fresh(offer)).or_else(|| self.match_copy(offer))?;
        self.stragglers.remove(&index);
        let before = self.tasks[index as usize];
        self.change(index, |task| (task.launches, task.running) = (task.launches + 1, task.running + 1));
        self.running += 1;
        let locality = Home::distance(self.home(index), executor, offer.executors);
        let (run, speculative) = (before.launches, before.running > 0);
        Some(Assignment { index, executor: executor.site.executor, run, locality, speculative })
    }

    /// Takes back assignments that were never launched.
    pub fn withdraw(&mut self, assignments: &[Assignment], executors: &Executors) {
        for Assignment { index, .. } in assignments {
            self.change(*index, |task| (task.launches, task.running) = (task.launches - 1, task.running - 1));
            self.running -= 1;
        }
        self.list_pending(executors);
    }

    /// The next task, if it is excluded from every executor.
    pub fn unschedulable_task(&mut self, offer: &Offer) -> Option<u32> {
        let index = self.next_pending()?;
        offer.executors.usable().all(|executor| self.bars(index, &executor.site, offer)).then_some(index)
    }

    fn bars(&self, index: u32, site: &Site, offer: &Offer) -> bool {
        let own = self.failed_at.get(&index).zip(offer.policy.task_exclusion);
        offer.excluded.bars(site)
            || self.excluded.bars(site)
            || own.is_some_and(|(failed_at, thresholds)| failed_at.bars(site, thresholds))
    }

    /// A retry waits for one of the executors to which it is least averse. It never waits for its data.
    fn match_retry<'a>(&mut self, offer: &Offer<'a>) -> Match<'a> {
        let index = self.retries.top(&is_retry(&self.tasks))?;
        let failed_at = self.failed_at.get(&index)?;
        let aversion = |executor: &Executor| {
            (!self.bars(index, &executor.site, offer)).then(|| failed_at.aversion(&executor.site))
        };
        let aversions = || offer.executors.usable().filter_map(aversion);
        let least = aversions().find(|aversion| *aversion == 0).or_else(|| aversions().min())?;
        self.nearest(index, offer, |executor| aversion(executor) == Some(least))
    }

    fn match_fresh<'a>(&mut self, offer: &Offer<'a>) -> Match<'a> {
        let is_pending = is_fresh(&self.tasks);
        let is_open =
            |executor: &&Executor| !offer.excluded.bars(&executor.site) && !self.excluded.bars(&executor.site);
        let free = || offer.executors.with_free_slot().filter(is_open);
        let mut anywhere = || Some((self.anywhere.top(&is_pending)?, free().next()?));
        if self.homes.is_empty() {
            return anywhere();
        }
        let waits = &offer.policy.locality_waits;
        let has_tasks = |level| self.waiting.has_tasks(level, offer.executors, &is_pending);
        let allowed = self.delay.allowed(waits, offer.now, has_tasks);
        for level in Locality::ALL {
            let search = |tasks: &mut super::ByHome| {
                tasks.has_tasks(level, offer.executors, &is_pending).then_some(())?;
                free().find_map(|executor| Some((tasks.task_for(executor, level, &is_pending)?, executor)))
            };
            if level <= allowed
                && let Some(found) = search(&mut self.waiting)
            {
                // A barrier task's launch may be withdrawn, and must not keep the others waiting for ever.
                if !self.is_barrier {
                    self.delay.note_launch(waits, level, offer.now);
                }
                return Some(found);
            }
            if let Some(found) = if level == Locality::NoPref { anywhere() } else { search(&mut self.following) } {
                return Some(found);
            }
        }
        self.delay.note_declined_slot();
        None
    }

    /// A copy keeps off every node on which the task runs or has failed.
    fn match_copy<'a>(&self, offer: &Offer<'a>) -> Match<'a> {
        self.stragglers.iter().find_map(|(index, original)| {
            self.nearest(*index, offer, |Executor { site, .. }| {
                site.executor != original.executor
                    && !site.shares_node(original)
                    && !self.bars(*index, site, offer)
                    && self.failed_at.get(index).is_none_or(|failed_at| failed_at.aversion(site) == 0)
            })
        })
    }

    fn nearest<'a>(&self, index: u32, offer: &Offer<'a>, suits: impl Fn(&Executor) -> bool) -> Match<'a> {
        let mut free = offer.executors.with_free_slot().filter(|executor| suits(executor));
        let executor = match self.home(index) {
            None => free.next(),
            home => free.min_by_key(|executor| Home::distance(home, executor, offer.executors)),
        };
        Some((index, executor?))
    }
}
