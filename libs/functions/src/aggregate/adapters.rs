//! Each aggregate is written once, for many groups. These make it serve a single group, and windows.

use std::fmt;

use arrow::array::{Array, ArrayRef, BooleanArray, new_empty_array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};
use parking_lot::Mutex;

use crate::window::Frames;

/// Frames of up to this many rows add floating-point numbers in Spark's order.
pub(super) const FLOATS_IN_ORDER: usize = 1_000;

pub(crate) trait Grouped: GroupsAccumulator {
    /// The result for each frame, of the rows that count. It must have no groups.
    fn over(&mut self, input: &ArrayRef, counted: Option<&NullBuffer>, frames: &Frames) -> Result<ArrayRef>;

    /// The result of a query without `GROUP BY`.
    fn evaluate_ungrouped(&mut self) -> Result<ArrayRef> {
        self.evaluate(EmitTo::All)
    }
}

pub(crate) fn passing_rows(filter: Option<&BooleanArray>) -> Option<NullBuffer> {
    filter.and_then(|filter| NullBuffer::union(Some(&filter.values().clone().into()), filter.nulls()))
}

/// The rows that have a value and pass the filter; `None` if all do.
pub(crate) fn counted_rows(values: &ArrayRef, filter: Option<&BooleanArray>) -> Option<NullBuffer> {
    let counted = NullBuffer::union(values.logical_nulls().as_ref(), passing_rows(filter).as_ref());
    counted.filter(|rows| rows.null_count() > 0)
}

/// The state of each row alone.
pub(super) fn one_group_each(
    mut empty: Box<dyn Grouped>,
    input: &[ArrayRef],
    filter: Option<&BooleanArray>,
) -> Result<Vec<ArrayRef>> {
    let rows = input[0].len();
    empty.update_batch(input, &Vec::from_iter(0..rows), filter, rows)?;
    empty.state(EmitTo::All)
}

pub(super) struct OneGroup {
    /// The lock is never contended. It makes the accumulator `Sync`, as DataFusion asks.
    inner: Mutex<Box<dyn Grouped>>,
    input: DataType,
    /// Every row's group: all zeros.
    groups: Vec<usize>,
}

impl OneGroup {
    pub fn new(inner: Box<dyn Grouped>, input: &DataType) -> Self {
        Self { inner: Mutex::new(inner), input: input.clone(), groups: Vec::new() }
    }

    /// The state, which it also keeps.
    fn snapshot(&mut self) -> Result<Vec<ArrayRef>> {
        // The group must exist even if no row came.
        self.update_batch(&[new_empty_array(&self.input)])?;
        let state = self.inner.get_mut().state(EmitTo::All)?;
        self.merge_batch(&state)?;
        Ok(state)
    }
}

impl Accumulator for OneGroup {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.groups.resize(values[0].len(), 0);
        self.inner.get_mut().update_batch(values, &self.groups, None, 1)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.groups.resize(states[0].len(), 0);
        self.inner.get_mut().merge_batch(states, &self.groups, 1)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.snapshot()?.iter().map(|column| ScalarValue::try_from_array(column, 0)).collect()
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let state = self.snapshot()?;
        let result = self.inner.get_mut().evaluate_ungrouped()?;
        self.merge_batch(&state)?;
        ScalarValue::try_from_array(&result, 0)
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.inner.lock().size() + self.groups.capacity() * size_of::<usize>()
    }
}

impl fmt::Debug for OneGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OneGroup").finish_non_exhaustive()
    }
}
