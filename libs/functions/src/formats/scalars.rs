//! Reads values that are not nested, as JSON and CSV both spell them.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, MAX_INLINE_VIEW_LEN, StringViewBuilder, new_null_array};

use super::Options;
use crate::calendar::{Civil, DatePattern, Zone};
use crate::casts::{convert_column, parse_datetime, parse_decimal, parse_floating};
use crate::kernel::array_of;
use crate::{CastMode, Result, SparkType, decimal};

const LARGEST_BLOCK: usize = 1 << 24;

pub(super) struct Scalars {
    /// For dates, timestamps and timestamps without a zone. A bad one is an error only when it is needed.
    patterns: [Option<Result<DatePattern>>; 3],
    /// Whether a text that does not fit its pattern is read as a cast would read it.
    falls_back: bool,
    zone: Zone,
}

impl Scalars {
    pub fn new(options: &Options, session_zone: Zone) -> Result<Self> {
        options.only(&[("locale", "en-US")])?;
        let pattern = |name| options.get(name).map(DatePattern::for_parsing);
        Ok(Self {
            patterns: ["dateFormat", "timestampFormat", "timestampNTZFormat"].map(pattern),
            falls_back: options.flag("enableDateTimeParsingFallback", false)?,
            zone: options.zone(session_zone)?,
        })
    }

    /// A value for each text, or a null where it is malformed.
    pub fn parse<S: AsRef<str>>(&self, texts: &[Option<S>], to: &SparkType) -> Result<ArrayRef> {
        let texts = texts.iter().map(|text| text.as_ref().map(S::as_ref));
        match to {
            SparkType::Null => Ok(new_null_array(&to.to_arrow(), texts.len())),
            SparkType::String => strings(texts),
            SparkType::Binary => array_of(texts.map(|text| text.map(str::as_bytes)), to),
            SparkType::Boolean => array_of(texts.map(|text| boolean(text?)), to),
            SparkType::Float | SparkType::Double => array_of(texts.map(|text| floating(text?, to)), to),
            SparkType::Decimal { .. } => array_of(texts.map(|text| unscaled(text?, to)), to),
            SparkType::Int => array_of(texts.map(|text| text?.parse::<i32>().ok()), to),
            SparkType::Long => array_of(texts.map(|text| text?.parse::<i64>().ok()), to),
            SparkType::Byte | SparkType::Short => {
                let range = to.integer_range();
                array_of(texts.map(|text| text?.parse::<i64>().ok().filter(|&value| range.contains(&value.into()))), to)
            }
            SparkType::Date | SparkType::Timestamp | SparkType::TimestampNtz => {
                let pattern = self.pattern(to)?;
                let falls_back = *to != SparkType::TimestampNtz && (self.falls_back || pattern.is_none());
                // Spark 2 wrote GMT in front of an offset.
                let as_of_old = |text: &str| falls_back.then(|| self.moment(&text.replacen("GMT", "", 1), None, to))?;
                array_of(texts.map(|text| self.moment(text?, pattern, to).or_else(|| as_of_old(text?))), to)
            }
            _ => convert_column(strings(texts)?, &SparkType::String, to, CastMode::Try, self.zone),
        }
    }

    /// Whether `text` suggests this kind of date or timestamp.
    pub fn is_moment(&self, text: &str, kind: &SparkType) -> Result<bool> {
        Ok(match self.pattern(kind)? {
            None if *kind == SparkType::Date => plain_date(text).is_some(),
            pattern => self.moment(text, pattern, kind).is_some(),
        })
    }

    fn pattern(&self, kind: &SparkType) -> Result<Option<&DatePattern>> {
        let index = usize::from(kind.is_timestamp()) + usize::from(*kind == SparkType::TimestampNtz);
        self.patterns[index].as_ref().map(|pattern| pattern.as_ref().map_err(Clone::clone)).transpose()
    }

    #[inline]
    fn moment(&self, text: &str, pattern: Option<&DatePattern>, kind: &SparkType) -> Option<i64> {
        let trimmed = || text.trim_matches(|c| c <= ' ' || c == '\x7f');
        match (pattern, kind) {
            (None, SparkType::Date) => plain_date(text).or_else(|| parse_datetime::date(trimmed())).map(i64::from),
            (None, SparkType::Timestamp) => parse_datetime::timestamp(trimmed(), self.zone),
            (None, _) => parse_datetime::wall_clock(trimmed()).filter(|_| !has_zone(text)),
            (Some(pattern), SparkType::Date) => Some(pattern.parse(text)?.days.into()),
            (Some(pattern), SparkType::Timestamp) => pattern.parse(text)?.instant(self.zone),
            (Some(pattern), _) => pattern.parse(text).filter(|parsed| parsed.zone.is_none())?.wall_clock(),
        }
    }
}

/// The array holds no more memory than its strings need.
pub fn strings<'a>(texts: impl ExactSizeIterator<Item = Option<&'a str>> + Clone) -> Result<ArrayRef> {
    let bytes: usize =
        texts.clone().flatten().map(str::len).filter(|&length| length > MAX_INLINE_VIEW_LEN as usize).sum();
    let block = bytes.clamp(1, LARGEST_BLOCK) as u32;
    let mut builder = StringViewBuilder::with_capacity(texts.len()).with_fixed_block_size(block);
    for text in texts {
        match text {
            Some(text) => builder.try_append_value(text)?,
            None => builder.append_null(),
        }
    }
    Ok(Arc::new(builder.finish()))
}

pub(super) fn boolean(text: &str) -> Option<bool> {
    text.eq_ignore_ascii_case("true").then_some(true).or(text.eq_ignore_ascii_case("false").then_some(false))
}

/// Unlike a cast, Java takes NaN and infinity in one spelling only.
#[inline]
pub(super) fn floating(text: &str, to: &SparkType) -> Option<f64> {
    if matches!((text.as_bytes(), to), ([.., b'0'..=b'9'], SparkType::Double))
        && let Ok(value) = text.parse()
    {
        return Some(value);
    }
    let text = text.trim_matches(|c| c <= ' ');
    let word = text.trim_start_matches(['+', '-']);
    parse_floating(text, to).filter(|_| !word.starts_with(char::is_alphabetic) || matches!(word, "NaN" | "Infinity"))
}

#[inline]
fn unscaled(text: &str, to: &SparkType) -> Option<i128> {
    let without_commas = || if text.contains(',') { Cow::from(text.replace(',', "")) } else { text.into() };
    let value = plain_decimal(text, to.scale()).or_else(|| parse_decimal(&without_commas(), to.scale()));
    value.filter(|&value| decimal::fits(value, to))
}

/// A short number that needs no rounding.
#[inline]
fn plain_decimal(text: &str, scale: i32) -> Option<i128> {
    let (sign, digits) = match text.as_bytes() {
        [b'-', digits @ ..] => (-1, digits),
        digits => (1, digits),
    };
    if !matches!(digits, [b'0'..=b'9', ..]) || digits.len() > 18 {
        return None;
    }
    let (mut value, mut places) = (0_i64, None);
    for (at, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => value = value * 10 + i64::from(byte - b'0'),
            b'.' if places.is_none() => places = Some(digits.len() - at - 1),
            _ => return None,
        }
    }
    let factor = 10_i64.checked_pow(u32::try_from(scale - places.unwrap_or(0) as i32).ok()?)?;
    Some(i128::from(sign * value) * i128::from(factor))
}

/// `yyyy-MM-dd` and nothing else.
#[inline]
pub(super) fn plain_date(text: &str) -> Option<i32> {
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = text.as_bytes() else { return None };
    let digits = [y1, y2, y3, y4, m1, m2, d1, d2].map(|byte| i32::from(byte.wrapping_sub(b'0')));
    let pair = |at: usize| digits[at] * 10 + digits[at + 1];
    let date = Civil { year: pair(0) * 100 + pair(2), month: pair(4), day: pair(6) };
    digits.iter().all(|&digit| digit < 10).then(|| date.to_days())?
}

fn has_zone(timestamp: &str) -> bool {
    timestamp.trim().split_once(':').is_some_and(|(_, rest)| !rest.chars().all(|c| matches!(c, '0'..='9' | ':' | '.')))
}
