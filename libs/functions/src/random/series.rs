//! Functions whose value depends on how many rows the task has seen.
//!
//! Each task starts a series of its own from the seed and its partition, so a retry draws the same values.

use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array, Int32Array, Int64Array};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field, FieldRef, Int32Type};
use datafusion::common::Result as DataFusionResult;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use itertools::Itertools;
use parking_lot::Mutex;
use rand_mt::Mt;
use serde::{Deserialize, Serialize};

use super::{Bits, Random};
use crate::casts::list_array;
use crate::kernel::build_strings;
use crate::{Result, SparkType, Typed};

const ALPHABET: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Draw {
    Uniform,
    Gaussian,
    Text {
        length: i32,
    },
    Uuid,
    RowId,
    /// Takes a length, and gives the places from 0 in a random order.
    Permutation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Series {
    pub draw: Draw,
    pub seed: i64,
}

type Next = Box<dyn FnMut(usize, &[ColumnarValue]) -> Result<ArrayRef> + Send>;

impl Series {
    pub fn call(self, args: Vec<Expr>) -> Typed {
        Typed::new(self.udf(0).call(args), self.data_type(), false)
    }

    pub fn udf(self, partition: u32) -> ScalarUDF {
        let signature = match self.draw {
            Draw::Permutation => Signature::any(1, Volatility::Volatile),
            _ => Signature::nullary(Volatility::Volatile),
        };
        SeriesUdf { series: self, next: Mutex::new(self.start(partition.into())), signature }.into()
    }

    fn data_type(self) -> SparkType {
        match self.draw {
            Draw::Uniform | Draw::Gaussian => SparkType::Double,
            Draw::Text { .. } | Draw::Uuid => SparkType::String,
            Draw::RowId => SparkType::Long,
            Draw::Permutation => SparkType::array(SparkType::Int, false),
        }
    }

    /// A function that gives the next so many values.
    fn start(self, partition: i64) -> Next {
        let seed = self.seed.wrapping_add(partition);
        let mut random = Random::new(seed);
        let twister = || Mt::new_with_key([(seed >> 32) as u32, seed as u32]);
        let doubles = |values: Vec<f64>| Ok(Arc::new(Float64Array::from(values)) as ArrayRef);
        match self.draw {
            Draw::Uniform => Box::new(move |rows, _| doubles((0..rows).map(|_| random.next_double()).collect())),
            Draw::Gaussian => Box::new(move |rows, _| doubles((0..rows).map(|_| random.next_gaussian()).collect())),
            Draw::Text { length } => Box::new(move |rows, _| {
                build_strings(rows, |_, text| {
                    let mut letter = || ALPHABET[(random.next_bits(32) % 62).unsigned_abs() as usize];
                    text.extend((0..length).map(|_| char::from(letter())));
                    Ok(true)
                })
            }),
            Draw::Permutation => {
                let mut twister = twister();
                Box::new(move |rows, args| permutations(&mut twister, &args[0].to_array(rows)?))
            }
            Draw::Uuid => {
                let mut twister = twister();
                Box::new(move |rows, _| build_strings(rows, |_, text| Ok(write_uuid(&mut twister, text).is_ok())))
            }
            Draw::RowId => {
                let mut ids = partition << 33..;
                Box::new(move |rows, _| Ok(Arc::new(Int64Array::from_iter_values(ids.by_ref().take(rows)))))
            }
        }
    }
}

/// The inside-out form of Fisher and Yates's shuffle.
fn permutations(twister: &mut Mt, lengths: &ArrayRef) -> Result<ArrayRef> {
    let lengths = || lengths.as_primitive::<Int32Type>().iter().map(|length| length.unwrap_or(0));
    let mut places = Vec::new();
    for length in lengths() {
        let start = places.len();
        for place in 0..length {
            places.push(place);
            places.swap(start + place as usize, start + twister.below(place + 1) as usize);
        }
    }
    let offsets = OffsetBuffer::from_lengths(lengths().map(|length| length as usize));
    list_array(&SparkType::Int, offsets, Arc::new(Int32Array::from(places)), None)
}

fn write_uuid(twister: &mut Mt, text: &mut String) -> std::fmt::Result {
    let [a, b, c, d] = [(); 4].map(|()| twister.next_u32());
    let (version, variant) = (b & 0x0fff | 0x4000, c >> 16 & 0x3fff | 0x8000);
    write!(text, "{a:08x}-{:04x}-{version:04x}-{variant:04x}-{:04x}{d:08x}", b >> 16, c & 0xffff)
}

/// A fresh copy of `udf` for the task of this partition, if it is a function that needs one.
pub fn for_task(udf: &ScalarUDF, partition: u32) -> Option<ScalarUDF> {
    if let Some(function) = udf.inner().downcast_ref::<crate::higher_order::HigherOrder>() {
        return function.for_task(partition).map(ScalarUDF::from);
    }
    udf.inner().downcast_ref::<SeriesUdf>().map(|udf| udf.series.udf(partition))
}

pub(crate) struct SeriesUdf {
    pub series: Series,
    next: Mutex<Next>,
    signature: Signature,
}

impl std::fmt::Debug for SeriesUdf {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.series.fmt(f)
    }
}

impl PartialEq for SeriesUdf {
    fn eq(&self, other: &Self) -> bool {
        self.series == other.series
    }
}

impl Eq for SeriesUdf {}

impl Hash for SeriesUdf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.series.hash(state);
    }
}

impl ScalarUDFImpl for SeriesUdf {
    fn name(&self) -> &str {
        match self.series.draw {
            Draw::Uniform => "rand",
            Draw::Gaussian => "randn",
            Draw::Text { .. } => "randstr",
            Draw::Uuid => "uuid",
            Draw::RowId => "monotonically_increasing_id",
            Draw::Permutation => "permutation",
        }
    }

    fn schema_name(&self, args: &[Expr]) -> DataFusionResult<String> {
        Ok(format!("{:?}({})", self.series, args.iter().map(Expr::schema_name).join(", ")))
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.series.data_type().to_arrow())
    }

    fn return_field_from_args(&self, _: ReturnFieldArgs) -> DataFusionResult<FieldRef> {
        Ok(Arc::new(Field::new(self.name(), self.return_type(&[])?, false)))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> DataFusionResult<ColumnarValue> {
        Ok((self.next.lock())(call.number_rows, &call.args)?.into())
    }
}
