//! Finding a value, or the least or greatest one, in an array.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef, make_comparator};
use arrow::compute::SortOptions;
use datafusion::common::float_semantics::normalize_floats;

use super::access::pick;
use crate::casts::entries;
use crate::kernel::{Batch, Nulls};
use crate::operators::canonical_nan;
use crate::table::param::Param;
use crate::table::{Call, Function, custom};
use crate::types::coercion::{Strings, wider};
use crate::{Result, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("array_contains", 2..=2, resolve_contains).kernel(contains).nulls(Nulls::Adds),
        custom("array_min", 1..=1, resolve_extreme).kernel(|b| extreme(b, Ordering::Less)).nulls(Nulls::Adds),
        custom("array_max", 1..=1, resolve_extreme).kernel(|b| extreme(b, Ordering::Greater)).nulls(Nulls::Adds),
    ]
}

/// A function from a row to the index of the second argument among that row's elements or keys, and to whether any
/// of them is null.
pub(super) fn searcher(b: &Batch) -> Result<impl Fn(usize) -> (Option<usize>, bool)> {
    let (offsets, columns) = entries(&b.first())?;
    let (haystack, needles) = (normalize_floats(&columns[0]), normalize_floats(&b.args[1].array));
    let compare = make_comparator(&haystack, &needles, SortOptions::default())?;
    let nulls = haystack.logical_nulls();
    Ok(move |row| {
        let bounds = &offsets[b.args[0].index(row)..];
        let mut span = bounds[0] as usize..bounds[1] as usize;
        let found = span.clone().position(|at| compare(at, b.args[1].index(row)).is_eq());
        (found, nulls.as_ref().is_some_and(|nulls| span.any(|at| nulls.is_null(at))))
    })
}

fn resolve_contains(call: &mut Call) -> Result<Typed> {
    if call.types.contains(&SparkType::Null) {
        return Err(call.mismatch("NULL_TYPE", "Null typed values cannot be used as arguments of `array_contains`"));
    }
    let SparkType::Array { element, contains_null } = call.types[0].clone() else {
        return Err(call.unexpected_type(0, "ARRAY"));
    };
    let common = wider(&element, &call.types[1], Strings::DoNotMix).ok_or_else(|| {
        call.mismatch("ARRAY_FUNCTION_DIFF_TYPES", "the value must have the type of the array's elements")
    })?;
    call.require_orderable(&common)?;
    let [array, value] = call.take([Param::Any, Param::Any])?;
    let nullable = array.nullable || value.nullable || contains_null;
    let (value, array) = (call.coerce(value, &common)?, call.coerce(array, &SparkType::array(common, true))?);
    Ok(call.apply([canonical_nan(array)?, canonical_nan(value)?], SparkType::Boolean)?.with_nullable(nullable))
}

/// Unknown when the value is absent but a null is there.
fn contains(b: &Batch) -> Result<ArrayRef> {
    let search = searcher(b)?;
    b.map_rows(|row| match search(row) {
        (None, true) => None,
        (found, _) => Some(found.is_some()),
    })
}

fn resolve_extreme(call: &mut Call) -> Result<Typed> {
    let element = match call.types[0].clone() {
        SparkType::Array { element, .. } => element,
        SparkType::Null => return Ok(Typed::null(SparkType::Null)),
        _ => return Err(call.unexpected_type(0, "ARRAY")),
    };
    call.require_orderable(&element)?;
    let [array] = call.take([Param::Any])?;
    call.apply([canonical_nan(array)?], *element)
}

/// The first element that no other is `beyond`. Nulls are skipped.
fn extreme(b: &Batch, beyond: Ordering) -> Result<ArrayRef> {
    let (offsets, columns) = entries(&b.first())?;
    let elements = normalize_floats(&columns[0]);
    let compare = make_comparator(&elements, &elements, SortOptions::default())?;
    let nulls = elements.logical_nulls();
    pick(b, |row, size| {
        let start = offsets[b.args[0].index(row)] as usize;
        let present =
            (start..start + size as usize).filter(|&at| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at)));
        Ok(present.reduce(|best, at| if compare(at, best) == beyond { at } else { best }).map(|at| (at - start) as i64))
    })
}
