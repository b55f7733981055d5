//! Structs to CSV records.

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use itertools::Itertools;

use super::Dialect;
use crate::formats::Options;
use crate::formats::leaves::Leaves;
use crate::formats::printed::{Printed, Shape};
use crate::kernel::build_strings;
use crate::{Result, SparkError, SparkType, Zone};

/// A record, without its line break, for each struct. One that would be empty is null.
pub fn write(values: &ArrayRef, data_type: &SparkType, options: &Options, zone: Zone) -> Result<ArrayRef> {
    let leaves = Leaves::new(options, zone)?;
    let print = |values: &ArrayRef, from: &SparkType, _| -> Result<StringViewArray> {
        let spell = |bytes: &[u8]| format!("[{:02X}]", bytes.iter().format(" "));
        match values.as_binary_opt::<i32>() {
            Some(binary) => Ok(binary.iter().map(|bytes| bytes.map(spell)).collect()),
            None => leaves.print(values, from),
        }
    };
    let records = Printed::new(values, data_type, false, &print)?;
    let Shape::Struct(fields) = &records.shape else { return Err(SparkError::internal("A record must be a struct.")) };
    let writer = Writer {
        dialect: Dialect::new(options, true)?,
        empty: options.get("emptyValue").unwrap_or("\"\""),
        inner_null: options.get("nullValue"),
        comment: options.character("comment", '#')?,
        quotes_all: options.flag("quoteAll", false)?,
        quotes_quotes: options.flag("escapeQuotes", true)?,
    };
    let mut text = String::new();
    build_strings(values.len(), |row, out| {
        for (index, (_, field)) in fields.iter().enumerate() {
            out.push_str(if index > 0 { &writer.dialect.delimiter } else { "" });
            text.clear();
            writer.spell(field, row, "", &mut text);
            writer.cell(&text, field.is_valid(row), index == 0, out);
        }
        Ok(records.is_valid(row) && !out.is_empty())
    })
}

struct Writer<'a> {
    dialect: Dialect,
    empty: &'a str,
    inner_null: Option<&'a str>,
    comment: Option<char>,
    quotes_all: bool,
    quotes_quotes: bool,
}

impl Writer<'_> {
    /// Writes `lead` and a value. A null that has no spelling leaves out both.
    fn spell(&self, column: &Printed, at: usize, lead: &str, out: &mut String) {
        if !column.is_valid(at) {
            return out.extend(self.inner_null.iter().flat_map(|null| [lead, null]));
        }
        out.push_str(lead);
        let item = |index: usize, column: &Printed, at: usize, out: &mut String| {
            out.push_str(if index > 0 { "," } else { "" });
            self.spell(column, at, if index > 0 { " " } else { "" }, out);
        };
        match &column.shape {
            Shape::Leaf(texts, _) => out.push_str(texts.value(at)),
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

    fn cell(&self, text: &str, has_value: bool, is_first: bool, out: &mut String) {
        let Dialect { delimiter, quote, escape, .. } = &self.dialect;
        let text = self.dialect.trim(text);
        if text.is_empty() && has_value {
            return out.push_str(self.empty);
        }
        let is_special = |c| c == '\n' || c == '\r' || self.quotes_quotes && Some(c) == *quote;
        let looks_special = text.starts_with(|c| Some(c) == *quote || is_first && Some(c) == self.comment);
        if !(self.quotes_all || looks_special || text.contains(is_special) || text.contains(delimiter)) {
            return out.push_str(text);
        }
        out.extend(*quote);
        for c in text.chars() {
            out.extend(escape.filter(|&escape| c == escape || Some(c) == *quote));
            out.push(c);
        }
        out.extend(*quote);
    }
}
