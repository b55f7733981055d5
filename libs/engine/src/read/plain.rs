//! Text files, a line to a row, and binary files, a file to a row.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryArray, RecordBatch};
use datafusion::error::Result;
use ferro_functions::SparkType;
use ferro_functions::formats::strings;
use futures::{StreamExt, TryStreamExt, stream};

use super::failure::unreadable;
use super::{Framing, Input};
use crate::batch::{BATCH_ROWS, assemble, positional};
use crate::run::Batches;
use crate::source::Reading;
use crate::storage::Location;

/// A column of bytes gets the lines as they are.
pub(super) fn text(input: Input, reading: &Reading, is_wanted: bool) -> Result<Batches> {
    let (framing, range, path) = (Framing::of(reading)?, input.listed.bytes.clone(), input.path().clone());
    if !is_wanted || reading.data.iter().any(|column| column.data_type == SparkType::Binary) {
        let blocks = framing.blocks(&input, range)?;
        let convert = move |block: Vec<u8>| {
            let lines: Vec<_> = framing.terminator.records(&block).into_iter().map(|span| &block[span]).collect();
            in_batches(&lines, 1, |lines| batch(is_wanted.then(|| binary(lines, &path)).transpose()?, lines.len()))
        };
        return Ok(blocks.map_ok(convert).try_flatten().boxed());
    }
    let convert = |lines: &[&str]| batch(Some(strings(lines.iter().copied().map(Some))?), lines.len());
    Ok(framing
        .lines(&input, range)?
        .map_ok(move |lines| in_batches(&lines.records(), 1, convert))
        .try_flatten()
        .boxed())
}

pub(super) fn contents(input: Input, is_wanted: bool) -> Batches {
    let read = async move {
        if !is_wanted {
            return batch(None, 1);
        }
        check_size(input.listed.size, input.path())?;
        batch(Some(binary(&[&input.all().await?], input.path())?), 1)
    };
    stream::once(read).boxed()
}

/// Converts records in batches of even size, which are shorter where the rows have many columns.
pub(super) fn in_batches<T>(
    records: &[T],
    columns: usize,
    convert: impl FnMut(&[T]) -> Result<RecordBatch>,
) -> Batches {
    const BATCH_CELLS: usize = 1 << 20;
    let batches = records.len().div_ceil((BATCH_CELLS / columns.max(1)).clamp(1, BATCH_ROWS));
    stream::iter(records.chunks(records.len().div_ceil(batches.max(1)).max(1)).map(convert).collect::<Vec<_>>()).boxed()
}

fn binary(values: &[&[u8]], path: &Location) -> Result<ArrayRef> {
    check_size(values.iter().map(|value| value.len() as u64).sum(), path)?;
    Ok(Arc::new(BinaryArray::from_iter_values(values)))
}

fn check_size(bytes: u64, path: &Location) -> Result<()> {
    let too_long = || unreadable(path, "NO_HINT", format_args!("A value of {bytes} bytes is over the limit of 2 GiB."));
    Ok(i32::try_from(bytes).map(drop).map_err(|_| too_long())?)
}

fn batch(column: Option<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    assemble(&positional(column.iter().map(|column| column.data_type().clone())), Vec::from_iter(column), rows)
}
