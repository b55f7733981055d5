//! Variants to columns of other types. Values of one kind are gathered, and cast together.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StructArray, new_null_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use itertools::Itertools;
use parquet_variant::Variant;

use super::leaf::Leaf;
use super::{Encoded, Value, json};
use crate::calendar::MICROS_PER_SECOND;
use crate::casts::{convert_column, list_array, map_array, rules};
use crate::collection::lists::{NULL, is_valid, pick_from};
use crate::kernel::{Batch, array_of};
use crate::types::arrow_form::struct_fields;
use crate::{CastMode, ErrorKind, MAX_PRECISION, Result, SparkError, SparkType, decimal};

type Found<'a> = Option<Variant<'a, 'a>>;

pub(crate) fn from_variant(b: &Batch) -> Result<ArrayRef> {
    let values: Vec<_> = b.rows_of::<Encoded>()?.map(|value| value.map(Encoded::read).transpose()).try_collect()?;
    convert(b, &values, b.result)
}

/// A value that has no form in the type is an error, even without ANSI mode, unless the batch is only trying.
pub(super) fn convert(b: &Batch, values: &[Found], to: &SparkType) -> Result<ArrayRef> {
    let converted = match to {
        SparkType::Variant => return array_of(values.iter().map(|value| value.clone().map(Value::Whole)), to),
        SparkType::Array { element, .. } => {
            let lists =
                values.iter().map(|value| if let Some(Variant::List(list)) = value { Some(list) } else { None });
            let elements = lists.clone().flatten().flat_map(|list| list.iter().map(Some)).collect_vec();
            let offsets = OffsetBuffer::from_lengths(lists.clone().map(|list| list.map_or(0, |list| list.len())));
            list_array(element, offsets, convert(b, &elements, element)?, present(lists))?
        }
        SparkType::Map { key, value, .. } => {
            let members = objects(values).flatten().flat_map(|object| object.iter());
            let (keys, members): (Vec<_>, Vec<_>) = members.map(|(key, member)| (key, Some(member))).unzip();
            let offsets = OffsetBuffer::from_lengths(objects(values).map(|object| object.map_or(0, |it| it.len())));
            let columns = [array_of(keys.into_iter(), key)?, convert(b, &members, value)?];
            map_array(key, value, offsets, columns, present(objects(values)))?
        }
        SparkType::Struct(fields) => {
            let columns = fields.iter().map(|field| {
                convert(b, &objects(values).map(|object| object?.get(&field.name)).collect_vec(), &field.data_type)
            });
            let (columns, nulls) = (columns.try_collect()?, present(objects(values)));
            Arc::new(StructArray::try_new_with_length(struct_fields(fields), columns, nulls, values.len())?)
        }
        _ => leaves(b, values, to)?,
    };
    let nulls = converted.logical_nulls();
    let mut lost = values.iter().enumerate().filter(|(at, _)| !is_valid(&nulls, *at)).filter_map(|(_, it)| it.as_ref());
    match lost.find(|value| !matches!(value, Variant::Null)).filter(|_| b.mode != CastMode::Try) {
        None => Ok(converted),
        Some(value) => {
            let mut shown = String::new();
            json::write(value, b.zone, &mut shown)?;
            let message = format!(
                "The variant value `{shown}` cannot be cast into `\"{}\"`. Please use `try_variant_get` instead.",
                to.sql()
            );
            Err(SparkError::new(ErrorKind::Runtime, "INVALID_VARIANT_CAST", message))
        }
    }
}

fn objects<'v, 'a>(
    values: &'v [Found<'a>],
) -> impl Iterator<Item = Option<&'v parquet_variant::VariantObject<'a, 'a>>> {
    values.iter().map(|value| if let Some(Variant::Object(object)) = value { Some(object) } else { None })
}

fn present<T>(values: impl Iterator<Item = Option<T>>) -> Option<NullBuffer> {
    Some(values.map(|value| value.is_some()).collect())
}

/// Null wherever the cast fails. An array or an object becomes a string as its JSON.
fn leaves(b: &Batch, values: &[Found], to: &SparkType) -> Result<ArrayRef> {
    let (mut kinds, mut documents): (Vec<(SparkType, Vec<Leaf>)>, _) = Default::default();
    let mut picks = Vec::with_capacity(values.len());
    for value in values {
        picks.push(match (value, value.as_ref().map(Leaf::of).transpose()?.flatten()) {
            (Some(value), None) if *to == SparkType::String => {
                let mut text = String::new();
                json::write(value, b.zone, &mut text)?;
                Vec::push(&mut documents, text);
                (0, documents.len() - 1)
            }
            (_, None | Some(Leaf::Null)) => NULL,
            (_, Some(leaf)) if *to == SparkType::Timestamp && overflows_timestamp(leaf) => NULL,
            (_, Some(leaf)) => {
                let kind = match leaf {
                    Leaf::Decimal(_, scale) => SparkType::Decimal { precision: MAX_PRECISION, scale: scale as i8 },
                    _ => leaf.data_type(),
                };
                let at = kinds.iter().position(|(known, _)| *known == kind).unwrap_or_else(|| {
                    kinds.push((kind, Vec::new()));
                    kinds.len() - 1
                });
                kinds[at].1.push(leaf);
                (at + 1, kinds[at].1.len() - 1)
            }
        });
    }
    let mut sources = vec![match to {
        SparkType::String => array_of(documents.into_iter(), to)?,
        _ => new_null_array(&to.to_arrow(), 0),
    }];
    for (kind, leaves) in &kinds {
        sources.push(match rules::is_allowed(kind, to, CastMode::Ansi) {
            true => convert_column(column_of(leaves, kind)?, kind, to, CastMode::Try, b.zone)?,
            false => new_null_array(&to.to_arrow(), leaves.len()),
        });
    }
    match sources.iter().find(|source| source.len() == values.len()) {
        Some(whole) => Ok(whole.clone()),
        None => pick_from(&sources.iter().collect_vec(), &picks),
    }
}

/// A plain cast of so many seconds would stop at the limit, or wrap around.
fn overflows_timestamp(leaf: Leaf) -> bool {
    match leaf {
        Leaf::Long(seconds) => seconds.checked_mul(MICROS_PER_SECOND).is_none(),
        Leaf::Decimal(digits, scale) => (decimal::Rounding::TowardZero.rescale(digits, scale.into(), 6))
            .is_none_or(|micros| i64::try_from(micros).is_err()),
        _ => false,
    }
}

fn column_of(leaves: &[Leaf], kind: &SparkType) -> Result<ArrayRef> {
    macro_rules! column {
        ($($pattern:pat => $value:expr),+) => {
            array_of(leaves.iter().map(|leaf| match *leaf { $($pattern => Some($value),)+ _ => None }), kind)
        };
    }
    match kind {
        SparkType::Boolean => column!(Leaf::Boolean(value) => value),
        SparkType::Float | SparkType::Double => column!(Leaf::Float(it) => f64::from(it), Leaf::Double(it) => it),
        SparkType::Decimal { .. } => column!(Leaf::Decimal(digits, _) => digits),
        SparkType::String => column!(Leaf::Text(text) => text),
        SparkType::Binary => column!(Leaf::Bytes(bytes) => bytes),
        SparkType::Date => column!(Leaf::Date(days) => days),
        _ => column!(Leaf::Long(value) | Leaf::Instant(value) | Leaf::WallClock(value) => value),
    }
}
