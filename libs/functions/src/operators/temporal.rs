//! Arithmetic on dates, timestamps and intervals.

use arrow::array::ArrayRef;
use arrow::datatypes::i256;

use super::arithmetic::Operator::{self, *};
use super::primitive::{checked, overflow};
use crate::SparkType::{self, *};
use crate::calendar::{MICROS_PER_DAY, Span};
use crate::datetime::make::long_overflow;
use crate::decimal::{Rounding, Unscaled};
use crate::kernel::Batch;
use crate::table::param::Param;
use crate::table::{Call, Function, internal};
use crate::types::coercion::{Strings, wider};
use crate::{CastMode, ErrorKind, IntervalField, Result, SparkError, Typed};

const DAYS: SparkType = DayTimeInterval { start: IntervalField::Day, end: IntervalField::Day };

pub(super) fn functions() -> Vec<Function> {
    vec![
        internal("add_interval", add_interval),
        internal("time_between", time_between),
        internal("multiply_interval", |b| scale_interval(Multiply, b)),
        internal("divide_interval", |b| scale_interval(Divide, b)),
    ]
}

pub(super) fn resolve(operator: Operator, call: &mut Call) -> Result<Typed> {
    let [left, right] = call.take([Param::Any, Param::Any])?;
    // Whatever meets a day-time interval is taken for a timestamp, and refused if it is not one.
    let shifts = |moment: &SparkType, interval: &SparkType| match interval {
        YearMonthInterval { .. } => moment.is_datetime(),
        DayTimeInterval { .. } => !matches!(moment, DayTimeInterval { .. } | Null),
        _ => false,
    };
    match (operator, &left.data_type, &right.data_type) {
        (Add | Subtract, moment, interval) if shifts(moment, interval) => shift(operator, call, left, right),
        (Add, interval, moment) if shifts(moment, interval) => shift(operator, call, right, left),
        (Add, Timestamp | TimestampNtz | Date, Null) => {
            shift(operator, call, left, call.coerce(right, &SparkType::DAY_TO_SECOND)?)
        }
        (Add, Null, Timestamp | TimestampNtz | Date) => {
            shift(operator, call, right, call.coerce(left, &SparkType::DAY_TO_SECOND)?)
        }
        (Add, Date, _) => as_function(call, "date_add", left, right),
        (Add, _, Date) => as_function(call, "date_add", right, left),
        (Subtract, a, b) if a.is_timestamp() || b.is_timestamp() || *b == Date || (a, b) == (&Date, &Null) => {
            difference(call, left, right)
        }
        (Subtract, Date, String) if call.context.ansi => difference(call, left, right),
        (Subtract, Date, _) => as_function(call, "date_sub", left, right),
        (Multiply | Divide, interval, _) if interval.is_interval() => scale(operator, call, left, right),
        (Multiply, _, interval) if interval.is_interval() => scale(operator, call, right, left),
        (_, a, b) => match wider(a, b, Strings::AreParsed).ok_or_else(|| call.incompatible_operands())? {
            common if common.is_interval() && matches!(operator, Add | Subtract | IntegralDivide) => {
                let operands = [call.coerce(left, &common)?, call.coerce(right, &common)?];
                let nullable = operator.divides() || operands.iter().any(|x| x.nullable);
                let result = if operator == IntegralDivide { Long } else { common };
                Ok(call.apply_kernel(operator.kernel(), operands, result)?.with_nullable(nullable))
            }
            _ => Err(call.wrong_operands("NUMERIC")),
        },
    }
}

/// Spark names the column after the function that it turns the operator into.
pub(super) fn rename(call: &mut Call, name: std::string::String) {
    if call.mode != CastMode::Try {
        call.display = name;
    }
}

fn as_function(call: &mut Call, name: &str, date: Typed, days: Typed) -> Result<Typed> {
    if days.data_type == String {
        return Err(call.unexpected_type(1, "INT"));
    }
    let result = call.delegate(name, [date, days])?;
    rename(call, result.name.clone());
    Ok(result)
}

/// A date, a timestamp or a string, plus or minus an interval.
fn shift(operator: Operator, call: &mut Call, moment: Typed, interval: Typed) -> Result<Typed> {
    let given = moment.data_type.clone();
    let by_months = matches!(interval.data_type, YearMonthInterval { .. });
    let stays_date = given == Date && (by_months || interval.data_type == DAYS);
    let name = match operator {
        Add if stays_date && !by_months => {
            format!("date_add({}, extractansiintervaldays({}))", moment.name, interval.name)
        }
        _ if stays_date && !by_months => {
            format!("date_add({}, (- extractansiintervaldays({})))", moment.name, interval.name)
        }
        Add => format!("{} + {}", moment.name, interval.name),
        _ => format!("{} - {}", moment.name, interval.name),
    };
    rename(call, name);
    let interval = if operator == Subtract { call.delegate("negative", [interval])? } else { interval };
    let moment = if stays_date { moment } else { call.accept(0, moment, &Param::AnyTimestamp)? };
    let result = moment.data_type.clone();
    let shifted = call.apply_kernel("add_interval", [moment, interval], result)?;
    if given == String { call.coerce(shifted, &String) } else { Ok(shifted) }
}

fn difference(call: &Call, left: Typed, right: Typed) -> Result<Typed> {
    let moments = call.types.iter().filter(|data_type| data_type.is_datetime());
    let common = moments.fold(Date, |common, next| wider(&common, next, Strings::DoNotMix).unwrap_or(Timestamp));
    let result = if common == Date { DAYS } else { SparkType::DAY_TO_SECOND };
    let param = Param::Is(common);
    call.apply_kernel("time_between", [call.accept(0, left, &param)?, call.accept(1, right, &param)?], result)
}

fn scale(operator: Operator, call: &mut Call, interval: Typed, factor: Typed) -> Result<Typed> {
    let (kernel, symbol) = if operator == Multiply { ("multiply_interval", '*') } else { ("divide_interval", '/') };
    rename(call, format!("({} {symbol} {})", interval.name, factor.name));
    let by_months = matches!(interval.data_type, YearMonthInterval { .. });
    let result = if by_months { SparkType::YEAR_TO_MONTH } else { SparkType::DAY_TO_SECOND };
    call.apply_kernel(kernel, [interval, call.accept(1, factor, &Param::Numeric)?], result)
}

/// Months and days move the wall clock, so they keep the time of day across a change of the clocks. Hours do not.
fn add_interval(b: &Batch) -> Result<ArrayRef> {
    let span = |interval| Span::of_stored(interval, b.arg_type(1));
    if *b.result == Date {
        // Days wrap around, as in `date_add`.
        return b.map(|(days, by): (i32, i64)| match span(by) {
            Span { months: 0, days: more, .. } => Ok(Some(days.wrapping_add(more))),
            months => b.or_always_fail(months.after_date(days), || overflow(&Int)),
        });
    }
    let zone = b.zone_of(0);
    b.map(|(instant, by): (i64, i64)| b.or_always_fail(span(by).after(instant, zone), long_overflow))
}

/// The difference between two wall-clock times.
fn time_between(b: &Batch) -> Result<ArrayRef> {
    let zone = b.zone_of(0);
    b.map(|(end, start): (i64, i64)| {
        let micros = match b.arg_type(0) {
            Date => (end - start).checked_mul(MICROS_PER_DAY),
            _ => zone.to_wall_clock(end).checked_sub(zone.to_wall_clock(start)),
        };
        b.or_always_fail(micros, long_overflow)
    })
}

pub(super) fn by_zero() -> SparkError {
    let message = "Division by zero. Use `try_divide` to tolerate divisor being 0 and return NULL instead.";
    SparkError::new(ErrorKind::Arithmetic, "INTERVAL_DIVIDED_BY_ZERO", message)
}

/// An interval times or over a number, rounded half up.
fn scale_interval(operator: Operator, b: &Batch) -> Result<ArrayRef> {
    let by_zero = || b.or_always_fail(None, by_zero);
    // Spark has a condition only for the least interval over an integer -1.
    let fit = |exact: i128| match checked(b, exact) {
        Err(error) if operator == Multiply || !b.arg_type(1).is_integral() => {
            Err(SparkError::plain(error.kind, error.message))
        }
        result => result,
    };
    if b.arg_type(1).is_floating() {
        return b.map(|(interval, factor): (i64, f64)| match operator {
            Divide if factor == 0.0 => by_zero(),
            _ => {
                let exact = if operator == Divide { interval as f64 / factor } else { interval as f64 * factor };
                fit(if exact.is_nan() { i128::MAX } else { exact.round() as i128 })
            }
        });
    }
    let one = i256::power_of_ten(b.arg_type(1).scale()).unwrap_or(i256::ONE);
    b.map(|(interval, factor): (i128, i128)| match operator {
        Divide if factor == 0 => by_zero(),
        _ => {
            let (times, over) =
                if operator == Divide { (one, i256::widen(factor)) } else { (i256::widen(factor), one) };
            fit(Rounding::HalfUp.divide(i256::widen(interval) * times, over).to_i128().unwrap_or(i128::MAX))
        }
    })
}
