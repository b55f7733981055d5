//! Java's date and time patterns, such as `yyyy-MM-dd HH:mm`, as far as Spark allows them.

mod legacy;
mod names;
mod parse;
mod write;
mod zone_names;

use std::iter::Peekable;
use std::str::Chars;

use itertools::Itertools;

pub(crate) use names::{DAY_NAMES, MONTH_NAMES};

use crate::{ErrorKind, Result, SparkError};

/// The letters that Spark 2 took. A pattern of these that is refused today gets an error that says so.
const LEGACY_LETTERS: &str = "GyMdkHmsSEDFwWahKzZYuXL";
const MAX_DIGITS: usize = 19;
const MAX_NESTING: usize = 100;

pub(crate) struct DatePattern(Vec<Item>);

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Era,
    Year,
    YearOfEra,
    Quarter,
    Month,
    Day,
    DayOfYear,
    DayOfAlignedWeek,
    Weekday,
    HalfDay,
    Hour,
    HourFromOne,
    HourOfHalfDay,
    HourOfHalfDayFromOne,
    Minute,
    Second,
    Millisecond,
    WeekYear,
    Week,
    WeekOfMonth,
    WeekdayInMonth,
    WeekdayFromMonday,
    Nanosecond,
}

enum Item {
    Literal(String),
    /// `reserved` digits are left to the numbers of fixed width that follow with no separator.
    Number {
        field: Field,
        least: usize,
        most: usize,
        reserved: usize,
    },
    TwoDigitYear(Field),
    Name {
        field: Field,
        full: bool,
    },
    Fraction {
        digits: usize,
    },
    /// `+01`, `+0130`, `+01:30`, and those two with seconds, for 1 to 5 letters.
    Offset {
        letters: usize,
        zero: &'static str,
    },
    GmtOffset {
        full: bool,
    },
    ZoneName {
        full: bool,
    },
    ZoneId,
    Optional(Vec<Item>),
    /// In a legacy pattern: any number of digits, but at most `count` if it `abuts` the next number.
    Loose {
        field: Field,
        count: usize,
        abuts: bool,
    },
    /// In a legacy pattern: a name that is read in full or short.
    EitherName {
        field: Field,
        full: bool,
    },
    /// Whatever text is left.
    Remainder,
}

/// The condition of a pattern's error, unless Spark 2 took the pattern.
type Refusal = &'static str;
const MALFORMED: Refusal = "INVALID_DATETIME_PATTERN.WITH_SUGGESTION";
const ILLEGAL_LETTER: Refusal = "INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER";

impl DatePattern {
    pub fn for_formatting(source: &str) -> Result<Self> {
        Self::compile(source, "ABnNp")
    }

    pub fn for_parsing(source: &str) -> Result<Self> {
        Self::compile(source, "ABnNpEFqQ")
    }

    fn compile(source: &str, illegal: &str) -> Result<Self> {
        let letters = || source.split('\'').step_by(2).flat_map(str::chars).filter(char::is_ascii_alphabetic);
        let items = if letters().any(|letter| "YWwuec".contains(letter)) {
            Err("INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN")
        } else if letters().any(|letter| illegal.contains(letter)) {
            Err(ILLEGAL_LETTER)
        } else {
            let year = if letters().contains(&'G') { Field::YearOfEra } else { Field::Year };
            section(&mut source.chars().peekable(), year, 0)
        };
        items.map(Self).map_err(|condition| {
            let was_valid = letters().all(|letter| LEGACY_LETTERS.contains(letter))
                && source.matches('\'').count().is_multiple_of(2)
                && !source.contains("XXXX");
            if was_valid {
                let message = format!("Fail to recognize '{source}' pattern, which only Spark before 3.0 accepted.");
                let condition = "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION";
                return SparkError::new(ErrorKind::Upgrade, condition, message);
            }
            let kind = if condition == MALFORMED { ErrorKind::Runtime } else { ErrorKind::IllegalArgument };
            SparkError::new(kind, condition, format!("Unrecognized datetime pattern: '{source}'."))
        })
    }
}

/// The items up to the end, or up to the `]` of an optional section.
fn section(rest: &mut Peekable<Chars>, year: Field, depth: usize) -> Result<Vec<Item>, Refusal> {
    let mut items = Vec::new();
    while let Some(c) = rest.next() {
        let item = match c {
            '[' if depth < MAX_NESTING => Item::Optional(section(rest, year, depth + 1)?),
            ']' if depth > 0 => break,
            '[' | ']' | '{' | '}' | '#' => return Err(MALFORMED),
            '\'' => Item::Literal(quotation(rest)?),
            _ if c.is_ascii_alphabetic() => item(c, 1 + rest.peeking_take_while(|&next| next == c).count(), year)?,
            _ => Item::Literal(c.into()),
        };
        items.push(item);
    }
    let mut following = 0;
    for item in items.iter_mut().rev() {
        following = match item {
            Item::Number { least, most, .. } if least == most => following + *most,
            Item::TwoDigitYear(_) => following + 2,
            Item::Fraction { digits: 1 } => following + 1,
            Item::Number { reserved, .. } => {
                *reserved = following;
                0
            }
            _ => 0,
        };
    }
    Ok(items)
}

fn quotation(rest: &mut Peekable<Chars>) -> Result<String, Refusal> {
    let mut text = String::new();
    loop {
        match rest.next().ok_or(MALFORMED)? {
            '\'' if rest.next_if_eq(&'\'').is_none() => return Ok(if text.is_empty() { "'".into() } else { text }),
            c => text.push(c),
        }
    }
}

fn item(letter: char, count: usize, year: Field) -> Result<Item, Refusal> {
    let number = |field, most| Item::Number { field, least: count, most, reserved: 0 };
    let small = |field| number(field, if count == 1 { MAX_DIGITS } else { 2 });
    let name = |field| Item::Name { field, full: count == 4 };
    Ok(match (letter, count) {
        ('G', 1..=4) => name(Field::Era),
        ('y', 2) => Item::TwoDigitYear(year),
        ('y', 1..=6) => number(year, MAX_DIGITS),
        ('Q' | 'q', 1..=2) => small(Field::Quarter),
        ('Q' | 'q', 3..=4) => name(Field::Quarter),
        ('M' | 'L', 1..=2) => small(Field::Month),
        ('M' | 'L', 3..=4) => name(Field::Month),
        ('d', 1..=2) => small(Field::Day),
        ('D', 1) => small(Field::DayOfYear),
        ('D', 2..=3) => number(Field::DayOfYear, 3),
        ('F', 1) => small(Field::DayOfAlignedWeek),
        ('E', 1..=4) => name(Field::Weekday),
        ('a', 1) => name(Field::HalfDay),
        ('H', 1..=2) => small(Field::Hour),
        ('k', 1..=2) => small(Field::HourFromOne),
        ('K', 1..=2) => small(Field::HourOfHalfDay),
        ('h', 1..=2) => small(Field::HourOfHalfDayFromOne),
        ('m', 1..=2) => small(Field::Minute),
        ('s', 1..=2) => small(Field::Second),
        ('S', 1..=9) => Item::Fraction { digits: count },
        ('X', 1..=5) | ('Z', 5) => Item::Offset { letters: count, zero: "Z" },
        ('x', 1..=5) => Item::Offset { letters: count, zero: ["+00", "+0000", "+00:00", "+0000", "+00:00"][count - 1] },
        ('Z', 1..=3) => Item::Offset { letters: 2, zero: "+0000" },
        ('O', 1 | 4) | ('Z', 4) => Item::GmtOffset { full: count == 4 },
        ('z', 1..=4) => Item::ZoneName { full: count == 4 },
        ('V', 2) => Item::ZoneId,
        ('Q' | 'q', 5) => return Err("INVALID_DATETIME_PATTERN.LENGTH"),
        _ => return Err(MALFORMED),
    })
}
