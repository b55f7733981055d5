//! Brings several arguments to the one column that an aggregate takes.

use arrow::array::AsArray;
use arrow::compute::{not, nullif};
use datafusion::logical_expr::Expr;
use itertools::Itertools;

use crate::kernel::{self, Nulls};
use crate::table::{Call, Function, internal};
use crate::{CastMode, Result, SparkError, SparkType, Typed, Zone};

pub(super) fn functions() -> Vec<Function> {
    let mask = |b: &kernel::Batch| {
        let (values, kept) = (b.args[0].expand(b.rows)?, b.args[1].expand(b.rows)?);
        Ok(nullif(&values, &not(kept.as_boolean())?)?)
    };
    vec![internal("only_where", mask).nulls(Nulls::Adds)]
}

pub(super) fn pack(call: &Call, values: impl IntoIterator<Item = Typed>) -> Result<Typed> {
    let fields = values.into_iter().enumerate().map(|(index, value)| value.named(index.to_string()));
    call.delegate("struct", fields.collect_vec())
}

/// The condition that no value is null, unless none can be.
pub(super) fn complete_rows(values: &[Typed]) -> Option<Expr> {
    values.iter().filter(|value| value.nullable).map(|value| value.expr.clone().is_not_null()).reduce(Expr::and)
}

/// `value`, or null. Unlike `CASE`, it copies nothing.
pub(super) fn only_where(condition: Option<Expr>, value: Typed) -> Result<Typed> {
    let Some(condition) = condition else { return Ok(value) };
    let result = value.data_type.clone();
    let args = vec![value, Typed::new(condition, SparkType::Boolean, false)];
    kernel::apply("only_where", args, result, CastMode::Ansi, Zone::UTC)
}

pub(super) fn misordered(call: &Call, subclass: &str, problem: &str) -> SparkError {
    let message = format!("The function `{}` {problem}.", call.spelling);
    SparkError::analysis(format!("INVALID_WITHIN_GROUP_EXPRESSION.{subclass}"), message)
}

/// The one key of `WITHIN GROUP`, and whether it descends. Spark names `mode` with the opposite direction.
pub(super) fn within_group(call: &mut Call, shown_reversed: bool) -> Result<(Typed, bool)> {
    let (key, descending) = match call.options.order.as_slice() {
        [] => return Err(misordered(call, "WITHIN_GROUP_MISSING", "requires WITHIN GROUP")),
        _ if call.options.distinct => {
            return Err(misordered(call, "DISTINCT_UNSUPPORTED", "does not take DISTINCT with WITHIN GROUP"));
        }
        [(key, options)] => (key.clone(), options.descending),
        _ => return Err(misordered(call, "WRONG_NUM_ORDERINGS", "takes one ordering in WITHIN GROUP")),
    };
    let direction = if descending == shown_reversed { "" } else { " DESC" };
    call.display = call.prefix_within(call.names(..), &format!("{}{direction}", key.name));
    Ok((key, descending))
}
