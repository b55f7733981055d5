//! Casts among numbers and booleans.

use std::fmt::Display;

use arrow::array::ArrayRef;

use super::to_string::format_floating;
use crate::SparkType::{self, *};
use crate::decimal::{self, Rounding};
use crate::kernel::Batch;
use crate::{CastMode, ErrorKind, Result, SparkError};

pub(super) fn convert(b: &Batch) -> Result<ArrayRef> {
    let (from, to) = (b.arg_type(0), b.result);
    let scale = from.scale();
    match (from, to) {
        (Boolean, Decimal { .. }) => b.map(|value: bool| to_decimal(b, value.into(), 0)),
        (Boolean, Float | Double) => b.map(|value: bool| f64::from(value)),
        (Boolean, _) => b.map(|value: bool| i64::from(value)),
        (Float | Double, Boolean) => b.map(|value: f64| value != 0.0),
        (Float | Double, Decimal { .. }) => b.map(|value: f64| double_to_decimal(b, value)),
        (Float | Double, _) => b.map(|value: f64| double_to_integer(b, value)),
        (_, Boolean) => b.map(|value: i128| value != 0),
        (_, Binary) => {
            let width = from.to_arrow().primitive_width().unwrap_or_default();
            b.map(|value: i64| value.to_be_bytes()[size_of::<i64>() - width..].to_vec())
        }
        (_, Decimal { .. }) => b.map(|value: i128| to_decimal(b, value, scale)),
        (_, Float | Double) => b.map(|value: i128| decimal::to_floating(value, scale, to)),
        _ => b.map(|value: i128| {
            let whole = Rounding::TowardZero.rescale(value, scale, 0).unwrap_or_default();
            b.or_wrap(whole, || overflow(b, decimal::format(value, scale)))
        }),
    }
}

pub(super) fn to_decimal(b: &Batch, value: i128, scale: i32) -> Result<Option<i128>> {
    let rounded = Rounding::HalfUp.round(value, scale, b.result.scale(), b.result.scale());
    let fitting = rounded.filter(|&rounded| decimal::fits(rounded, b.result));
    b.or_fail(fitting, || match scale {
        0.. => decimal::out_of_range(decimal::format(value, scale), b.result),
        _ => decimal::out_of_range(format!("{value}E+{}", -scale), b.result),
    })
}

/// NaN and the infinities give null, in ANSI mode too.
pub(super) fn double_to_decimal(b: &Batch, value: f64) -> Result<Option<i128>> {
    decimal::from_double(value).map_or(Ok(None), |(digits, scale)| to_decimal(b, digits, scale))
}

pub(super) fn double_to_integer(b: &Batch, value: f64) -> Result<Option<i64>> {
    // As on the JVM, a value stops at the limits of an int or a long, and only then wraps to a narrower type.
    let whole = if b.result.integer_range().contains(&i64::MAX.into()) { value as i64 } else { (value as i32).into() };
    let range = b.result.integer_range();
    let fits = value.floor() <= *range.end() as f64 && value.ceil() >= *range.start() as f64;
    let shown = || format_floating(value, b.arg_type(0));
    b.or_fail((fits || b.mode == CastMode::Legacy).then_some(whole), || overflow(b, shown()))
}

pub(super) fn overflow(b: &Batch, value: impl Display) -> SparkError {
    let message = format!(
        "The value {value} of the type \"{}\" cannot be cast to \"{}\" due to an overflow. Use `try_cast` to tolerate \
         overflow and return NULL instead.",
        b.arg_type(0).sql(),
        b.result.sql()
    );
    SparkError::new(ErrorKind::Arithmetic, "CAST_OVERFLOW", message)
}

pub(super) fn malformed(value: impl Display, from: &SparkType, to: &SparkType) -> SparkError {
    let kind = match to {
        Boolean => ErrorKind::Runtime,
        _ if to.is_numeric() => ErrorKind::NumberFormat,
        _ => ErrorKind::DateTime,
    };
    let message = format!(
        "The value {value} of the type \"{}\" cannot be cast to \"{}\" because it is malformed. Correct the value as \
         per the syntax, or change its target type. Use `try_cast` to tolerate malformed input and return NULL instead.",
        from.sql(),
        to.sql()
    );
    SparkError::new(kind, "CAST_INVALID_INPUT", message)
}
