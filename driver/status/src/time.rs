//! Wall-clock time.

use std::time::{SystemTime, UNIX_EPOCH};

use chrono::DateTime;

/// Microseconds since 1970. Spark's milliseconds are too coarse for a timeline of Ferro's tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Timestamp(pub u64);

impl Timestamp {
    pub fn now() -> Self {
        Self(SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_micros() as u64))
    }

    pub(crate) fn millis(self) -> u64 {
        self.0 / 1000
    }

    /// 0 if the clock was set back in between.
    pub(crate) fn micros_since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }

    /// The difference of the two times as Spark's formats hold them.
    pub(crate) fn millis_since(self, earlier: Self) -> u64 {
        self.millis().saturating_sub(earlier.millis())
    }

    /// As Spark's REST API spells a time.
    pub(crate) fn date(self) -> String {
        date(self.millis() as i64)
    }
}

pub(crate) const DATE_FORMAT: &str = "%Y-%m-%dT%H:%M:%S%.3fGMT";

pub(crate) fn date(millis: i64) -> String {
    DateTime::from_timestamp_millis(millis).unwrap_or_default().format(DATE_FORMAT).to_string()
}
