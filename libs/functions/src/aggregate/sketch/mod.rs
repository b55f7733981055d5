//! Aggregates that keep a small summary of each group, and the functions that read such summaries.
//!
//! The `hll_`, `theta_`, `kll_` and `tuple_` families and `approx_top_k` are Apache DataSketches, in the formats that
//! Spark reads and writes.

mod accumulator;
mod bitmap;
mod count_min;
mod frequent;
mod frequent_form;
mod histogram;
mod hll;
mod keys;
mod kll;
mod kll_functions;
mod quantiles;
mod theta;
mod top_k;
mod tuple;
mod tuple_form;
mod tuple_functions;
mod vector;

use arrow::datatypes::DataType;
use datasketches::common::NonNanFloat;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub(super) use quantiles::Quantiles;

use super::adapters::Grouped;
use super::{Aggregate, apply_own};
use crate::table::{Call, Function};
use crate::{ErrorKind, Result, SparkError, SparkType, Typed};
use accumulator::{Sketcher, boxed};

pub(super) fn functions() -> Vec<Function> {
    [
        bitmap::functions(),
        count_min::functions(),
        histogram::functions(),
        hll::functions(),
        kll_functions::functions(),
        theta::functions(),
        top_k::functions(),
        tuple_functions::functions(),
        vector::functions(),
    ]
    .concat()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Sketch {
    Bitmap(bitmap::Bitmap),
    CountMin(count_min::CountMin),
    Frequent(frequent::Frequent),
    Histogram(histogram::Histogram),
    Hll(hll::Hll),
    Kll(kll::Kll, SparkType),
    Quantiles(Quantiles),
    Theta(theta::Theta),
    Tuple(tuple::Tuple, SparkType),
    Vector(vector::Vector),
}

impl Sketch {
    pub(super) fn accumulator(&self, input: &DataType) -> Box<dyn Grouped> {
        match self.clone() {
            Self::Bitmap(sketcher) => boxed(sketcher, input),
            Self::CountMin(sketcher) => boxed(sketcher, input),
            Self::Frequent(sketcher) => boxed(sketcher, input),
            Self::Histogram(sketcher) => boxed(sketcher, input),
            Self::Hll(sketcher) => boxed(sketcher, input),
            Self::Kll(kll, SparkType::Float) => boxed(kll.of::<NonNanFloat<f32>>(), input),
            Self::Kll(kll, SparkType::Double) => boxed(kll.of::<NonNanFloat<f64>>(), input),
            Self::Kll(kll, _) => boxed(kll.of::<i64>(), input),
            Self::Quantiles(sketcher) => boxed(sketcher, input),
            Self::Theta(sketcher) => boxed(sketcher, input),
            Self::Tuple(tuple, SparkType::Double) => boxed(tuple.of::<f64>(), input),
            Self::Tuple(tuple, _) => boxed(tuple.of::<i32>(), input),
            Self::Vector(sketcher) => boxed(sketcher, input),
        }
    }

    /// The aggregate, which is null for no values.
    pub(super) fn apply(self, call: &Call, value: Typed, result: SparkType) -> Result<Typed> {
        apply_own(call, Aggregate::Sketched { sketch: self, result }, value)
    }

    /// The aggregate, which is an empty sketch for no values.
    fn apply_or_empty(self, call: &Call, value: Typed, result: SparkType) -> Result<Typed> {
        Ok(self.apply(call, value, result)?.with_nullable(false))
    }
}

/// The argument at `index`, which must have one of these types as it is. An untyped null gets the first.
fn one_of(call: &Call, index: usize, value: Typed, types: &[SparkType]) -> Result<Typed> {
    match types.first() {
        Some(first) if value.data_type == SparkType::Null => call.coerce(value, first),
        _ if types.iter().any(|known| known.sql() == value.data_type.sql()) => Ok(value),
        _ => Err(call.unexpected_type(index, &types.iter().map(SparkType::sql).join("\" or \""))),
    }
}

fn failure(condition: &str, message: impl Into<String>) -> SparkError {
    SparkError::new(ErrorKind::Runtime, condition, message)
}

/// For bytes that are not a sketch of this family, such as `HLL`.
fn invalid_buffer(family: &str) -> SparkError {
    let message = format!("Only valid {family} sketch buffers are supported as inputs.");
    failure(&format!("{family}_INVALID_INPUT_SKETCH_BUFFER"), message)
}

/// The log of a sketch's size. A null counts as 0, and the conditions are for one that is not constant or not in range.
fn size_bits(call: &Call, bits: &Typed, most: u8, [varying, invalid]: [&str; 2]) -> Result<u8> {
    let message = || format!("The size given to `{}` must be a constant.", call.spelling);
    let bits = bits.constant()?.ok_or_else(|| failure(varying, message()))?;
    bits_within(bits.try_into().unwrap_or(0), most, invalid)
}

fn bits_within(bits: i32, most: u8, condition: &str) -> Result<u8> {
    let message = || format!("The log of the sketch's size must be between 4 and {most}, but is {bits}.");
    u8::try_from(bits).ok().filter(|bits| (4..=most).contains(bits)).ok_or_else(|| failure(condition, message()))
}

/// The words of a state that Ferro itself wrote.
fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
}

fn from_words(words: impl IntoIterator<Item = u64>) -> Vec<u8> {
    words.into_iter().flat_map(u64::to_le_bytes).collect()
}
