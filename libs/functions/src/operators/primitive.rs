//! Arithmetic on integers, floats, and intervals as the integers that store them.

use arrow::array::ArrayRef;

use super::arithmetic::Operator::{self, *};
use crate::datetime::make::interval_overflow;
use crate::decimal::{self, Rounding};
use crate::kernel::Batch;
use crate::{ErrorKind, Result, SparkError, SparkType};

/// Spark rounds a decimal to this many digits when it changes its sign.
const NEGATED_DIGITS: u8 = 34;
const ANSI_ADVICE: &str = "If necessary set \"spark.sql.ansi.enabled\" to \"false\" to bypass this error.";

pub(super) fn run_integral(operator: Operator, b: &Batch) -> Result<ArrayRef> {
    macro_rules! try_fast {
        ($integer:ty) => {
            match operator {
                Add => b.try_zip(<$integer>::overflowing_add)?,
                Subtract => b.try_zip(<$integer>::overflowing_sub)?,
                Multiply => b.try_zip(<$integer>::overflowing_mul)?,
                Remainder => b.try_zip(|x: $integer, y| (x.checked_rem(y).unwrap_or(0), y == 0))?,
                _ => None,
            }
        };
    }
    let fast = match b.result {
        SparkType::Int => try_fast!(i32),
        SparkType::Long => try_fast!(i64),
        _ => None,
    };
    fast.map_or_else(|| b.map(|(x, y): (i64, i64)| integral_row(operator, b, x, y)), Ok)
}

fn integral_row(operator: Operator, b: &Batch, x: i64, y: i64) -> Result<Option<i64>> {
    if operator.divides() && y == 0 {
        return b.or_fail(None, || zero_divisor(operator));
    }
    let (wide_x, wide_y) = (i128::from(x), i128::from(y));
    let exact = match operator {
        Add => wide_x + wide_y,
        Subtract => wide_x - wide_y,
        Multiply => wide_x * wide_y,
        Divide | IntegralDivide => x.checked_div(y).map_or(-wide_x, i128::from),
        Remainder => x.wrapping_rem(y).into(),
        PositiveModulo => match x.wrapping_rem(y) {
            // Spark lets this sum wrap around, even in ANSI mode.
            rest @ ..0 if *b.result == SparkType::Long => rest.wrapping_add(y).wrapping_rem(y).into(),
            rest @ ..0 => (i64::from((rest + y) as i32) % y).into(),
            remainder => remainder.into(),
        },
    };
    match b.result {
        SparkType::Byte | SparkType::Short => b.or_wrap(exact, || {
            let message = format!("{x} and {y} caused overflow in {}. {ANSI_ADVICE}", operator.kernel());
            SparkError::new(ErrorKind::Arithmetic, "BINARY_ARITHMETIC_OVERFLOW", message)
        }),
        _ => checked(b, exact),
    }
}

/// An integer or an interval, if it fits the result type. Intervals never wrap around.
pub(super) fn checked(b: &Batch, exact: i128) -> Result<Option<i64>> {
    if !b.result.is_interval() {
        return b.or_wrap(exact, || overflow(b.result));
    }
    b.or_always_fail(b.result.integer_range().contains(&exact).then_some(exact as i64), || overflow(b.result))
}

pub(super) fn run_floating(operator: Operator, b: &Batch) -> Result<ArrayRef> {
    if operator == Divide
        && let Some(quotients) = b.try_zip(|x: f64, y| (x / y, y == 0.0))?
    {
        return Ok(quotients);
    }
    // A sum of floats is rounded to a float before the next step.
    let narrow = |value: f64| if *b.result == SparkType::Float { f64::from(value as f32) } else { value };
    b.map(|(x, y): (f64, f64)| {
        let result = match operator {
            Divide => x / y,
            PositiveModulo if x % y < 0.0 => narrow(x % y + y) % y,
            _ => x % y,
        };
        b.or_fail((y != 0.0).then_some(result), || zero_divisor(operator))
    })
}

/// The kernel of `negative` and `abs`.
pub(super) fn change_sign(b: &Batch, exact: impl Fn(i128) -> i128, floating: impl Fn(f64) -> f64) -> Result<ArrayRef> {
    match b.result {
        SparkType::Float | SparkType::Double => b.map(floating),
        SparkType::Decimal { precision: ..=NEGATED_DIGITS, .. } => b.map(exact),
        SparkType::Decimal { .. } => b.map(|value: i128| {
            let excess =
                value.unsigned_abs().checked_ilog10().map_or(0, |log| log as i32 + 1 - i32::from(NEGATED_DIGITS));
            let places = if exact(value) == value { 0 } else { -excess };
            let rounded = Rounding::HalfEven.round(exact(value), 0, places, 0);
            rounded
                .filter(|&rounded| decimal::fits(rounded, b.result))
                .ok_or_else(|| decimal::too_large_once_rounded(value, b.result, b.result))
        }),
        // Spark has a condition for the least interval's negation, and another for its `abs`.
        _ if b.result.is_interval() => b.map(|value: i64| {
            checked(b, exact(value.into()))
                .map_err(|_| if exact(1) < 0 { interval_overflow() } else { overflow(&SparkType::Long) })
        }),
        _ => b.map(|value: i64| checked(b, exact(value.into()))),
    }
}

pub(super) fn zero_divisor(operator: Operator) -> SparkError {
    if matches!(operator, Divide | IntegralDivide) {
        return division_by_zero();
    }
    let message =
        format!("Remainder by zero. Use `try_mod` to tolerate divisor being 0 and return NULL instead. {ANSI_ADVICE}");
    SparkError::new(ErrorKind::Arithmetic, "REMAINDER_BY_ZERO", message)
}

fn division_by_zero() -> SparkError {
    let message = format!(
        "Division by zero. Use `try_divide` to tolerate divisor being 0 and return NULL instead. {ANSI_ADVICE}"
    );
    SparkError::new(ErrorKind::Arithmetic, "DIVIDE_BY_ZERO", message)
}

/// The error for a result that is too large for its type.
pub(crate) fn overflow(data_type: &SparkType) -> SparkError {
    let (condition, message) = match data_type.is_interval() {
        true => {
            ("INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION", "Integer overflow while operating with intervals.".into())
        }
        false => ("ARITHMETIC_OVERFLOW", format!("{} overflow. {ANSI_ADVICE}", data_type.sql())),
    };
    SparkError::new(ErrorKind::Arithmetic, condition, message)
}

/// The error for a date or a timestamp that is out of range, in any mode.
pub(crate) fn datetime_overflow() -> SparkError {
    SparkError::new(
        ErrorKind::Arithmetic,
        "DATETIME_OVERFLOW",
        "Datetime operation overflow: the result is out of range.",
    )
}
