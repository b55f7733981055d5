//! Timestamps and intervals from their parts, and timestamps from one zone to another.

use arrow::array::ArrayRef;
use datafusion::common::ScalarValue;

use crate::SparkType::{self, CalendarInterval, Timestamp, TimestampNtz};
use crate::calendar::{Civil, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, join_day};
use crate::decimal::{Rounding, bounded};
use crate::kernel::{Batch, Compiled, Nulls};
use crate::operators::overflow;
use crate::table::param::{DATE, INT, Param, STRING, TIMESTAMP};
use crate::table::{Call, Function, custom, internal, scalar};
use crate::{ErrorKind, Result, Span, SparkError, Typed, Zone, literal};

/// The kernel of a `make_interval` that had to cast an argument, which Spark resolves one pass later.
pub(crate) const SPAN_OF_CASTS: &str = "make_interval_of_casts";

pub(super) fn functions() -> Vec<Function> {
    let no_seconds = literal(ScalarValue::Decimal128(Some(0), 18, 6), bounded(18, 6));
    vec![
        custom("make_timestamp", 1..=7, |call| resolve_timestamp(call, Timestamp))
            .aliases(&["make_timestamp_ltz", "try_make_timestamp", "try_make_timestamp_ltz"])
            .kernel(make_timestamp)
            .nulls(Nulls::AddsUnlessAnsi),
        custom("make_timestamp_ntz", 2..=6, |call| resolve_timestamp(call, TimestampNtz))
            .aliases(&["try_make_timestamp_ntz"]),
        scalar("make_ym_interval", [INT, INT], SparkType::YEAR_TO_MONTH, |b| {
            b.map(|(years, months): (i32, i32)| {
                years.checked_mul(12).and_then(|whole| whole.checked_add(months)).ok_or_else(interval_overflow)
            })
        })
        .defaults([0.into(), 0.into()]),
        scalar("make_dt_interval", [INT, INT, INT, Param::Is(bounded(18, 6))], SparkType::DAY_TO_SECOND, |b| {
            b.map(|(days, hours, minutes, micros): (i128, i64, i64, i128)| {
                let time = i128::from(hours * MICROS_PER_HOUR + minutes * MICROS_PER_MINUTE) + micros;
                i64::try_from(days * i128::from(MICROS_PER_DAY) + time).map_err(|_| interval_overflow())
            })
        })
        .defaults([0.into(), 0.into(), 0.into(), no_seconds.clone()]),
        internal(SPAN_OF_CASTS, make_span).nulls(Nulls::AddsUnlessAnsi),
        custom("make_interval", 7..=7, |call| {
            let args = call.take([INT, INT, INT, INT, INT, INT, Param::Is(bounded(18, 6))])?;
            let has_casts = args.iter().zip(&call.types).any(|(arg, given)| arg.data_type != *given);
            call.apply_kernel(if has_casts { SPAN_OF_CASTS } else { "make_interval" }, args, CalendarInterval)
        })
        .kernel(make_span)
        .aliases(&["try_make_interval"])
        .defaults([0.into(), 0.into(), 0.into(), 0.into(), 0.into(), 0.into(), no_seconds])
        .nulls(Nulls::AddsUnlessAnsi),
        custom("timestamp_seconds", 1..=1, |call| {
            let [seconds] = call.take([Param::StrictlyNumeric])?;
            let nullable = seconds.nullable || seconds.data_type.is_floating();
            Ok(call.apply([seconds], Timestamp)?.with_nullable(nullable))
        })
        .kernel(from_seconds)
        .nulls(Nulls::Adds),
        scalar("timestamp_millis", [Param::Integral], Timestamp, |b| {
            b.map(|millis: i64| millis.checked_mul(1000).ok_or_else(long_overflow))
        }),
        scalar("timestamp_micros", [Param::Integral], Timestamp, |b| b.map(|micros: i64| micros)),
        scalar("from_utc_timestamp", [TIMESTAMP, STRING], Timestamp, |b| {
            let mut zones = Compiled::<Zone>::by(str::parse);
            b.map(|(instant, zone): (i64, &str)| zones.get(zone)?.checked_wall_clock(instant).ok_or_else(long_overflow))
        }),
        scalar("to_utc_timestamp", [TIMESTAMP, STRING], Timestamp, |b| {
            let mut zones = Compiled::<Zone>::by(str::parse);
            b.map(|(time, zone): (i64, &str)| zones.get(zone)?.to_instant(time).ok_or_else(long_overflow))
        }),
        custom("convert_timezone", 2..=3, |call| {
            if call.args.len() == 2 {
                call.args.insert(0, call.delegate("current_timezone", [])?);
                call.display = call.prefix(call.names(..));
            }
            let args = call.take([STRING, STRING, Param::Is(TimestampNtz)])?;
            call.apply(args, TimestampNtz)
        })
        .kernel(|b| {
            let (mut sources, mut targets) = (Compiled::<Zone>::by(str::parse), Compiled::<Zone>::by(str::parse));
            b.map(|(source, target, time): (&str, &str, i64)| -> Result<i64> {
                let instant = sources.get(source)?.to_instant(time).ok_or_else(long_overflow)?;
                targets.get(target)?.checked_wall_clock(instant).ok_or_else(long_overflow)
            })
        }),
    ]
}

fn resolve_timestamp(call: &mut Call, to: SparkType) -> Result<Typed> {
    match call.args.len() {
        1 => {
            let [date] = call.take([DATE])?;
            return call.coerce(date, &to);
        }
        2 | 3 if call.types[1] == SparkType::Null => return Ok(Typed::null(to)),
        2 | 3 => return Err(call.unexpected_type(1, "TIME")),
        4 | 5 => return Err(call.wrong_count("1, 2, 3, 6 or 7")),
        6 => call
            .args
            .push((if to == Timestamp { call.context.time_zone } else { Zone::UTC }).to_string().as_str().into()),
        _ if call.spelling == "try_make_timestamp" => call.display = call.prefix(call.names(..6)),
        _ => {}
    }
    let args = call.take([INT, INT, INT, INT, INT, Param::Is(bounded(16, 6)), STRING])?;
    call.apply_kernel("make_timestamp", args, to)
}

/// A 60th second is the start of the next minute.
fn make_timestamp(b: &Batch) -> Result<ArrayRef> {
    let mut zones = Compiled::<Zone>::by(str::parse);
    b.map(|(year, month, day, hour, minute, micros, zone): (i32, i32, i32, i64, i64, i128, &str)| {
        let micros = micros as i64;
        let zone = *zones.get(zone)?;
        if micros > MICROS_PER_MINUTE && micros < MICROS_PER_MINUTE + MICROS_PER_SECOND {
            let message = "Valid range for seconds is [0, 60] (inclusive).";
            return b.or_fail(None, || SparkError::new(ErrorKind::DateTime, "INVALID_FRACTION_OF_SECOND", message));
        }
        let is_time = (0..24).contains(&hour) && (0..60).contains(&minute) && (0..=MICROS_PER_MINUTE).contains(&micros);
        let Some(days) = Civil { year, month, day }.to_days().filter(|_| is_time) else {
            let seconds = micros / MICROS_PER_SECOND;
            return b.or_fail(None, || super::no_such(format!("{year}-{month}-{day} {hour}:{minute}:{seconds}")));
        };
        let wall_clock = join_day(days, hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + micros);
        b.or_always_fail(wall_clock.and_then(|time| zone.to_instant(time)), long_overflow)
    })
}

fn make_span(b: &Batch) -> Result<ArrayRef> {
    b.map(|(years, months, weeks, days, hours, minutes, micros): (i32, i32, i32, i32, i64, i64, i128)| {
        let span = || {
            let micros = (hours * MICROS_PER_HOUR + minutes * MICROS_PER_MINUTE).checked_add(micros as i64)?;
            let (months, days) =
                (years.checked_mul(12)?.checked_add(months)?, weeks.checked_mul(7)?.checked_add(days)?);
            Some(Span { months, days, micros })
        };
        b.or_fail(span(), || overflow(&SparkType::Int))
    })
}

fn from_seconds(b: &Batch) -> Result<ArrayRef> {
    if b.arg_type(0).is_floating() {
        return b.map(|seconds: f64| seconds.is_finite().then_some((seconds * MICROS_PER_SECOND as f64) as i64));
    }
    let scale = b.arg_type(0).scale();
    b.map(|seconds: i128| {
        let micros = Rounding::Floor.rescale(seconds, scale, 6);
        if micros != Rounding::Ceiling.rescale(seconds, scale, 6) {
            return Err(SparkError::plain(
                ErrorKind::Arithmetic,
                "Rounding necessary: the seconds have over 6 places.",
            ));
        }
        micros.and_then(|micros| i64::try_from(micros).ok()).ok_or_else(long_overflow)
    })
}

pub(crate) fn long_overflow() -> SparkError {
    SparkError::plain(ErrorKind::Arithmetic, "long overflow: the timestamp is out of range.")
}

pub(crate) fn interval_overflow() -> SparkError {
    let message = "Integer overflow while operating with intervals.";
    SparkError::new(ErrorKind::Arithmetic, "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", message)
}
