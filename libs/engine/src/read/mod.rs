//! Reads a task's share of a table's files.
//!
//! ```text
//! FileRange ─> Input ─┬─> parquet ──────────────────────────┬─> FileColumns ─> the scan's tests
//!                     └─> Blocks ─> Lines ─> csv, json, text ┘   conversions, partition values, facts
//! ```

mod avro;
mod blocks;
mod codec;
mod columns;
pub(crate) mod csv;
mod evolve;
mod failure;
mod frames;
mod input;
mod json;
mod lines;
mod plain;
mod row_tests;
pub(crate) mod survey;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, StructArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use ferro_functions::SparkError;
use futures::{StreamExt, TryStreamExt, future, stream};
use itertools::Itertools;

use crate::batch::{assemble, positional};
use crate::parquet;
use crate::plan::{FileRange, Scan};
use crate::run::{self, Batches, Task};
use crate::source::{Format, Reading};
pub(crate) use avro::avro_columns;
pub(crate) use codec::Codec;
pub(crate) use columns::FileColumns;
pub(crate) use evolve::Rebase;
pub(crate) use failure::{Tolerance, corrupt};
pub(crate) use frames::frames;
pub(crate) use input::{Input, begin};
pub(crate) use lines::Framing;
pub(crate) use row_tests::RowTests;

/// How many files on an object store a task asks for before it needs them, if they are small.
const FILES_AHEAD: u64 = 32;
const BYTES_AHEAD: u64 = 32 << 20;

/// One task's scan of one file.
pub(crate) struct FileScan {
    pub scan: Arc<Scan>,
    schema: SchemaRef,
    pub tests: Arc<RowTests>,
    pub columns: FileColumns,
}

pub(crate) fn scan(scan: &Scan, schema: SchemaRef, files: &[FileRange], task: &Task) -> Batches {
    let task = Task { storage: task.storage.with(&scan.reading.storage), ..task.clone() };
    let (shared, task) = (Arc::new(scan.clone()), Arc::new(task));
    let tolerance = Tolerance::of(&scan.reading.options);
    let ahead = files_ahead(files);
    let opened = stream::iter(files.to_vec())
        .map(move |range| begin(ahead > 1, open(shared.clone(), schema.clone(), range, task.clone())))
        .buffered(ahead);
    let batches = opened.flat_map(move |opened| {
        let batches = stream::once(future::ready(opened)).try_flatten();
        batches.take_while(move |batch| future::ready(!batch.as_ref().is_err_and(|error| tolerance.forgives(error))))
    });
    run::coalesce(if scan.reading.survey.is_some() { survey::distinct(batches.boxed()) } else { batches.boxed() })
}

async fn open(scan: Arc<Scan>, schema: SchemaRef, range: FileRange, task: Arc<Task>) -> Result<Batches> {
    let tests = scan.tests.get_or_try_init(|| async { RowTests::new(&scan, &task).await.map(Arc::new) }).await?.clone();
    let (columns, reading) = (FileColumns::new(&scan, &range), scan.reading.clone());
    if tests.rule_out(&columns) {
        return Ok(stream::empty().boxed());
    }
    let input = Input::open(range, &task.storage, task.meter.clone()).await?;
    if reading.survey.is_some() {
        return Ok(survey::file(input, reading, schema));
    }
    let mut scan = FileScan { scan, schema, tests, columns };
    let batches = match reading.format {
        Format::Parquet => return parquet::read(input, scan, &task).await,
        Format::Avro => {
            let file = avro::AvroFile::open(input, &reading.options).await?;
            scan.columns = scan.columns.in_file(&file.schema(), file.path(), |_| file.rebase)?;
            file.read(scan.stored())
        }
        Format::Csv => csv::read(input, reading, scan.stored())?,
        Format::Json => json::read(input, &reading, &scan.stored())?,
        Format::Text => plain::text(input, &reading, !scan.stored().is_empty())?,
        Format::Binary => plain::contents(input, !scan.stored().is_empty()),
    };
    let stored = scan.stored();
    Ok(run::map(batches, move |batch| {
        scan.select(0..batch.num_rows() as u32, 0, |position, rows| {
            let Ok(column) = stored.binary_search(&position).map(|index| batch.column(index)) else { return Ok(None) };
            let some = || take(column, &UInt32Array::from(rows.to_vec()), None);
            Ok(Some(if rows.len() == column.len() { column.clone() } else { some()? }))
        })
    }))
}

impl FileScan {
    /// The positions of the stored columns that are needed, in ascending order.
    pub fn stored(&self) -> Vec<usize> {
        let needed = self.tests.columns().chain(self.scan.output.iter().copied());
        needed.filter_map(|column| self.columns.position(column)).sorted().dedup().collect()
    }

    /// Those of `rows` that pass the tests. They count from the file's `first_row`, and `decode` gives a stored column
    /// for some of them.
    pub fn select(
        &self,
        rows: Range<u32>,
        first_row: i64,
        mut decode: impl FnMut(usize, &[u32]) -> Result<Option<ArrayRef>>,
    ) -> Result<RecordBatch> {
        self.tests.select(rows.collect(), &self.scan.output, &self.schema, |column, rows| {
            let stored = self.columns.position(column).map(|position| decode(position, rows)).transpose()?;
            self.columns.conform(column, stored.flatten(), rows, first_row)
        })
    }
}

impl Reading {
    /// Whether tasks can share a file, each reading some of its bytes.
    pub fn can_split(&self) -> Result<impl Fn(&FileRange) -> bool + use<>, SparkError> {
        let (is_framed, can_split) = match self.format {
            Format::Parquet | Format::Avro => (true, self.survey.is_none()),
            Format::Binary => (true, false),
            Format::Csv | Format::Json | Format::Text => (false, Framing::of(self)?.can_split()),
        };
        Ok(move |file: &FileRange| can_split && (is_framed || Codec::of(&file.path).is_none()))
    }
}

fn as_batch(rows: StructArray) -> Result<RecordBatch> {
    let count = rows.len();
    let (fields, columns, _) = rows.into_parts();
    assemble(&positional(fields.iter().map(|field| field.data_type().clone())), columns, count)
}

fn files_ahead(files: &[FileRange]) -> usize {
    if files.iter().all(|file| file.path.local_path().is_some()) {
        return 1;
    }
    let largest = files.iter().map(|file| file.bytes.end - file.bytes.start).max().unwrap_or(0);
    (BYTES_AHEAD / largest.max(1)).clamp(2, FILES_AHEAD) as usize
}
