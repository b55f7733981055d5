//! `round`, `bround`, `floor` and `ceil`.

use arrow::array::ArrayRef;
use datafusion::common::ScalarValue;

use crate::decimal::{self, Rounding, bounded, digits};
use crate::kernel::{Batch, Nulls};
use crate::operators::overflow;
use crate::table::param::{DOUBLE, INT, Param};
use crate::table::{Call, Function, custom};
use crate::{Result, SparkError, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    let to_nearest = |name| custom(name, 2..=2, resolve_nearest).defaults([0.into()]);
    let directed = |name| custom(name, 1..=2, resolve_directed);
    let rows = [
        to_nearest("round").kernel(|b| round(b, Rounding::HalfUp)),
        to_nearest("bround").kernel(|b| round(b, Rounding::HalfEven)),
        directed("floor").shown_as("FLOOR").kernel(|b| round(b, Rounding::Floor)),
        directed("ceil").shown_as("CEIL").aliases(&["ceiling"]).kernel(|b| round(b, Rounding::Ceiling)),
    ];
    rows.map(|row| row.nulls(Nulls::Adds)).into()
}

fn resolve_nearest(call: &mut Call) -> Result<Typed> {
    let [value, places] = call.take([Param::Numeric, INT])?;
    to_places(call, value, places)
}

fn resolve_directed(call: &mut Call) -> Result<Typed> {
    if call.args.len() == 2 {
        call.display = call.display.replacen(call.spelling, &call.spelling.to_lowercase(), 1);
        if call.types[1] != SparkType::Int || call.args[1].constant()?.is_none_or(|places| places.is_null()) {
            let message =
                format!("The function `{}` requires the parameter `scale` to be a constant INT.", call.spelling);
            return Err(SparkError::analysis("NON_FOLDABLE_ARGUMENT", message));
        }
        let is_untyped = matches!(call.types[0], SparkType::String | SparkType::Null);
        let [value, places] = call.take([if is_untyped { Param::Is(bounded(38, 18)) } else { Param::Numeric }, INT])?;
        let as_decimal = match value.data_type {
            SparkType::Float => bounded(14, 7),
            SparkType::Double => bounded(30, 15),
            ref exact => bounded(digits(exact).0, exact.scale()),
        };
        return to_places(call, call.coerce(value, &as_decimal)?, places);
    }
    let is_exact = matches!(call.types[0], SparkType::Long | SparkType::Decimal { .. });
    let [value] = call.take([if is_exact { Param::Any } else { DOUBLE }])?;
    let result = match digits(&value.data_type) {
        _ if !value.data_type.is_decimal() => SparkType::Long,
        (precision, 0) => bounded(precision, 0),
        (precision, scale) => bounded(precision - scale + 1, 0),
    };
    call.apply([value, 0.into()], result)
}

fn to_places(call: &Call, value: Typed, places: Typed) -> Result<Typed> {
    let count = match places.constant()? {
        Some(ScalarValue::Int32(count)) => count.unwrap_or(0).clamp(-1000, 1000),
        _ => {
            return Err(
                call.mismatch("NON_FOLDABLE_INPUT", "the input `scale` should be a foldable \"INT\" expression")
            );
        }
    };
    let (precision, scale) = digits(&value.data_type);
    // Rounding up can add a whole digit.
    let whole = precision - scale + 1;
    let result = match count {
        _ if !value.data_type.is_decimal() => value.data_type.clone(),
        ..0 => bounded(whole.max(1 - count), 0),
        _ => bounded(whole + scale.min(count), scale.min(count)),
    };
    call.apply([value, places], result)
}

fn round(b: &Batch, rounding: Rounding) -> Result<ArrayRef> {
    let (from, to) = (b.arg_type(0), b.result);
    match from {
        SparkType::Double if *to == SparkType::Long => {
            b.map(|value: f64| (if rounding == Rounding::Floor { value.floor() } else { value.ceil() }) as i64)
        }
        SparkType::Float | SparkType::Double => {
            b.map(|(value, places): (f64, i32)| round_floating(value, places, rounding, to).unwrap_or(value))
        }
        SparkType::Decimal { .. } => b.map(|(value, places): (i128, i32)| {
            let rounded = rounding.round(value, from.scale(), places, to.scale()).filter(|&v| decimal::fits(v, to));
            rounded.ok_or_else(|| decimal::too_large_once_rounded(value, from, to))
        }),
        _ => b.map(|(value, places): (i128, i32)| {
            b.or_wrap(rounding.round(value, 0, places, 0).unwrap_or_default(), || overflow(to))
        }),
    }
}

/// `None` for NaN and the infinities.
fn round_floating(value: f64, places: i32, rounding: Rounding, data_type: &SparkType) -> Option<f64> {
    let (digits, scale) = decimal::from_double(value)?;
    let places = places.clamp(scale - 40, scale);
    decimal::to_floating(rounding.round(digits, scale, places, places)?, places, data_type)
}
