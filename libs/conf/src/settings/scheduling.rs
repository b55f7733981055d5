//! How the driver schedules and retries tasks.

use std::num::NonZeroU32;

use crate::Seconds;
use crate::setting::settings;

settings! {
    /// How many times one task may fail before its job does.
    TASK_MAX_FAILURES: NonZeroU32 = "spark.task.maxFailures", "4";
    /// How many attempts of a stage in a row may find their shuffle input lost before its job fails.
    STAGE_MAX_CONSECUTIVE_ATTEMPTS: NonZeroU32 = "spark.stage.maxConsecutiveAttempts", "4";
    /// How long a job waits while the application has no executor at all, before it fails.
    NO_EXECUTOR_TIMEOUT: Seconds = "spark.ferro.scheduler.noExecutorTimeout", "10min";
}
