//! What happens to a value on its way into a table's column.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringViewBuilder, StructArray};
use arrow::datatypes::DataType;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::casts::{self, entries, list_array, map_array, struct_children};
use crate::kernel::{self, Batch};
use crate::table::{Function, internal};
use crate::{CastMode, Context, ErrorKind, Result, SparkError, SparkType, StructField, Typed, Zone};

/// What a string was declared as.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Length {
    Any,
    /// Padded with spaces to this many characters.
    Char(usize),
    Varchar(usize),
}

pub(crate) fn functions() -> Vec<Function> {
    vec![
        internal("store", convert),
        internal("fit_lengths", fit),
        internal("reorder_fields", |b| {
            rebuild(&b.first(), b.arg_type(0), b.result, &mut |strings| Ok(strings.clone()))
        }),
    ]
}

/// An ANSI cast, whose overflow names the column.
pub fn store(value: Typed, column: &StructField, context: &Context) -> Result<Typed> {
    let to = &column.data_type;
    let cast = casts::cast(value.clone(), to, CastMode::Ansi, context)?;
    if value.data_type == *to || !value.data_type.contains(&SparkType::is_numeric) || is_safe(&value.data_type, to) {
        return Ok(cast);
    }
    kernel::apply("store", vec![value, column.name.as_str().into()], to.clone(), CastMode::Ansi, context.time_zone)
}

fn is_safe(from: &SparkType, to: &SparkType) -> bool {
    *to == SparkType::String || to.is_floating() || casts::rules::is_lossless(from, to)
}

fn constant_text<'a>(batch: &'a Batch, index: usize) -> &'a str {
    batch.args[index].array.as_string_view().value(0)
}

fn convert(batch: &Batch) -> Result<ArrayRef> {
    let (from, to) = (batch.arg_type(0), batch.result);
    casts::convert_column(batch.first(), from, to, batch.mode, batch.zone).map_err(|error| {
        if error.kind != ErrorKind::Arithmetic {
            return error;
        }
        let (from, to, column) = (from.sql(), to.sql(), constant_text(batch, 1));
        let message = format!("A value of the type \"{from}\" does not fit the \"{to}\" column `{column}`.");
        SparkError::new(ErrorKind::Arithmetic, "CAST_OVERFLOW_IN_TABLE_INSERT", message)
    })
}

/// `value` as `to`, a type that differs from its own only in the order of structs' fields.
pub fn reorder_fields(value: Typed, to: SparkType) -> Result<Typed> {
    if value.data_type == to {
        Ok(value)
    } else {
        kernel::apply("reorder_fields", vec![value], to, CastMode::Ansi, Zone::UTC)
    }
}

/// Pads the strings in `value`, whose type has one for each of `lengths`. With `strict`, a long one loses trailing
/// spaces, and is an error if that is not enough.
pub fn fit_lengths(value: Typed, lengths: &[Length], strict: bool) -> Result<Typed> {
    if !lengths.iter().any(|length| matches!(length, Length::Char(_)) || (strict && *length != Length::Any)) {
        return Ok(value);
    }
    let (name, data_type) = (value.name.clone(), value.data_type.clone());
    let rule = serde_json::to_string(&(lengths, strict)).map_err(SparkError::internal)?;
    Ok(kernel::apply("fit_lengths", vec![value, rule.as_str().into()], data_type, CastMode::Ansi, Zone::UTC)?
        .named(name))
}

fn fit(batch: &Batch) -> Result<ArrayRef> {
    let (lengths, strict): (Vec<Length>, bool) =
        serde_json::from_str(constant_text(batch, 1)).map_err(SparkError::internal)?;
    let mut lengths = lengths.into_iter();
    rebuild(&batch.first(), batch.result, batch.result, &mut |strings| match lengths.next() {
        Some(Length::Char(length)) => fit_strings(strings, length, length, strict),
        Some(Length::Varchar(length)) if strict => fit_strings(strings, 0, length, strict),
        _ => Ok(strings.clone()),
    })
}

fn fit_strings(array: &ArrayRef, least: usize, most: usize, strict: bool) -> Result<ArrayRef> {
    let (strings, allowed) = (array.as_string_view(), least..=if strict { most } else { usize::MAX });
    if strings.iter().flatten().all(|text| allowed.contains(&text.chars().count())) {
        return Ok(array.clone());
    }
    let (mut fitted, mut buffer) = (StringViewBuilder::with_capacity(strings.len()), String::new());
    for text in strings {
        let Some(text) = text else {
            fitted.append_null();
            continue;
        };
        let end = text.char_indices().nth(*allowed.end()).map_or(text.len(), |(end, _)| end);
        if text[end..].bytes().any(|byte| byte != b' ') {
            let message = format!("Exceeds char/varchar type length limitation: {most}.");
            return Err(SparkError::new(ErrorKind::Runtime, "EXCEED_LIMIT_LENGTH", message));
        }
        text[..end].clone_into(&mut buffer);
        buffer.extend(std::iter::repeat_n(' ', least.saturating_sub(text.chars().count())));
        fitted.append_value(&buffer);
    }
    Ok(Arc::new(fitted.finish()))
}

/// Takes a column apart and builds it as `to`, passing each column of strings in it through `change`, in order.
fn rebuild(
    array: &ArrayRef,
    from: &SparkType,
    to: &SparkType,
    change: &mut dyn FnMut(&ArrayRef) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    match (from, to, to.to_arrow()) {
        (SparkType::Array { element: from, .. }, SparkType::Array { element, .. }, _) => {
            let (offsets, parts) = entries(array)?;
            list_array(element, offsets, rebuild(&parts[0], from, element, change)?, nulls)
        }
        (SparkType::Map { key: old_key, value: old_value, .. }, SparkType::Map { key, value, .. }, _) => {
            let (offsets, parts) = entries(array)?;
            let parts = [rebuild(&parts[0], old_key, key, change)?, rebuild(&parts[1], old_value, value, change)?];
            map_array(key, value, offsets, parts, nulls)
        }
        (SparkType::Struct(old), SparkType::Struct(new), DataType::Struct(fields)) => {
            let children = struct_children(array)?;
            let child = |(place, field): (usize, &StructField)| {
                let moved = old.iter().position(|old| old.name == field.name).filter(|_| old[place].name != field.name);
                let place = moved.unwrap_or(place);
                rebuild(&children[place], &old[place].data_type, &field.data_type, change)
            };
            let children = new.iter().enumerate().map(child).try_collect()?;
            Ok(Arc::new(StructArray::try_new_with_length(fields, children, nulls, array.len())?))
        }
        (_, _, DataType::Utf8View) => change(array),
        _ => Ok(array.clone()),
    }
}
