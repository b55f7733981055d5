//! The units of intervals.

use serde::{Deserialize, Serialize};

/// The units of an interval type, largest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum IntervalField {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

impl IntervalField {
    pub const ALL: [Self; 6] = [Self::Year, Self::Month, Self::Day, Self::Hour, Self::Minute, Self::Second];

    pub fn name(self) -> &'static str {
        ["year", "month", "day", "hour", "minute", "second"][self as usize]
    }

    /// One of this unit as its interval stores it: in months or in microseconds.
    pub fn size(self) -> i64 {
        [12, 1, 86_400_000_000, 3_600_000_000, 60_000_000, 1_000_000][self as usize]
    }

    /// The field that a unit counts towards, and the unit's size in months or microseconds.
    pub fn of_unit(name: &str) -> Option<(Self, i64)> {
        let name = name.to_ascii_lowercase();
        match name.strip_suffix('s').unwrap_or(&name) {
            "week" => Some((Self::Day, 7 * Self::Day.size())),
            "millisecond" => Some((Self::Second, 1_000)),
            "microsecond" => Some((Self::Second, 1)),
            name => Self::ALL.into_iter().find(|field| field.name() == name).map(|field| (field, field.size())),
        }
    }

    /// So many units of this size, or the subclass of `INVALID_INTERVAL_FORMAT` that says why not.
    pub fn amount(text: &str, size: i64) -> Result<i64, &'static str> {
        let value = match text.split_once('.') {
            None => text.parse::<i64>().map_err(|_| "INVALID_VALUE")?.checked_mul(size),
            Some(_) if size != Self::Second.size() => return Err("INVALID_FRACTION"),
            Some((_, fraction)) if fraction.len() > 9 => return Err("INVALID_PRECISION"),
            Some((whole, fraction)) => {
                let nanos = format!("{whole}{fraction:0<9}").parse::<i128>().map_err(|_| "INVALID_VALUE")?;
                i64::try_from(nanos / 1_000).ok()
            }
        };
        value.ok_or("ARITHMETIC_EXCEPTION")
    }
}
