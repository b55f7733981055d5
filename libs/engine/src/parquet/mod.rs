//! Reads Parquet.
//!
//! A scan skips row groups by their statistics. Within a row group, each test decodes its columns for the rows
//! that passed the tests before it, and the other columns are decoded for the rows that pass them all.

mod decode;
mod file;
mod footer;
mod pruning;

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use futures::{StreamExt, TryStreamExt, stream};

use crate::batch::BATCH_ROWS;
use crate::read::{FileScan, Input, begin};
use crate::run::{Batches, SCAN_CONSUMER, Task};
pub(crate) use file::ParquetFile;
pub(crate) use pruning::Pruning;

pub(crate) async fn read(input: Input, mut scan: FileScan, task: &Task) -> Result<Batches> {
    let is_remote = input.is_remote();
    let file = ParquetFile::open(input).await?;
    scan.columns = file.locate(scan.columns, &scan.scan.reading.options)?;
    let row_groups = scan.tests.pruning.apply(&file, &scan.columns, file.row_groups());
    let memory = MemoryConsumer::new(SCAN_CONSUMER).register(task.context.memory_pool());
    let groups = Arc::new(RowGroups { roots: scan.stored(), scan, file, memory });
    // From a store, each row group is fetched while the one before it is decoded.
    let mut fetches = row_groups.into_iter().map(move |row_group| begin(is_remote, groups.clone().read(row_group)));
    let first = fetches.next();
    Ok(stream::iter(first.into_iter().chain(fetches)).buffered(1 + usize::from(is_remote)).try_flatten().boxed())
}

struct RowGroups {
    scan: FileScan,
    file: ParquetFile,
    /// The file's columns that are read.
    roots: Vec<usize>,
    memory: MemoryReservation,
}

impl RowGroups {
    async fn read(self: Arc<Self>, row_group: usize) -> Result<Batches> {
        // A scan cannot do with less, so it makes room if it can, and goes on if it cannot.
        let (memory, bytes) = (self.memory.new_empty(), self.file.stored_bytes(row_group, &self.roots));
        memory.try_grow(bytes).unwrap_or_else(|_| memory.grow(bytes));
        let (mut readers, rows) =
            self.file.fetch(row_group, &self.roots).await.map_err(|error| self.file.damaged(&error))?;
        let first_row = self.file.first_row(row_group);
        let batch = move |first: u32| {
            self.scan.select(first..rows.min(first.saturating_add(BATCH_ROWS as u32)), first_row, |root, rows| {
                let stored = readers.get_mut(&root).map(|reader| reader.read(rows)).transpose();
                stored.map_err(|error| self.file.damaged(&error))
            })
        };
        Ok(stream::iter((0..rows).step_by(BATCH_ROWS)).map(batch).inspect(move |_| _ = &memory).boxed())
    }
}
