//! Reads Parquet.
//!
//! A scan skips row groups by their statistics. Within a row group, each test decodes its columns for the rows
//! that passed the tests before it, and the other columns are decoded for the rows that pass them all.

mod columns;
mod decode;
mod file;
mod pruning;
mod row_tests;

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;

use crate::batch::BATCH_ROWS;
use crate::plan::{FileRange, Scan};
use crate::run::{self, Batches, Task};
use crate::source::listed::unreadable;
use columns::FileColumns;
pub(crate) use file::ParquetFile;
pub(crate) use row_tests::RowTests;

pub(crate) fn scan(scan: &Scan, schema: SchemaRef, files: &[FileRange], task: &Task) -> Batches {
    let (scan, task) = (Arc::new(scan.clone()), task.clone());
    let open = move |range| scan_file(scan.clone(), schema.clone(), range, task.clone());
    run::coalesce(stream::iter(files.to_vec()).then(open).try_flatten().boxed())
}

async fn scan_file(scan: Arc<Scan>, schema: SchemaRef, range: FileRange, task: Task) -> Result<Batches> {
    let tests = scan.tests.get_or_try_init(|| async { RowTests::new(&scan, &task).await.map(Arc::new) }).await?.clone();
    let file = ParquetFile::open(&range, &task.storage, &task.context.runtime_env()).await?;
    let columns = FileColumns::new(&scan.columns, &file)?;
    let row_groups = tests.pruning.apply(&file, &columns, file.row_groups(&range.bytes));
    let roots = tests.columns().chain(scan.output.iter().copied()).filter_map(|column| columns.position(column));
    let roots = roots.sorted().dedup().collect();
    let scan = Arc::new(FileScan { scan, schema, tests, file, columns, roots, task });
    Ok(stream::iter(row_groups).then(move |row_group| scan.clone().read(row_group)).try_flatten().boxed())
}

struct FileScan {
    scan: Arc<Scan>,
    schema: SchemaRef,
    tests: Arc<RowTests>,
    file: ParquetFile,
    columns: FileColumns,
    /// The file's columns that are read.
    roots: Vec<usize>,
    task: Task,
}

impl FileScan {
    async fn read(self: Arc<Self>, row_group: usize) -> Result<Batches> {
        let fetched = self.file.fetch(row_group, &self.roots, &self.task.meter).await;
        let (mut readers, rows) = fetched.map_err(|error| unreadable(&self.file.path, "NO_HINT", error))?;
        let batch = move |first: u32| {
            let read = |column, rows: &[u32]| {
                let reader = self.columns.position(column).and_then(|root| readers.get_mut(&root));
                let stored = reader.map(|reader| reader.read(rows)).transpose();
                let stored = stored.map_err(|error| unreadable(&self.file.path, "NO_HINT", error))?;
                self.columns.conform(column, stored, rows.len())
            };
            let rows = (first..rows.min(first.saturating_add(BATCH_ROWS as u32))).collect();
            self.tests.select(rows, &self.scan.output, &self.schema, read)
        };
        Ok(stream::iter((0..rows).step_by(BATCH_ROWS)).map(batch).boxed())
    }
}
