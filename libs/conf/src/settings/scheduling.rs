//! How the driver schedules and retries tasks.

use std::num::NonZeroU32;
use std::time::Duration;

use crate::setting::settings;
use crate::{SchedulingMode, Seconds};

settings! {
    /// How many times one task may fail before its job does.
    TASK_MAX_FAILURES: NonZeroU32 = "spark.task.maxFailures", "4";
    /// How many attempts of a stage in a row may find their shuffle input lost before its job fails.
    STAGE_MAX_CONSECUTIVE_ATTEMPTS: NonZeroU32 = "spark.stage.maxConsecutiveAttempts", "4";
    /// How long a job waits while the application has no executor at all, before it fails.
    NO_EXECUTOR_TIMEOUT: Seconds = "spark.ferro.scheduler.noExecutorTimeout", "10min";
    /// How jobs share slots: `FIFO`, or `FAIR` between the pools that jobs name in `spark.scheduler.pool`.
    MODE: SchedulingMode = "spark.scheduler.mode", "FIFO";
    /// The XML file that defines the pools of `FAIR` scheduling.
    ALLOCATION_FILE: Option<String> = "spark.scheduler.allocation.file", "";
    /// How long tasks wait for a slot near their cached data, at each level, before they go farther.
    LOCALITY_WAIT: Duration = "spark.locality.wait", "3s";
    /// The wait for the executor that has the data, if not `spark.locality.wait`.
    LOCALITY_WAIT_PROCESS: Option<Duration> = "spark.locality.wait.process", "";
    /// The wait for the node that has the data, if not `spark.locality.wait`.
    LOCALITY_WAIT_NODE: Option<Duration> = "spark.locality.wait.node", "";
    /// The wait for the rack that has the data, if not `spark.locality.wait`.
    LOCALITY_WAIT_RACK: Option<Duration> = "spark.locality.wait.rack", "";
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
}
