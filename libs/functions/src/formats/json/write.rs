//! Columns to JSON text.

use std::borrow::Cow;
use std::fmt::Write;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;

use super::tape::quote;
use crate::formats::Options;
use crate::formats::leaf::{Leaf, any_byte};
use crate::formats::lines::{Lines, Speller};
use crate::formats::printed::{Printed, Shape};
use crate::kernel::{Batch, build_strings};
use crate::{CastMode, Result, SparkError, SparkType, StructField, Zone};

/// A document for each value that is not null.
pub fn write(values: &ArrayRef, data_type: &SparkType, options: &Options, zone: Zone) -> Result<ArrayRef> {
    let writer = Writer::new(options, zone)?;
    let printed = writer.prepare(values, data_type)?;
    build_strings(values.len(), |row, out| {
        writer.value(&printed, row, 0, out);
        writer.escape_from(0, out);
        Ok(printed.is_valid(row))
    })
}

pub struct Writer {
    speller: Speller,
    zone: Zone,
    skips_nulls: bool,
    is_pretty: bool,
    is_ascii: bool,
}

enum Name<'a> {
    Quoted(&'a str),
    Bare(Cow<'a, str>),
}

impl Lines for Writer {
    fn rows(&self, batch: &RecordBatch, fields: &[StructField], line_end: &str, out: &mut String) -> Result<()> {
        let prepare = |(values, field): (&ArrayRef, _)| {
            let (StructField { name, data_type, .. }, mut quoted): (&StructField, _) = (field, String::new());
            quote(name, &mut quoted);
            self.prepare(values, data_type).map(|column| (quoted, column))
        };
        let columns: Vec<_> = batch.columns().iter().zip(fields).map(prepare).try_collect()?;
        let start = out.len();
        for row in 0..batch.num_rows() {
            let shown = columns.iter().filter(|(_, column)| !self.skips_nulls || column.is_valid(row));
            self.object(shown.map(|(name, column)| (Name::Quoted(name), column, row)), 0, out);
            out.push_str(line_end);
        }
        self.escape_from(start, out);
        Ok(())
    }
}

impl Writer {
    pub fn new(options: &Options, zone: Zone) -> Result<Self> {
        options.only(&[("sortKeys", "false")])?;
        Ok(Self {
            speller: Speller::new(options, zone)?,
            zone: options.zone(zone)?,
            skips_nulls: options.flag("ignoreNullFields", true)?,
            is_pretty: options.flag("pretty", false)?,
            is_ascii: options.flag("writeNonAsciiCharacterAsCodePoint", false)?,
        })
    }

    fn prepare<'a>(&self, values: &ArrayRef, data_type: &'a SparkType) -> Result<Printed<'a>> {
        Printed::new(values, data_type, false, &|values, from, is_key| {
            let batch = Batch::of_column(values.clone(), from, &SparkType::String, CastMode::Legacy, self.zone);
            let texts = match from {
                SparkType::Variant => crate::variant::to_json(&batch)?,
                SparkType::Binary if is_key => return Err(SparkError::unsupported("binary keys of maps in JSON")),
                SparkType::Binary => batch.map(|bytes: &[u8]| BASE64_STANDARD.encode(bytes))?,
                // Spark writes these keys as it stores them.
                _ if is_key && (from.is_datetime() || from.is_interval()) => {
                    batch.map(|stored: i64| stored.to_string())?
                }
                _ => return self.speller.leaf(values, from),
            };
            Ok(Leaf::Texts(texts.as_string_view().clone()))
        })
    }

    /// `depth` counts the objects around the value.
    fn value(&self, column: &Printed, at: usize, depth: usize, out: &mut String) {
        let blank = if self.is_pretty { " " } else { "" };
        match &column.shape {
            _ if !column.is_valid(at) => out.push_str("null"),
            Shape::Leaf(leaf, data_type) => scalar(leaf, data_type, at, out),
            Shape::Array(lists, elements) => {
                out.push('[');
                for (index, element) in lists.span(at).enumerate() {
                    out.extend([if index > 0 { "," } else { "" }, blank]);
                    self.value(elements, element, depth, out);
                }
                out.extend([blank, "]"]);
            }
            Shape::Map(maps, entries) => {
                let member = |entry| (Name::Bare(key(&entries[0], entry)), &entries[1], entry);
                self.object(maps.span(at).map(member), depth, out);
            }
            Shape::Struct(fields) => {
                let shown = fields.iter().filter(|(_, field)| !self.skips_nulls || field.is_valid(at));
                self.object(shown.map(|(name, field)| (Name::Bare((*name).into()), field, at)), depth, out);
            }
        }
    }

    fn object<'p>(
        &self,
        members: impl Iterator<Item = (Name<'p>, &'p Printed<'p>, usize)>,
        depth: usize,
        out: &mut String,
    ) {
        let new_line = |depth, out: &mut String| {
            if self.is_pretty {
                out.extend(["\n"].into_iter().chain(std::iter::repeat_n("  ", depth)));
            }
        };
        let mut is_empty = true;
        for (name, column, at) in members {
            out.push(if std::mem::take(&mut is_empty) { '{' } else { ',' });
            new_line(depth + 1, out);
            match name {
                Name::Quoted(name) => out.push_str(name),
                Name::Bare(name) => string(&name, out),
            }
            if self.is_pretty {
                out.push_str(" : ")
            } else {
                out.push(':')
            }
            self.value(column, at, depth + 1, out);
        }
        if is_empty {
            out.push_str(if self.is_pretty { "{ " } else { "{" })
        } else {
            new_line(depth, out)
        }
        out.push('}');
    }

    /// Only strings can hold anything but ASCII, so whole documents can be escaped at once.
    fn escape_from(&self, start: usize, out: &mut String) {
        if self.is_ascii && !out[start..].is_ascii() {
            for unit in out.split_off(start).encode_utf16() {
                if unit < 0x80 { out.push(char::from(unit as u8)) } else { _ = write!(out, "\\u{unit:04X}") }
            }
        }
    }
}

#[inline]
fn scalar(leaf: &Leaf, data_type: &SparkType, at: usize, out: &mut String) {
    let is_number = match leaf {
        Leaf::Texts(texts) if matches!(data_type, SparkType::Boolean | SparkType::Variant) => {
            return out.push_str(texts.value(at));
        }
        Leaf::Texts(texts) => return string(texts.value(at), out),
        Leaf::Integers(_) | Leaf::Decimals(..) => true,
        Leaf::Floats(values) => values[at].is_finite(),
        Leaf::Doubles(values) => values[at].is_finite(),
        Leaf::Dates(_) => false,
    };
    if is_number {
        return leaf.spell(at, out);
    }
    out.push('"');
    leaf.spell(at, out);
    out.push('"');
}

#[inline]
fn string(text: &str, out: &mut String) {
    if any_byte(text, |byte| (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
        return quote(text, out);
    }
    out.push('"');
    out.push_str(text);
    out.push('"');
}

/// The name that a map's key becomes.
fn key<'p>(column: &'p Printed, at: usize) -> Cow<'p, str> {
    let bracketed = |parts: Vec<_>| format!("[{}]", parts.join(",")).into();
    match &column.shape {
        _ if !column.is_valid(at) => "null".into(),
        Shape::Leaf(Leaf::Texts(texts), _) => texts.value(at).into(),
        Shape::Leaf(leaf, _) => {
            let mut text = String::new();
            leaf.spell(at, &mut text);
            text.into()
        }
        Shape::Array(lists, elements) => bracketed(lists.span(at).map(|element| key(elements, element)).collect()),
        Shape::Struct(fields) => bracketed(fields.iter().map(|(_, field)| key(field, at)).collect()),
        Shape::Map(..) => "".into(),
    }
}
