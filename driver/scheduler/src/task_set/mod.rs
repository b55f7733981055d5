//! The tasks of a stage's live attempt: which are pending, and how each has fared.

mod assign;
mod home;
mod listing;
mod pending;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use assign::{Assignment, Offer};
pub(crate) use home::{Home, Wishes};
use pending::{ByHome, Stack};

use crate::departures::Cause;
use crate::exclusion::{Ban, Exclusions, FailedSites, Failure};
use crate::executors::{Executors, Site};
use crate::locality::Delay;
use crate::policy::Policy;
use crate::speculation::Runtimes;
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

fn sources<P>(attempt: &StageAttempt<P>) -> Arc<BTreeSet<ExecutorId>> {
    Arc::new(attempt.inputs.iter().flat_map(|(_, maps)| maps).map(|map| map.executor).collect())
}

pub(crate) struct TaskSet<P> {
    pub attempt: Arc<StageAttempt<P>>,
    /// The executors that `attempt.inputs` names.
    pub sources: Arc<BTreeSet<ExecutorId>>,
    /// Why `attempt.inputs` is out of date. Running tasks may have read theirs already, but a new one would fail.
    pub lost_input: Option<Cause>,
    pub is_barrier: bool,
    pub running: u32,
    /// Without the speculative copies.
    pub pending: u32,
    pub wishes: Wishes,
    /// Since when the cluster has been too small for a barrier stage.
    pub cramped_since: Option<Duration>,
    /// Of its own successes.
    pub runtimes: Runtimes,
    /// Held against their executors if the attempt succeeds, which shows that its code was not at fault.
    pub failures: Vec<Failure>,
    tasks: Vec<Task>,
    /// How many were unfinished when the attempt started.
    pub size: u32,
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
    /// The tasks that are due a speculative copy, and where each runs.
    stragglers: BTreeMap<u32, Site>,
}

impl<P> TaskSet<P> {
    /// `finished` has an entry for each task of the stage.
    pub fn new(attempt: StageAttempt<P>, finished: Vec<bool>, homes: Vec<Option<Home>>, executors: &Executors) -> Self {
        let size = finished.iter().filter(|finished| !**finished).count() as u32;
        let mut set = Self {
            sources: sources(&attempt),
            attempt: Arc::new(attempt),
            lost_input: None,
            is_barrier: false,
            running: 0,
            failures: Vec::new(),
            pending: size,
            wishes: Wishes::default(),
            cramped_since: None,
            size,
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

    pub fn revise(&mut self, attempt: StageAttempt<P>) {
        (self.sources, self.attempt) = (sources(&attempt), Arc::new(attempt));
    }

    pub fn has_launched(&self) -> bool {
        self.tasks.iter().any(|task| task.launches > 0)
    }

    pub fn pending_copies(&self) -> u32 {
        // A mere copy is no reason to give up an attempt whose input is lost.
        if self.lost_input.is_none() { self.stragglers.len() as u32 } else { 0 }
    }

    /// Every change that can make a task pending, or no longer so, goes through here.
    fn change(&mut self, index: u32, change: impl FnOnce(&mut Task)) {
        let task = &mut self.tasks[index as usize];
        let was_pending = task.is_pending();
        change(task);
        let difference = i32::from(task.is_pending()) - i32::from(was_pending);
        if difference != 0 {
            self.pending = self.pending.saturating_add_signed(difference);
            self.wishes.count(self.homes.get(index as usize).and_then(Option::as_ref), difference);
        }
    }

    /// A run of the task is over. Unless the task is finished or has a copy, it is pending again.
    pub fn stop(&mut self, index: u32, executors: &Executors) {
        self.change(index, |task| task.running -= 1);
        self.running -= 1;
        self.stragglers.remove(&index);
        self.push_if_pending(index, executors);
    }

    /// Says whether the task has a speculative copy running.
    pub fn finish(&mut self, index: u32) -> bool {
        self.change(index, |task| (task.finished, task.has_failed) = (true, false));
        self.failed_at.remove(&index);
        self.stragglers.remove(&index);
        self.tasks[index as usize].running > 1
    }

    /// The task's output is lost.
    pub fn reopen(&mut self, index: u32, executors: &Executors) {
        self.change(index, |task| task.finished = false);
        self.push_if_pending(index, executors);
    }

    /// Counts a failure, unless the task is finished and so it is harmless. Returns the task's total, and what the
    /// failure has excluded.
    pub fn count_failure(
        &mut self,
        failure: Failure,
        policy: &Policy,
        executors: &Executors,
    ) -> Option<(u32, Vec<Ban>)> {
        let (_, index) = failure.task;
        Some(&mut self.tasks[index as usize]).filter(|task| !task.finished)?.has_failed = true;
        self.push_if_pending(index, executors);
        let bans = policy.stage_exclusion.map(|thresholds| self.excluded.record(&failure, thresholds, failure.at));
        let FailedSites(sites) = self.failed_at.entry(index).or_default();
        sites.push(failure.site.clone());
        self.failures.push(failure);
        Some((sites.len() as u32, bans.unwrap_or_default()))
    }

    /// Says whether that is news.
    pub fn note_straggler(&mut self, index: u32, site: &Site) -> bool {
        matches!(self.tasks[index as usize], Task { running: 1, finished: false, .. })
            && self.stragglers.insert(index, site.clone()).is_none()
    }
}
