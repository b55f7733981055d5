//! Decimal arithmetic, by the cheapest of three paths that gives the exact answer:
//! a branch-free loop, checked 128-bit integers, and 256-bit integers.

use arrow::array::ArrayRef;
use arrow::datatypes::i256;

use super::arithmetic::Operator::{self, *};
use super::primitive::zero_divisor;
use crate::decimal::{self, Rounding, Unscaled, digits};
use crate::kernel::Batch;
use crate::{MAX_PRECISION, Result};

/// A decimal with this many digits always fits in 64 bits.
const DIGITS_IN_64_BITS: i32 = 18;

pub(super) fn run(operator: Operator, b: &Batch) -> Result<ArrayRef> {
    if let Some(results) = branch_free(operator, b)? {
        return Ok(results);
    }
    let scales = Scales { left: b.arg_type(0).scale(), right: b.arg_type(1).scale(), result: b.result.scale() };
    let exact = |x, y| {
        calculate::<i128>(operator, x, y, scales).or_else(|| calculate::<i256>(operator, x, y, scales)?.to_i128())
    };
    let describe = |x, y| {
        let (x, y) = (decimal::format(x, scales.left), decimal::format(y, scales.right));
        decimal::out_of_range(format!("The result of {}({x}, {y})", operator.kernel()), b.result)
    };
    let row = |(x, y): (i128, i128)| match y {
        0 if operator.divides() => b.or_fail(None, || zero_divisor(operator)),
        _ if operator == IntegralDivide => b.or_fail(exact(x, y), || describe(x, y)),
        _ => b.or_fail(exact(x, y).filter(|&value| decimal::fits(value, b.result)), || describe(x, y)),
    };
    match operator {
        IntegralDivide => b.map(|pair| row(pair).map(|quotient| quotient.map(|quotient| quotient as i64))),
        _ => b.map(row),
    }
}

/// Whether a value needs more than 64 bits.
#[inline]
fn is_wide(value: i128) -> bool {
    value != i128::from(value as i64)
}

/// The whole batch at once, when no rounding is due and the types or the values rule out an overflow.
fn branch_free(operator: Operator, b: &Batch) -> Result<Option<ArrayRef>> {
    let ((p1, s1), (p2, s2), scale) = (digits(b.arg_type(0)), digits(b.arg_type(1)), b.result.scale());
    match operator {
        // The product of two 64-bit values has at most 38 digits.
        Multiply if scale == s1 + s2 => {
            let product = |x: i128, y: i128| i128::from(x as i64) * i128::from(y as i64);
            if p1.max(p2) <= DIGITS_IN_64_BITS {
                b.try_zip(|x, y| (product(x, y), false))
            } else {
                b.try_zip(|x, y| (product(x, y), is_wide(x) | is_wide(y)))
            }
        }
        Add | Subtract if scale == s1.max(s2) && (s1 - s2).abs() <= DIGITS_IN_64_BITS => {
            let factor = |own_scale| 10_i64.pow((scale - own_scale) as u32);
            let (left, right) = (factor(s1), if operator == Add { factor(s2) } else { -factor(s2) });
            let sum =
                |x: i128, y: i128| i128::from(x as i64) * i128::from(left) + i128::from(y as i64) * i128::from(right);
            let always_fits = (p1 - s1).max(p2 - s2) + scale < MAX_PRECISION.into();
            match operator {
                Add if s1 == s2 && always_fits => b.try_zip(|x: i128, y| (x.wrapping_add(y), false)),
                Subtract if s1 == s2 && always_fits => b.try_zip(|x: i128, y| (x.wrapping_sub(y), false)),
                _ if p1.max(p2) <= DIGITS_IN_64_BITS => b.try_zip(|x, y| (sum(x, y), false)),
                _ => b.try_zip(|x, y| (sum(x, y), is_wide(x) | is_wide(y))),
            }
        }
        _ => Ok(None),
    }
}

#[derive(Clone, Copy)]
struct Scales {
    left: i32,
    right: i32,
    result: i32,
}

/// The result at its scale, rounded half up, or `None` if a step overflows `T`. A divisor is not zero.
#[inline]
fn calculate<T: Unscaled>(operator: Operator, x: i128, y: i128, scales: Scales) -> Option<T> {
    let (x, y) = (T::widen(x), T::widen(y));
    let shared = scales.left.max(scales.right);
    let aligned = || x.times_ten_to(shared - scales.left).zip(y.times_ten_to(shared - scales.right));
    let (exact, scale) = match operator {
        Multiply => (x.mul_checked(y).ok()?, scales.left + scales.right),
        Divide => return Some(Rounding::HalfUp.divide(x.times_ten_to(scales.result - scales.left + scales.right)?, y)),
        IntegralDivide => return aligned().map(|(x, y)| x.div_wrapping(y)),
        Add => (aligned().and_then(|(x, y)| x.add_checked(y).ok())?, shared),
        Subtract => (aligned().and_then(|(x, y)| x.sub_checked(y).ok())?, shared),
        Remainder | PositiveModulo => match aligned().map(|(x, y)| (x.mod_wrapping(y), y))? {
            (rest, y) if operator == PositiveModulo && rest < T::ZERO => {
                (rest.add_checked(y).ok()?.mod_wrapping(y), shared)
            }
            (rest, _) => (rest, shared),
        },
    };
    Rounding::HalfUp.rescale(exact, scale, scales.result)
}
