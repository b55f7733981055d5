//! Functions that take lambda functions. A lambda's body runs once for all the elements of a batch of rows.
//!
//! The caller asks [`lambda_variables`] what a lambda's variables hold, resolves its body with a column for each, and
//! passes it to the function as [`lambda`] wraps it.

mod closure;
mod each;
mod steps;
mod udf;
mod variables;
mod wire;

use arrow::array::ArrayRef;

pub(crate) use self::udf::HigherOrder;
use self::udf::{Invocation, apply};
use self::variables::{VARIABLE, common_key, spell};
pub use self::variables::{lambda, lambda_variables};
use crate::collection::keys::{require_key, unique_keys};
use crate::table::param::{CONDITION, Param};
use crate::table::{Call, Function, custom};
use crate::types::coercion::{nullable_inside, same_but_for_names};
use crate::{Result, SparkError, SparkType, Typed};

pub(crate) fn functions() -> Vec<Function> {
    vec![
        custom("transform", 2..=2, |call| to_array(call, 1)),
        custom("zip_with", 3..=3, |call| to_array(call, 2)),
        custom("filter", 2..=2, filter),
        custom("map_filter", 2..=2, filter),
        custom("exists", 2..=2, quantify),
        custom("forall", 2..=2, quantify),
        custom("aggregate", 3..=4, aggregate).aliases(&["reduce"]),
        custom("array_sort", 1..=2, sort),
        custom("transform_keys", 2..=2, |call| {
            let (maps, key) = take(call, 1, Param::Any)?;
            let (_, value, nullable) = variables::map_parts(&maps[0].data_type, call.spelling)?;
            require_key(call, &key.data_type)?;
            let result = SparkType::map(key.data_type.clone(), value, nullable);
            unique_keys(call, apply(call.spelling, maps, vec![key], result)?)
        }),
        custom("transform_values", 2..=2, |call| to_map(call, 1)),
        custom("map_zip_with", 3..=3, |call| to_map(call, 2)),
    ]
}

fn run(name: &str, call: &Invocation) -> Result<ArrayRef> {
    match name {
        "transform" => each::transform(call),
        "zip_with" => each::zip_with(call),
        "filter" => each::filter(call),
        "map_filter" => each::map_filter(call),
        "transform_keys" => each::transform_entries(call, 0),
        "transform_values" => each::transform_entries(call, 1),
        "map_zip_with" => each::map_zip_with(call),
        "exists" => steps::quantify(call, true),
        "forall" => steps::quantify(call, false),
        "aggregate" => steps::aggregate(call),
        "array_sort" => steps::sort(call),
        _ => Err(SparkError::internal(format!("There is no higher-order function named {name}."))),
    }
}

/// Takes `count` values and the function after them, whose result is cast as `returns` asks.
fn take(call: &mut Call, count: usize, returns: Param) -> Result<(Vec<Typed>, Typed)> {
    let mut values = std::mem::take(&mut call.args);
    let function = take_function(call, &values, count, returns)?;
    values.truncate(count);
    call.display =
        call.prefix(format_args!("{}, {}", itertools::join(values.iter().map(|v| &v.name), ", "), function.name));
    Ok((values, function))
}

/// The function at `position`. An ordinary expression there stands for a lambda that ignores its variables.
fn take_function(call: &Call, args: &[Typed], position: usize, returns: Param) -> Result<Typed> {
    let variables = lambda_variables(call.spelling, &args[..position], None)?;
    let (names, body) = variables::open(args[position].clone(), variables.len());
    let name = body.name.clone();
    let body = match &returns {
        Param::Is(wanted) => call.coerce(body, wanted)?,
        other => call.accept(position, body, other)?,
    };
    Ok(lambda(names, body).named(name))
}

fn to_array(call: &mut Call, count: usize) -> Result<Typed> {
    let (arrays, element) = take(call, count, Param::Any)?;
    let result = SparkType::array(element.data_type.clone(), element.nullable);
    apply(call.spelling, arrays, vec![element], result)
}

fn to_map(call: &mut Call, count: usize) -> Result<Typed> {
    let (maps, value) = take(call, count, Param::Any)?;
    let key = common_key(&maps, call.spelling)?;
    let with_common_key = |map: Typed| {
        let (_, value, nullable) = variables::map_parts(&map.data_type, call.spelling)?;
        call.coerce(map, &SparkType::map(key.clone(), value, nullable))
    };
    let maps = maps.into_iter().map(with_common_key).collect::<Result<_>>()?;
    let result = SparkType::map(key, value.data_type.clone(), value.nullable);
    apply(call.spelling, maps, vec![value], result)
}

fn filter(call: &mut Call) -> Result<Typed> {
    let (collection, test) = take(call, 1, CONDITION)?;
    apply(call.spelling, collection, vec![test], call.types[0].clone())
}

fn quantify(call: &mut Call) -> Result<Typed> {
    let (array, test) = take(call, 1, CONDITION)?;
    let nullable = array[0].nullable || test.nullable;
    Ok(apply(call.spelling, array, vec![test], SparkType::Boolean)?.with_nullable(nullable))
}

fn aggregate(call: &mut Call) -> Result<Typed> {
    let state = nullable_inside(&call.types[1]);
    let finish = match call.args.len() {
        4 => take_function(call, &call.args, 3, Param::Any)?,
        _ => {
            let variable = datafusion::common::Column::new_unqualified("state").into();
            lambda(vec!["state".to_owned()], Typed::new(variable, state.clone(), true).named(VARIABLE))
        }
    };
    if !same_but_for_names(&nullable_inside(&call.types[2]), &state) && call.types[2] != SparkType::Null {
        return Err(call.unexpected_type(2, &state.sql()));
    }
    let (values, merge) = take(call, 2, Param::Is(state))?;
    call.display = call.prefix(format_args!("{}, {}, {}, {}", values[0].name, values[1].name, merge.name, finish.name));
    let (result, nullable) = (finish.data_type.clone(), values[0].nullable || finish.nullable);
    Ok(apply("aggregate", values, vec![merge, finish], result)?.with_nullable(nullable))
}

fn sort(call: &mut Call) -> Result<Typed> {
    let data_type = call.types[0].clone();
    if let [array] = &call.args[..] {
        lambda_variables(call.spelling, &call.args, None)?;
        call.require_orderable(&data_type)?;
        let comparator = "(IF(((_ IS NULL) AND (_ IS NULL)), 0, (IF((_ IS NULL), 1, (IF((_ IS NULL), -1, \
                          (IF((_ < _), -1, (IF((_ > _), 1, 0))))))))))";
        call.display = call.prefix(format_args!("{}, {}", array.name, spell(&comparator.replace('_', VARIABLE), 2)));
        return call.apply_kernel("sort_nulls_last", call.args.clone(), data_type);
    }
    let (array, comparator) = take(call, 1, Param::Any)?;
    if comparator.data_type != SparkType::Int {
        return Err(call.mismatch("UNEXPECTED_RETURN_TYPE", "The `lambdafunction` requires return \"INT\" type"));
    }
    apply("array_sort", array, vec![comparator], data_type)
}
