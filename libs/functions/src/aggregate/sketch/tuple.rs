//! Makes and combines tuple sketches: theta sketches with a number for each key.

use std::marker::PhantomData;

use arrow::array::{ArrayRef, AsArray};
use datasketches::tuple::{TupleIntersection, TupleSketch, TupleSketchBuilder, TupleUnion, TupleUnionBuilder};
use serde::{Deserialize, Serialize};

use super::Sketcher;
use super::keys::Keys;
use super::tuple_form::{Compact, Mode, Number, Summary, empty, invalid, read, write};
use crate::Result;
use crate::kernel::values;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Tuple {
    /// Takes structs of a key and a number.
    Count {
        bits: u8,
        mode: Mode,
    },
    Union {
        bits: u8,
        mode: Mode,
    },
    Intersection {
        mode: Mode,
    },
}

impl Tuple {
    pub(super) fn of<N>(self) -> Tuples<N> {
        Tuples(self, PhantomData)
    }
}

pub(super) struct Tuples<N>(Tuple, PhantomData<N>);

type Start<N> = Box<dyn Fn() -> Summary<N> + Send>;
type Add<N> = fn(&mut Summary<N>, N);
type Counted<N> = TupleSketch<Summary<N>, Start<N>, Add<N>>;
type Combine<N> = fn(&mut Summary<N>, &Summary<N>);

pub(super) struct State<N> {
    counted: Option<Box<Counted<N>>>,
    union: Option<Box<TupleUnion<Summary<N>, Combine<N>>>>,
    intersection: Option<Box<TupleIntersection<Summary<N>, Combine<N>>>>,
}

impl<N> Default for State<N> {
    fn default() -> Self {
        Self { counted: None, union: None, intersection: None }
    }
}

fn new_counted<N: Number>(bits: u8, mode: Mode) -> Result<Counted<N>> {
    let (start, add): (Start<N>, Add<N>) = (Box::new(move || mode.start()), Summary::add);
    TupleSketchBuilder::default().lg_k(bits).build_with(start, add).map_err(invalid)
}

impl<N: Number> Tuples<N> {
    pub fn of_two(&self, left: &Compact<N>, right: &Compact<N>) -> Result<Vec<u8>> {
        let mut state = State::default();
        self.combine(&mut state, left)?;
        self.combine(&mut state, right)?;
        self.answer(&mut state)
    }

    fn combine(&self, state: &mut State<N>, other: &Compact<N>) -> Result<()> {
        let combined = match (self.0, &mut state.union) {
            (Tuple::Intersection { mode }, _) => {
                state.intersection.get_or_insert_with(|| TupleIntersection::new(mode.combiner()).into()).update(other)
            }
            (_, Some(union)) => union.update(other),
            (Tuple::Count { bits, mode } | Tuple::Union { bits, mode }, none) => {
                let union = TupleUnionBuilder::default().lg_k(bits).build_with(mode.combiner()).map_err(invalid)?;
                none.insert(union.into()).update(other)
            }
        };
        combined.map_err(invalid)
    }
}

impl<N: Number> Sketcher for Tuples<N> {
    type State = State<N>;

    fn adder(&self, input: &ArrayRef) -> Result<impl FnMut(&mut State<N>, usize) -> Result<()>> {
        let keys = Keys::new(input.as_struct_opt().map_or(input, |pairs| pairs.column(0)))?;
        let numbers = input.as_struct_opt().map_or(Ok(Vec::new().into()), |pairs| values::<N>(pairs.column(1)))?;
        Ok(move |state: &mut State<N>, row: usize| {
            let Tuple::Count { bits, mode } = self.0 else { return self.combine(state, &read(keys.get(row))?) };
            let counted = match &mut state.counted {
                Some(counted) => counted,
                none => none.insert(new_counted(bits, mode)?.into()),
            };
            keys.counted(row).into_iter().for_each(|key| counted.update(key, numbers[row]));
            Ok(())
        })
    }

    /// No bytes stand for no sketch, which an intersection must tell from an empty one.
    fn save(&self, state: &mut State<N>) -> Result<Vec<u8>> {
        if let Some(counted) = state.counted.take() {
            self.combine(state, &counted.compact(false))?;
        }
        let union = state.union.as_ref().map(|union| union.to_sketch(true));
        let result = union.or_else(|| state.intersection.as_ref()?.to_sketch(true));
        Ok(result.as_ref().map(write).unwrap_or_default())
    }

    fn merge(&self, state: &mut State<N>, saved: &[u8]) -> Result<()> {
        if saved.is_empty() { Ok(()) } else { self.combine(state, &read(saved)?) }
    }

    fn size(state: &State<N>) -> usize {
        state.counted.as_ref().map_or(0, |counted| counted.estimated_size())
            + state.union.as_ref().map_or(0, |union| union.estimated_size())
            + state.intersection.as_ref().map_or(0, |intersection| intersection.estimated_size())
    }

    fn answer(&self, state: &mut State<N>) -> Result<Vec<u8>> {
        self.save(state).map(|saved| if saved.is_empty() { empty() } else { saved })
    }
}
