//! Aggregate functions.
//!
//! Counts, extremes, bits and `first` are DataFusion's, given arguments that make them agree with Spark. The rest are
//! Ferro's own, since Spark checks sums for overflow and fixes the order of operations on doubles.
//! An average is a sum over a count, so a
//! query that asks for all three computes two.

mod adapters;
mod arguments;
mod bias;
mod cardinality;
mod collecting;
mod collector;
mod merging;
mod moments;
mod numbers;
mod percentile;
mod sketch;
mod sortable;
mod statistics;
mod sum;
mod summary;
mod udaf;

use std::sync::Arc;

use datafusion::functions_aggregate::bit_and_or_xor::{bit_and_udaf, bit_or_udaf, bit_xor_udaf};
use datafusion::functions_aggregate::bool_and_or::{bool_and_udaf, bool_or_udaf};
use datafusion::functions_aggregate::count::count_udaf;
use datafusion::functions_aggregate::first_last::{first_value_udaf, last_value_udaf};
use datafusion::functions_aggregate::min_max::{max_udaf, min_udaf};
use datafusion::logical_expr::expr::{AggregateFunction, NullTreatment};
use datafusion::logical_expr::{AggregateUDF, Expr};

pub(crate) use adapters::{counted_rows, passing_rows};
pub use merging::merger;
pub use sortable::group_key;
pub(crate) use udaf::Aggregate;

use crate::decimal::{bounded, digits};
use crate::operators::canonical_nan;
use crate::table::param::{BOOLEAN, CONDITION, Param};
use crate::table::{Call, Function, Resolve, VARIADIC, aggregate};
use crate::{CastMode, Result, SparkError, SparkType, Typed, normalize_key};
use arguments::{complete_rows, misordered, only_where, pack, within_group};
use summary::Summary;

pub(crate) fn functions() -> Vec<Function> {
    let unary = |name, resolve: Resolve| aggregate(name, 1..=1, resolve);
    let positional =
        |name, resolve: Resolve| aggregate(name, 1..=2, resolve).display(|call| call.prefix(call.names(..1)));
    let rows = vec![
        aggregate("count", 1..=VARIADIC, count),
        unary("count_if", count_if),
        unary("sum", sum).aliases(&["try_sum"]),
        unary("avg", average).aliases(&["mean", "try_avg"]),
        unary("min", |call| extreme(call, min_udaf())),
        unary("max", |call| extreme(call, max_udaf())),
        positional("first", |call| pick(call, first_value_udaf())).aliases(&["first_value"]),
        positional("last", |call| pick(call, last_value_udaf())).aliases(&["last_value"]),
        positional("any_value", |call| pick(call, first_value_udaf())),
        unary("bool_and", |call| logical(call, bool_and_udaf())).aliases(&["every"]),
        unary("bool_or", |call| logical(call, bool_or_udaf())).aliases(&["any", "some"]),
        unary("bit_and", |call| bitwise(call, bit_and_udaf())),
        unary("bit_or", |call| bitwise(call, bit_or_udaf())),
        unary("bit_xor", |call| bitwise(call, bit_xor_udaf())),
        aggregate("approx_count_distinct", 1..=2, cardinality::resolve).display(|call| call.prefix(call.names(..1))),
    ];
    let others = [arguments::functions(), collecting::functions(), percentile::functions(), statistics::functions()];
    [rows, sketch::functions(), sortable::functions(), others.concat()].concat()
}

fn apply_own(call: &Call, aggregate: Aggregate, value: Typed) -> Result<Typed> {
    let result = aggregate.result();
    apply(call, AggregateUDF::from(aggregate), value, result)
}

fn collect_into(call: &Call, summary: Summary, value: Typed, result: SparkType) -> Result<Typed> {
    apply_own(call, Aggregate::Collected { summary, result }, value)
}

/// An aggregate of `value`, with the call's `DISTINCT`, `FILTER` and `IGNORE NULLS`.
fn apply(call: &Call, function: impl Into<Arc<AggregateUDF>>, value: Typed, result: SparkType) -> Result<Typed> {
    let options = &call.options;
    let value = if options.distinct { normalize_key(value)? } else { value };
    let filter = match &options.filter {
        Some(filter) if filter.data_type != SparkType::Boolean => {
            let message = format!("The FILTER expression \"{}\" is not a boolean.", filter.name);
            return Err(SparkError::analysis("INVALID_AGGREGATE_FILTER.NOT_BOOLEAN", message));
        }
        filter => filter.as_ref().map(|filter| Box::new(filter.expr.clone())),
    };
    let nulls = options.ignore_nulls.then_some(NullTreatment::IgnoreNulls);
    let function =
        AggregateFunction::new_udf(function.into(), vec![value.expr], options.distinct, filter, vec![], nulls);
    Ok(Typed::new(Expr::AggregateFunction(function), result, true))
}

fn count_values(call: &Call, value: Typed) -> Result<Typed> {
    // Every count of rows is then the same expression, and is computed once.
    let counts_rows =
        !call.options.distinct && !value.nullable && matches!(value.expr, Expr::Column(_) | Expr::Literal(..));
    let value = if counts_rows { 1_i64.into() } else { value };
    Ok(apply(call, count_udaf(), value, SparkType::Long)?.with_nullable(false))
}

/// Counts the rows in which no argument is null.
fn count(call: &mut Call) -> Result<Typed> {
    let mut values = call.take_each(|_| &Param::Any)?;
    if values.len() == 1 {
        return count_values(call, values.remove(0));
    }
    let complete = complete_rows(&values);
    let row = if call.options.distinct { pack(call, values)? } else { true.into() };
    count_values(call, only_where(complete, row)?)
}

fn count_if(call: &mut Call) -> Result<Typed> {
    let [condition] = call.take([BOOLEAN])?;
    count_values(call, call.delegate("when", [condition, true.into()])?)
}

fn take_summable(call: &mut Call) -> Result<Typed> {
    let [value] = call.take([Param::Any])?;
    match &value.data_type {
        SparkType::Timestamp => call.coerce(value, &SparkType::Double),
        given if given.is_interval() => Ok(value),
        _ => call.accept(0, value, &Param::Numeric),
    }
}

fn sum_values(call: &Call, value: Typed) -> Result<Typed> {
    let (precision, scale) = digits(&value.data_type);
    let result = match &value.data_type {
        SparkType::Decimal { .. } => bounded(precision + 10, scale),
        given if given.is_integral() => SparkType::Long,
        given if given.is_floating() => SparkType::Double,
        interval => interval.clone(),
    };
    // A decimal has the same digits in the wider type, so it needs no cast.
    let value = if result.is_decimal() { value } else { call.coerce(value, &result)? };
    apply_own(call, Aggregate::Sum { result, mode: call.mode }, value)
}

fn sum(call: &mut Call) -> Result<Typed> {
    let value = take_summable(call)?;
    sum_values(call, value)
}

fn average(call: &mut Call) -> Result<Typed> {
    let value = take_summable(call)?;
    let (given, (precision, scale)) = (value.data_type.clone(), digits(&value.data_type));
    let count = count_values(call, value.clone())?;
    // With no values the sum is null, so nothing is divided by zero.
    match given {
        SparkType::Decimal { .. } => {
            let operands = [sum_values(call, value)?, call.coerce(count, &bounded(20, 0))?];
            call.apply_kernel("divide", operands, bounded(precision + 4, scale + 4))
        }
        SparkType::Long if call.options.distinct => {
            let total = sum_values(call, call.coerce(value, &bounded(20, 0))?)?;
            call.delegate("/", [call.coerce(total, &SparkType::Double)?, count])
        }
        _ if given.is_interval() => call
            .delegate(if call.mode == CastMode::Try { "try_divide" } else { "/" }, [sum_values(call, value)?, count]),
        _ => call.delegate("/", [sum_values(call, call.coerce(value, &SparkType::Double)?)?, count]),
    }
}

fn extreme(call: &mut Call, function: Arc<AggregateUDF>) -> Result<Typed> {
    let [value] = call.take([Param::Any])?;
    let result = value.data_type.clone();
    call.require_orderable(&result)?;
    call.options.distinct = false;
    let value = canonical_nan(value)?;
    if !result.is_nested() {
        return apply(call, function, value, result);
    }
    let bytes = call.apply_kernel("to_sortable", [value], SparkType::Binary)?;
    call.apply_kernel("from_sortable", [apply(call, function, bytes, SparkType::Binary)?], result)
}

/// `first(value, ignore_nulls)` and its like.
fn pick(call: &mut Call, function: Arc<AggregateUDF>) -> Result<Typed> {
    if call.args.len() == 1 {
        call.args.push(false.into());
    }
    let [value, ignore_nulls] = call.take([Param::Any, CONDITION])?;
    let Some(ignore_nulls) = ignore_nulls.constant()? else {
        return Err(
            call.mismatch("NON_FOLDABLE_INPUT", "the input `ignoreNulls` should be a foldable \"BOOLEAN\" expression")
        );
    };
    call.options.ignore_nulls |= ignore_nulls == true.into();
    call.options.distinct = false;
    let result = value.data_type.clone();
    apply(call, function, value, result)
}

fn logical(call: &mut Call, function: Arc<AggregateUDF>) -> Result<Typed> {
    let [value] = call.take([BOOLEAN])?;
    call.options.distinct = false;
    apply(call, function, value, SparkType::Boolean)
}

fn bitwise(call: &mut Call, function: Arc<AggregateUDF>) -> Result<Typed> {
    let [value] = call.take([Param::Integral])?;
    let result = value.data_type.clone();
    apply(call, function, value, result)
}
