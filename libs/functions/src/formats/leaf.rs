//! A column that is not nested, ready to be spelled one value at a time. The commonest types need no text of their own.

use arrow::array::{ArrayRef, AsArray, StringViewArray};
use arrow::buffer::ScalarBuffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Date32Type, Decimal128Type, Float32Type, Float64Type, Int64Type};

use crate::calendar::Civil;
use crate::casts::{format_floating, format_scientific};
use crate::{Result, SparkType};

/// The days whose years have four digits.
const PLAIN_DAYS: std::ops::RangeInclusive<i32> = -719_162..=2_932_896;

/// Every character that a leaf other than `Texts` can give.
pub(super) const PLAIN_CHARACTERS: &str = "0123456789.-ENaInfity";

pub(super) enum Leaf {
    Texts(StringViewArray),
    Integers(ScalarBuffer<i64>),
    Floats(ScalarBuffer<f32>),
    Doubles(ScalarBuffer<f64>),
    Decimals(ScalarBuffer<i128>, usize),
    Dates(ScalarBuffer<i32>),
}

impl Leaf {
    /// If the values are numbers, or dates that may be spelled as in ISO 8601.
    pub fn plain(values: &ArrayRef, data_type: &SparkType, iso_dates: bool) -> Result<Option<Self>> {
        Ok(match *data_type {
            _ if data_type.is_integral() => {
                Some(Self::Integers(cast(values, &DataType::Int64)?.as_primitive::<Int64Type>().values().clone()))
            }
            SparkType::Float => Some(Self::Floats(values.as_primitive::<Float32Type>().values().clone())),
            SparkType::Double => Some(Self::Doubles(values.as_primitive::<Float64Type>().values().clone())),
            SparkType::Decimal { scale, .. } => {
                Some(Self::Decimals(values.as_primitive::<Decimal128Type>().values().clone(), scale.max(0) as usize))
            }
            SparkType::Date if iso_dates => {
                let days = values.as_primitive::<Date32Type>().values();
                days.iter().all(|day| PLAIN_DAYS.contains(day)).then(|| Self::Dates(days.clone()))
            }
            _ => None,
        })
    }

    #[inline]
    pub fn spell(&self, at: usize, out: &mut String) {
        // In this range, Java and Ryū spell alike.
        let is_plain = |value: f64| value == 0.0 || (1e-3..1e7).contains(&value.abs());
        match self {
            Self::Texts(texts) => out.push_str(texts.value(at)),
            Self::Integers(values) => out.push_str(itoa::Buffer::new().format(values[at])),
            Self::Floats(values) => match values[at] {
                value if is_plain(value.into()) => out.push_str(ryu::Buffer::new().format_finite(value)),
                value => out.push_str(&format_floating(value.into(), &SparkType::Float)),
            },
            Self::Doubles(values) => match values[at] {
                value if is_plain(value) => out.push_str(ryu::Buffer::new().format_finite(value)),
                value => out.push_str(&format_floating(value, &SparkType::Double)),
            },
            Self::Decimals(values, scale) => decimal(values[at], *scale, out),
            Self::Dates(days) => date(days[at], out),
        }
    }
}

fn decimal(value: i128, scale: usize, out: &mut String) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(value.unsigned_abs()) {
        Ok(small) => buffer.format(small),
        Err(_) => buffer.format(value.unsigned_abs()),
    };
    if scale > digits.len() + 5 {
        return out.push_str(&format_scientific(value, scale as i32));
    }
    if value < 0 {
        out.push('-');
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        (fraction.len()..scale).for_each(|_| out.push('0'));
        out.push_str(fraction);
    }
}

fn date(days: i32, out: &mut String) {
    let Civil { year, month, day } = Civil::from_days(days);
    let digit = |number: i32| b'0' + (number as u32 % 10) as u8;
    let [y, m, d] = [year, month, day];
    let bytes = [digit(y / 1000), digit(y / 100), digit(y / 10), digit(y), b'-', digit(m / 10), digit(m), b'-'];
    // The mask shows the compiler that these are ASCII.
    out.extend(bytes.into_iter().chain([digit(d / 10), digit(d)]).map(|byte| char::from(byte & 0x7f)));
}

/// Whether a byte passes `test`. It tests whole blocks, the last of which may overlap, so that it is vectorized.
#[inline]
pub(super) fn any_byte(text: &str, test: impl Fn(u8) -> bool) -> bool {
    let (bytes, any) = (text.as_bytes(), |block: &[u8]| block.iter().fold(false, |found, &byte| found | test(byte)));
    if let Some(last) = bytes.last_chunk::<16>() {
        return any(last) || bytes.as_chunks::<16>().0.iter().any(|block| any(block));
    }
    bytes
        .first_chunk::<8>()
        .zip(bytes.last_chunk::<8>())
        .map_or_else(|| any(bytes), |(first, last)| any(first) | any(last))
}
