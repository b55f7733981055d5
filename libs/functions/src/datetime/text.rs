//! Dates and timestamps to and from text, by Java's patterns.

use arrow::array::ArrayRef;

use crate::SparkType::{self, Date, Long, Timestamp, TimestampNtz};
use crate::calendar::{Civil, DAY_NAMES, DatePattern, MICROS_PER_SECOND, MONTH_NAMES, weekday};
use crate::kernel::{Batch, Compiled, Nulls};
use crate::table::param::{DATE, LONG, Param, STRING, TIMESTAMP};
use crate::table::{Call, Function, custom, internal, scalar};
use crate::{CastMode, ErrorKind, Result, SparkError, Typed, casts};

const DEFAULT_PATTERN: &str = "yyyy-MM-dd HH:mm:ss";

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("date_format", [TIMESTAMP, STRING], SparkType::String, |b| format(b, 1)),
        scalar("from_unixtime", [LONG, STRING], SparkType::String, |b| format(b, MICROS_PER_SECOND))
            .defaults([DEFAULT_PATTERN.into()])
            .nulls(Nulls::Adds),
        scalar("dayname", [DATE], SparkType::String, |b| b.map(|days: i32| &DAY_NAMES[weekday(days) as usize][..3])),
        scalar("monthname", [DATE], SparkType::String, |b| {
            b.map(|days: i32| &MONTH_NAMES[Civil::from_days(days).month as usize - 1][..3])
        }),
        custom("to_date", 1..=2, |call| convert(call, Date)).aliases(&["try_to_date"]),
        custom("to_timestamp", 1..=2, |call| convert(call, Timestamp))
            .aliases(&["try_to_timestamp", "to_timestamp_ltz"]),
        custom("to_timestamp_ntz", 1..=2, |call| convert(call, TimestampNtz)),
        custom("to_unix_timestamp", 2..=2, to_seconds).defaults([DEFAULT_PATTERN.into()]),
        custom("unix_timestamp", 0..=2, |call| {
            let defaults = [call.delegate("current_timestamp", [])?, DEFAULT_PATTERN.into()];
            call.add_defaults(defaults);
            to_seconds(call)
        }),
        internal("whole_seconds", |b| b.map_dense(|micros: i64| micros / MICROS_PER_SECOND)),
        internal("parse_timestamp", parse).nulls(Nulls::AddsUnlessAnsi),
    ]
}

fn format(b: &Batch, micros_per_unit: i64) -> Result<ArrayRef> {
    let mut patterns = Compiled::by(DatePattern::for_formatting);
    b.map_text(|(count, pattern): (i64, &str), out| {
        patterns.get(pattern)?.write(count.wrapping_mul(micros_per_unit), b.zone, out)
    })
}

fn parse(b: &Batch) -> Result<ArrayRef> {
    let mut patterns = Compiled::by(DatePattern::for_parsing);
    b.map(|(text, pattern): (&str, &str)| {
        let value = patterns.get(pattern)?.parse(text).and_then(|parsed| match b.result {
            TimestampNtz => parsed.wall_clock(),
            _ => parsed.instant(b.zone),
        });
        b.or_fail(value, || {
            let message = format!(
                "Text '{text}' could not be parsed with the pattern '{pattern}'. Use `try_to_timestamp` or \
                 `try_to_date` to tolerate invalid input string and return NULL instead."
            );
            SparkError::new(ErrorKind::DateTime, "CANNOT_PARSE_TIMESTAMP", message)
        })
    })
}

/// Without a pattern, `to_date` and its like are casts.
fn convert(call: &mut Call, to: SparkType) -> Result<Typed> {
    let value = if call.args.len() == 2 {
        by_pattern(call, if to == Date { Timestamp } else { to.clone() })?
    } else {
        let given = &call.types[0];
        let is_cast_directly = given.is_datetime() || given.is_numeric() && to == Timestamp;
        let [value] = call.take([if is_cast_directly { Param::Any } else { STRING }])?;
        value
    };
    let converted = casts::cast(value, &to, call.mode, call.context)?;
    let nullable = converted.nullable || call.mode == CastMode::Try;
    Ok(converted.with_nullable(nullable))
}

/// A value that is a date or a timestamp already has no use for the pattern.
fn by_pattern(call: &mut Call, to: SparkType) -> Result<Typed> {
    let is_moment = call.types[0].is_datetime();
    let [value, pattern] = call.take([if is_moment { Param::Any } else { STRING }, STRING])?;
    if !is_moment {
        return call.apply_kernel("parse_timestamp", [value, pattern], to);
    }
    let nullable = value.nullable || pattern.nullable || call.mode != CastMode::Ansi;
    // Spark takes either kind of timestamp for the other here, with no regard to the zone.
    let moment = if value.data_type == Date { call.coerce(value, &Timestamp)? } else { value };
    Ok(call.apply_kernel("timestamp_micros", [moment], to)?.with_nullable(nullable))
}

fn to_seconds(call: &mut Call) -> Result<Typed> {
    let given = &call.types[0];
    if !given.is_datetime() && !matches!(given, SparkType::String | SparkType::Null) {
        return Err(call.unexpected_type(0, "STRING or DATE or TIMESTAMP or TIMESTAMP_NTZ"));
    }
    if !matches!(call.types[1], SparkType::String | SparkType::Null) {
        return Err(call.unexpected_type(1, "STRING"));
    }
    let instant = by_pattern(call, Timestamp)?;
    call.apply_kernel("whole_seconds", [instant], Long)
}
