//! Values that are not nested, as JSON and CSV both spell them.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StringViewArray, new_null_array};

use super::Options;
use crate::calendar::DatePattern;
use crate::calendar::{MICROS_PER_DAY, Zone};
use crate::casts::{convert_column, parse_floating};
use crate::kernel::{Batch, array_of};
use crate::{CastMode, Result, SparkType};

/// For dates, timestamps and timestamps without a zone: the option, and the pattern that is written without it.
const PATTERNS: [(&str, &str); 3] = [
    ("dateFormat", "yyyy-MM-dd"),
    ("timestampFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS][XXX]"),
    ("timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS]"),
];

pub(super) struct Leaves {
    patterns: [Option<String>; 3],
    zone: Zone,
}

fn pattern_index(data_type: &SparkType) -> Option<usize> {
    [SparkType::Date, SparkType::Timestamp, SparkType::TimestampNtz].iter().position(|known| known == data_type)
}

impl Leaves {
    pub fn new(options: &Options, session_zone: Zone) -> Result<Self> {
        options.only(&[("locale", "en-US"), ("enableDateTimeParsingFallback", "false")])?;
        let patterns = PATTERNS.map(|(name, _)| options.get(name).map(str::to_owned));
        Ok(Self { patterns, zone: options.zone(session_zone)? })
    }

    /// A value for each text, or a null where it is malformed.
    pub fn parse<S: AsRef<str>>(&self, texts: &[Option<S>], to: &SparkType) -> Result<ArrayRef> {
        let texts = texts.iter().map(|text| text.as_ref().map(S::as_ref));
        let as_cast =
            |texts: StringViewArray| convert_column(Arc::new(texts), &SparkType::String, to, CastMode::Try, self.zone);
        if let Some(source) = pattern_index(to).and_then(|index| self.patterns[index].as_ref()) {
            let pattern = DatePattern::for_parsing(source)?;
            let read = |text: Option<&str>| match (pattern.parse(text?)?, to) {
                (parsed, SparkType::Date) => Some(parsed.days.into()),
                (parsed, SparkType::Timestamp) => parsed.instant(self.zone),
                (parsed, _) => parsed.wall_clock().filter(|_| parsed.zone.is_none()),
            };
            return array_of(texts.map(read), to);
        }
        match to {
            SparkType::Null => Ok(new_null_array(&to.to_arrow(), texts.len())),
            SparkType::String => array_of(texts, to),
            SparkType::Binary => array_of(texts.map(|text| text.map(str::as_bytes)), to),
            SparkType::Boolean => array_of(texts.map(|text| boolean(text?)), to),
            SparkType::Float | SparkType::Double => array_of(texts.map(|text| floating(text?, to)), to),
            SparkType::Decimal { .. } => as_cast(
                texts.map(|text| text.filter(|text| text.trim() == *text).map(|text| text.replace(',', ""))).collect(),
            ),
            SparkType::TimestampNtz => as_cast(texts.map(|text| text.filter(|text| !has_zone(text))).collect()),
            _ if to.is_integral() => {
                let range = to.integer_range();
                array_of(texts.map(|text| text?.parse::<i64>().ok().filter(|&value| range.contains(&value.into()))), to)
            }
            _ => as_cast(texts.collect()),
        }
    }

    /// The text of each value.
    pub fn print(&self, values: &ArrayRef, from: &SparkType) -> Result<StringViewArray> {
        let Some(index) = pattern_index(from) else {
            let texts = convert_column(values.clone(), from, &SparkType::String, CastMode::Legacy, self.zone)?;
            return Ok(texts.as_string_view().clone());
        };
        let pattern = DatePattern::for_formatting(self.patterns[index].as_deref().unwrap_or(PATTERNS[index].1))?;
        let unit = if *from == SparkType::Date { MICROS_PER_DAY } else { 1 };
        let zone = if *from == SparkType::Timestamp { self.zone } else { Zone::UTC };
        let batch = Batch::of_column(values.clone(), from, &SparkType::String, CastMode::Legacy, zone);
        let texts = batch.map_text(|value: i64, out| pattern.write(value.saturating_mul(unit), zone, out))?;
        Ok(texts.as_string_view().clone())
    }
}

fn boolean(text: &str) -> Option<bool> {
    text.eq_ignore_ascii_case("true").then_some(true).or(text.eq_ignore_ascii_case("false").then_some(false))
}

/// Unlike a cast, Java takes NaN and infinity in one spelling only.
fn floating(text: &str, to: &SparkType) -> Option<f64> {
    let text = text.trim_matches(|c| c <= ' ');
    let word = text.trim_start_matches(['+', '-']);
    parse_floating(text, to).filter(|_| !word.starts_with(char::is_alphabetic) || matches!(word, "NaN" | "Infinity"))
}

fn has_zone(timestamp: &str) -> bool {
    timestamp.trim().split_once(':').is_some_and(|(_, rest)| !rest.chars().all(|c| matches!(c, '0'..='9' | ':' | '.')))
}
