//! `vector_sum` and `vector_avg`, in single precision. A vector with a null in it is left out.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, Float32Array};
use arrow::buffer::OffsetBuffer;
use serde::{Deserialize, Serialize};

use super::{Sketch, Sketcher, failure, from_words, words};
use crate::casts::list_array;
use crate::kernel::values;
use crate::table::param::Param;
use crate::table::{Call, Function, aggregate};
use crate::{Result, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        aggregate("vector_sum", 1..=1, |call| resolve(call, Vector::Sum)),
        aggregate("vector_avg", 1..=1, |call| resolve(call, Vector::Mean)),
    ]
}

fn resolve(call: &mut Call, how: Vector) -> Result<Typed> {
    let [vector] = call.take([Param::Any])?;
    if !matches!(&vector.data_type, SparkType::Array { element, .. } if **element == SparkType::Float) {
        return Err(call.unexpected_type(0, "ARRAY<FLOAT>"));
    }
    Sketch::Vector(how).apply(call, vector, SparkType::array(SparkType::Float, false))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Vector {
    Sum,
    Mean,
}

/// How many vectors there were, and their sum or mean.
type State = (u64, Vec<f32>);

impl Vector {
    /// Takes in the sum or mean of `count` more vectors.
    fn add(self, (seen, totals): &mut State, count: u64, others: &[f32]) -> Result<()> {
        let before = std::mem::replace(seen, *seen + count);
        if before == 0 {
            *totals = others.to_vec();
        } else if totals.len() != others.len() {
            let message =
                format!("Vectors must have the same dimension, but got {} and {}.", totals.len(), others.len());
            return Err(failure("VECTOR_DIMENSION_MISMATCH", message));
        } else {
            let pairs = totals.iter_mut().zip(others);
            match self {
                Self::Sum => pairs.for_each(|(total, other)| *total += other),
                Self::Mean => pairs.for_each(|(mean, other)| *mean += (other - *mean) * (count as f32 / *seen as f32)),
            }
        }
        Ok(())
    }
}

fn numbers(saved: &[u8]) -> impl Iterator<Item = f32> {
    words(saved).skip(1).map(|bits| f32::from_bits(bits as u32))
}

impl Sketcher for Vector {
    type State = State;

    fn adder(&self, input: &ArrayRef) -> Result<impl FnMut(&mut State, usize) -> Result<()>> {
        let vectors = input.as_list::<i32>();
        let (elements, nulls, ends) = (values::<f32>(vectors.values())?, vectors.values().nulls(), vectors.offsets());
        Ok(move |state: &mut State, row: usize| {
            let span = ends[row] as usize..ends[row + 1] as usize;
            let has_null = nulls.is_some_and(|nulls| span.clone().any(|at| nulls.is_null(at)));
            if has_null { Ok(()) } else { self.add(state, 1, &elements[span]) }
        })
    }

    fn save(&self, (count, totals): &mut State) -> Result<Vec<u8>> {
        Ok(from_words([*count].into_iter().chain(totals.iter().map(|total| total.to_bits().into()))))
    }

    fn merge(&self, state: &mut State, saved: &[u8]) -> Result<()> {
        match words(saved).next() {
            Some(count @ 1..) => self.add(state, count, &Vec::from_iter(numbers(saved))),
            _ => Ok(()),
        }
    }

    fn size((_, totals): &State) -> usize {
        totals.capacity() * size_of::<f32>()
    }

    fn column(&self, answers: &BinaryArray) -> Result<ArrayRef> {
        let answers = || answers.iter().flatten();
        let offsets = OffsetBuffer::from_lengths(answers().map(|saved| numbers(saved).count()));
        let present = answers().map(|saved| words(saved).next() > Some(0)).collect();
        let elements = Arc::new(Float32Array::from_iter_values(Vec::from_iter(answers().flat_map(numbers))));
        list_array(&SparkType::Float, offsets, elements, Some(present))
    }
}
