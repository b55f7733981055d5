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
    /// When its latest task ended, or else when it came.
    last_busy: Duration,
    takes_tasks: bool,
    load: Load,
}

impl Executor {
    pub fn idle_since(&self) -> Option<Duration> {
        (self.load.running == 0).then_some(self.last_busy)
    }

    pub fn free_slots(&self) -> u32 {
        self.slots - self.load.running
    }
}

/// Orders executors so that tasks spread: the least busy first, and of those the one that has waited longest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    running: u32,
    last_task: Option<TaskId>,
}

/// An executor is usable until it is decommissioned. All but `live` and `racks` count only the usable ones.
#[derive(Default)]
pub(crate) struct Executors {
    live: BTreeMap<ExecutorId, Executor>,
    with_free_slot: BTreeSet<(Load, ExecutorId)>,
    per_node: BTreeMap<String, u32>,
    per_rack: BTreeMap<String, u32>,
    /// By node. It outlasts the executors that told of it, since a source may still name the node.
    racks: BTreeMap<String, String>,
}

impl Executors {
    pub fn add(&mut self, site: Site, slots: u32, now: Duration, epoch: Epoch) {
        let (id, rack, load) = (site.executor, String::new(), Load::default());
        let executor = Executor {
            site,
            rack,
            last_heard: now,
            outputs_since: epoch,
            slots,
            last_busy: now,
            takes_tasks: true,
            load,
        };
        self.live.insert(id, executor);
        self.with_free_slot.insert((load, id));
        self.count_in_places(id, 1);
    }

    /// Says whether this is news of the node's rack.
    pub fn place(&mut self, id: ExecutorId, Placement { node, rack, .. }: &Placement) -> bool {
        self.count_in_places(id, -1);
        self.live.entry(id).and_modify(|executor| (executor.site.node, executor.rack) = (node.clone(), rack.clone()));
        self.count_in_places(id, 1);
        !node.is_empty() && !rack.is_empty() && self.racks.insert(node.clone(), rack.clone()).as_ref() != Some(rack)
    }

    fn count_in_places(&mut self, id: ExecutorId, change: i32) {
        let Some(executor) = self.live.get(&id).filter(|executor| executor.takes_tasks) else { return };
        for (counts, name) in [(&mut self.per_node, &executor.site.node), (&mut self.per_rack, &executor.rack)] {
            let count = counts.remove(name).unwrap_or(0).saturating_add_signed(change);
            counts.extend((count > 0).then(|| (name.clone(), count)));
        }
    }

    pub fn stop_using(&mut self, id: ExecutorId) {
        self.count_in_places(id, -1);
        if let Some(executor) = self.live.get_mut(&id) {
            executor.takes_tasks = false;
            self.with_free_slot.remove(&(executor.load, id));
        }
    }

    pub fn remove(&mut self, id: ExecutorId) -> Option<Executor> {
        self.stop_using(id);
        self.live.remove(&id)
    }

    pub fn serves_node(&self, node: &str) -> bool {
        self.per_node.contains_key(node)
    }

    pub fn serves_rack(&self, rack: &str) -> bool {
        self.per_rack.contains_key(rack)
    }

    pub fn rack_of(&self, node: &str) -> &str {
        self.racks.get(node).map_or("", String::as_str)
    }

    pub fn is_usable(&self, id: ExecutorId) -> bool {
        self.get(id).is_some_and(|executor| executor.takes_tasks)
    }

    pub fn usable(&self) -> impl Iterator<Item = &Executor> {
        self.iter().filter(|executor| executor.takes_tasks)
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

    pub fn free_slot(&mut self, id: ExecutorId, now: Duration) {
        self.live.entry(id).and_modify(|executor| executor.last_busy = now);
        self.change_load(id, |load| Load { running: load.running - 1, ..load });
    }

    fn change_load(&mut self, id: ExecutorId, change: impl FnOnce(Load) -> Load) {
        let Some(executor) = self.live.get_mut(&id) else { return };
        self.with_free_slot.remove(&(executor.load, id));
        executor.load = change(executor.load);
        if executor.takes_tasks && executor.load.running < executor.slots {
            self.with_free_slot.insert((executor.load, id));
        }
    }
}
