//! What the operator needs to know of nodes.

use std::collections::HashSet;
use std::pin::pin;

use futures::{Stream, StreamExt};
use k8s_openapi::api::core::v1::{Node, NodeStatus};
use kube::ResourceExt;
use kube::runtime::watcher;
use tokio::sync::mpsc::UnboundedSender;

use crate::Config;
use crate::reconcile::NodeFacts;

pub fn facts(config: &Config, node: &Node) -> NodeFacts {
    let label = |key| node.labels().get(key).cloned().unwrap_or_default();
    NodeFacts { rack: label(&config.rack_label), zone: label(&config.zone_label), ready: is_ready(node) }
}

/// Keeps the labels and the Ready condition.
pub fn trim(node: &mut Node) {
    let mut conditions = node.status.take().and_then(|status| status.conditions).unwrap_or_default();
    conditions.retain(|condition| condition.type_ == "Ready");
    (node.spec, node.status) = (None, Some(NodeStatus { conditions: Some(conditions), ..NodeStatus::default() }));
}

/// Tells `lost` when a node stops being ready. The pods of a deleted node are deleted too, and their watch says so.
pub async fn report_losses(changes: impl Stream<Item = watcher::Result<Node>>, lost: UnboundedSender<()>) {
    let mut changes = pin!(changes.filter_map(async |change| change.ok()));
    let mut ready = HashSet::new();
    while let Some(node) = changes.next().await {
        if is_ready(&node) {
            ready.insert(node.name_any());
        } else if ready.remove(&node.name_any()) {
            let _ = lost.send(());
        }
    }
}

fn is_ready(node: &Node) -> bool {
    let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}
