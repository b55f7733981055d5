//! Spark's settings that change answers, each with the one value, its default, that Ferro implements.

use crate::Conf;

pub struct Fixed(&'static [(&'static str, &'static str)]);

/// They decide what any query means.
pub const QUERIES: Fixed = Fixed(&[
    ("spark.sql.ansi.relationPrecedence", "false"),
    ("spark.sql.legacy.exponentLiteralAsDecimal.enabled", "false"),
    ("spark.sql.legacy.interval.enabled", "false"),
    ("spark.sql.legacy.setopsPrecedence.enabled", "false"),
    ("spark.sql.retainGroupColumns", "true"),
    ("spark.sql.sources.default", "parquet"),
    ("spark.sql.timeType.enabled", "false"),
    ("spark.sql.timestampType", "TIMESTAMP_LTZ"),
    ("spark.sql.variant.allowDuplicateKeys", "false"),
    ("spark.sql.variant.validateUnicodeInJsonParsing", "true"),
]);

/// They decide what is read from a file.
pub const FILES: Fixed = Fixed(&[
    ("spark.sql.json.enablePartialResults", "true"),
    ("spark.sql.legacy.json.allowEmptyString.enabled", "false"),
    ("spark.sql.legacy.parquet.nanosAsLong", "false"),
    ("spark.sql.parquet.fieldId.read.enabled", "false"),
    ("spark.sql.parquet.int96AsTimestamp", "true"),
    ("spark.sql.parquet.int96TimestampConversion", "false"),
]);

impl Fixed {
    /// On failure, names what is not supported.
    pub fn check(&self, conf: &Conf) -> Result<(), String> {
        self.0.iter().try_for_each(|(key, implemented)| match conf.explicit(key) {
            Some(value) if !value.trim().eq_ignore_ascii_case(implemented) => Err(format!("the setting {key}={value}")),
            _ => Ok(()),
        })
    }
}

pub(crate) fn contains(key: &str) -> bool {
    QUERIES.0.iter().chain(FILES.0).any(|(fixed, _)| *fixed == key)
}
