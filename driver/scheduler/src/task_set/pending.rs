//! Pending tasks, looked up by where they prefer to run.

use std::collections::BTreeMap;

use super::Home;
use crate::executors::{Executor, Executors};
use crate::{ExecutorId, Locality};

/// Task indexes. One that stops being pending stays until it comes to the top, which keeps removal free.
#[derive(Default)]
pub(super) struct Stack(Vec<u32>);

impl Stack {
    pub fn push(&mut self, index: u32) {
        self.0.push(index);
    }

    pub fn top(&mut self, is_pending: &impl Fn(u32) -> bool) -> Option<u32> {
        while self.0.pop_if(|index| !is_pending(*index)).is_some() {}
        self.0.last().copied()
    }
}

/// Tasks that have a home. Each is listed under its executors, their nodes and their racks.
#[derive(Default)]
pub(super) struct ByHome {
    executors: BTreeMap<ExecutorId, Stack>,
    nodes: BTreeMap<String, Stack>,
    racks: BTreeMap<String, Stack>,
    pub all: Stack,
}

/// Whether a pending task is listed under a place that `is_served`.
fn lists_any<K: Ord + Clone>(
    stacks: &mut BTreeMap<K, Stack>,
    is_pending: &impl Fn(u32) -> bool,
    is_served: impl Fn(&K) -> bool,
) -> bool {
    let mut exhausted = Vec::new();
    let found = stacks.iter_mut().any(|(place, stack)| {
        let has_task = stack.top(is_pending).is_some();
        exhausted.extend((!has_task).then(|| place.clone()));
        has_task && is_served(place)
    });
    exhausted.iter().for_each(|place| _ = stacks.remove(place));
    found
}

impl ByHome {
    pub fn push(&mut self, index: u32, home: &Home, executors: &Executors) {
        home.executors().iter().for_each(|executor| self.executors.entry(*executor).or_default().push(index));
        for (node, rack) in home.surroundings(executors) {
            for (stacks, name) in [(&mut self.nodes, node), (&mut self.racks, rack)] {
                match stacks.get_mut(name) {
                    Some(stack) => stack.push(index),
                    None if name.is_empty() => {}
                    None => stacks.entry(name.to_owned()).or_default().push(index),
                }
            }
        }
        self.all.push(index);
    }

    pub fn lists_executor(&self, executor: ExecutorId) -> bool {
        self.executors.contains_key(&executor)
    }

    pub fn lists_node(&self, node: &str) -> bool {
        self.nodes.contains_key(node)
    }

    /// Whether some executor could run a pending task at this level.
    pub fn has_tasks(&mut self, level: Locality, executors: &Executors, is_pending: &impl Fn(u32) -> bool) -> bool {
        match level {
            Locality::ProcessLocal => lists_any(&mut self.executors, is_pending, |_| true),
            Locality::NodeLocal => lists_any(&mut self.nodes, is_pending, |node| executors.serves_node(node)),
            Locality::NoPref => false,
            Locality::RackLocal => lists_any(&mut self.racks, is_pending, |rack| executors.serves_rack(rack)),
            Locality::Any => self.all.top(is_pending).is_some(),
        }
    }

    /// A task that would run on `executor` at this level or nearer.
    pub fn task_for(&mut self, executor: &Executor, level: Locality, is_pending: &impl Fn(u32) -> bool) -> Option<u32> {
        let stack = match level {
            Locality::ProcessLocal => self.executors.get_mut(&executor.site.executor),
            Locality::NodeLocal => self.nodes.get_mut(&executor.site.node),
            Locality::NoPref => None,
            Locality::RackLocal => self.racks.get_mut(&executor.rack),
            Locality::Any => Some(&mut self.all),
        };
        stack?.top(is_pending)
    }
}
