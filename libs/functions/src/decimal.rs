//! Decimals as unscaled integers: rescaling, rounding, and the types of results.

use arrow::datatypes::{ArrowNativeTypeOp, i256};

use crate::{ErrorKind, MAX_PRECISION, SparkError, SparkType};

/// The fraction digits that a result keeps, however many whole digits it needs.
const MIN_ADJUSTED_SCALE: i32 = 6;

const POWERS_OF_TEN: [i128; MAX_PRECISION as usize + 1] = {
    let mut powers = [1; MAX_PRECISION as usize + 1];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// An integer to calculate in: `i128`, and `i256` for the values that overflow it.
pub(crate) trait Unscaled: ArrowNativeTypeOp + Ord {
    fn widen(value: i128) -> Self;
    fn power_of_ten(exponent: i32) -> Option<Self>;

    #[inline]
    fn times_ten_to(self, exponent: i32) -> Option<Self> {
        if exponent == 0 || self.is_zero() { Some(self) } else { self.mul_checked(Self::power_of_ten(exponent)?).ok() }
    }
}

impl Unscaled for i128 {
    fn widen(value: i128) -> Self {
        value
    }

    #[inline]
    fn power_of_ten(exponent: i32) -> Option<Self> {
        POWERS_OF_TEN.get(usize::try_from(exponent).ok()?).copied()
    }
}

impl Unscaled for i256 {
    fn widen(value: i128) -> Self {
        Self::from_i128(value)
    }

    fn power_of_ten(exponent: i32) -> Option<Self> {
        Self::from_i128(10).checked_pow(exponent.try_into().ok()?)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rounding {
    HalfUp,
    HalfEven,
    Floor,
    Ceiling,
    TowardZero,
}

impl Rounding {
    /// The rounded quotient. `divisor` must not be zero.
    #[inline]
    pub fn divide<T: Unscaled>(self, dividend: T, divisor: T) -> T {
        let magnitude = |value: T| if value < T::ZERO { value.neg_wrapping() } else { value };
        let quotient = dividend.div_wrapping(divisor);
        let remainder = magnitude(dividend.sub_wrapping(quotient.mul_wrapping(divisor)));
        let rest = magnitude(divisor).sub_wrapping(remainder);
        let negative = (dividend < T::ZERO) != (divisor < T::ZERO);
        let away_from_zero = match self {
            _ if remainder.is_zero() => false,
            Self::HalfUp => remainder >= rest,
            Self::HalfEven => remainder > rest || remainder == rest && !quotient.mod_wrapping(T::widen(2)).is_zero(),
            Self::Floor => negative,
            Self::Ceiling => !negative,
            Self::TowardZero => false,
        };
        match (away_from_zero, negative) {
            (false, _) => quotient,
            (true, false) => quotient.add_wrapping(T::ONE),
            (true, true) => quotient.sub_wrapping(T::ONE),
        }
    }

    /// `value` at another scale, or `None` if the calculation overflows `T`.
    #[inline]
    pub fn rescale<T: Unscaled>(self, value: T, from: i32, to: i32) -> Option<T> {
        if to >= from || value.is_zero() {
            value.times_ten_to(to - from)
        } else {
            Some(self.divide(value, T::power_of_ten(from - to)?))
        }
    }

    /// `value` with only the digits down to the place `digits`, which may be negative, given at the scale `to`.
    pub fn round(self, value: i128, scale: i32, digits: i32, to: i32) -> Option<i128> {
        // No 38-digit value reaches the 40th place, so all places beyond it round alike.
        let digits = digits.clamp(scale - 40, scale);
        let narrow = || self.rescale(self.rescale(value, scale, digits)?, digits, to);
        let wide = || self.rescale(self.rescale(i256::widen(value), scale, digits)?, digits, to)?.to_i128();
        narrow().or_else(wide)
    }
}

/// Whether an unscaled value has no more digits than `data_type` allows.
#[inline]
pub(crate) fn fits(value: i128, data_type: &SparkType) -> bool {
    let limit = data_type.decimal_digits().and_then(|(precision, _)| i128::power_of_ten(precision.into()));
    limit.is_some_and(|limit| -limit < value && value < limit)
}

/// A decimal type, with each of its two numbers cut off at 38.
pub(crate) fn bounded(precision: i32, scale: i32) -> SparkType {
    let max = i32::from(MAX_PRECISION);
    SparkType::Decimal { precision: precision.clamp(1, max) as u8, scale: scale.clamp(0, max) as i8 }
}

/// The type of a result that would need `precision` digits. Past 38, it gives up fraction digits, but not the last 6.
pub(crate) fn adjusted(precision: i32, scale: i32) -> SparkType {
    let excess = (precision - i32::from(MAX_PRECISION)).max(0);
    bounded(precision, (scale - excess).max(scale.min(MIN_ADJUSTED_SCALE)))
}

/// The precision and scale of an exact number's type, as numbers to calculate with.
pub(crate) fn digits(data_type: &SparkType) -> (i32, i32) {
    data_type.decimal_digits().map_or((0, 0), |(precision, scale)| (precision.into(), scale.into()))
}

pub(crate) fn too_large_once_rounded(value: i128, from: &SparkType, to: &SparkType) -> SparkError {
    let message = format!("{}, once rounded, cannot be represented as {to}.", format(value, from.scale()));
    SparkError::new(ErrorKind::Arithmetic, "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION", message)
}

/// What Java 17 prints of a `long` that is beyond a mantissa of so many `bits`.
pub(crate) fn large_whole(value: f64, bits: u32) -> Option<i128> {
    (value.abs() < i64::MAX as f64 && (value.abs() as u64) >> bits > 0).then(|| {
        let whole = i128::from(value as i64);
        let unit = 10_i128.pow((1_u64 << (whole.abs().ilog2() - bits).saturating_sub(1)).ilog10());
        Rounding::HalfUp.divide(whole, unit) * unit
    })
}

/// The digits of a finite double as it prints, and their scale. Spark rounds what is printed, not the binary value.
pub(crate) fn from_double(value: f64) -> Option<(i128, i32)> {
    if let Some(whole) = large_whole(value, f64::MANTISSA_DIGITS) {
        return Some((whole, 0));
    }
    let mut buffer = ryu::Buffer::new();
    let text = value.is_finite().then(|| buffer.format_finite(value.abs()))?.as_bytes();
    let (mut digits, mut scale, mut in_fraction) = (0_i64, 0, false);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'.' => in_fraction = true,
            b'e' => {
                scale -= str::from_utf8(&text[at + 1..]).ok()?.parse::<i32>().ok()?;
                break;
            }
            _ => (digits, scale) = (10 * digits + i64::from(byte - b'0'), scale + i32::from(in_fraction)),
        }
    }
    // A whole number is printed with ".0".
    if text.ends_with(b".0") {
        (digits, scale) = (digits / 10, scale - 1);
    }
    Some((if value < 0.0 { -digits } else { digits }.into(), scale))
}

/// The double, or the float, nearest to a decimal.
pub(crate) fn to_floating(value: i128, scale: i32, data_type: &SparkType) -> Option<f64> {
    // Both numbers are exact as doubles here, so their quotient is correctly rounded.
    if *data_type == SparkType::Double && value.unsigned_abs() < 1 << 53 && (0..=22).contains(&scale) {
        return Some(value as i64 as f64 / POWERS_OF_TEN[scale as usize] as f64);
    }
    let text = format!("{value}e{}", -scale);
    if *data_type == SparkType::Float { text.parse::<f32>().ok().map(f64::from) } else { text.parse().ok() }
}

/// The plain notation, such as `-0.050`.
pub(crate) fn format(value: i128, scale: i32) -> String {
    let scale = scale.max(0) as usize;
    let digits = format!("{:0>width$}", value.unsigned_abs(), width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    format!("{}{whole}{}{fraction}", if value < 0 { "-" } else { "" }, if scale > 0 { "." } else { "" })
}

pub(crate) fn out_of_range(value: impl std::fmt::Display, data_type: &SparkType) -> SparkError {
    let (precision, scale) = digits(data_type);
    let message = format!(
        "{value} cannot be represented as Decimal({precision}, {scale}). If necessary set \"spark.sql.ansi.enabled\" \
         to \"false\" to bypass this error, and return NULL instead."
    );
    SparkError::new(ErrorKind::Arithmetic, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", message)
}
