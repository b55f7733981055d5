//! Runs any kind of sketch over groups and over window frames.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, BooleanArray, UInt32Array, new_null_array};
use arrow::buffer::NullBuffer;
use arrow::compute::{nullif, take};
use arrow::datatypes::DataType;
use datafusion::common::Result as DataFusionResult;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};

use crate::aggregate::adapters::{Grouped, counted_rows};
use crate::kernel::array_of;
use crate::window::Frames;
use crate::{Result, SparkType};

pub(super) trait Sketcher: Send + 'static {
    type State: Default + Send;

    /// A function that adds a row of `input`, which is not null, to a state.
    fn adder(&self, input: &ArrayRef) -> Result<impl FnMut(&mut Self::State, usize) -> Result<()>>;

    fn save(&self, state: &mut Self::State) -> Result<Vec<u8>>;

    fn merge(&self, state: &mut Self::State, saved: &[u8]) -> Result<()>;

    /// The bytes that a state has on the heap.
    fn size(state: &Self::State) -> usize;

    /// More rows may be added afterwards.
    fn answer(&self, state: &mut Self::State) -> Result<Vec<u8>> {
        self.save(state)
    }

    /// The answers, in the aggregate's own type.
    fn column(&self, answers: &BinaryArray) -> Result<ArrayRef> {
        Ok(Arc::new(answers.clone()))
    }
}

/// A row of its state is a saved sketch or else one value, which is far smaller than a sketch of it.
struct Sketches<S: Sketcher> {
    sketcher: S,
    input: DataType,
    groups: Vec<Group<S::State>>,
    bytes: usize,
}

#[derive(Default)]
struct Group<State> {
    state: State,
    bytes: usize,
}

pub(super) fn boxed(sketcher: impl Sketcher, input: &DataType) -> Box<dyn Grouped> {
    Box::new(Sketches { sketcher, input: input.clone(), groups: Vec::new(), bytes: 0 })
}

impl<S: Sketcher> Sketches<S> {
    fn measure(&mut self, groups: &[usize]) {
        let mut measure = |group: &mut Group<S::State>| {
            self.bytes -= std::mem::replace(&mut group.bytes, S::size(&group.state));
            self.bytes += group.bytes;
        };
        if self.groups.len() <= groups.len() {
            self.groups.iter_mut().for_each(measure);
        } else {
            groups.iter().for_each(|&group| measure(&mut self.groups[group]));
        }
    }

    fn emit(&mut self, emit_to: EmitTo, write: fn(&S, &mut S::State) -> Result<Vec<u8>>) -> Result<ArrayRef> {
        let groups = emit_to.take_needed(&mut self.groups);
        self.bytes -= groups.iter().map(|group| group.bytes).sum::<usize>();
        array_of(groups.into_iter().map(|mut group| write(&self.sketcher, &mut group.state)), &SparkType::Binary)
    }
}

impl<S: Sketcher> Grouped for Sketches<S> {
    /// A frame that only grows keeps its sketch, and any other starts a new one.
    fn over(&mut self, input: &ArrayRef, counted: Option<&NullBuffer>, frames: &Frames) -> DataFusionResult<ArrayRef> {
        let (mut add, mut state, mut held) = (self.sketcher.adder(input)?, S::State::default(), 0..0);
        let runs = frames.chunk_by(|a, b| a == b);
        let places = runs.clone().zip(0..).flat_map(|(run, place)| std::iter::repeat_n(place, run.len()));
        let answers = runs.map(|run| {
            if run[0].start != held.start {
                (state, held) = (S::State::default(), run[0].start..run[0].start);
            }
            let mut rows = (held.end..run[0].end).filter(|&row| counted.is_none_or(|rows| rows.is_valid(row)));
            rows.try_for_each(|row| add(&mut state, row))?;
            held.end = run[0].end;
            self.sketcher.answer(&mut state)
        });
        let answers = self.sketcher.column(array_of(answers, &SparkType::Binary)?.as_binary())?;
        Ok(take(&answers, &UInt32Array::from_iter_values(places), None)?)
    }
}

impl<S: Sketcher> GroupsAccumulator for Sketches<S> {
    fn update_batch(
        &mut self,
        input: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total: usize,
    ) -> DataFusionResult<()> {
        self.groups.resize_with(total, Group::default);
        let (mut add, counted) = (self.sketcher.adder(&input[0])?, counted_rows(&input[0], filter));
        let mut rows = (0..groups.len()).filter(|&row| counted.as_ref().is_none_or(|rows| rows.is_valid(row)));
        rows.try_for_each(|row| add(&mut self.groups[groups[row]].state, row))?;
        drop(add);
        self.measure(groups);
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total: usize) -> DataFusionResult<()> {
        self.groups.resize_with(total, Group::default);
        for (&group, saved) in groups.iter().zip(states[0].as_binary::<i32>()) {
            saved.map_or(Ok(()), |saved| self.sketcher.merge(&mut self.groups[group].state, saved))?;
        }
        self.update_batch(&states[1..], groups, None, total)
    }

    fn state(&mut self, emit_to: EmitTo) -> DataFusionResult<Vec<ArrayRef>> {
        let saved = self.emit(emit_to, S::save)?;
        let values = new_null_array(&self.input, saved.len());
        Ok(vec![saved, values])
    }

    fn convert_to_state(&self, input: &[ArrayRef], filter: Option<&BooleanArray>) -> DataFusionResult<Vec<ArrayRef>> {
        let values = match counted_rows(&input[0], filter) {
            Some(counted) => nullif(&input[0], &(!counted.inner()).into())?,
            None => input[0].clone(),
        };
        Ok(vec![new_null_array(&DataType::Binary, values.len()), values])
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> DataFusionResult<ArrayRef> {
        let answers = self.emit(emit_to, S::answer)?;
        Ok(self.sketcher.column(answers.as_binary())?)
    }

    fn size(&self) -> usize {
        self.bytes + self.groups.capacity() * size_of::<Group<S::State>>()
    }
}
