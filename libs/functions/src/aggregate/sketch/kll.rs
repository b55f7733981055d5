//! Makes and merges KLL sketches of quantiles.

use std::marker::PhantomData;

use arrow::array::{ArrayRef, AsArray};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::ArrowNativeTypeOp;
use datasketches::codec::Value;
use datasketches::common::NonNanFloat;
use datasketches::kll::KllSketch;
use serde::{Deserialize, Serialize};

use super::{Sketcher, invalid_buffer};
use crate::kernel::values;
use crate::{Result, SparkError, SparkType};

pub(super) const DEFAULT_K: u16 = 200;

pub(super) trait Item: Value + Copy + Ord + Send + 'static {
    type Number: ArrowNativeTypeOp;
    const TYPE: SparkType;
    /// `None` for NaN.
    fn of(number: Self::Number) -> Option<Self>;
    fn number(self) -> Self::Number;
}

impl Item for i64 {
    type Number = Self;
    const TYPE: SparkType = SparkType::Long;

    fn of(number: Self) -> Option<Self> {
        Some(number)
    }

    fn number(self) -> Self {
        self
    }
}

macro_rules! float_item {
    ($float:ty, $data_type:ident) => {
        impl Item for NonNanFloat<$float> {
            type Number = $float;
            const TYPE: SparkType = SparkType::$data_type;

            fn of(number: $float) -> Option<Self> {
                Self::new(number).ok()
            }

            fn number(self) -> $float {
                self.into_inner()
            }
        }
    };
}

float_item!(f32, Float);
float_item!(f64, Double);

/// Its coin is seeded by what it has seen, so that a retried task gives the same sketch.
pub(super) fn read<T: Item>(bytes: &[u8]) -> Result<KllSketch<T>> {
    let sketch = KllSketch::<T>::deserialize(bytes).map_err(|_| invalid_buffer("KLL"))?;
    let seed = sketch.total_weight();
    Ok(sketch.with_random_seed(seed))
}

/// The library keeps as an extreme whichever zero came first, where Java takes -0.0 as the lesser.
pub(super) fn write<T: Item>(sketch: &KllSketch<T>) -> Vec<u8> {
    let (mut bytes, width) = (sketch.serialize(), size_of::<T>());
    if sketch.total_weight() > 1 {
        let header = 20 + 4 * usize::from(bytes[18]);
        let (extremes, items) = bytes[header..].split_at_mut(2 * width);
        for (extreme, sign) in extremes.chunks_exact_mut(width).zip([0x80, 0]) {
            let is_zero = |number: &[u8], sign: u8| matches!(number, [rest @ .., last] if *last == sign && rest.iter().all(|&byte| byte == 0));
            if is_zero(extreme, sign ^ 0x80) && items.chunks_exact(width).any(|item| is_zero(item, sign)) {
                extreme[width - 1] = sign;
            }
        }
    }
    bytes
}

fn new_sketch<T: Item>(k: u16, seed: u64) -> Result<KllSketch<T>> {
    Ok(KllSketch::new(k).map_err(SparkError::internal)?.with_random_seed(seed))
}

pub(super) fn merge<T: Item>(sketch: &mut KllSketch<T>, other: &KllSketch<T>) -> Result<()> {
    let total = sketch.total_weight().checked_add(other.total_weight()).and_then(|total| i64::try_from(total).ok());
    total.map(|_| sketch.merge(other)).ok_or_else(|| invalid_buffer("KLL"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Kll {
    Count {
        k: u16,
    },
    /// Without a size of its own, it takes that of the first sketch.
    Merge {
        k: Option<u16>,
    },
}

impl Kll {
    pub(super) fn of<T>(self) -> Klls<T> {
        Klls(self, PhantomData)
    }

    fn k(self) -> Option<u16> {
        match self {
            Self::Count { k } => Some(k),
            Self::Merge { k } => k,
        }
    }
}

pub(super) struct Klls<T>(Kll, PhantomData<T>);

impl<T: Item> Sketcher for Klls<T> {
    type State = Option<KllSketch<T>>;

    fn adder(&self, input: &ArrayRef) -> Result<impl FnMut(&mut Self::State, usize) -> Result<()>> {
        let sketches = input.as_binary_opt::<i32>();
        let numbers: ScalarBuffer<T::Number> = if sketches.is_some() { Vec::new().into() } else { values(input)? };
        Ok(move |state: &mut Self::State, row: usize| {
            let other = sketches.map(|sketches| read::<T>(sketches.value(row))).transpose()?;
            let sketch = match (state, self.0.k()) {
                (Some(sketch), _) => sketch,
                (none, Some(k)) => none.insert(new_sketch(k, 0)?),
                (none, None) => {
                    *none = other;
                    return Ok(());
                }
            };
            match other {
                Some(other) => merge(sketch, &other)?,
                None => T::of(numbers[row]).into_iter().for_each(|item| sketch.update(item)),
            }
            Ok(())
        })
    }

    fn save(&self, state: &mut Self::State) -> Result<Vec<u8>> {
        Ok(state.as_ref().map(KllSketch::serialize).unwrap_or_default())
    }

    fn merge(&self, state: &mut Self::State, saved: &[u8]) -> Result<()> {
        match state {
            _ if saved.is_empty() => {}
            Some(sketch) => merge(sketch, &read(saved)?)?,
            None => *state = Some(read(saved)?),
        }
        Ok(())
    }

    fn size(state: &Self::State) -> usize {
        state.as_ref().map_or(0, KllSketch::estimated_size)
    }

    /// Spark's last step is a merge into an empty sketch, which shows in the order of the items.
    fn answer(&self, state: &mut Self::State) -> Result<Vec<u8>> {
        let k = self.0.k().or(state.as_ref().map(KllSketch::k)).unwrap_or(DEFAULT_K);
        let mut result = new_sketch::<T>(k, 1)?;
        state.iter().try_for_each(|sketch| merge(&mut result, sketch))?;
        Ok(write(&result))
    }
}
