//! `count_min_sketch`: Cormode and Muthukrishnan's table of counts, in the bytes that Spark's `CountMinSketch` reads.

use arrow::array::{Array, ArrayRef};
use serde::{Deserialize, Serialize};

use super::keys::Keys;
use super::{Sketch, Sketcher, one_of};
use crate::hash::murmur3_bytes;
use crate::kernel::values;
use crate::random::{Bits, JavaRandom};
use crate::table::param::Param;
use crate::table::{Call, Function, aggregate};
use crate::{Result, SparkError, SparkType, Typed};

const VERSION: i32 = 1;
const MOST_CELLS: f64 = (1 << 26) as f64;

pub(super) fn functions() -> Vec<Function> {
    vec![aggregate("count_min_sketch", 4..=4, resolve).keywords(&["column", "epsilon", "confidence", "seed"])]
}

fn resolve(call: &mut Call) -> Result<Typed> {
    use SparkType::*;
    let [value, error, confidence, seed] =
        call.take([Param::Any, Param::Exactly(Double), Param::Exactly(Double), Param::Any])?;
    let value = one_of(call, 0, value, &[Long, Int, Short, Byte, String, Binary])?;
    let value = if value.data_type.is_integral() { call.coerce(value, &Long)? } else { value };
    let seed = call.coerce(one_of(call, 3, seed, &[Int, Long])?, &Long)?;
    let error: f64 = call.present_constant(&error, "eps")?.try_into()?;
    let confidence: f64 = call.present_constant(&confidence, "confidence")?.try_into()?;
    let seed: i64 = call.present_constant(&seed, "seed")?.try_into()?;
    if !(error > 0.0 && confidence > 0.0 && confidence < 1.0) {
        return Err(call.mismatch("VALUE_OUT_OF_RANGE", "The eps must be positive, and the confidence between 0 and 1"));
    }
    let (width, depth) = ((2.0 / error).ceil().max(1.0), (-(-confidence).ln_1p() / std::f64::consts::LN_2).ceil());
    if width * depth > MOST_CELLS {
        return Err(SparkError::unsupported(format!("a count-min sketch of more than {MOST_CELLS} counts")));
    }
    let mut random = JavaRandom::new((seed as i32).into());
    let factors = (0..depth as usize).map(|_| random.below(i32::MAX).into()).collect();
    Sketch::CountMin(CountMin { width: width as usize, factors }).apply_or_empty(call, value, Binary)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct CountMin {
    width: usize,
    /// For each row of the table, the factor that hashes a number.
    factors: Vec<i64>,
}

impl CountMin {
    fn filled<'s>(&self, state: &'s mut Vec<i64>) -> &'s mut [i64] {
        state.resize(self.width * self.factors.len(), 0);
        state
    }
}

impl Sketcher for CountMin {
    type State = Vec<i64>;

    fn adder(&self, input: &ArrayRef) -> Result<impl FnMut(&mut Vec<i64>, usize) -> Result<()>> {
        let numbers = input.data_type().is_integer().then(|| values::<i64>(input)).transpose()?;
        let (keys, width) = (Keys::new(input)?, self.width as i32);
        Ok(move |state: &mut Vec<i64>, row: usize| {
            let lines = self.filled(state).chunks_exact_mut(self.width);
            if let Some(numbers) = &numbers {
                for (line, factor) in lines.zip(&self.factors) {
                    let product = factor.wrapping_mul(numbers[row]);
                    line[((product.wrapping_add(product >> 32) as i32 & i32::MAX) % width) as usize] += 1;
                }
            } else {
                let first = murmur3_bytes(keys.get(row), 0);
                let step = murmur3_bytes(keys.get(row), first);
                for (line, index) in lines.zip(0..) {
                    line[(first.wrapping_add(step.wrapping_mul(index)) % width).unsigned_abs() as usize] += 1;
                }
            }
            Ok(())
        })
    }

    fn save(&self, state: &mut Vec<i64>) -> Result<Vec<u8>> {
        let counts = self.filled(state);
        let mut bytes = Vec::from(VERSION.to_be_bytes());
        bytes.extend(counts.iter().take(self.width).sum::<i64>().to_be_bytes());
        bytes.extend([self.factors.len(), self.width].into_iter().flat_map(|size| (size as i32).to_be_bytes()));
        bytes.extend(self.factors.iter().chain(&*counts).flat_map(|number| number.to_be_bytes()));
        Ok(bytes)
    }

    fn merge(&self, state: &mut Vec<i64>, saved: &[u8]) -> Result<()> {
        let others = saved.as_rchunks().1.iter().rev().map(|&count| i64::from_be_bytes(count));
        self.filled(state).iter_mut().rev().zip(others).for_each(|(count, other)| *count += other);
        Ok(())
    }

    fn size(state: &Vec<i64>) -> usize {
        state.capacity() * size_of::<i64>()
    }
}
