//! The window operator. It holds rows until their partition ends, and computes all the partitions that have ended at once.

use std::ops::Range;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::compute::{SortOptions, concat, partition};
use arrow::datatypes::SchemaRef;
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_expr::PhysicalExprRef;
use ferro_functions::window::{Partitions, WindowCall};
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;

use super::{Batches, Task};
use crate::batch::{assemble, size};
use crate::plan::{Window, evaluate};

pub(super) fn open(window: &Window, input: Batches, schema: SchemaRef, task: &Task) -> Result<Batches> {
    let bind = |(call, args): &(WindowCall, crate::plan::Expressions)| Ok((call.clone(), args.bind(task.partition)?));
    let mut operator = Operator {
        partition: window.partition.bind(task.partition)?,
        order: window.order.keys.bind(task.partition)?,
        direction: window.order.options().next().unwrap_or_default(),
        calls: window.calls.iter().map(bind).collect::<Result<_>>()?,
        schema,
        held: Vec::new(),
        last_key: Vec::new(),
        memory: MemoryConsumer::new("Window").register(task.context.memory_pool()),
    };
    let ended = input.try_filter(|batch| std::future::ready(batch.num_rows() > 0)).map_ok(Some);
    let outputs = ended.chain(stream::iter([Ok(None)])).map(move |batch| match batch? {
        Some(batch) => operator.push(batch),
        None => operator.flush(),
    });
    Ok(outputs.map_ok(|batches| stream::iter(batches).map(Ok)).try_flatten().boxed())
}

struct Operator {
    partition: Vec<PhysicalExprRef>,
    order: Vec<PhysicalExprRef>,
    direction: SortOptions,
    calls: Vec<(WindowCall, Vec<PhysicalExprRef>)>,
    schema: SchemaRef,
    held: Vec<RecordBatch>,
    /// The partition of the last row that came.
    last_key: Vec<ScalarValue>,
    memory: MemoryReservation,
}

impl Operator {
    fn push(&mut self, batch: RecordBatch) -> Result<Vec<RecordBatch>> {
        let (keys, rows) = (evaluate(&self.partition, &batch)?, batch.num_rows());
        let last_start = runs(&keys, rows)?.last().map_or(0, |last| last.start);
        let last_key: Vec<_> = keys.iter().map(|key| ScalarValue::try_from_array(key, rows - 1)).try_collect()?;
        self.held.extend((last_start > 0).then(|| batch.slice(0, last_start)));
        let output = if last_start > 0 || last_key != self.last_key { self.flush()? } else { Vec::new() };
        let unfinished = batch.slice(last_start, rows - last_start);
        self.memory.try_grow(size(&unfinished))?;
        self.held.push(unfinished);
        self.last_key = last_key;
        Ok(output)
    }

    fn flush(&mut self) -> Result<Vec<RecordBatch>> {
        let held = std::mem::take(&mut self.held);
        let rows = held.iter().map(RecordBatch::num_rows).sum();
        if rows == 0 {
            return Ok(held);
        }
        let mut keys = columns(&self.partition, &held)?;
        let partitions = runs(&keys, rows)?;
        keys.extend(columns(&self.order, &held)?);
        let partitions = Partitions { partitions, peers: runs(&keys, rows)?, direction: self.direction };
        let compute = |(call, args): &(WindowCall, Vec<_>)| Ok(call.evaluate(&columns(args, &held)?, &partitions)?);
        let results = self.calls.iter().map(compute).collect::<Result<Vec<_>>>()?;
        self.memory.free();
        let mut start = 0;
        let extend = |batch: RecordBatch| {
            let (_, mut columns, rows) = batch.into_parts();
            columns.extend(results.iter().map(|result| result.slice(start, rows)));
            start += rows;
            assemble(&self.schema, columns, rows)
        };
        held.into_iter().map(extend).collect()
    }
}

/// Each expression's values for all the batches.
fn columns(exprs: &[PhysicalExprRef], batches: &[RecordBatch]) -> Result<Vec<ArrayRef>> {
    let pieces: Vec<_> = batches.iter().map(|batch| evaluate(exprs, batch)).try_collect()?;
    (0..exprs.len()).map(|index| Ok(concat(&pieces.iter().map(|piece| piece[index].as_ref()).collect_vec())?)).collect()
}

/// The runs of rows that agree in every key.
fn runs(keys: &[ArrayRef], rows: usize) -> Result<Vec<Range<usize>>> {
    Ok(if keys.is_empty() { std::iter::once(0..rows).collect() } else { partition(keys)?.ranges() })
}
