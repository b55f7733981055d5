//! Spark has one NaN, which equals itself and is above every number. Arrow orders NaNs by their bits, which puts
//! those with a sign below every number.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{ArrowPrimitiveType, DataType, Float32Type, Float64Type};
use datafusion::common::float_semantics::normalize_floats;

use crate::kernel::map_children;
use crate::table::{Function, internal};
use crate::{CastMode, Result, SparkType, Typed, Zone, kernel};

pub(super) fn functions() -> Vec<Function> {
    vec![internal("canonical_nan", |b| replace_nans(&b.first())), internal("normalize_key", |b| comparable(&b.first()))]
}

/// A key for grouping, joining or sorting, in which all NaNs are one value and so are both zeros.
pub fn normalize_key(value: Typed) -> Result<Typed> {
    apply_to_floats("normalize_key", value)
}

/// An operand for a comparison. DataFusion already takes the two zeros as equal there.
pub(crate) fn canonical_nan(value: Typed) -> Result<Typed> {
    apply_to_floats("canonical_nan", value)
}

fn apply_to_floats(name: &str, value: Typed) -> Result<Typed> {
    if !value.data_type.contains(&SparkType::is_floating) {
        return Ok(value);
    }
    let (display, data_type) = (value.name.clone(), value.data_type.clone());
    Ok(kernel::apply(name, vec![value], data_type, CastMode::Ansi, Zone::UTC)?.folded().named(display))
}

/// The values with one NaN and one zero, so that Arrow compares them as Spark does.
pub(crate) fn comparable(array: &ArrayRef) -> Result<ArrayRef> {
    replace_nans(&normalize_floats(array))
}

pub(crate) fn replace_nans(array: &ArrayRef) -> Result<ArrayRef> {
    Ok(match array.data_type() {
        DataType::Float32 => replace::<Float32Type>(array, f32::is_nan, f32::NAN),
        DataType::Float64 => replace::<Float64Type>(array, f64::is_nan, f64::NAN),
        _ => map_children(array, replace_nans)?,
    })
}

fn replace<T: ArrowPrimitiveType>(array: &ArrayRef, is_nan: impl Fn(T::Native) -> bool, nan: T::Native) -> ArrayRef {
    let floats = array.as_primitive::<T>();
    // A fold, unlike `any`, has no branch and so vectorizes.
    if !floats.values().iter().fold(false, |found, &value| found | is_nan(value)) {
        return array.clone();
    }
    Arc::new(floats.unary::<_, T>(|value| if is_nan(value) { nan } else { value }))
}
