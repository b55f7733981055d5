//! Writes a task's rows to files, and gives a row for each file.
//!
//! The first few partitions to turn up are written as their rows come. The rows of the others are sorted, spilling if
//! they must, and written one partition at a time. Either way a partition gets one series of files, in the rows' order.

use std::iter::once;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryArray, RecordBatch, UInt32Array, UInt64Array};
use arrow::compute::{take, take_record_batch};
use arrow::datatypes::{DataType, SchemaRef, UInt32Type};
use datafusion::common::internal_datafusion_err;
use datafusion::error::Result;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion::physical_plan::sorts::sort::SortExec;
use futures::channel::mpsc::{Receiver, Sender, channel};
use futures::future::try_join;
use futures::{SinkExt, StreamExt, TryStreamExt, stream};
use itertools::Itertools;

use super::{Batches, Task, execute, streams};
use crate::batch::{assemble, column_name, compact, positional, types};
use crate::plan::encode;
use crate::write::{Files, Folders, Job};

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
        if task.partition == 0 {
            files.write(&folder, &RecordBatch::new_empty(schema.clone())).await?;
        }
        while let Some(batch) = input.try_next().await? {
            files.write(&folder, &batch).await?;
        }
    }
    let staged: Vec<_> = files.finish().await?.iter().map(encode).try_collect()?;
    assemble(schema, vec![Arc::new(BinaryArray::from_iter_values(&staged))], staged.len())
}

async fn write_partitions(job: &Job, input: Batches, files: &mut Files<'_>, task: &Task) -> Result<()> {
    let (width, mut folders) = (job.write.columns.len(), Folders::new(&job.write)?);
    let (overflow, unsorted) = channel(0);
    let mut sorted = stream::once(sort(unsorted, width, task.clone())).try_flatten().boxed();
    let ((), mut next) = try_join(route(input, width, &mut folders, files, overflow), sorted.try_next()).await?;
    while let Some(batch) = next {
        let (rows, mut start) = (batch.project(&(0..width).collect_vec())?, 0);
        let numbers = batch.column(width).as_primitive::<UInt32Type>().values();
        let runs = numbers.iter().copied().dedup_with_count().collect_vec();
        for (count, number) in runs {
            let folder = &folders.paths[number as usize];
            if !files.is_open(folder) {
                files.close_all().await?;
            }
            files.write(folder, &rows.slice(start, count)).await?;
            start += count;
        }
        next = sorted.try_next().await?;
    }
    Ok(())
}

/// Writes the rows of the folders that can be open together, and sends the others on with their folder and place.
async fn route(
    mut input: Batches,
    width: usize,
    folders: &mut Folders<'_>,
    files: &mut Files<'_>,
    mut overflow: Sender<RecordBatch>,
) -> Result<()> {
    let (data_columns, mut open, mut is_full, mut sent) = ((0..width).collect_vec(), 0, false, 0);
    while let Some(batch) = input.try_next().await? {
        let (numbers, batch) = (folders.assign(&batch.columns()[width..])?, batch.project(&data_columns)?);
        while !is_full && open < folders.paths.len() {
            is_full = !files.admits(open);
            open += usize::from(!is_full);
        }
        let mut rows = vec![Vec::new(); open + 1];
        (0..).zip(&numbers).for_each(|(row, &number): (u32, _)| rows[open.min(number as usize)].push(row));
        for (number, rows) in rows.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            let (rows, is_all) = (UInt32Array::from(rows), |rows: &UInt32Array| rows.len() == batch.num_rows());
            let picked = if is_all(&rows) { batch.clone() } else { take_record_batch(&batch, &rows)? };
            if number < open {
                files.write(&folders.paths[number], &picked).await?;
                continue;
            }
            let places: ArrayRef = Arc::new(UInt64Array::from_iter_values(sent..sent + rows.len() as u64));
            let keys = [take(&UInt32Array::from(numbers.clone()), &rows, None)?, places];
            let schema = positional(types(picked.schema_ref()).chain([DataType::UInt32, DataType::UInt64]));
            let keyed = assemble(&schema, [picked.columns(), &keys].concat(), rows.len())?;
            sent += rows.len() as u64;
            // A sort that takes no more has failed, and its error is the task's.
            let _ = overflow.send(compact(&keyed)?).await;
        }
    }
    files.close_all().await
}

/// By the two columns that follow the first `width`.
async fn sort(mut batches: Receiver<RecordBatch>, width: usize, task: Task) -> Result<Batches> {
    let Some(first) = batches.next().await else { return Ok(stream::empty().boxed()) };
    let key = |index| PhysicalSortExpr::new_default(Arc::new(Column::new(&column_name(index), index)));
    let order = LexOrdering::new([key(width), key(width + 1)]).ok_or_else(|| internal_datafusion_err!("no keys"))?;
    let schema = first.schema();
    let input = streams::as_plan(schema.clone(), stream::iter(once(first)).chain(batches).map(Ok).boxed())?;
    execute(&SortExec::new(order, input), schema, &task)
}
