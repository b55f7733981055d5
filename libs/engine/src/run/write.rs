//! Writes a task's rows to files, and gives a row for each file.
//!
//! While the partitions are few, rows are written as they come. Once they are too many, the rest are sorted, spilling
//! if they must, and written one partition at a time. Either way a partition gets one series of files,
//! in the rows' order.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryArray, RecordBatch, UInt32Array};
use arrow::compute::take_record_batch;
use arrow::datatypes::{DataType, SchemaRef, UInt32Type};

use datafusion::error::Result;

use ferro_functions::StructField;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use parking_lot::Mutex;

use super::{Batches, Task, sort, streams};
use crate::batch::{assemble, positional};
use crate::plan::{Direction, Expressions, SortOrder, encode};
use crate::write::{Files, Folders, FormatKind, Job};

/// Without a job, the rows are computed and dropped.
pub(super) fn open(job: Option<&Job>, input: Batches, schema: SchemaRef, task: &Task) -> Batches {
    let Some(job) = job.cloned() else { return input.try_filter(|_| std::future::ready(false)).boxed() };
    let task = task.clone();
    stream::once(async move { write(&job, input, &schema, &task).await }).boxed()
}

async fn write(job: &Job, input: Batches, schema: &SchemaRef, task: &Task) -> Result<RecordBatch> {
    let mut input = input.try_filter(|batch| std::future::ready(batch.num_rows() > 0)).fuse();
    let first = input.try_next().await?;
    let mut files = Files::new(job, first.as_ref(), task)?;
    let mut input = stream::iter(first.map(Ok)).chain(input).boxed();
    if job.write.has_dynamic_partitions() {
        write_partitions(job, input, &mut files, task).await?;
    } else {
        let folder = job.write.static_folder();
        // So that even an empty result has a file to tell its columns.
        if task.partition == 0 || job.write.format.kind == FormatKind::Frames {
            files.write(&folder, &RecordBatch::new_empty(schema.clone())).await?;
        }
        while let Some(batch) = input.try_next().await? {
            files.write(&folder, &batch).await?;
        }
    }
    let staged: Vec<_> = files.finish().await?.iter().map(encode).try_collect()?;
    assemble(schema, vec![Arc::new(BinaryArray::from_iter_values(&staged))], staged.len())
}

async fn write_partitions(job: &Job, mut input: Batches, files: &mut Files<'_>, task: &Task) -> Result<()> {
    let (width, mut folders) = (job.write.columns.len(), Folders::new(&job.write)?);
    let data_columns = (0..width).collect_vec();
    while let Some(batch) = input.try_next().await? {
        let numbers = folders.assign(&batch.columns()[width..])?;
        if !files.has_room_for(folders.paths.len()) {
            files.flush_all().await?;
            return write_sorted(job, stream::iter([Ok(batch)]).chain(input).boxed(), folders, files, task).await;
        }
        let (batch, mut rows) = (batch.project(&data_columns)?, vec![Vec::new(); folders.paths.len()]);
        (0..).zip(numbers).for_each(|(row, number): (u32, _)| rows[number as usize].push(row));
        for (folder, rows) in folders.paths.iter().zip(rows) {
            match rows.len() {
                0 => {}
                all if all == batch.num_rows() => files.write(folder, &batch).await?,
                _ => files.write(folder, &take_record_batch(&batch, &UInt32Array::from(rows))?).await?,
            }
        }
    }
    Ok(())
}

/// The folders that are open have the lowest numbers, so they come first.
async fn write_sorted(job: &Job, input: Batches, folders: Folders, files: &mut Files<'_>, task: &Task) -> Result<()> {
    let width = job.write.columns.len();
    let (folders, data_columns) = (Arc::new(Mutex::new(folders)), (0..width).collect_vec());
    let mut sorted = sort_by_folder(input, &job.write.columns, folders.clone(), task)?;
    while let Some(batch) = sorted.try_next().await? {
        let (rows, mut start) = (batch.project(&data_columns)?, 0);
        let numbers = batch.column(width).as_primitive::<UInt32Type>().values();
        for (count, number) in numbers.iter().copied().dedup_with_count().collect_vec() {
            let folder = folders.lock().paths[number as usize].clone();
            if !files.is_open(&folder) {
                files.close_all().await?;
            }
            files.write(&folder, &rows.slice(start, count)).await?;
            start += count;
        }
    }
    Ok(())
}

/// Gives the data columns, and after them each row's folder.
fn sort_by_folder(
    input: Batches,
    columns: &[StructField],
    folders: Arc<Mutex<Folders>>,
    task: &Task,
) -> Result<Batches> {
    let types = columns.iter().map(|column| column.data_type.to_arrow()).chain([DataType::UInt32]);
    let (width, schema) = (columns.len(), positional(types));
    let order = SortOrder { keys: Expressions::columns(&schema, [width]), directions: vec![Direction::default()] };
    let keyed = streams::map(input, move |batch| {
        let ((data, keys), rows) = (batch.columns().split_at(width), batch.num_rows());
        let numbers: ArrayRef = Arc::new(UInt32Array::from(folders.lock().assign(keys)?));
        assemble(&schema, [data, &[numbers]].concat(), rows)
    });
    sort::open(&order, keyed, task)
}
