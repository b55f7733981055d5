//! Keys for sorting and grouping, where Arrow would order or compare nested values otherwise than Spark.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, MapArray, UInt32Array, make_comparator};
use arrow::compute::{SortOptions, take};
use arrow::datatypes::DataType;
use datafusion::logical_expr::SortExpr;

use super::floats::normalize_key;
use crate::kernel::map_children;
use crate::table::{Function, internal};
use crate::{CastMode, Result, SparkType, Typed, Zone, kernel};

pub(super) fn functions() -> Vec<Function> {
    vec![internal("sort_maps", |b| sort_maps(&b.first()))]
}

pub fn sort_key(key: Typed, options: SortOptions) -> Result<SortExpr> {
    Ok(SortExpr::new(ordering_value(key, options)?.expr, !options.descending, options.nulls_first))
}

/// A null inside a value is always the least. `NULLS FIRST` and `NULLS LAST` move only the null keys.
pub(crate) fn ordering_value(key: Typed, options: SortOptions) -> Result<Typed> {
    let key = normalize_key(key)?;
    if !key.data_type.is_nested() || options.nulls_first != options.descending {
        return Ok(key);
    }
    kernel::apply("to_sortable", vec![key], SparkType::Binary, CastMode::Ansi, Zone::UTC)
}

/// Maps with the same entries are one group, whatever their order.
pub fn grouping_key(key: Typed) -> Result<Typed> {
    let key = normalize_key(key)?;
    if !key.data_type.contains(&SparkType::is_map) {
        return Ok(key);
    }
    let (name, data_type) = (key.name.clone(), key.data_type.clone());
    Ok(kernel::apply("sort_maps", vec![key], data_type, CastMode::Ansi, Zone::UTC)?.named(name))
}

fn sort_maps(array: &ArrayRef) -> Result<ArrayRef> {
    let array = map_children(array, sort_maps)?;
    let (Some(maps), DataType::Map(field, _)) = (array.as_map_opt(), array.data_type()) else { return Ok(array) };
    let compare = make_comparator(maps.keys(), maps.keys(), SortOptions::default())?;
    let mut order = Vec::from_iter(0..maps.keys().len() as u32);
    for bounds in maps.offsets().windows(2) {
        order[bounds[0] as usize..bounds[1] as usize].sort_by(|&a, &b| compare(a as usize, b as usize));
    }
    let entries = take(maps.entries(), &UInt32Array::from(order), None)?.as_struct().clone();
    Ok(Arc::new(MapArray::try_new(field.clone(), maps.offsets().clone(), entries, array.nulls().cloned(), false)?))
}
