//! Guesses the share of rows that a predicate keeps.

use std::collections::BTreeMap;

use datafusion::common::{Column, ScalarValue};
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};

use crate::estimate::Estimate;

pub(crate) const UNKNOWN: f64 = 0.3;
/// For equality or a pattern, when nothing is known of the column.
const MATCH: f64 = 0.1;

#[recursive::recursive]
pub(crate) fn selectivity(predicate: &Expr, input: &Estimate) -> f64 {
    // Bounds on one column are not independent, so they are met first. Each is a fraction of the column's range.
    let mut windows: BTreeMap<&Column, (f64, f64)> = BTreeMap::new();
    let mut share = 1.0;
    for part in split_conjunction(predicate) {
        match bound(part, input) {
            Some((column, from, to)) => {
                let window = windows.entry(column).or_insert((0.0, 1.0));
                *window = (window.0.max(from), window.1.min(to));
            }
            None => share *= single(part, input),
        }
    }
    windows.values().fold(share, |share, (from, to)| share * (to - from).max(0.001))
}

fn bound<'a>(predicate: &'a Expr, input: &Estimate) -> Option<(&'a Column, f64, f64)> {
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = predicate else { return None };
    let (Expr::Column(column), Expr::Literal(value, _)) = (&**left, &**right) else { return None };
    let (least, greatest) = input.columns.get(column)?.range.filter(|(least, greatest)| least < greatest)?;
    let point = (as_number(value)? - least) / (greatest - least);
    match op {
        Operator::Lt | Operator::LtEq => Some((column, 0.0, point)),
        Operator::Gt | Operator::GtEq => Some((column, point, 1.0)),
        _ => None,
    }
}

fn single(predicate: &Expr, input: &Estimate) -> f64 {
    let equal = |expr: &Expr| match expr {
        Expr::Column(column) if input.columns.get(column).is_some_and(|values| values.range.is_some()) => {
            1.0 / input.domain(column)
        }
        _ => MATCH,
    };
    let unless = |negated: bool, share: f64| if negated { 1.0 - share } else { share };
    match predicate {
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
            1.0 - (1.0 - selectivity(left, input)) * (1.0 - selectivity(right, input))
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, .. }) => equal(left),
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::NotEq, .. }) => 1.0 - equal(left).min(0.5),
        Expr::InList(list) => unless(list.negated, (equal(&list.expr) * list.list.len() as f64).min(0.5)),
        Expr::Like(like) => unless(like.negated, MATCH),
        Expr::Not(inner) => 1.0 - selectivity(inner, input).min(0.9),
        Expr::IsNotNull(_) => 1.0,
        _ => UNKNOWN,
    }
}

/// Places values of one type on a line.
pub(crate) fn as_number(value: &ScalarValue) -> Option<f64> {
    match *value {
        ScalarValue::Int8(value) => value.map(f64::from),
        ScalarValue::Int16(value) => value.map(f64::from),
        ScalarValue::Int32(value) | ScalarValue::Date32(value) => value.map(f64::from),
        ScalarValue::Int64(value) | ScalarValue::TimestampMicrosecond(value, _) => value.map(|value| value as f64),
        ScalarValue::Decimal128(value, ..) => value.map(|value| value as f64),
        ScalarValue::Float32(value) => value.map(f64::from),
        ScalarValue::Float64(value) => value,
        _ => None,
    }
    .filter(|number| number.is_finite())
}
