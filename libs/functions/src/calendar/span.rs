//! The calendar interval, whose months, days and microseconds do not convert into each other.

use std::fmt;

use arrow::array::ArrayRef;
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::IntervalMonthDayNano;
use itertools::Itertools;

use super::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, add_months, join_day, split_day};
use crate::kernel::{Input, Output, primitive_array, values};
use crate::{IntervalField, Result, SparkType, Zone, decimal};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

impl Span {
    /// Reads amounts of units, such as `interval 1 year -2.5 seconds`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut words = text.split_ascii_whitespace().peekable();
        words.next_if(|word| word.eq_ignore_ascii_case("interval"));
        words.peek()?;
        let mut total = Self::default();
        while let Some(word) = words.next() {
            let amount = if matches!(word, "+" | "-") { format!("{word}{}", words.next()?) } else { word.to_owned() };
            let (field, size) = IntervalField::of_unit(words.next()?)?;
            let value = IntervalField::amount(&amount, size).ok()?;
            match field {
                IntervalField::Year | IntervalField::Month => {
                    total.months = total.months.checked_add(value.try_into().ok()?)?;
                }
                IntervalField::Day => total.days = total.days.checked_add((value / MICROS_PER_DAY) as i32)?,
                _ => total.micros = total.micros.checked_add(value)?,
            }
        }
        Some(total)
    }

    /// Months and then days move the wall clock. The microseconds are elapsed time.
    pub(crate) fn after(self, instant: i64, zone: Zone) -> Option<i64> {
        let step = |instant, span: Self| match span == Self::default() {
            true => Some(instant),
            false => zone.adjust(instant, |wall_clock| {
                let (days, time) = split_day(wall_clock);
                join_day(span.after_date(days)?, time)
            }),
        };
        let in_its_month = step(instant, Self { months: self.months, ..Self::default() })?;
        step(in_its_month, Self { days: self.days, ..Self::default() })?.checked_add(self.micros)
    }

    pub(crate) fn after_date(self, days: i32) -> Option<i32> {
        if self.months == 0 { days } else { add_months(days, self.months)? }.checked_add(self.days)
    }

    pub(crate) fn times(self, factor: i64) -> Option<Self> {
        let narrow = |part: i32| i32::try_from(factor.checked_mul(part.into())?).ok();
        Some(Self { months: narrow(self.months)?, days: narrow(self.days)?, micros: self.micros.checked_mul(factor)? })
    }

    /// A year-month or day-time interval as it is stored.
    pub(crate) fn of_stored(value: i64, data_type: &SparkType) -> Self {
        match data_type {
            SparkType::YearMonthInterval { .. } => Self { months: value as i32, days: 0, micros: 0 },
            _ => Self { months: 0, days: (value / MICROS_PER_DAY) as i32, micros: value % MICROS_PER_DAY },
        }
    }

    /// Nanoseconds would run out at 292 years, so that field holds microseconds until the value leaves the engine.
    pub fn to_arrow(self) -> IntervalMonthDayNano {
        IntervalMonthDayNano::new(self.months, self.days, self.micros)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = [
            (i64::from(self.months / 12), "years"),
            (i64::from(self.months % 12), "months"),
            (self.days.into(), "days"),
            (self.micros / MICROS_PER_HOUR, "hours"),
            (self.micros % MICROS_PER_HOUR / MICROS_PER_MINUTE, "minutes"),
        ];
        let micros = self.micros % MICROS_PER_MINUTE;
        let seconds = (micros != 0 || *self == Self::default()).then(|| {
            format!("{} seconds", decimal::format(micros.into(), 6).trim_end_matches('0').trim_end_matches('.'))
        });
        let whole = whole.iter().filter(|(count, _)| *count != 0).map(|(count, unit)| format!("{count} {unit}"));
        write!(f, "{}", whole.chain(seconds).format(" "))
    }
}

impl Input<'_> for Span {
    type Column = ScalarBuffer<IntervalMonthDayNano>;

    fn column(array: &ArrayRef) -> Result<Self::Column> {
        values(array)
    }

    fn value(column: &Self::Column, index: usize) -> Self {
        let IntervalMonthDayNano { months, days, nanoseconds } = column[index];
        Self { months, days, micros: nanoseconds }
    }
}

impl Output for Span {
    type Builder = (Vec<IntervalMonthDayNano>, arrow::array::NullBufferBuilder);

    fn builder(rows: usize) -> Self::Builder {
        (Vec::with_capacity(rows), arrow::array::NullBufferBuilder::new(rows))
    }

    fn push(self, (values, nulls): &mut Self::Builder) -> Result<()> {
        values.push(self.to_arrow());
        nulls.append_non_null();
        Ok(())
    }

    fn push_null((values, nulls): &mut Self::Builder) {
        values.push(IntervalMonthDayNano::ZERO);
        nulls.append_null();
    }

    fn finish((values, mut nulls): Self::Builder, data_type: &SparkType) -> Result<ArrayRef> {
        primitive_array(values, nulls.finish(), data_type)
    }
}
