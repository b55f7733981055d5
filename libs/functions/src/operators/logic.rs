//! `AND`, `OR`, `NOT` and the tests for null.

use datafusion::logical_expr::Expr;

use crate::table::param::{BOOLEAN, CONDITION, Param};
use crate::table::{Call, Function, custom};
use crate::{Result, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("and", 2..=2, |call| connect(call, Expr::and)).display(|call| call.infix("AND")),
        custom("or", 2..=2, |call| connect(call, Expr::or)).display(|call| call.infix("OR")),
        custom("not", 1..=1, |call| call.take([condition(call)]).map(|[value]| negate(value)))
            .aliases(&["!"])
            .display(|call| format!("(NOT {})", call.names(..))),
        custom("isnull", 1..=1, |call| test(call, Expr::is_null))
            .display(|call| format!("({} IS NULL)", call.names(..))),
        custom("isnotnull", 1..=1, |call| test(call, Expr::is_not_null))
            .display(|call| format!("({} IS NOT NULL)", call.names(..))),
    ]
}

/// Only ANSI mode reads a string as a boolean unasked.
fn condition(call: &Call) -> Param {
    if call.context.ansi { BOOLEAN } else { CONDITION }
}

pub(crate) fn negate(value: Typed) -> Typed {
    Typed { expr: !value.expr, ..value }
}

fn connect(call: &mut Call, operator: fn(Expr, Expr) -> Expr) -> Result<Typed> {
    let both_strings = call.types.iter().all(|given| *given == SparkType::String);
    match call.take([condition(call), condition(call)]) {
        Ok([left, right]) if !both_strings => {
            Ok(Typed::new(operator(left.expr, right.expr), SparkType::Boolean, left.nullable || right.nullable))
        }
        _ => Err(call.wrong_operands("BOOLEAN")),
    }
}

fn test(call: &mut Call, predicate: fn(Expr) -> Expr) -> Result<Typed> {
    let [value] = call.take([Param::Any])?;
    Ok(Typed::new(predicate(value.expr), SparkType::Boolean, false))
}
