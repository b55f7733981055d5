//! A column of structs to XML text.

use std::fmt::Write;

use arrow::array::{Array, ArrayRef, AsArray};
use itertools::Itertools;

use super::Mapping;
use super::tree::is_name;
use crate::formats::Options;
use crate::formats::leaf::Leaf;
use crate::formats::printed::{Printed, Shape};
use crate::kernel::{Batch, build_strings};
use crate::{CastMode, ErrorKind, Result, SparkError, SparkType, Zone};

/// An element for each value that is not null.
pub fn write(values: &ArrayRef, data_type: &SparkType, options: &Options, zone: Zone) -> Result<ArrayRef> {
    let mapping = Mapping::new(options, zone)?;
    let print = |values: &ArrayRef, from: &SparkType, _| match from {
        SparkType::Binary => {
            let batch = Batch::of_column(values.clone(), from, &SparkType::String, CastMode::Legacy, zone);
            let texts = batch.map(|bytes: &[u8]| format!("[{:02X}]", bytes.iter().format(" ")))?;
            Ok(Leaf::Texts(texts.as_string_view().clone()))
        }
        _ if from.is_interval() && values.null_count() < values.len() => {
            let message = format!("A value of the type {} cannot be converted to XML.", from.sql());
            Err(SparkError::new(ErrorKind::IllegalArgument, "_LEGACY_ERROR_TEMP_3238", message))
        }
        _ if from.is_opaque() => Err(SparkError::unsupported(format!("{} in XML", from.sql()))),
        _ => mapping.leaves.print(values, from).map(Leaf::Texts),
    };
    let printed = Printed::new(values, data_type, false, &print)?;
    let writer = Writer {
        mapping: &mapping,
        indent: options.get("indent").unwrap_or("    "),
        element_name: options.get("arrayElementName").unwrap_or("item"),
        checks_names: options.flag("validateName", true)?,
    };
    let row_tag = options.get("rowTag").unwrap_or("ROW");
    build_strings(values.len(), |row, out| {
        if printed.is_valid(row) {
            writer.element(row_tag, &printed, row, 0, out)?;
            out.push_str(if writer.indent.is_empty() { "\n" } else { "" });
        }
        Ok(printed.is_valid(row))
    })
}

struct Writer<'a> {
    mapping: &'a Mapping<'a>,
    indent: &'a str,
    element_name: &'a str,
    checks_names: bool,
}

/// What was last written inside an element.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    Nothing,
    Text,
    Element,
}

impl Writer<'_> {
    fn element(&self, name: &str, column: &Printed, at: usize, depth: usize, out: &mut String) -> Result<()> {
        out.extend(["<", self.checked(name)?]);
        let members = match &column.shape {
            Shape::Struct(fields) if column.is_valid(at) => {
                fields.iter().map(|(name, field)| (*name, field, at)).collect()
            }
            Shape::Map(maps, entries) if column.is_valid(at) => {
                let member = |entry| Ok((self.text(&entries[0], entry)?.unwrap_or_default(), &entries[1], entry));
                maps.span(at).map(member).collect::<Result<_>>()?
            }
            Shape::Array(..) if column.is_valid(at) => vec![(self.element_name, column, at)],
            _ => vec![(self.mapping.value_tag, column, at)],
        };
        let attribute =
            |name| str::strip_prefix(name, self.mapping.attribute_prefix).filter(|_| name != self.mapping.value_tag);
        for (name, column, at) in members.iter().filter_map(|&(name, column, at)| Some((attribute(name)?, column, at)))
        {
            // Spark writes the number in which it stores them.
            if matches!(&column.shape, Shape::Leaf(_, data_type) if data_type.is_datetime()) {
                return Err(SparkError::unsupported("dates and timestamps as XML attributes"));
            }
            if let Some(text) = self.text(column, at)? {
                out.extend([" ", self.checked(name)?, "=\""]);
                escape(text, true, out)?;
                out.push('"');
            }
        }
        out.push('>');
        let mut last = Last::Nothing;
        for &(name, column, at) in members.iter().filter(|member| attribute(member.0).is_none()) {
            let (column, places) = match &column.shape {
                Shape::Array(lists, elements) if column.is_valid(at) => (&**elements, lists.span(at)),
                _ => (column, at..at + 1),
            };
            for at in places.filter(|&at| column.is_valid(at) || self.mapping.null.is_some()) {
                last = if name == self.mapping.value_tag { Last::Text } else { Last::Element };
                if last == Last::Text {
                    escape(self.text(column, at)?.unwrap_or_default(), false, out)?;
                } else {
                    self.new_line(depth + 1, out);
                    self.element(name, column, at, depth + 1, out)?;
                }
            }
        }
        match last {
            Last::Nothing => out.insert(out.len() - 1, '/'),
            Last::Text => out.extend(["</", name, ">"]),
            Last::Element => {
                self.new_line(depth, out);
                out.extend(["</", name, ">"]);
            }
        }
        Ok(())
    }

    fn text<'p>(&'p self, column: &'p Printed, at: usize) -> Result<Option<&'p str>> {
        match &column.shape {
            _ if !column.is_valid(at) => Ok(self.mapping.null),
            Shape::Leaf(Leaf::Texts(texts), _) => Ok(Some(texts.value(at))),
            _ => Err(SparkError::unsupported("a nested value as an XML attribute, name or text")),
        }
    }

    fn checked<'n>(&self, name: &'n str) -> Result<&'n str> {
        let illegal = || SparkError::plain(ErrorKind::Java, format!("'{name}' is not a legal name in XML."));
        (!self.checks_names || is_name(name) && !name.contains(':')).then_some(name).ok_or_else(illegal)
    }

    fn new_line(&self, depth: usize, out: &mut String) {
        if !self.indent.is_empty() {
            out.extend(["\n"].into_iter().chain(std::iter::repeat_n(self.indent, depth)));
        }
    }
}

fn escape(text: &str, is_attribute: bool, out: &mut String) -> Result<()> {
    for (at, c) in text.char_indices() {
        match c {
            '<' => out.push_str("&lt;"),
            '&' => out.push_str("&amp;"),
            '"' if is_attribute => out.push_str("&quot;"),
            '>' if !is_attribute && (at == 0 || out.ends_with(']')) => out.push_str("&gt;"),
            '\t' | '\n' if !is_attribute => out.push(c),
            '\t' | '\n' | '\r' | '\x7f'..='\u{9f}' => _ = write!(out, "&#x{:x};", u32::from(c)),
            ..' ' => {
                let message = format!("XML cannot hold the control character 0x{:x}.", u32::from(c));
                return Err(SparkError::plain(ErrorKind::Java, message));
            }
            _ => out.push(c),
        }
    }
    Ok(())
}
