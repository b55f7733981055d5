//! Steers new pods to the nodes that pending tasks prefer, and keeps them off excluded ones.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::num::NonZeroU32;

use ferro_protocol::Demand;
use k8s_openapi::api::core::v1::{
    NodeAffinity, NodeSelectorRequirement, NodeSelectorTerm, Pod, PreferredSchedulingTerm,
};
use kube::ResourceExt;

use crate::names::{digest, is_object_name};

/// A digest of the nodes that the pod was barred from.
const EXCLUSIONS_LABEL: &str = "sparkoperator.k8s.io/excluded-nodes";
/// The names come from the driver, so these bound what it can add to a pod.
const MAX_EXCLUDED: usize = 100;
const MAX_PREFERRED: usize = 16;
const MAX_WEIGHT: u64 = 100;

pub struct Steering<'a> {
    excluded: BTreeSet<&'a str>,
    /// For each node, the tasks that prefer it and that no executor there will take.
    unserved: Vec<(&'a str, u32)>,
    cores: u32,
}

impl<'a> Steering<'a> {
    pub fn new(demand: Option<&'a Demand>, cores: NonZeroU32) -> Self {
        let excluded = demand.iter().flat_map(|demand| &demand.excluded_nodes).map(String::as_str);
        let excluded: BTreeSet<_> = excluded.filter(|node| is_object_name(node)).take(MAX_EXCLUDED).collect();
        let preferred = demand.iter().flat_map(|demand| &demand.preferred_nodes);
        let preferred = preferred.map(|(node, &tasks)| (node.as_str(), tasks));
        let unserved = preferred.filter(|(node, _)| is_object_name(node) && !excluded.contains(node)).collect();
        Self { excluded, unserved, cores: cores.get() }
    }

    /// Whether the pod was made under the present exclusions.
    pub fn is_current(&self, pod: &Pod) -> bool {
        pod.labels().get(EXCLUSIONS_LABEL) == self.digest().as_ref()
    }

    pub fn count_executor_on(&mut self, node: &str) {
        if let Some((_, tasks)) = self.unserved.iter_mut().find(|(name, _)| *name == node) {
            *tasks = tasks.saturating_sub(self.cores);
        }
    }

    /// Adds to whatever affinity the manifest has given the pod.
    pub fn steer(&mut self, pod: &mut Pod) {
        pod.labels_mut().remove(EXCLUSIONS_LABEL);
        if let Some(digest) = self.digest() {
            pod.labels_mut().insert(EXCLUSIONS_LABEL.to_owned(), digest);
            self.exclude(node_affinity(pod));
        }

        self.unserved.retain(|&(_, tasks)| tasks > 0);
        self.unserved.sort_unstable_by_key(|&(node, tasks)| (Reverse(tasks), node));
        let Some(&(first, most)) = self.unserved.first() else { return };
        let terms = self.unserved.iter().take(MAX_PREFERRED).map(|&(node, tasks)| PreferredSchedulingTerm {
            // The first choice stands well clear, or pods that are made together would all go to the same node.
            weight: if node == first { MAX_WEIGHT } else { (MAX_WEIGHT / 2 * u64::from(tasks)).div_ceil(most.into()) }
                as i32,
            preference: NodeSelectorTerm { match_fields: Some(vec![by_name("In", node)]), match_expressions: None },
        });
        node_affinity(pod).preferred_during_scheduling_ignored_during_execution.get_or_insert_default().extend(terms);
        self.count_executor_on(first);
    }

    /// A node must match any one term, so each term gets every exclusion.
    fn exclude(&self, affinity: &mut NodeAffinity) {
        let required = affinity.required_during_scheduling_ignored_during_execution.get_or_insert_default();
        if required.node_selector_terms.is_empty() {
            required.node_selector_terms.push(NodeSelectorTerm::default());
        }
        for term in &mut required.node_selector_terms {
            term.match_fields.get_or_insert_default().extend(self.excluded.iter().map(|node| by_name("NotIn", node)));
        }
    }

    fn digest(&self) -> Option<String> {
        let names = Vec::from_iter(self.excluded.iter().copied()).join(",");
        (!names.is_empty()).then(|| digest(&names, 16))
    }
}

fn node_affinity(pod: &mut Pod) -> &mut NodeAffinity {
    pod.spec.get_or_insert_default().affinity.get_or_insert_default().node_affinity.get_or_insert_default()
}

/// Kubernetes takes only one name in each requirement.
fn by_name(operator: &str, node: &str) -> NodeSelectorRequirement {
    NodeSelectorRequirement { key: "metadata.name".into(), operator: operator.into(), values: Some(vec![node.into()]) }
}
