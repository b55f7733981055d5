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
use futures::{StreamExt, TryStreamExt, stream};

use crate::batch::BATCH_ROWS;
use crate::read::{FileScan, Input};
use crate::run::Batches;
pub(crate) use file::ParquetFile;
pub(crate) use pruning::Pruning;

pub(crate) async fn read(input: Input, mut scan: FileScan) -> Result<Batches> {
    let file = ParquetFile::open(input).await?;
    scan.columns = file.locate(scan.columns, &scan.scan.reading.options)?;
    let row_groups = scan.tests.pruning.apply(&file, &scan.columns, file.row_groups());
    let groups = Arc::new(RowGroups { roots: scan.stored(), scan, file });
    Ok(stream::iter(row_groups).then(move |row_group| groups.clone().read(row_group)).try_flatten().boxed())
}

struct RowGroups {
    scan: FileScan,
    file: ParquetFile,
    /// The file's columns that are read.
    roots: Vec<usize>,
}

impl RowGroups {
    async fn read(self: Arc<Self>, row_group: usize) -> Result<Batches> {
        let (mut readers, rows) =
            self.file.fetch(row_group, &self.roots).await.map_err(|error| self.file.damaged(&error))?;
        let first_row = self.file.first_row(row_group);
        let batch = move |first: u32| {
            self.scan.select(first..rows.min(first.saturating_add(BATCH_ROWS as u32)), first_row, |root, rows| {
                let stored = readers.get_mut(&root).map(|reader| reader.read(rows)).transpose();
                stored.map_err(|error| self.file.damaged(&error))
            })
        };
        Ok(stream::iter((0..rows).step_by(BATCH_ROWS)).map(batch).boxed())
    }
}
