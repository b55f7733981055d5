//! Casts to and from dates, timestamps and intervals, strings aside.

use arrow::array::{ArrayRef, new_null_array};

use super::numeric::{double_to_integer, malformed, overflow, to_decimal};
use super::to_string::format_floating;
use crate::SparkType::*;
use crate::calendar::{MICROS_PER_SECOND, join_day};
use crate::datetime::make::long_overflow;
use crate::decimal::{self, Rounding};
use crate::kernel::Batch;
use crate::{IntervalField, Result, Zone};

pub(super) fn convert(b: &Batch) -> Result<ArrayRef> {
    let (from, to) = (b.arg_type(0), b.result);
    if let Some((_, end)) = from.interval_fields() {
        return from_interval(b, end);
    }
    if let Some((_, end)) = to.interval_fields() {
        return to_interval(b, end);
    }
    let seconds = |micros: i64| micros as f64 / MICROS_PER_SECOND as f64;
    match (from, to) {
        (Date, Timestamp | TimestampNtz) => {
            let zone = if *to == Timestamp { b.zone } else { Zone::UTC };
            let midnight = |days| zone.to_instant(join_day(days, 0)?);
            b.map(|days: i32| b.or_always_fail(midnight(days), long_overflow))
        }
        (Date, _) => Ok(new_null_array(&to.to_arrow(), b.rows)),
        (_, Date) => {
            let zone = b.zone_of(0);
            b.map(|micros: i64| zone.date_at(micros))
        }
        (Timestamp, TimestampNtz) => {
            b.map(|micros: i64| b.or_always_fail(b.zone.checked_wall_clock(micros), long_overflow))
        }
        (TimestampNtz, _) => b.map(|micros: i64| b.or_always_fail(b.zone.to_instant(micros), long_overflow)),
        (Timestamp, Boolean) => b.map(|micros: i64| micros != 0),
        (Timestamp, Float | Double) => b.map(seconds),
        (Timestamp, Decimal { .. }) => b.map(|micros: i128| to_decimal(b, micros, 6)),
        (Timestamp, _) => b.map(|micros: i64| {
            let seconds = micros.div_euclid(MICROS_PER_SECOND);
            b.or_fail(to.integer_range().contains(&seconds.into()).then_some(seconds), || overflow(b, seconds))
        }),
        (Boolean, _) => b.map(|value: bool| i64::from(value)),
        (Float | Double, _) => b.map(|seconds: f64| match seconds.is_finite() {
            true => double_to_integer(b, seconds * MICROS_PER_SECOND as f64),
            false => b.or_fail(None, || malformed(format_floating(seconds, from), from, to)),
        }),
        (Decimal { .. }, _) => b.map(|seconds: i128| {
            let micros = Rounding::TowardZero.rescale(seconds, from.scale(), 6);
            b.or_always_fail(micros.map(|micros| micros as i64), || overflow(b, decimal::format(seconds, from.scale())))
        }),
        _ => b.map(|seconds: i64| seconds.saturating_mul(MICROS_PER_SECOND)),
    }
}

/// An interval counts in its last field.
fn from_interval(b: &Batch, end: IntervalField) -> Result<ArrayRef> {
    if let Some((_, new_end)) = b.result.interval_fields() {
        return b.map(|value: i64| value - value % new_end.size());
    }
    match b.result {
        Decimal { .. } if end == IntervalField::Second => b.map(|micros: i128| to_decimal(b, micros, 6)),
        Decimal { .. } => b.map(|value: i64| to_decimal(b, (value / end.size()).into(), 0)),
        _ => b.map(|value: i64| {
            let count = value / end.size();
            b.or_always_fail(b.result.integer_range().contains(&count.into()).then_some(count), || overflow(b, count))
        }),
    }
}

fn to_interval(b: &Batch, end: IntervalField) -> Result<ArrayRef> {
    let scale = b.arg_type(0).scale();
    b.map(|count: i128| {
        let stored = count.checked_mul(end.size().into()).and_then(|value| Rounding::HalfUp.rescale(value, scale, 0));
        let fitting = stored.filter(|value| b.result.integer_range().contains(value)).map(|value| value as i64);
        b.or_always_fail(fitting, || overflow(b, decimal::format(count, scale)))
    })
}
