//! Functions that choose among their arguments. Most become a `CASE`, which evaluates only what it chooses.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef, make_comparator};
use arrow::compute::{SortOptions, interleave};
use datafusion::common::float_semantics::normalize_floats;
use datafusion::logical_expr::{Case, Expr, lit};
use itertools::Itertools;

use crate::kernel::{Batch, Nulls};
use crate::operators::canonical_nan;
use crate::random::has_series;
use crate::table::param::{CONDITION, DOUBLE, Param};
use crate::table::{Call, Function, VARIADIC, custom};
use crate::types::coercion::{Strings, wider};
use crate::{Result, SparkType, Typed};

pub(crate) fn functions() -> Vec<Function> {
    let extreme = |name| custom(name, 2..=VARIADIC, resolve_extreme);
    vec![
        custom("when", 2..=VARIADIC, when).display(case_name),
        custom("if", 3..=3, when).display(|call| format!("(IF({}))", call.names(..))),
        custom("coalesce", 1..=VARIADIC, coalesce),
        custom("nvl", 2..=2, coalesce).aliases(&["ifnull"]),
        custom("nvl2", 3..=3, |call| {
            let [value, present, absent] = call.take([Param::Any, Param::Any, Param::Any])?;
            call.delegate("if", [call.delegate("isnotnull", [value])?, present, absent])
        }),
        custom("nullif", 2..=2, |call| call.take([Param::Any, Param::Any]).and_then(|[a, b]| null_if(call, a, b))),
        custom("nullifzero", 1..=1, |call| call.take([Param::Any]).and_then(|[a]| null_if(call, a, 0.into()))),
        custom("zeroifnull", 1..=1, |call| call.take([Param::Any]).and_then(|[a]| call.delegate("nvl", [a, 0.into()]))),
        custom("isnan", 1..=1, |call| {
            let [value] = call.take([DOUBLE])?;
            call.delegate("coalesce", [call.apply([value], SparkType::Boolean)?, false.into()])
        })
        .kernel(|b| b.map(f64::is_nan)),
        custom("nanvl", 2..=2, |call| {
            let all_floats =
                call.types[0] == SparkType::Float && matches!(call.types[1], SparkType::Float | SparkType::Null);
            let param = if all_floats { Param::Is(SparkType::Float) } else { DOUBLE };
            let [value, fallback] = call.take([param.clone(), param])?;
            let is_nan = call.delegate("isnan", [value.clone()])?;
            let fallback = call.only_where(&is_nan, Expr::is_true, fallback);
            call.choose(is_nan, fallback, value)
        }),
        extreme("greatest").kernel(|b| pick_extreme(b, Ordering::Greater)).nulls(Nulls::Handles),
        extreme("least").kernel(|b| pick_extreme(b, Ordering::Less)).nulls(Nulls::Handles),
    ]
}

/// `CASE WHEN condition THEN value ... ELSE otherwise END`.
pub(crate) fn case(branches: impl IntoIterator<Item = (Expr, Expr)>, otherwise: Option<Expr>) -> Expr {
    let branches = branches.into_iter().map(|(condition, value)| (Box::new(condition), Box::new(value))).collect_vec();
    if branches.is_empty() {
        return otherwise.unwrap_or_default();
    }
    Expr::Case(Case::new(None, branches, otherwise.map(Box::new)))
}

fn case_name(call: &Call) -> String {
    let clauses = call.args.chunks(2).map(|clause| match clause {
        [condition, value] => format!("WHEN {} THEN {}", condition.name, value.name),
        _ => format!("ELSE {}", clause[0].name),
    });
    format!("CASE {} END", clauses.format(" "))
}

/// The arguments are conditions and values in turn, and perhaps a last value for the other rows.
fn when(call: &mut Call) -> Result<Typed> {
    let count = call.args.len();
    let is_condition = |index: usize| index.is_multiple_of(2) && index + 1 < count;
    // `CASE` blames its values before its conditions, and `if` the other way round.
    let types = (0..count).filter(|&index| !is_condition(index)).map(|index| call.types[index].clone()).collect_vec();
    if call.spelling == "when" && crate::common_type(&types, call.context).is_none() {
        return Err(call.different_types(&types));
    }
    let is_untyped = |&index: &usize| is_condition(index) && call.types[index] == SparkType::Null;
    if let Some(index) = (0..count).find(is_untyped).filter(|_| call.spelling == "when") {
        return Err(call.unexpected_type(index, "BOOLEAN"));
    }
    let args = call.take_each(|index| if is_condition(index) { &CONDITION } else { &Param::Any })?;
    let (conditions, values): (Vec<_>, Vec<_>) =
        args.into_iter().enumerate().partition(|(index, _)| is_condition(*index));
    let (mut values, data_type) = call.unify(values.into_iter().map(|(_, value)| value).collect())?;
    let has_else = values.len() > conditions.len();
    // Nothing after a condition that is always true can be reached.
    let certain =
        conditions.iter().position(|(_, condition)| condition.expr == lit(true)).filter(|_| call.spelling == "when");
    let reachable = certain.map_or(&values[..], |last| &values[..=last]);
    let nullable = !has_else && certain.is_none() || reachable.iter().any(|value| value.nullable);
    let otherwise = values.pop_if(|_| has_else).map(|value| value.expr);
    let branches = conditions.into_iter().zip(values).map(|((_, condition), value)| (condition.expr, value.expr));
    Ok(Typed::new(case(branches, otherwise), data_type, nullable))
}

fn coalesce(call: &mut Call) -> Result<Typed> {
    let (mut values, data_type) = call.take_unified()?;
    let nullable = values.iter().all(|value| value.nullable);
    if values.iter().rev().skip(1).any(has_series) {
        let or_else = |rest: Result<Typed>, value: Result<Typed>| {
            let value = value?;
            let rest = call.only_where(&value, Expr::is_null, rest?);
            call.choose(call.delegate("isnotnull", [value.clone()])?, value, rest)
        };
        let first = values.into_iter().rev().map(Ok).reduce(or_else).ok_or_else(|| call.wrong_count("at least 1"))?;
        return Ok(first?.with_nullable(nullable));
    }
    let last = values.pop().map(|value| value.expr);
    let branches = values.into_iter().map(|value| (value.expr.clone().is_not_null(), value.expr));
    Ok(Typed::new(case(branches, last), data_type, nullable))
}

fn null_if(call: &Call, value: Typed, unwanted: Typed) -> Result<Typed> {
    call.choose(call.delegate("=", [value.clone(), unwanted])?, Typed::null(value.data_type.clone()), value)
}

fn resolve_extreme(call: &mut Call) -> Result<Typed> {
    let common = call.types.iter().try_fold(SparkType::Null, |common, next| wider(&common, next, Strings::DoNotMix));
    common.ok_or_else(|| call.different_types(&call.types))?;
    let (values, data_type) = call.take_unified()?;
    call.require_orderable(&data_type)?;
    let nullable = values.iter().all(|value| value.nullable);
    let values: Vec<_> = values.into_iter().map(canonical_nan).try_collect()?;
    Ok(call.apply(values, data_type)?.with_nullable(nullable))
}

/// In each row, the first of the values that no other is `beyond`. Nulls are skipped.
fn pick_extreme(b: &Batch, beyond: Ordering) -> Result<ArrayRef> {
    let mut best = b.args[0].expand(b.rows)?;
    for candidate in &b.args[1..] {
        let compare =
            make_comparator(&normalize_floats(&candidate.array), &normalize_floats(&best), SortOptions::default())?;
        let pick = |row| match candidate.index(row) {
            at if candidate.array.is_valid(at) && (best.is_null(row) || compare(at, row) == beyond) => (1, at),
            _ => (0, row),
        };
        let sources: [&dyn Array; 2] = [&best, &candidate.array];
        best = interleave(&sources, &(0..b.rows).map(pick).collect_vec())?;
    }
    Ok(best)
}
