//! Comparisons and `IN`. They stay DataFusion's own expressions, and a column stays bare whenever the constant can
//! take its type instead, so that filters prune files and equalities become join keys.

use datafusion::common::ScalarValue::{Decimal128, Float32, Float64};
use datafusion::logical_expr::{Expr, Operator, binary_expr};
use itertools::Itertools;

use super::arithmetic::as_decimal;
use super::{canonical_nan, negate};
use crate::casts::{self, rules};
use crate::decimal::Rounding;
use crate::table::param::Param;
use crate::table::{Call, Function, VARIADIC, custom};
use crate::types::coercion::{comparison_type, nullable_inside, same_but_for_names};
use crate::{CastMode, Context, Result, SparkType, Typed, common_type};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("=", 2..=2, |call| compare(Operator::Eq, call)).aliases(&["=="]).display(|call| call.infix("=")),
        custom("!=", 2..=2, |call| compare(Operator::Eq, call).map(negate))
            .aliases(&["<>"])
            .display(|call| format!("(NOT {})", call.infix("="))),
        custom("<", 2..=2, |call| compare(Operator::Lt, call)).display(|call| call.infix("<")),
        custom("<=", 2..=2, |call| compare(Operator::LtEq, call)).display(|call| call.infix("<=")),
        custom(">", 2..=2, |call| compare(Operator::Gt, call)).display(|call| call.infix(">")),
        custom(">=", 2..=2, |call| compare(Operator::GtEq, call)).display(|call| call.infix(">=")),
        custom("<=>", 2..=2, null_safe_equal).display(|call| call.infix("<=>")),
        custom("equal_null", 2..=2, null_safe_equal),
        custom("between", 3..=3, between),
        custom("in", 1..=VARIADIC, is_in).display(|call| format!("({} IN ({}))", call.names(..1), call.names(1..))),
    ]
}

fn null_safe_equal(call: &mut Call) -> Result<Typed> {
    let test = compare(Operator::IsNotDistinctFrom, call)?;
    let is_rewritten = matches!(&test.expr, Expr::BinaryExpr(it) if it.op == Operator::And);
    Ok(Typed { nullable: test.nullable && is_rewritten, ..test })
}

fn between(call: &mut Call) -> Result<Typed> {
    let [value, low, high] = call.take([Param::Any, Param::Any, Param::Any])?;
    let above = call.delegate(">=", [value.clone(), low])?;
    let high = call.only_where(&above, Expr::is_not_false, high);
    call.both(above, call.delegate("<=", [value, high])?)
}

fn compare(operator: Operator, call: &mut Call) -> Result<Typed> {
    let is_equality = matches!(operator, Operator::Eq | Operator::IsNotDistinctFrom);
    let [left, right] = call.take([Param::Any, Param::Any])?;
    if let Some(test) = as_truth_test(call, operator, &left, &right)? {
        call.display.clone_from(&test.name);
        return Ok(test);
    }
    let mirrored = operator.swap().unwrap_or(operator);
    let left = integer_bound(left, mirrored, &right);
    let right = integer_bound(right, operator, &left);
    let left = beside_decimal(call, left, &right)?;
    let right = beside_decimal(call, right, &left)?;
    if !is_equality {
        call.display = format!("({} {operator} {})", left.name, right.name);
    }
    let common = match (&left.data_type, &right.data_type) {
        (SparkType::Boolean, number) | (number, SparkType::Boolean)
            if number.is_numeric() && is_equality && !call.context.ansi =>
        {
            Some(number.clone())
        }
        (a, b) if same_but_for_names(a, b) => Some(nullable_inside(a)),
        (a, b) => comparison_type(a, b, call.context),
    };
    let common = common.ok_or_else(|| call.incompatible_operands())?;
    call.require_orderable(&common)?;

    let flipped = matches!(left.constant(), Ok(Some(_)));
    let (subject, other) = if flipped { (right, left) } else { (left, right) };
    let (subject, mut others, nullable) = align(call, subject, vec![other], &common, is_equality)?;
    let other = others.remove(0);
    let (left, right) = if flipped { (other, subject) } else { (subject, other) };
    Ok(Typed::new(binary_expr(left.expr, operator, right.expr), SparkType::Boolean, nullable))
}

/// Without ANSI mode, `flag = 1` is `flag` and `flag = 0` is `NOT flag`. It shows in the column's name.
fn as_truth_test(call: &Call, operator: Operator, left: &Typed, right: &Typed) -> Result<Option<Typed>> {
    let (flag, number) = if left.data_type == SparkType::Boolean { (left, right) } else { (right, left) };
    let applies = flag.data_type == SparkType::Boolean && number.data_type.is_numeric() && !call.context.ansi;
    let Some(number) = number.as_literal().filter(|_| applies && matches!(call.spelling, "=" | "==" | "<=>")) else {
        return Ok(None);
    };
    let test = match number.cast_to(&SparkType::Double.to_arrow())? {
        Float64(Some(1.0)) => flag.clone(),
        Float64(Some(0.0)) => call.delegate("not", [flag.clone()])?,
        _ => return Ok(None),
    };
    match operator {
        Operator::Eq => Ok(Some(test)),
        _ => call
            .delegate("and", [call.delegate("isnotnull", [flag.clone()])?, test])
            .map(|it| Some(it.with_nullable(flag.nullable))),
    }
}

/// Turns `integer > 1.5` into `integer > 1`. Spark does so too, and it shows in the column's name.
fn integer_bound(value: Typed, operator: Operator, other: &Typed) -> Typed {
    let rounding = match operator {
        Operator::Gt | Operator::LtEq => Rounding::Floor,
        Operator::GtEq | Operator::Lt => Rounding::Ceiling,
        _ => return value,
    };
    match value.as_literal() {
        Some(&Decimal128(Some(digits), _, scale)) if other.data_type.is_integral() => {
            let bound = rounding.rescale(digits, scale.into(), 0).and_then(|bound| i64::try_from(bound).ok());
            bound.map_or(value, Typed::from)
        }
        _ => value,
    }
}

/// An integer literal that meets a decimal becomes one, with as few digits as it needs.
fn beside_decimal(call: &Call, value: Typed, other: &Typed) -> Result<Typed> {
    let applies = value.as_literal().is_some() && value.data_type.is_integral() && other.data_type.is_decimal();
    let target = if applies { as_decimal(&value) } else { value.data_type.clone() };
    call.coerce(value, &target)
}

fn is_in(call: &mut Call) -> Result<Typed> {
    let mut list = call.take_each(|_| &Param::Any)?;
    let value = list.remove(0);
    if list.is_empty() {
        return Ok(if call.context.ansi { false.into() } else { call.delegate("!=", [value.clone(), value])? });
    }
    let common = match call.types.iter().all(|other| same_but_for_names(&value.data_type, other)) {
        true => nullable_inside(&value.data_type),
        false => common_type(&call.types, call.context).ok_or_else(|| call.different_types(&call.types))?,
    };
    call.require_orderable(&common)?;
    let (value, list, nullable) = align(call, value, list, &common, true)?;
    let list = list.into_iter().map(|item| item.expr).collect();
    Ok(Typed::new(value.expr.in_list(list, false), SparkType::Boolean, nullable))
}

/// Brings `subject` and what it is compared with to one type, and says whether any of them is nullable.
fn align(
    call: &Call,
    subject: Typed,
    others: Vec<Typed>,
    common: &SparkType,
    is_equality: bool,
) -> Result<(Typed, Vec<Typed>, bool)> {
    // Arrow cannot compare values that have no type.
    let common = if *common == SparkType::Null { &SparkType::Boolean } else { common };
    let others: Vec<Typed> =
        others.into_iter().map(|other| call.coerce(other, common).map(Typed::folded)).try_collect()?;
    let others_nullable = others.iter().any(|other| other.nullable);

    let own_type = subject.data_type.clone();
    let narrowed = rules::is_lossless(&own_type, common)
        .then(|| others.iter().map(|other| narrow(other, &own_type, call.context)).collect::<Option<Vec<_>>>());
    let (subject, others) = match narrowed.flatten() {
        Some(constants) => (subject, constants),
        None => (call.coerce(subject, common)?, others),
    };
    let nullable = subject.nullable || others_nullable;
    // No NaN, whatever its bits, equals a number.
    if is_equality && others.iter().all(is_number_constant) {
        return Ok((subject, others, nullable));
    }
    Ok((canonical_nan(subject)?, others.into_iter().map(canonical_nan).try_collect()?, nullable))
}

/// A constant in a narrower type, if it has the same value there.
fn narrow(constant: &Typed, to: &SparkType, context: &Context) -> Option<Typed> {
    let value = constant.as_literal()?;
    let convert = |value, to| casts::build(value, to, CastMode::Try, context).ok().map(Typed::folded);
    let narrowed = convert(constant.clone(), to)?;
    (convert(narrowed.clone(), &constant.data_type)?.as_literal() == Some(value)).then_some(narrowed)
}

fn is_number_constant(value: &Typed) -> bool {
    match value.as_literal() {
        Some(Float32(Some(number))) => !number.is_nan(),
        Some(Float64(Some(number))) => !number.is_nan(),
        _ => false,
    }
}
