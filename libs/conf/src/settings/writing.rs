//! How files are written. A writer's option of the same meaning wins over each.

use crate::rules::one_of;
use crate::setting::settings;

settings! {
    /// What an overwrite of partitioned data replaces: `STATIC`, all of it, or `DYNAMIC`, the partitions that get rows.
    PARTITION_OVERWRITE_MODE: String = "spark.sql.sources.partitionOverwriteMode", "STATIC", one_of(&["STATIC", "DYNAMIC"]);
    /// The most rows in one file; 0 for no limit.
    MAX_RECORDS_PER_FILE: i64 = "spark.sql.files.maxRecordsPerFile", "0";
    /// Whether a write leaves a `_SUCCESS` file. A session or a writer may also set it without `spark.hadoop.`.
    MARK_SUCCESS: bool = "spark.hadoop.mapreduce.fileoutputcommitter.marksuccessfuljobs", "true";
    /// `snappy`, `zstd`, `gzip`, `lz4`, `lz4_raw`, `brotli` or `none`.
    PARQUET_COMPRESSION: String = "spark.sql.parquet.compression.codec", "snappy";
    /// `TIMESTAMP_MICROS` or `TIMESTAMP_MILLIS`. Spark's default, the deprecated `INT96`, is refused.
    PARQUET_TIMESTAMP_TYPE: String = "spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS";
    /// Whether decimals and nested columns are laid out as Spark 1.4 did. Writing them so is refused.
    PARQUET_LEGACY_FORMAT: bool = "spark.sql.parquet.writeLegacyFormat", "false";
    /// `snappy`, `deflate`, `bzip2`, `xz`, `zstandard` or `uncompressed`.
    AVRO_COMPRESSION: String = "spark.sql.avro.compression.codec", "snappy";
    /// Whether JSON files leave out the fields that are null.
    JSON_IGNORE_NULL_FIELDS: bool = "spark.sql.jsonGenerator.ignoreNullFields", "true";
}
