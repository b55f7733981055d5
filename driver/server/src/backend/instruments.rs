//! The driver's metrics of scheduling, under Spark's names where it has them.

use std::sync::{Arc, Weak};

use ferro_metrics::{Counter, Gauge, Registry, Timer, Unit};
use ferro_scheduler::{Exclusion, Gauges, Locality, PoolGauge};
use parking_lot::Mutex;

use super::state::State;

/// Those that are told of events. The others read the state when a sink asks.
pub(super) struct Instruments {
    pub event_time: Timer,
    launches: [(Locality, Counter); 5],
    excluded_executors: Gauge,
    excluded_nodes: Gauge,
}

impl Instruments {
    pub fn new(registry: &Registry) -> Self {
        let (dag, tasks) = (registry.source("DAGScheduler"), registry.source("TaskScheduler"));
        let launches = tasks.metric("tasks.launched.{locality}", "Tasks launched at each locality level.").counters();
        Self {
            event_time: dag.metric("messageProcessingTime", "Time that the scheduler takes for an event.").timer(),
            launches: Locality::ALL.map(|level| (level, launches.with(&[&level.to_string()]))),
            excluded_executors: tasks.metric("excluded.executors", "Executors that the application avoids.").gauge(),
            excluded_nodes: tasks.metric("excluded.nodes", "Nodes that the application avoids.").gauge(),
        }
    }

    pub fn launched(&self, locality: Locality) {
        self.launches.iter().filter(|(level, _)| *level == locality).for_each(|(_, launches)| launches.inc());
    }

    pub fn excluded(&self, target: &Exclusion, change: i64) {
        match target {
            Exclusion::Executor(_) => self.excluded_executors.add(change),
            Exclusion::Node(_) => self.excluded_nodes.add(change),
        }
    }
}

/// A name, its help, and how to read it.
type Reading<From, To> = (&'static str, &'static str, fn(&From) -> To);

#[rustfmt::skip]
const DAG: &[Reading<Gauges, u64>] = &[
    
    ("job.activeJobs", "Jobs that are running.", |now| now.active_jobs.into()),
    ("stage.runningStages", "Stages that are running.", |now| now.running_stages.into()),
    ("stage.waitingStages", "Stages that wait for their parents.", |now| now.waiting_stages.into()),
    ("stage.failedStages", "Stages that wait for another attempt.", |now| now.failed_stages.into()),
];

#[rustfmt::skip]
const TASKS: &[Reading<Gauges, u64>] = &[
    ("tasks.pending", "Tasks that wait for a slot.", |now| now.pending_tasks),
    ("tasks.running", "Tasks that hold a slot.", |now| now.running_tasks.into()),
];

#[rustfmt::skip]
const ALLOCATION: &[Reading<Gauges, u64>] = &[
    ("executors.numberAllExecutors", "Registered executors.", |now| now.executors.into()),
    ("executors.numberTargetExecutors", "Executors that are asked for.", |now| now.target_executors.into()),
    ("executors.numberMaxNeededExecutors", "Executors that could run every task at once.", |now| now.needed_executors.into()),
    ("executors.numberExecutorsToAdd", "The most that the next request adds.", |now| now.executors_to_add.into()),
    ("executors.numberExecutorsPendingToRemove", "Executors that are leaving.", |now| now.decommissioning_executors.into()),
];

#[rustfmt::skip]
const EXITS: &[Reading<Gauges, u64>] = &[
    ("executors.numberExecutorsGracefullyDecommissioned", "Executors that handed everything over.", |now| now.exits.gracefully_decommissioned),
    ("executors.numberExecutorsDecommissionUnfinished", "Executors that went while handing over.", |now| now.exits.decommission_unfinished),
    ("executors.numberExecutorsKilledByDriver", "Executors that the driver gave up on.", |now| now.exits.killed_by_driver),
    ("executors.numberExecutorsExitedUnexpectedly", "Executors that were lost.", |now| now.exits.unexpected),
];

#[rustfmt::skip]
const POOLS: &[Reading<PoolGauge, f64>] = &[
    ("pool.{pool}.runningTasks", "Slots that the pool holds.", |gauge| gauge.running_tasks.into()),
    ("pool.{pool}.minShare", "Slots that the pool gets first.", |gauge| gauge.pool.min_share.into()),
    ("pool.{pool}.weight", "The pool's share of the other slots.", |gauge| gauge.pool.weight.get().into()),
];

#[rustfmt::skip]
const STORAGE: &[Reading<State, u64>] = &[
    ("memory.maxMem_MB", "The executors' memory budgets.", |state| state.roster.memory_budget()),
    ("memory.memUsed_MB", "Memory that shuffle and cached blocks hold.", |state| state.roster.usage(|usage| usage.storage_memory)),
    ("memory.remainingMem_MB", "What blocks leave of the budgets.", |state| state.roster.memory_budget().saturating_sub(state.roster.usage(|usage| usage.storage_memory))),
    ("disk.diskSpaceUsed_MB", "Disk that shuffle and cached blocks take.", |state| state.roster.usage(|usage| usage.disk)),
];

/// Declares the metrics that read `state`.
pub(super) fn watch(registry: &Registry, state: &Arc<Mutex<State>>) {
    fn reader<T: Default, F: Fn(&State) -> T>(state: &Weak<Mutex<State>>, read: F) -> impl Fn() -> T + use<T, F> {
        let state = state.clone();
        move || state.upgrade().map(|state| read(&state.lock())).unwrap_or_default()
    }
    let (state, scheduler) = (&Arc::downgrade(state), registry.source("TaskScheduler"));
    for (source, readings) in
        [("DAGScheduler", DAG), ("TaskScheduler", TASKS), ("ExecutorAllocationManager", ALLOCATION)]
    {
        for &(name, help, read) in readings {
            registry
                .source(source)
                .metric(name, help)
                .gauge_with(reader(state, move |state| read(&state.gauges()) as f64));
        }
    }
    for &(name, help, read) in EXITS {
        let metric = registry.source("ExecutorAllocationManager").metric(name, help);
        metric.counter_with(reader(state, move |state| read(&state.gauges())));
    }
    for &(name, help, read) in POOLS {
        let series = move |gauge: &PoolGauge| (vec![gauge.pool.name.clone()], read(gauge));
        scheduler
            .metric(name, help)
            .gauges_with(reader(state, move |state| state.gauges().pools.iter().map(series).collect()));
    }
    for &(name, help, read) in STORAGE {
        let metric = registry.source("BlockManager").metric(name, help).unit(Unit::Mebibytes);
        metric.gauge_with(reader(state, move |state| (read(state) >> 20) as f64));
    }
    let all_jobs = registry.source("DAGScheduler").metric("job.allJobs", "Jobs ever submitted.").monotonic();
    all_jobs.gauge_with(reader(state, |state| state.gauges().all_jobs as f64));
    let slots = scheduler.metric("slots.total", "How many tasks the registered executors can run at a time.");
    slots.gauge_with(reader(state, |state| state.roster.live_slots() as f64));
}
