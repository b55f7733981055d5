//! `min` and `max` of arrays and structs. DataFusion puts a null inside such a value last and Spark puts it first,
//! so the values are aggregated as bytes that sort in Spark's order.

use arrow::array::{ArrayRef, AsArray, new_null_array};
use arrow::row::{RowConverter, SortField};

use crate::kernel::Batch;
use crate::table::{Function, internal};
use crate::{Result, SparkType};

pub(super) fn functions() -> Vec<Function> {
    vec![internal("to_sortable", encode), internal("from_sortable", decode)]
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
