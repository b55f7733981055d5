//! Keeping work away from the executors and nodes where it fails.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::executors::Site;
use crate::{Exclusion, ExecutorId};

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

/// A new exclusion, and how many tasks or executors failed to earn it.
pub(crate) type Ban = (Exclusion, u32);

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

    pub fn nodes(&self) -> Vec<String> {
        self.nodes.keys().cloned().collect()
    }

    pub fn record(&mut self, failure: &Failure, thresholds: Thresholds, now: Duration) -> Vec<Ban> {
        let site = &failure.site;
        let failed_tasks = self.failed_tasks.entry(site.executor).or_default();
        failed_tasks.insert(failure.task, failure.at);
        let failures = failed_tasks.len();
        if failures < thresholds.executor {
            return Vec::new();
        }
        let mut news = Vec::from_iter(self.exclude_executor(site, failures as u32, now));
        let neighbours = self.executors.values().filter(|(other, _)| other.shares_node(site)).count();
        if neighbours >= thresholds.node && !self.nodes.contains_key(&site.node) {
            self.nodes.insert(site.node.clone(), now);
            news.push((Exclusion::Node(site.node.clone()), neighbours as u32));
        }
        news
    }

    pub fn exclude_executor(&mut self, site: &Site, failures: u32, now: Duration) -> Option<Ban> {
        if self.executors.contains_key(&site.executor) {
            return None;
        }
        self.executors.insert(site.executor, (site.clone(), now));
        Some((Exclusion::Executor(site.executor), failures))
    }

    /// Returns the exclusions that end.
    pub fn expire(&mut self, timeout: Duration, now: Duration) -> Vec<Exclusion> {
        let is_recent = |since: &Duration| now.saturating_sub(*since) < timeout;
        self.failed_tasks.retain(|_, tasks| {
            tasks.retain(|_, at| is_recent(at));
            !tasks.is_empty()
        });
        let executors = self.executors.extract_if(.., |_, (_, since)| !is_recent(since));
        let nodes = self.nodes.extract_if(.., |_, since| !is_recent(since));
        executors.map(|(id, _)| Exclusion::Executor(id)).chain(nodes.map(|(name, _)| Exclusion::Node(name))).collect()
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
