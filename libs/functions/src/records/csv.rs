//! `from_csv`, `to_csv` and `schema_of_csv`.

use super::{apply_with_options, first_alone, options, options_of, parse, sample, text_argument};
use crate::formats::csv::{Reader, write};
use crate::kernel::Nulls;
use crate::table::{Call, Function, custom};
use crate::types::coercion::nullable_inside;
use crate::{Result, SparkError, SparkType, StructField, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("from_csv", 2..=3, |call| {
            let schema = nullable_inside(&call.types[1]);
            fields(&schema)?;
            if schema.has_variant() {
                return Err(SparkError::unsupported("variants in `from_csv`"));
            }
            apply_with_options(call, text_argument(call)?, 2, schema)
        })
        .display(first_alone)
        .kernel(|b| parse(b, |texts, options| Reader::new(options, b.zone)?.read(texts, fields(b.result)?))),
        custom("to_csv", 1..=2, |call| match call.types[0] {
            SparkType::Struct(_) if !call.types[0].has_variant() => {
                apply_with_options(call, call.args[0].clone(), 1, SparkType::String)
            }
            SparkType::Null => Ok(Typed::null(SparkType::String)),
            _ => {
                Err(call.mismatch("UNSUPPORTED_INPUT_TYPE", "The input of `to_csv` must be a struct without variants"))
            }
        })
        .display(first_alone)
        .kernel(|b| write(&b.first(), b.arg_type(0), &options_of(b)?, b.zone))
        .nulls(Nulls::Adds),
        custom("schema_of_csv", 1..=2, schema_of).display(first_alone),
    ]
}

pub(super) fn fields(schema: &SparkType) -> Result<&[StructField]> {
    match schema {
        SparkType::Struct(fields) => Ok(fields),
        other => {
            let message = format!("The schema should be a struct type, but got \"{}\".", other.sql());
            Err(SparkError::analysis("INVALID_SCHEMA.NON_STRUCT_TYPE", message))
        }
    }
}

fn schema_of(call: &mut Call) -> Result<Typed> {
    let (reader, record) = (Reader::new(&options(call, 1)?, call.context.time_zone)?, sample(call)?);
    let mut columns = reader.named_columns(&record)?;
    columns.iter_mut().enumerate().for_each(|(index, column)| column.name = format!("_c{index}"));
    reader.widen(&mut columns, &[&record])?;
    Reader::settle(&mut columns);
    Ok(SparkType::Struct(columns).sql().as_str().into())
}
