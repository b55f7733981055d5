//! Writes a moment as a pattern asks.

use super::names::names;
use super::zone_names::name_of;
use super::{DatePattern, Field, Item};
use crate::calendar::{Civil, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, split_shifted, weekday};
use crate::{Result, SparkError, Zone};

struct Moment {
    instant: i64,
    zone: Zone,
    offset_seconds: i64,
    days: i32,
    date: Civil,
    time: i64,
}

impl DatePattern {
    /// Appends `instant` as the clocks of `zone` show it. It fails only for a zone whose name is not known.
    pub fn write(&self, instant: i64, zone: Zone, out: &mut String) -> Result<()> {
        let offset = zone.offset_at(instant);
        let (days, time) = split_shifted(instant, offset);
        let date = Civil::from_days(days);
        Moment { instant, zone, offset_seconds: offset / MICROS_PER_SECOND, days, date, time }.write(&self.0, out)
    }
}

impl Moment {
    fn write(&self, items: &[Item], out: &mut String) -> Result<()> {
        for item in items {
            match *item {
                Item::Literal(ref text) => out.push_str(text),
                Item::Number { field, least, .. } => {
                    let value = self.get(field);
                    if value < 0 {
                        out.push('-');
                    } else if least >= 4 && value >= 10_i64.pow(least as u32) {
                        out.push('+');
                    }
                    push_padded(out, value.abs(), least);
                }
                Item::TwoDigitYear(field) => push_padded(out, self.get(field).abs() % 100, 2),
                Item::Loose { field: field @ (Field::Year | Field::WeekYear), count: 2, .. } => {
                    push_padded(out, self.get(field).abs() % 100, 2)
                }
                Item::Loose { field, count, .. } => push_padded(out, self.get(field).abs(), count),
                Item::Remainder => {}
                Item::Name { field, full } | Item::EitherName { field, full } => {
                    let wanted = self.get(field);
                    out.extend(names(field, full).find(|&(value, _)| value == wanted).map(|(_, name)| name));
                }
                Item::Fraction { digits } => {
                    push_padded(out, self.get(Field::Nanosecond) / 10_i64.pow(9 - digits as u32), digits);
                }
                Item::Offset { zero, .. } if self.offset_seconds == 0 => out.push_str(zero),
                Item::Offset { letters, .. } => {
                    let separator = if matches!(letters, 3 | 5) { ":" } else { "" };
                    self.write_offset(2, separator, letters > 1, letters > 3, out);
                }
                Item::GmtOffset { full } => {
                    out.push_str("GMT");
                    if self.offset_seconds != 0 {
                        self.write_offset(1 + usize::from(full), ":", full, true, out);
                    }
                }
                Item::ZoneName { full } => out.push_str(&self.zone_name(full)?),
                Item::ZoneId => out.push_str(&self.zone.to_string()),
                Item::Optional(ref items) => self.write(items, out)?,
            }
        }
        Ok(())
    }

    fn get(&self, field: Field) -> i64 {
        let Civil { year, month, day } = self.date;
        let hour = self.time / MICROS_PER_HOUR;
        match field {
            Field::Era => (year > 0).into(),
            Field::YearOfEra if year <= 0 => (1 - year).into(),
            Field::Year | Field::YearOfEra => year.into(),
            Field::Quarter => ((month + 2) / 3).into(),
            Field::Month => month.into(),
            Field::Day => day.into(),
            Field::DayOfYear => self.date.day_of_year().into(),
            Field::DayOfAlignedWeek => ((day - 1) % 7 + 1).into(),
            Field::Weekday => weekday(self.days).into(),
            Field::HalfDay => hour / 12,
            Field::Hour => hour,
            Field::HourFromOne => (hour + 23) % 24 + 1,
            Field::HourOfHalfDay => hour % 12,
            Field::HourOfHalfDayFromOne => (hour + 11) % 12 + 1,
            Field::Minute => self.time / MICROS_PER_MINUTE % 60,
            Field::Second => self.time / MICROS_PER_SECOND % 60,
            Field::Millisecond => self.time % MICROS_PER_SECOND / 1000,
            Field::WeekYear | Field::Week | Field::WeekOfMonth | Field::WeekdayInMonth | Field::WeekdayFromMonday => {
                super::legacy::week_field(field, self.days).into()
            }
            Field::Nanosecond => self.time % MICROS_PER_SECOND * 1000,
        }
    }

    fn write_offset(&self, hour_digits: usize, separator: &str, minutes: bool, seconds: bool, out: &mut String) {
        let total = self.offset_seconds.abs();
        let seconds = seconds && total % 60 != 0;
        out.push(if self.offset_seconds < 0 { '-' } else { '+' });
        push_padded(out, total / 3600, hour_digits);
        for (shown, value) in [(minutes || seconds || total / 60 % 60 != 0, total / 60 % 60), (seconds, total % 60)] {
            if shown {
                out.push_str(separator);
                push_padded(out, value, 2);
            }
        }
    }

    /// An offset is its own name.
    fn zone_name(&self, full: bool) -> Result<String> {
        let own = self.zone.to_string();
        match name_of(self.zone, self.instant, full) {
            Some(name) => Ok(name.to_owned()),
            None if own.starts_with(['+', '-']) => Ok(own),
            None => Err(SparkError::unsupported(format!("the name of the time zone {own} in a date pattern"))),
        }
    }
}

#[inline]
fn push_padded(out: &mut String, value: i64, width: usize) {
    if value >= 10 || width > 1 {
        push_padded(out, value / 10, width.saturating_sub(1));
    }
    out.push(char::from(b'0' + (value % 10) as u8));
}
