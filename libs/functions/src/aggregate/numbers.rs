//! Numbers, dates, times and intervals as the doubles that percentiles and histograms work on.

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, Float64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type};

use crate::decimal::{self, Rounding};
use crate::kernel::{primitive_array, values};
use crate::{Result, SparkType};

pub(super) fn to_doubles(array: &ArrayRef, data_type: &SparkType) -> Result<Vec<f64>> {
    use SparkType::*;
    Ok(match data_type {
        Decimal { .. } => {
            let convert = |&value| decimal::to_floating(value, data_type.scale(), &Double).unwrap_or(f64::NAN);
            values::<i128>(array)?.iter().map(convert).collect()
        }
        Date | YearMonthInterval { .. } => values::<i32>(array)?.iter().map(|&value| value.into()).collect(),
        Timestamp | TimestampNtz | DayTimeInterval { .. } => {
            values::<i64>(array)?.iter().map(|&value| value as f64).collect()
        }
        _ => cast(array, &DataType::Float64)?.as_primitive::<Float64Type>().values().to_vec(),
    })
}

/// A decimal is rounded, and any other type is truncated.
pub(super) fn from_doubles(doubles: Float64Array, data_type: &SparkType) -> Result<ArrayRef> {
    use SparkType::*;
    let (numbers, nulls) = (doubles.values().iter(), doubles.nulls().cloned());
    match data_type {
        Decimal { .. } => {
            let convert = |value: Option<f64>| {
                let (digits, scale) = decimal::from_double(value?)?;
                Rounding::HalfUp
                    .rescale(digits, scale, data_type.scale())
                    .filter(|&rounded| decimal::fits(rounded, data_type))
            };
            let (_, digits, nulls) = doubles.iter().map(convert).collect::<Decimal128Array>().into_parts();
            primitive_array(digits.to_vec(), nulls, data_type)
        }
        Date | YearMonthInterval { .. } => primitive_array(numbers.map(|&x| x as i32).collect(), nulls, data_type),
        Long | Timestamp | TimestampNtz | DayTimeInterval { .. } => {
            primitive_array(numbers.map(|&x| x as i64).collect(), nulls, data_type)
        }
        _ => Ok(cast(&doubles, &data_type.to_arrow())?),
    }
}
