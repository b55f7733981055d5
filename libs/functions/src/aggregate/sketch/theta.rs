//! The `theta_` functions.

use arrow::array::{ArrayRef, AsArray};
use datasketches::theta::{
    CompactThetaSketch, ThetaANotB, ThetaIntersection, ThetaSketch, ThetaSketchBuilder, ThetaUnion, ThetaUnionBuilder,
};
use serde::{Deserialize, Serialize};

use super::keys::{Keys, key_types};
use super::{Sketch, Sketcher, bits_within, failure, invalid_buffer, one_of, size_bits};
use crate::table::param::Param;
use crate::table::{Call, Function, aggregate, scalar};
use crate::{Result, SparkError, SparkType, Typed};

pub(super) const DEFAULT_BITS: i32 = 12;
pub(super) const MOST_BITS: u8 = 26;
pub(super) const INVALID_BITS: &str = "SKETCH_INVALID_LG_NOM_ENTRIES";
const FAMILY: u8 = 3;
const SKETCH: Param = Param::Exactly(SparkType::Binary);
const BITS: Param = Param::Exactly(SparkType::Int);

pub(super) fn functions() -> Vec<Function> {
    let sized = [
        aggregate("theta_sketch_agg", 2..=2, |call| {
            let [key, bits] = call.take([Param::Any, BITS])?;
            let key = one_of(call, 0, key, &key_types())?;
            apply(call, Theta::Count { bits: constant_bits(call, &bits)? }, key)
        }),
        aggregate("theta_union_agg", 2..=2, |call| {
            let [sketch, bits] = call.take([SKETCH, BITS])?;
            apply(call, Theta::Union { bits: constant_bits(call, &bits)? }, sketch)
        }),
        scalar("theta_union", [SKETCH, SKETCH, BITS], SparkType::Binary, |b| {
            b.map(|(left, right, bits): (&[u8], &[u8], i32)| {
                Theta::Union { bits: bits_within(bits, MOST_BITS, INVALID_BITS)? }.of_two(left, right)
            })
        }),
    ];
    let others = [
        aggregate("theta_intersection_agg", 1..=1, |call| {
            let [sketch] = call.take([SKETCH])?;
            apply(call, Theta::Intersection, sketch)
        }),
        scalar("theta_intersection", [SKETCH, SKETCH], SparkType::Binary, |b| {
            b.map(|(left, right): (&[u8], &[u8])| Theta::Intersection.of_two(left, right))
        }),
        scalar("theta_difference", [SKETCH, SKETCH], SparkType::Binary, |b| {
            b.map(|(left, right): (&[u8], &[u8])| {
                ThetaANotB::new().compute(&read(left)?, &read(right)?, true).map(|rest| write(&rest)).map_err(invalid)
            })
        }),
        scalar("theta_sketch_estimate", [SKETCH], SparkType::Long, |b| {
            b.map(|sketch: &[u8]| read(sketch).map(|sketch| sketch.estimate().round() as i64))
        }),
    ];
    sized.map(|row| row.defaults([DEFAULT_BITS.into()])).into_iter().chain(others).collect()
}

fn constant_bits(call: &Call, bits: &Typed) -> Result<u8> {
    size_bits(call, bits, MOST_BITS, ["THETA_LG_NOM_ENTRIES_MUST_BE_CONSTANT", INVALID_BITS])
}

fn apply(call: &Call, theta: Theta, value: Typed) -> Result<Typed> {
    Sketch::Theta(theta).apply_or_empty(call, value, SparkType::Binary)
}

fn invalid(_: datasketches::error::Error) -> SparkError {
    invalid_buffer("THETA")
}

/// Refuses a sketch of another of DataSketches' families by name.
pub(super) fn check_family(bytes: &[u8], wanted: u8, name: &str) -> Result<()> {
    match bytes {
        [_, _, family @ 1..=21, _, _, _, _, _, ..] if *family != wanted => {
            let message = format!("A {name} sketch was expected, but this is one of another family.");
            Err(failure(&format!("{name}_INVALID_INPUT_SKETCH_BUFFER_FAMILY"), message))
        }
        _ => Ok(()),
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<CompactThetaSketch> {
    check_family(bytes, FAMILY, "THETA")?;
    CompactThetaSketch::deserialize(bytes).map_err(invalid)
}

fn write(sketch: &CompactThetaSketch) -> Vec<u8> {
    // Java marks a sketch of one value with a flag that is its own.
    const SINGLE_ITEM: u8 = 0x20;
    let mut bytes = sketch.serialize_compressed();
    if sketch.num_retained() == 1 && !sketch.is_estimation_mode() {
        bytes[5] |= SINGLE_ITEM;
    }
    bytes
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Theta {
    Count { bits: u8 },
    Union { bits: u8 },
    Intersection,
}

#[derive(Default)]
pub(super) struct State {
    counted: Option<Box<ThetaSketch>>,
    union: Option<Box<ThetaUnion>>,
    intersection: Option<Box<ThetaIntersection>>,
}

impl Theta {
    fn of_two(self, left: &[u8], right: &[u8]) -> Result<Vec<u8>> {
        let mut state = State::default();
        self.combine(&mut state, &read(left)?)?;
        self.combine(&mut state, &read(right)?)?;
        self.answer(&mut state)
    }

    fn combine(self, state: &mut State, other: &CompactThetaSketch) -> Result<()> {
        let (Self::Count { bits } | Self::Union { bits }) = self else {
            return state.intersection.get_or_insert_default().update(other).map_err(invalid);
        };
        let union = match &mut state.union {
            Some(union) => union,
            none => none.insert(ThetaUnionBuilder::default().lg_k(bits).build().map_err(invalid)?.into()),
        };
        union.update(other).map_err(invalid)
    }
}

impl Sketcher for Theta {
    type State = State;

    fn adder(&self, input: &ArrayRef) -> Result<impl FnMut(&mut State, usize) -> Result<()>> {
        let keys = Keys::new(input)?;
        Ok(move |state: &mut State, row| {
            let Self::Count { bits } = *self else {
                return self.combine(state, &read(input.as_binary::<i32>().value(row))?);
            };
            let counted = match &mut state.counted {
                Some(counted) => counted,
                none => none.insert(ThetaSketchBuilder::default().lg_k(bits).build().map_err(invalid)?.into()),
            };
            keys.counted(row).into_iter().for_each(|key| counted.update(key));
            Ok(())
        })
    }

    /// No bytes stand for no sketch, which an intersection must tell from an empty one.
    fn save(&self, state: &mut State) -> Result<Vec<u8>> {
        if let Some(counted) = state.counted.take() {
            self.combine(state, &counted.compact(false))?;
        }
        let union = state.union.as_ref().map(|union| union.to_sketch(true));
        let result = union.or_else(|| state.intersection.as_ref()?.to_sketch(true));
        Ok(result.as_ref().map(write).unwrap_or_default())
    }

    fn merge(&self, state: &mut State, saved: &[u8]) -> Result<()> {
        if saved.is_empty() { Ok(()) } else { self.combine(state, &read(saved)?) }
    }

    fn size(state: &State) -> usize {
        state.counted.as_deref().map_or(0, ThetaSketch::estimated_size)
            + state.union.as_deref().map_or(0, ThetaUnion::estimated_size)
            + state.intersection.as_deref().map_or(0, ThetaIntersection::estimated_size)
    }

    fn answer(&self, state: &mut State) -> Result<Vec<u8>> {
        match self.save(state)? {
            none if none.is_empty() => Ok(ThetaUnionBuilder::default().build().map_err(invalid)?.serialize(true)),
            saved => Ok(saved),
        }
    }
}
