//! What the driver is told of its executors.

use std::collections::BTreeSet;

use ferro_protocol::{ClusterState, ExecutorExit, Placement};

use super::live;
use crate::reconcile::{Draft, node_of};
use crate::submission::Submission;

pub fn cluster_state(draft: &Draft, submission: &Submission) -> ClusterState {
    let nodes = &draft.observed.nodes;
    let placement = |executor| {
        let node = node_of(draft.pod(&submission.executor_pod(executor))?)?;
        let known = nodes.get(node).cloned().unwrap_or_default();
        Some(Placement { executor, node: node.to_owned(), rack: known.rack, zone: known.zone })
    };
    let exits = &draft.status.executor_history.recent_exits;
    let removed = exits.iter().filter_map(|exit| exit.node.clone()).filter(|node| !nodes.contains_key(node));
    let exits = exits.iter().map(|exit| ExecutorExit {
        executor: exit.id,
        reason: exit.reason.clone(),
        caused_by_application: exit.caused_by_application,
    });
    ClusterState {
        placements: live(&draft.status, submission).into_iter().filter_map(placement).collect(),
        exits: exits.collect(),
        removed_nodes: BTreeSet::from_iter(removed).into_iter().collect(),
    }
}
