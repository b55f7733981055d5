//! Time zones, in the spellings that Spark accepts.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Offset, TimeZone};
use chrono_tz::{OffsetComponents, Tz, TzOffset};
use serde::{Deserialize, Serialize};

use super::{Civil, MICROS_PER_DAY, MICROS_PER_SECOND, is_leap, split_day, weekday};
use crate::{ErrorKind, SparkError};

const MAX_OFFSET_SECONDS: i32 = 18 * 3600;
/// The zone database lists changes of the clocks up to this year, though its rules go on.
const LAST_LISTED_YEAR: i32 = 2099;

/// Java's three-letter names.
const SHORT_NAMES: &str = "ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires \
    ART=Africa/Cairo AST=America/Anchorage BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Harare \
    CNT=America/St_Johns CST=America/Chicago CTT=Asia/Shanghai EAT=Africa/Addis_Ababa ECT=Europe/Paris EST=-05:00 \
    HST=-10:00 IET=America/Indiana/Indianapolis IST=Asia/Kolkata JST=Asia/Tokyo MIT=Pacific/Apia MST=-07:00 \
    NET=Asia/Yerevan NST=Pacific/Auckland PLT=Asia/Karachi PNT=America/Phoenix PRT=America/Puerto_Rico \
    PST=America/Los_Angeles SST=Pacific/Guadalcanal VST=Asia/Ho_Chi_Minh";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Zone(Rules);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Rules {
    Fixed { seconds: i32 },
    Region(Tz),
}

impl Zone {
    pub const UTC: Self = Self(Rules::Fixed { seconds: 0 });

    pub(crate) fn fixed(seconds: i32) -> Option<Self> {
        (seconds.abs() <= MAX_OFFSET_SECONDS).then_some(Self(Rules::Fixed { seconds }))
    }

    pub(crate) fn has_summer_time(self, instant: i64) -> bool {
        match self.0 {
            Rules::Fixed { .. } => false,
            // The database gives these a winter time instead, which Java does not follow.
            Rules::Region(Tz::Europe__Dublin | Tz::Eire | Tz::Africa__Casablanca | Tz::Africa__El_Aaiun) => {
                self.offset_at(instant) > 0
            }
            Rules::Region(region) => rule_at(region, instant).dst_offset().num_seconds() > 0,
        }
    }

    /// How many microseconds the zone's clocks are ahead of UTC at `instant`.
    #[inline]
    pub(crate) fn offset_at(self, instant: i64) -> i64 {
        let seconds = match self.0 {
            Rules::Fixed { seconds } => seconds,
            Rules::Region(region) => rule_at(region, instant).fix().local_minus_utc(),
        };
        i64::from(seconds) * MICROS_PER_SECOND
    }

    #[inline]
    pub(crate) fn to_wall_clock(self, instant: i64) -> i64 {
        instant.saturating_add(self.offset_at(instant))
    }

    /// The same, for a time that is kept, and so must not stop at the end of the range.
    pub(crate) fn checked_wall_clock(self, instant: i64) -> Option<i64> {
        instant.checked_add(self.offset_at(instant))
    }

    /// The instant at which clocks show `wall_clock`. A time that occurs twice is the earlier one, and one that is
    /// skipped moves on by the length of the gap.
    pub(crate) fn to_instant(self, wall_clock: i64) -> Option<i64> {
        let before = self.offset_at(wall_clock.saturating_sub(MICROS_PER_DAY));
        let after = self.offset_at(wall_clock.saturating_add(MICROS_PER_DAY));
        if before == after {
            return wall_clock.checked_sub(before);
        }
        let valid = self.at_offset(wall_clock, before).or_else(|| self.at_offset(wall_clock, after));
        valid.or(wall_clock.checked_sub(before))
    }

    /// Changes the wall-clock time of `instant`. If the new time occurs twice, it keeps its offset.
    pub(crate) fn adjust(self, instant: i64, change: impl FnOnce(i64) -> Option<i64>) -> Option<i64> {
        let wall_clock = change(self.to_wall_clock(instant))?;
        self.at_offset(wall_clock, self.offset_at(instant)).or_else(|| self.to_instant(wall_clock))
    }

    pub(crate) fn date_at(self, instant: i64) -> i32 {
        self.day_and_time(instant).0
    }

    #[inline]
    pub(crate) fn day_and_time(self, instant: i64) -> (i32, i64) {
        super::split_shifted(instant, self.offset_at(instant))
    }

    fn at_offset(self, wall_clock: i64, offset: i64) -> Option<i64> {
        wall_clock.checked_sub(offset).filter(|&instant| self.offset_at(instant) == offset)
    }

    /// A name from the zone database, or `Z`.
    pub(crate) fn of_id(name: &str) -> Option<Self> {
        Self::parse(name).filter(|_| name == "Z" || name.len() > 3 || !SHORT_NAMES.contains(&format!("{name}=")))
    }

    pub(crate) fn parse(name: &str) -> Option<Self> {
        if matches!(name, "Z" | "UTC" | "GMT" | "UT" | "Etc/UTC") {
            return Some(Self::UTC);
        }
        let offset = ["UTC", "GMT", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        if let Some(seconds) = parse_offset(offset) {
            return Some(Self(Rules::Fixed { seconds }));
        }
        match SHORT_NAMES.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')) {
            Some(long_name) => Self::parse(long_name),
            None => name.parse().ok().map(|region| Self(Rules::Region(region))),
        }
    }
}

fn rule_at(region: Tz, instant: i64) -> TzOffset {
    let listed = DateTime::from_timestamp_micros(in_listed_years(instant));
    region.offset_from_utc_datetime(&listed.unwrap_or(DateTime::<chrono::Utc>::MIN_UTC).naive_utc())
}

/// Moves an instant that is past the database's list to a listed year with the same calendar.
fn in_listed_years(instant: i64) -> i64 {
    let year = Civil::from_days(split_day(instant).0).year;
    if year <= LAST_LISTED_YEAR {
        return instant;
    }
    let start = |year| Civil::new_year(year).to_days().unwrap_or_default();
    let calendar = |year| (is_leap(year), weekday(start(year)));
    let twin = (LAST_LISTED_YEAR - 28..LAST_LISTED_YEAR).find(|&twin| calendar(twin) == calendar(year));
    instant - i64::from(start(year) - start(twin.unwrap_or(year))) * MICROS_PER_DAY
}

/// `+h`, `+hh`, `+h:m`, `+hh:mm:ss`, `+hhmm` or `+hhmmss`, in seconds.
fn parse_offset(text: &str) -> Option<i32> {
    let digits = text.strip_prefix(['+', '-']).filter(|rest| rest.bytes().all(|b| b.is_ascii_digit() || b == b':'))?;
    let parts: Vec<&str> = match digits.len() {
        4 | 6 if !digits.contains(':') => (0..digits.len()).step_by(2).map(|at| &digits[at..at + 2]).collect(),
        _ => digits.split(':').collect(),
    };
    if parts.len() > 3 {
        return None;
    }
    let mut seconds = 0;
    for (part, unit) in parts.into_iter().zip([3600, 60, 1]) {
        seconds += unit * part.parse::<i32>().ok().filter(|&value| part.len() <= 2 && value < 60)?;
    }
    (seconds <= MAX_OFFSET_SECONDS).then_some(if text.starts_with('-') { -seconds } else { seconds })
}

impl FromStr for Zone {
    type Err = SparkError;

    fn from_str(name: &str) -> Result<Self, SparkError> {
        Self::parse(name).ok_or_else(|| {
            let message = format!(
                "The timezone: {name} is invalid. The timezone must be either a region-based zone ID, such as \
                 'America/Los_Angeles', or a zone offset from -18:00 to +18:00."
            );
            SparkError::new(ErrorKind::DateTime, "INVALID_TIMEZONE", message)
        })
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Rules::Fixed { seconds: 0 } => f.write_str("UTC"),
            Rules::Fixed { seconds } => {
                let (sign, seconds) = (if seconds < 0 { '-' } else { '+' }, seconds.abs());
                write!(f, "{sign}{:02}:{:02}", seconds / 3600, seconds / 60 % 60)?;
                if seconds % 60 == 0 { Ok(()) } else { write!(f, ":{:02}", seconds % 60) }
            }
            Rules::Region(region) => f.write_str(region.name()),
        }
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        zone.to_string()
    }
}

impl TryFrom<String> for Zone {
    type Error = SparkError;

    fn try_from(name: String) -> Result<Self, SparkError> {
        name.parse()
    }
}
