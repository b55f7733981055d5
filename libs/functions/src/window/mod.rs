//! Window functions, and aggregates over windows.
//!
//! A call becomes a [`WindowCall`], which is computed for many whole partitions at once. Every frame begins and ends
//! no earlier than that of the row before, so a sliding frame costs a constant amount for each row.

mod call;
mod evaluate;
mod feed;
mod frame;
mod frames;
mod over;
mod piecewise;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, SortExpr};

pub use call::WindowCall;
pub(crate) use evaluate::extreme_rows;
pub use feed::{python_over, split_python};
pub use frame::{Bound, Frame};
pub use frames::Partitions;
pub(crate) use frames::{Frames, fold};
pub(crate) use over::order_name;
pub use over::{Window, over};
pub use piecewise::{Piece, Piecewise};

use crate::table::param::{INT, Param};
use crate::table::{Call, Function, VARIADIC, windowed};
use crate::{Result, SparkType, Typed};
use call::Operation;

pub(crate) fn functions() -> Vec<Function> {
    // Spark accepts arguments for ranks, and ignores them.
    let ranking = |name, resolve| windowed(name, 0..=VARIADIC, resolve).display(|call| call.prefix(""));
    let null = || Typed::null(SparkType::Null);
    vec![
        windowed("row_number", 0..=0, |_| Ok(ranked(Operation::RowNumber, SparkType::Int))),
        ranking("rank", |_| Ok(ranked(Operation::Rank, SparkType::Int))).shown_as("RANK"),
        ranking("dense_rank", |_| Ok(ranked(Operation::DenseRank, SparkType::Int))).shown_as("DENSE_RANK"),
        ranking("percent_rank", |_| Ok(ranked(Operation::PercentRank, SparkType::Double))).shown_as("PERCENT_RANK"),
        windowed("cume_dist", 0..=0, |_| Ok(ranked(Operation::CumulativeShare, SparkType::Double))),
        windowed("ntile", 1..=1, |call| {
            let [buckets] = call.take([Param::Exactly(SparkType::Int)])?;
            let buckets = call.constant_within(&buckets, "buckets", 1..=i32::MAX.into())?;
            Ok(ranked(Operation::Tile(buckets as usize), SparkType::Int))
        })
        .defaults([1.into()]),
        windowed("lag", 3..=3, |call| shift(call, -1)).defaults([1.into(), null()]),
        windowed("lead", 3..=3, |call| shift(call, 1)).defaults([1.into(), null()]),
        // PySpark passes `ignoreNulls` as a third argument.
        windowed("nth_value", 2..=3, nth_value),
    ]
}

/// Numbers the rows of each partition from 1.
pub fn row_number(partition: Vec<Expr>, order: Vec<SortExpr>) -> Expr {
    WindowCall::new(Operation::RowNumber, &SparkType::Int).into_expr(Vec::new(), partition, order)
}

/// A call that [`over`] has yet to give its window.
fn unplaced(call: WindowCall, args: Vec<Expr>, result: SparkType, nullable: bool) -> Typed {
    Typed::new(call.into_expr(args, Vec::new(), Vec::new()), result, nullable)
}

fn ranked(operation: Operation, result: SparkType) -> Typed {
    unplaced(WindowCall::new(operation, &result), Vec::new(), result, false)
}

fn shift(call: &mut Call, direction: i64) -> Result<Typed> {
    let [value, offset, default] = call.take([Param::Any, INT, Param::Any])?;
    let offset = direction * call.constant_within(&offset, "offset", i64::MIN..=i64::MAX)?;
    let result = value.data_type.clone();
    let default = match default.data_type.is_nested() && result.is_nested() {
        true if default.data_type.to_string() == result.to_string() => default,
        true => call.coerce(default, &result).map_err(|_| call.unexpected_type(2, &result.sql()))?,
        false => call.accept(2, default, &Param::Is(result.clone()))?,
    };
    let nullable = value.nullable || default.nullable;
    let operation = Operation::Shift { offset, ignore_nulls: call.options.ignore_nulls };
    Ok(unplaced(WindowCall::new(operation, &result), vec![value.expr, default.expr], result, nullable))
}

fn nth_value(call: &mut Call) -> Result<Typed> {
    let flag = call.args.drain(2..).next().map(|flag| flag.constant()).transpose()?.flatten();
    let ignore_nulls = call.options.ignore_nulls || flag == Some(ScalarValue::from(true));
    call.display = call.prefix(call.names(..)) + if ignore_nulls { " ignore nulls" } else { "" };
    let [value, position] = call.take([Param::Any, INT])?;
    let skipped = call.constant_within(&position, "offset", 1..=i64::MAX)? as usize - 1;
    let operation = Operation::Nth { skipped, from_end: false, ignore_nulls };
    Ok(unplaced(WindowCall::new(operation, &value.data_type), vec![value.expr], value.data_type, true))
}
