//! The values that the names of a partitioned table's folders hold.

use arrow::array::ArrayRef;

use super::json::decimal_type;
use super::scalars::{floating, plain_date, strings};
use crate::calendar::DatePattern;
use crate::casts::{convert_column, parse_decimal};
use crate::types::coercion::{Strings, wider};
use crate::{CastMode, MAX_PRECISION, Result, SparkType, Zone};

/// The type that holds every value. Each comes as the name spells it, and without its escapes.
pub fn infer<'a>(values: impl Iterator<Item = (&'a str, &'a str)>) -> Result<SparkType> {
    use SparkType::*;
    let timestamp = DatePattern::for_parsing("yyyy-MM-dd HH:mm:ss[.S]")?;
    let narrowest = |(raw, text): (&str, &str)| match raw {
        _ if raw.parse::<i32>().is_ok() => Int,
        _ if raw.parse::<i64>().is_ok() => Long,
        _ if let Some(decimal) = whole_decimal(raw) => decimal,
        _ if floating(raw, &Double).is_some() => Double,
        _ if plain_date(raw).is_some() => Date,
        _ if timestamp.parse(text).is_some() => Timestamp,
        _ => String,
    };
    Ok(values.map(narrowest).fold(Null, |left, right| match (&left, &right) {
        // A double would lose their digits.
        (Double, Long | Decimal { .. }) | (Long | Decimal { .. }, Double) => String,
        _ => wider(&left, &right, Strings::DoNotMix).unwrap_or(String),
    }))
}

/// For a number that is written with no digits after its point, such as `1e3`.
fn whole_decimal(text: &str) -> Option<SparkType> {
    let digits = parse_decimal(text, 0)?.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1;
    let has_fraction = decimal_type(text).map_or(!text.contains(['e', 'E']), |decimal| decimal.scale() > 0);
    (!has_fraction && digits <= MAX_PRECISION).then_some(SparkType::Decimal { precision: digits, scale: 0 })
}

/// A value for each text, or a null where a cast would fail.
pub fn convert(texts: &[Option<&str>], to: &SparkType, zone: Zone) -> Result<ArrayRef> {
    if *to == SparkType::Null || to.is_nested() {
        return Ok(arrow::array::new_null_array(&to.to_arrow(), texts.len()));
    }
    convert_column(strings(texts.iter().copied())?, &SparkType::String, to, CastMode::Try, zone)
}
