//! The defaults for reading files. A reader's option of the same meaning wins over each.

use crate::rules::{CALENDAR_POLICIES, one_of};
use crate::setting::settings;

settings! {
    /// Whether the rest of a damaged file is skipped. A store that fails or refuses is still an error.
    IGNORE_CORRUPT_FILES: bool = "spark.sql.files.ignoreCorruptFiles", "false";
    /// Whether a file that was deleted after it was listed is skipped.
    IGNORE_MISSING_FILES: bool = "spark.sql.files.ignoreMissingFiles", "false";
    /// Whether files outside the `column=value` folders of a partitioned table are skipped, rather than an error.
    IGNORE_INVALID_PARTITION_PATHS: bool = "spark.sql.files.ignoreInvalidPartitionPaths", "false";
    /// Whether partition columns get the type that their values suggest, rather than `STRING`.
    INFER_PARTITION_TYPES: bool = "spark.sql.sources.partitionColumnTypeInference.enabled", "true";
    /// The column of CSV and JSON files that holds the text of a malformed record.
    CORRUPT_COLUMN: String = "spark.sql.columnNameOfCorruptRecord", "_corrupt_record";
    /// Whether a CSV record with too few or too many cells is sound for a query that reads only some columns.
    CSV_COLUMN_PRUNING: bool = "spark.sql.csv.parser.columnPruning.enabled", "true";
    /// Whether the columns of all Parquet files are merged, rather than taken from the first.
    MERGE_SCHEMA: bool = "spark.sql.parquet.mergeSchema", "false";
    /// Whether Parquet's plain bytes are strings.
    BINARY_AS_STRING: bool = "spark.sql.parquet.binaryAsString", "false";
    /// Whether Parquet's timestamps that are not adjusted to UTC are `TIMESTAMP_NTZ`.
    INFER_TIMESTAMP_NTZ: bool = "spark.sql.parquet.inferTimestampNTZ.enabled", "true";
    /// The calendar of old dates and timestamps in Parquet that Spark did not write: `CORRECTED` for the Gregorian,
    /// `LEGACY` for the Julian, or `EXCEPTION`.
    DATETIME_REBASE: String = "spark.sql.parquet.datetimeRebaseModeInRead", "CORRECTED", one_of(CALENDAR_POLICIES);
    /// The same, for INT96 timestamps.
    INT96_REBASE: String = "spark.sql.parquet.int96RebaseModeInRead", "CORRECTED", one_of(CALENDAR_POLICIES);
    /// The same, for Avro.
    AVRO_REBASE: String = "spark.sql.avro.datetimeRebaseModeInRead", "CORRECTED", one_of(CALENDAR_POLICIES);
}
