//! A number as decimal digits, to be rounded and laid out.

use std::fmt::Write;

use crate::decimal::{self, Rounding};

/// `magnitude` × 10^-`scale`. The sign is kept even when the digits round to zero.
#[derive(Clone, Copy)]
pub(super) struct Digits {
    pub negative: bool,
    pub magnitude: i128,
    pub scale: i32,
}

impl Digits {
    pub fn exact(value: i128, scale: i32) -> Self {
        Self { negative: value < 0, magnitude: value.abs(), scale }
    }

    /// The shortest digits that read back as `value`, if it is finite.
    pub fn shortest(value: f64) -> Option<Self> {
        let (magnitude, scale) = decimal::from_double(value.abs())?;
        Some(Self { negative: value.is_sign_negative(), magnitude, scale })
    }

    /// With at most this many digits after the point.
    pub fn rounded(self, places: i32, rounding: Rounding) -> Self {
        let scale = self.scale.min(places);
        Self { magnitude: rounding.rescale(self.magnitude, self.scale, scale).unwrap_or(0), scale, ..self }
    }

    /// The power of ten of the first digit.
    pub fn exponent(self) -> i32 {
        self.magnitude.checked_ilog10().map_or(0, |power| power as i32 - self.scale)
    }

    /// The digits before the point without leading zeros, and those after it without trailing ones.
    pub fn split(self, buffer: &mut String) -> (&str, &str) {
        let places = self.scale.max(0) as usize;
        buffer.clear();
        let _ = write!(buffer, "{:0places$}", self.magnitude);
        pad(buffer, '0', (-self.scale).max(0) as usize);
        let (whole, fraction) = buffer.split_at(buffer.len() - places);
        (whole.trim_start_matches('0'), fraction.trim_end_matches('0'))
    }
}

pub(super) fn pad(out: &mut String, c: char, count: usize) {
    out.extend(std::iter::repeat_n(c, count));
}

/// Appends at least `least` digits, with a comma between groups of `group` unless that is 0.
pub(super) fn push_whole(out: &mut String, digits: &str, least: usize, group: usize) {
    let count = digits.len().max(least);
    for (index, digit) in std::iter::repeat_n('0', count - digits.len()).chain(digits.chars()).enumerate() {
        if index > 0 && group > 0 && (count - index).is_multiple_of(group) {
            out.push(',');
        }
        out.push(digit);
    }
}

/// Appends the point and at least `least` digits, or nothing if there are none.
pub(super) fn push_fraction(out: &mut String, digits: &str, least: usize) {
    if least > 0 || !digits.is_empty() {
        out.extend([".", digits]);
        pad(out, '0', least.saturating_sub(digits.len()));
    }
}
