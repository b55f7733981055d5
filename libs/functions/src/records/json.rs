//! `from_json`, `to_json` and `schema_of_json`.

use super::{apply_with_options, first_alone, options, options_of, parse, sample, text_argument};
use crate::formats::json::{Inference, Reader, Syntax, Tape, write};
use crate::kernel::Nulls;
use crate::table::{Call, Function, custom};
use crate::types::coercion::nullable_inside;
use crate::{ErrorKind, Result, SparkError, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("from_json", 2..=3, from_json)
            .display(first_alone)
            .kernel(|b| parse(b, |texts, options| Reader::new(options, b.zone)?.read(texts, b.result)))
            .nulls(Nulls::Adds),
        custom("to_json", 1..=2, |call| {
            if !call.types[0].is_nested() && !matches!(call.types[0], SparkType::Null | SparkType::Variant) {
                return Err(invalid_schema(call, &call.types[0]));
            }
            apply_with_options(call, call.args[0].clone(), 1, SparkType::String)
        })
        .display(first_alone)
        .kernel(|b| write(&b.first(), b.arg_type(0), &options_of(b)?, b.zone))
        .nulls(Nulls::Adds),
        custom("schema_of_json", 1..=2, schema_of).display(first_alone),
    ]
}

fn invalid_schema(call: &Call, schema: &SparkType) -> SparkError {
    call.mismatch(
        "INVALID_JSON_SCHEMA",
        format!("Input schema \"{}\" must be a struct, an array, a map or a variant", schema.sql()),
    )
}

/// The schema is the type of the second argument, which the caller has made from its text.
fn from_json(call: &mut Call) -> Result<Typed> {
    let schema = nullable_inside(&call.types[1]);
    if !schema.is_nested() && schema != SparkType::Variant {
        return Err(invalid_schema(call, &schema));
    }
    if schema.contains(&|inner| matches!(inner, SparkType::Map { key, .. } if **key != SparkType::String)) {
        return Err(
            call.mismatch("INVALID_JSON_MAP_KEY_TYPE", "Input schema can only contain STRING as a key type for a MAP")
        );
    }
    if matches!(schema, SparkType::Map { .. }) {
        call.display = "entries".to_owned();
    }
    apply_with_options(call, text_argument(call)?, 2, schema)
}

fn schema_of(call: &mut Call) -> Result<Typed> {
    let (text, options) = (sample(call)?, options(call, 1)?);
    let (syntax, inference) = (Syntax::new(&options)?, Inference::new(&options, call.context.time_zone)?);
    let mut tape = Tape::default();
    let found = match syntax.scan(&text, &mut tape) {
        Some(root) => inference.type_of(&tape, root)?,
        None if syntax.is_blank(&text) => SparkType::Null,
        None => {
            return Err(SparkError::new(ErrorKind::Spark, "INVALID_JSON_ROOT_FIELD", format!("{text} is not JSON.")));
        }
    };
    let empty = SparkType::Struct(Vec::new());
    let otherwise = match &found {
        SparkType::Struct(_) => empty,
        SparkType::Array { element, .. } if matches!(**element, SparkType::Struct(_)) => SparkType::array(empty, true),
        _ => SparkType::String,
    };
    Ok(inference.settle(found).unwrap_or(otherwise).sql().as_str().into())
}
