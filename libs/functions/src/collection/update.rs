//! `withField` and `dropFields`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use itertools::Itertools;

use super::access::find_field;
use crate::casts::struct_children;
use crate::kernel::{self, Batch, Nulls};
use crate::table::{Function, internal, mismatch};
use crate::types::arrow_form::struct_fields;
use crate::{Context, Result, SparkError, SparkType, StructField, Typed};

/// A nested update names its base twice, so a chain of them would double the name at each step.
const LONGEST_REPEATED_NAME: usize = 1000;

pub(super) fn functions() -> Vec<Function> {
    vec![
        internal("with_field", |b| update_column(b, 2, Some(b.args[1].expand(b.rows)?))).nulls(Nulls::Handles),
        internal("drop_field", |b| update_column(b, 1, None)).nulls(Nulls::Handles),
    ]
}

/// The struct `base` with the field at `path` set to `value`, or without it.
pub fn update_field(base: Typed, path: &[String], value: Option<Typed>, context: &Context) -> Result<Typed> {
    let (name, nullable) = (spell(&base.name, path, value.as_ref()), base.nullable);
    let result = updated_type(&base.data_type, base.nullable, path, value.as_ref(), &name)?;
    let row = if value.is_some() { "with_field" } else { "drop_field" };
    let args = [base].into_iter().chain(value).chain(path.iter().map(|part| part.as_str().into())).collect();
    Ok(kernel::apply(row, args, result, context.mode(), context.time_zone)?.with_nullable(nullable).named(name))
}

fn spell(base: &str, path: &[String], value: Option<&Typed>) -> String {
    let change = match (path, value) {
        ([outer, rest @ ..], _) if !rest.is_empty() => {
            let base = if base.len() > LONGEST_REPEATED_NAME { "..." } else { base };
            format!("WithField({})", spell(&format!("{base}.{outer}"), rest, value))
        }
        (_, Some(value)) => format!("WithField({})", value.name),
        (_, None) => "dropfield()".to_owned(),
    };
    // Spark joins a chain of updates into one.
    let earlier = base.strip_prefix("update_fields(").and_then(|rest| rest.strip_suffix(')'));
    format!("update_fields({}, {change})", earlier.unwrap_or(base))
}

/// Applies `change` to the items whose fields are named `name`; `None` drops them, and a new one goes last.
fn replace<T: Clone>(items: Vec<T>, fields: &[StructField], name: &str, change: Option<T>) -> Vec<T> {
    let matches = fields.iter().map(|field| field.name.to_lowercase() == name.to_lowercase()).collect_vec();
    let added = change.clone().filter(|_| !matches.contains(&true));
    let kept = items.into_iter().zip(matches).filter_map(|(item, hit)| if hit { change.clone() } else { Some(item) });
    kept.chain(added).collect()
}

fn updated_type(
    base: &SparkType,
    base_nullable: bool,
    path: &[String],
    value: Option<&Typed>,
    display: &str,
) -> Result<SparkType> {
    let (SparkType::Struct(fields), [name, rest @ ..]) = (base, path) else {
        let detail = format!("Parameter 1 requires the \"STRUCT\" type, however it has the type \"{}\"", base.sql());
        return Err(mismatch(display, "UNEXPECTED_INPUT_TYPE", detail));
    };
    let change = if rest.is_empty() {
        value.map(|value| StructField::new(name, value.data_type.clone(), value.nullable))
    } else {
        let (_, inner) = find_field(fields, name, &Context::DEFAULT)?;
        let nullable = base_nullable || inner.nullable;
        Some(StructField::new(name, updated_type(&inner.data_type, nullable, rest, value, display)?, nullable))
    };
    match replace(fields.clone(), fields, name, change) {
        none if none.is_empty() => Err(mismatch(display, "CANNOT_DROP_ALL_FIELDS", "Cannot drop all fields in struct")),
        fields => Ok(SparkType::Struct(fields)),
    }
}

fn update_column(b: &Batch, path_start: usize, value: Option<ArrayRef>) -> Result<ArrayRef> {
    let path = b.args[path_start..].iter().map(|part| part.array.as_string_view().value(0)).collect_vec();
    update(&b.args[0].expand(b.rows)?, b.arg_type(0), b.result, &path, value)
}

fn update(
    base: &ArrayRef,
    from: &SparkType,
    to: &SparkType,
    path: &[&str],
    value: Option<ArrayRef>,
) -> Result<ArrayRef> {
    let (SparkType::Struct(from), SparkType::Struct(to), [name, rest @ ..]) = (from, to, path) else {
        return Err(SparkError::internal("A path leads outside a struct."));
    };
    let children = struct_children(base)?;
    let change = if rest.is_empty() {
        value
    } else {
        let (at, inner) = find_field(from, name, &Context::DEFAULT)?;
        Some(update(&children[at], &inner.data_type, &to[at].data_type, rest, value)?)
    };
    Ok(Arc::new(StructArray::try_new(struct_fields(to), replace(children, from, name, change), base.nulls().cloned())?))
}
