//! Executors, living and removed.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferro_conf::Conf;
use ferro_conf::settings::application::DRIVER_PORT;
use ferro_scheduler::{ExecutorId, Placement};

use super::retention::{clip, forget_oldest};
use super::{Store, Work, update};
use crate::{DRIVER_EXECUTOR, ExecutorGauges, ExecutorInfo, Timestamp};

#[derive(Clone)]
pub(crate) struct Executor {
    pub info: ExecutorInfo,
    pub name: String,
    pub added: Timestamp,
    /// When and why.
    pub removed: Option<(Timestamp, String)>,
    pub excluded: bool,
    pub decommissioned: bool,
    pub gauges: ExecutorGauges,
    pub peaks: ExecutorGauges,
    pub peak_managed_memory: u64,
    pub work: Work,
}

pub(crate) fn executor_name(id: ExecutorId) -> String {
    if id == DRIVER_EXECUTOR { "driver".to_owned() } else { id.to_string() }
}

impl Executor {
    fn new(info: ExecutorInfo, added: Timestamp) -> Self {
        Self {
            name: executor_name(info.id),
            info,
            added,
            removed: None,
            excluded: false,
            decommissioned: false,
            gauges: ExecutorGauges::default(),
            peaks: ExecutorGauges::default(),
            peak_managed_memory: 0,
            work: Work::default(),
        }
    }

    /// Spark lists the driver among the executors even where it runs no tasks, and its clients count on that.
    pub(super) fn driver(conf: &Conf, added: Timestamp) -> Self {
        let host = conf.explicit("spark.driver.host").unwrap_or("localhost");
        let address = format!("{host}:{}", conf.get(&DRIVER_PORT));
        let placement = Placement::default();
        Self::new(ExecutorInfo { id: DRIVER_EXECUTOR, address, cores: 0, memory: 0, placement }, added)
    }

    pub(super) fn measure(&mut self, now: ExecutorGauges) {
        let peaks = self.peaks;
        self.gauges = now;
        self.peak_managed_memory =
            self.peak_managed_memory.max(now.execution_memory.saturating_add(now.storage_memory));
        self.peaks = ExecutorGauges {
            execution_memory: peaks.execution_memory.max(now.execution_memory),
            storage_memory: peaks.storage_memory.max(now.storage_memory),
            disk: peaks.disk.max(now.disk),
            resident_memory: peaks.resident_memory.max(now.resident_memory),
        };
    }

    /// The host and port of its address.
    pub fn endpoint(&self) -> (&str, u16) {
        let address = &self.info.address;
        let parts = address.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
        match parts.unwrap_or((address, 0)) {
            ("", port) => ("localhost", port),
            endpoint => endpoint,
        }
    }

    /// Its node, if that is known.
    pub fn host(&self) -> &str {
        if self.info.placement.node.is_empty() { self.endpoint().0 } else { &self.info.placement.node }
    }
}

impl Store {
    pub(super) fn add_executor(&mut self, info: &ExecutorInfo, time: Timestamp) {
        self.executors.insert(info.id, Arc::new(Executor::new(info.clone(), time)));
    }

    pub(super) fn remove_executor(&mut self, id: ExecutorId, reason: &str, time: Timestamp) {
        update(&mut self.executors, &id, |executor| {
            (executor.removed, executor.gauges) = (Some((time, clip(reason))), ExecutorGauges::default());
        });
        let living = self.executors.values().filter(|executor| executor.removed.is_none()).count();
        let limit = living.saturating_add(self.limits.dead_executors);
        forget_oldest(&mut self.executors, limit, |executor| executor.removed.is_some());
    }

    pub(super) fn exclude_executor(&mut self, id: ExecutorId, excluded: bool) {
        update(&mut self.executors, &id, |executor| executor.excluded = excluded);
        *if excluded { &mut self.totals.exclusions } else { &mut self.totals.ended_exclusions } += 1;
    }

    pub fn is_excluded(&self, executor: &Executor) -> bool {
        executor.excluded || self.excluded_nodes.contains(&executor.info.placement.node)
    }

    pub fn host_of(&self, id: ExecutorId) -> &str {
        self.executors.get(&id).map_or("unknown", |executor| executor.host())
    }

    pub fn running_by_executor(&self) -> BTreeMap<ExecutorId, u64> {
        let mut counts = BTreeMap::new();
        for task in self.stages.values().flat_map(|stage| stage.running.values()) {
            *counts.entry(task.executor).or_default() += 1;
        }
        counts
    }
}
