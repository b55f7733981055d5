//! `trunc` and `date_trunc`. An unknown unit gives null.

use super::make::long_overflow;
use crate::calendar::{
    Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, join_day, weekday,
};
use crate::kernel::Nulls;
use crate::table::param::{DATE, STRING, TIMESTAMP};
use crate::table::{Function, scalar};
use crate::{SparkType, Zone};

#[derive(Clone, Copy)]
enum Unit {
    Months(i32),
    Week,
    Micros(i64),
}

const UNITS: [(&[&str], Unit); 10] = [
    (&["year", "yyyy", "yy"], Unit::Months(12)),
    (&["quarter"], Unit::Months(3)),
    (&["month", "mon", "mm"], Unit::Months(1)),
    (&["week"], Unit::Week),
    (&["day", "dd"], Unit::Micros(MICROS_PER_DAY)),
    (&["hour"], Unit::Micros(MICROS_PER_HOUR)),
    (&["minute"], Unit::Micros(MICROS_PER_MINUTE)),
    (&["second"], Unit::Micros(MICROS_PER_SECOND)),
    (&["millisecond"], Unit::Micros(1000)),
    (&["microsecond"], Unit::Micros(1)),
];

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("trunc", [DATE, STRING], SparkType::Date, |b| {
            b.map(|(days, unit): (i32, &str)| Unit::parse(unit)?.first_day(days))
        })
        .nulls(Nulls::Adds),
        scalar("date_trunc", [STRING, TIMESTAMP], SparkType::Timestamp, |b| {
            b.map(|(unit, instant): (&str, i64)| {
                Unit::parse(unit).map(|unit| unit.first_instant(instant, b.zone).ok_or_else(long_overflow)).transpose()
            })
        })
        .nulls(Nulls::Adds),
    ]
}

impl Unit {
    fn parse(text: &str) -> Option<Self> {
        UNITS.iter().find(|(names, _)| names.iter().any(|name| name.eq_ignore_ascii_case(text))).map(|(_, unit)| *unit)
    }

    fn first_day(self, days: i32) -> Option<i32> {
        match self {
            Self::Months(months) => {
                let Civil { year, month, .. } = Civil::from_days(days);
                Civil { year, month: month - (month - 1) % months, day: 1 }.to_days()
            }
            Self::Week => days.checked_sub(weekday(days)),
            Self::Micros(_) => None,
        }
    }

    fn first_instant(self, instant: i64, zone: Zone) -> Option<i64> {
        match self {
            Self::Micros(size) => {
                zone.adjust(instant, |wall_clock| wall_clock.checked_sub(wall_clock.rem_euclid(size)))
            }
            _ => zone.to_instant(join_day(self.first_day(zone.date_at(instant))?, 0)?),
        }
    }
}
