//! Values in Parquet's plain encoding, as dictionaries and some data pages hold them.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, AsArray, Decimal128Array, PrimitiveArray, StringViewBuilder};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow::error::ArrowError;
use datafusion::parquet::basic::Type;
use datafusion::parquet::schema::types::ColumnDescriptor;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Int32,
    Int64,
    Float,
    Double,
    /// A decimal of so many bytes, the highest first.
    BigEndian(usize),
    Text,
}

impl Layout {
    /// If a column that is read as `data_type` has one of these.
    pub fn of(column: &ColumnDescriptor, data_type: &DataType) -> Option<Self> {
        use DataType::{Date32, Decimal128, Float32, Float64, Int8, Int16, Int32, Int64, Timestamp, Utf8View};
        Some(match (column.physical_type(), data_type) {
            (Type::INT32, Int8 | Int16 | Int32 | Date32 | Decimal128(..)) => Self::Int32,
            (Type::INT64, Int64 | Timestamp(..) | Decimal128(..)) => Self::Int64,
            (Type::FLOAT, Float32) => Self::Float,
            (Type::DOUBLE, Float64) => Self::Double,
            (Type::FIXED_LEN_BYTE_ARRAY, Decimal128(..)) if (1..=16).contains(&column.type_length()) => {
                Self::BigEndian(column.type_length() as usize)
            }
            (Type::BYTE_ARRAY, Utf8View) => Self::Text,
            _ => return None,
        })
    }

    /// Unless the bytes are too few. Numbers keep their stored width.
    pub fn decode(self, bytes: &[u8], count: usize) -> Option<ArrayRef> {
        match self {
            Self::Int32 => numbers::<Int32Type, 4>(bytes, count, i32::from_le_bytes),
            Self::Int64 => numbers::<Int64Type, 8>(bytes, count, i64::from_le_bytes),
            Self::Float => numbers::<Float32Type, 4>(bytes, count, f32::from_le_bytes),
            Self::Double => numbers::<Float64Type, 8>(bytes, count, f64::from_le_bytes),
            Self::BigEndian(width) => {
                let signed = |bytes: &[u8]| {
                    bytes[1..].iter().fold(i128::from(bytes[0] as i8), |value, &byte| value << 8 | i128::from(byte))
                };
                let values: Vec<_> = bytes.get(..count * width)?.chunks_exact(width).map(signed).collect();
                Some(Arc::new(Decimal128Array::from(values)))
            }
            Self::Text => strings(bytes, count),
        }
    }

    /// Decoded values as the column's own type.
    pub fn widen(self, values: &ArrayRef, data_type: &DataType) -> Result<ArrayRef, ArrowError> {
        let unscaled: Decimal128Array = match (self, data_type) {
            (Self::Int32, DataType::Decimal128(..)) => values.as_primitive::<Int32Type>().unary(i128::from),
            (Self::Int64, DataType::Decimal128(..)) => values.as_primitive::<Int64Type>().unary(i128::from),
            (Self::BigEndian(_), _) => values.as_primitive().clone(),
            _ => return cast(values, data_type),
        };
        Ok(Arc::new(unscaled.with_data_type(data_type.clone())))
    }
}

fn numbers<T: ArrowPrimitiveType, const WIDTH: usize>(
    bytes: &[u8],
    count: usize,
    parse: impl Fn([u8; WIDTH]) -> T::Native,
) -> Option<ArrayRef> {
    let values: Vec<_> = bytes.as_chunks().0.get(..count)?.iter().map(|&bytes| parse(bytes)).collect();
    Some(Arc::new(PrimitiveArray::<T>::new(values.into(), None)))
}

fn strings(mut bytes: &[u8], count: usize) -> Option<ArrayRef> {
    let block = u32::try_from(bytes.len()).ok()?.max(1);
    let mut strings = StringViewBuilder::with_capacity(count.min(bytes.len() / 4)).with_fixed_block_size(block);
    for _ in 0..count {
        let (length, rest) = bytes.split_first_chunk()?;
        let string;
        (string, bytes) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        strings.try_append_value(std::str::from_utf8(string).ok()?).ok()?;
    }
    Some(Arc::new(strings.finish()))
}
