//! The types of `+`, `-`, `*`, `/`, `%`, `div` and `pmod`, and which kernel each goes to.

use arrow::array::ArrayRef;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Operator as NativeOperator, binary_expr};

use super::{decimal as decimal_kernels, primitive, spans, temporal};
use crate::decimal::{adjusted, bounded, digits};
use crate::kernel::{Batch, Nulls};
use crate::table::param::Param;
use crate::table::{Call, Function, custom, internal};
use crate::types::coercion::{Strings, legacy_float, wider};
use crate::{CastMode, Result, SparkType, Typed};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    IntegralDivide,
    Remainder,
    PositiveModulo,
}

use Operator::*;

pub(super) fn functions() -> Vec<Function> {
    let kernels = [
        internal("add", |b| run(Add, b)),
        internal("subtract", |b| run(Subtract, b)),
        internal("multiply", |b| run(Multiply, b)),
        internal("divide", |b| run(Divide, b)),
        internal("integral_divide", |b| run(IntegralDivide, b)),
        internal("remainder", |b| run(Remainder, b)),
        internal("positive_modulo", |b| run(PositiveModulo, b)),
    ];
    let operators = [
        custom("+", 1..=2, |call| sign_or(Add, "positive", call)).display(|call| call.infix("+")),
        custom("-", 1..=2, |call| sign_or(Subtract, "negative", call)).display(|call| call.infix("-")),
        custom("*", 2..=2, |call| resolve(Multiply, call)).display(|call| call.infix("*")),
        custom("/", 2..=2, |call| resolve(Divide, call)).display(|call| call.infix("/")),
        custom("div", 2..=2, |call| resolve(IntegralDivide, call)).display(|call| call.infix("div")),
        custom("%", 2..=2, |call| resolve(Remainder, call)).display(|call| call.infix("%")),
        custom("mod", 2..=2, |call| resolve(Remainder, call)),
        custom("pmod", 2..=2, |call| resolve(PositiveModulo, call)),
        custom("try_add", 2..=2, |call| resolve(Add, call)),
        custom("try_subtract", 2..=2, |call| resolve(Subtract, call)),
        custom("try_multiply", 2..=2, |call| resolve(Multiply, call)),
        custom("try_divide", 2..=2, |call| resolve(Divide, call)),
        custom("try_mod", 2..=2, |call| resolve(Remainder, call)),
        // Not the operand itself, since a literal has a narrower decimal type than any other integer.
        custom("positive", 1..=1, apply_to_signed)
            .kernel(|b| Ok(b.args[0].array.clone()))
            .display(|call| format!("(+ {})", call.names(..))),
        custom("negative", 1..=1, apply_to_signed).kernel(|b| match b.result {
            SparkType::CalendarInterval => spans::negate(b),
            _ => primitive::change_sign(b, |value| -value, |value| -value),
        }),
        custom("abs", 1..=1, apply_to_signed).kernel(|b| primitive::change_sign(b, i128::abs, f64::abs)),
    ];
    kernels.map(|row| row.nulls(Nulls::AddsUnlessAnsi)).into_iter().chain(operators).collect()
}

impl Operator {
    pub fn kernel(self) -> &'static str {
        ["add", "subtract", "multiply", "divide", "integral_divide", "remainder", "positive_modulo"][self as usize]
    }

    pub fn divides(self) -> bool {
        !matches!(self, Add | Subtract | Multiply)
    }
}

fn run(operator: Operator, batch: &Batch) -> Result<ArrayRef> {
    if batch.arg_type(0).is_decimal() {
        decimal_kernels::run(operator, batch)
    } else if batch.result.is_floating() {
        primitive::run_floating(operator, batch)
    } else {
        primitive::run_integral(operator, batch)
    }
}

/// `+` and `-` are signs when they have one operand.
fn sign_or(operator: Operator, sign: &str, call: &mut Call) -> Result<Typed> {
    if call.args.len() == 2 {
        return resolve(operator, call);
    }
    call.display = format!("({} {})", call.spelling, call.names(..));
    call.take([Param::Any]).and_then(|operand| call.delegate(sign, operand))
}

fn apply_to_signed(call: &mut Call) -> Result<Typed> {
    let is_span = call.types[0] == SparkType::CalendarInterval && call.spelling != "abs";
    let [value] = call.take([if call.types[0].is_interval() || is_span { Param::Any } else { Param::Numeric }])?;
    let data_type = value.data_type.clone();
    call.apply([value], data_type)
}

fn resolve(operator: Operator, call: &mut Call) -> Result<Typed> {
    // `try_add` and its like also forgive a malformed string.
    call.implicit_mode = call.mode;
    if call.types.contains(&SparkType::CalendarInterval) {
        return spans::resolve(operator, call);
    }
    if call.types.iter().any(|data_type| data_type.is_datetime() || data_type.is_interval()) {
        let result = temporal::resolve(operator, call)?;
        return Ok(Typed { nullable: result.nullable || call.mode == CastMode::Try, ..result });
    }
    let [left, right] = call.take([Param::Any, Param::Any])?;
    let common = operand_type(operator, call)?;
    let operand = |value: Typed| {
        // Decimal operands keep their own digits.
        let is_exact = common.is_decimal() && value.data_type != SparkType::Null;
        let target = if is_exact { as_decimal(&value) } else { common.clone() };
        call.coerce(value, &target)
    };
    let (left, right) = (operand(left)?, operand(right)?);
    let operands_nullable = left.nullable || right.nullable;

    if let (true, Some(native)) = (common.is_floating(), native_operator(operator)) {
        let nullable = operands_nullable || call.mode == CastMode::Try;
        return Ok(Typed::new(binary_expr(left.expr, native, right.expr), common, nullable));
    }
    let result = match operator {
        IntegralDivide => SparkType::Long,
        _ if common.is_decimal() => {
            decimal_result(operator, &left.data_type, &right.data_type, call.context.allow_precision_loss)
        }
        _ => common,
    };
    let wraps = call.mode == CastMode::Legacy && !result.is_decimal();
    let nullable = operands_nullable || operator.divides() || call.mode != CastMode::Ansi && !wraps;
    Ok(call.apply_kernel(operator.kernel(), [left, right], result)?.with_nullable(nullable))
}

/// Floating-point operations that cannot fail.
fn native_operator(operator: Operator) -> Option<NativeOperator> {
    match operator {
        Add => Some(NativeOperator::Plus),
        Subtract => Some(NativeOperator::Minus),
        Multiply => Some(NativeOperator::Multiply),
        _ => None,
    }
}

/// The type in which two operands meet. For decimals, only the fact that it is one matters.
fn operand_type(operator: Operator, call: &Call) -> Result<SparkType> {
    use SparkType::*;
    let ansi = call.context.ansi;
    let read = |index: usize| if !ansi && call.types[index] == String { &Double } else { &call.types[index] };
    let (left, right) = (read(0), read(1));
    let common = wider(left, right, Strings::AreParsed).ok_or_else(|| call.incompatible_operands())?;
    let common = if ansi { common } else { legacy_float(common, left, right) };
    match operator {
        Divide if *left == Null && common.is_decimal() => Ok(Double),
        _ if common.is_decimal() => Ok(common),
        IntegralDivide if common.is_integral() || common == Null => Ok(Long),
        IntegralDivide => Err(call.wrong_operands("BIGINT or DECIMAL or INTERVAL")),
        _ if common == Null || operator == Divide && common.is_numeric() => Ok(Double),
        _ if common.is_numeric() => Ok(common),
        _ => Err(call.wrong_operands("NUMERIC")),
    }
}

/// The decimal type of an exact number. An integer literal has only as many digits as it needs.
pub(super) fn as_decimal(value: &Typed) -> SparkType {
    let magnitude = match value.as_literal() {
        Some(&ScalarValue::Int16(Some(value))) => value.unsigned_abs().into(),
        Some(&ScalarValue::Int32(Some(value))) => value.unsigned_abs().into(),
        Some(&ScalarValue::Int64(Some(value))) => value.unsigned_abs(),
        _ => return bounded(digits(&value.data_type).0, value.data_type.scale()),
    };
    bounded(magnitude.checked_ilog10().unwrap_or(0) as i32 + 1, 0)
}

fn decimal_result(operator: Operator, left: &SparkType, right: &SparkType, may_round: bool) -> SparkType {
    let ((p1, s1), (p2, s2)) = (digits(left), digits(right));
    let (scale, adjusted) = (s1.max(s2), if may_round { adjusted } else { bounded });
    match operator {
        Add | Subtract => adjusted((p1 - s1).max(p2 - s2) + scale + 1, scale),
        Multiply => adjusted(p1 + p2 + 1, s1 + s2),
        Divide if !may_round => {
            let most = i32::from(crate::MAX_PRECISION);
            let (whole, scale) = ((p1 - s1 + s2).min(most), (s1 + p2 + 1).clamp(6, most));
            let excess = whole + scale - most;
            if excess > 0 { bounded(most, scale - excess / 2 - 1) } else { bounded(whole + scale, scale) }
        }
        Divide | IntegralDivide => {
            let scale = (s1 + p2 + 1).max(6);
            adjusted(p1 - s1 + s2 + scale, scale)
        }
        Remainder | PositiveModulo => adjusted((p1 - s1).min(p2 - s2) + scale, scale),
    }
}
