//! The window operator. It holds rows until their partition ends, and computes all the partitions that have ended at once.

mod long;

use std::ops::Range;
use std::sync::Arc;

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
use long::LongPartition;

/// A row's peers, frame and results, while they are computed.
const WORKING_BYTES_PER_ROW: usize = 64;

pub(super) fn open(window: &Window, input: Batches, schema: SchemaRef, task: &Task) -> Result<Batches> {
    let bind = |(call, args): &(WindowCall, crate::plan::Expressions)| Ok((call.clone(), args.bind(task.partition)?));
    let window = Bound {
        partition: window.partition.bind(task.partition)?,
        order: window.order.keys.bind(task.partition)?,
        direction: window.order.options().next().unwrap_or_default(),
        calls: window.calls.iter().map(bind).collect::<Result<_>>()?,
        input: window.partition.input().clone(),
        schema,
    };
    let can_spill = window.calls.iter().all(|(call, _)| call.piecewise().is_some());
    let mut operator = Operator {
        window: Arc::new(window),
        held: Vec::new(),
        long: None,
        last_key: Vec::new(),
        memory: MemoryConsumer::new("Window").with_can_spill(can_spill).register(task.context.memory_pool()),
        task: task.clone(),
    };
    let ended = input.try_filter(|batch| std::future::ready(batch.num_rows() > 0)).map_ok(Some);
    let outputs = ended.chain(stream::iter([Ok(None)])).map(move |batch| match batch? {
        Some(batch) => operator.push(batch),
        None => operator.flush(),
    });
    Ok(outputs.try_flatten().boxed())
}

/// A window as one task evaluates it.
struct Bound {
    partition: Vec<PhysicalExprRef>,
    order: Vec<PhysicalExprRef>,
    direction: SortOptions,
    calls: Vec<(WindowCall, Vec<PhysicalExprRef>)>,
    input: SchemaRef,
    schema: SchemaRef,
}

struct Operator {
    window: Arc<Bound>,
    held: Vec<RecordBatch>,
    /// Takes the place of `held` for a partition that has outgrown memory.
    long: Option<LongPartition>,
    /// The partition of the last row that came.
    last_key: Vec<ScalarValue>,
    memory: MemoryReservation,
    task: Task,
}

impl Operator {
    fn push(&mut self, batch: RecordBatch) -> Result<Batches> {
        let (keys, rows) = (evaluate(&self.window.partition, &batch)?, batch.num_rows());
        let key = |row| keys.iter().map(|key| ScalarValue::try_from_array(key, row)).collect::<Result<Vec<_>>>();
        let partitions = runs(&keys, rows)?;
        let continued = if key(0)? == self.last_key { partitions.first().map_or(0, |first| first.end) } else { 0 };
        self.last_key = key(rows - 1)?;
        if continued > 0 {
            self.hold(batch.slice(0, continued))?;
        }
        if continued == rows {
            return Ok(stream::empty().boxed());
        }
        let last_start = partitions.last().map_or(0, |last| last.start);
        self.held.extend((last_start > continued).then(|| batch.slice(continued, last_start - continued)));
        let output = self.flush()?;
        self.hold(batch.slice(last_start, rows - last_start))?;
        Ok(output)
    }

    /// Keeps rows of the partition that has not ended.
    fn hold(&mut self, batch: RecordBatch) -> Result<()> {
        if self.long.is_none()
            && let Err(refusal) = self.memory.try_grow(working_bytes(&batch))
        {
            self.long = Some(LongPartition::new(&self.window, &self.task).ok_or(refusal)?);
            self.memory.free();
        }
        self.held.push(batch);
        match &mut self.long {
            Some(long) => self.held.drain(..).try_for_each(|batch| long.push(&batch)),
            None => Ok(()),
        }
    }

    fn flush(&mut self) -> Result<Batches> {
        let long = self.long.take().map(|long| long.finish(&self.task));
        Ok(stream::iter(long).flatten().chain(stream::iter(self.compute_held()?).map(Ok)).boxed())
    }

    fn compute_held(&mut self) -> Result<Vec<RecordBatch>> {
        let held = std::mem::take(&mut self.held);
        let rows = held.iter().map(RecordBatch::num_rows).sum();
        if rows == 0 {
            return Ok(held);
        }
        let mut keys = columns(&self.window.partition, &held)?;
        let partitions = runs(&keys, rows)?;
        keys.extend(columns(&self.window.order, &held)?);
        let partitions = Partitions { partitions, peers: runs(&keys, rows)?, direction: self.window.direction };
        let compute = |(call, args): &(WindowCall, Vec<_>)| Ok(call.evaluate(&columns(args, &held)?, &partitions)?);
        let results = self.window.calls.iter().map(compute).collect::<Result<Vec<_>>>()?;
        self.memory.free();
        let mut start = 0;
        let extend = |batch: RecordBatch| {
            let (_, mut columns, rows) = batch.into_parts();
            columns.extend(results.iter().map(|result| result.slice(start, rows)));
            start += rows;
            assemble(&self.window.schema, columns, rows)
        };
        held.into_iter().map(extend).collect()
    }
}

fn working_bytes(batch: &RecordBatch) -> usize {
    size(batch) + WORKING_BYTES_PER_ROW * batch.num_rows()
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
