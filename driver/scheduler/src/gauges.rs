//! The scheduler's state in numbers, for metrics.

use ferro_conf::Pool;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gauges {
    /// Ever submitted.
    pub all_jobs: u64,
    pub active_jobs: u32,
    pub running_stages: u32,
    /// Waiting for their parents.
    pub waiting_stages: u32,
    /// Waiting for their parents after a failed attempt.
    pub failed_stages: u32,
    /// Speculative copies included.
    pub pending_tasks: u64,
    pub running_tasks: u32,
    /// Those that are being decommissioned included.
    pub executors: u32,
    pub decommissioning_executors: u32,
    pub target_executors: u32,
    /// How many it would take to run every pending and running task.
    pub needed_executors: u32,
    /// By how many the next request may raise the target.
    pub executors_to_add: u32,
    pub exits: Exits,
    pub pools: Vec<PoolGauge>,
}

/// How many executors have gone in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exits {
    pub gracefully_decommissioned: u64,
    pub decommission_unfinished: u64,
    pub killed_by_driver: u64,
    pub unexpected: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PoolGauge {
    pub pool: Pool,
    pub running_tasks: u32,
}
