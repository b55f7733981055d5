//! Reading from arrays, maps and structs.

use arrow::array::ArrayRef;
use arrow::compute::take;
use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use itertools::Itertools;

use super::search::searcher;
use super::typing::tightest;
use crate::casts::{entries, list_array, struct_children};
use crate::kernel::{self, Batch, KernelUdf, Nulls, values};
use crate::operators::canonical_nan;
use crate::table::param::{INT, Param};
use crate::table::{Call, Function, custom, internal, row};
use crate::{CallOptions, CastMode, Context, ErrorKind, Result, SparkError, SparkType, StructField, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        internal("field", field).nulls(Nulls::Adds),
        internal("map_value", map_value).nulls(Nulls::Adds),
        custom("[]", 2..=2, |call| element(call, "[]"))
            .display(|call| format!("{}[{}]", call.names(..1), call.names(1..)))
            .kernel(from_zero)
            .nulls(Nulls::Adds),
        custom("get", 2..=2, |call| {
            call.mode = CastMode::Try;
            if matches!(call.types[0], SparkType::Map { .. }) {
                Err(call.unexpected_type(0, "ARRAY"))
            } else {
                element(call, "[]")
            }
        }),
        custom("element_at", 2..=2, |call| element(call, "element_at"))
            .aliases(&["try_element_at"])
            .kernel(from_one)
            .nulls(Nulls::Adds),
        custom("size", 1..=1, resolve_size).aliases(&["cardinality"]).kernel(|b| {
            let (offsets, _) = entries(&b.first())?;
            b.map_rows(|row| offsets[row + 1] - offsets[row])
        }),
    ]
}

/// `base.key` or `base[key]`: a field of a struct or of each struct in an array, an element, or a map's value.
pub fn extract_value(base: Typed, key: Typed, context: &Context) -> Result<Typed> {
    let (holder, in_array) = match &base.data_type {
        SparkType::Array { element, contains_null } if key.data_type == SparkType::String => {
            (&**element, Some(*contains_null))
        }
        other => (other, None),
    };
    match (holder, key.constant_string()?) {
        (SparkType::Struct(fields), Some(name)) => {
            let (position, found) = find_field(fields, &name, context)?;
            let (result, nullable) = match in_array {
                Some(null_structs) => {
                    (SparkType::array(found.data_type.clone(), null_structs || found.nullable), base.nullable)
                }
                None => (found.data_type.clone(), base.nullable || found.nullable),
            };
            let name = format!("{}.{name}", base.name);
            let value = kernel::apply(
                "field",
                vec![base, (position as i32).into()],
                result,
                context.mode(),
                context.time_zone,
            )?;
            Ok(value.with_nullable(nullable).named(name))
        }
        (SparkType::Struct(_), None) if in_array.is_none() => {
            let message = format!("Field name should be a non-null string literal, but it's \"{}\".", key.name);
            Err(SparkError::analysis("INVALID_EXTRACT_FIELD_TYPE", message))
        }
        (SparkType::Null, _) if in_array.is_none() => {
            Ok(Typed::null(SparkType::Null).named(format!("{}[{}]", base.name, key.name)))
        }
        _ if base.data_type.is_nested() => row("[]")?.call(vec![base, key], CallOptions::default(), context),
        (other, _) => {
            let message = format!(
                "Can't extract a value from \"{}\". Need a complex type [STRUCT, ARRAY, MAP] but got \"{}\".",
                base.name,
                other.sql()
            );
            Err(SparkError::analysis("INVALID_EXTRACT_BASE_FIELD_TYPE", message))
        }
    }
}

pub(super) fn find_field<'a>(
    fields: &'a [StructField],
    name: &str,
    context: &Context,
) -> Result<(usize, &'a StructField)> {
    let matching =
        fields.iter().enumerate().filter(|(_, field)| context.name_key(&field.name) == context.name_key(name));
    match matching.collect_vec()[..] {
        [found] => Ok(found),
        [] => {
            let known = fields.iter().map(|field| format!("`{}`", field.name)).join(", ");
            Err(SparkError::analysis("FIELD_NOT_FOUND", format!("No such struct field `{name}` in {known}.")))
        }
        ref all => {
            let message =
                format!("Ambiguous reference to the field `{name}`. It appears {} times in the schema.", all.len());
            Err(SparkError::analysis("AMBIGUOUS_REFERENCE_TO_FIELDS", message))
        }
    }
}

/// The field at a constant position.
fn field(b: &Batch) -> Result<ArrayRef> {
    let position = values::<i32>(&b.args[1].array)?[0] as usize;
    let child = |structs: &ArrayRef| {
        struct_children(structs)?.get(position).cloned().ok_or_else(|| SparkError::internal("There is no such field."))
    };
    match (b.arg_type(0), b.result) {
        (SparkType::Array { .. }, SparkType::Array { element, .. }) => {
            let (offsets, columns) = entries(&b.first())?;
            list_array(element, offsets, child(&columns[0])?, b.nulls())
        }
        _ => child(&b.first()),
    }
}

/// Whether the element at `index` can be null, if the array is written out and has one there.
fn is_listed_nullable(array: &Typed, index: &ScalarValue, from_zero: bool) -> Option<bool> {
    let Expr::ScalarFunction(maker) = &array.expr else { return None };
    let elements = &maker.func.inner().downcast_ref::<KernelUdf>().filter(|_| maker.name() == "array")?.nullable_args;
    let place = match i64::try_from(index.cast_to(&DataType::Int64).ok()?).ok()? {
        index if from_zero => index,
        index @ 0.. => index - 1,
        index => elements.len() as i64 + index,
    };
    elements.get(usize::try_from(place).ok()?).copied()
}

/// An array's element, by `array_kernel`, or a map's value.
fn element(call: &mut Call, array_kernel: &str) -> Result<Typed> {
    match call.types[0].clone() {
        SparkType::Array { element, contains_null } => {
            let is_subscript = call.spelling == "[]";
            if array_kernel == "element_at"
                && !matches!(call.types[1], SparkType::Byte | SparkType::Short | SparkType::Int)
            {
                return Err(call.unexpected_type(1, "INT"));
            }
            let args = call.take([Param::Any, if is_subscript { Param::Integral } else { INT }])?;
            let nullable = match args[1].constant() {
                Ok(Some(index)) if !args[1].nullable => {
                    is_listed_nullable(&args[0], &index, array_kernel == "[]").unwrap_or(true)
                }
                _ => contains_null || call.mode != CastMode::Ansi || args.iter().any(|arg| arg.nullable),
            };
            Ok(call.apply_kernel(array_kernel, args, *element)?.with_nullable(nullable))
        }
        SparkType::Map { key, value, .. } => {
            let wanted = match tightest(call, &key, &call.types[1]) {
                _ if call.spelling == "[]" => *key,
                Some(common) => common,
                None => {
                    return Err(
                        call.mismatch("MAP_FUNCTION_DIFF_TYPES", "the key must have the type of the map's keys")
                    );
                }
            };
            let [map, key] = call.take([Param::Any, Param::Is(wanted.clone())])?;
            let map = call.coerce(map, &SparkType::map(wanted, (*value).clone(), true))?;
            call.apply_kernel("map_value", [map, canonical_nan(key)?], *value)
        }
        _ => Err(call.unexpected_type(0, "ARRAY or MAP")),
    }
}

/// Takes from each row's collection the entry that `locate` picks, given the row and the collection's size.
pub(super) fn pick(b: &Batch, locate: impl Fn(usize, i64) -> Result<Option<i64>>) -> Result<ArrayRef> {
    let (offsets, columns) = entries(&b.first())?;
    let indices = Batch { result: &SparkType::Long, args: b.args.clone(), ..*b }.map_rows(|row| {
        let bounds = &offsets[b.args[0].index(row)..];
        locate(row, (bounds[1] - bounds[0]).into()).map(|found| found.map(|index| index + i64::from(bounds[0])))
    })?;
    Ok(take(&columns[columns.len() - 1], &indices, None)?)
}

fn out_of_bounds(condition: &str, index: i64, size: i64, lenient: &str) -> SparkError {
    let message = format!(
        "The index {index} is out of bounds. The array has {size} elements. Use `{lenient}` to tolerate accessing \
         element at invalid index and return NULL instead."
    );
    SparkError::new(ErrorKind::ArrayIndexOutOfBounds, condition, message)
}

pub(crate) fn index_of_zero() -> SparkError {
    let message = "The index 0 is invalid. An index shall be either < 0 or > 0 (the first element has index 1).";
    SparkError::new(ErrorKind::Runtime, "INVALID_INDEX_OF_ZERO", message)
}

fn from_zero(b: &Batch) -> Result<ArrayRef> {
    let indices = <i64 as kernel::Input>::column(&b.args[1].array)?;
    pick(b, |row, size| {
        let index = indices[b.args[1].index(row)];
        b.or_fail((0..size).contains(&index).then_some(index), || {
            out_of_bounds("INVALID_ARRAY_INDEX", index, size, "get")
        })
    })
}

/// Counts from 1, or back from -1.
fn from_one(b: &Batch) -> Result<ArrayRef> {
    let numbers = values::<i32>(&b.args[1].array)?;
    pick(b, |row, size| {
        let number = i64::from(numbers[b.args[1].index(row)]);
        let index = match number {
            0 => return Err(index_of_zero()),
            1.. => number - 1,
            _ => size + number,
        };
        let error = || out_of_bounds("INVALID_ARRAY_INDEX_IN_ELEMENT_AT", number, size, "try_element_at");
        b.or_fail((0..size).contains(&index).then_some(index), error)
    })
}

fn map_value(b: &Batch) -> Result<ArrayRef> {
    let search = searcher(b)?;
    pick(b, |row, _| Ok(search(row).0.map(|index| index as i64)))
}

/// Legacy mode gives -1 for null.
fn resolve_size(call: &mut Call) -> Result<Typed> {
    let [collection] = call.take([Param::Any])?;
    let size = match collection.data_type {
        SparkType::Array { .. } | SparkType::Map { .. } => call.apply([collection], SparkType::Int)?,
        SparkType::Null => Typed::null(SparkType::Int),
        _ => return Err(call.unexpected_type(0, "ARRAY or MAP")),
    };
    if call.context.ansi { Ok(size) } else { call.delegate("coalesce", [size, (-1).into()]) }
}
