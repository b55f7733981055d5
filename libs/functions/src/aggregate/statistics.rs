//! The statistics that follow from moments.

use serde::{Deserialize, Serialize};

use super::adapters::Grouped;
use super::moments::{Moments, Pairs, Product, Shape, Spread};
use super::{Aggregate, apply_own, average, complete_rows, count, only_where, pack};
use crate::table::param::{DOUBLE, Param};
use crate::table::{Call, Function, Resolve, aggregate};
use crate::{CastMode, ErrorKind, Result, SparkError, Typed};

pub(super) fn functions() -> Vec<Function> {
    use Statistic::*;
    let unary = |name, resolve: Resolve| aggregate(name, 1..=1, resolve);
    let binary = |name, resolve: Resolve| aggregate(name, 2..=2, resolve);
    vec![
        unary("var_samp", |call| of_values(call, SampleVariance)).aliases(&["variance"]),
        unary("var_pop", |call| of_values(call, PopulationVariance)),
        unary("stddev_samp", |call| of_values(call, SampleDeviation)).aliases(&["stddev", "std"]),
        unary("stddev_pop", |call| of_values(call, PopulationDeviation)),
        unary("skewness", |call| of_values(call, Skewness)),
        unary("kurtosis", |call| of_values(call, Kurtosis)),
        // Only DataFrames have it, so its name is one that SQL does not use.
        unary("<product>", |call| of_values(call, Statistic::Product)).shown_as("product"),
        binary("covar_samp", |call| of_pairs(call, SampleCovariance)),
        binary("covar_pop", |call| of_pairs(call, PopulationCovariance)),
        binary("corr", |call| of_pairs(call, Correlation { ansi: call.mode == CastMode::Ansi })),
        binary("regr_sxy", |call| of_pairs(call, CrossProducts)),
        binary("regr_r2", |call| of_pairs(call, Determination)),
        binary("regr_syy", |call| of_pairs(call, Squares)),
        binary("regr_sxx", |call| of_pairs(swapped(call), Squares)),
        binary("regr_slope", |call| of_pairs(swapped(call), Slope)),
        binary("regr_intercept", |call| of_pairs(swapped(call), Intercept)),
        binary("regr_avgy", average_of_first),
        binary("regr_avgx", |call| average_of_first(swapped(call))),
        binary("regr_count", |call| {
            call.args = call.take([Param::Numeric, Param::Numeric])?.into();
            count(call)
        }),
    ]
}

/// Regressions take `y` before `x`.
fn swapped<'c, 'a>(call: &'c mut Call<'a>) -> &'c mut Call<'a> {
    call.args.reverse();
    call
}

fn of_values(call: &mut Call, statistic: Statistic) -> Result<Typed> {
    let [value] = call.take([DOUBLE])?;
    apply_own(call, Aggregate::Statistic(statistic), value)
}

fn of_pairs(call: &mut Call, statistic: Statistic) -> Result<Typed> {
    let pair = call.take([DOUBLE, DOUBLE])?;
    apply_own(call, Aggregate::Statistic(statistic), only_where(complete_rows(&pair), pack(call, pair)?)?)
}

fn average_of_first(call: &mut Call) -> Result<Typed> {
    let [value, other] = call.take([Param::Numeric, Param::Numeric])?;
    call.args.push(only_where(complete_rows(&[other]), value)?);
    average(call)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Statistic {
    SampleVariance,
    PopulationVariance,
    SampleDeviation,
    PopulationDeviation,
    Skewness,
    Kurtosis,
    Product,
    SampleCovariance,
    PopulationCovariance,
    Correlation { ansi: bool },
    CrossProducts,
    Determination,
    Squares,
    Slope,
    Intercept,
}

impl Statistic {
    /// The accumulator, and the number of doubles in its state.
    pub(super) fn accumulator(self) -> (Box<dyn Grouped>, usize) {
        match self {
            Self::SampleVariance | Self::PopulationVariance | Self::SampleDeviation | Self::PopulationDeviation => {
                (Moments::<Spread, 3>::boxed(self), 3)
            }
            Self::Skewness | Self::Kurtosis => (Moments::<Shape, 5>::boxed(self), 5),
            Self::Product => (Moments::<Product, 2>::boxed(self), 2),
            _ => (Moments::<Pairs, 7>::boxed(self), 7),
        }
    }

    pub(super) fn of(self, state: &[f64]) -> Result<Option<f64>> {
        let ratio = |dividend: f64, divisor: f64| (divisor != 0.0).then(|| dividend / divisor);
        Ok(match (self, state) {
            (_, [0.0, ..]) | (Self::Correlation { .. }, [1.0, ..]) => None,
            (Self::SampleVariance, &[n, _, m2]) => ratio(m2, n - 1.0),
            (Self::PopulationVariance, &[n, _, m2]) => ratio(m2, n),
            (Self::SampleDeviation, &[n, _, m2]) => ratio(m2, n - 1.0).map(f64::sqrt),
            (Self::PopulationDeviation, &[n, _, m2]) => ratio(m2, n).map(f64::sqrt),
            (Self::Skewness, &[n, _, m2, m3, _]) => ratio(n.sqrt() * m3, (m2 * m2 * m2).sqrt()),
            (Self::Kurtosis, &[n, _, m2, _, m4]) => ratio(n * m4, m2 * m2).map(|kurtosis| kurtosis - 3.0),
            (Self::Product, &[_, product]) => Some(product),
            (Self::SampleCovariance, &[n, .., xy, _, _]) => ratio(xy, n - 1.0),
            (Self::PopulationCovariance, &[n, .., xy, _, _]) => ratio(xy, n),
            (Self::Correlation { ansi: true }, &[.., xx, yy]) if xx * yy == 0.0 => {
                let message = "Division by zero: a column of `corr` does not vary.";
                return Err(SparkError::new(ErrorKind::Arithmetic, "DIVIDE_BY_ZERO", message));
            }
            (Self::Correlation { .. }, &[.., xy, xx, yy]) => ratio(xy, (xx * yy).sqrt()),
            (Self::CrossProducts, &[.., xy, _, _]) => Some(xy),
            (Self::Determination, &[.., 0.0]) => None,
            (Self::Determination, &[.., xy, xx, yy]) => Some(ratio(xy, (xx * yy).sqrt()).map_or(1.0, |r| r * r)),
            (Self::Squares, &[_, _, m2, ..]) => Some(m2),
            (Self::Slope, &[_, _, m2, _, xy, ..]) => ratio(xy, m2),
            (Self::Intercept, &[_, x, m2, y, xy, ..]) => ratio(xy, m2).map(|slope| y - slope * x),
            _ => return Err(SparkError::internal(format!("{self:?} has the wrong state."))),
        })
    }
}
