//! The patterns of Spark 2, which are those of Java's `SimpleDateFormat`. `spark.sql.legacy.timeParserPolicy` chooses
//! them. A number may have any count of digits, and text after the last field is ignored.

use itertools::Itertools;

use super::{DatePattern, Field, Item, quotation};
use crate::calendar::{Civil, weekday};
use crate::{ErrorKind, Result, SparkError};

impl DatePattern {
    pub fn legacy_for_formatting(source: &str) -> Result<Self> {
        let illegal = || {
            let message = format!("Unrecognized datetime pattern: '{source}'.");
            SparkError::new(ErrorKind::IllegalArgument, "INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER", message)
        };
        let (mut rest, mut items) = (source.chars().peekable(), Vec::new());
        while let Some(c) = rest.next() {
            items.push(match c {
                '\'' => Item::Literal(quotation(&mut rest).map_err(|_| illegal())?),
                _ if c.is_ascii_alphabetic() => {
                    item(c, 1 + rest.peeking_take_while(|&next| next == c).count()).ok_or_else(illegal)?
                }
                _ => Item::Literal(c.into()),
            });
        }
        let mut is_next_a_number = false;
        for item in items.iter_mut().rev() {
            if let Item::Loose { abuts, .. } = item {
                *abuts = is_next_a_number;
            }
            is_next_a_number = matches!(item, Item::Loose { .. });
        }
        items.push(Item::Remainder);
        Ok(Self(items))
    }

    pub fn legacy_for_parsing(source: &str) -> Result<Self> {
        if source.split('\'').step_by(2).any(|letters| letters.contains(['Y', 'w', 'W', 'u', 'F'])) {
            return Err(SparkError::unsupported("parsing by weeks under spark.sql.legacy.timeParserPolicy=LEGACY"));
        }
        Self::legacy_for_formatting(source)
    }
}

fn item(letter: char, count: usize) -> Option<Item> {
    let number = |field| Item::Loose { field, count: count.min(super::MAX_DIGITS - 1), abuts: false };
    let name = |field| Item::EitherName { field, full: count >= 4 };
    Some(match (letter, count) {
        ('G', _) => Item::EitherName { field: Field::Era, full: false },
        ('y', _) => number(Field::Year),
        ('Y', _) => number(Field::WeekYear),
        ('M' | 'L', ..=2) => number(Field::Month),
        ('M' | 'L', _) => name(Field::Month),
        ('w', _) => number(Field::Week),
        ('W', _) => number(Field::WeekOfMonth),
        ('D', _) => number(Field::DayOfYear),
        ('d', _) => number(Field::Day),
        ('F', _) => number(Field::WeekdayInMonth),
        ('E', _) => name(Field::Weekday),
        ('u', _) => number(Field::WeekdayFromMonday),
        ('a', _) => name(Field::HalfDay),
        ('H', _) => number(Field::Hour),
        ('k', _) => number(Field::HourFromOne),
        ('K', _) => number(Field::HourOfHalfDay),
        ('h', _) => number(Field::HourOfHalfDayFromOne),
        ('m', _) => number(Field::Minute),
        ('s', _) => number(Field::Second),
        ('S', _) => number(Field::Millisecond),
        ('z', _) => Item::ZoneName { full: count >= 4 },
        ('Z', _) => Item::Offset { letters: 2, zero: "+0000" },
        ('X', ..=3) => Item::Offset { letters: count, zero: "Z" },
        _ => return None,
    })
}

/// As in the United States, a week starts on Sunday, and belongs to the year of its Saturday.
pub(super) fn week_field(field: Field, days: i32) -> i32 {
    let (from_monday, day) = (weekday(days), Civil::from_days(days).day);
    let from_sunday = (from_monday + 1) % 7;
    let saturday = Civil::from_days(days + 6 - from_sunday);
    match field {
        Field::WeekYear => saturday.year,
        Field::Week => (saturday.day_of_year() + 6) / 7,
        Field::WeekOfMonth => (day + 12 - from_sunday) / 7,
        Field::WeekdayInMonth => (day + 6) / 7,
        _ => from_monday + 1,
    }
}

/// Two digits mean one of the hundred years that started eighty years ago.
pub(super) fn full_year(last_digits: i32) -> i32 {
    let first = chrono::Datelike::year(&chrono::Utc::now()) - 80;
    first + (last_digits - first).rem_euclid(100)
}
