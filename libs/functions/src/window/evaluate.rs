//! Computes a call for whole partitions.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, Int32Array, Int64Array};
use arrow::array::{UInt64Array, make_comparator};
use arrow::buffer::NullBuffer;
use arrow::compute::kernels::zip::zip;
use arrow::compute::{SortOptions, cast, is_not_null, take};
use arrow::datatypes::DataType;

use super::call::{Operation, WindowCall};
use super::{Frames, Partitions, fold};
use crate::Result;
use crate::aggregate::{counted_rows, passing_rows};
use crate::kernel::values;

impl WindowCall {
    pub fn evaluate(&self, args: &[ArrayRef], rows: &Partitions) -> Result<ArrayRef> {
        let integers = |values: Vec<i32>| Arc::new(Int32Array::from(values)) as ArrayRef;
        let shares = |values: Vec<f64>| Arc::new(Float64Array::from(values)) as ArrayRef;
        let filter = self.is_filtered.then(|| args[1].as_boolean());
        let frames = || rows.frames(self.edges, &args[1 + usize::from(self.is_filtered)..]);
        let counted = || counted_rows(&args[0], filter);
        Ok(match &self.operation {
            Operation::RowNumber => integers(rows.map(|row, _, all| (row - all.start + 1) as i32)),
            Operation::Rank => integers(rows.map(|_, peers, all| (peers.start - all.start + 1) as i32)),
            Operation::DenseRank => {
                let mut rank = 0;
                integers(rows.map(|row, peers, all| {
                    rank = if row == all.start { 1 } else { rank + i32::from(row == peers.start) };
                    rank
                }))
            }
            Operation::PercentRank => {
                shares(rows.map(|_, peers, all| (peers.start - all.start) as f64 / (all.len() - 1).max(1) as f64))
            }
            Operation::CumulativeShare => {
                shares(rows.map(|_, peers, all| (peers.end - all.start) as f64 / all.len() as f64))
            }
            Operation::Tile(tiles) => integers(rows.map(|row, _, all| tile(row - all.start, all.len(), *tiles))),
            &Operation::Shift { offset, ignore_nulls } => shift(args, rows, offset, ignore_nulls && offset != 0)?,
            &Operation::Nth { skipped, from_end, ignore_nulls } => {
                let counted = Counted::new(if ignore_nulls { counted() } else { passing_rows(filter) });
                let nth = |frame: std::ops::Range<usize>| {
                    let mut places = counted.before(frame.start)..counted.before(frame.end);
                    let place = if from_end { places.nth_back(skipped) } else { places.nth(skipped) };
                    place.map(|place| counted.row(place) as u64)
                };
                take(&args[0], &frames()?.into_iter().map(nth).collect::<UInt64Array>(), None)?
            }
            Operation::Count => {
                let counted = Counted::new(counted());
                let counts = frames()?.into_iter().map(|frame| counted.before(frame.end) - counted.before(frame.start));
                Arc::new(Int64Array::from_iter_values(counts.map(|count| count as i64)))
            }
            &Operation::Extreme { largest } => {
                take(&args[0], &extreme_rows(&args[0], counted().as_ref(), &frames()?, largest)?, None)?
            }
            Operation::Feed(row) => super::feed::of(&args[0], row, &frames()?)?,
            Operation::BitAnd => bits(&args[0], counted(), &frames()?, |a, b| a & b)?,
            Operation::BitOr => bits(&args[0], counted(), &frames()?, |a, b| a | b)?,
            Operation::BitXor => bits(&args[0], counted(), &frames()?, |a, b| a ^ b)?,
            Operation::Aggregate { aggregate, is_distinct } => aggregate
                .grouped_as(args[0].data_type(), *is_distinct)
                .over(&args[0], counted().as_ref(), &frames()?)?,
        })
    }
}

/// The first tiles get one row more than the others.
fn tile(position: usize, rows: usize, tiles: usize) -> i32 {
    let (size, larger) = (rows / tiles, rows % tiles);
    let tile = if position < larger * (size + 1) { position / (size + 1) } else { (position - larger) / size };
    tile as i32 + 1
}

/// Numbers the rows that count. Without a mask all do.
struct Counted(Option<(Vec<usize>, Vec<usize>)>);

impl Counted {
    fn new(mask: Option<NullBuffer>) -> Self {
        Self(mask.map(|mask| {
            let mut before = vec![0; mask.len() + 1];
            (0..mask.len()).for_each(|row| before[row + 1] = before[row] + usize::from(mask.is_valid(row)));
            (before, mask.valid_indices().collect())
        }))
    }

    fn before(&self, row: usize) -> usize {
        self.0.as_ref().map_or(row, |(before, _)| before[row])
    }

    fn row(&self, place: usize) -> usize {
        self.0.as_ref().map_or(place, |(_, rows)| rows[place])
    }
}

fn shift(args: &[ArrayRef], rows: &Partitions, offset: i64, ignore_nulls: bool) -> Result<ArrayRef> {
    let counted = Counted::new(args[0].logical_nulls().filter(|_| ignore_nulls));
    let sources = UInt64Array::from(rows.map(|row, _, all| {
        let own = if offset > 0 { counted.before(row + 1) as i64 - 1 } else { counted.before(row) as i64 };
        let places = counted.before(all.start)..counted.before(all.end);
        let place = usize::try_from(own + offset).ok().filter(|place| places.contains(place));
        place.map(|place| counted.row(place) as u64)
    }));
    let (shifted, default) = (take(&args[0], &sources, None)?, &args[1]);
    if default.logical_null_count() == default.len() {
        return Ok(shifted);
    }
    Ok(zip(&is_not_null(&sources)?, &shifted, default)?)
}

/// The row with each frame's largest or smallest key; of several, the last.
pub(crate) fn extreme_rows(
    keys: &ArrayRef,
    counted: Option<&NullBuffer>,
    frames: &Frames,
    largest: bool,
) -> Result<UInt64Array> {
    let compare = make_comparator(keys, keys, SortOptions::new(largest, true))?;
    // The rows that no later one has beaten, best first.
    let (mut unbeaten, mut end) = (VecDeque::new(), 0);
    let best = |frame: &std::ops::Range<usize>| {
        for row in (end..frame.end).filter(|&row| counted.is_none_or(|rows| rows.is_valid(row))) {
            while unbeaten.back().is_some_and(|&earlier| earlier < frame.start || compare(row, earlier).is_le()) {
                unbeaten.pop_back();
            }
            unbeaten.push_back(row);
        }
        end = frame.end;
        while unbeaten.front().is_some_and(|&row| row < frame.start) {
            unbeaten.pop_front();
        }
        unbeaten.front().map(|&row| row as u64)
    };
    Ok(frames.iter().map(best).collect())
}

fn bits(input: &ArrayRef, counted: Option<NullBuffer>, frames: &Frames, op: fn(i64, i64) -> i64) -> Result<ArrayRef> {
    let (longs, mut results) = (values::<i64>(&cast(input, &DataType::Int64)?)?, Vec::new());
    let merge = |a: &Option<i64>, b: &Option<i64>| a.iter().chain(b).copied().reduce(op);
    let value = |row| counted.as_ref().is_none_or(|rows| rows.is_valid(row)).then(|| longs[row]);
    fold(frames, 0, None, |bits, row| *bits = merge(bits, &value(row)), merge, |bits| results.push(*bits));
    Ok(cast(&Int64Array::from(results), input.data_type())?)
}
