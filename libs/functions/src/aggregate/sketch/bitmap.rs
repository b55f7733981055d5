//! The aggregates that make and combine bitmaps of 32,768 bits.

use arrow::array::{ArrayRef, AsArray};
use serde::{Deserialize, Serialize};

use super::{Sketch, Sketcher};
use crate::kernel::values;
use crate::table::param::{LONG, Param};
use crate::table::{Call, Function, aggregate};
use crate::{ErrorKind, Result, SparkError, SparkType, Typed};

const BYTES: usize = 4096;

pub(super) fn functions() -> Vec<Function> {
    vec![
        aggregate("bitmap_construct_agg", 1..=1, |call| {
            let [position] = call.take([LONG])?;
            Sketch::Bitmap(Bitmap::Construct).apply_or_empty(call, position, SparkType::Binary)
        }),
        aggregate("bitmap_or_agg", 1..=1, |call| combine(call, Bitmap::Or)),
        aggregate("bitmap_and_agg", 1..=1, |call| combine(call, Bitmap::And)),
    ]
}

fn combine(call: &mut Call, how: Bitmap) -> Result<Typed> {
    match call.take([Param::Any])? {
        [bitmap] if bitmap.data_type == SparkType::Binary => {
            Sketch::Bitmap(how).apply_or_empty(call, bitmap, SparkType::Binary)
        }
        _ => Err(call.unexpected_type(0, "BINARY")),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Bitmap {
    Construct,
    Or,
    And,
}

impl Bitmap {
    fn filled(self, state: &mut Vec<u8>) -> &mut Vec<u8> {
        state.resize(BYTES, if self == Self::And { u8::MAX } else { 0 });
        state
    }
}

impl Sketcher for Bitmap {
    type State = Vec<u8>;

    fn adder(&self, input: &ArrayRef) -> Result<impl FnMut(&mut Vec<u8>, usize) -> Result<()>> {
        let positions = if *self == Self::Construct { values::<i64>(input)? } else { Vec::new().into() };
        Ok(move |state: &mut Vec<u8>, row| {
            if *self != Self::Construct {
                return self.merge(state, input.as_binary::<i32>().value(row));
            }
            let position: i64 = positions[row];
            let byte = usize::try_from(position).ok().and_then(|position| self.filled(state).get_mut(position / 8));
            *byte.ok_or_else(|| {
                let message = format!("The position {position} is outside the bitmap, which has {} bits.", BYTES * 8);
                SparkError::new(ErrorKind::ArrayIndexOutOfBounds, "INVALID_BITMAP_POSITION", message)
            })? |= 1 << (position & 7);
            Ok(())
        })
    }

    fn save(&self, state: &mut Vec<u8>) -> Result<Vec<u8>> {
        Ok(self.filled(state).clone())
    }

    fn merge(&self, state: &mut Vec<u8>, other: &[u8]) -> Result<()> {
        let bytes = self.filled(state);
        if *self == Self::And {
            bytes.iter_mut().zip(other).for_each(|(byte, other)| *byte &= other);
            bytes[other.len().min(BYTES)..].fill(0);
        } else {
            bytes.iter_mut().zip(other).for_each(|(byte, other)| *byte |= other);
        }
        Ok(())
    }

    fn size(state: &Vec<u8>) -> usize {
        state.capacity()
    }
}
