//! Variance, skewness, covariance, regression and products, each from a few doubles that are updated in one pass.
//!
//! The updates are Welford's, with Meng's for higher moments and Pébay's for merging.

use std::marker::PhantomData;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Float64Array};
use arrow::buffer::{NullBuffer, ScalarBuffer};
use datafusion::common::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use itertools::Itertools;

use super::adapters::{FLOATS_IN_ORDER, Grouped, counted_rows, one_group_each};
use super::statistics::Statistic;
use crate::kernel::values;
use crate::window::{Frames, fold};

/// A state of `N` doubles, of which the first is the count. The right one of a merge has rows.
pub(super) trait Method<const N: usize>: Send + 'static {
    fn add(state: [f64; N], x: f64, y: f64) -> [f64; N];
    fn merge(left: [f64; N], right: [f64; N]) -> [f64; N];
}

/// The mean, and the sum of the squared distances from it.
pub(super) struct Spread;

impl Method<3> for Spread {
    #[inline]
    fn add([n, mean, m2]: [f64; 3], x: f64, _: f64) -> [f64; 3] {
        let (distance, shift) = (x - mean, (x - mean) / (n + 1.0));
        [n + 1.0, mean + shift, m2 + distance * (distance - shift)]
    }

    fn merge([a, a_mean, a2]: [f64; 3], [b, b_mean, b2]: [f64; 3]) -> [f64; 3] {
        let (distance, shift) = (b_mean - a_mean, (b_mean - a_mean) / (a + b));
        [a + b, a_mean + shift * b, a2 + b2 + distance * shift * a * b]
    }
}

/// [`Spread`], and the sums of the third and fourth powers.
pub(super) struct Shape;

impl Method<5> for Shape {
    #[inline]
    fn add([n, mean, m2, m3, m4]: [f64; 5], x: f64, _: f64) -> [f64; 5] {
        let (d, s) = (x - mean, (x - mean) / (n + 1.0));
        let [n, mean, m2] = Spread::add([n, mean, m2], x, 0.0);
        let m3 = m3 - 3.0 * s * m2 + d * (d * d - s * s);
        [n, mean, m2, m3, m4 - 4.0 * s * m3 - 6.0 * (s * s) * m2 + d * (d * (d * d) - s * (s * s))]
    }

    fn merge([a, a_mean, a2, a3, a4]: [f64; 5], [b, b_mean, b2, b3, b4]: [f64; 5]) -> [f64; 5] {
        let (d, s) = (b_mean - a_mean, (b_mean - a_mean) / (a + b));
        let [n, mean, m2] = Spread::merge([a, a_mean, a2], [b, b_mean, b2]);
        let m3 = a3 + b3 + s * s * d * a * b * (a - b) + 3.0 * s * (a * b2 - b * a2);
        let m4 = a4 + b4 + s * s * s * d * a * b * (a * a - a * b + b * b);
        [n, mean, m2, m3, m4 + 6.0 * s * s * (a * a * b2 + b * b * a2) + 4.0 * s * (a * b3 - b * a3)]
    }
}

/// [`Spread`] of `x`, the mean of `y`, and the sums of the products of distances: `xy`, `xx` and `yy`. Both sums of
/// `x`'s squares are kept because they round differently, and Spark's regression uses one and its correlation the other.
pub(super) struct Pairs;

impl Method<7> for Pairs {
    #[inline]
    fn add([n, x_mean, m2, y_mean, xy, xx, yy]: [f64; 7], x: f64, y: f64) -> [f64; 7] {
        let (dx, dy) = (x - x_mean, y - y_mean);
        let [n, x_mean, m2] = Spread::add([n, x_mean, m2], x, 0.0);
        let y_mean = y_mean + dy / n;
        [n, x_mean, m2, y_mean, xy + dx * (y - y_mean), xx + dx * (x - x_mean), yy + dy * (y - y_mean)]
    }

    fn merge([a, ax, a2, ay, axy, axx, ayy]: [f64; 7], [b, bx, b2, by, bxy, bxx, byy]: [f64; 7]) -> [f64; 7] {
        let [n, x_mean, m2] = Spread::merge([a, ax, a2], [b, bx, b2]);
        let [_, y_mean, yy] = Spread::merge([a, ay, ayy], [b, by, byy]);
        let [_, _, xx] = Spread::merge([a, ax, axx], [b, bx, bxx]);
        [n, x_mean, m2, y_mean, axy + bxy + (bx - ax) * ((by - ay) / n) * a * b, xx, yy]
    }
}

pub(super) struct Product;

impl Method<2> for Product {
    fn add([n, product]: [f64; 2], x: f64, _: f64) -> [f64; 2] {
        [n + 1.0, if n == 0.0 { x } else { product * x }]
    }

    fn merge([a, left]: [f64; 2], [b, right]: [f64; 2]) -> [f64; 2] {
        [a + b, if a == 0.0 { right } else { left * right }]
    }
}

pub(super) struct Moments<M, const N: usize> {
    statistic: Statistic,
    groups: Vec<[f64; N]>,
    method: PhantomData<M>,
}

impl<M: Method<N>, const N: usize> Moments<M, N> {
    pub fn boxed(statistic: Statistic) -> Box<dyn Grouped> {
        Box::new(Self { statistic, groups: Vec::new(), method: PhantomData })
    }

    fn results(&self, states: impl Iterator<Item = [f64; N]>) -> Result<ArrayRef> {
        Ok(Arc::new(states.map(|state| self.statistic.of(&state)).collect::<crate::Result<Float64Array>>()?))
    }

    fn merge(left: &[f64; N], right: &[f64; N]) -> [f64; N] {
        match (left[0] > 0.0, right[0] > 0.0) {
            (true, true) => M::merge(*left, *right),
            (true, false) => *left,
            (false, _) => *right,
        }
    }
}

/// The two fields of a struct, or one column twice.
fn pairs(input: &ArrayRef) -> Result<(ScalarBuffer<f64>, ScalarBuffer<f64>)> {
    let field = |index| values(input.as_struct_opt().map_or(input, |fields| fields.column(index)));
    Ok((field(0)?, field(1)?))
}

impl<M: Method<N>, const N: usize> Grouped for Moments<M, N> {
    fn over(&mut self, input: &ArrayRef, counted: Option<&NullBuffer>, frames: &Frames) -> Result<ArrayRef> {
        let (x, y) = pairs(input)?;
        let add = |state: &mut [f64; N], row| {
            if counted.is_none_or(|rows| rows.is_valid(row)) {
                *state = M::add(*state, x[row], y[row]);
            }
        };
        fold(frames, FLOATS_IN_ORDER, [0.0; N], add, Self::merge, |state| self.groups.push(*state));
        let frames = std::mem::take(&mut self.groups);
        self.results(frames.into_iter())
    }
}

impl<M: Method<N>, const N: usize> GroupsAccumulator for Moments<M, N> {
    fn update_batch(
        &mut self,
        input: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        total: usize,
    ) -> Result<()> {
        self.groups.resize(total, [0.0; N]);
        let ((x, y), counted) = (pairs(&input[0])?, counted_rows(&input[0], filter));
        for row in (0..groups.len()).filter(|&row| counted.as_ref().is_none_or(|rows| rows.is_valid(row))) {
            let state = &mut self.groups[groups[row]];
            *state = M::add(*state, x[row], y[row]);
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total: usize) -> Result<()> {
        self.groups.resize(total, [0.0; N]);
        let columns: Vec<_> = states.iter().map(values::<f64>).try_collect()?;
        for (row, &group) in groups.iter().enumerate() {
            self.groups[group] = Self::merge(&self.groups[group], &std::array::from_fn(|part| columns[part][row]));
        }
        Ok(())
    }

    fn state(&mut self, emit_to: EmitTo) -> Result<Vec<ArrayRef>> {
        let groups = emit_to.take_needed(&mut self.groups);
        let column = |part| Float64Array::from_iter_values(groups.iter().map(|group: &[f64; N]| group[part]));
        Ok((0..N).map(|part| Arc::new(column(part)) as ArrayRef).collect())
    }

    fn convert_to_state(&self, input: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        one_group_each(Self::boxed(self.statistic), input, filter)
    }

    fn evaluate(&mut self, emit_to: EmitTo) -> Result<ArrayRef> {
        // Spark's last step is a merge into an empty state, which gives NaN once a power of the mean is infinite.
        let groups = emit_to.take_needed(&mut self.groups).into_iter();
        self.results(groups.map(|state| if state[0] > 0.0 { M::merge([0.0; N], state) } else { state }))
    }

    fn size(&self) -> usize {
        self.groups.capacity() * size_of::<[f64; N]>()
    }
}
