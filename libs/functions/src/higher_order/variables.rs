//! The variables of lambda functions.

use datafusion::logical_expr::Expr;
use datafusion::logical_expr::expr::Lambda;

use crate::table::mismatch;
use crate::types::coercion::{Strings, nullable_inside, wider};
use crate::{Result, SparkError, SparkType, Typed};

/// How any variable shows in a column's name.
pub(super) const VARIABLE: &str = "namedlambdavariable()";

pub(super) fn spell(body: &str, variables: usize) -> String {
    format!("lambdafunction({body}{})", format!(", {VARIABLE}").repeat(variables))
}

/// A lambda as the argument of a call. Its `body` reads its variables as the columns named `variables`.
pub fn lambda(variables: Vec<String>, body: Typed) -> Typed {
    let name = spell(&body.name, variables.len());
    Typed { expr: Expr::Lambda(Lambda::new(variables, body.expr)), name, ..body }
}

/// The variables and the body of a function, which is named as a whole. A plain expression ignores `count` variables.
pub(super) fn open(function: Typed, count: usize) -> (Vec<String>, Typed) {
    match function.expr {
        Expr::Lambda(Lambda { params, body }) => (params, Typed { expr: *body, ..function }),
        _ => (Vec::new(), Typed { name: spell(&function.name, count), ..function }),
    }
}

/// The variables of a lambda that follows the arguments `before` in a call, if it may have as many as it `declares`.
/// The caller has yet to give each its expression.
pub fn lambda_variables(function: &str, before: &[Typed], declares: Option<usize>) -> Result<Vec<Typed>> {
    let element = |array: &Typed| match &array.data_type {
        SparkType::Array { element, contains_null } => Ok(((**element).clone(), *contains_null)),
        other => Err(wrong_collection(function, "ARRAY", other)),
    };
    let value = |map: &Typed| map_parts(&map.data_type, function).map(|(_, value, nullable)| (value, nullable));
    let padded = |(data_type, _)| (data_type, true);
    let state = |zero: &Typed| (nullable_inside(&zero.data_type), true);
    let variables = match (function.to_ascii_lowercase().as_str(), before) {
        ("transform" | "filter", [array]) if declares == Some(2) => vec![element(array)?, (SparkType::Int, false)],
        ("transform" | "filter" | "exists" | "forall", [array]) => vec![element(array)?],
        ("array_sort", [array]) => vec![element(array)?; 2],
        ("zip_with", [left, right]) => vec![padded(element(left)?), padded(element(right)?)],
        ("aggregate" | "reduce", [array, zero]) => vec![state(zero), element(array)?],
        ("aggregate" | "reduce", [_, zero, _]) => vec![state(zero)],
        ("map_filter" | "transform_keys" | "transform_values", [map]) => {
            vec![(common_key(before, function)?, false), value(map)?]
        }
        ("map_zip_with", [left, right]) => {
            vec![(common_key(before, function)?, false), padded(value(left)?), padded(value(right)?)]
        }
        _ => {
            let message = format!("`{function}` does not take a lambda function as argument {}.", before.len() + 1);
            return Err(SparkError::analysis("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", message));
        }
    };
    if let Some(count) = declares.filter(|&count| count != variables.len()) {
        let message = format!("`{function}` expects {} lambda arguments, but got {count}.", variables.len());
        return Err(SparkError::analysis("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", message));
    }
    let variable = |(data_type, nullable)| Typed::new(Expr::default(), data_type, nullable).named(VARIABLE);
    Ok(variables.into_iter().map(variable).collect())
}

fn wrong_collection(function: &str, wanted: &str, given: &SparkType) -> SparkError {
    let detail = format!("It requires the \"{wanted}\" type, however it was given the type \"{}\"", given.sql());
    mismatch(function, "UNEXPECTED_INPUT_TYPE", detail)
}

/// A map's key, its value, and whether that may be null.
pub(super) fn map_parts(map: &SparkType, function: &str) -> Result<(SparkType, SparkType, bool)> {
    match map.clone() {
        SparkType::Map { key, value, value_contains_null } => Ok((*key, *value, value_contains_null)),
        other => Err(wrong_collection(function, "MAP", &other)),
    }
}

pub(super) fn common_key(maps: &[Typed], function: &str) -> Result<SparkType> {
    maps.iter().try_fold(SparkType::Null, |common, map| {
        wider(&common, &map_parts(&map.data_type, function)?.0, Strings::DoNotMix)
            .ok_or_else(|| mismatch(function, "MAP_ZIP_WITH_DIFF_TYPES", "the maps must have compatible key types"))
    })
}
