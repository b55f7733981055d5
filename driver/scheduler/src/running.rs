//! The tasks that hold a slot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use crate::ids::Epoch;
use crate::queue::PoolId;
use crate::{Action, ExecutorId, StageId, TaskId};

pub(crate) struct RunningTask {
    pub id: TaskId,
    pub executor: ExecutorId,
    pub stage: StageId,
    /// The id of the stage's attempt.
    pub attempt: u64,
    pub attempt_number: u32,
    /// The task's place among those of its stage.
    pub index: u32,
    /// The epoch at launch.
    pub epoch: Epoch,
    /// How many runs of the task came before this one.
    pub run: u32,
    pub started: Duration,
    /// The pool whose share it uses.
    pub pool: PoolId,
    /// The executors that it was told to read from.
    pub sources: Arc<BTreeSet<ExecutorId>>,
    pub records_read: u64,
    /// Why it has been told to die.
    pub killed: Option<&'static str>,
}

#[derive(Default)]
pub(crate) struct RunningTasks {
    tasks: BTreeMap<TaskId, RunningTask>,
    by_attempt: BTreeSet<(u64, TaskId)>,
}

impl RunningTasks {
    pub fn insert(&mut self, task: RunningTask) {
        self.by_attempt.insert((task.attempt, task.id));
        self.tasks.insert(task.id, task);
    }

    pub fn remove(&mut self, id: TaskId) -> Option<RunningTask> {
        let task = self.tasks.remove(&id)?;
        self.by_attempt.remove(&(task.attempt, id));

        Some(task)
    }

    pub fn note_progress(&mut self, id: TaskId, records: u64) {
        self.tasks.entry(id).and_modify(|task| task.records_read = task.records_read.max(records));
    }

    pub fn of_attempt(&self, attempt: u64) -> impl Iterator<Item = &RunningTask> {
        let ids = self.by_attempt.range((attempt, TaskId(0))..=(attempt, TaskId(u64::MAX)));
        ids.filter_map(|(_, id)| self.tasks.get(id))
    }

    /// The orders to kill those of the tasks that have not been told yet.
    pub fn kill<P, R>(&mut self, tasks: Vec<TaskId>, reason: &'static str) -> Vec<Action<P, R>> {
        let order = |id| {
            let task = self.tasks.get_mut(&id).filter(|task| task.killed.is_none())?;
            task.killed = Some(reason);
            Some(Action::Kill { executor: task.executor, task: id })
        };
        tasks.into_iter().filter_map(order).collect()
    }

    pub fn on_executor(&self, executor: ExecutorId) -> Vec<TaskId> {
        self.tasks.values().filter(|task| task.executor == executor).map(|task| task.id).collect()
    }

    pub fn may_read_from(&self, executor: ExecutorId) -> bool {
        self.tasks.values().any(|task| task.sources.contains(&executor))
    }

    pub fn len(&self) -> u32 {
        self.tasks.len() as u32
    }

    pub fn is_empty(&self) -> bool {
        self.by_attempt.is_empty()
    }
}
