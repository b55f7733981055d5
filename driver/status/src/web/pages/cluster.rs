//! Executors, pools and settings.

use std::collections::BTreeMap;

use ferro_conf::settings::{self, scheduling::MODE};
use ferro_conf::{Pool, SchedulingMode};
use serde_json::{Value, json};

use super::{stages, work};
use crate::store::StageState;
use crate::web::request::{Answer, Request};

pub(super) fn executors(request: &Request) -> Answer {
    let (store, running) = (&request.store, request.store.running_by_executor());
    let executors = store.executors.values().filter(|executor| executor.info.cores > 0).map(|executor| {
        let (info, gauges) = (&executor.info, &executor.gauges);
        let status = match executor.removed {
            Some(_) => "REMOVED",
            None if executor.decommissioned => "LEAVING",
            None if store.is_excluded(executor) => "EXCLUDED",
            None => "ALIVE",
        };
        json!({
            "id": executor.name, "status": status, "address": info.address, "node": executor.host(),
            "rack": info.placement.rack, "zone": info.placement.zone, "started": executor.added,
            "removed": executor.removed, "slots": info.cores, "running": running.get(&info.id).unwrap_or(&0),
            "memory": info.memory, "execution": gauges.execution_memory, "storage": gauges.storage_memory,
            "disk": gauges.disk, "resident": gauges.resident_memory, "work": work(&executor.work),
        })
    });
    Ok(json!({"executors": Value::from_iter(executors), "excludedNodes": store.excluded_nodes}))
}

fn mode_name(mode: SchedulingMode) -> &'static str {
    if mode == SchedulingMode::Fair { "FAIR" } else { "FIFO" }
}

pub(super) fn pools(request: &Request) -> Answer {
    let store = &request.store;
    let named = store.jobs.values().map(|job| job.pool.as_str()).chain([Pool::DEFAULT_NAME]);
    let mut pools: BTreeMap<_, _> = named.map(|name| (name, Pool::named(name))).collect();
    pools.extend(store.pools.iter().map(|pool| (pool.name.as_str(), pool.clone())));
    let active: Vec<_> = store.stages.values().filter(|stage| stage.state == StageState::Active).collect();
    let pools = pools.values().map(|pool| {
        let own = || active.iter().filter(|stage| stage.pool == pool.name);
        let running: usize = own().map(|stage| stage.running.len()).sum();
        let unfinished: usize = own().map(|stage| stage.tasks.saturating_sub(stage.done) as usize).sum();
        json!({
            "name": pool.name, "mode": mode_name(pool.mode), "weight": pool.weight, "minShare": pool.min_share,
            "stages": own().count(), "running": running, "waiting": unfinished.saturating_sub(running),
        })
    });
    Ok(json!({
        "mode": mode_name(store.conf.get(&MODE)), "pools": Value::from_iter(pools),
        "stages": super::page_of(request, active, |stage| stages::row(request, stage))?,
    }))
}

pub(super) fn settings(request: &Request) -> Answer {
    let conf = &request.store.conf;
    let doc = |key| settings::find(key).map(|entry| entry.doc.trim());
    let set = request.store.redactor.settings(conf).map(|(key, value)| json!([key, value, doc(key)]));
    let mut defaults: Vec<_> = settings::all().filter(|entry| conf.explicit(entry.key).is_none()).collect();
    defaults.sort_by_key(|entry| entry.key);
    let defaults = defaults.into_iter().map(|entry| json!([entry.key, entry.default, entry.doc.trim()]));
    Ok(json!({"set": Value::from_iter(set), "defaults": Value::from_iter(defaults)}))
}
