//! Casts of arrays, maps and structs, element by element; and taking such values apart and putting them together.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListArray, MapArray, StructArray, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{nullif, take_arrays};
use itertools::{Itertools, izip};

use crate::kernel::Batch;
use crate::types::arrow_form::{entries_field, entry_fields, struct_fields};
use crate::{Result, SparkError, SparkType};

pub(super) fn convert(b: &Batch) -> Result<ArrayRef> {
    let inner = |array: &ArrayRef, from, to| super::convert(&b.nested(array.clone(), from, to));
    match (b.arg_type(0), b.result) {
        (SparkType::Array { element: from, .. }, SparkType::Array { element: to, .. }) => {
            let (offsets, columns) = entries(&b.first())?;
            list_array(to, offsets, inner(&columns[0], from, to)?, b.nulls())
        }
        (SparkType::Map { key: from_key, value: from, .. }, SparkType::Map { key, value, .. }) => {
            let (offsets, columns) = entries(&b.first())?;
            let columns = [inner(&columns[0], from_key, key)?, inner(&columns[1], from, value)?];
            map_array(key, value, offsets, columns, b.nulls())
        }
        (SparkType::Struct(from), SparkType::Struct(to)) => {
            let children = izip!(struct_children(&b.first())?, from, to)
                .map(|(child, from, to)| inner(&child, &from.data_type, &to.data_type))
                .try_collect()?;
            Ok(Arc::new(StructArray::try_new_with_length(struct_fields(to), children, b.nulls(), b.rows)?))
        }
        (from, to) => Err(SparkError::internal(format!("There is no cast from {from} to {to}."))),
    }
}

/// The offsets of an array or a map column, with its elements, or with its keys and values.
/// What lies under a null or outside a slice is left out, so that it cannot raise an error.
pub(crate) fn entries(array: &ArrayRef) -> Result<(OffsetBuffer<i32>, Vec<ArrayRef>)> {
    let (offsets, columns) = match (array.as_list_opt::<i32>(), array.as_map_opt()) {
        (Some(list), _) => (list.offsets(), vec![list.values().clone()]),
        (_, Some(map)) => (map.offsets(), map.entries().columns().to_vec()),
        _ => return Err(SparkError::internal(format!("{} has no elements.", array.data_type()))),
    };
    let spans = || (0..array.len()).map(|row| offsets[row]..offsets[row + usize::from(array.is_valid(row))]);
    if spans().map(|span| span.len()).sum::<usize>() == columns[0].len() {
        return Ok((offsets.clone(), columns));
    }
    let indices = UInt32Array::from_iter_values(spans().flatten().map(|index| index as u32));
    Ok((OffsetBuffer::from_lengths(spans().map(|span| span.len())), take_arrays(&columns, &indices, None)?))
}

/// The fields of a struct column, null wherever the struct is.
pub fn struct_children(array: &ArrayRef) -> Result<Vec<ArrayRef>> {
    let parent = array.as_struct_opt().ok_or_else(|| SparkError::internal("A struct was expected."))?;
    let Some(nulls) = parent.nulls() else { return Ok(parent.columns().to_vec()) };
    let is_null = BooleanArray::new(!nulls.inner(), None);
    Ok(parent.columns().iter().map(|child| nullif(child, &is_null)).try_collect()?)
}

pub(crate) fn list_array(
    element: &SparkType,
    offsets: OffsetBuffer<i32>,
    elements: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    Ok(Arc::new(ListArray::try_new(element.element_field(), offsets, elements, nulls)?))
}

pub(crate) fn map_array(
    key: &SparkType,
    value: &SparkType,
    offsets: OffsetBuffer<i32>,
    keys_and_values: [ArrayRef; 2],
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let entries = StructArray::try_new(entry_fields(key, value), keys_and_values.into(), None)?;
    Ok(Arc::new(MapArray::try_new(entries_field(key, value), offsets, entries, nulls, false)?))
}
