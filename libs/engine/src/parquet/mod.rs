//! Reads Parquet.
//!
//! A scan skips row groups by their statistics. Within a row group, a test that drops most rows runs inside the
//! decoder, so that the other columns are decoded for the surviving rows alone; the other tests run on whole batches.

mod columns;
mod file;
mod pruning;
mod row_tests;

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::error::{DataFusionError, Result};
use datafusion::parquet::arrow::arrow_reader::RowFilter;
use futures::{StreamExt, TryStreamExt, stream};

use crate::plan::{FileRange, Scan};
use crate::run::{self, Batches, Task};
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
    let file = Arc::new(ParquetFile::open(&range, &task.storage, &task.context.runtime_env()).await?);
    let columns = Arc::new(FileColumns::new(&scan.columns, &file)?);
    let row_groups = tests.pruning.apply(&file, &columns, file.row_groups(&range.bytes));
    let read = move |row_group: usize| {
        let (early, late) = tests.divide(&columns);
        let decoded = columns.subset(late.iter().flat_map(|test| &test.columns).chain(&scan.output).copied());
        let early = early.iter().map(|test| test.in_decoder(&columns)).collect();
        let batches = file.read(row_group, decoded.mask.clone(), RowFilter::new(early), &task.meter)?;
        let (scan, schema) = (scan.clone(), schema.clone());
        let finish = move |batch| row_tests::apply(&late, &decoded, decoded.conform(&batch)?, &scan.output, &schema);
        Ok::<_, DataFusionError>(run::map(batches, finish))
    };
    Ok(stream::iter(row_groups).map(read).try_flatten().boxed())
}
