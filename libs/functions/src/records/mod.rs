//! The functions of JSON, CSV and XML text. `crate::formats` does the reading and writing.

mod csv;
mod json;
mod lookup;
mod xml;

use arrow::array::{ArrayRef, AsArray, StringViewArray};
use datafusion::common::ScalarValue;

use crate::formats::{Mode, Options, Records};
use crate::kernel::Batch;
use crate::table::{Call, Function};
use crate::{Result, SparkError, SparkType, Typed};

pub(crate) fn functions() -> Vec<Function> {
    [csv::functions(), json::functions(), lookup::functions(), xml::functions()].concat()
}

/// Neither a schema nor options show in a column's name.
fn first_alone(call: &Call) -> String {
    call.prefix(call.names(..1))
}

/// The options at `index`, which may be left out.
fn options(call: &Call, index: usize) -> Result<Options> {
    let Some(arg) = call.args.get(index) else { return Ok(Options::default()) };
    let Some(ScalarValue::Map(map)) = arg.constant()? else {
        return Err(SparkError::analysis(
            "INVALID_OPTIONS.NON_MAP_FUNCTION",
            "Must use the `map()` function for options.",
        ));
    };
    match (map.keys().as_string_view_opt(), map.values().as_string_view_opt()) {
        (Some(names), Some(values)) => {
            Ok(names.iter().zip(values).filter_map(|(name, value)| name.zip(value)).collect())
        }
        _ if map.keys().is_empty() => Ok(Options::default()),
        _ => {
            let message =
                format!("A type of keys and values in `map()` must be string, but got \"{}\".", arg.data_type.sql());
            Err(SparkError::analysis("INVALID_OPTIONS.NON_STRING_TYPE", message))
        }
    }
}

/// Applies the row's kernel to the first argument, with the options at `index` as a second.
fn apply_with_options(call: &Call, first: Typed, index: usize, result: SparkType) -> Result<Typed> {
    let options = serde_json::to_string(&options(call, index)?).map_err(SparkError::internal)?;
    call.apply([first, options.as_str().into()], result)
}

fn options_of(b: &Batch) -> Result<Options> {
    serde_json::from_str(b.args[1].array.as_string_view().value(0)).map_err(SparkError::internal)
}

/// The first argument, which gets no implicit cast.
fn text_argument(call: &Call) -> Result<Typed> {
    call.accept(0, call.args[0].clone(), &crate::table::param::TEXT)
}

/// The one text from which a schema is inferred.
fn sample(call: &Call) -> Result<String> {
    match call.args[0].constant()? {
        None => Err(call.mismatch("NON_FOLDABLE_INPUT", "the text should be a constant")),
        Some(text) if text.is_null() => Err(call.mismatch("UNEXPECTED_NULL", "the text must not be null")),
        Some(_) => call.args[0].constant_string()?.ok_or_else(|| call.unexpected_type(0, "STRING")),
    }
}

/// Has `read` parse the first argument, and treats malformed records as the option `mode` says.
fn parse(b: &Batch, read: impl Fn(&StringViewArray, &Options) -> Result<Records>) -> Result<ArrayRef> {
    let (texts, options) = (b.args[0].array.as_string_view(), options_of(b)?);
    let records = read(texts, &options)?;
    match options.mode() {
        Mode::FailFast => records.require_sound(texts)?,
        Mode::DropMalformed => {
            let message =
                "The function doesn't support the DROPMALFORMED mode. Acceptable modes are PERMISSIVE and FAILFAST.";
            return Err(SparkError::analysis("PARSE_MODE_UNSUPPORTED", message));
        }
        Mode::Permissive => {}
    }
    Ok(records.values)
}
