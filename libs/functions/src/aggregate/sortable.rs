//! `min` and `max` of arrays and structs. DataFusion puts a null inside such a value last and Spark puts it first,
//! so the values are aggregated as bytes that sort in Spark's order. Such bytes also tell a Python worker where groups end.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, new_null_array};
use arrow::row::{RowConverter, SortField};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, lit};
use itertools::Itertools;

use crate::kernel::{self, Batch, Nulls};
use crate::table::{Function, internal};
use crate::{CastMode, Result, SparkType, Typed, Zone};

pub(super) fn functions() -> Vec<Function> {
    vec![
        internal("to_sortable", encode),
        internal("from_sortable", decode),
        internal("group_key", encode_all).nulls(Nulls::Handles),
    ]
}

/// Bytes that are equal exactly when all the `keys` are, nulls included. The keys must be normalized.
pub fn group_key(keys: impl IntoIterator<Item = (Expr, SparkType)>) -> Result<Expr> {
    let keys = keys.into_iter().map(|(key, data_type)| Typed::new(key, data_type, true)).collect_vec();
    if keys.is_empty() {
        return Ok(lit(ScalarValue::Binary(Some(Vec::new()))));
    }
    Ok(kernel::apply("group_key", keys, SparkType::Binary, CastMode::Ansi, Zone::UTC)?.expr)
}

fn encode_all(b: &Batch) -> Result<ArrayRef> {
    let columns: Vec<_> = b.args.iter().map(|arg| arg.expand(b.rows)).try_collect()?;
    let fields = columns.iter().map(|column| SortField::new(column.data_type().clone())).collect();
    Ok(Arc::new(RowConverter::new(fields)?.convert_columns(&columns)?.try_into_binary()?))
}

fn converter(data_type: &SparkType) -> Result<RowConverter> {
    Ok(RowConverter::new(vec![SortField::new(data_type.to_arrow())])?)
}

fn encode(b: &Batch) -> Result<ArrayRef> {
    let rows = converter(b.arg_type(0))?.convert_columns(&[b.first()])?;
    b.map_rows(|row| rows.row(row).data())
}

fn decode(b: &Batch) -> Result<ArrayRef> {
    let (converter, encoded) = (converter(b.result)?, b.first());
    let (parser, null) = (converter.parser(), converter.convert_columns(&[new_null_array(&b.result.to_arrow(), 1)])?);
    let rows = encoded.as_binary::<i32>().iter().map(|bytes| bytes.map_or(null.row(0), |bytes| parser.parse(bytes)));
    Ok(converter.convert_rows(rows)?.remove(0))
}
