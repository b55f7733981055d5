//! `VARIANT`: values of any shape, in Parquet's binary encoding.
//!
//! ```text
//! JSON text, columns ─> Value ─> Struct { value, metadata } ─> Encoded ─> JSON text, columns, a schema
//! ```

mod column;
mod from_columns;
mod json;
mod leaf;
mod path;
mod schema;
mod shredded;
mod to_columns;

use std::sync::Arc;

use arrow::array::{ArrayRef, StructArray};
use arrow::buffer::OffsetBuffer;
use parquet_variant::Variant;

pub(crate) use column::{Encoded, Value};
pub(crate) use from_columns::to_variant;
pub(crate) use json::to_json;
pub(crate) use schema::merge_inferred;
pub use shredded::unshred;
pub(crate) use to_columns::from_variant;

use crate::casts::{list_array, rules};
use crate::formats::json::{Syntax, Tape};
use crate::kernel::{Batch, Compiled, Nulls, array_of};
use crate::table::param::{Param, TEXT};
use crate::table::{Call, Function, custom, scalar};
use crate::types::arrow_form::struct_fields;
use crate::types::coercion::nullable_inside;
use crate::{ErrorKind, Result, SparkError, SparkType, StructField, Typed};

const VARIANT: Param = Param::Exactly(SparkType::Variant);

pub(crate) fn functions() -> Vec<Function> {
    let rows = vec![
        scalar("parse_json", [TEXT], SparkType::Variant, parse_json).aliases(&["try_parse_json"]),
        custom("variant_get", 2..=3, resolve_get)
            .aliases(&["try_variant_get"])
            .display(|call| call.prefix(call.names(..2)))
            .kernel(get)
            .nulls(Nulls::Adds),
        custom("is_variant_null", 1..=1, |call| {
            let value = call.take([VARIANT])?;
            call.delegate("coalesce", [call.apply(value, SparkType::Boolean)?, false.into()])
        })
        .kernel(|b| b.map(|value: Encoded| value.is_null())),
        scalar("is_valid_variant", [VARIANT], SparkType::Boolean, |b| b.map(|value: Encoded| value.read().is_ok())),
        custom("to_variant_object", 1..=1, |call| {
            let [value] = call.take([Param::Any])?;
            if !value.data_type.is_nested() || !rules::fits_variant(&value.data_type) {
                let detail = format!("cannot cast \"{}\" to \"VARIANT\"", value.data_type.sql());
                return Err(call.mismatch("CAST_WITHOUT_SUGGESTION", detail));
            }
            call.apply([value], SparkType::Variant)
        })
        .kernel(to_variant),
        scalar("variant_explode", [VARIANT], SparkType::array(SparkType::Struct(entry_fields()), false), entries),
    ];
    [rows, schema::functions()].concat()
}

fn parse_json(b: &Batch) -> Result<ArrayRef> {
    let mut tape = Tape::default();
    b.map(|text: &str| {
        tape.clear();
        let value = Syntax::default().scan(text, &mut tape).and_then(|root| Value::of_json(&tape, root));
        b.or_always_fail(value, || {
            let message = format!("Malformed records are detected in record parsing: {text}. Use `try_parse_json`.");
            SparkError::new(ErrorKind::Spark, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message)
        })
    })
}

/// The wanted type is that of the third argument, which the caller has made from its text.
fn resolve_get(call: &mut Call) -> Result<Typed> {
    let result = call.types.get(2).map_or(SparkType::Variant, nullable_inside);
    call.args.truncate(2);
    let args = call.take([VARIANT, TEXT])?;
    if !rules::fits_variant(&result) {
        return Err(
            call.mismatch("CAST_WITHOUT_SUGGESTION", format!("cannot cast \"VARIANT\" to \"{}\"", result.sql()))
        );
    }
    call.apply(args, result)
}

fn get(b: &Batch) -> Result<ArrayRef> {
    let mut paths = Compiled::by(path::Path::parse);
    let found = b
        .rows_of::<(Encoded, &str)>()?
        .map(|row| row.map_or(Ok(None), |(value, path)| Ok::<_, SparkError>(paths.get(path)?.follow(value.read()?))));
    to_columns::convert(b, &found.collect::<Result<Vec<_>>>()?, b.result)
}

fn entry_fields() -> Vec<StructField> {
    vec![
        StructField::new("pos", SparkType::Int, false),
        StructField::new("key", SparkType::String, true),
        StructField::new("value", SparkType::Variant, false),
    ]
}

/// The members of an object or the elements of an array, which the table function of this name spreads into rows.
fn entries(b: &Batch) -> Result<ArrayRef> {
    let (mut members, mut lengths) = (Vec::new(), Vec::with_capacity(b.rows));
    for value in b.rows_of::<Encoded>()? {
        let before = members.len();
        match value.map(Encoded::read).transpose()? {
            Some(Variant::Object(object)) => members.extend(object.iter().map(|(key, value)| (Some(key), value))),
            Some(Variant::List(list)) => members.extend(list.iter().map(|value| (None, value))),
            _ => {}
        }
        lengths.push(members.len() - before);
    }
    let (keys, values): (Vec<_>, Vec<_>) = members.into_iter().unzip();
    let columns = vec![
        array_of(lengths.iter().flat_map(|&length| 0..length as i32), &SparkType::Int)?,
        array_of(keys.into_iter(), &SparkType::String)?,
        array_of(values.into_iter().map(Value::Whole), &SparkType::Variant)?,
    ];
    let entries = StructArray::try_new(struct_fields(&entry_fields()), columns, None)?;
    list_array(&SparkType::Struct(entry_fields()), OffsetBuffer::from_lengths(lengths), Arc::new(entries), b.nulls())
}
