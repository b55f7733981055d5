//! Executors. None of Ferro's memory is on a JVM's heap, so all of it counts as off-heap.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{all, merged};
use crate::store::{Executor, Store};

pub(super) fn list(store: &Store, with_removed: bool) -> impl Iterator<Item = Value> {
    let running = store.running_by_executor();
    let executors = store.executors.values().filter(move |executor| with_removed || executor.removed.is_none());
    executors.map(move |executor| describe(store, executor, running.get(&executor.info.id).copied().unwrap_or(0)))
}

fn describe(store: &Store, executor: &Executor, running: u64) -> Value {
    let Executor { info, work, gauges, peaks, removed, .. } = executor;
    let excluding = store.stages.values().filter(|stage| !stage.is_over() && stage.excluded.contains(&info.id));
    let excluding: BTreeSet<_> = excluding.map(|stage| stage.info.id.0).collect();
    let (host, port) = executor.endpoint();
    let state = json!({
        "id": executor.name, "hostPort": format!("{host}:{port}"), "isActive": removed.is_none(), "rddBlocks": 0,
        "totalCores": info.cores, "maxTasks": info.cores, "activeTasks": running, "failedTasks": work.failed,
        "completedTasks": work.succeeded, "totalTasks": work.ended() + running, "totalDuration": work.micros / 1000,
        "totalGCTime": 0, "totalInputBytes": work.metrics.input_bytes,
        "totalShuffleRead": work.metrics.shuffle_read_bytes(), "totalShuffleWrite": work.metrics.shuffle_write_bytes,
        "addTime": executor.added.date(), "removeTime": removed.as_ref().map(|(time, _)| time.date()),
        "removeReason": removed.as_ref().map(|(_, reason)| reason),
        "executorLogs": {}, "resources": {}, "resourceProfileId": 0,
        "attributes": {"NODE": info.placement.node, "RACK": info.placement.rack, "ZONE": info.placement.zone},
    });
    let memory = json!({
        "memoryUsed": gauges.storage_memory, "diskUsed": gauges.disk, "maxMemory": info.memory,
        "memoryMetrics": {
            "usedOnHeapStorageMemory": 0, "usedOffHeapStorageMemory": gauges.storage_memory,
            "totalOnHeapStorageMemory": 0, "totalOffHeapStorageMemory": info.memory,
        },
        "peakMemoryMetrics": {
            "OffHeapExecutionMemory": peaks.execution_memory, "OffHeapStorageMemory": peaks.storage_memory,
            "OffHeapUnifiedMemory": executor.peak_managed_memory, "ProcessTreeJVMRSSMemory": peaks.resident_memory,
        },
    });
    let excluded = all(&["isExcluded", "isBlacklisted"], &store.is_excluded(executor).into());
    merged([state, memory, excluded, all(&["excludedInStages", "blacklistedInStages"], &json!(excluding))])
}
