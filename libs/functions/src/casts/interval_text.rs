//! Intervals as text: `INTERVAL '1 02:03' DAY TO MINUTE`.

use itertools::Itertools;

use super::from_string::split_sign;
use super::parse_datetime::{Cursor, micros_of_fraction};
use super::to_string::format_fraction;
use crate::{ErrorKind, IntervalField, SparkError, SparkType};

/// The fields of an interval type, each with the character that comes before it.
fn fields(data_type: &SparkType) -> impl Iterator<Item = (IntervalField, char)> {
    let bounds = data_type.interval_fields();
    let all = IntervalField::ALL.into_iter().zip([' ', '-', ' ', ' ', ':', ':']);
    all.filter(move |(field, _)| bounds.is_some_and(|(start, end)| (start..=end).contains(field)))
}

/// `DAY TO MINUTE`, for instance.
fn qualifier(data_type: &SparkType) -> String {
    data_type.sql().replace("INTERVAL ", "")
}

pub(super) fn format(value: i64, data_type: &SparkType) -> String {
    let mut text = String::from(if value < 0 { "-" } else { "" });
    let mut rest = value.unsigned_abs();
    for (position, (field, separator)) in fields(data_type).enumerate() {
        if position > 0 {
            text.push(separator);
        }
        let width = if field > IntervalField::Day { 2 } else { 1 };
        text += &format!("{:0width$}", rest / field.size() as u64);
        rest %= field.size() as u64;
        if field == IntervalField::Second {
            text += &format_fraction(rest as i64);
        }
    }
    format!("INTERVAL '{text}' {}", qualifier(data_type))
}

/// Reads the whole literal, or only what would be between its quotes. The result is months or microseconds.
pub(super) fn parse(text: &str, data_type: &SparkType) -> Option<i64> {
    read(text, data_type).filter(|&(_, is_in_range)| is_in_range).map(|(total, _)| total)
}

/// Also says whether each field, and the whole, is in its range.
fn read(text: &str, data_type: &SparkType) -> Option<(i64, bool)> {
    let (negated, body) = match text.split('\'').collect::<Vec<_>>()[..] {
        [body] => (false, body),
        [keyword, body, units] if units.split_whitespace().join(" ").eq_ignore_ascii_case(&qualifier(data_type)) => {
            let sign = keyword.get(..8).filter(|word| word.eq_ignore_ascii_case("interval")).and(keyword.get(8..))?;
            let (negated, rest) = split_sign(sign.trim());
            (negated, rest.is_empty().then_some(body)?)
        }
        _ => return None,
    };
    let (negative, body) = split_sign(body);
    let mut cursor = Cursor(body);
    let (mut total, mut is_in_range) = (0_i128, true);
    let mut previous: Option<IntervalField> = None;
    for (field, separator) in fields(data_type) {
        let count = match previous.replace(field) {
            None => cursor.digits().parse().ok()?,
            Some(previous) => {
                let count = cursor.skip([separator]).then(|| cursor.clock_field(100))??;
                is_in_range &= count < previous.size() / field.size();
                count
            }
        };
        total += i128::from(count) * i128::from(field.size());
        if field == IntervalField::Second && cursor.skip(['.']) {
            let fraction = Some(cursor.digits()).filter(|digits| (1..=9).contains(&digits.len()))?;
            total += i128::from(micros_of_fraction(fraction));
        }
    }
    let total = if negative != negated { -total } else { total };
    cursor.0.is_empty().then_some((total as i64, is_in_range && data_type.integer_range().contains(&total)))
}

pub(super) fn malformed(text: &str, data_type: &SparkType) -> SparkError {
    if read(text.trim(), data_type).is_some() {
        let by_months = matches!(data_type, SparkType::YearMonthInterval { .. });
        let condition = if by_months { "INVALID_INTERVAL_FORMAT.INTERVAL_PARSING" } else { "" };
        let message = format!("Error parsing '{text}' to interval: a field is outside its range.");
        return SparkError::new(ErrorKind::IllegalArgument, condition, message);
    }
    let message = format!("Error parsing '{text}' to interval: it is not in the format of {}.", data_type.sql());
    let suffix = if matches!(data_type, SparkType::DayTimeInterval { .. }) { "_WITH_NOTICE" } else { "" };
    let condition = format!("INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING{suffix}");
    SparkError::new(ErrorKind::IllegalArgument, condition, message)
}
