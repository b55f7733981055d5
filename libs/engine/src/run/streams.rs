//! The operators that are only a few lines over a stream.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, filter_record_batch, take_arrays};
use arrow::datatypes::SchemaRef;
use datafusion::common::cast::as_boolean_array;
use datafusion::common::internal_err;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use super::Batches;
use crate::batch::{BATCH_ROWS, assemble, select};

/// A batch of wide rows is full at this size.
const FULL_BATCH_BYTES: usize = 1 << 20;

pub(crate) fn map(
    input: Batches,
    mut transform: impl FnMut(RecordBatch) -> Result<RecordBatch> + Send + 'static,
) -> Batches {
    input.map(move |batch| transform(batch?)).boxed()
}

/// Returns to the runtime now and then, which is when a task can be cancelled.
pub(super) fn yielding(input: Batches) -> Batches {
    input
        .then(|batch| async {
            tokio::task::coop::consume_budget().await;
            batch
        })
        .boxed()
}

/// Joins small batches, keeping their order, and drops empty ones.
pub fn coalesce(input: Batches) -> Batches {
    stream::try_unfold(input.fuse(), |mut input| async move {
        let (mut batches, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < BATCH_ROWS / 2
            && bytes < FULL_BATCH_BYTES
            && let Some(batch) = input.try_next().await?
        {
            rows += batch.num_rows();
            bytes += heap_bytes(&batch);
            batches.extend((batch.num_rows() > 0).then_some(batch));
        }
        Ok(match batches.as_slice() {
            [] => None,
            [only] => Some((only.clone(), input)),
            [first, ..] => Some((concat_batches(first.schema_ref(), &batches)?, input)),
        })
    })
    .boxed()
}

/// What joining `batch` to others would copy, beyond a fixed amount for each row.
fn heap_bytes(batch: &RecordBatch) -> usize {
    let offsets = batch.columns().iter().filter_map(|column| Some(column.as_binary_opt::<i32>()?.value_offsets()));
    offsets.filter_map(|offsets| Some((offsets.last()? - offsets.first()?) as usize)).sum()
}

/// A later predicate sees only the rows that passed the earlier ones.
pub(crate) fn filter(
    mut batch: RecordBatch,
    predicates: &[PhysicalExprRef],
    columns: &[usize],
    schema: &SchemaRef,
) -> Result<RecordBatch> {
    let keep = |predicate: &PhysicalExprRef, tested: &RecordBatch, rows: &RecordBatch| -> Result<RecordBatch> {
        let verdict = predicate.evaluate(tested)?.into_array(tested.num_rows())?;
        Ok(filter_record_batch(rows, as_boolean_array(&verdict)?)?)
    };
    let Some((last, earlier)) = predicates.split_last() else { return select(schema, &batch, columns) };
    for predicate in earlier {
        batch = keep(predicate, &batch, &batch)?;
    }
    keep(last, &batch, &select(schema, &batch, columns)?)
}

pub(super) fn range(schema: SchemaRef, start: i64, step: i64, count: u64) -> Batches {
    let batch = move |first: u64| {
        let rows = (count - first).min(BATCH_ROWS as u64) as usize;
        // Every value fits, though the product alone may not.
        let value = |row: usize| start.wrapping_add(((first + row as u64) as i64).wrapping_mul(step));
        let column = |_| Arc::new(Int64Array::from_iter_values((0..rows).map(value))) as ArrayRef;
        assemble(&schema, schema.fields().iter().map(column).collect(), rows)
    };
    stream::iter((0..count).step_by(BATCH_ROWS)).map(batch).boxed()
}

pub(super) fn every_nth(input: Batches, stride: usize) -> Batches {
    let (stride, mut next) = (stride.max(1), 0);
    map(input, move |batch| {
        let rows = UInt32Array::from_iter_values((next..batch.num_rows()).step_by(stride).map(|row| row as u32));
        next = next + rows.len() * stride - batch.num_rows();
        assemble(batch.schema_ref(), take_arrays(batch.columns(), &rows, None)?, rows.len())
    })
}

/// A plan that can be executed once.
pub(super) fn as_plan(schema: SchemaRef, batches: Batches) -> Result<Arc<dyn ExecutionPlan>> {
    let source = Arc::new(Once { schema: schema.clone(), batches: Mutex::new(Some(batches)) });
    Ok(Arc::new(StreamingTableExec::try_new(schema, vec![source], None, [], false, None)?))
}

struct Once {
    schema: SchemaRef,
    batches: Mutex<Option<Batches>>,
}

impl fmt::Debug for Once {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Once")
    }
}

impl PartitionStream for Once {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let spent = || stream::iter([internal_err!("an operator read its input twice")]).boxed();
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), self.batches.lock().take().unwrap_or_else(spent)))
    }
}
