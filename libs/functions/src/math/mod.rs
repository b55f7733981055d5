//! Mathematical functions. `abs`, `pmod` and the like are with the operators.

mod bits;
mod rounding;

use std::f64::consts::{E, LN_2, PI};

use crate::kernel::{Nulls, Run};
use crate::table::param::{DOUBLE, INT, LONG, Param};
use crate::table::{Function, custom, scalar};
use crate::{SparkType, literal};

/// A function from a double to a double. Spark marks all their results as nullable.
fn unary(name: &'static str, shown_as: &'static str, run: Run) -> Function {
    scalar(name, [DOUBLE], SparkType::Double, run).shown_as(shown_as).nulls(Nulls::Adds)
}

fn binary(name: &'static str, shown_as: &'static str, run: Run) -> Function {
    scalar(name, [DOUBLE, DOUBLE], SparkType::Double, run).shown_as(shown_as)
}

/// `x`, unless it is at or below `bound`, where a logarithm is null.
fn above(bound: f64, x: f64) -> Option<f64> {
    (x > bound || x.is_nan()).then_some(x)
}

pub(crate) fn functions() -> Vec<Function> {
    let rows = [
        custom("pi", 0..=0, |_| Ok(literal(PI.into(), SparkType::Double))).shown_as("PI"),
        custom("e", 0..=0, |_| Ok(literal(E.into(), SparkType::Double))).shown_as("E"),
        unary("sqrt", "SQRT", |b| b.map_dense(f64::sqrt)),
        unary("cbrt", "CBRT", |b| b.map_dense(libm::cbrt)),
        unary("exp", "EXP", |b| b.map_dense(libm::exp)),
        unary("expm1", "EXPM1", |b| b.map_dense(libm::expm1)),
        unary("ln", "ln", |b| b.map(|x: f64| above(0.0, x).map(libm::log))),
        unary("log10", "LOG10", |b| b.map(|x: f64| above(0.0, x).map(f64::log10))),
        unary("log2", "LOG2", |b| b.map(|x: f64| above(0.0, x).map(|x| libm::log(x) / LN_2))),
        unary("log1p", "LOG1P", |b| b.map(|x: f64| above(-1.0, x).map(libm::log1p))),
        custom("log", 1..=2, |call| {
            if call.args.len() == 1 {
                call.args.insert(0, call.delegate("e", [])?);
                call.display = call.prefix(call.names(..));
            }
            let args = call.take([DOUBLE, DOUBLE])?;
            call.apply(args, SparkType::Double)
        })
        .shown_as("LOG")
        .kernel(|b| b.map(|(base, x): (f64, f64)| Some(libm::log(above(0.0, x)?) / libm::log(above(0.0, base)?))))
        .nulls(Nulls::Adds),
        unary("sin", "SIN", |b| b.map_dense(f64::sin)),
        unary("cos", "COS", |b| b.map_dense(f64::cos)),
        unary("tan", "TAN", |b| b.map_dense(f64::tan)),
        unary("asin", "ASIN", |b| b.map_dense(libm::asin)),
        unary("acos", "ACOS", |b| b.map_dense(libm::acos)),
        unary("atan", "ATAN", |b| b.map_dense(libm::atan)),
        unary("cot", "COT", |b| b.map_dense(|x: f64| 1.0 / x.tan())),
        unary("sec", "SEC", |b| b.map_dense(|x: f64| 1.0 / x.cos())),
        unary("csc", "CSC", |b| b.map_dense(|x: f64| 1.0 / x.sin())),
        unary("sinh", "SINH", |b| b.map_dense(libm::sinh)),
        unary("cosh", "COSH", |b| b.map_dense(libm::cosh)),
        unary("tanh", "TANH", |b| b.map_dense(libm::tanh)),
        unary("asinh", "ASINH", |b| b.map_dense(libm::asinh)),
        unary("acosh", "ACOSH", |b| b.map_dense(|x: f64| if x < 1.0 { f64::NAN } else { libm::acosh(x) })),
        unary("atanh", "ATANH", |b| b.map_dense(|x: f64| 0.5 * (libm::log1p(x) - libm::log1p(-x)))),
        binary("hypot", "HYPOT", |b| b.map(|(x, y): (f64, f64)| libm::hypot(x, y))),
        custom("width_bucket", 4..=4, |call| {
            let bound = match call.types.iter().find(|given| given.is_interval()) {
                Some(SparkType::YearMonthInterval { .. }) => Param::Is(SparkType::YEAR_TO_MONTH),
                Some(_) => Param::Is(SparkType::DAY_TO_SECOND),
                None => DOUBLE,
            };
            let args = call.take([bound.clone(), bound.clone(), bound, LONG])?;
            call.apply(args, SparkType::Long)
        })
        .kernel(|b| match b.arg_type(0) {
            SparkType::Double => b.map(|(x, from, to, count): (f64, f64, f64, i64)| width_bucket(x, from, to, count)),
            _ => b.map(|(x, from, to, count): (i64, i64, i64, i64)| {
                width_bucket(x as f64, from as f64, to as f64, count)
            }),
        })
        .nulls(Nulls::Adds),
        unary("degrees", "DEGREES", |b| b.map_dense(f64::to_degrees)),
        unary("radians", "RADIANS", |b| b.map_dense(f64::to_radians)),
        unary("rint", "rint", |b| b.map_dense(f64::round_ties_even)),
        custom("signum", 1..=1, |call| {
            let value = call.take([if call.types[0].is_interval() { Param::Any } else { DOUBLE }])?;
            call.apply(value, SparkType::Double)
        })
        .shown_as("SIGNUM")
        .aliases(&["sign"])
        .kernel(|b| match b.arg_type(0) {
            SparkType::Double => b.map_dense(|x: f64| if x == 0.0 { x } else { x.signum() }),
            _ => b.map(|interval: i64| interval.signum() as f64),
        })
        .nulls(Nulls::Adds),
        binary("power", "POWER", |b| b.map(|(x, y): (f64, f64)| power(x, y))).aliases(&["pow"]),
        // Adding zero turns -0.0 into 0.0, as Spark does here.
        binary("atan2", "ATAN2", |b| b.map(|(y, x): (f64, f64)| libm::atan2(y + 0.0, x + 0.0))),
        scalar("factorial", [INT], SparkType::Long, |b| {
            b.map(|n: i64| (0..=20).contains(&n).then(|| (1..=n).product::<i64>()))
        })
        .nulls(Nulls::Adds),
    ];
    rows.into_iter().chain(bits::functions()).chain(rounding::functions()).collect()
}

/// Java differs from C in leaving these powers of one undefined.
fn power(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { libm::pow(base, exponent) }
}

/// Which of `count` equal buckets holds `x`: 0 is before the first, and `count + 1` past the last.
fn width_bucket(x: f64, from: f64, to: f64, count: i64) -> Option<i64> {
    if !(1..i64::MAX).contains(&count) || x.is_nan() || from == to || !from.is_finite() || !to.is_finite() {
        return None;
    }
    let (x, from, to) = if from < to { (x, from, to) } else { (-x, -from, -to) };
    Some(match x {
        _ if x < from => 0,
        _ if x >= to => count + 1,
        _ => ((count as f64 * (x - from) / (to - from)) as i64).saturating_add(1),
    })
}
