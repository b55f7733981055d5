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
    /// When the query started, in microseconds since the epoch.
    pub now: i64,
}

impl Context {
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
