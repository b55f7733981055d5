//! Functions that build arrays, maps and structs.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StructArray, new_empty_array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::interleave;
use itertools::Itertools;

use super::keys::{new_map, require_key, unique_keys};
use crate::casts::list_array;
use crate::kernel::{Arg, Batch, Nulls};
use crate::table::param::Param;
use crate::table::{Call, Function, VARIADIC, custom, internal};
use crate::types::arrow_form::struct_fields;
use crate::{Result, SparkError, SparkType, StructField, Typed, normalize_key};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("array", 0..=VARIADIC, resolve_array).kernel(array).nulls(Nulls::Handles),
        custom("map", 0..=VARIADIC, resolve_map).kernel(map).nulls(Nulls::Handles),
        custom("struct", 0..=VARIADIC, |call| {
            let values = call.take_each(|_| &Param::Any)?;
            make_struct(call, values)
        })
        .kernel(structure)
        .nulls(Nulls::Handles),
        custom("named_struct", 0..=VARIADIC, resolve_named_struct),
        internal("concat_arrays", concat_arrays),
    ]
}

fn resolve_array(call: &mut Call) -> Result<Typed> {
    let (elements, element) = call.take_unified()?;
    let result = SparkType::array(element, elements.iter().any(|element| element.nullable));
    Ok(call.apply(elements, result)?.with_nullable(false))
}

/// The arguments two by two, as the firsts and the seconds.
fn take_pairs(call: &mut Call) -> Result<(Vec<Typed>, Vec<Typed>)> {
    let count = call.args.len();
    if !count.is_multiple_of(2) {
        let message =
            format!("The `{}` requires 2n (n > 0) parameters but the actual number is {count}.", call.spelling);
        return Err(SparkError::analysis("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message));
    }
    Ok(call.take_each(|_| &Param::Any)?.into_iter().tuples::<(_, _)>().unzip())
}

fn resolve_map(call: &mut Call) -> Result<Typed> {
    let (keys, values) = take_pairs(call)?;
    let different = |what: &str| call.mismatch(&format!("CREATE_MAP_{what}_DIFF_TYPES"), "they must have one type");
    let (keys, key) = call.unify(keys).map_err(|_| different("KEY"))?;
    let (values, value) = call.unify(values).map_err(|_| different("VALUE"))?;
    require_key(call, &key)?;
    let result = SparkType::map(key, value, values.iter().any(|value| value.nullable));
    let keys: Vec<Typed> = keys.into_iter().map(normalize_key).try_collect()?;
    let cannot_repeat =
        keys.iter().all(|key| key.as_literal().is_some()) && keys.iter().map(Typed::as_literal).all_unique();
    let map = call.apply([keys, values].concat(), result)?.with_nullable(false);
    if cannot_repeat { Ok(map) } else { unique_keys(call, map) }
}

fn resolve_named_struct(call: &mut Call) -> Result<Typed> {
    let (names, values) = take_pairs(call)?;
    let fields = names.iter().zip(values).map(|(name, value)| match name.constant_string()? {
        Some(name) => Ok(value.named(name)),
        None => Err(call.mismatch(
            "CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING",
            "Only foldable `STRING` expressions are allowed to appear at odd position",
        )),
    });
    make_struct(call, fields.try_collect()?)
}

/// The fields take the names of their values.
fn make_struct(call: &Call, values: Vec<Typed>) -> Result<Typed> {
    let fields =
        values.iter().map(|value| StructField::new(&value.name, value.data_type.clone(), value.nullable)).collect();
    Ok(call.apply_kernel("struct", values, SparkType::Struct(fields))?.with_nullable(false))
}

fn wrong_result() -> SparkError {
    SparkError::internal("A constructor was asked for a type that it does not build.")
}

/// The values of `args` in row order: all of the first row's, then all of the second's.
fn row_by_row(args: &[Arg], rows: usize, data_type: &SparkType) -> Result<ArrayRef> {
    if args.is_empty() {
        return Ok(new_empty_array(&data_type.to_arrow()));
    }
    let sources = args.iter().map(|arg| arg.array.as_ref()).collect_vec();
    let picks = (0..rows).flat_map(|row| args.iter().enumerate().map(move |(source, arg)| (source, arg.index(row))));
    Ok(interleave(&sources, &picks.collect_vec())?)
}

fn array(b: &Batch) -> Result<ArrayRef> {
    let SparkType::Array { element, .. } = b.result else { return Err(wrong_result()) };
    let offsets = OffsetBuffer::from_repeated_length(b.args.len(), b.rows);
    list_array(element, offsets, row_by_row(&b.args, b.rows, element)?, None)
}

/// The arguments are all the keys, then all the values.
fn map(b: &Batch) -> Result<ArrayRef> {
    let SparkType::Map { key, value, .. } = b.result else { return Err(wrong_result()) };
    let size = b.args.len() / 2;
    let columns = [row_by_row(&b.args[..size], b.rows, key)?, row_by_row(&b.args[size..], b.rows, value)?];
    new_map(b.result, OffsetBuffer::from_repeated_length(size, b.rows), columns, None)
}

fn structure(b: &Batch) -> Result<ArrayRef> {
    let SparkType::Struct(fields) = b.result else { return Err(wrong_result()) };
    let columns = b.args.iter().map(|arg| arg.expand(b.rows)).try_collect()?;
    Ok(Arc::new(StructArray::try_new_with_length(struct_fields(fields), columns, None, b.rows)?))
}

fn concat_arrays(b: &Batch) -> Result<ArrayRef> {
    let SparkType::Array { element, .. } = b.result else { return Err(wrong_result()) };
    let lists = b.args.iter().map(|arg| arg.array.as_list::<i32>()).collect_vec();
    let (mut picks, mut lengths) = (Vec::new(), Vec::with_capacity(b.rows));
    for row in 0..b.rows {
        let before = picks.len();
        for (source, (arg, list)) in b.args.iter().zip(&lists).enumerate() {
            let offsets = &list.offsets()[arg.index(row)..];
            picks.extend((offsets[0]..offsets[1]).map(|at| (source, at as usize)));
        }
        lengths.push(picks.len() - before);
    }
    let elements = interleave(&lists.iter().map(|list| list.values().as_ref()).collect_vec(), &picks)?;
    list_array(element, OffsetBuffer::from_lengths(lengths), elements, b.nulls())
}
