//! The proleptic Gregorian calendar and time zones, over the whole range of Spark's dates.
//!
//! A date is days since 1970-01-01. An instant is microseconds since then in UTC, and a wall-clock time is
//! microseconds since then on some zone's clocks. `chrono` stops at the year 262,143, well short of these.

mod pattern;
mod span;
mod zone;

pub(crate) use pattern::{DAY_NAMES, DatePattern, MONTH_NAMES};
pub use span::Span;
pub use zone::Zone;

pub(crate) const MICROS_PER_SECOND: i64 = 1_000_000;
pub(crate) const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub(crate) const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub(crate) const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;

const DAYS_PER_400_YEARS: i64 = 146_097;
/// Days from 0000-03-01 to the epoch. Years that start in March end with their leap day, which keeps the sums simple.
const EPOCH_SINCE_MARCH_0000: i64 = 719_468;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Civil {
    pub year: i32,
    pub month: i32,
    pub day: i32,
}

impl Civil {
    #[inline]
    pub fn from_days(days: i32) -> Self {
        let days = i64::from(days) + EPOCH_SINCE_MARCH_0000;
        let (era, day_of_era) = (days.div_euclid(DAYS_PER_400_YEARS), days.rem_euclid(DAYS_PER_400_YEARS) as u32);
        let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
        let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
        let since_march = (5 * day_of_year + 2) / 153;
        let month = ((since_march + 2) % 12 + 1) as i32;
        let year = era as i32 * 400 + year_of_era as i32 + i32::from(month <= 2);
        Self { year, month, day: (day_of_year - (153 * since_march + 2) / 5 + 1) as i32 }
    }

    /// The date, if there is such a day and it is in range.
    pub fn to_days(self) -> Option<i32> {
        if !(1..=12).contains(&self.month) || !(1..=self.days_in_month()).contains(&self.day) {
            return None;
        }
        let year = i64::from(self.year) - i64::from(self.month <= 2);
        let (era, year_of_era) = (year.div_euclid(400), year.rem_euclid(400));
        let day_of_year = i64::from((153 * ((self.month + 9) % 12) + 2) / 5 + self.day - 1);
        let day_of_era = 365 * year_of_era + year_of_era / 4 - year_of_era / 100 + day_of_year;
        (era * DAYS_PER_400_YEARS + day_of_era - EPOCH_SINCE_MARCH_0000).try_into().ok()
    }

    pub fn new_year(year: i32) -> Self {
        Self { year, month: 1, day: 1 }
    }

    pub fn days_in_month(self) -> i32 {
        match self.month {
            2 => 28 + i32::from(is_leap(self.year)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }

    pub fn day_of_year(self) -> i32 {
        (1..self.month).map(|month| Self { month, ..self }.days_in_month()).sum::<i32>() + self.day
    }
}

fn is_leap(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

/// 0 for Monday, to 6 for Sunday.
pub(crate) fn weekday(days: i32) -> i32 {
    (days.rem_euclid(7) + 3) % 7
}

/// The same day of a later month, or that month's last day.
pub(crate) fn add_months(days: i32, months: i32) -> Option<i32> {
    let date = Civil::from_days(days);
    let months = i64::from(date.year) * 12 + i64::from(date.month - 1) + i64::from(months);
    let month = Civil { year: months.div_euclid(12) as i32, month: months.rem_euclid(12) as i32 + 1, day: 1 };
    Civil { day: date.day.min(month.days_in_month()), ..month }.to_days()
}

/// The date of a wall-clock time, and the microseconds since its midnight.
pub(crate) fn split_day(wall_clock: i64) -> (i32, i64) {
    (wall_clock.div_euclid(MICROS_PER_DAY) as i32, wall_clock.rem_euclid(MICROS_PER_DAY))
}

/// The same for `instant + offset`, which may lie beyond the range of timestamps.
#[inline]
pub(crate) fn split_shifted(instant: i64, offset: i64) -> (i32, i64) {
    instant.checked_add(offset).map(split_day).unwrap_or_else(|| {
        let (days, time) = split_day(instant);
        let (carry, time) = split_day(time + offset);
        (days + carry, time)
    })
}

/// The inverse of `split_day`, if it is in range.
pub(crate) fn join_day(days: i32, time: i64) -> Option<i64> {
    (i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(time)).try_into().ok()
}
