//! Random values and row ids. A call without a seed gets one when it is resolved.

mod generator;
mod in_step;
mod java;
mod series;

use datafusion::common::ScalarValue;

use generator::Random;
pub(crate) use in_step::{has_series, is_series};
pub(crate) use java::Bits;
pub use java::JavaRandom;
use series::Draw;
pub use series::for_task;
pub(crate) use series::{Series, SeriesUdf};

use crate::table::param::{INT, Param};
use crate::table::{Call, Function, custom};
use crate::{ErrorKind, Result, SparkError, SparkType, Typed, casts};

pub(crate) fn functions() -> Vec<Function> {
    let rows = vec![
        custom("rand", 0..=1, |call| draw(call, Draw::Uniform, 0))
            .aliases(&["random"])
            .display(|call| format!("rand({})", call.names(..))),
        custom("randn", 0..=1, |call| draw(call, Draw::Gaussian, 0)),
        custom("uuid", 0..=1, |call| draw(call, Draw::Uuid, 0)).display(|_| "uuid()".into()),
        custom("monotonically_increasing_id", 0..=0, |_| Ok(Series { draw: Draw::RowId, seed: 0 }.call(Vec::new()))),
        custom("randstr", 1..=2, random_text),
        custom("uniform", 2..=3, uniform),
    ];
    [rows, in_step::functions()].concat()
}

/// The seed, if there is one, is the argument at `seed_at`.
fn draw(call: &Call, draw: Draw, seed_at: usize) -> Result<Typed> {
    let seed = match call.args.get(seed_at).map(Typed::constant).transpose()? {
        None => rand::random(),
        Some(None) if seed_at > 0 => return Err(call.mismatch("NON_FOLDABLE_INPUT", "the seed should be a constant")),
        Some(None) => {
            let message = format!("The seed of the expression \"{}\" must be foldable.", call.display);
            return Err(SparkError::analysis("SEED_EXPRESSION_IS_UNFOLDABLE", message));
        }
        Some(Some(ScalarValue::Int64(Some(seed)))) => seed,
        Some(Some(ScalarValue::Int32(Some(seed)))) => seed.into(),
        Some(Some(seed)) if seed.is_null() => 0,
        Some(Some(_)) => return Err(call.unexpected_type(seed_at, "INT or BIGINT")),
    };
    Ok(Series { draw, seed }.call(Vec::new()))
}

/// For each row, a random order of the places in an array of this length.
pub(crate) fn permutation(call: &Call, length: Typed, seed: Option<Typed>) -> Result<Typed> {
    let seed = match seed.map(|seed| seed.as_literal().cloned()) {
        None => rand::random(),
        Some(Some(ScalarValue::Int64(Some(seed)))) => seed,
        Some(Some(ScalarValue::Int32(Some(seed)))) => seed.into(),
        Some(Some(seed)) if seed.is_null() => rand::random(),
        Some(_) => {
            let message = format!("The seed of `{}` must be a long literal.", call.spelling);
            return Err(SparkError::analysis("INVALID_PARAMETER_VALUE.LONG", message));
        }
    };
    Ok(Series { draw: Draw::Permutation, seed }.call(vec![length.expr]))
}

fn random_text(call: &mut Call) -> Result<Typed> {
    let length = match call.require_constant(&call.accept(0, call.args[0].clone(), &INT)?, "length")? {
        ScalarValue::Int32(length) => length.unwrap_or(0),
        _ => 0,
    };
    if length < 0 {
        let message = format!("The length in `randstr` must be at least 0, but got {length}.");
        return Err(SparkError::new(ErrorKind::Runtime, "INVALID_PARAMETER_VALUE.LENGTH", message));
    }
    draw(call, Draw::Text { length }, 1)
}

fn uniform(call: &mut Call) -> Result<Typed> {
    let fraction = draw(call, Draw::Uniform, 2)?;
    call.args.truncate(2);
    let [least, most] = call.take([Param::Numeric, Param::Numeric])?;
    call.require_constant(&least, "min")?;
    call.require_constant(&most, "max")?;
    let rank = |data_type: &&SparkType| {
        let digits = data_type.decimal_digits();
        (**data_type == SparkType::Double, data_type.is_floating(), data_type.is_decimal(), digits)
    };
    let result = std::cmp::max_by_key(&most.data_type, &least.data_type, rank).clone();
    let (least, most) = (call.coerce(least, &SparkType::Double)?, call.coerce(most, &SparkType::Double)?);
    let width = call.delegate("-", [most, least.clone()])?;
    let value = call.delegate("+", [least, call.delegate("*", [width, fraction])?])?;
    let nullable = value.nullable;
    Ok(casts::cast(value, &result, call.mode, call.context)?.with_nullable(nullable))
}
