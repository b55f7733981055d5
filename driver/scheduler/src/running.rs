//! The tasks that hold a slot.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::ids::Epoch;
use crate::queue::PoolId;
use crate::{Action, ExecutorId, StageId, TaskId};

#[derive(Clone, Copy)]
pub(crate) struct RunningTask {
    pub id: TaskId,
    pub executor: ExecutorId,
    pub stage: StageId,
    /// The id of the stage's attempt.
    pub attempt: u64,
    /// The task's place among those of its stage.
    pub index: u32,
    /// The epoch at launch.
    pub epoch: Epoch,
    /// How many runs of the task came before this one.
    pub run: u32,
    pub started: Duration,
    /// The pool whose share it uses.
    pub pool: PoolId,
}

#[derive(Default)]
pub(crate) struct RunningTasks {
    tasks: BTreeMap<TaskId, RunningTask>,
    by_attempt: BTreeSet<(u64, TaskId)>,
    killed: BTreeSet<TaskId>,
}

impl RunningTasks {
    pub fn insert(&mut self, task: RunningTask) {
        self.by_attempt.insert((task.attempt, task.id));
        self.tasks.insert(task.id, task);
    }

    pub fn remove(&mut self, id: TaskId) -> Option<RunningTask> {
        let task = self.tasks.remove(&id)?;
        self.by_attempt.remove(&(task.attempt, id));
        self.killed.remove(&id);
        Some(task)
    }

    pub fn of_attempt(&self, attempt: u64) -> impl Iterator<Item = &RunningTask> {
        let ids = self.by_attempt.range((attempt, TaskId(0))..=(attempt, TaskId(u64::MAX)));
        ids.filter_map(|(_, id)| self.tasks.get(id))
    }

    /// The orders to kill those of the attempt's tasks that are `doomed`, and have not been told yet.
    pub fn kill<P, R>(&mut self, attempt: u64, doomed: impl Fn(&RunningTask) -> bool) -> Vec<Action<P, R>> {
        let mut tasks: Vec<_> = self.of_attempt(attempt).copied().filter(doomed).collect();
        tasks.retain(|task| self.killed.insert(task.id));
        tasks.iter().map(|task| Action::Kill { executor: task.executor, task: task.id }).collect()
    }

    pub fn on_executor(&self, executor: ExecutorId) -> Vec<TaskId> {
        self.tasks.values().filter(|task| task.executor == executor).map(|task| task.id).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.by_attempt.is_empty()
    }
}
