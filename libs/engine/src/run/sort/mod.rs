//! Sorts a task's rows. What does not fit in memory is sorted in runs, which wait on disk and are merged.
//!
//! DataFusion's sort merges each batch with all the others, which is slower than one pass over encoded keys, and can
//! fail for lack of memory after it has taken its rows in.

mod order;

use arrow::array::RecordBatch;
use arrow::compute::interleave_record_batch;
use arrow::datatypes::SchemaRef;
use arrow::row::{RowConverter, Rows};
use datafusion::common::internal_datafusion_err;
use datafusion::error::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_expr::{LexOrdering, PhysicalExprRef};
use datafusion::physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet};
use datafusion::physical_plan::sorts::streaming_merge::StreamingMergeBuilder;
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};
use itertools::Itertools;

use super::spill::Spill;
use super::{Batches, Task};
use crate::batch::{BATCH_ROWS, detach, size};
use crate::plan::{SortOrder, evaluate};

/// A row's entry and number while it is sorted.
const WORKING_BYTES_PER_ROW: usize = 20;
/// The most runs that are merged at once. A batch of each must fit where one run did.
const MOST_RUNS: usize = 64;
const FEWEST_ROWS_IN_A_BATCH: usize = 128;

pub(super) fn open(order: &SortOrder, input: Batches, task: &Task) -> Result<Batches> {
    let (keys, converter) = (order.keys.bind(task.partition)?, order.converter()?);
    let sorter = Sorter {
        ordering: order.ordering(&keys).ok_or_else(|| internal_datafusion_err!("a sort has no keys"))?,
        keys,
        encoded: converter.empty_rows(0, 0),
        converter,
        schema: order.keys.input().clone(),
        held: Vec::new(),
        held_bytes: 0,
        runs: Vec::new(),
        memory: MemoryConsumer::new("Sort").with_can_spill(true).register(task.context.memory_pool()),
        task: task.clone(),
    };
    Ok(super::streams::yielding(sorter.sort(input).try_flatten_stream().boxed()))
}

struct Sorter {
    keys: Vec<PhysicalExprRef>,
    ordering: LexOrdering,
    converter: RowConverter,
    schema: SchemaRef,
    held: Vec<RecordBatch>,
    /// The keys of the held rows.
    encoded: Rows,
    held_bytes: usize,
    /// In the order of the input, each with the number of merges that its rows have been through.
    runs: Vec<(SendableRecordBatchStream, u32)>,
    memory: MemoryReservation,
    task: Task,
}

impl Sorter {
    async fn sort(mut self, mut input: Batches) -> Result<Batches> {
        while let Some(batch) = input.try_next().await? {
            let batch = detach(&batch)?;
            self.converter.append(&mut self.encoded, &evaluate(&self.keys, &batch)?)?;
            self.held_bytes += size(&batch) + WORKING_BYTES_PER_ROW * batch.num_rows();
            self.held.push(batch);
            let is_countable = self.encoded.num_rows() < u32::MAX as usize / 2;
            if !is_countable || self.memory.try_resize(self.held_bytes + self.encoded.size()).is_err() {
                self.spill().await?;
            }
        }
        // The operators below give their memory back.
        drop(input);
        if !self.runs.is_empty() {
            self.spill().await?;
            return Ok(self.merge(0, BATCH_ROWS)?.boxed());
        }
        let (bytes, sorted) = (self.held_bytes, self.take_sorted(BATCH_ROWS));
        let memory = self.memory;
        memory.resize(bytes);
        Ok(stream::iter(sorted).inspect(move |_| _ = &memory).boxed())
    }

    fn take_sorted(&mut self, batch_rows: usize) -> impl Iterator<Item = Result<RecordBatch>> + use<> {
        let order = order::order(&std::mem::replace(&mut self.encoded, self.converter.empty_rows(0, 0)));
        let held = std::mem::take(&mut self.held);
        self.held_bytes = 0;
        let places = held
            .iter()
            .enumerate()
            .flat_map(|(number, batch)| (0..batch.num_rows() as u32).map(move |row| (number as u32, row)));
        let places = places.collect_vec();
        (0..order.len()).step_by(batch_rows).map(move |start| {
            let rows = order[start..order.len().min(start + batch_rows)].iter().map(|&row| places[row as usize]);
            let rows = rows.map(|(number, row)| (number as usize, row as usize)).collect_vec();
            Ok(interleave_record_batch(&held.iter().collect_vec(), &rows)?)
        })
    }

    async fn spill(&mut self) -> Result<()> {
        let batch_rows = (self.encoded.num_rows() / MOST_RUNS / 2).clamp(FEWEST_ROWS_IN_A_BATCH, BATCH_ROWS);
        let mut run = Spill::new(&self.schema, &self.task);
        self.take_sorted(batch_rows).try_for_each(|batch| run.push(&batch?))?;
        self.memory.free();
        self.runs.push((run.read(), 0));
        while let Some((first, merges)) = self.due_to_merge() {
            let (mut merged, mut run) = (self.merge(first, batch_rows)?, Spill::new(&self.schema, &self.task));
            while let Some(batch) = merged.try_next().await? {
                run.push(&batch)?;
            }
            self.runs.push((run.read(), merges + 1));
        }
        Ok(())
    }

    /// Where the last runs start and how often they have been merged, if there are enough that are alike in that.
    fn due_to_merge(&self) -> Option<(usize, u32)> {
        let first = self.runs.len().checked_sub(MOST_RUNS)?;
        Some((first, self.runs[first..].iter().map(|(_, merges)| *merges).all_equal_value().ok()?))
    }

    /// Takes the runs from `first` on.
    fn merge(&mut self, first: usize, batch_rows: usize) -> Result<SendableRecordBatchStream> {
        StreamingMergeBuilder::new()
            .with_streams(self.runs.drain(first..).map(|(run, _)| run).collect())
            .with_schema(self.schema.clone())
            .with_expressions(&self.ordering)
            .with_metrics(BaselineMetrics::new(&ExecutionPlanMetricsSet::new(), 0))
            .with_batch_size(batch_rows)
            .with_round_robin_tie_breaker(false)
            .with_reservation(MemoryConsumer::new("SortMerge").register(self.task.context.memory_pool()))
            .build()
    }
}
