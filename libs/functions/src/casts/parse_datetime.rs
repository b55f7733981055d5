//! The lenient ISO syntax in which a cast reads dates and timestamps.

use std::ops::RangeInclusive;

use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;

use super::from_string::split_sign;
use crate::calendar::{Civil, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, join_day};
use crate::{Context, SparkType, Typed, Zone};

/// `[+-]yyyy[-m[m][-d[d]]]`. After a whole date, a space or a `T` may be followed by anything.
pub(crate) fn date(text: &str) -> Option<i32> {
    let mut cursor = Cursor(text);
    let days = cursor.date(7)?;
    (cursor.0.is_empty() || cursor.skip([' ', 'T'])).then_some(days)
}

/// An instant. Text with no zone is read in `session_zone`, and a time with no date is today's.
pub(crate) fn timestamp(text: &str, session_zone: Zone) -> Option<i64> {
    let Parts { date, time, zone } = Parts::parse(text)?;
    let zone = zone.unwrap_or(session_zone);
    let date = date.unwrap_or_else(|| zone.date_at(chrono::Utc::now().timestamp_micros()));
    zone.to_instant(join_day(date, time)?)
}

/// A timestamp without a zone. A zone in the text is ignored.
pub(crate) fn wall_clock(text: &str) -> Option<i64> {
    let parts = Parts::parse(text)?;
    join_day(parts.date?, parts.time)
}

/// The value of a word such as `today`, which Spark reads only in a literal.
pub(super) fn special_value(value: &Typed, to: &SparkType, context: &Context) -> Option<Expr> {
    let word = value.as_literal()?.try_as_str()??.trim().to_ascii_lowercase();
    let zone = context.time_zone;
    let midnight = |days_ahead: i32| zone.to_instant(join_day(zone.date_at(context.now) + days_ahead, 0)?);
    let (instant, zone) = match word.as_str() {
        "epoch" => (0, Zone::UTC),
        "now" => (context.now, zone),
        "yesterday" => (midnight(-1)?, zone),
        "today" => (midnight(0)?, zone),
        "tomorrow" => (midnight(1)?, zone),
        _ => return None,
    };
    Some(Expr::Literal(at_instant(instant, zone, to)?, None))
}

/// The date or timestamp that `instant` is in `zone`.
pub(crate) fn at_instant(instant: i64, zone: Zone, data_type: &SparkType) -> Option<ScalarValue> {
    match data_type {
        SparkType::Date => Some(ScalarValue::Date32(Some(zone.date_at(instant)))),
        SparkType::Timestamp => Some(ScalarValue::TimestampMicrosecond(Some(instant), Some("UTC".into()))),
        SparkType::TimestampNtz => Some(ScalarValue::TimestampMicrosecond(Some(zone.to_wall_clock(instant)), None)),
        _ => None,
    }
}

struct Parts {
    date: Option<i32>,
    time: i64,
    zone: Option<Zone>,
}

impl Parts {
    fn parse(text: &str) -> Option<Self> {
        let mut cursor = Cursor(text);
        let starts_with_time = text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(':');
        let date = if starts_with_time || cursor.skip(['T']) { None } else { Some(cursor.date(6)?) };
        if date.is_some() && !cursor.skip([' ', 'T']) {
            return cursor.0.is_empty().then_some(Self { date, time: 0, zone: None });
        }
        let mut time = cursor.clock_field(24)? * MICROS_PER_HOUR;
        let mut zone = None;
        if cursor.skip([':']) {
            time += cursor.clock_field(60)? * MICROS_PER_MINUTE;
            if cursor.skip([':']) {
                time += cursor.clock_field(60)? * MICROS_PER_SECOND;
                time += if cursor.skip(['.']) { micros_of_fraction(cursor.digits()) } else { 0 };
                if !cursor.0.is_empty() {
                    zone = Some(Zone::parse(std::mem::take(&mut cursor.0).trim())?);
                }
            }
        }
        cursor.0.is_empty().then_some(Self { date, time, zone })
    }
}

/// The digits after a second's point, cut to microseconds.
pub(super) fn micros_of_fraction(digits: &str) -> i64 {
    digits.bytes().chain(std::iter::repeat(b'0')).take(6).fold(0, |micros, digit| micros * 10 + i64::from(digit - b'0'))
}

/// The text that is still to be read.
pub(super) struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    pub fn skip<const N: usize>(&mut self, any_of: [char; N]) -> bool {
        self.0.strip_prefix(any_of).map(|rest| self.0 = rest).is_some()
    }

    pub fn digits(&mut self) -> &'a str {
        let (digits, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        digits
    }

    fn number(&mut self, length: RangeInclusive<usize>) -> Option<i32> {
        Some(self.digits()).filter(|digits| length.contains(&digits.len()))?.parse().ok()
    }

    /// One or two digits, below `limit`.
    pub fn clock_field(&mut self, limit: i64) -> Option<i64> {
        self.number(1..=2).map(i64::from).filter(|&value| value < limit)
    }

    /// A date. If it lacks its month or day, the text must end there.
    fn date(&mut self, max_year_digits: usize) -> Option<i32> {
        let negative;
        (negative, self.0) = split_sign(self.0);
        let year = self.number(4..=max_year_digits)?;
        let mut next_field = || match self.0 {
            "" => Some(1),
            _ => self.skip(['-']).then(|| self.number(1..=2))?,
        };
        Civil { year: if negative { -year } else { year }, month: next_field()?, day: next_field()? }.to_days()
    }
}
