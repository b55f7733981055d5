//! Intervals written as amounts of units, such as `1 day 2 hours`.

use datafusion::common::ScalarValue;
use ferro_functions::{IntervalField, Result, SparkType};

use super::parse_error;
use crate::tree::Expr;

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
        let (field, size) = IntervalField::of_unit(name).ok_or_else(|| invalid("INVALID_UNIT"))?;
        total = total.checked_add(IntervalField::amount(amount, size).map_err(invalid)?).ok_or_else(overflow)?;
        fields.push(field);
    }
    let (start, end) = fields.iter().min().zip(fields.iter().max()).ok_or_else(|| invalid("INPUT_IS_EMPTY"))?;
    let data_type = interval_type(*start, *end).ok_or_else(|| {
        parse_error("_LEGACY_ERROR_TEMP_0029", format!("Cannot mix year-month and day-time fields: {text}."))
    })?;
    let value = match data_type {
        SparkType::YearMonthInterval { .. } => {
            ScalarValue::IntervalYearMonth(Some(total.try_into().map_err(|_| overflow())?))
        }
        _ => ScalarValue::DurationMicrosecond(Some(total)),
    };
    Ok(Expr::Literal(value, data_type))
}
