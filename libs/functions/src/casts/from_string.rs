//! Casts from strings.

use std::borrow::Cow;

use arrow::array::ArrayRef;

use super::numeric::malformed;
use super::{interval_text, parse_datetime};
use crate::SparkType::{self, *};
use crate::kernel::{Batch, Output};
use crate::{CastMode, ErrorKind, MAX_PRECISION, Result, Span, SparkError, decimal};

pub(super) fn convert(b: &Batch) -> Result<ArrayRef> {
    let to = b.result;
    match to {
        Binary => b.map(|text: &str| text.as_bytes()),
        Boolean => parse_with(b, parse_boolean),
        Float | Double => parse_with(b, |text| parse_floating(text, to)),
        Decimal { .. } => b.map(|text: &str| to_decimal(b, text)),
        Date => parse_with(b, parse_datetime::date),
        Timestamp => parse_with(b, |text| parse_datetime::timestamp(text, b.zone)),
        TimestampNtz => parse_with(b, parse_datetime::wall_clock),
        CalendarInterval => b.map(|text: &str| Span::parse(trim(text, to))),
        YearMonthInterval { .. } | DayTimeInterval { .. } => b.map(|text: &str| {
            b.or_always_fail(interval_text::parse(trim(text, to), to), || interval_text::malformed(text, to))
        }),
        _ => {
            let range = to.integer_range();
            let drop_fraction = b.mode == CastMode::Legacy;
            parse_with(b, |text| parse_integer(text, drop_fraction).filter(|&value| range.contains(&value.into())))
        }
    }
}

fn parse_with<T: Output>(b: &Batch, parse: impl Fn(&str) -> Option<T>) -> Result<ArrayRef> {
    b.map(|text: &str| b.or_fail(parse(trim(text, b.result)), || malformed_text(text, b.result)))
}

fn malformed_text(text: &str, to: &SparkType) -> SparkError {
    malformed(format!("'{text}'"), &String, to)
}

/// Drops spaces and control characters from both ends. For the types that Java itself parses, DEL is not one of them.
fn trim<'a>(text: &'a str, to: &SparkType) -> &'a str {
    text.trim_matches(|c: char| c <= ' ' || c == '\x7f' && !to.is_floating() && !to.is_decimal())
}

pub(super) fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` starts with a minus, and what follows its sign.
pub(super) fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

fn parse_boolean(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_any(["t", "true", "y", "yes", "1"]) {
        Some(true)
    } else {
        is_any(["f", "false", "n", "no", "0"]).then_some(false)
    }
}

fn parse_integer(text: &str, drop_fraction: bool) -> Option<i64> {
    if drop_fraction && let Some((whole, fraction)) = text.split_once('.') {
        let whole = if split_sign(whole).1.is_empty() { Some(0) } else { whole.parse().ok() };
        return whole.filter(|_| all_digits(fraction));
    }
    text.parse().ok()
}

/// Java's syntax, which allows a type suffix and hexadecimal, and any spelling of infinity and NaN.
pub(crate) fn parse_floating(text: &str, to: &SparkType) -> Option<f64> {
    let (negative, unsigned) = split_sign(text);
    if unsigned.eq_ignore_ascii_case("nan") {
        return (unsigned == text || unsigned == "NaN").then_some(f64::NAN);
    }
    let is_numeral = unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    let number = text.strip_suffix(['d', 'D', 'f', 'F']).filter(|_| is_numeral).unwrap_or(text);
    if let Some(hex) = split_sign(number).1.strip_prefix('0').and_then(|rest| rest.strip_prefix(['x', 'X'])) {
        return parse_hexadecimal(hex).map(|value| if negative { -value } else { value });
    }
    if *to == Float { number.parse::<f32>().ok().map(f64::from) } else { number.parse().ok() }
}

/// The unscaled value of a number, rounded to `scale`.
pub(crate) fn parse_decimal(text: &str, scale: i32) -> Option<i128> {
    Numeral::parse(text).filter(|numeral| numeral.whole_digits() <= MAX_PRECISION.into())?.rounded(scale)
}

/// `1.8p1`, which is 3.
fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P']).filter(|_| !text.starts_with('+'))?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
    // In two steps, since the whole power of two may be out of range when the product is not.
    Some(digits as f64 * (exponent / 2.0).floor().exp2() * (exponent / 2.0).ceil().exp2())
}

fn to_decimal(b: &Batch, text: &str) -> Result<Option<i128>> {
    let ascii = with_ascii_digits(trim(text, b.result));
    let Some(numeral) = Numeral::parse(&ascii) else {
        return b.or_fail(None, || malformed_text(text, b.result));
    };
    if numeral.whole_digits() > MAX_PRECISION.into() {
        let message = format!("The value {text} cannot be interpreted as a numeric since it has more than 38 digits.");
        return b.or_fail(None, || SparkError::new(ErrorKind::Arithmetic, "NUMERIC_OUT_OF_SUPPORTED_RANGE", message));
    }
    let value = numeral.rounded(b.result.scale()).filter(|&value| decimal::fits(value, b.result));
    b.or_fail(value, || decimal::out_of_range(text, b.result))
}

/// Java reads the digits of any script in a decimal. These are the zeros that fit one UTF-16 unit.
const ZEROS: [u32; 36] = [
    0x660, 0x6F0, 0x7C0, 0x966, 0x9E6, 0xA66, 0xAE6, 0xB66, 0xBE6, 0xC66, 0xCE6, 0xD66, 0xDE6, 0xE50, 0xED0, 0xF20,
    0x1040, 0x1090, 0x17E0, 0x1810, 0x1946, 0x19D0, 0x1A80, 0x1A90, 0x1B50, 0x1BB0, 0x1C40, 0x1C50, 0xA620, 0xA8D0,
    0xA900, 0xA9D0, 0xA9F0, 0xAA50, 0xABF0, 0xFF10,
];

fn with_ascii_digits(text: &str) -> Cow<'_, str> {
    let digit = |c: char| ZEROS.iter().find_map(|&zero| char::from_digit(u32::from(c).checked_sub(zero)?, 10));
    if text.is_ascii() { text.into() } else { text.chars().map(|c| digit(c).unwrap_or(c)).collect() }
}

/// A number in decimal notation, of any length.
struct Numeral<'a> {
    negative: bool,
    whole: &'a str,
    fraction: &'a str,
    exponent: i64,
}

impl<'a> Numeral<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (negative, text) = split_sign(text);
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent = exponent.parse::<i32>().ok()?.into();
        let valid = all_digits(whole) && all_digits(fraction) && whole.len() + fraction.len() > 0;
        valid.then_some(Self { negative, whole, fraction, exponent })
    }

    /// The digits from the first that is not zero.
    fn significant(&self) -> impl Iterator<Item = i128> {
        self.whole.bytes().chain(self.fraction.bytes()).map(|byte| (byte - b'0').into()).skip_while(|&digit| digit == 0)
    }

    /// How many significant digits come before the point. It is negative for a value below 0.1.
    fn whole_digits(&self) -> i64 {
        self.significant().count() as i64 - self.fraction.len() as i64 + self.exponent
    }

    /// The unscaled value at `scale`, rounded half up.
    fn rounded(&self, scale: i32) -> Option<i128> {
        let Ok(kept) = usize::try_from(self.whole_digits() + i64::from(scale)) else { return Some(0) };
        let mut digits = self.significant().chain(std::iter::repeat(0));
        let value =
            digits.by_ref().take(kept).try_fold(0_i128, |value, digit| value.checked_mul(10)?.checked_add(digit))?;
        let value = value.checked_add((digits.next() >= Some(5)).into())?;
        Some(if self.negative { -value } else { value })
    }
}
