//! Rows as the lines of a file.

use arrow::array::{ArrayRef, AsArray, RecordBatch};

use super::Options;
use super::leaf::Leaf;
use super::leaves::Leaves;
use crate::casts::convert_column;
use crate::string::charset::Charset;
use crate::{CastMode, Result, SparkType, StructField, Zone};

pub trait Lines: Send + Sync {
    /// What comes before the first row.
    fn header(&self, _fields: &[StructField], _line_end: &str, _out: &mut String) {}

    /// `fields` describe the batch's columns.
    fn rows(&self, batch: &RecordBatch, fields: &[StructField], line_end: &str, out: &mut String) -> Result<()>;
}

/// Each string as it is. A null is an empty line.
pub struct PlainLines;

impl Lines for PlainLines {
    fn rows(&self, batch: &RecordBatch, _: &[StructField], line_end: &str, out: &mut String) -> Result<()> {
        let texts = batch.columns().iter().filter_map(|column| column.as_string_view_opt()).flatten();
        texts.for_each(|text| out.extend([text.unwrap_or_default(), line_end]));
        Ok(())
    }
}

/// Turns the pieces of one file into bytes. What the character set lacks becomes `?`.
#[derive(Clone)]
pub struct Transcoder(Charset);

impl Transcoder {
    pub fn new(charset: &str) -> Result<Self> {
        Charset::named(charset).map(Self)
    }

    /// `None` if the text's own bytes serve.
    pub fn encode(&mut self, text: &str) -> Option<Vec<u8>> {
        match self.0 {
            Charset::Utf8 => None,
            Charset::Bytes(last) => {
                Some(text.chars().map(|c| u8::try_from(c).ok().filter(|&byte| byte <= last).unwrap_or(b'?')).collect())
            }
            // Only the first piece has a byte order mark.
            Charset::Utf16 if !text.is_empty() => std::mem::replace(&mut self.0, Charset::Utf16BigEndian).encode(text),
            charset => charset.encode(text),
        }
    }
}

/// A column's values as a cast to a string gives them.
pub fn as_strings(values: ArrayRef, from: &SparkType, mode: CastMode, zone: Zone) -> Result<ArrayRef> {
    convert_column(values, from, &SparkType::String, mode, zone)
}

/// Spells leaves as the options of JSON and CSV say.
pub(super) struct Speller {
    leaves: Leaves,
    iso_dates: bool,
}

impl Speller {
    pub fn new(options: &Options, zone: Zone) -> Result<Self> {
        let iso_dates = options.get("dateFormat").is_none_or(|pattern| pattern == "yyyy-MM-dd");
        Ok(Self { leaves: Leaves::new(options, zone)?, iso_dates })
    }

    pub fn leaf(&self, values: &ArrayRef, from: &SparkType) -> Result<Leaf> {
        Leaf::plain(values, from, self.iso_dates)?.map_or_else(|| self.leaves.print(values, from).map(Leaf::Texts), Ok)
    }
}
