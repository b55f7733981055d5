//! The session settings that decide what an expression means.

use serde::{Deserialize, Serialize};

use crate::Zone;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context {
    /// `spark.sql.ansi.enabled`.
    pub ansi: bool,
    /// `spark.sql.session.timeZone`.
    pub time_zone: Zone,
    /// Whether `spark.sql.mapKeyDedupPolicy` is `LAST_WIN`.
    pub last_key_wins: bool,
    /// Whether `spark.sql.legacy.timeParserPolicy` is `LEGACY`.
    pub legacy_patterns: bool,
    /// `spark.sql.decimalOperations.allowPrecisionLoss`.
    pub allow_precision_loss: bool,
    /// `spark.sql.caseSensitive`.
    pub case_sensitive: bool,
    /// `spark.sql.groupByAliases`.
    pub group_by_aliases: bool,
    /// `spark.sql.groupByOrdinal`.
    pub group_by_ordinal: bool,
    /// `spark.sql.orderByOrdinal`.
    pub order_by_ordinal: bool,
    /// When the query started, in microseconds since the epoch.
    pub now: i64,
}

impl Context {
    /// Spark's defaults, in UTC.
    pub const DEFAULT: Self = Self {
        ansi: true,
        time_zone: Zone::UTC,
        last_key_wins: false,
        legacy_patterns: false,
        allow_precision_loss: true,
        case_sensitive: false,
        group_by_aliases: true,
        group_by_ordinal: true,
        order_by_ordinal: true,
        now: 0,
    };

    /// What two names of columns or fields have in common if they are the same.
    pub fn name_key(&self, name: &str) -> String {
        if self.case_sensitive { name.to_owned() } else { name.to_lowercase() }
    }

    /// The mode of casts and arithmetic that do not ask for `Try`.
    pub fn mode(&self) -> CastMode {
        if self.ansi { CastMode::Ansi } else { CastMode::Legacy }
    }
}

/// What a cast or a calculation does with a value that is malformed or does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CastMode {
    /// It raises an error.
    Ansi,
    /// Integers wrap around; the rest gives null.
    Legacy,
    /// It gives null wherever `Ansi` raises.
    Try,
}
