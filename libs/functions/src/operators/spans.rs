//! Arithmetic on calendar intervals.

use arrow::array::ArrayRef;
use datafusion::logical_expr::Expr;

use super::arithmetic::Operator::{self, *};
use super::primitive::overflow;
use super::temporal::{by_zero, rename};
use crate::SparkType::{self, CalendarInterval, Date};
use crate::calendar::{MICROS_PER_DAY, Span, join_day};
use crate::datetime::make::{SPAN_OF_CASTS, long_overflow};
use crate::kernel::{Batch, Nulls};
use crate::table::param::{DOUBLE, Param};
use crate::table::{Call, Function, internal};
use crate::{CastMode, ErrorKind, Result, SparkError, Typed};

pub(super) fn functions() -> Vec<Function> {
    let wrapping = [
        internal("add_spans", |b| b.map(|(left, right): (Span, Span)| sum(b, left, right, 1))),
        internal("subtract_spans", |b| b.map(|(left, right): (Span, Span)| sum(b, left, right, -1))),
        internal("add_span", |b| shift(b, 1)),
        internal("subtract_span", |b| shift(b, -1)),
    ];
    let scaling = [
        internal("multiply_span", |b| b.map(|(span, factor): (Span, f64)| scale(b, span, |part| part * factor))),
        internal("divide_span", |b| {
            b.map(|(span, divisor): (Span, f64)| match divisor == 0.0 {
                true => b.or_fail(None, by_zero),
                false => scale(b, span, |part| part / divisor),
            })
        }),
    ];
    wrapping.into_iter().chain(scaling.map(|row| row.nulls(Nulls::Adds))).collect()
}

pub(super) fn resolve(operator: Operator, call: &mut Call) -> Result<Typed> {
    let [left, right] = call.take([Param::Any, Param::Any])?;
    let is_span = |value: &Typed| value.data_type == CalendarInterval;
    // By the time that Spark has such an interval, it has taken the null beside it for another.
    let is_late =
        |value: &Typed| matches!(&value.expr, Expr::ScalarFunction(maker) if maker.name().ends_with(SPAN_OF_CASTS));
    let (kernel, name) = match operator {
        Add | Subtract if call.types.contains(&SparkType::Null) && (is_late(&left) || is_late(&right)) => {
            return Ok(Typed::null(CalendarInterval));
        }
        Add if is_span(&left) && is_span(&right) => {
            return call.apply_kernel("add_spans", [left, right], CalendarInterval);
        }
        Subtract if is_span(&left) && is_span(&right) => {
            return call.apply_kernel("subtract_spans", [left, right], CalendarInterval);
        }
        Add | Subtract if is_span(&right) => return resolve_shift(operator, call, left, right),
        Add => return resolve_shift(operator, call, right, left),
        Subtract if right.data_type.is_datetime() => return Err(call.unexpected_type(0, "DATE or TIMESTAMP")),
        Subtract if right.data_type == SparkType::Null => return Ok(Typed::null(CalendarInterval)),
        Multiply => ("multiply_span", "multiply_interval"),
        Divide if is_span(&left) => ("divide_span", "divide_interval"),
        _ => return Err(call.wrong_operands("NUMERIC")),
    };
    let (span, factor) = if is_span(&left) { (left, right) } else { (right, left) };
    rename(call, format!("{name}({}, {})", span.name, factor.name));
    call.apply_kernel(kernel, [span, call.accept(1, factor, &DOUBLE)?], CalendarInterval)
}

fn resolve_shift(operator: Operator, call: &mut Call, moment: Typed, span: Typed) -> Result<Typed> {
    rename(call, format!("{} {} {}", moment.name, if operator == Add { '+' } else { '-' }, span.name));
    let kernel = if operator == Add { "add_span" } else { "subtract_span" };
    let given = moment.data_type.clone();
    let moment = if given == Date { moment } else { call.accept(0, moment, &Param::AnyTimestamp)? };
    let result = moment.data_type.clone();
    call.coerce(call.apply_kernel(kernel, [moment, span], result)?, &given)
}

pub(super) fn negate(b: &Batch) -> Result<ArrayRef> {
    b.map(|span: Span| sum(b, Span::default(), span, -1))
}

fn sum(b: &Batch, left: Span, right: Span, sign: i64) -> Result<Option<Span>> {
    let part = |left: i32, right: i32| i64::from(left) + sign * i64::from(right);
    let (months, days) = (part(left.months, right.months), part(left.days, right.days));
    let span = Span { months: months as i32, days: days as i32, micros: left.micros + sign * right.micros };
    narrowed(b, span, [months, days])
}

/// A fraction of a month is dropped, and a fraction of a day goes to the microseconds.
fn scale(b: &Batch, span: Span, change: impl Fn(f64) -> f64) -> Result<Option<Span>> {
    let (months, days) = (change(span.months.into()), change(span.days.into()));
    let micros = change(span.micros as f64) + MICROS_PER_DAY as f64 * (days - f64::from(days as i32));
    let span = Span { months: months as i32, days: days as i32, micros: (micros + 0.5).floor() as i64 };
    narrowed(b, span, [months as i64, days as i64])
}

fn narrowed(b: &Batch, span: Span, exact: [i64; 2]) -> Result<Option<Span>> {
    let keeps = b.mode == CastMode::Legacy || exact == [span.months, span.days].map(i64::from);
    b.or_fail(keeps.then_some(span), || overflow(&SparkType::Int))
}

fn shift(b: &Batch, sign: i64) -> Result<ArrayRef> {
    let (zone, signed) = (b.zone_of(0), |span| sum(b, Span::default(), span, sign));
    if *b.result != Date {
        return b.map(|(instant, span): (i64, Span)| {
            b.or_always_fail(signed(span)?.and_then(|span| span.after(instant, zone)), long_overflow)
        });
    }
    let by_clock = |days, span: Span| Some(zone.date_at(span.after(zone.to_instant(join_day(days, 0)?)?, zone)?));
    b.map(|(days, span): (i32, Span)| match signed(span)? {
        Some(span) if span.micros == 0 => b.or_always_fail(span.after_date(days), || overflow(&SparkType::Int)),
        Some(span) if b.mode == CastMode::Legacy => b.or_always_fail(by_clock(days, span), long_overflow),
        _ => b.or_fail(None, || {
            let message = "Cannot add an interval to a date because its microseconds part is not 0. Cast the date to \
                           a timestamp first.";
            SparkError::new(ErrorKind::IllegalArgument, "INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", message)
        }),
    })
}
