//! The arguments of collection functions.

use crate::table::Call;
use crate::table::param::Param;
use crate::types::coercion::{Strings, keeps_decimals, legacy_float, wider};
use crate::{Result, SparkType, Typed};

/// The element type of the argument at `index`, and whether it may be null. An untyped null counts as an array.
pub(super) fn elements_of(call: &Call, index: usize) -> Result<(SparkType, bool)> {
    match &call.types[index] {
        SparkType::Array { element, contains_null } => Ok(((**element).clone(), *contains_null)),
        SparkType::Null => Ok((SparkType::Null, true)),
        _ => Err(call.unexpected_type(index, "ARRAY")),
    }
}

/// The type of the argument at `index`, which must be an array.
pub(super) fn array_type(call: &Call, index: usize) -> Result<SparkType> {
    elements_of(call, index).map(|(element, contains_null)| SparkType::array(element, contains_null))
}

/// Takes an array, and the arguments after it as `rest` asks.
pub(super) fn take_array(call: &mut Call, rest: &[Param]) -> Result<(Vec<Typed>, SparkType)> {
    let data_type = array_type(call, 0)?;
    let first = Param::Is(data_type.clone());
    Ok((call.take_each(|index| index.checked_sub(1).map_or(&first, |index| &rest[index]))?, data_type))
}

/// A common type that needs no wider decimal and no parsing of a string.
pub(super) fn tightest(call: &Call, left: &SparkType, right: &SparkType) -> Option<SparkType> {
    let common = wider(left, right, Strings::DoNotMix).filter(|common| keeps_decimals(left, right, common))?;
    Some(if call.context.ansi { common } else { legacy_float(common, left, right) })
}

/// Takes an array and, last, a value, brought to one element type. The arguments between them are as they were given.
pub(super) fn take_array_and_value(call: &mut Call) -> Result<Vec<Typed>> {
    let SparkType::Array { element, contains_null } = &call.types[0] else {
        return Err(call.unexpected_type(0, "ARRAY"));
    };
    let last = call.types.len() - 1;
    let common = tightest(call, element, &call.types[last]).ok_or_else(|| {
        call.mismatch("ARRAY_FUNCTION_DIFF_TYPES", "the value must have the type of the array's elements")
    })?;
    let array = SparkType::array(common.clone(), *contains_null);
    let mut args = call.take_each(|_| &Param::Any)?;
    args[0] = call.coerce(args[0].clone(), &array)?;
    args[last] = call.coerce(args[last].clone(), &common)?;
    Ok(args)
}
