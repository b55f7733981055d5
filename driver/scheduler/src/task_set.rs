//! The tasks of a stage's live attempt: which to launch next, and how often each has failed.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::executors::Executors;
use crate::{ExecutorId, StageAttempt};

#[derive(Clone, Copy)]
struct Task {
    launches: u32,
    running: bool,
    /// In this attempt or in another.
    finished: bool,
}

impl Task {
    fn is_pending(self) -> bool {
        !self.running && !self.finished
    }
}

#[derive(Default)]
struct Failures {
    count: u32,
    /// Oldest first, none twice.
    executors: Vec<ExecutorId>,
}

pub(crate) struct TaskSet<P> {
    pub attempt: Arc<StageAttempt<P>>,
    /// Why `attempt.inputs` is out of date. Running tasks may have read theirs already, but a new one would fail.
    pub lost_input: Option<String>,
    tasks: Vec<Task>,
    failures: BTreeMap<u32, Failures>,
    // Two stacks of task indexes. A task that stops being pending stays in its stack until it comes to the top.
    retries: Vec<u32>,
    others: Vec<u32>,
}

impl<P> TaskSet<P> {
    /// `finished` has an entry for each task of the stage.
    pub fn new(attempt: StageAttempt<P>, finished: impl Iterator<Item = bool>) -> Self {
        let tasks: Vec<_> = finished.map(|finished| Task { launches: 0, running: false, finished }).collect();
        let others = (0..tasks.len() as u32).rev().filter(|index| tasks[*index as usize].is_pending()).collect();
        let (failures, retries) = Default::default();
        Self { attempt: Arc::new(attempt), lost_input: None, tasks, failures, retries, others }
    }

    pub fn has_launched(&self) -> bool {
        self.tasks.iter().any(|task| task.launches > 0)
    }

    pub fn has_pending(&mut self) -> bool {
        self.next_pending() != [None, None]
    }

    /// Picks a pending task and a free slot for it. A retry goes first, but holds up no other task while it waits for
    /// an executor on which it has not failed.
    pub fn assign(&mut self, executors: &Executors) -> Option<(u32, ExecutorId)> {
        let (index, executor) = self.next_pending().into_iter().flatten().find_map(|index| {
            let failed_on = self.failures.get(&index).map(|failures| failures.executors.as_slice());
            Some((index, executors.choose(failed_on.unwrap_or_default())?))
        })?;
        let task = &mut self.tasks[index as usize];
        task.running = true;
        task.launches += 1;
        // Were it left on top, it would come back in the wrong stack after a failure.
        self.next_pending();
        Some((index, executor))
    }

    /// How many runs of the task came before its latest.
    pub fn earlier_runs(&self, index: u32) -> u32 {
        self.tasks[index as usize].launches.saturating_sub(1)
    }

    /// The task's run is over. Unless the task is finished, it is pending again.
    pub fn stop(&mut self, index: u32) {
        self.tasks[index as usize].running = false;
        self.push_if_pending(index);
    }

    pub fn finish(&mut self, index: u32) {
        self.tasks[index as usize].finished = true;
        self.failures.remove(&index);
    }

    /// The task's output is lost.
    pub fn reopen(&mut self, index: u32) {
        self.tasks[index as usize].finished = false;
        self.push_if_pending(index);
    }

    /// Counts a failure and returns the task's total, unless the task is finished and so the failure is harmless.
    pub fn count_failure(&mut self, index: u32, executor: ExecutorId) -> Option<u32> {
        if self.tasks[index as usize].finished {
            return None;
        }
        let failures = self.failures.entry(index).or_default();
        failures.executors.retain(|earlier| *earlier != executor);
        failures.executors.push(executor);
        failures.count += 1;
        Some(failures.count)
    }

    fn push_if_pending(&mut self, index: u32) {
        if self.tasks[index as usize].is_pending() {
            if self.failures.contains_key(&index) { &mut self.retries } else { &mut self.others }.push(index);
        }
    }

    /// The next retry and the next other task.
    fn next_pending(&mut self) -> [Option<u32>; 2] {
        [&mut self.retries, &mut self.others].map(|stack| {
            while stack.pop_if(|index| !self.tasks[*index as usize].is_pending()).is_some() {}
            stack.last().copied()
        })
    }
}
