//! Variance and standard deviation, by Welford's method.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Float64Array};
use datafusion::common::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use itertools::izip;
use serde::{Deserialize, Serialize};

use super::adapters::counted_rows;
use crate::kernel::values;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Statistic {
    SampleVariance,
    PopulationVariance,
    SampleDeviation,
    PopulationDeviation,
}

impl Statistic {
    pub fn name(self) -> &'static str {
        ["var_samp", "var_pop", "stddev_samp", "stddev_pop"][self as usize]
    }

    fn of(self, summary: &Summary) -> Option<f64> {
        let is_sample = matches!(self, Self::SampleVariance | Self::SampleDeviation);
        let degrees_of_freedom = summary.count - f64::from(is_sample);
        let variance = (degrees_of_freedom > 0.0).then(|| summary.squares / degrees_of_freedom)?;
        Some(if matches!(self, Self::SampleDeviation | Self::PopulationDeviation) { variance.sqrt() } else { variance })
    }
}

#[derive(Clone, Copy, Default)]
struct Summary {
    count: f64,
    mean: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
}

impl Summary {
    fn add(&mut self, value: f64) {
        self.count += 1.0;
        let distance = value - self.mean;
        let shift = distance / self.count;
        self.mean += shift;
        self.squares += distance * (distance - shift);
    }

    fn merge(&mut self, other: Self) {
        if self.count == 0.0 {
            *self = other;
        } else if other.count > 0.0 {
            let distance = other.mean - self.mean;
            let shift = distance / (self.count + other.count);
            self.squares = self.squares + other.squares + distance * shift * self.count * other.count;
            self.mean += shift * other.count;
            self.count += other.count;
        }
    }
}

pub(super) struct Moments {
    statistic: Statistic,
    groups: Vec<Summary>,
}

impl Moments {
    pub fn new(statistic: Statistic) -> Self {
        Self { statistic, groups: Vec::new() }
    }
}

impl GroupsAccumulator for Moments {
    fn update_batch(
        &mut self,
        input: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total: usize,
    ) -> Result<()> {
        self.groups.resize(total, Summary::default());
        let (values, counted) = (values::<f64>(&input[0])?, counted_rows(&input[0], filter));
        for row in (0..groups.len()).filter(|&row| counted.as_ref().is_none_or(|rows| rows.is_valid(row))) {
            self.groups[groups[row]].add(values[row]);
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total: usize) -> Result<()> {
        self.groups.resize(total, Summary::default());
        let columns = (values::<f64>(&states[0])?, values::<f64>(&states[1])?, values::<f64>(&states[2])?);
        for (&group, &count, &mean, &squares) in izip!(groups, &columns.0, &columns.1, &columns.2) {
            self.groups[group].merge(Summary { count, mean, squares });
        }
        Ok(())
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        let groups = emit_to.take_needed(&mut self.groups);
        let column =
            |part: fn(&Summary) -> f64| Arc::new(Float64Array::from_iter_values(groups.iter().map(part))) as ArrayRef;
        Ok(vec![column(|group| group.count), column(|group| group.mean), column(|group| group.squares)])
    }

    fn convert_to_state(&self, input: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        let (mut one_each, rows) = (Self::new(self.statistic), input[0].len());
        one_each.update_batch(input, &Vec::from_iter(0..rows), filter, rows)?;
        one_each.state(EmitTo::All)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        let groups = emit_to.take_needed(&mut self.groups);
        Ok(Arc::new(groups.iter().map(|group| self.statistic.of(group)).collect::<Float64Array>()))
    }

    fn size(&self) -> usize {
        self.groups.capacity() * size_of::<Summary>()
    }
}
