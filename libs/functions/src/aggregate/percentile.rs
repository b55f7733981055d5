//! Percentiles. The exact ones keep every value, and the approximate ones a sketch.

use arrow::array::{ArrayRef, AsArray, ListArray};
use datafusion::common::ScalarValue;
use serde::{Deserialize, Serialize};

use super::collector::{lists, ranges};
use super::numbers::{from_doubles, to_doubles};
use super::sketch::{Quantiles, Sketch};
use super::summary::{Summary, null_if_empty};
use super::{collect_into, complete_rows, only_where, pack, within_group};
use crate::kernel::values;
use crate::operators::canonical_nan;
use crate::table::param::{DOUBLE, Param};
use crate::table::{Call, Function, aggregate};
use crate::{ErrorKind, Result, SparkError, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        aggregate("median", 1..=1, |call| {
            let [value] = call.take([Param::Any])?;
            exact(call, value, crate::literal(0.5.into(), SparkType::Double), None, Method::Continuous, false)
        }),
        aggregate("percentile", 3..=3, |call| {
            let [value, shares, weight] = call.take([Param::Any, Param::Any, Param::Integral])?;
            let weight = call.coerce(weight, &SparkType::Long)?;
            let is_weighted = weight.constant()? != Some(1_i64.into());
            exact(call, value, shares, is_weighted.then_some(weight), Method::Continuous, false)
        })
        .defaults([1_i64.into()]),
        aggregate("percentile_cont", 1..=1, |call| ordered(call, Method::Continuous)),
        aggregate("percentile_disc", 1..=1, |call| ordered(call, Method::Discrete)),
        aggregate("percentile_approx", 3..=3, approximate).defaults([10_000.into()]).aliases(&["approx_percentile"]),
    ]
}

fn ordered(call: &mut Call, method: Method) -> Result<Typed> {
    let (value, descending) = within_group(call, false)?;
    let [shares] = call.take([Param::Any])?;
    exact(call, value, shares, None, method, descending)
}

fn exact(
    call: &Call,
    value: Typed,
    shares: Typed,
    weight: Option<Typed>,
    method: Method,
    descending: bool,
) -> Result<Typed> {
    let (value, result) = match value.data_type {
        SparkType::YearMonthInterval { .. } => (value, SparkType::YEAR_TO_MONTH),
        SparkType::DayTimeInterval { .. } => (value, SparkType::DAY_TO_SECOND),
        _ => (call.accept(0, value, &Param::Numeric)?, SparkType::Double),
    };
    let shares = Shares::constant(call, shares)?;
    let percentile = Percentile { shares, method, descending, input: value.data_type.clone(), result };
    let input = match weight {
        Some(weight) => {
            let pair = [canonical_nan(value)?, weight];
            only_where(complete_rows(&pair), pack(call, pair)?)?
        }
        None => canonical_nan(value)?,
    };
    percentile.apply(call, input)
}

fn approximate(call: &mut Call) -> Result<Typed> {
    let [value, shares, accuracy] = call.take([Param::Any, Param::Any, Param::Integral])?;
    let value = take_measure(call, value)?;
    let shares = Shares::constant(call, shares)?;
    let accuracy = call.constant_within(&accuracy, "accuracy", 1..=i32::MAX.into())?;
    let result = shares.result(&value.data_type);
    let quantiles = Quantiles { shares, accuracy, input: value.data_type.clone() };
    Sketch::Quantiles(quantiles).apply(call, canonical_nan(value)?, result)
}

/// A first argument that is a number, a date, a time or an interval.
pub(super) fn take_measure(call: &Call, value: Typed) -> Result<Typed> {
    let is_temporal = value.data_type.is_datetime() || value.data_type.is_interval();
    if is_temporal { Ok(value) } else { call.accept(0, value, &Param::Numeric) }
}

/// The percentiles that are asked for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Shares {
    bits: Vec<u64>,
    is_list: bool,
}

impl Shares {
    fn constant(call: &Call, shares: Typed) -> Result<Self> {
        let is_list = matches!(shares.data_type, SparkType::Array { .. });
        let shares = match is_list {
            true => call.coerce(shares, &SparkType::array(SparkType::Double, true))?,
            false => call.accept(1, shares, &DOUBLE)?,
        };
        let array = match call.present_constant(&shares, "percentage")? {
            ScalarValue::List(list) => list.value(0),
            share => share.to_array()?,
        };
        let shares = values::<f64>(&array)?;
        if shares.iter().any(|share| !(0.0..=1.0).contains(share)) {
            return Err(call.mismatch("VALUE_OUT_OF_RANGE", "The percentage must be between [0.0, 1.0]"));
        }
        Ok(Self { bits: shares.iter().map(|share| share.to_bits()).collect(), is_list })
    }

    pub fn iter(&self) -> impl Iterator<Item = f64> {
        self.bits.iter().copied().map(f64::from_bits)
    }

    fn result(&self, each: &SparkType) -> SparkType {
        if self.is_list { SparkType::array(each.clone(), false) } else { each.clone() }
    }

    /// `lengths` says how many of the results each group has: none if it has no values.
    pub fn column(&self, results: Vec<f64>, lengths: Vec<usize>, each: &SparkType) -> Result<ArrayRef> {
        if self.is_list {
            return Ok(null_if_empty(lists(lengths, from_doubles(results.into(), each)?)?));
        }
        let mut results = results.into_iter();
        from_doubles(lengths.iter().map(|&length| if length > 0 { results.next() } else { None }).collect(), each)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Percentile {
    shares: Shares,
    method: Method,
    descending: bool,
    input: SparkType,
    result: SparkType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Method {
    Continuous,
    Discrete,
}

impl Percentile {
    fn apply(self, call: &Call, input: Typed) -> Result<Typed> {
        let result = self.shares.result(&self.result);
        collect_into(call, Summary::Percentile(self), input, result)
    }

    /// Takes values, or structs of a value and its weight.
    pub(super) fn of(&self, groups: &ListArray) -> datafusion::common::Result<ArrayRef> {
        let pairs = groups.values().as_struct_opt();
        let mut numbers = to_doubles(pairs.map_or(groups.values(), |pairs| pairs.column(0)), &self.input)?;
        let weights = pairs.map(|pairs| values::<i64>(pairs.column(1))).transpose()?;
        let (mut results, mut lengths) = (Vec::new(), Vec::new());
        for rows in ranges(groups) {
            let before = results.len();
            match &weights {
                Some(weights) => self.weighted(&numbers[rows.clone()], &weights[rows], &mut results)?,
                None => {
                    let (count, numbers) = (rows.len(), &mut numbers[rows]);
                    self.pick(count, |rank| *numbers.select_nth_unstable_by(rank, f64::total_cmp).1, &mut results);
                }
            }
            lengths.push(results.len() - before);
        }
        Ok(self.shares.column(results, lengths, &self.result)?)
    }

    fn weighted(&self, numbers: &[f64], weights: &[i64], results: &mut Vec<f64>) -> Result<()> {
        if let Some(weight) = weights.iter().find(|&&weight| weight < 0) {
            let message = format!("Found the negative frequency {weight}, but expected a positive integral value.");
            return Err(SparkError::new(
                ErrorKind::IllegalArgument,
                "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION",
                message,
            ));
        }
        let mut steps: Vec<_> = numbers.iter().zip(weights).map(|(&x, &weight)| (x, weight as usize)).collect();
        steps.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut count = 0_usize;
        for (_, weight) in &mut steps {
            count = count.saturating_add(*weight);
            *weight = count;
        }
        self.pick(count, |rank| steps[steps.partition_point(|&(_, through)| through <= rank)].0, results);
        Ok(())
    }

    /// Adds each percentile of `count` values, if there are any. `nth` gives the value of a rank, from 0.
    fn pick(&self, count: usize, mut nth: impl FnMut(usize) -> f64, results: &mut Vec<f64>) {
        let Some(last) = count.checked_sub(1) else { return };
        let mut at = |rank: f64| {
            let rank = (rank as usize).min(last);
            nth(if self.descending { last - rank } else { rank })
        };
        results.extend(self.shares.iter().map(|share| match self.method {
            Method::Discrete => at((share * count as f64).ceil() - 1.0),
            Method::Continuous => {
                let position = share * last as f64;
                let (low, high) = (at(position.floor()), at(position.ceil()));
                let between = (position.ceil() - position) * low + (position - position.floor()) * high;
                if position.fract() == 0.0 || low == high { low } else { between }
            }
        }));
    }
}
