//! A partition that does not fit in memory. It goes to disk, and is computed in pieces as it is read back.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use datafusion::common::internal_datafusion_err;
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};

use ferro_functions::window::{Piece, Piecewise};
use futures::{StreamExt, TryStreamExt, stream};

use super::{Bound, runs, working_bytes};
use crate::batch::{BATCH_ROWS, assemble, compact};
use crate::plan::evaluate;

use crate::run::spill::Spill;
use crate::run::{Batches, Task};

pub(super) struct LongPartition {
    window: Arc<Bound>,
    calls: Vec<Piecewise>,
    spill: Spill,
    rows: usize,
}

impl LongPartition {
    /// Unless a call needs all the rows at once.
    pub fn new(window: &Arc<Bound>, task: &Task) -> Option<Self> {
        let calls = window.calls.iter().map(|(call, _)| call.piecewise()).collect::<Option<_>>()?;
        Some(Self { window: window.clone(), calls, spill: Spill::new(&window.input, task), rows: 0 })
    }

    pub fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        for (call, (_, args)) in self.calls.iter_mut().zip(&self.window.calls) {
            call.preview(|| Ok(evaluate(args, batch)?), batch.num_rows())?;
        }
        self.rows += batch.num_rows();
        self.spill.push(batch)
    }

    pub fn finish(self, task: &Task) -> Batches {
        let Self { window, calls, spill, rows } = self;
        let memory = MemoryConsumer::new("WindowPiece").register(task.context.memory_pool());
        let sweep =
            Sweep { window, calls, input: spill.read().boxed(), rows, held: Vec::new(), skipped: 0, done: 0, memory };
        stream::try_unfold(sweep, |mut sweep| async { Ok(sweep.next().await?.map(|batch| (batch, sweep))) }).boxed()
    }
}

struct Sweep {
    window: Arc<Bound>,
    calls: Vec<Piecewise>,
    input: Batches,
    rows: usize,
    /// Rows that are yet to be computed, after the neighbours that they need.
    held: Vec<RecordBatch>,
    /// The rows before those held.
    skipped: usize,
    done: usize,
    memory: MemoryReservation,
}

impl Sweep {
    async fn next(&mut self) -> Result<Option<RecordBatch>> {
        let reaches = self.calls.iter().map(Piecewise::reach);
        let (before, after) = reaches.fold((0, 0), |most, reach| (reach.0.max(most.0), reach.1.max(most.1)));
        while self.done < self.rows {
            let batch = self.read_more().await?;
            let peers = runs(&evaluate(&self.window.order, &batch)?, batch.num_rows())?;
            let (start, mut end) = (self.done - self.skipped, batch.num_rows());
            if self.skipped + end < self.rows {
                end = end.saturating_sub(after);
                if self.calls.iter().any(Piecewise::needs_whole_peers) {
                    end = peers.iter().map(|peers| peers.start).rfind(|&first| first <= end).unwrap_or(0);
                }
            }
            if end <= start {
                self.held = vec![batch];
                continue;
            }
            let piece = Piece { wanted: start..end, peers: &peers, skipped: self.skipped, partition_rows: self.rows };
            let mut columns = batch.slice(start, end - start).columns().to_vec();
            for (call, (_, args)) in self.calls.iter_mut().zip(&self.window.calls) {
                columns.push(call.evaluate(&evaluate(args, &batch)?, &piece)?);
            }
            let dropped = end.saturating_sub(before);
            self.held = vec![compact(&batch.slice(dropped, batch.num_rows() - dropped))?];
            (self.done, self.skipped) = (self.skipped + end, self.skipped + dropped);
            return assemble(&self.window.schema, columns, end - start).map(Some);
        }
        Ok(None)
    }

    /// The held rows and at least as many again, so that the work on neighbours and long ties stays linear.
    async fn read_more(&mut self) -> Result<RecordBatch> {
        let mut rows: usize = self.held.iter().map(RecordBatch::num_rows).sum();
        let wanted = (2 * rows).max(BATCH_ROWS).min(self.rows - self.skipped);
        while rows < wanted {
            let batch =
                self.input.try_next().await?.ok_or_else(|| internal_datafusion_err!("spilled rows are gone"))?;
            rows += batch.num_rows();
            self.held.push(batch);
        }
        self.memory.try_resize(self.held.iter().map(working_bytes).sum())?;
        let held = std::mem::take(&mut self.held);
        let first = held.first().ok_or_else(|| internal_datafusion_err!("a piece has no rows"))?;
        Ok(concat_batches(first.schema_ref(), &held)?)
    }
}
