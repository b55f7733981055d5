//! Pending tasks, looked up by where they prefer to run.

use std::collections::BTreeMap;

use crate::executors::Executor;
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

/// Tasks that prefer an executor. Each is listed under that executor, its node and its rack.
#[derive(Default)]
pub(super) struct ByHome {
    executors: BTreeMap<ExecutorId, Stack>,
    nodes: BTreeMap<String, Stack>,
    racks: BTreeMap<String, Stack>,
    pub all: Stack,
}

impl ByHome {
    pub fn push(&mut self, index: u32, home: &Executor) {
        self.executors.entry(home.site.executor).or_default().push(index);
        for (stacks, name) in [(&mut self.nodes, &home.site.node), (&mut self.racks, &home.rack)] {
            if !name.is_empty() {
                stacks.entry(name.clone()).or_default().push(index);
            }
        }
        self.all.push(index);
    }

    pub fn has_listed(&self, home: ExecutorId) -> bool {
        self.executors.contains_key(&home)
    }

    /// Whether some executor could run a pending task at this level.
    pub fn has_tasks(&mut self, level: Locality, is_pending: &impl Fn(u32) -> bool) -> bool {
        let stacks = match level {
            Locality::NodeLocal => &mut self.nodes,
            Locality::RackLocal => &mut self.racks,
            Locality::NoPref => return false,
            Locality::ProcessLocal | Locality::Any => return self.all.top(is_pending).is_some(),
        };
        while let Some(mut first) = stacks.first_entry() {
            if first.get_mut().top(is_pending).is_some() {
                return true;
            }
            first.remove();
        }
        false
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
