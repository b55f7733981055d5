//! Reads text by a pattern. It is strict about everything but the case of letters.

use super::names::names;
use super::zone_names::regions;
use super::{DatePattern, Field, Item, MAX_DIGITS};
use crate::Zone;
use crate::calendar::{Civil, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, join_day};

/// What a text said. The fields that its pattern lacks are those of 1970-01-01 00:00.
pub(crate) struct Parsed {
    pub days: i32,
    pub time: i64,
    pub zone: Option<Zone>,
}

impl Parsed {
    pub fn wall_clock(&self) -> Option<i64> {
        join_day(self.days, self.time)
    }

    pub fn instant(&self, session_zone: Zone) -> Option<i64> {
        self.zone.unwrap_or(session_zone).to_instant(self.wall_clock()?)
    }
}

impl DatePattern {
    pub fn parse(&self, text: &str) -> Option<Parsed> {
        let mut reader = Reader { rest: text, ..Reader::default() };
        reader.read(&self.0).filter(|()| reader.rest.is_empty())?;
        Some(Parsed { days: reader.date()?, time: reader.time()?, zone: reader.zone.or(reader.offset) })
    }
}

#[derive(Clone, Default)]
struct Reader<'a> {
    rest: &'a str,
    fields: [Option<i32>; Field::Nanosecond as usize + 1],
    zone: Option<Zone>,
    offset: Option<Zone>,
}

impl Reader<'_> {
    fn read(&mut self, items: &[Item]) -> Option<()> {
        for item in items {
            match *item {
                Item::Literal(ref text) => self.skip(text).then_some(())?,
                Item::Number { field, least, most, reserved } => {
                    let value = self.number(least, most, reserved)?;
                    self.set(field, value)?;
                }
                Item::TwoDigitYear(field) => self.digits(2).and_then(|year| self.set(field, 2000 + year))?,
                Item::Name { field, full } => {
                    let (value, _) = names(field, full).find(|(_, name)| self.skip(name))?;
                    self.set(field, value as i32)?;
                }
                Item::Fraction { digits } => {
                    let count = self.count_digits(digits).max(1);
                    let value = self.digits(count)?;
                    self.set(Field::Nanosecond, value * 10_i32.pow(9 - count as u32))?;
                }
                Item::Offset { letters, zero } => {
                    let separator = if matches!(letters, 3 | 5) { ":" } else { "" };
                    let is_zero = zero == "Z" && self.skip(zero);
                    self.offset =
                        Some(if is_zero { Zone::UTC } else { self.offset(2, separator, letters > 1, letters > 3)? });
                }
                Item::GmtOffset { full } => {
                    self.skip("GMT").then_some(())?;
                    let is_zero = !self.rest.starts_with(['+', '-']);
                    self.offset =
                        Some(if is_zero { Zone::UTC } else { self.offset(1 + usize::from(full), ":", full, true)? });
                }
                Item::ZoneName { full } => self.zone = Some(self.zone(Some(full))?),
                Item::Loose { field, count, abuts } => self.loose(field, count, abuts)?,
                Item::EitherName { field, .. } => {
                    let (value, _) = names(field, true).chain(names(field, false)).find(|(_, name)| self.skip(name))?;
                    self.set(field, value as i32)?;
                }
                Item::Remainder => {
                    self.rest = "";
                    let (days, given) =
                        (self.date()?, self.get(Field::Weekday).filter(|_| self.get(Field::Day).is_some()));
                    given.is_none_or(|given| given == crate::calendar::weekday(days)).then_some(())?;
                }
                Item::ZoneId => self.zone = Some(self.zone(None)?),
                Item::Optional(ref items) => {
                    let mut attempt = self.clone();
                    if attempt.read(items).is_some() {
                        *self = attempt;
                    }
                }
            }
        }
        Some(())
    }

    fn skip(&mut self, word: &str) -> bool {
        let split = self.rest.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word));
        split.map(|(_, rest)| self.rest = rest).is_some()
    }

    fn count_digits(&self, most: usize) -> usize {
        self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count()
    }

    fn digits(&mut self, count: usize) -> Option<i32> {
        let (digits, rest) = self.rest.split_at_checked(count)?;
        let append = |value: i32, byte: u8| value.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)? as i32);
        let value = digits.bytes().try_fold(0, append)?;
        self.rest = rest;
        Some(value)
    }

    fn loose(&mut self, field: Field, count: usize, abuts: bool) -> Option<()> {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        let digits = self.count_digits(if abuts { count } else { MAX_DIGITS }).max(1);
        match (field, self.digits(digits)?) {
            (Field::Year, year) if count <= 2 && digits == 2 => self.set(field, super::legacy::full_year(year)),
            (Field::Millisecond, millis) => self.set(Field::Nanosecond, (millis < 1000).then(|| millis * 1_000_000)?),
            (_, value) => self.set(field, value),
        }
    }

    /// A year of four letters or more has a plus exactly when it has more digits than that.
    fn number(&mut self, least: usize, most: usize, reserved: usize) -> Option<i32> {
        let negative = most == MAX_DIGITS && self.skip("-");
        let positive = least >= 4 && !negative && self.skip("+");
        let count = self.count_digits(most + reserved).saturating_sub(reserved).max(least);
        let value = self.digits(count)?;
        if negative {
            (value != 0).then_some(-value)
        } else {
            (least < 4 || positive == (count > least)).then_some(value)
        }
    }

    fn offset(&mut self, hour_digits: usize, separator: &str, needs_minutes: bool, seconds: bool) -> Option<Zone> {
        let sign = if self.skip("-") { -1 } else { self.skip("+").then_some(1)? };
        let hours = self.digits(self.count_digits(2).max(hour_digits))?;
        let mut part = || {
            let before = self.rest;
            let value = self.skip(separator).then(|| self.digits(2)).flatten().filter(|&value| value < 60);
            self.rest = if value.is_some() { self.rest } else { before };
            value
        };
        let minutes = part().or((!needs_minutes).then_some(0))?;
        let seconds = if seconds { part().unwrap_or(0) } else { 0 };
        Zone::fixed(sign * (hours * 3600 + minutes * 60 + seconds))
    }

    /// An offset, a region, or, where `full_names` says which kind, a name.
    fn zone(&mut self, full_names: Option<bool>) -> Option<Zone> {
        let is_prefixed = ["UTC", "GMT", "UT"].iter().any(|prefix| self.skip(prefix));
        if self.rest.starts_with(['+', '-']) {
            let mut attempt = self.clone();
            if let Some(zone) = attempt.offset(2, ":", true, true) {
                *self = attempt;
                return Some(zone);
            }
        }
        if is_prefixed {
            return Some(Zone::UTC);
        }
        let is_region = |c: &u8| c.is_ascii_alphanumeric() || b"/_-+".contains(c);
        let longest = self.rest.bytes().take(40).take_while(is_region).count();
        let named = full_names
            .filter(|_| !self.rest[..longest].contains('/'))
            .and_then(|full| regions(full).find(|(name, _)| self.skip(name)));
        if let Some((_, region)) = named {
            return Some(region);
        }
        let (length, zone) =
            (1..=longest).rev().find_map(|length| Some((length, Zone::of_id(&self.rest[..length])?)))?;
        self.rest = &self.rest[length..];
        Some(zone)
    }

    fn get(&self, field: Field) -> Option<i32> {
        self.fields[field as usize]
    }

    /// A field that comes twice must agree with itself.
    fn set(&mut self, field: Field, value: i32) -> Option<()> {
        (*self.fields[field as usize].get_or_insert(value) == value).then_some(())
    }

    fn date(&mut self) -> Option<i32> {
        if let (Some(year), Some(era)) = (self.get(Field::YearOfEra), self.get(Field::Era)) {
            self.set(Field::Year, (year > 0).then_some(if era == 0 { 1 - year } else { year })?)?;
        }
        let year = self.get(Field::Year).unwrap_or(1970);
        if let Some(day) = self.get(Field::DayOfYear) {
            let date = Civil::from_days(Civil::new_year(year).to_days()?.checked_add(day.checked_sub(1)?)?);
            (date.year == year).then_some(())?;
            self.set(Field::Month, date.month)?;
            self.set(Field::Day, date.day)?;
        }
        Civil { year, month: self.get(Field::Month).unwrap_or(1), day: self.get(Field::Day).unwrap_or(1) }.to_days()
    }

    fn time(&mut self) -> Option<i64> {
        let from_one = [(Field::HourFromOne, Field::Hour, 24), (Field::HourOfHalfDayFromOne, Field::HourOfHalfDay, 12)];
        for (given, from_zero, last) in from_one {
            if let Some(hour) = self.get(given) {
                self.set(from_zero, (1..=last).contains(&hour).then_some(hour % last)?)?;
            }
        }
        if let Some(hour) = self.get(Field::Hour) {
            (0..24).contains(&hour).then_some(())?;
            self.set(Field::HalfDay, hour / 12)?;
            self.set(Field::HourOfHalfDay, hour % 12)?;
        }
        let below = |field, limit| Some(i64::from(self.get(field).unwrap_or(0))).filter(|v| (0..limit).contains(v));
        Some(
            (below(Field::HalfDay, 2)? * 12 + below(Field::HourOfHalfDay, 12)?) * MICROS_PER_HOUR
                + below(Field::Minute, 60)? * MICROS_PER_MINUTE
                + below(Field::Second, 60)? * MICROS_PER_SECOND
                + below(Field::Nanosecond, i64::MAX)? / 1000,
        )
    }
}
