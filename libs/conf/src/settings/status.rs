//! The listener bus, the web UI and the event log.

use std::num::NonZeroUsize;
use std::time::Duration;

use crate::ByteSize;
use crate::setting::settings;

settings! {
    /// Whether the driver serves the web UI and `/api/v1`.
    UI: bool = "spark.ui.enabled", "true";
    /// The port of the web UI. With 0 the system picks one.
    UI_PORT: u16 = "spark.ui.port", "4040";
    /// How many of the following ports are tried when the UI's is taken.
    PORT_RETRIES: u16 = "spark.port.maxRetries", "16";
    /// Whether the UI's port serves `/metrics/executors/prometheus`.
    UI_PROMETHEUS: bool = "spark.ui.prometheus.enabled", "true";
    /// How many jobs the UI remembers.
    RETAINED_JOBS: usize = "spark.ui.retainedJobs", "1000";
    /// How many attempts of stages the UI remembers.
    RETAINED_STAGES: usize = "spark.ui.retainedStages", "1000";
    /// How many tasks the UI remembers, over all stages. Totals and quantiles still cover every task.
    RETAINED_TASKS: usize = "spark.ui.retainedTasks", "100000";
    /// How many removed executors the UI remembers.
    RETAINED_DEAD_EXECUTORS: usize = "spark.ui.retainedDeadExecutors", "100";
    /// How many SQL queries the UI remembers.
    RETAINED_QUERIES: usize = "spark.sql.ui.retainedExecutions", "1000";
    /// Whether stages that take over half a second get a progress bar, if standard error is a terminal.
    CONSOLE_PROGRESS: bool = "spark.ui.showConsoleProgress", "true";
    /// How often the progress bar is drawn.
    CONSOLE_PROGRESS_INTERVAL: Duration = "spark.ui.consoleProgress.update.interval", "200ms";
    /// The UI and the event log hide a setting whose key or value matches this, besides those that they always hide.
    REDACTION: Option<String> = "spark.redaction.regex", "";
    /// The UI and the event log hide whatever matches this in any text, such as a statement, a plan or an error.
    STRING_REDACTION: Option<String> = "spark.redaction.string.regex", "";
    /// Has the same effect as `spark.redaction.string.regex`.
    SQL_STRING_REDACTION: Option<String> = "spark.sql.redaction.string.regex", "";
    /// How many events may wait for a listener before those of tasks are dropped.
    QUEUE_CAPACITY: NonZeroUsize = "spark.scheduler.listenerbus.eventqueue.capacity", "10000";
    /// The same, for the queue of the UI alone.
    STATUS_QUEUE_CAPACITY: Option<NonZeroUsize> = "spark.scheduler.listenerbus.eventqueue.appStatus.capacity", "";
    /// The same, for the queue of the event log alone.
    EVENT_LOG_QUEUE_CAPACITY: Option<NonZeroUsize> = "spark.scheduler.listenerbus.eventqueue.eventLog.capacity", "";
    /// Whether the driver writes an event log for Spark's History Server.
    EVENT_LOG: bool = "spark.eventLog.enabled", "false";
    /// The folder for event logs, as a path or a `file:`, `s3:` or `s3a:` URL. A local one must exist.
    EVENT_LOG_DIR: String = "spark.eventLog.dir", "/tmp/spark-events";
    /// Whether an event log with the same application id is replaced.
    EVENT_LOG_OVERWRITE: bool = "spark.eventLog.overwrite", "false";
    /// Whether the event log is compressed.
    EVENT_LOG_COMPRESS: bool = "spark.eventLog.compress", "true";
    /// How the event log is compressed: `zstd` or `none`.
    EVENT_LOG_CODEC: String = "spark.eventLog.compression.codec", "zstd";
    /// Whether the event log is a folder of files rather than one file.
    EVENT_LOG_ROLLING: bool = "spark.eventLog.rolling.enabled", "true";
    /// The size at which a rolling event log goes on to its next file; at least `2m`.
    EVENT_LOG_FILE_SIZE: ByteSize = "spark.eventLog.rolling.maxFileSize", "128m";
}
