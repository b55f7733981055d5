//! Columns to JSON text.

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::tape::quote;
use crate::formats::Options;
use crate::formats::leaves::Leaves;
use crate::formats::printed::{Printed, Shape};
use crate::kernel::{Batch, build_strings};
use crate::{CastMode, Result, SparkError, SparkType, Zone};

/// A document for each value that is not null.
pub fn write(values: &ArrayRef, data_type: &SparkType, options: &Options, zone: Zone) -> Result<ArrayRef> {
    options.only(&[("writeNonAsciiCharacterAsCodePoint", "false"), ("sortKeys", "false")])?;
    let leaves = Leaves::new(options, zone)?;
    let print = |values: &ArrayRef, from: &SparkType, is_key: bool| -> Result<StringViewArray> {
        let batch = Batch::of_column(values.clone(), from, &SparkType::String, CastMode::Legacy, zone);
        let texts = match from {
            SparkType::Variant => crate::variant::to_json(&Batch { zone: options.zone(zone)?, ..batch })?,
            SparkType::Binary if is_key => return Err(SparkError::unsupported("binary keys of maps in JSON")),
            SparkType::Binary => batch.map(|bytes: &[u8]| BASE64_STANDARD.encode(bytes))?,
            // Spark writes these keys as it stores them.
            _ if is_key && (from.is_datetime() || from.is_interval()) => batch.map(|stored: i64| stored.to_string())?,
            _ => return leaves.print(values, from),
        };
        Ok(texts.as_string_view().clone())
    };
    let printed = Printed::new(values, data_type, false, &print)?;
    let writer =
        Writer { skips_nulls: options.flag("ignoreNullFields", true)?, is_pretty: options.flag("pretty", false)? };
    build_strings(values.len(), |row, out| {
        writer.value(&printed, row, 0, out);
        Ok(printed.is_valid(row))
    })
}

struct Writer {
    skips_nulls: bool,
    is_pretty: bool,
}

impl Writer {
    /// `depth` counts the objects around the value.
    fn value(&self, column: &Printed, at: usize, depth: usize, out: &mut String) {
        let blank = if self.is_pretty { " " } else { "" };
        match &column.shape {
            _ if !column.is_valid(at) => out.push_str("null"),
            Shape::Leaf(texts, data_type) => match texts.value(at) {
                text if matches!(data_type, SparkType::Boolean | SparkType::Variant) => out.push_str(text),
                text if data_type.is_numeric() && !text.ends_with(['N', 'y']) => out.push_str(text),
                text => quote(text, out),
            },
            Shape::Array(lists, elements) => {
                out.push('[');
                for (index, element) in lists.span(at).enumerate() {
                    out.extend([if index > 0 { "," } else { "" }, blank]);
                    self.value(elements, element, depth, out);
                }
                out.extend([blank, "]"]);
            }
            Shape::Map(maps, entries) => {
                self.object(maps.span(at).map(|entry| (key(&entries[0], entry), &entries[1], entry)), depth, out);
            }
            Shape::Struct(fields) => {
                let shown = fields.iter().filter(|(_, field)| !self.skips_nulls || field.is_valid(at));
                self.object(shown.map(|(name, field)| (name, field, at)), depth, out);
            }
        }
    }

    fn object<'p>(
        &self,
        members: impl Iterator<Item = (impl AsRef<str>, &'p Printed<'p>, usize)>,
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
            quote(name.as_ref(), out);
            out.push_str(if self.is_pretty { " : " } else { ":" });
            self.value(column, at, depth + 1, out);
        }
        if is_empty {
            out.push_str(if self.is_pretty { "{ " } else { "{" })
        } else {
            new_line(depth, out)
        }
        out.push('}');
    }
}

/// The name that a map's key becomes.
fn key<'p>(column: &'p Printed, at: usize) -> std::borrow::Cow<'p, str> {
    let bracketed = |parts: Vec<_>| format!("[{}]", parts.join(",")).into();
    match &column.shape {
        _ if !column.is_valid(at) => "null".into(),
        Shape::Leaf(texts, _) => texts.value(at).into(),
        Shape::Array(lists, elements) => bracketed(lists.span(at).map(|element| key(elements, element)).collect()),
        Shape::Struct(fields) => bracketed(fields.iter().map(|(_, field)| key(field, at)).collect()),
        Shape::Map(..) => "".into(),
    }
}
