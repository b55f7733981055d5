//! Sums of longs, doubles, decimals and intervals.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, make_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{ArrowNativeType, DataType};
use datafusion::common::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};

use super::adapters::{FLOATS_IN_ORDER, Grouped, counted_rows};
use crate::kernel::{primitive_array, values};
use crate::operators::overflow;
use crate::window::{Frames, fold};
use crate::{CastMode, SparkError, SparkType, decimal};

trait Addend: ArrowNativeType {
    /// The sum, and whether it overflowed.
    fn add(self, other: Self) -> (Self, bool);

    /// Whether a total is within its type. A decimal may pass its precision on the way, if it comes back.
    fn fits(self, _: &SparkType) -> bool {
        true
    }
}

impl Addend for i32 {
    #[inline]
    fn add(self, other: Self) -> (Self, bool) {
        self.overflowing_add(other)
    }
}

impl Addend for i64 {
    #[inline]
    fn add(self, other: Self) -> (Self, bool) {
        self.overflowing_add(other)
    }
}

impl Addend for i128 {
    #[inline]
    fn add(self, other: Self) -> (Self, bool) {
        self.overflowing_add(other)
    }

    fn fits(self, data_type: &SparkType) -> bool {
        decimal::fits(self, data_type)
    }
}

impl Addend for f64 {
    #[inline]
    fn add(self, other: Self) -> (Self, bool) {
        (self + other, false)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum OnOverflow {
    Raise,
    Wrap,
    GiveNull,
}

impl OnOverflow {
    fn of(result: &SparkType, mode: CastMode) -> Self {
        match mode {
            CastMode::Legacy if *result == SparkType::Long => Self::Wrap,
            CastMode::Legacy if result.is_decimal() => Self::GiveNull,
            CastMode::Try => Self::GiveNull,
            _ => Self::Raise,
        }
    }
}

/// The total, and perhaps whether it overflowed.
pub(super) fn state_types(result: &SparkType, mode: CastMode) -> Vec<DataType> {
    let flag = (OnOverflow::of(result, mode) == OnOverflow::GiveNull).then_some(DataType::Boolean);
    [result.to_arrow()].into_iter().chain(flag).collect()
}

pub(super) fn accumulator(result: &SparkType, mode: CastMode) -> Box<dyn Grouped> {
    match result {
        SparkType::Double => Box::new(Sum::<f64>::new(result, mode)),
        SparkType::Decimal { .. } => Box::new(Sum::<i128>::new(result, mode)),
        SparkType::YearMonthInterval { .. } => Box::new(Sum::<i32>::new(result, mode)),
        _ => Box::new(Sum::<i64>::new(result, mode)),
    }
}

struct Sum<T> {
    result: SparkType,
    on_overflow: OnOverflow,
    totals: Vec<T>,
    /// Which groups have had a value. It is not kept while all have.
    has_value: Option<Vec<bool>>,
    /// Which groups have overflowed. It is kept only for `OnOverflow::GiveNull`.
    overflowed: Vec<bool>,
}

impl<T: Addend> Sum<T> {
    fn new(result: &SparkType, mode: CastMode) -> Self {
        let on_overflow = OnOverflow::of(result, mode);
        Self { result: result.clone(), on_overflow, totals: Vec::new(), has_value: None, overflowed: Vec::new() }
    }

    /// The common case: every row counts, and one check covers the batch. Returns whether any total overflowed.
    fn add_all(&mut self, values: &[T], groups: &[usize]) -> bool {
        let mut any_overflow = false;
        let mut add = |total: T, value: T| {
            let (sum, overflow) = total.add(value);
            any_overflow |= overflow;
            sum
        };
        match &mut self.totals[..] {
            [total] => *total = values.iter().fold(*total, |total, &value| add(total, value)),
            totals => values.iter().zip(groups).for_each(|(&value, &group)| totals[group] = add(totals[group], value)),
        }
        any_overflow
    }

    fn add_some(&mut self, values: &[T], groups: &[usize], rows: impl Iterator<Item = usize>, known: usize) -> bool {
        let has_value = self.has_value.get_or_insert_with(|| vec![true; known]);
        has_value.resize(self.totals.len(), false);
        let mut any_overflow = false;
        for row in rows {
            let group = groups[row];
            let overflow;
            (self.totals[group], overflow) = self.totals[group].add(values[row]);
            has_value[group] = true;
            if overflow && let Some(flag) = self.overflowed.get_mut(group) {
                *flag = true;
            }
            any_overflow |= overflow;
        }
        any_overflow
    }

    fn results(&mut self, emit_to: EmitTo, error: fn(&SparkType) -> SparkError) -> Result<ArrayRef> {
        let (totals, mut valid, overflowed) = self.emit(emit_to);
        let fitting = BooleanBuffer::collect_bool(totals.len(), |group| totals[group].fits(&self.result));
        match overflowed {
            Some(overflowed) => valid = NullBuffer::union(valid.as_ref(), Some(&(&fitting & &!&overflowed).into())),
            None if fitting.count_set_bits() < totals.len() => {
                return Err(error(&self.result).into());
            }
            None => {}
        }
        Ok(primitive_array(totals, valid, &self.result)?)
    }

    /// Removes groups, and returns their totals, which of them have a value, and which overflowed.
    fn emit(&mut self, emit_to: EmitTo) -> (Vec<T>, Option<NullBuffer>, Option<BooleanBuffer>) {
        let has_value = self.has_value.as_mut().map(|flags| emit_to.take_needed(flags).into());
        let overflowed =
            (self.on_overflow == OnOverflow::GiveNull).then(|| emit_to.take_needed(&mut self.overflowed).into());
        (emit_to.take_needed(&mut self.totals), has_value, overflowed)
    }
}

/// Outside `GROUP BY`, Spark has another condition for a decimal.
fn too_large(result: &SparkType) -> SparkError {
    if result.is_decimal() { decimal::out_of_range("The sum", result) } else { overflow(result) }
}

/// Whether each of the `new` groups has a row. One may have none because a `FILTER` has already dropped it.
fn all_occur(new: Range<usize>, groups: &[usize]) -> bool {
    if new.is_empty() {
        return true;
    }
    // The first flag stands for all the old groups.
    let mut occurs = vec![false; new.len() + 1];
    groups.iter().for_each(|group| occurs[(group + 1).saturating_sub(new.start)] = true);
    !occurs[1..].contains(&false)
}

fn state(totals: ArrayRef, overflowed: Option<BooleanBuffer>) -> Vec<ArrayRef> {
    [totals].into_iter().chain(overflowed.map(|flags| Arc::new(BooleanArray::from(flags)) as ArrayRef)).collect()
}

impl<T: Addend> Grouped for Sum<T> {
    fn over(&mut self, input: &ArrayRef, counted: Option<&NullBuffer>, frames: &Frames) -> Result<ArrayRef> {
        // A total, whether it has a value, and whether it overflowed.
        let merge = |a: &(T, bool, bool), b: &(T, bool, bool)| {
            let (total, overflow) = a.0.add(b.0);
            (total, a.1 | b.1, a.2 | b.2 | overflow)
        };
        let (values, mut has_value) = (values::<T>(input)?, Vec::new());
        let add = |sum: &mut _, row| {
            if counted.is_none_or(|rows| rows.is_valid(row)) {
                *sum = merge(sum, &(values[row], true, false));
            }
        };
        let in_order = if self.result == SparkType::Double { FLOATS_IN_ORDER } else { 8 };
        fold(frames, in_order, (T::default(), false, false), add, merge, |&(total, any, overflowed)| {
            self.totals.push(total);
            has_value.push(any);
            self.overflowed.push(overflowed);
        });
        if self.on_overflow == OnOverflow::Raise && self.overflowed.contains(&true) {
            return Err(too_large(&self.result).into());
        }
        self.has_value = Some(has_value);
        self.evaluate_ungrouped()
    }

    fn evaluate_ungrouped(&mut self) -> Result<ArrayRef> {
        self.results(EmitTo::All, too_large)
    }
}

impl<T: Addend> GroupsAccumulator for Sum<T> {
    fn update_batch(
        &mut self,
        input: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total: usize,
    ) -> Result<()> {
        let (values, known) = (values::<T>(&input[0])?, self.totals.len());
        self.totals.resize(total, T::default());
        let flags_groups = self.on_overflow == OnOverflow::GiveNull;
        if flags_groups {
            self.overflowed.resize(total, false);
        }
        let all_have_values = self.has_value.is_none() && all_occur(known..total, groups);
        let any_overflow = match counted_rows(&input[0], filter) {
            None if all_have_values && !flags_groups => self.add_all(&values, groups),
            None => self.add_some(&values, groups, 0..groups.len(), known),
            Some(rows) => self.add_some(&values, groups, rows.valid_indices(), known),
        };
        if any_overflow && self.on_overflow == OnOverflow::Raise { Err(overflow(&self.result).into()) } else { Ok(()) }
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total: usize) -> Result<()> {
        self.update_batch(states, groups, None, total)?;
        for row in states.get(1).into_iter().flat_map(|flags| flags.as_boolean().values().set_indices()) {
            self.overflowed[groups[row]] = true;
        }
        Ok(())
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        let (totals, has_value, overflowed) = self.emit(emit_to);
        Ok(state(primitive_array(totals, has_value, &self.result)?, overflowed))
    }

    fn convert_to_state(&self, input: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        let relabelled = input[0].to_data().into_builder().data_type(self.result.to_arrow());
        let totals = make_array(relabelled.nulls(counted_rows(&input[0], filter)).build()?);
        let overflowed = (self.on_overflow == OnOverflow::GiveNull).then(|| BooleanBuffer::new_unset(totals.len()));
        Ok(state(totals, overflowed))
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        self.results(emit_to, overflow)
    }

    fn size(&self) -> usize {
        self.totals.capacity() * size_of::<T>()
            + self.has_value.as_ref().map_or(0, Vec::capacity)
            + self.overflowed.capacity()
    }
}
