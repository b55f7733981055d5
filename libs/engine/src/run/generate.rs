//! Spreads arrays and maps into rows.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, RecordBatch, UInt32Array, UInt32Builder};
use arrow::compute::{take, take_arrays};
use arrow::datatypes::SchemaRef;
use datafusion::common::internal_err;
use datafusion::error::Result;
use futures::{StreamExt, TryStreamExt, stream};

use super::Batches;
use crate::batch::{BATCH_ROWS, assemble};
use crate::nodes::Spreading;

/// However long a collection is, no batch has more than the usual number of rows.
pub(super) fn open(input: Batches, collection: usize, how: Spreading, schema: SchemaRef) -> Batches {
    let spread = move |batch: RecordBatch| {
        let mut carried = batch.columns().to_vec();
        let collections = carried.remove(collection);
        let mut spread = Spread { carried, collections, how, schema: schema.clone(), row: 0, position: 0 };
        stream::iter(std::iter::from_fn(move || spread.next_batch().transpose()))
    };
    super::streams::yielding(input.map_ok(spread).try_flatten().boxed())
}

struct Spread {
    carried: Vec<ArrayRef>,
    collections: ArrayRef,
    how: Spreading,
    schema: SchemaRef,
    /// The next element.
    row: usize,
    position: usize,
}

impl Spread {
    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let (offsets, elements): (_, &dyn Array) =
            match (self.collections.as_list_opt::<i32>(), self.collections.as_map_opt()) {
                (Some(lists), _) => (lists.value_offsets(), lists.values()),
                (_, Some(maps)) => (maps.value_offsets(), maps.entries()),
                _ => return internal_err!("a generator was given neither an array nor a map"),
            };
        let (mut rows, mut picks) = (Vec::with_capacity(BATCH_ROWS), UInt32Builder::with_capacity(BATCH_ROWS));
        let nulls = self.collections.nulls();
        while self.row < self.collections.len() && rows.len() < BATCH_ROWS {
            let first = offsets[self.row] as usize;
            let is_null = nulls.is_some_and(|nulls| nulls.is_null(self.row));
            let length = if is_null { 0 } else { offsets[self.row + 1] as usize - first };
            if length == 0 && self.how.outer {
                rows.push(self.row as u32);
                picks.append_null();
            }
            let end = length.min(self.position + BATCH_ROWS - rows.len());
            rows.resize(rows.len() + end - self.position, self.row as u32);
            (first + self.position..first + end).for_each(|element| picks.append_value(element as u32));
            (self.row, self.position) = if end == length { (self.row + 1, 0) } else { (self.row, end) };
        }
        if rows.is_empty() {
            return Ok(None);
        }
        let (rows, picks) = (UInt32Array::from(rows), picks.finish());
        let mut columns = take_arrays(&self.carried, &rows, None)?;
        if self.how.positions {
            let positions =
                rows.values().iter().zip(picks.values()).map(|(row, pick)| *pick as i32 - offsets[*row as usize]);
            columns.push(Arc::new(Int32Array::new(positions.collect(), picks.nulls().cloned())));
        }
        let picked = take(elements, &picks, None)?;
        match picked.as_struct_opt().filter(|_| self.how.fields) {
            Some(_) => columns.extend(ferro_functions::struct_children(&picked)?),
            None => columns.push(picked),
        }
        assemble(&self.schema, columns, rows.len()).map(Some)
    }
}
