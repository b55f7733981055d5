//! The live executors and their slots.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::ids::Epoch;
use crate::{ExecutorId, Placement, TaskId};

/// An executor and its node, which is empty if it is not known.
#[derive(Clone)]
pub(crate) struct Site {
    pub executor: ExecutorId,
    pub node: String,
}

impl Site {
    pub fn shares_node(&self, other: &Self) -> bool {
        !self.node.is_empty() && self.node == other.node
    }
}

pub(crate) struct Executor {
    pub site: Site,
    pub rack: String,
    pub last_heard: Duration,
    /// Whatever it wrote before this epoch is lost.
    pub outputs_since: Epoch,
    pub slots: u32,
    load: Load,
}

/// Orders executors so that tasks spread: the least busy first, and of those the one that has waited longest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    running: u32,
    last_task: Option<TaskId>,
}

#[derive(Default)]
pub(crate) struct Executors {
    live: BTreeMap<ExecutorId, Executor>,
    with_free_slot: BTreeSet<(Load, ExecutorId)>,
}

impl Executors {
    pub fn add(&mut self, id: ExecutorId, slots: u32, placement: Placement, now: Duration, epoch: Epoch) {
        let load = Load::default();
        let (site, rack) = (Site { executor: id, node: placement.node }, placement.rack);
        self.live.insert(id, Executor { site, rack, last_heard: now, outputs_since: epoch, slots, load });
        self.with_free_slot.insert((load, id));
    }

    pub fn remove(&mut self, id: ExecutorId) {
        if let Some(executor) = self.live.remove(&id) {
            self.with_free_slot.remove(&(executor.load, id));
        }
    }

    pub fn get(&self, id: ExecutorId) -> Option<&Executor> {
        self.live.get(&id)
    }

    pub fn get_mut(&mut self, id: ExecutorId) -> Option<&mut Executor> {
        self.live.get_mut(&id)
    }

    pub fn is_empty(&self) -> bool {
        self.live.is_empty()
    }

    pub fn has_free_slot(&self) -> bool {
        !self.with_free_slot.is_empty()
    }

    /// Whether the executor still has what it wrote in `epoch`, as far as anyone knows.
    pub fn has_outputs_from(&self, id: ExecutorId, epoch: Epoch) -> bool {
        self.get(id).is_some_and(|executor| executor.outputs_since <= epoch)
    }

    pub fn silent_for(&self, timeout: Duration, now: Duration) -> Vec<ExecutorId> {
        let silent = self.live.iter().filter(|(_, executor)| now.saturating_sub(executor.last_heard) > timeout);
        silent.map(|(id, _)| *id).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Executor> {
        self.live.values()
    }

    /// The least busy first.
    pub fn with_free_slot(&self) -> impl Iterator<Item = &Executor> {
        self.with_free_slot.iter().filter_map(|(_, id)| self.live.get(id))
    }

    /// One that runs no task.
    pub fn idle(&self) -> Option<ExecutorId> {
        self.with_free_slot.first().filter(|(load, _)| load.running == 0).map(|(_, id)| *id)
    }

    pub fn occupy_slot(&mut self, id: ExecutorId, task: TaskId) {
        self.change_load(id, |load| Load { running: load.running + 1, last_task: Some(task) });
    }

    pub fn free_slot(&mut self, id: ExecutorId) {
        self.change_load(id, |load| Load { running: load.running - 1, ..load });
    }

    fn change_load(&mut self, id: ExecutorId, change: impl FnOnce(Load) -> Load) {
        let Some(executor) = self.live.get_mut(&id) else { return };
        self.with_free_slot.remove(&(executor.load, id));
        executor.load = change(executor.load);
        if executor.load.running < executor.slots {
            self.with_free_slot.insert((executor.load, id));
        }
    }
}
