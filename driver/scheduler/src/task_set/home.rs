//! Where a task's data is.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::executors::{Executor, Executors};
use crate::{ExecutorId, Locality};

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Home {
    /// All of them take tasks.
    Executors { holders: Vec<ExecutorId>, is_awaited: bool },
    /// These are awaited, whether or not they have an executor yet.
    Nodes(Arc<[String]>),
}

impl Home {
    pub(super) fn is_awaited(&self) -> bool {
        matches!(self, Self::Nodes(_) | Self::Executors { is_awaited: true, .. })
    }

    pub(super) fn executors(&self) -> &[ExecutorId] {
        match self {
            Self::Executors { holders, .. } => holders,
            Self::Nodes(_) => &[],
        }
    }

    fn nodes(&self) -> &[String] {
        match self {
            Self::Executors { .. } => &[],
            Self::Nodes(nodes) => nodes,
        }
    }

    /// Each place's node and rack, which are empty if they are not known.
    pub(super) fn surroundings<'a>(&'a self, executors: &'a Executors) -> impl Iterator<Item = (&'a str, &'a str)> {
        let holders = self.executors().iter().filter_map(|holder| executors.get(*holder));
        let of_nodes = self.nodes().iter().map(|node| (node.as_str(), executors.rack_of(node)));
        holders.map(|holder| (holder.site.node.as_str(), holder.rack.as_str())).chain(of_nodes)
    }

    /// Of a task that has this home and runs on `executor`.
    pub(super) fn distance(home: Option<&Self>, executor: &Executor, executors: &Executors) -> Locality {
        let Some(home) = home else { return Locality::NoPref };
        if home.executors().contains(&executor.site.executor) {
            return Locality::ProcessLocal;
        }
        let levels = home.surroundings(executors).map(|(node, rack)| match () {
            () if !node.is_empty() && node == executor.site.node => Locality::NodeLocal,
            () if !rack.is_empty() && rack == executor.rack => Locality::RackLocal,
            () => Locality::Any,
        });
        levels.min().unwrap_or(Locality::Any)
    }
}

/// How many pending tasks wait for each place.
#[derive(Default)]
pub(crate) struct Wishes {
    executors: BTreeMap<ExecutorId, u32>,
    nodes: BTreeMap<String, u32>,
}

impl Wishes {
    pub(super) fn count(&mut self, home: Option<&Home>, change: i32) {
        let Some(home) = home.filter(|home| home.is_awaited()) else { return };
        let apply = |tasks: &mut u32| *tasks = tasks.saturating_add_signed(change);
        home.executors().iter().for_each(|executor| apply(self.executors.entry(*executor).or_default()));
        home.nodes().iter().for_each(|node| apply(self.nodes.entry(node.clone()).or_default()));
    }

    pub fn by_node<'a>(&'a self, executors: &'a Executors) -> impl Iterator<Item = (&'a String, u32)> {
        let held = self.executors.iter().filter_map(|(id, tasks)| Some((&executors.get(*id)?.site.node, tasks)));
        let all = held.chain(&self.nodes).map(|(node, tasks)| (node, *tasks));
        all.filter(|(node, tasks)| *tasks > 0 && !node.is_empty())
    }
}
