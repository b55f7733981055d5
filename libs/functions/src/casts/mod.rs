//! Casts, explicit and implicit.

mod from_string;
mod interval_text;
mod nested;
mod numeric;
pub(crate) mod parse_datetime;
pub(crate) mod rules;
mod temporal;
mod to_string;

use arrow::array::{ArrayRef, new_null_array};
use datafusion::logical_expr::{Cast, Expr};

pub(crate) use from_string::{parse_decimal, parse_floating};
pub use nested::struct_children;
pub(crate) use nested::{entries, list_array, map_array};
pub(crate) use parse_datetime::at_instant;
pub(crate) use to_string::{format_date, format_floating, format_scientific, format_wall_clock, literal_name};

use crate::kernel::{self, Batch, KernelUdf, Nulls};
use crate::table::{Function, custom, internal, param::Param};
use crate::types::coercion::nullable_inside;
use crate::{CastMode, Context, Result, SparkError, SparkType, Typed, Zone, spatial, variant};

pub(crate) fn functions() -> Vec<Function> {
    let shorthands = ["boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "decimal"];
    let shorthands = shorthands.into_iter().chain(["string", "binary", "date", "timestamp"]);
    let kernels = [
        internal("cast", convert).nulls(Nulls::Adds),
        internal("to_pretty_string", to_string::pretty).nulls(Nulls::Handles),
    ];
    let cast_to_own_name = |name| {
        custom(name, 1..=1, |call| {
            let [value] = call.take([Param::Any])?;
            cast(value, &shorthand_type(call.spelling), call.mode, call.context)
        })
        .display(|call| call.names(..))
    };
    shorthands.map(cast_to_own_name).chain(kernels).collect()
}

fn shorthand_type(name: &str) -> SparkType {
    use SparkType::*;
    let types = [Boolean, Byte, Short, Int, Long, Float, Double, String, Binary, Date, Timestamp];
    types.into_iter().find(|data_type| data_type.to_string() == name).unwrap_or(Decimal { precision: 10, scale: 0 })
}

/// `CAST(value AS to)`, or `TRY_CAST`.
pub fn cast(value: Typed, to: &SparkType, mode: CastMode, context: &Context) -> Result<Typed> {
    let keyword = if mode == CastMode::Try { "TRY_CAST" } else { "CAST" };
    let name = if to.is_nested() { value.name.clone() } else { format!("{keyword}({} AS {})", value.name, to.sql()) };
    rules::check(&value.data_type, to, mode, &name)?;
    if value.data_type == SparkType::Variant && *to != nullable_inside(to) {
        return Err(SparkError::unsupported("casts of a variant to a type with NOT NULL"));
    }
    let mut result = build(value, to, mode, context)?;
    // Decimal arithmetic gives a bare integer literal fewer digits than its type has, and this is no longer one.
    if to.is_integral() && result.as_literal().is_some() {
        result.expr = native_cast(result.expr, to);
    }
    Ok(result.named(name))
}

/// The cast that Spark adds unasked. It does not show in the name.
pub fn coerce(value: Typed, to: &SparkType, context: &Context) -> Result<Typed> {
    coerce_in(value, to, context.mode(), context)
}

pub(crate) fn coerce_in(mut value: Typed, to: &SparkType, mode: CastMode, context: &Context) -> Result<Typed> {
    if value.data_type == *to {
        return Ok(value);
    }
    let name = std::mem::take(&mut value.name);
    rules::check(&value.data_type, to, mode, &name)?;
    Ok(build(value, to, mode, context)?.folded().named(name))
}

/// What `show` prints for a value. It is never null.
pub fn to_pretty_string(value: Typed, context: &Context) -> Result<Typed> {
    let name = value.name.clone();
    let text = kernel::apply("to_pretty_string", vec![value], SparkType::String, CastMode::Ansi, context.time_zone)?;
    Ok(text.with_nullable(false).named(name))
}

/// The constant that a typed literal such as `DATE '2024-02-29'` stands for, or `None` if `text` is malformed.
pub fn parse_literal(text: &str, data_type: &SparkType, context: &Context) -> Option<Typed> {
    let value = build(text.into(), data_type, CastMode::Try, context).ok()?.constant().ok()??;
    let name = literal_name(&value, data_type, context.time_zone);
    (!value.is_null()).then(|| Typed::new(Expr::Literal(value, None), data_type.clone(), false).named(name))
}

/// The expression for a cast that is known to be allowed.
pub(crate) fn build(value: Typed, to: &SparkType, mode: CastMode, context: &Context) -> Result<Typed> {
    let from = &value.data_type;
    let can_fail = if mode == CastMode::Try { !rules::is_upcast(from, to) } else { rules::may_give_null(from, to) };
    let nullable = value.nullable || can_fail;
    let expr = if rules::changes_nothing(from, to) {
        value.expr
    } else if *from == SparkType::Null && value.as_literal().is_some() {
        Typed::null(to.clone()).expr
    } else if let Some(bytes) = original_bytes(&value).filter(|_| *to == SparkType::Binary) {
        bytes.clone()
    } else if rules::arrow_agrees(from, to) {
        native_cast(value.expr, to)
    } else if let Some(special) = parse_datetime::special_value(&value, to, context) {
        special
    } else {
        // The zone is left out where it plays no part, so that equal casts compare equal.
        let zoned = [from, to]
            .iter()
            .any(|side| side.contains(&|inner| matches!(inner, SparkType::Timestamp | SparkType::Variant)));
        kernel::apply("cast", vec![value], to.clone(), mode, if zoned { context.time_zone } else { Zone::UTC })?.expr
    };
    Ok(Typed::new(expr, to.clone(), nullable))
}

/// The bytes that a string was cast from. The cast mends those that are not UTF-8, where Spark's keeps them.
pub(crate) fn original_bytes(text: &Typed) -> Option<&Expr> {
    let Expr::ScalarFunction(call) = &text.expr else { return None };
    let udf = call.func.inner().downcast_ref::<KernelUdf>()?;
    call.args.first().filter(|_| udf.spec.is_cast(&SparkType::Binary, &SparkType::String))
}

fn native_cast(expr: Expr, to: &SparkType) -> Expr {
    Expr::Cast(Cast::new(Box::new(expr), to.to_arrow()))
}

pub(crate) fn convert_column(
    array: ArrayRef,
    from: &SparkType,
    to: &SparkType,
    mode: CastMode,
    zone: Zone,
) -> Result<ArrayRef> {
    convert(&Batch::of_column(array, from, to, mode, zone))
}

/// Converts the batch's only argument to its result type.
fn convert(batch: &Batch) -> Result<ArrayRef> {
    match (batch.arg_type(0), batch.result) {
        (from, to) if rules::changes_nothing(from, to) => Ok(batch.first()),
        (SparkType::Null, to) => Ok(new_null_array(&to.to_arrow(), batch.rows)),
        (from, to) if rules::arrow_agrees(from, to) => Ok(arrow::compute::cast(&batch.first(), &to.to_arrow())?),
        (SparkType::Variant, _) => variant::from_variant(batch),
        (_, SparkType::Variant) => variant::to_variant(batch),
        (_, SparkType::Spatial { .. }) => spatial::retype(batch),
        (_, SparkType::String) => to_string::convert(batch),
        (SparkType::String, _) => from_string::convert(batch),
        (from, _) if from.is_nested() => nested::convert(batch),
        (from, to) if [from, to].iter().any(|side| side.is_datetime() || side.is_interval()) => {
            temporal::convert(batch)
        }
        _ => numeric::convert(batch),
    }
}
