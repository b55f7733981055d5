//! Tasks, and their sums.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::retention::clip;
use super::{Stage, StageState, Store, update};
use crate::{TaskEnd, TaskFailure, TaskInfo, TaskMetrics, Timestamp};

const MOST_KILL_REASONS: usize = 20;

#[derive(Clone)]
pub(crate) struct Task {
    pub info: TaskInfo,
    /// For a running task, the time of asking.
    pub ended: Timestamp,
    pub state: TaskState,
    pub error: Option<Arc<String>>,
    pub metrics: TaskMetrics,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TaskState {
    Running,
    Success,
    Failed,
    Killed,
}

impl Task {
    pub fn micros(&self) -> u64 {
        self.ended.micros_since(self.info.launched)
    }

    /// The time from launch to end that the executor did not spend on the task.
    pub fn delay_nanos(&self) -> u64 {
        let known = if self.is_running() { 0 } else { self.micros() * 1000 };
        known.saturating_sub(self.metrics.run_nanos).saturating_sub(self.metrics.deserialize_nanos)
    }

    pub fn is_running(&self) -> bool {
        self.state == TaskState::Running
    }

    pub fn succeeded(&self) -> bool {
        self.state == TaskState::Success
    }

    pub fn status(&self) -> &'static str {
        match self.state {
            TaskState::Running => "RUNNING",
            TaskState::Success => "SUCCESS",
            TaskState::Failed => "FAILED",
            TaskState::Killed => "KILLED",
        }
    }

    /// Whether it is anything but a first attempt that succeeded.
    pub fn is_unusual(&self) -> bool {
        !self.succeeded() || self.info.attempt > 0 || self.info.speculative
    }
}

/// The sum of some tasks that have ended.
#[derive(Clone, Default)]
pub(crate) struct Work {
    pub succeeded: u64,
    pub failed: u64,
    pub killed: u64,
    pub kill_reasons: BTreeMap<String, u64>,
    pub micros: u64,
    pub metrics: TaskMetrics,
}

impl Work {
    fn add(&mut self, task: &Task, end: &TaskEnd) {
        match task.state {
            TaskState::Failed => self.failed += 1,
            TaskState::Killed => self.killed += 1,
            _ => self.succeeded += 1,
        }
        if let Some(TaskFailure::Killed { reason }) = end.failure.as_deref()
            && (self.kill_reasons.len() < MOST_KILL_REASONS || self.kill_reasons.contains_key(reason))
        {
            *self.kill_reasons.entry(clip(reason)).or_default() += 1;
        }
        self.micros += task.micros();
        self.metrics.add(&task.metrics);
    }

    pub fn ended(&self) -> u64 {
        self.succeeded + self.failed + self.killed
    }
}

pub(super) fn add_operators(sums: &mut [(u64, u64)], task: &[(u64, u64)]) {
    for (sum, (rows, nanos)) in sums.iter_mut().zip(task) {
        *sum = (sum.0.saturating_add(*rows), sum.1.saturating_add(*nanos));
    }
}

impl Stage {
    /// Those that have ended and are retained, in the order of their ends.
    pub fn finished_tasks(&self) -> impl Iterator<Item = &Task> + Clone {
        self.finished.iter()
    }

    pub fn running_tasks(&self, now: Timestamp) -> impl Iterator<Item = Task> {
        let (state, metrics) = (TaskState::Running, TaskMetrics::default());
        self.running.values().map(move |&info| Task { info, ended: now, state, error: None, metrics })
    }

    pub fn select_tasks(&self, now: Timestamp, statuses: &[&str]) -> Vec<Task> {
        let tasks = self.finished_tasks().cloned().chain(self.running_tasks(now));
        tasks.filter(|task| statuses.contains(&task.status())).collect()
    }

    /// Whether no task has been forgotten.
    pub fn has_every_task(&self) -> bool {
        self.finished.len() as u64 == self.work.ended()
    }

    /// Whether this is the first success of its index.
    fn mark_done(&mut self, index: u32) -> bool {
        let (word, bit) = (index as usize / 64, 1 << (index % 64));
        if self.done_bits.len() <= word {
            self.done_bits.resize(word + 1, 0);
        }
        let is_first = self.done_bits[word] & bit == 0;
        self.done_bits[word] |= bit;
        self.done += u32::from(is_first);
        is_first
    }
}

impl Store {
    pub(super) fn start_task(&mut self, task: &TaskInfo) {
        update(&mut self.stages, &(task.stage, task.stage_attempt), |stage| {
            stage.first_launch.get_or_insert(task.launched);
            stage.running.insert(task.id, *task);
        });
    }

    pub(super) fn end_task(&mut self, end: &TaskEnd, time: Timestamp) {
        let (info, failure) = (end.task, end.failure.as_deref());
        let state =
            failure.map_or(TaskState::Success, |it| if it.is_kill() { TaskState::Killed } else { TaskState::Failed });
        let error = failure.map(|failure| Arc::new(clip(&failure.to_string())));
        let task = Task { info, ended: time, state, error, metrics: end.metrics };
        self.totals.tasks.add(&task, end);
        update(&mut self.executors, &info.executor, |executor| executor.work.add(&task, end));

        let Some(stage) = self.stages.get_mut(&(info.stage, info.stage_attempt)) else { return };
        let stage = Arc::make_mut(stage);
        stage.running.remove(&info.id);
        stage.work.add(&task, end);
        stage.by_executor.entry(info.executor).or_default().add(&task, end);
        stage.by_locality[info.locality as usize] += 1;
        let is_first = task.succeeded() && stage.state == StageState::Active && stage.mark_done(info.index);
        for job in &stage.jobs {
            update(&mut self.jobs, job, |job| {
                job.work.add(&task, end);
                job.done += u64::from(is_first);
            });
        }
        if is_first {
            add_operators(&mut stage.operators, &end.operators);
            if let Some(query) = &stage.query {
                update(&mut self.queries, query, |query| query.add_task(end));
            }
        }
        if self.keeps_tasks {
            stage.distributions.record(&task);
            stage.finished.push(task);
            self.retained_tasks += 1;
            self.forget_tasks();
        }
    }
}
