//! The `hll_` functions.

use arrow::array::{ArrayRef, AsArray};
use datasketches::hll::{HllSketch, HllType, HllUnion};
use serde::{Deserialize, Serialize};

use super::keys::Keys;
use super::{Sketch, Sketcher, failure, invalid_buffer, one_of, size_bits};
use crate::table::param::{CONDITION, Param};
use crate::table::{Function, aggregate, scalar};
use crate::{Result, SparkError, SparkType};

const DEFAULT_BITS: u8 = 12;
const SKETCH: Param = Param::Exactly(SparkType::Binary);

pub(super) fn functions() -> Vec<Function> {
    use SparkType::*;
    vec![
        aggregate("hll_sketch_agg", 2..=2, |call| {
            let [value, bits] = call.take([Param::Any, Param::Exactly(Int)])?;
            let value = one_of(call, 0, value, &[Int, Long, String, Binary])?;
            let bits = size_bits(call, &bits, 21, ["HLL_K_MUST_BE_CONSTANT", "HLL_INVALID_LG_K"])?;
            Sketch::Hll(Hll::Count { bits }).apply_or_empty(call, value, Binary)
        })
        .defaults([i32::from(DEFAULT_BITS).into()]),
        aggregate("hll_union_agg", 2..=2, |call| {
            let [sketch, mixes] = call.take([SKETCH, CONDITION])?;
            let mixes_sizes = call.require_constant(&mixes, "allowDifferentLgConfigK")? == true.into();
            Sketch::Hll(Hll::Union { mixes_sizes }).apply_or_empty(call, sketch, Binary)
        })
        .defaults([false.into()]),
        scalar("hll_sketch_estimate", [SKETCH], Long, |b| {
            b.map(|sketch: &[u8]| read(sketch).map(|sketch| sketch.estimate().round() as i64))
        }),
        scalar("hll_union", [SKETCH, SKETCH, CONDITION], Binary, |b| {
            b.map(|(left, right, mixes_sizes): (&[u8], &[u8], bool)| {
                let (left, right) = (read(left)?, read(right)?);
                check_sizes(left.lg_config_k(), right.lg_config_k(), mixes_sizes)?;
                let mut union = new_union(left.lg_config_k().min(right.lg_config_k()))?;
                union.update(&left);
                union.update(&right);
                Ok::<_, SparkError>(write(&union))
            })
        })
        .defaults([false.into()]),
    ]
}

fn read(bytes: &[u8]) -> Result<HllSketch> {
    HllSketch::deserialize(bytes).map_err(|_| invalid_buffer("HLL"))
}

fn new_union(bits: u8) -> Result<HllUnion> {
    HllUnion::new(bits).map_err(SparkError::internal)
}

fn check_sizes(left: u8, right: u8, may_differ: bool) -> Result<()> {
    if left == right || may_differ {
        return Ok(());
    }
    let message = format!(
        "Sketches have different `lgConfigK` values: {left} and {right}. Set `allowDifferentLgConfigK` to merge them."
    );
    Err(failure("HLL_UNION_DIFFERENT_LG_K", message))
}

/// Spark writes the updatable form, in which a sketch of few values keeps the empty slots of its list or hash table.
fn write(union: &HllUnion) -> Vec<u8> {
    const COMPACT: u8 = 8;
    let mut bytes = union.serialize(HllType::Hll8);
    bytes[5] &= !COMPACT;
    let (header, slot_bits, mode) = (4 * usize::from(bytes[0]), bytes[4], bytes[7] & 3);
    match mode {
        0 => bytes.resize(header + (4 << slot_bits), 0),
        1 => {
            let mut slots = vec![[0; 4]; 1 << slot_bits];
            for &coupon in bytes.split_off(header).as_chunks().0 {
                let key = u32::from_le_bytes(coupon) as usize & ((1 << 26) - 1);
                let mut probes = (0..slots.len()).map(|probe| (key + probe * (key >> slot_bits | 1)) % slots.len());
                if let Some(free) = probes.find(|&slot| slots[slot] == [0; 4]) {
                    slots[free] = coupon;
                }
            }
            bytes.extend(slots.as_flattened());
        }
        _ => {}
    }
    bytes
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Hll {
    Count { bits: u8 },
    Union { mixes_sizes: bool },
}

fn started(state: &mut Option<HllUnion>, bits: u8) -> Result<&mut HllUnion> {
    match state {
        Some(union) => Ok(union),
        None => Ok(state.insert(new_union(bits)?)),
    }
}

impl Hll {
    fn unite(self, state: &mut Option<HllUnion>, other: &[u8]) -> Result<()> {
        let other = read(other)?;
        let union = started(state, other.lg_config_k())?;
        check_sizes(union.lg_config_k(), other.lg_config_k(), self == Self::Union { mixes_sizes: true })?;
        union.update(&other);
        Ok(())
    }
}

impl Sketcher for Hll {
    type State = Option<HllUnion>;

    fn adder(&self, input: &ArrayRef) -> Result<impl FnMut(&mut Self::State, usize) -> Result<()>> {
        let keys = Keys::new(input)?;
        Ok(move |state: &mut Self::State, row| match (*self, keys.counted(row)) {
            (Self::Count { bits }, Some(key)) => started(state, bits).map(|union| union.update_value(key)),
            (Self::Count { .. }, None) => Ok(()),
            (Self::Union { .. }, _) => self.unite(state, input.as_binary::<i32>().value(row)),
        })
    }

    fn save(&self, state: &mut Self::State) -> Result<Vec<u8>> {
        Ok(state.as_ref().map(|union| union.serialize(HllType::Hll8)).unwrap_or_default())
    }

    fn merge(&self, state: &mut Self::State, saved: &[u8]) -> Result<()> {
        if saved.is_empty() { Ok(()) } else { self.unite(state, saved) }
    }

    fn size(state: &Self::State) -> usize {
        state.as_ref().map_or(0, HllUnion::estimated_size)
    }

    fn answer(&self, state: &mut Self::State) -> Result<Vec<u8>> {
        match (state, *self) {
            (Some(union), _) => Ok(write(union)),
            (None, Self::Count { bits }) => Ok(write(&new_union(bits)?)),
            (None, Self::Union { .. }) => Ok(write(&new_union(DEFAULT_BITS)?)),
        }
    }
}
