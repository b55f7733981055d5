//! How the driver schedules and retries tasks.

use std::num::NonZeroU32;
use std::time::Duration;

use crate::setting::settings;
use crate::settings::application::EXECUTOR_INSTANCES;
use crate::{Conf, SchedulingMode, Seconds};

settings! {
    /// How many times one task may fail before its job does.
    TASK_MAX_FAILURES: NonZeroU32 = "spark.task.maxFailures", "4";
    /// How many of an executor's cores one task takes.
    TASK_CPUS: NonZeroU32 = "spark.task.cpus", "1";
    /// How many attempts of a stage in a row may find their shuffle input lost before its job fails.
    STAGE_MAX_CONSECUTIVE_ATTEMPTS: NonZeroU32 = "spark.stage.maxConsecutiveAttempts", "4";
    /// How many attempts a stage may have in all, if that is more than `spark.stage.maxConsecutiveAttempts`.
    STAGE_MAX_ATTEMPTS: NonZeroU32 = "spark.stage.maxAttempts", "2147483647";
    /// Whether an attempt that lost its input with a decommissioned executor is left out of the attempts in a row.
    IGNORE_DECOMMISSION_FETCH_FAILURE: bool = "spark.stage.ignoreDecommissionFetchFailure", "true";
    /// How long to wait for the reason why an executor's connection closed, before its tasks take the blame.
    LOSS_REASON_TIMEOUT: Seconds = "spark.ferro.scheduler.lossReasonTimeout", "10s";
    /// How many job groups that were cancelled with their future jobs are remembered.
    CANCELLED_GROUPS: usize = "spark.scheduler.numCancelledJobGroupsToTrack", "1000";
    /// How long a job waits while the application has no executor at all, before it fails.
    NO_EXECUTOR_TIMEOUT: Seconds = "spark.ferro.scheduler.noExecutorTimeout", "10min";
    /// How jobs share slots: `FIFO`, or `FAIR` between the pools that jobs name in `spark.scheduler.pool`.
    MODE: SchedulingMode = "spark.scheduler.mode", "FIFO";
    /// The XML file that defines the pools of `FAIR` scheduling.
    ALLOCATION_FILE: Option<String> = "spark.scheduler.allocation.file", "";
    /// How long tasks wait for a slot near their cached or source data, at each level, before they go farther.
    LOCALITY_WAIT: Duration = "spark.locality.wait", "3s";
    /// The wait for the executor that has the data, if not `spark.locality.wait`.
    LOCALITY_WAIT_PROCESS: Option<Duration> = "spark.locality.wait.process", "";
    /// The wait for the node that has the data, if not `spark.locality.wait`.
    LOCALITY_WAIT_NODE: Option<Duration> = "spark.locality.wait.node", "";
    /// The wait for the rack that has the data, if not `spark.locality.wait`.
    LOCALITY_WAIT_RACK: Option<Duration> = "spark.locality.wait.rack", "";
    /// Whether every launch restarts the wait, even while the stage leaves other slots idle.
    LOCALITY_LEGACY_RESET: bool = "spark.locality.wait.legacyResetOnTaskLaunch", "false";
    /// Whether a reduce task prefers the executors that hold a fifth or more of its input.
    REDUCE_LOCALITY: bool = "spark.shuffle.reduceLocality.enabled", "true";
    /// How often a job checks again whether there are enough slots for its barrier stage.
    BARRIER_CHECK_INTERVAL: Seconds = "spark.scheduler.barrier.maxConcurrentTasksCheck.interval", "15s";
    /// How many of those checks may fail before the job does.
    BARRIER_CHECK_FAILURES: NonZeroU32 = "spark.scheduler.barrier.maxConcurrentTasksCheck.maxFailures", "40";
    /// Whether failures exclude executors and nodes. In any key, `blacklist` may stand for `excludeOnFailure`.
    EXCLUDE: bool = "spark.excludeOnFailure.enabled", "false";
    /// Turns exclusion on or off for tasks and stages alone.
    EXCLUDE_FOR_STAGE: Option<bool> = "spark.excludeOnFailure.taskAndStage.enabled", "";
    /// Turns exclusion on or off for the application alone.
    EXCLUDE_FOR_APPLICATION: Option<bool> = "spark.excludeOnFailure.application.enabled", "";
    /// How many failures of a task on an executor exclude it for that task.
    TASK_ATTEMPTS_PER_EXECUTOR: NonZeroU32 = "spark.excludeOnFailure.task.maxTaskAttemptsPerExecutor", "1";
    /// How many failures of a task on a node exclude it for that task.
    TASK_ATTEMPTS_PER_NODE: NonZeroU32 = "spark.excludeOnFailure.task.maxTaskAttemptsPerNode", "2";
    /// How many different tasks must fail on an executor to exclude it for the stage's attempt.
    STAGE_TASKS_PER_EXECUTOR: NonZeroU32 = "spark.excludeOnFailure.stage.maxFailedTasksPerExecutor", "2";
    /// How many excluded executors exclude their node for the stage's attempt.
    STAGE_EXECUTORS_PER_NODE: NonZeroU32 = "spark.excludeOnFailure.stage.maxFailedExecutorsPerNode", "2";
    /// How many different tasks, of stages that succeed, must fail on an executor to exclude it for the application.
    APPLICATION_TASKS_PER_EXECUTOR: NonZeroU32 = "spark.excludeOnFailure.application.maxFailedTasksPerExecutor", "2";
    /// How many excluded executors exclude their node for the application.
    APPLICATION_EXECUTORS_PER_NODE: NonZeroU32 = "spark.excludeOnFailure.application.maxFailedExecutorsPerNode", "2";
    /// Whether one failure to fetch from an executor excludes it for the application.
    EXCLUDE_ON_FETCH_FAILURE: bool = "spark.excludeOnFailure.application.fetchFailure.enabled", "false";
    /// How long an exclusion for the application lasts, and how long a failure counts towards one.
    EXCLUSION_TIMEOUT: Duration = "spark.excludeOnFailure.timeout", "1h";
    /// Whether an executor that is excluded for the application is removed. Also `killBlacklistedExecutors`.
    KILL_EXCLUDED: bool = "spark.excludeOnFailure.killExcludedExecutors", "false";
    /// Whether such an executor is decommissioned, so that its tasks finish and its data is kept.
    DECOMMISSION_EXCLUDED: bool = "spark.excludeOnFailure.killExcludedExecutors.decommission", "false";
    /// An old way to turn exclusion on and give its timeout. The `spark.excludeOnFailure` settings win over it.
    LEGACY_EXCLUSION_TIME: Option<Duration> = "spark.scheduler.executorTaskExcludeOnFailureTime", "";
    /// The former name of `spark.scheduler.executorTaskExcludeOnFailureTime`.
    LEGACY_BLACKLIST_TIME: Option<Duration> = "spark.scheduler.executorTaskBlacklistTime", "";
    /// How long a task that is excluded everywhere waits for a new executor before its job fails.
    UNSCHEDULABLE_TIMEOUT: Seconds = "spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout", "120s";
    /// Whether a slow task gets a second copy on another node.
    SPECULATION: bool = "spark.speculation", "false";
    /// How often to look for slow tasks.
    SPECULATION_INTERVAL: Duration = "spark.speculation.interval", "100ms";
    /// The share of a stage's tasks that must have succeeded before any counts as slow.
    SPECULATION_QUANTILE: f64 = "spark.speculation.quantile", "0.9";
    /// How many times longer than the median a slow task has run.
    SPECULATION_MULTIPLIER: f64 = "spark.speculation.multiplier", "3";
    /// How long a task runs at least before the median can make it slow.
    SPECULATION_MIN_RUNTIME: Duration = "spark.speculation.minTaskRuntime", "100ms";
    /// In a stage that fits on one executor, the time after which a task is slow even below the quantile.
    SPECULATION_DURATION_THRESHOLD: Option<Duration> = "spark.speculation.task.duration.threshold", "";
    /// Whether a slow task is spared a copy while it reads records about as fast as its peers did.
    SPECULATION_EFFICIENCY: bool = "spark.speculation.efficiency.enabled", "true";
    /// The share of its peers' rate below which a task reads slowly.
    SPECULATION_RATE_MULTIPLIER: f64 = "spark.speculation.efficiency.processRateMultiplier", "0.75";
    /// How many times over the threshold a task must be to get a copy however fast it reads.
    SPECULATION_LONG_RUN_FACTOR: f64 = "spark.speculation.efficiency.longRunTaskFactor", "2";
    /// Whether the number of executors follows the number of tasks.
    DYNAMIC_ALLOCATION: bool = "spark.dynamicAllocation.enabled", "false";
    /// The fewest executors under dynamic allocation.
    MIN_EXECUTORS: u32 = "spark.dynamicAllocation.minExecutors", "0";
    /// The most executors under dynamic allocation.
    MAX_EXECUTORS: NonZeroU32 = "spark.dynamicAllocation.maxExecutors", "2147483647";
    /// How many executors to start with, unless the minimum or a `spark.executor.instances` that is set is more.
    INITIAL_EXECUTORS: u32 = "spark.dynamicAllocation.initialExecutors", "0";
    /// The share of the pending and running tasks to have slots for.
    ALLOCATION_RATIO: f64 = "spark.dynamicAllocation.executorAllocationRatio", "1.0";
    /// How long tasks are pending before more executors are asked for.
    BACKLOG_TIMEOUT: Seconds = "spark.dynamicAllocation.schedulerBacklogTimeout", "1s";
    /// The time between further requests, if not `spark.dynamicAllocation.schedulerBacklogTimeout`.
    SUSTAINED_BACKLOG_TIMEOUT: Option<Seconds> = "spark.dynamicAllocation.sustainedSchedulerBacklogTimeout", "";
    /// How long an executor is idle before it is removed.
    IDLE_TIMEOUT: Seconds = "spark.dynamicAllocation.executorIdleTimeout", "60s";
    /// The same for one that holds cached data. By default it stays.
    CACHED_IDLE_TIMEOUT: Option<Seconds> = "spark.dynamicAllocation.cachedExecutorIdleTimeout", "";
    /// Whether an idle executor stays for the shuffle output that it holds.
    SHUFFLE_TRACKING: bool = "spark.dynamicAllocation.shuffleTracking.enabled", "true";
    /// How long it stays once no job uses that output. By default, until nothing refers to the shuffle.
    SHUFFLE_TRACKING_TIMEOUT: Option<Duration> = "spark.dynamicAllocation.shuffleTracking.timeout", "";
    /// Whether an executor that gets SIGTERM finishes its tasks and hands its data to others before it goes.
    DECOMMISSION: bool = "spark.decommission.enabled", "true";
    /// How long an executor has from SIGTERM until it is killed.
    DECOMMISSION_GRACE: Seconds = "spark.kubernetes.executor.terminationGracePeriodSeconds", "30";
    /// How long an executor has when the driver decommissions it, if not the grace period.
    DECOMMISSION_FORCE_KILL: Option<Seconds> = "spark.executor.decommission.forceKillTimeout", "";
    /// How long speculation expects a decommissioned executor to last, if not until its tasks are handed back.
    DECOMMISSION_KILL_INTERVAL: Option<Seconds> = "spark.executor.decommission.killInterval", "";
    /// Whether a decommissioned executor's data moves to other executors.
    MIGRATE: bool = "spark.storage.decommission.enabled", "true";
    /// Whether that includes shuffle output.
    MIGRATE_SHUFFLES: bool = "spark.storage.decommission.shuffleBlocks.enabled", "true";
    /// Whether that includes cached data.
    MIGRATE_CACHES: bool = "spark.storage.decommission.rddBlocks.enabled", "true";
}

/// How many executors an application starts with.
pub fn initial_executors(conf: &Conf) -> u32 {
    let instances = conf.get(&EXECUTOR_INSTANCES);
    if !conf.get(&DYNAMIC_ALLOCATION) {
        return instances;
    }
    let asked_for = conf.explicit(EXECUTOR_INSTANCES.key()).map_or(0, |_| instances);
    asked_for.max(conf.get(&INITIAL_EXECUTORS)).max(conf.get(&MIN_EXECUTORS)).min(conf.get(&MAX_EXECUTORS).get())
}
