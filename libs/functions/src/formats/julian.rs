//! Dates and instants as Spark 2 and Hive stored them: Julian before October 1582, and with no local mean times.

use crate::Zone;
use crate::calendar::{Civil, MICROS_PER_DAY, join_day, split_day};

/// 1582-10-15, from when the calendars agree.
pub const FIRST_GREGORIAN_DAY: i32 = -141_427;
/// 1900-01-01, from when the zones agree too.
pub const FIRST_MODERN_INSTANT: i64 = -25_567 * MICROS_PER_DAY;
/// Days from the Julian 0000-03-01 to the epoch.
const EPOCH_SINCE_MARCH_0000: i64 = 719_470;
/// The first days of January and of July 2037: one of them is in any zone's standard time.
const SEASONS: [i64; 2] = [24_472, 24_653];

/// The day that has the same year, month and day today. A leap day that the Gregorian calendar lacks is 1 March.
pub fn rebase_date(days: i32) -> i32 {
    if days >= FIRST_GREGORIAN_DAY {
        return days;
    }
    let quarters = 4 * (i64::from(days) + EPOCH_SINCE_MARCH_0000) + 3;
    let (year, day_of_year) = (quarters.div_euclid(1461) as i32, quarters.rem_euclid(1461) as i32 / 4);
    Civil { year, month: 3, day: 1 }.to_days().map_or(days, |march| march + day_of_year)
}

/// The instant at which the zone's clocks show the same date and time today.
pub fn rebase_instant(instant: i64, zone: Zone) -> i64 {
    if instant >= FIRST_MODERN_INSTANT {
        return instant;
    }
    let [winter, summer] = SEASONS.map(|day| zone.offset_at(day * MICROS_PER_DAY));
    let (days, time) = split_day(instant.saturating_add(winter.min(summer)));
    join_day(rebase_date(days), time).and_then(|wall_clock| zone.to_instant(wall_clock)).unwrap_or(instant)
}
