//! Writes values that are not nested, as JSON and CSV both spell them.

use arrow::array::{ArrayRef, AsArray, StringViewArray};

use super::Options;
use crate::calendar::DatePattern;
use crate::calendar::{MICROS_PER_DAY, Zone};
use crate::casts::convert_column;
use crate::kernel::Batch;
use crate::{CastMode, Result, SparkType};

/// For dates, timestamps and timestamps without a zone: the option, and the pattern that is written without it.
const PATTERNS: [(&str, &str); 3] = [
    ("dateFormat", "yyyy-MM-dd"),
    ("timestampFormat", "yyyy-MM-dd'T'HH:mm:ss[.SSS][XXXXX]"),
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
        options.only(&[("locale", "en-US")])?;
        let patterns = PATTERNS.map(|(name, _)| options.get(name).map(str::to_owned));
        Ok(Self { patterns, zone: options.zone(session_zone)? })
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
