//! How queries are cut into stages and tasks.

use std::num::NonZeroU32;

use crate::ByteSize;
use crate::setting::settings;

settings! {
    /// The most reduce partitions that a join, an aggregation or a sort gets. Small inputs get fewer.
    SHUFFLE_PARTITIONS: NonZeroU32 = "spark.sql.shuffle.partitions", "200";
    /// Neighbouring reduce partitions go to one task until they add up to this size, or to an eighth of the memory
    /// budget for each core.
    ADVISORY_PARTITION_SIZE: ByteSize = "spark.sql.adaptive.advisoryPartitionSizeInBytes", "64m";
    /// The largest side of a join that is sent to every executor, as measured in memory; -1 for none. The default is
    /// a 32nd of an executor's memory, at most 64m.
    BROADCAST_THRESHOLD: Option<ByteSize> = "spark.sql.autoBroadcastJoinThreshold", "";
    /// The most bytes of files that one task reads. A Parquet row group is never divided.
    MAX_PARTITION_BYTES: ByteSize = "spark.sql.files.maxPartitionBytes", "128m";
    /// The most rounds of a recursive query that gives no `MAX RECURSION LEVEL`; -1 for no limit.
    RECURSION_LEVEL_LIMIT: i64 = "spark.sql.cteRecursionLevelLimit", "100";
    /// The most rows of a recursive query; -1 for no limit.
    RECURSION_ROW_LIMIT: i64 = "spark.sql.cteRecursionRowLimit", "1000000";
    /// The most values that `pivot` finds by itself.
    PIVOT_MAX_VALUES: i64 = "spark.sql.pivotMaxValues", "10000";
    /// The most rows that `transpose` turns into columns.
    TRANSPOSE_MAX_VALUES: i64 = "spark.sql.transposeMaxValues", "500";
    /// The FAIR pool of a session's jobs. A thread's local property of the same name wins over it.
    POOL: Option<String> = "spark.scheduler.pool", "";
    /// How often a Spark Connect client is told of its query's progress; 0 for only at the end.
    PROGRESS_INTERVAL: std::time::Duration = "spark.connect.progress.reportInterval", "2s";
    /// How long the tasks of a barrier stage wait for each other at one barrier.
    BARRIER_SYNC_TIMEOUT: crate::Seconds = "spark.barrier.sync.timeout", "365d";
    /// The most bytes that one action may bring to the driver; 0 for no limit.
    MAX_RESULT_SIZE: ByteSize = "spark.driver.maxResultSize", "1g";
}
