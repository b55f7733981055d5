//! Keeping work away from the executors and nodes where it fails.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::ExecutorId;
use crate::executors::Site;

/// How much may go wrong on an executor, and on a node, before it is excluded.
#[derive(Clone, Copy)]
pub(crate) struct Thresholds {
    pub executor: usize,
    pub node: usize,
}

#[derive(Clone)]
pub(crate) struct Failure {
    pub site: Site,
    /// The id of the stage's attempt, and the task's index.
    pub task: (u64, u32),
    pub at: Duration,
}

/// What one attempt of a stage, or the whole application, has excluded, and since when.
#[derive(Default)]
pub(crate) struct Exclusions {
    failed_tasks: BTreeMap<ExecutorId, BTreeMap<(u64, u32), Duration>>,
    /// Dead executors stay, since they count towards their node.
    executors: BTreeMap<ExecutorId, (Site, Duration)>,
    nodes: BTreeMap<String, Duration>,
}

impl Exclusions {
    pub fn bars(&self, site: &Site) -> bool {
        self.executors.contains_key(&site.executor) || self.nodes.contains_key(&site.node)
    }

    pub fn record(&mut self, failure: &Failure, thresholds: Thresholds, now: Duration) {
        let site = &failure.site;
        let failed_tasks = self.failed_tasks.entry(site.executor).or_default();
        failed_tasks.insert(failure.task, failure.at);
        if failed_tasks.len() < thresholds.executor {
            return;
        }
        self.exclude_executor(site, now);
        if self.executors.values().filter(|(other, _)| other.shares_node(site)).count() >= thresholds.node {
            self.nodes.entry(site.node.clone()).or_insert(now);
        }
    }

    pub fn exclude_executor(&mut self, site: &Site, now: Duration) {
        self.executors.entry(site.executor).or_insert_with(|| (site.clone(), now));
    }

    pub fn expire(&mut self, timeout: Duration, now: Duration) {
        let is_recent = |since: &Duration| now.saturating_sub(*since) < timeout;
        self.executors.retain(|_, (_, since)| is_recent(since));
        self.nodes.retain(|_, since| is_recent(since));
        self.failed_tasks.retain(|_, tasks| {
            tasks.retain(|_, at| is_recent(at));
            !tasks.is_empty()
        });
    }
}

/// Where one task has failed, oldest first.
#[derive(Default)]
pub(crate) struct FailedSites(pub Vec<Site>);

impl FailedSites {
    pub fn bars(&self, site: &Site, thresholds: Thresholds) -> bool {
        self.0.iter().filter(|failed| failed.executor == site.executor).count() >= thresholds.executor
            || self.0.iter().filter(|failed| failed.shares_node(site)).count() >= thresholds.node
    }

    /// Less is better: a fresh node, then a fresh executor, then the executor whose failure is the oldest.
    pub fn aversion(&self, site: &Site) -> usize {
        match self.0.iter().rposition(|failed| failed.executor == site.executor) {
            Some(position) => 2 + position,
            None => self.0.iter().any(|failed| failed.shares_node(site)).into(),
        }
    }
}
