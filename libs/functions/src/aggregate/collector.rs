//! Aggregates that need all the values of a group. They are kept as they came, and sorted into groups at the end.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListArray, UInt32Array, new_empty_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{concat, filter, take};
use arrow::datatypes::{DataType, Field};
use datafusion::common::{Result, resources_err};
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use itertools::Itertools;

use super::adapters::{Grouped, counted_rows, one_group_each};
use super::summary::{Summary, distinct};
use crate::window::Frames;

/// Values that cannot matter are dropped whenever the number held has doubled, from this many on.
const FIRST_PRUNING: usize = 1 << 16;
/// How many values the frames that are summarized together may have.
const VALUES_AT_ONCE: usize = 1 << 20;

pub(super) struct Collector {
    summary: Summary,
    is_distinct: bool,
    input: DataType,
    chunks: Vec<ArrayRef>,
    chunk_bytes: usize,
    /// The group of each value in `chunks`.
    groups: Vec<u32>,
    /// How many values each group has.
    counts: Vec<usize>,
    next_pruning: usize,
}

pub(super) fn lists(lengths: impl IntoIterator<Item = usize>, values: ArrayRef) -> Result<ListArray> {
    if i32::try_from(values.len()).is_err() {
        return resources_err!("An aggregate collects more than {} values in one task", i32::MAX);
    }
    let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
    Ok(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), values, None)?)
}

/// The rows of each list among the values.
pub(super) fn ranges(lists: &ListArray) -> impl Iterator<Item = std::ops::Range<usize>> {
    lists.offsets().windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
}

impl Collector {
    pub fn boxed(summary: Summary, is_distinct: bool, input: &DataType) -> Box<dyn Grouped> {
        let (chunks, chunk_bytes, groups, counts) = Default::default();
        let input = input.clone();
        Box::new(Self { summary, is_distinct, input, chunks, chunk_bytes, groups, counts, next_pruning: FIRST_PRUNING })
    }

    fn push(&mut self, values: ArrayRef, groups: impl Iterator<Item = usize>) {
        for group in groups {
            self.groups.push(group as u32);
            self.counts[group] += 1;
        }
        self.chunk_bytes += values.to_data().get_slice_memory_size().unwrap_or_default();
        self.chunks.push(values);
    }

    fn push_lists(&mut self, lists: &ListArray, groups: impl Iterator<Item = usize>) {
        let (first, last) = (lists.offsets()[0] as usize, lists.offsets()[lists.len()] as usize);
        let groups = ranges(lists).zip(groups).flat_map(|(rows, group)| rows.map(move |_| group));
        self.push(lists.values().slice(first, last - first), groups);
    }

    /// Removes groups, and returns the values of each that matter, in the order in which they came.
    fn emit(&mut self, emit_to: EmitTo) -> Result<ListArray> {
        self.chunks.push(new_empty_array(&self.input));
        let mut values = concat(&self.chunks.iter().map(AsRef::as_ref).collect_vec())?;
        let groups = std::mem::take(&mut self.groups);
        (self.chunks, self.chunk_bytes) = Default::default();
        if !groups.is_sorted() {
            let start = |before: &mut usize, count: &usize| Some(std::mem::replace(before, *before + count));
            let (mut next, mut order) = (self.counts.iter().scan(0, start).collect_vec(), vec![0; groups.len()]);
            for (row, &group) in groups.iter().enumerate() {
                order[next[group as usize]] = row as u32;
                next[group as usize] += 1;
            }
            values = take(&values, &UInt32Array::from(order), None)?;
        }
        let all = lists(self.counts.iter().copied(), values)?;
        let emitted = emit_to.take_needed(&mut self.counts).len();
        self.counts.fill(0);
        if !self.counts.is_empty() {
            self.push_lists(&all.slice(emitted, all.len() - emitted), 0..);
        }
        let emitted = lists(
            ranges(&all).take(emitted).map(|rows| rows.len()),
            all.values().slice(0, all.offsets()[emitted] as usize),
        )?;
        self.summary.prune(if self.is_distinct { distinct(&emitted)? } else { emitted })
    }

    fn prune(&mut self) -> Result<()> {
        if (self.is_distinct || self.summary.prunes())
            && self.groups.len() >= self.next_pruning.max(2 * self.counts.len())
        {
            let kept = self.emit(EmitTo::All)?;
            self.counts.resize(kept.len(), 0);
            self.push_lists(&kept, 0..);
            self.next_pruning = FIRST_PRUNING.max(2 * self.groups.len());
        }
        Ok(())
    }
}

impl Grouped for Collector {
    fn over(&mut self, input: &ArrayRef, counted: Option<&NullBuffer>, frames: &Frames) -> Result<ArrayRef> {
        if let Some(results) = self.summary.sliding(input, counted, frames)? {
            return Ok(results);
        }
        // Neighbours often share their frame, which is then summarized once.
        let (mut results, mut places, mut rows, mut groups) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut runs = frames.iter().dedup_with_count().enumerate().peekable();
        while let Some((place, (sharers, frame))) = runs.next() {
            places.extend(std::iter::repeat_n(place as u32, sharers));
            rows.extend(
                frame.clone().filter(|&row| counted.is_none_or(|rows| rows.is_valid(row))).map(|row| row as u32),
            );
            groups.resize(rows.len(), self.counts.len());
            self.counts.push(0);
            if rows.len() >= VALUES_AT_ONCE || runs.peek().is_none() {
                self.push(take(input, &UInt32Array::from(std::mem::take(&mut rows)), None)?, groups.drain(..));
                results.push(self.evaluate(EmitTo::All)?);
            }
        }
        let results = concat(&results.iter().map(AsRef::as_ref).collect_vec())?;
        Ok(take(&results, &UInt32Array::from(places), None)?)
    }
}

impl GroupsAccumulator for Collector {
    fn update_batch(
        &mut self,
        input: &[ArrayRef],
        groups: &[usize],
        passing: Option<&BooleanArray>,
        total: usize,
    ) -> Result<()> {
        self.counts.resize(total, 0);
        match counted_rows(&input[0], passing) {
            None => self.push(input[0].clone(), groups.iter().copied()),
            Some(rows) => {
                let values = filter(&input[0], &rows.inner().clone().into())?;
                self.push(values, rows.valid_indices().map(|row| groups[row]));
            }
        }
        self.prune()
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total: usize) -> Result<()> {
        self.counts.resize(total, 0);
        self.push_lists(states[0].as_list(), groups.iter().copied());
        self.prune()
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(self.emit(emit_to)?)])
    }

    fn convert_to_state(&self, input: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        one_group_each(Self::boxed(Summary::Values, false, &self.input), input, filter)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let lists = self.emit(emit_to)?;
        self.summary.of(&lists)
    }

    fn size(&self) -> usize {
        self.chunk_bytes + self.groups.capacity() * size_of::<u32>() + self.counts.capacity() * size_of::<usize>()
    }
}
