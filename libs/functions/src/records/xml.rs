//! `from_xml`, `to_xml` and `schema_of_xml`.

use super::{apply_with_options, first_alone, options, options_of, parse, sample, text_argument};
use crate::formats::xml::{infer, read, write};
use crate::kernel::Nulls;
use crate::table::{Call, Function, custom};
use crate::types::coercion::nullable_inside;
use crate::{Result, SparkError, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("from_xml", 2..=3, from_xml)
            .display(first_alone)
            .kernel(|b| parse(b, |texts, options| read(texts, super::csv::fields(b.result)?, options, b.zone)))
            .nulls(Nulls::Adds),
        custom("to_xml", 1..=2, |call| match call.types[0] {
            SparkType::Struct(_) => apply_with_options(call, call.args[0].clone(), 1, SparkType::String),
            SparkType::Null => Ok(Typed::null(SparkType::String)),
            _ => Err(call.unexpected_type(0, "STRUCT")),
        })
        .display(first_alone)
        .kernel(|b| write(&b.first(), b.arg_type(0), &options_of(b)?, b.zone))
        .nulls(Nulls::Adds),
        custom("schema_of_xml", 1..=2, |call| {
            Ok(infer(&sample(call)?, &options(call, 1)?, call.context.time_zone)?.sql().as_str().into())
        })
        .display(first_alone),
    ]
}

/// The schema is the type of the second argument, which the caller has made from its text.
fn from_xml(call: &mut Call) -> Result<Typed> {
    let schema = nullable_inside(&call.types[1]);
    if schema.has_variant() {
        return Err(SparkError::unsupported("variants in `from_xml`"));
    }
    if !matches!(schema, SparkType::Struct(_)) {
        return Err(call.mismatch("INVALID_XML_SCHEMA", format!("Input schema \"{}\" must be a struct", schema.sql())));
    }
    if schema.contains(&|inner| matches!(inner, SparkType::Map { key, .. } if **key != SparkType::String)) {
        return Err(call.mismatch("INVALID_XML_MAP_KEY_TYPE", "The keys of a map in the schema must be strings"));
    }
    apply_with_options(call, text_argument(call)?, 2, schema)
}
