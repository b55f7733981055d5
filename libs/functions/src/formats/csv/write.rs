//! Columns to CSV records.

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use itertools::Itertools;

use super::Dialect;
use crate::formats::Options;
use crate::formats::leaf::{Leaf, PLAIN_CHARACTERS, any_byte};
use crate::formats::lines::{Lines, Speller};
use crate::formats::printed::{Printed, Shape};
use crate::kernel::build_strings;
use crate::{Result, SparkError, SparkType, StructField, Zone};

/// A record, without its line break, for each struct. One that would be empty is null.
pub fn write(values: &ArrayRef, data_type: &SparkType, options: &Options, zone: Zone) -> Result<ArrayRef> {
    let writer = Writer::new(options, zone)?;
    let records = writer.prepare(values, data_type)?;
    let Shape::Struct(fields) = &records.shape else { return Err(SparkError::internal("A record must be a struct.")) };
    let mut scratch = String::new();
    build_strings(values.len(), |row, out| {
        writer.record(fields.iter().map(|(_, field)| field), row, &mut scratch, out);
        Ok(records.is_valid(row) && !out.is_empty())
    })
}

pub struct Writer {
    dialect: Dialect,
    speller: Speller,
    /// These are NUL where they are turned off, as in Spark.
    quote: char,
    escape: char,
    empty: String,
    null: Option<String>,
    comment: Option<char>,
    line_end: String,
    has_header: bool,
    quotes_all: bool,
    quotes_quotes: bool,
    /// A text that has none of these bytes, nor a line break, needs no quotes unless it starts a comment.
    suspects: [u8; 3],
    /// Whether no number or date can need quotes.
    is_plain: bool,
}

impl Lines for Writer {
    fn header(&self, fields: &[StructField], line_end: &str, out: &mut String) {
        if self.has_header {
            for (index, field) in fields.iter().enumerate() {
                out.push_str(if index > 0 { &self.dialect.delimiter } else { "" });
                self.cell(&field.name, true, index == 0, out);
            }
            out.push_str(line_end);
        }
    }

    fn rows(&self, batch: &RecordBatch, fields: &[StructField], line_end: &str, out: &mut String) -> Result<()> {
        let columns = batch.columns().iter().zip(fields).map(|(values, field)| self.prepare(values, &field.data_type));
        let (columns, mut scratch): (Vec<_>, _) = (columns.try_collect()?, String::new());
        for row in 0..batch.num_rows() {
            let start = out.len();
            self.record(columns.iter(), row, &mut scratch, out);
            if out.len() > start {
                out.push_str(line_end);
            }
        }
        Ok(())
    }
}

impl Writer {
    pub fn new(options: &Options, zone: Zone) -> Result<Self> {
        let (dialect, comment) = (Dialect::new(options, true)?, options.character("comment", '#')?);
        let (quote, quotes_all) = (dialect.quote.unwrap_or('\0'), options.flag("quoteAll", false)?);
        let line_end = options.get("lineSep").unwrap_or("\n").to_owned();
        let suspects = [dialect.delimiter.as_str(), &quote.to_string(), &line_end];
        let suspects = suspects.map(|text| text.bytes().next().unwrap_or(b'\n'));
        let mut specials = suspects.into_iter().map(char::from).chain(comment);
        Ok(Self {
            is_plain: !quotes_all && !specials.any(|special| PLAIN_CHARACTERS.contains(special)),
            speller: Speller::new(options, zone)?,
            escape: dialect.escape.unwrap_or('\0'),
            empty: options.get("emptyValue").unwrap_or("\"\"").to_owned(),
            null: options.get("nullValue").map(str::to_owned),
            has_header: options.flag("header", false)?,
            quotes_quotes: options.flag("escapeQuotes", true)?,
            dialect,
            quote,
            comment,
            line_end,
            quotes_all,
            suspects,
        })
    }

    fn prepare<'a>(&self, values: &ArrayRef, data_type: &'a SparkType) -> Result<Printed<'a>> {
        let spell = |bytes: &[u8]| format!("[{:02X}]", bytes.iter().format(" "));
        Printed::new(values, data_type, false, &|values, from, _| match values.as_binary_opt::<i32>() {
            Some(binary) => Ok(Leaf::Texts(binary.iter().map(|bytes| bytes.map(spell)).collect())),
            None => self.speller.leaf(values, from),
        })
    }

    fn record<'p>(
        &self,
        columns: impl Iterator<Item = &'p Printed<'p>>,
        row: usize,
        text: &mut String,
        out: &mut String,
    ) {
        for (index, column) in columns.enumerate() {
            match self.dialect.delimiter.as_bytes() {
                _ if index == 0 => {}
                &[only] => out.push(char::from(only & 0x7f)),
                _ => out.push_str(&self.dialect.delimiter),
            }
            let has_value = column.is_valid(row);
            match &column.shape {
                Shape::Leaf(Leaf::Texts(texts), _) if has_value => self.cell(texts.value(row), true, index == 0, out),
                Shape::Leaf(leaf, _) if has_value && self.is_plain => leaf.spell(row, out),
                _ => {
                    text.clear();
                    self.spell(column, row, "", text);
                    self.cell(text, has_value, index == 0, out);
                }
            }
        }
    }

    /// Writes `lead` and a value. A null that has no spelling leaves out both.
    fn spell(&self, column: &Printed, at: usize, lead: &str, out: &mut String) {
        if !column.is_valid(at) {
            return out.extend(self.null.iter().flat_map(|null| [lead, null.as_str()]));
        }
        out.push_str(lead);
        let item = |index: usize, column: &Printed, at: usize, out: &mut String| {
            out.push_str(if index > 0 { "," } else { "" });
            self.spell(column, at, if index > 0 { " " } else { "" }, out);
        };
        match &column.shape {
            Shape::Leaf(leaf, _) => leaf.spell(at, out),
            Shape::Array(lists, elements) => {
                out.push('[');
                lists.span(at).enumerate().for_each(|(index, element)| item(index, elements, element, out));
                out.push(']');
            }
            Shape::Map(maps, entries) => {
                out.push('{');
                for (index, entry) in maps.span(at).enumerate() {
                    item(index, &entries[0], entry, out);
                    out.push_str(" ->");
                    self.spell(&entries[1], entry, " ", out);
                }
                out.push('}');
            }
            Shape::Struct(fields) => {
                out.push('{');
                fields.iter().enumerate().for_each(|(index, (_, field))| item(index, field, at, out));
                out.push('}');
            }
        }
    }

    #[inline]
    fn cell(&self, text: &str, has_value: bool, is_first: bool, out: &mut String) {
        let is_padded = |byte: Option<&u8>| byte.is_some_and(|&byte| byte <= b' ');
        let bytes = text.as_bytes();
        // A line break that is trimmed from the end still earns the cell its quotes.
        let judged = text.trim_start_matches(|c| self.dialect.trims_start && c <= ' ');
        let text = if is_padded(bytes.first()) || is_padded(bytes.last()) { self.dialect.trim(text) } else { text };
        if text.is_empty() && has_value {
            return out.push_str(&self.empty);
        }
        if !self.needs_quotes(judged, is_first) {
            return out.push_str(text);
        }
        out.push(self.quote);
        let mut rest = text;
        while let Some((at, special)) = rest.char_indices().find(|&(_, c)| [self.quote, self.escape, '\n'].contains(&c))
        {
            out.push_str(&rest[..at]);
            match special {
                '\n' if self.line_end.chars().count() > 1 => out.push_str(&self.line_end),
                '\n' => out.push(special),
                _ => out.extend([self.escape, special]),
            }
            rest = &rest[at + special.len_utf8()..];
        }
        out.push_str(rest);
        out.push(self.quote);
    }

    #[inline]
    fn needs_quotes(&self, text: &str, is_first: bool) -> bool {
        let [a, b, c] = self.suspects;
        let is_suspect = any_byte(text, |x| (x == a) | (x == b) | (x == c) | (x <= b'\r'));
        self.quotes_all
            || is_first && text.starts_with(|c| Some(c) == self.comment)
            || is_suspect
                && (text.contains(&self.dialect.delimiter)
                    || text.contains(['\n', '\r'])
                    || text.contains(&self.line_end)
                    || if self.quotes_quotes { text.contains(self.quote) } else { text.starts_with(self.quote) })
    }
}
