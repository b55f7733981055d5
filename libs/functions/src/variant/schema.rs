//! The type that a variant's value has, and that of several.

use std::collections::BTreeMap;

use arrow::array::{ArrayRef, AsArray};
use itertools::Itertools;
use parquet_variant::Variant;

use super::leaf::Leaf;
use super::{Encoded, VARIANT};
use crate::collection::lists::Lists;
use crate::kernel::Batch;
use crate::table::{Call, Function, aggregate, internal, row, scalar};
use crate::types::coercion::{Strings, legacy_float, wider};
use crate::types::quote_if_needed;
use crate::{Result, SparkError, SparkType, StructField, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("schema_of_variant", [VARIANT], SparkType::String, |b| {
            b.map(|value: Encoded| type_of(&value.read()?).map(|found| spell(&found)))
        }),
        aggregate("schema_of_variant_agg", 1..=1, resolve_aggregate).kernel(merge_all),
        internal("encoded_variant_type", |b| {
            b.map(|value: Encoded| serde_json::to_string(&type_of(&value.read()?)?).map_err(SparkError::internal))
        }),
    ]
}

/// Collects the distinct types of a group, and merges them at the end.
fn resolve_aggregate(call: &mut Call) -> Result<Typed> {
    let value = call.take([VARIANT])?;
    let types = call.apply_kernel("encoded_variant_type", value, SparkType::String)?;
    let distinct = row("collect_set")?.call(vec![types], call.options.clone(), call.context)?;
    call.apply([call.delegate("sort_array", [distinct])?], SparkType::String)
}

fn merge_all(b: &Batch) -> Result<ArrayRef> {
    let groups = Lists::of(&b.args[0])?;
    let texts = groups.elements().as_string_view();
    b.map_rows(|row| {
        let types = groups.span(row).map(|at| serde_json::from_str::<SparkType>(texts.value(at)));
        types.into_iter().fold_ok(SparkType::Null, merge).map(|merged| spell(&merged)).map_err(SparkError::internal)
    })
}

fn type_of(variant: &Variant) -> Result<SparkType> {
    Ok(match variant {
        Variant::Object(object) => {
            let field =
                |(name, value): (&str, Variant)| type_of(&value).map(|found| StructField::new(name, found, true));
            SparkType::Struct(object.iter().map(field).try_collect()?)
        }
        Variant::List(list) => {
            SparkType::array(list.iter().map(|element| type_of(&element)).fold_ok(SparkType::Null, merge)?, true)
        }
        _ => Leaf::of(variant)?.map_or(SparkType::Null, Leaf::data_type),
    })
}

fn merge(left: SparkType, right: SparkType) -> SparkType {
    merge_inferred(left, right, &|_, _| SparkType::Variant)
}

/// A type that holds the values of two that were inferred. `otherwise` picks one for types of different kinds.
pub(crate) fn merge_inferred(
    left: SparkType,
    right: SparkType,
    otherwise: &dyn Fn(SparkType, SparkType) -> SparkType,
) -> SparkType {
    use SparkType::{Array, Double, Null, Struct};
    match (left, right) {
        (Array { element: a, .. }, Array { element: b, .. }) => {
            SparkType::array(merge_inferred(*a, *b, otherwise), true)
        }
        (Struct(a), Struct(b)) => {
            let mut merged = BTreeMap::new();
            for field in a.into_iter().chain(b) {
                let known = merged.remove(&field.name).unwrap_or(Null);
                merged.insert(field.name, merge_inferred(known, field.data_type, otherwise));
            }
            Struct(merged.into_iter().map(|(name, data_type)| StructField::new(name, data_type, true)).collect())
        }
        (a, b) => match wider(&a, &b, Strings::DoNotMix) {
            Some(common) if common.is_decimal() && common.scale() < a.scale().max(b.scale()) => Double,
            Some(common) => legacy_float(common, &a, &b),
            None => otherwise(a, b),
        },
    }
}

fn spell(data_type: &SparkType) -> String {
    match data_type {
        SparkType::Array { element, .. } => format!("ARRAY<{}>", spell(element)),
        SparkType::Struct(fields) => {
            let member = |field: &StructField| format!("{}: {}", quote_if_needed(&field.name), spell(&field.data_type));
            format!("OBJECT<{}>", fields.iter().map(member).format(", "))
        }
        other => other.sql(),
    }
}
