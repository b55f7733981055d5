//! The tasks that hold a slot.

use std::collections::{BTreeMap, BTreeSet};

use crate::ids::Epoch;
use crate::{ExecutorId, StageId, TaskId};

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

    pub fn of_attempt(&self, attempt: u64) -> impl Iterator<Item = &RunningTask> {
        let ids = self.by_attempt.range((attempt, TaskId(0))..=(attempt, TaskId(u64::MAX)));
        ids.filter_map(|(_, id)| self.tasks.get(id))
    }

    pub fn on_executor(&self, executor: ExecutorId) -> Vec<TaskId> {
        self.tasks.values().filter(|task| task.executor == executor).map(|task| task.id).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.by_attempt.is_empty()
    }
}
