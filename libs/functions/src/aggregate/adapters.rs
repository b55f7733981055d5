//! Each aggregate is written once, for many groups. These make it serve a single group, and `DISTINCT`.

use std::fmt;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, new_empty_array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue};
use datafusion::functions_aggregate::array_agg::DistinctArrayAggAccumulator;
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};
use parking_lot::Mutex;

use super::Aggregate;

/// The rows that have a value and pass the filter; `None` if all do.
pub(super) fn counted_rows(values: &ArrayRef, filter: Option<&BooleanArray>) -> Option<NullBuffer> {
    let passing = filter.and_then(|filter| NullBuffer::union(Some(&filter.values().clone().into()), filter.nulls()));
    NullBuffer::union(values.nulls(), passing.as_ref()).filter(|rows| rows.null_count() > 0)
}

pub(super) struct OneGroup {
    /// The lock is never contended. It makes the accumulator `Sync`, as DataFusion asks.
    inner: Mutex<Box<dyn GroupsAccumulator>>,
    input: DataType,
    /// Every row's group: all zeros.
    groups: Vec<usize>,
}

impl OneGroup {
    pub fn new(aggregate: &Aggregate, input: &DataType) -> Self {
        Self { inner: Mutex::new(aggregate.grouped()), input: input.clone(), groups: Vec::new() }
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
        let result = self.inner.get_mut().evaluate(EmitTo::All)?;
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

/// Collects the distinct values, and aggregates them at the end.
#[derive(Debug)]
pub(super) struct Distinct {
    values: DistinctArrayAggAccumulator,
    aggregate: Aggregate,
}

impl Distinct {
    pub fn new(aggregate: Aggregate, input: &DataType) -> Result<Self> {
        Ok(Self { values: DistinctArrayAggAccumulator::try_new(input, None, true)?, aggregate })
    }
}

impl Accumulator for Distinct {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        self.values.update_batch(values)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.values.merge_batch(states)
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.values.state()
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let values = self.values.evaluate()?.to_array()?.as_list::<i32>().value(0);
        let mut plain = OneGroup::new(&self.aggregate, values.data_type());
        plain.update_batch(&[values])?;
        plain.evaluate()
    }

    fn size(&self) -> usize {
        self.values.size()
    }
}
