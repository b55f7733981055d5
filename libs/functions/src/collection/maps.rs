//! Functions that take maps apart and put them together.

use arrow::array::{Array, ArrayRef};
use datafusion::common::Column;
use itertools::Itertools;

use super::combine::array_of_structs;
use super::keys::{gathered_map, new_map, require_key, unique_keys};
use super::lists::{Gathered, Lists, element_type, from};
use super::typing::{array_type, elements_of};
use crate::casts::{list_array, struct_children};
use crate::kernel::{Batch, Nulls};
use crate::operators::comparable;
use crate::table::param::{Param, TEXT};
use crate::table::{Call, Function, VARIADIC, custom};
use crate::types::coercion::{Strings, wider};
use crate::{ErrorKind, Result, SparkError, SparkType, StructField, Typed, lambda};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("map_keys", 1..=1, |call| take_apart(call, |key, _, _| (key, true))).kernel(|b| one_side(b, 0)),
        custom("map_values", 1..=1, |call| take_apart(call, |_, value, _| (value, true))).kernel(|b| one_side(b, 1)),
        custom("map_entries", 1..=1, |call| {
            take_apart(call, |key, value, nullable| {
                let fields = vec![StructField::new("key", key, false), StructField::new("value", value, nullable)];
                (SparkType::Struct(fields), false)
            })
        })
        .kernel(|b| Lists::of(&b.args[0]).and_then(|maps| array_of_structs(b, maps.offsets, maps.columns))),
        custom("map_contains_key", 2..=2, contains_key),
        custom("map_concat", 0..=VARIADIC, resolve_concat).kernel(concat),
        custom("map_from_arrays", 2..=2, |call| {
            let ((key, _), (value, nullable)) = (elements_of(call, 0)?, elements_of(call, 1)?);
            require_key(call, &key)?;
            let args = call.take([Param::Is(array_type(call, 0)?), Param::Is(array_type(call, 1)?)])?;
            unique_keys(call, call.apply(args, SparkType::map(key, value, nullable))?)
        })
        .kernel(from_arrays),
        custom("map_from_entries", 1..=1, resolve_from_entries).kernel(from_entries).nulls(Nulls::Adds),
        custom("str_to_map", 3..=3, from_text).defaults([",".into(), ":".into()]),
    ]
}

/// An array whose element type, and whether it may be null, follow from the map's key, value and its nullability.
fn take_apart(call: &mut Call, element: fn(SparkType, SparkType, bool) -> (SparkType, bool)) -> Result<Typed> {
    let (key, value, nullable) = match call.types[0].clone() {
        SparkType::Map { key, value, value_contains_null } => (*key, *value, value_contains_null),
        SparkType::Null => (SparkType::Null, SparkType::Null, true),
        _ => return Err(call.unexpected_type(0, "MAP")),
    };
    let args = call.take([Param::Is(SparkType::map(key.clone(), value.clone(), nullable))])?;
    let (element, contains_null) = element(key, value, nullable);
    call.apply(args, SparkType::array(element, contains_null))
}

fn one_side(b: &Batch, side: usize) -> Result<ArrayRef> {
    let maps = Lists::of(&b.args[0])?;
    list_array(element_type(b.result)?, maps.offsets, maps.columns[side].clone(), b.nulls())
}

fn contains_key(call: &mut Call) -> Result<Typed> {
    match &call.types[..] {
        [_, SparkType::Null] => Err(call.mismatch("NULL_TYPE", "the key of `map_contains_key` must have a type")),
        [SparkType::Map { key, .. }, given] if wider(key, given, Strings::DoNotMix).is_none() => {
            Err(call.mismatch("MAP_FUNCTION_DIFF_TYPES", "the key must have the type of the map's keys"))
        }
        [SparkType::Map { .. }, _] => {
            let [map, key] = call.take([Param::Any, Param::Any])?;
            call.delegate("array_contains", [call.delegate("map_keys", [map])?, key])
        }
        _ => Err(call.mismatch("MAP_FUNCTION_DIFF_TYPES", "the first argument must be a map")),
    }
}

fn resolve_concat(call: &mut Call) -> Result<Typed> {
    if call.types.is_empty() {
        return call.apply_kernel("map", [], SparkType::map(SparkType::String, SparkType::String, false));
    }
    if !call.types.iter().all(|given| matches!(given, SparkType::Map { .. })) {
        return Err(call.mismatch("MAP_CONCAT_DIFF_TYPES", "the arguments of `map_concat` should all be maps"));
    }
    let (maps, data_type) = call.take_unified()?;
    unique_keys(call, call.apply(maps, data_type)?)
}

fn concat(b: &Batch) -> Result<ArrayRef> {
    let maps: Vec<_> = b.args.iter().map(Lists::of).try_collect()?;
    let gathered = Gathered::new(b.rows, b.nulls(), |row, picks| {
        picks.extend(maps.iter().enumerate().flat_map(|(source, map)| from(source, map.span(row))));
        Ok(true)
    })?;
    let [keys, values] = [0, 1].map(|side| gathered.column(&maps.iter().map(|map| &map.columns[side]).collect_vec()));
    new_map(b.result, gathered.offsets, [comparable(&keys?)?, values?], gathered.nulls)
}

fn from_arrays(b: &Batch) -> Result<ArrayRef> {
    let (keys, values) = (Lists::of(&b.args[0])?, Lists::of(&b.args[1])?);
    let gather = |lists: &Lists| {
        Gathered::new(b.rows, b.nulls(), |row, picks| {
            if keys.span(row).len() != values.span(row).len() {
                let message = "The key array and value array of MapData must have the same length.";
                return Err(SparkError::new(ErrorKind::Runtime, "_LEGACY_ERROR_TEMP_2128", message));
            }
            picks.extend(from(0, lists.span(row)));
            Ok(true)
        })
    };
    let gathered = gather(&keys)?;
    let columns = [gathered.column(&[keys.elements()])?, gather(&values)?.column(&[values.elements()])?];
    new_map(b.result, gathered.offsets, columns, gathered.nulls)
}

fn resolve_from_entries(call: &mut Call) -> Result<Typed> {
    let ([key, value], null_entries) = match elements_of(call, 0)? {
        (SparkType::Struct(pair), nulls) if pair.len() == 2 => ([pair[0].clone(), pair[1].clone()], nulls),
        _ => return Err(call.unexpected_type(0, "ARRAY of pair STRUCT")),
    };
    require_key(call, &key.data_type)?;
    let [entries] = call.take([Param::Any])?;
    let nullable = entries.nullable || null_entries;
    let map = call.apply([entries], SparkType::map(key.data_type, value.data_type, value.nullable))?;
    unique_keys(call, map.with_nullable(nullable))
}

fn from_entries(b: &Batch) -> Result<ArrayRef> {
    let lists = Lists::of(&b.args[0])?;
    let gathered = Gathered::new(b.rows, b.nulls(), |row, picks| {
        let is_whole = lists.span(row).all(|at| lists.elements().is_valid(at));
        picks.extend(from(0, lists.span(row).filter(|_| is_whole)));
        Ok(is_whole)
    })?;
    let pair = struct_children(lists.elements())?;
    gathered_map(b.result, gathered, &[comparable(&pair[0])?, pair[1].clone()])
}

/// Splits the text into pairs, and each pair in two.
fn from_text(call: &mut Call) -> Result<Typed> {
    let args = call.take([TEXT, TEXT, TEXT])?;
    let nullable = args.iter().any(|arg| arg.nullable);
    let [text, between_pairs, within_pair] = args;
    let each = |array, element, body: &dyn Fn(Typed) -> Result<Typed>| {
        let variable = Typed::new(Column::new_unqualified("part").into(), element, false);
        call.delegate("transform", [array, lambda(vec!["part".to_owned()], body(variable)?)])
    };
    let pairs = call.delegate("split", [text, between_pairs])?;
    let halves = each(pairs, SparkType::String, &|pair| call.delegate("split", [pair, within_pair.clone(), 2.into()]))?;
    let entries = each(halves, SparkType::array(SparkType::String, true), &|halves| {
        let [key, value] = [0, 1].map(|index| call.delegate("get", [halves.clone(), index.into()]));
        call.delegate("struct", [key?.named("key"), value?.named("value")])
    })?;
    let has_separator = call.delegate("isnotnull", [within_pair])?;
    let map = call.delegate("when", [has_separator, call.delegate("map_from_entries", [entries])?])?;
    Ok(map.with_nullable(nullable))
}
