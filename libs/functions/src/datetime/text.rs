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
        custom("date_format", 2..=2, |call| {
            let args = call.take([TIMESTAMP, STRING])?;
            call.apply_kernel(
                if call.context.legacy_patterns { "legacy_format" } else { "format_timestamp" },
                args,
                SparkType::String,
            )
        }),
        custom("from_unixtime", 2..=2, |call| {
            let [seconds, pattern] = call.take([LONG, STRING])?;
            let instant = call.apply_kernel("wrapping_micros", [seconds], Timestamp)?;
            Ok(call.delegate("date_format", [instant, pattern])?.with_nullable(true))
        })
        .defaults([DEFAULT_PATTERN.into()]),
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
        internal("wrapping_micros", |b| b.map_dense(|seconds: i64| seconds.wrapping_mul(MICROS_PER_SECOND))),
        internal("format_timestamp", |b| format(b, DatePattern::for_formatting)),
        internal("legacy_format", |b| format(b, DatePattern::legacy_for_formatting)),
        internal("parse_timestamp", |b| parse(b, DatePattern::for_parsing)).nulls(Nulls::AddsUnlessAnsi),
        internal("legacy_parse", |b| parse(b, DatePattern::legacy_for_parsing)).nulls(Nulls::AddsUnlessAnsi),
    ]
}

type Compile = fn(&str) -> Result<DatePattern>;

fn format(b: &Batch, compile: Compile) -> Result<ArrayRef> {
    let mut patterns = Compiled::by(compile);
    b.map_text(|(instant, pattern): (i64, &str), out| patterns.get(pattern)?.write(instant, b.zone, out))
}

fn parse(b: &Batch, compile: Compile) -> Result<ArrayRef> {
    let mut patterns = Compiled::by(compile);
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
        let is_legacy = call.context.legacy_patterns && to != TimestampNtz;
        return call.apply_kernel(if is_legacy { "legacy_parse" } else { "parse_timestamp" }, [value, pattern], to);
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
