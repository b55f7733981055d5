//! Intervals written as amounts of units, such as `1 day 2 hours`.

use datafusion::common::ScalarValue;
use ferro_functions::{IntervalField, Result, SparkError, SparkType};

use super::parse_error;
use crate::tree::Expr;

/// The field that a unit counts towards, and the unit's size in months or microseconds.
pub fn unit(name: &str) -> Option<(IntervalField, i64)> {
    let name = name.to_ascii_lowercase();
    match name.strip_suffix('s').unwrap_or(&name) {
        "week" => Some((IntervalField::Day, 7 * IntervalField::Day.size())),
        "millisecond" => Some((IntervalField::Second, 1_000)),
        "microsecond" => Some((IntervalField::Second, 1)),
        name => IntervalField::ALL.into_iter().find(|field| field.name() == name).map(|field| (field, field.size())),
    }
}

/// The interval type with these first and last fields, unless they are out of order or of different kinds.
pub fn interval_type(start: IntervalField, end: IntervalField) -> Option<SparkType> {
    match (start <= IntervalField::Month, end <= IntervalField::Month) {
        (true, true) if start <= end => Some(SparkType::YearMonthInterval { start, end }),
        (false, false) if start <= end => Some(SparkType::DayTimeInterval { start, end }),
        _ => None,
    }
}

pub fn amounts_of_units(text: &str) -> Result<Expr> {
    let invalid = |reason: &str| {
        parse_error(&format!("INVALID_INTERVAL_FORMAT.{reason}"), format!("Error parsing '{text}' to an interval."))
    };
    let overflow = || invalid("ARITHMETIC_EXCEPTION");
    let mut words = text.split_whitespace().peekable();
    words.next_if(|word| word.eq_ignore_ascii_case("interval"));
    let (mut total, mut fields) = (0_i64, Vec::new());
    while let Some(amount) = words.next() {
        let name = words.next().ok_or_else(|| invalid("MISSING_UNIT"))?;
        let (field, size) = unit(name).ok_or_else(|| invalid("INVALID_UNIT"))?;
        let value = match amount.split_once('.') {
            None => amount.parse::<i64>().map_err(|_| invalid("INVALID_VALUE"))?.checked_mul(size),
            Some(_) if size != IntervalField::Second.size() => return Err(invalid("INVALID_FRACTION")),
            Some((_, fraction)) if fraction.len() > 9 => return Err(invalid("INVALID_PRECISION")),
            Some((whole, fraction)) => {
                let nanos = format!("{whole}{fraction:0<9}").parse::<i128>().map_err(|_| invalid("INVALID_VALUE"))?;
                i64::try_from(nanos / 1_000).ok()
            }
        };
        total = value.and_then(|value| total.checked_add(value)).ok_or_else(overflow)?;
        fields.push(field);
    }
    let (start, end) = fields.iter().min().zip(fields.iter().max()).ok_or_else(|| invalid("INPUT_IS_EMPTY"))?;
    let data_type = interval_type(*start, *end)
        .ok_or_else(|| SparkError::unsupported("intervals that mix months with days or smaller units"))?;
    let value = match data_type {
        SparkType::YearMonthInterval { .. } => {
            ScalarValue::IntervalYearMonth(Some(total.try_into().map_err(|_| overflow())?))
        }
        _ => ScalarValue::DurationMicrosecond(Some(total)),
    };
    Ok(Expr::Literal(value, data_type))
}
