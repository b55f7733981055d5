//! Schemas and batches as operators pass them: columns are known by position alone.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::error::Result;
use ferro_functions::map_children;

/// The rows in a full batch.
pub const BATCH_ROWS: usize = 8192;

pub fn column_name(index: usize) -> String {
    format!("c{index}")
}

/// Names say nothing here, so two plans that compute the same thing encode to the same bytes.
pub fn positional(types: impl IntoIterator<Item = DataType>) -> SchemaRef {
    let field = |(index, data_type)| Field::new(column_name(index), data_type, true);
    Arc::new(Schema::new(types.into_iter().enumerate().map(field).collect::<Vec<_>>()))
}

pub fn types(schema: &Schema) -> impl Iterator<Item = DataType> {
    schema.fields().iter().map(|field| field.data_type().clone())
}

/// A batch that keeps its row count even with no columns.
pub fn assemble(schema: &SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
}

pub fn relabel(schema: &SchemaRef, batch: RecordBatch) -> Result<RecordBatch> {
    let (_, columns, rows) = batch.into_parts();
    assemble(schema, columns, rows)
}

/// The given columns of `batch`, under `schema`.
pub fn select(schema: &SchemaRef, batch: &RecordBatch, columns: &[usize]) -> Result<RecordBatch> {
    relabel(schema, batch.project(columns)?)
}

/// Lets go of what the rows do not use. A string view or a slice otherwise keeps, and ships, whole buffers.
pub fn compact(batch: &RecordBatch) -> Result<RecordBatch> {
    copy_columns(batch, |column| column.data_type().is_nested())
}

/// Also copies small slices of flat columns, for rows that are held: they would keep, and be charged for, the whole.
pub fn detach(batch: &RecordBatch) -> Result<RecordBatch> {
    copy_columns(batch, |column| column.data_type().is_nested() || column.get_buffer_memory_size() > 2 * used(column))
}

fn copy_columns(batch: &RecordBatch, needs_copy: impl Fn(&ArrayRef) -> bool) -> Result<RecordBatch> {
    let columns = batch.columns().iter().map(|column| {
        if needs_copy(column) {
            let every_row = UInt32Array::from_iter_values(0..column.len() as u32);
            compact_strings(&take(column, &every_row, None)?)
        } else {
            compact_strings(column)
        }
    });
    assemble(&batch.schema(), columns.collect::<Result<_>>()?, batch.num_rows())
}

fn compact_strings(array: &ArrayRef) -> Result<ArrayRef> {
    if let Some(strings) = array.as_string_view_opt() {
        let held: usize = strings.data_buffers().iter().map(|buffer| buffer.capacity()).sum();
        let wasteful = held > 0 && held > strings.total_buffer_bytes_used() * 3 / 2;
        return Ok(if wasteful { Arc::new(strings.gc()) } else { array.clone() });
    }
    map_children(array, compact_strings)
}

/// The bytes that the rows of a [`compact`] batch take.
pub fn size(batch: &RecordBatch) -> usize {
    batch.columns().iter().map(used).sum()
}

fn used(column: &ArrayRef) -> usize {
    match column.as_string_view_opt() {
        Some(strings) => strings.len() * size_of::<u128>() + strings.total_buffer_bytes_used(),
        None => column.to_data().get_slice_memory_size().unwrap_or(column.get_buffer_memory_size()),
    }
}
