//! Values as the bytes that DataSketches hashes in Java, so that a sketch can be merged with one of Spark's.

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, StringViewArray};
use arrow::buffer::{Buffer, OffsetBuffer};
use arrow::datatypes::DataType;
use datasketches::hash::value::raw_bytes::{self, RawBytes};

use crate::kernel::Input;
use crate::{Result, SparkType};

/// What theta and tuple sketches count.
pub(super) fn key_types() -> [SparkType; 8] {
    use SparkType::*;
    [SparkType::array(Int, true), SparkType::array(Long, true), Binary, Double, Float, Int, Long, String]
}

pub(super) enum Keys<'a> {
    /// Eight bytes for each row.
    Numbers(Buffer),
    /// Elements of so many bytes each.
    Lists(&'a OffsetBuffer<i32>, Vec<u8>, usize),
    Text(&'a StringViewArray),
    Bytes(&'a BinaryArray),
}

impl<'a> Keys<'a> {
    pub fn new(array: &'a ArrayRef) -> Result<Self> {
        Ok(match array.data_type() {
            DataType::Utf8View => Self::Text(array.as_string_view()),
            DataType::Binary => Self::Bytes(array.as_binary()),
            DataType::List(element) => {
                let (lists, width) = (array.as_list::<i32>(), element.data_type().primitive_width().unwrap_or(0));
                let numbers = i64::column(lists.values())?;
                let number = |at| if lists.values().is_null(at) { 0 } else { numbers[at] };
                let bytes = (0..numbers.len()).flat_map(|at| number(at).to_le_bytes().into_iter().take(width));
                Self::Lists(lists.offsets(), bytes.collect(), width)
            }
            // Adding zero turns -0.0 into 0.0.
            DataType::Float32 | DataType::Float64 => {
                let canonical = |&number: &f64| if number.is_nan() { f64::NAN } else { number + 0.0 };
                Self::Numbers(Buffer::from_vec(f64::column(array)?.iter().map(canonical).collect::<Vec<_>>()))
            }
            _ => Self::Numbers(i64::column(array)?.into_inner()),
        })
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        match self {
            Self::Numbers(bytes) => &bytes[8 * row..8 * row + 8],
            Self::Lists(ends, bytes, width) => &bytes[ends[row] as usize * width..ends[row + 1] as usize * width],
            Self::Text(strings) => strings.value(row).as_bytes(),
            Self::Bytes(values) => values.value(row),
        }
    }

    /// An empty key is not counted.
    #[inline]
    pub fn counted(&self, row: usize) -> Option<RawBytes<&[u8]>> {
        Some(self.get(row)).filter(|key| !key.is_empty()).map(raw_bytes::from_slice)
    }
}
