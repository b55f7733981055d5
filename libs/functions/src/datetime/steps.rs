//! Steps and distances in the units of the calendar.

use arrow::array::ArrayRef;

use super::make::long_overflow;
use crate::SparkType::{self, Date, Double, Long, TimestampNtz};
use crate::calendar::{
    Civil, DAY_NAMES, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, add_months, join_day,
    split_day, weekday,
};
use crate::kernel::{Batch, Compiled, Nulls};
use crate::operators::datetime_overflow;
use crate::table::param::{BOOLEAN, DATE, LONG, Param, STRING, TIMESTAMP};
use crate::table::{Call, Function, custom, scalar};
use crate::{CastMode, ErrorKind, Result, SparkError, Typed, Zone, casts};

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("months_between", [TIMESTAMP, TIMESTAMP, BOOLEAN], Double, |b| {
            b.map(|(end, start, round): (i64, i64, bool)| {
                months_between(end, start, round, b.zone).ok_or_else(long_overflow)
            })
        })
        .defaults([true.into()]),
        scalar("next_day", [DATE, STRING], Date, next_day).nulls(Nulls::Adds),
        custom("timestampadd", 3..=3, |call| {
            let args = call.take([STRING, LONG, Param::AnyTimestamp])?;
            let result = args[2].data_type.clone();
            call.apply(args, result)
        })
        .kernel(|b| {
            let (mut units, zone) = (Compiled::by(Step::of_unit), b.zone_of(2));
            b.map(|(unit, count, start): (&str, i64, i64)| {
                units.get(unit)?.add(start, count, zone).ok_or_else(datetime_overflow)
            })
        }),
        scalar("timestampdiff", [STRING, TIMESTAMP, TIMESTAMP], Long, |b| {
            let mut units = Compiled::by(Step::of_unit);
            b.map(|(unit, start, end): (&str, i64, i64)| {
                units.get(unit).map(|unit| unit.count(b.zone.to_wall_clock(start), b.zone.to_wall_clock(end)))
            })
        }),
        custom("time_bucket", 2..=3, resolve_bucket).kernel(bucket),
    ]
}

#[derive(Clone, Copy)]
enum Step {
    Months(i64),
    Micros(i64),
}

impl Step {
    fn of_unit(unit: &str) -> Result<Self> {
        Ok(match unit.to_ascii_uppercase().as_str() {
            "YEAR" => Self::Months(12),
            "QUARTER" => Self::Months(3),
            "MONTH" => Self::Months(1),
            "WEEK" => Self::Micros(7 * MICROS_PER_DAY),
            "DAY" | "DAYOFYEAR" => Self::Micros(MICROS_PER_DAY),
            "HOUR" => Self::Micros(MICROS_PER_HOUR),
            "MINUTE" => Self::Micros(MICROS_PER_MINUTE),
            "SECOND" => Self::Micros(MICROS_PER_SECOND),
            "MILLISECOND" => Self::Micros(1000),
            "MICROSECOND" => Self::Micros(1),
            _ => {
                let message = format!("Expects a unit from YEAR to MICROSECOND, but got {unit}.");
                return Err(SparkError::new(ErrorKind::Parse, "INVALID_PARAMETER_VALUE.DATETIME_UNIT", message));
            }
        })
    }

    /// Steps of months or days move the wall clock, and shorter ones are elapsed time.
    fn add(self, instant: i64, count: i64, zone: Zone) -> Option<i64> {
        match self {
            Self::Months(size) => zone.adjust(instant, |wall_clock| {
                let (days, time) = split_day(wall_clock);
                join_day(add_months(days, size.checked_mul(count)?.try_into().ok()?)?, time)
            }),
            Self::Micros(size @ ..MICROS_PER_DAY) => instant.checked_add(size.checked_mul(count)?),
            Self::Micros(size) => {
                let micros = size.checked_mul(count)?;
                let elapsed = micros % MICROS_PER_DAY;
                zone.adjust(instant, |wall_clock| wall_clock.checked_add(micros - elapsed))?.checked_add(elapsed)
            }
        }
    }

    /// How many whole steps lie between two wall-clock times.
    fn count(self, start: i64, end: i64) -> i64 {
        match self {
            Self::Micros(size) => ((i128::from(end) - i128::from(start)) / i128::from(size)) as i64,
            Self::Months(size) => {
                let ((start_day, start_time), (end_day, end_time)) = (split_day(start), split_day(end));
                let short = i32::from(end_day > start_day && end_time < start_time);
                let long = i32::from(end_day < start_day && end_time > start_time);
                let packed = |date: Civil| month_number(date) * 32 + i64::from(date.day);
                (packed(Civil::from_days(end_day - short + long)) - packed(Civil::from_days(start_day))) / 32 / size
            }
        }
    }
}

fn month_number(date: Civil) -> i64 {
    i64::from(date.year) * 12 + i64::from(date.month)
}

/// Whole between the same days of two months, or their last days. Otherwise a month has 31 days.
fn months_between(end: i64, start: i64, round: bool, zone: Zone) -> Option<f64> {
    let (end_day, start_day) = (zone.date_at(end), zone.date_at(start));
    let (a, b) = (Civil::from_days(end_day), Civil::from_days(start_day));
    let months = (month_number(a) - month_number(b)) as f64;
    if a.day == b.day || a.day == a.days_in_month() && b.day == b.days_in_month() {
        return Some(months);
    }
    let into_day = |instant: i64, day| Some((instant - zone.to_instant(join_day(day, 0)?)?) / MICROS_PER_SECOND);
    let seconds = i64::from(a.day - b.day) * 86_400 + into_day(end, end_day)? - into_day(start, start_day)?;
    let exact = months + seconds as f64 / (31.0 * 86_400.0);
    Some(if round { (exact * 1e8 + 0.5).floor() / 1e8 } else { exact })
}

fn next_day(b: &Batch) -> Result<ArrayRef> {
    let mut weekdays = Compiled::by(|given| {
        let is_named = |name: &&str| [&name[..2], &name[..3], name].iter().any(|form| form.eq_ignore_ascii_case(given));
        Ok(DAY_NAMES.iter().position(is_named))
    });
    b.map(|(days, name): (i32, &str)| {
        let next = weekdays.get(name)?.map(|wanted| days.wrapping_add((wanted as i32 + 6 - weekday(days)) % 7 + 1));
        b.or_fail(next, || {
            let message = format!("Illegal input for day of week: {name}.");
            SparkError::new(ErrorKind::IllegalArgument, "ILLEGAL_DAY_OF_WEEK", message)
        })
    })
}

fn resolve_bucket(call: &mut Call) -> Result<Typed> {
    let result = if call.types[1] == TimestampNtz { TimestampNtz } else { SparkType::Timestamp };
    let epoch = casts::parse_literal("1970-01-01", &result, call.context).ok_or_else(|| call.unsupported())?;
    call.add_defaults([epoch.clone(), epoch.clone(), epoch]);
    let size = if call.types[0].is_interval() { Param::Any } else { Param::Exactly(SparkType::DAY_TO_SECOND) };
    let args = call.take([size, Param::Exactly(result.clone()), Param::Exactly(result.clone())])?;
    call.require_constant(&args[0], "bucketSize")?;
    call.require_constant(&args[2], "origin")?;
    let zero = casts::cast(0.into(), &args[0].data_type, CastMode::Ansi, call.context)?;
    if call.delegate("<=", [args[0].clone(), zero])?.constant()? == Some(true.into()) {
        return Err(call.mismatch("VALUE_OUT_OF_RANGE", "The `bucketSize` must be positive"));
    }
    call.apply(args, result)
}

fn bucket(b: &Batch) -> Result<ArrayRef> {
    let (zone, by_months) = (b.zone_of(1), matches!(b.arg_type(0), SparkType::YearMonthInterval { .. }));
    b.map(|(size, instant, origin): (i64, i64, i64)| {
        let step = if by_months { Step::Months(size) } else { Step::Micros(size) };
        if !by_months && size < MICROS_PER_DAY {
            let into_bucket = (i128::from(instant) - i128::from(origin)).rem_euclid(size.into());
            return instant.checked_sub(into_bucket as i64).ok_or_else(datetime_overflow);
        }
        // Short months and changes of the clocks put the count out by at most one.
        let near = step.count(zone.to_wall_clock(origin), zone.to_wall_clock(instant));
        let mut starts = (near - 2..=near + 1).rev().filter_map(|count| step.add(origin, count, zone));
        starts.find(|&start| start <= instant).ok_or_else(datetime_overflow)
    })
}
