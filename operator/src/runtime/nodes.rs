//! What the operator needs to know of nodes.

use std::collections::HashSet;

use k8s_openapi::api::core::v1::{Node, NodeStatus};
use kube::runtime::reflector::Store;
use kube::{Api, Client, ResourceExt};
use tokio::sync::watch;

use super::caches::cache;
use crate::Config;
use crate::reconcile::NodeFacts;

pub fn facts(config: &Config, node: &Node) -> NodeFacts {
    let label = |key| node.labels().get(key).cloned().unwrap_or_default();
    NodeFacts { rack: label(&config.rack_label), zone: label(&config.zone_label), ready: is_ready(node) }
}

/// Keeps the labels and the Ready condition.
fn trim(node: &mut Node) {
    let mut conditions = node.status.take().and_then(|status| status.conditions).unwrap_or_default();
    conditions.retain(|condition| condition.type_ == "Ready");
    (node.spec, node.status) = (None, Some(NodeStatus { conditions: Some(conditions), ..NodeStatus::default() }));
}

/// Signals `everything` when a node stops being ready. The pods of a deleted node are deleted too, and their watch says so.
pub fn watch(client: &Client, everything: &watch::Sender<()>) -> Store<Node> {
    let (lost, mut reported) = (everything.clone(), HashSet::new());
    cache(Api::all(client.clone()), (), "", everything, trim, move |node| {
        if is_ready(node) {
            reported.remove(&node.name_any());
        } else if reported.insert(node.name_any()) {
            lost.send_replace(());
        }
    })
}

fn is_ready(node: &Node) -> bool {
    let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}
