//! What a query asks to read.

use std::collections::BTreeMap;
use std::fmt::{self, Debug};

use ferro_conf::settings::{reading, sql};
use ferro_conf::{Conf, fixed};
use ferro_functions::formats::Options;
use ferro_functions::{Result, SparkError, StructField};

use crate::storage::Location;

#[derive(Clone, Default, PartialEq)]
pub struct Read {
    pub format: String,
    pub paths: Vec<String>,
    pub schema: Option<Vec<StructField>>,
    /// The keys are in lower case.
    pub options: BTreeMap<String, String>,
    /// Set for a catalog's table: its partition columns. A path that does not exist then has no files.
    pub partitions: Option<Vec<StructField>>,
    /// The partitions that a catalog tracks, with their values as text. Without these, they are discovered.
    pub folders: Option<Vec<(Vec<Option<String>>, Location)>>,
    pub backfills: Vec<super::Backfill>,
}

impl Read {
    /// The options, with the session's settings for those that are left out, and without those of the store.
    pub fn settled_options(&self, conf: &Conf) -> Result<Options> {
        fixed::FILES.check(conf).map_err(SparkError::unsupported)?;
        let is_avro = self.format.ends_with("avro");
        let spans_lines = self.options.get("multiline").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let settings = [
            ("timeZone", sql::SESSION_TIME_ZONE.key()),
            ("ignoreCorruptFiles", reading::IGNORE_CORRUPT_FILES.key()),
            ("ignoreMissingFiles", reading::IGNORE_MISSING_FILES.key()),
            ("ignoreInvalidPartitionPaths", reading::IGNORE_INVALID_PARTITION_PATHS.key()),
            ("columnNameOfCorruptRecord", reading::CORRUPT_COLUMN.key()),
            ("mergeSchema", reading::MERGE_SCHEMA.key()),
            ("binaryAsString", reading::BINARY_AS_STRING.key()),
            ("inferTimestampNTZ", reading::INFER_TIMESTAMP_NTZ.key()),
            ("inferPartitionTypes", reading::INFER_PARTITION_TYPES.key()),
            ("int96RebaseMode", reading::INT96_REBASE.key()),
            ("datetimeRebaseMode", if is_avro { reading::AVRO_REBASE.key() } else { reading::DATETIME_REBASE.key() }),
        ];
        let pruning = (!spans_lines).then_some(("columnPruning", reading::CSV_COLUMN_PRUNING.key()));
        let defaults =
            settings.into_iter().chain(pruning).filter_map(|(option, key)| Some((option, conf.explicit(key)?.trim())));
        let given = self.options.iter().filter(|(name, _)| !name.starts_with("fs."));
        Ok(defaults.chain(given.map(|(name, value)| (name.as_str(), value.as_str()))).collect())
    }
}

/// The options may hold keys.
impl Debug for Read {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {:?}", self.format, self.paths)
    }
}
