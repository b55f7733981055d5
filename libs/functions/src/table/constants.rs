//! Arguments that must be known while a call is resolved.

use std::ops::RangeInclusive;

use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;

use super::Call;
use crate::{Result, Typed};

impl Call<'_> {
    pub fn present_constant(&self, arg: &Typed, parameter: &str) -> Result<ScalarValue> {
        match self.require_constant(arg, parameter)? {
            null if null.is_null() => {
                Err(self.mismatch("UNEXPECTED_NULL", format!("The {parameter} must not be null")))
            }
            value => Ok(value),
        }
    }

    pub fn constant_within(&self, arg: &Typed, parameter: &str, range: RangeInclusive<i64>) -> Result<i64> {
        let value: i64 = self.present_constant(arg, parameter)?.cast_to(&DataType::Int64)?.try_into()?;
        let detail = format!("The {parameter} must be between [{}, {}], but is {value}", range.start(), range.end());
        if range.contains(&value) { Ok(value) } else { Err(self.mismatch("VALUE_OUT_OF_RANGE", detail)) }
    }
}
