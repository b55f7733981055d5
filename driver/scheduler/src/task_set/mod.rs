//! The tasks of a stage's live attempt: which are pending, and how each has fared.

mod assign;
mod pending;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use assign::{Assignment, Offer};
use pending::{ByHome, Stack};

use crate::exclusion::{Exclusions, FailedSites, Failure};
use crate::executors::{Executor, Executors, Site};
use crate::locality::Delay;
use crate::policy::Policy;
use crate::speculation::{Runtimes, SpeculationRule};
use crate::{ExecutorId, StageAttempt};

#[derive(Clone, Copy, Default)]
struct Task {
    launches: u32,
    /// Two, with a speculative copy.
    running: u8,
    /// In this attempt or in another.
    finished: bool,
    has_failed: bool,
}

impl Task {
    fn is_pending(self) -> bool {
        self.running == 0 && !self.finished
    }
}

fn is_retry(tasks: &[Task]) -> impl Fn(u32) -> bool {
    |index| tasks[index as usize].is_pending() && tasks[index as usize].has_failed
}

fn is_fresh(tasks: &[Task]) -> impl Fn(u32) -> bool {
    |index| tasks[index as usize].is_pending() && !tasks[index as usize].has_failed
}

/// The executor that has a task's data.
#[derive(Clone, Copy)]
pub(crate) struct Home {
    pub executor: ExecutorId,
    pub is_awaited: bool,
}

pub(crate) struct TaskSet<P> {
    pub attempt: Arc<StageAttempt<P>>,
    /// Why `attempt.inputs` is out of date. Running tasks may have read theirs already, but a new one would fail.
    pub lost_input: Option<String>,
    pub running: u32,
    /// Held against their executors if the attempt succeeds, which shows that its code was not at fault.
    pub failures: Vec<Failure>,
    tasks: Vec<Task>,
    /// How many were unfinished when the attempt started.
    size: usize,
    /// By task, or empty.
    homes: Vec<Option<Home>>,
    retries: Stack,
    // The other pending tasks: those that wait for their home, those that only follow it, and those with none.
    waiting: ByHome,
    following: ByHome,
    anywhere: Stack,
    delay: Delay,
    failed_at: BTreeMap<u32, FailedSites>,
    excluded: Exclusions,
    runtimes: Runtimes,
    /// The tasks that are due a speculative copy, and where each runs.
    stragglers: BTreeMap<u32, Site>,
}

impl<P> TaskSet<P> {
    /// `finished` has an entry for each task of the stage.
    pub fn new(attempt: StageAttempt<P>, finished: Vec<bool>, homes: Vec<Option<Home>>, executors: &Executors) -> Self {
        let mut set = Self {
            attempt: Arc::new(attempt),
            lost_input: None,
            running: 0,
            failures: Vec::new(),
            size: finished.iter().filter(|finished| !**finished).count(),
            tasks: finished.into_iter().map(|finished| Task { finished, ..Task::default() }).collect(),
            homes,
            retries: Stack::default(),
            waiting: ByHome::default(),
            following: ByHome::default(),
            anywhere: Stack::default(),
            delay: Delay::default(),
            failed_at: BTreeMap::new(),
            excluded: Exclusions::default(),
            runtimes: Runtimes::default(),
            stragglers: BTreeMap::new(),
        };
        set.list_pending(executors);
        set
    }

    pub fn has_launched(&self) -> bool {
        self.tasks.iter().any(|task| task.launches > 0)
    }

    pub fn has_pending(&mut self) -> bool {
        // A mere copy is no reason to give up an attempt whose input is lost.
        self.next_pending().is_some() || (!self.stragglers.is_empty() && self.lost_input.is_none())
    }

    /// A run of the task is over. Unless the task is finished or has a copy, it is pending again.
    pub fn stop(&mut self, index: u32, executors: &Executors) {
        self.tasks[index as usize].running -= 1;
        self.running -= 1;
        self.stragglers.remove(&index);
        self.push_if_pending(index, executors);
    }

    /// Says whether the task has a speculative copy running. `runtime` is that of a run in this attempt.
    pub fn finish(&mut self, index: u32, runtime: Option<Duration>) -> bool {
        let task = &mut self.tasks[index as usize];
        if let Some(runtime) = runtime.filter(|_| !task.finished) {
            self.runtimes.add(runtime);
        }
        (task.finished, task.has_failed) = (true, false);
        self.failed_at.remove(&index);
        self.stragglers.remove(&index);
        task.running > 1
    }

    /// The task's output is lost.
    pub fn reopen(&mut self, index: u32, executors: &Executors) {
        self.tasks[index as usize].finished = false;
        self.push_if_pending(index, executors);
    }

    /// Counts a failure and returns the task's total, unless the task is finished and so the failure is harmless.
    pub fn count_failure(&mut self, index: u32, site: Site, policy: &Policy, now: Duration) -> Option<u32> {
        Some(&mut self.tasks[index as usize]).filter(|task| !task.finished)?.has_failed = true;
        let failure = Failure { site: site.clone(), task: (self.attempt.id, index), at: now };
        if let Some(thresholds) = policy.stage_exclusion {
            self.excluded.record(&failure, thresholds, now);
        }
        self.failures.push(failure);
        let FailedSites(sites) = self.failed_at.entry(index).or_default();
        sites.push(site);
        Some(sites.len() as u32)
    }

    /// How long a task may run before it is a straggler.
    pub fn straggler_threshold(&self, rule: &SpeculationRule, slots: u32) -> Option<Duration> {
        rule.threshold(&self.runtimes, self.size, slots)
    }

    pub fn note_straggler(&mut self, index: u32, site: &Site) {
        if let Task { running: 1, finished: false, .. } = self.tasks[index as usize] {
            self.stragglers.insert(index, site.clone());
        }
    }

    /// The executor no longer has any task's data.
    pub fn forget_home(&mut self, executor: ExecutorId, executors: &Executors) {
        self.homes.iter_mut().for_each(|home| _ = home.take_if(|home| home.executor == executor));
        self.relist_tasks_of(executor, executors);
    }

    /// Due when the executor's tasks belong in other lists than before.
    pub fn relist_tasks_of(&mut self, home: ExecutorId, executors: &Executors) {
        if self.waiting.has_listed(home) || self.following.has_listed(home) {
            self.list_pending(executors);
        }
    }

    fn list_pending(&mut self, executors: &Executors) {
        (self.retries, self.waiting, self.following, self.anywhere, self.delay) = Default::default();
        (0..self.tasks.len() as u32).rev().for_each(|index| self.push_if_pending(index, executors));
    }

    fn home<'a>(&self, index: u32, executors: &'a Executors) -> Option<&'a Executor> {
        executors.get(self.homes.get(index as usize)?.as_ref()?.executor)
    }

    fn push_if_pending(&mut self, index: u32, executors: &Executors) {
        let task = self.tasks[index as usize];
        if !task.is_pending() {
            return;
        }
        match self.home(index, executors) {
            _ if task.has_failed => self.retries.push(index),
            None => self.anywhere.push(index),
            Some(home) if self.homes[index as usize].is_some_and(|home| home.is_awaited) => {
                self.waiting.push(index, home);
            }
            Some(home) => self.following.push(index, home),
        }
    }

    fn next_pending(&mut self) -> Option<u32> {
        let fresh = [&mut self.anywhere, &mut self.waiting.all, &mut self.following.all];
        let retry = self.retries.top(&is_retry(&self.tasks));
        retry.or_else(|| fresh.into_iter().find_map(|stack| stack.top(&is_fresh(&self.tasks))))
    }
}
