//! Cuts a map task's output into blocks, one for each reduce partition.

mod router;

use std::ops::Range;

use arrow::array::{RecordBatch, UInt32Array};
use arrow::compute::{concat_batches, take_arrays};
use datafusion::error::Result;

use crate::batch::{self, BATCH_ROWS, assemble};
use crate::plan::Partitioning;
use router::Router;

/// Rows wait until there are this many for each partition, so that blocks are worth their bookkeeping.
const ROWS_PER_PARTITION: usize = 1024;
/// Whatever the partitions, no more than this waits outside the memory budget.
const MAX_WAITING_BYTES: usize = 16 << 20;

/// Rows in the order of their partitions, so that any range of partitions is one slice.
#[derive(Clone, Debug)]
pub struct Run {
    batch: RecordBatch,
    /// For each partition that has rows: its number, and where its rows end.
    ends: Vec<(u32, usize)>,
    bytes: usize,
}

/// Some rows of a run, and their share of its bytes.
pub struct Block {
    pub batch: RecordBatch,
    pub bytes: u64,
}

impl Run {
    fn new(batch: &RecordBatch, ends: Vec<(u32, usize)>) -> Result<Self> {
        let batch = batch::detach(batch)?;
        Ok(Self { bytes: batch::size(&batch), batch, ends })
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Each partition that has rows, with their count and their share of the bytes.
    pub fn sizes(&self) -> impl Iterator<Item = (u32, u64, u64)> {
        self.spans().map(move |(partition, rows)| (partition, rows.len() as u64, self.share(&rows)))
    }

    /// Each partition that has rows, with them.
    pub fn blocks(&self) -> impl Iterator<Item = (u32, Block)> {
        self.spans().map(|(partition, rows)| (partition, self.block(rows)))
    }

    fn block(&self, rows: Range<usize>) -> Block {
        Block { batch: self.batch.slice(rows.start, rows.len()), bytes: self.share(&rows) }
    }

    /// Shares add up exactly, however the rows are grouped.
    fn share(&self, rows: &Range<usize>) -> u64 {
        let before = |row: usize| self.bytes as u64 * row as u64 / self.batch.num_rows() as u64;
        before(rows.end) - before(rows.start)
    }

    fn spans(&self) -> impl Iterator<Item = (u32, Range<usize>)> {
        let starts = std::iter::once(0).chain(self.ends.iter().map(|&(_, end)| end));
        self.ends.iter().zip(starts).map(|(&(partition, end), start)| (partition, start..end))
    }

    /// The rows of these partitions, if there are any.
    pub fn slice(&self, partitions: &Range<u32>) -> Option<Block> {
        let row_of = |bound: u32| {
            let before = self.ends.partition_point(|&(partition, _)| partition < bound);
            before.checked_sub(1).map_or(0, |last| self.ends[last].1)
        };
        let (start, end) = (row_of(partitions.start), row_of(partitions.end));
        (start < end).then(|| self.block(start..end))
    }
}

pub struct Partitioner {
    router: Router,
    waiting: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

impl Partitioner {
    /// For the map task of this partition.
    pub fn new(partitioning: &Partitioning, partition: u32) -> Result<Self> {
        Ok(Self { router: Router::new(partitioning, partition)?, waiting: Vec::new(), rows: 0, bytes: 0 })
    }

    pub fn push(&mut self, batch: RecordBatch) -> Result<Option<Run>> {
        if batch.num_rows() == 0 {
            return Ok(None);
        }
        if let Router::Keep(partition) = self.router {
            return Run::new(&batch, vec![(partition, batch.num_rows())]).map(Some);
        }
        self.rows += batch.num_rows();
        self.bytes += batch::size(&batch);
        self.waiting.push(batch);
        let enough = (self.router.partitions() * ROWS_PER_PARTITION).max(BATCH_ROWS / 2);
        if self.rows >= enough || self.bytes >= MAX_WAITING_BYTES { self.flush() } else { Ok(None) }
    }

    /// The rows that still wait.
    pub fn flush(&mut self) -> Result<Option<Run>> {
        let waiting = std::mem::take(&mut self.waiting);
        (self.rows, self.bytes) = (0, 0);
        let Some(first) = waiting.first() else { return Ok(None) };
        let batch = concat_batches(first.schema_ref(), &waiting)?;
        let (order, ends) = sort_by_partition(&self.router.route(&batch)?, self.router.partitions());
        let columns = take_arrays(batch.columns(), &order, None)?;
        Run::new(&assemble(batch.schema_ref(), columns, batch.num_rows())?, ends).map(Some)
    }
}

/// A stable counting sort: the rows in their new order, and where each partition ends.
fn sort_by_partition(targets: &[u32], partitions: usize) -> (UInt32Array, Vec<(u32, usize)>) {
    let mut next = vec![0; partitions];
    targets.iter().for_each(|&target| next[target as usize] += 1);
    let (mut ends, mut total) = (Vec::new(), 0);
    for (partition, slot) in (0..).zip(&mut next) {
        let rows = std::mem::replace(slot, total);
        total += rows;
        ends.extend((rows > 0).then_some((partition, total)));
    }
    let mut order = vec![0; targets.len()];
    for (row, &target) in (0..).zip(targets) {
        order[next[target as usize]] = row;
        next[target as usize] += 1;
    }
    (order.into(), ends)
}
