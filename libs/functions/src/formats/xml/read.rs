//! XML text to a column of structs.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StringViewArray, StructArray, new_null_array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use itertools::Itertools;

use super::{Kind, Mapping, Tree};
use crate::casts::{list_array, map_array, parse_floating};
use crate::collection::lists::is_valid;
use crate::formats::{Layout, Options, Records};
use crate::kernel::array_of;
use crate::types::arrow_form::struct_fields;
use crate::{Result, SparkError, SparkType, StructField, Zone};

/// Where a value is in the tree, if it is there.
type Place = Option<usize>;

/// One struct for each text. A record with a bad value keeps the fields that come before it.
pub fn read(texts: &StringViewArray, fields: &[StructField], options: &Options, zone: Zone) -> Result<Records> {
    let (layout, mapping, mut tree) = (Layout::new(fields, options)?, Mapping::new(options, zone)?, Tree::default());
    let records: Vec<Place> =
        texts.iter().map(|text| text.map_or(Ok(None), |text| tree.add_record(text))).try_collect()?;
    let mut malformed = records.iter().enumerate().map(|(row, at)| at.is_none() && texts.is_valid(row)).collect_vec();
    let wildcard = options.get("wildcardColName").unwrap_or("xs_any");
    let rows = records.iter().enumerate().filter_map(|(row, &at)| Some((at?, row))).collect_vec();
    loop {
        let mut converter = Converter { tree: &tree, mapping: &mapping, wildcard, failures: Vec::new() };
        let columns = converter.fields(&records, &layout.parsed())?;
        if converter.failures.is_empty() {
            return layout.assemble(columns, texts, malformed, texts.nulls().cloned());
        }
        let record_of = |failure| (rows[rows.partition_point(|&(record, _)| record < failure) - 1], failure);
        for ((record, row), failure) in
            converter.failures.into_iter().sorted().map(record_of).dedup_by(|a, b| a.0 == b.0)
        {
            tree.cut(record, failure);
            malformed[row] = true;
        }
    }
}

struct Converter<'a> {
    tree: &'a Tree,
    mapping: &'a Mapping<'a>,
    /// The field that takes the elements for which there is no other.
    wildcard: &'a str,
    /// The nodes that had no value of their type.
    failures: Vec<usize>,
}

impl<'a> Converter<'a> {
    fn fields(&mut self, places: &[Place], fields: &[&StructField]) -> Result<Vec<ArrayRef>> {
        let mut found = vec![(Vec::new(), vec![0; places.len()]); fields.len()];
        let named = |[prefix, name]: [&str; 2]| {
            let rests = fields.iter().map(|field| field.name.strip_prefix(prefix));
            let exact = rests.clone().position(|rest| rest == Some(name));
            exact.or_else(|| rests.clone().position(|rest| rest.is_some_and(|rest| rest.eq_ignore_ascii_case(name))))
        };
        for (row, element) in places.iter().enumerate() {
            for (name, at) in element.iter().flat_map(|&element| self.mapping.members(self.tree, element)) {
                let other = || named(["", self.wildcard]).filter(|_| self.tree.kind(at) == Kind::Element);
                if let Some(position) = named(name).or_else(other) {
                    found[position].0.push(Some(at));
                    found[position].1[row] += 1;
                }
            }
        }
        let column = |(field, (nodes, counts)): (&&StructField, (Vec<Place>, Vec<usize>))| {
            let (nulls, offsets) =
                (counts.iter().map(|&count| count > 0).collect(), OffsetBuffer::from_lengths(counts));
            if let SparkType::Array { element, .. } = &field.data_type {
                return list_array(element, offsets, self.convert(&nodes, element)?, Some(nulls));
            }
            let last = offsets.windows(2).map(|ends| *nodes[ends[0] as usize..ends[1] as usize].last()?);
            self.convert(&last.collect_vec(), &field.data_type)
        };
        fields.iter().zip(found).map(column).collect()
    }

    fn convert(&mut self, places: &[Place], to: &SparkType) -> Result<ArrayRef> {
        let nulls = || Some(places.iter().map(Option::is_some).collect::<NullBuffer>());
        match to {
            SparkType::Struct(fields) => {
                let columns = self.fields(places, &fields.iter().collect_vec())?;
                Ok(Arc::new(StructArray::try_new_with_length(struct_fields(fields), columns, nulls(), places.len())?))
            }
            SparkType::Map { key, value, .. } => {
                let (tree, mapping) = (self.tree, self.mapping);
                // A map must start with an element.
                let start =
                    |at| mapping.members(tree, at).map(|(_, at)| tree.kind(at)).find(|&kind| kind != Kind::Attribute);
                self.failures.extend(places.iter().flatten().filter(|&&at| start(at) == Some(Kind::Text)));
                let places = places.iter().map(|place| place.filter(|&at| start(at).is_some())).collect_vec();
                let nulls = places.iter().map(Option::is_some).collect();
                let members = |place: &Place| place.iter().flat_map(|&at| mapping.members(tree, at)).collect_vec();
                let distinct = |place| members(place).into_iter().rev().unique_by(|entry| entry.0).collect_vec();
                let maps = places.iter().map(distinct).collect_vec();
                let entries = || maps.iter().flat_map(|entries| entries.iter().rev());
                let values = self.convert(&entries().map(|entry| Some(entry.1)).collect_vec(), value)?;
                let columns = [array_of(entries().map(|entry| entry.0.concat()), key)?, values];
                map_array(key, value, OffsetBuffer::from_lengths(maps.iter().map(Vec::len)), columns, Some(nulls))
            }
            SparkType::Array { .. } | SparkType::Variant => {
                Err(SparkError::unsupported(format!("{} in this place of an XML schema", to.sql())))
            }
            _ => self.leaves(places, to),
        }
    }

    fn leaves(&mut self, places: &[Place], to: &SparkType) -> Result<ArrayRef> {
        let texts = places.iter().map(|&place| self.spelling(place?, to)).collect_vec();
        let values = match to {
            _ if *to == SparkType::Binary || to.is_interval() || to.is_opaque() => {
                new_null_array(&to.to_arrow(), texts.len())
            }
            _ => self.mapping.scalars.parse(&texts, to)?,
        };
        let nulls = values.logical_nulls();
        let lost = (0..places.len()).filter(|&row| texts[row].is_some() && !is_valid(&nulls, row));
        self.failures.extend(lost.filter_map(|row| places[row]));
        Ok(values)
    }

    /// The text to parse, or `None` for a null.
    fn spelling(&self, at: usize, to: &SparkType) -> Option<Cow<'a, str>> {
        let tree = self.tree;
        let text = match (tree.kind(at), self.content(at).at_most_one()) {
            (Kind::Element, Ok(None)) if *to == SparkType::String => "",
            (Kind::Element, Ok(None)) => return None,
            (Kind::Element, Ok(Some(only))) if tree.kind(only) == Kind::Text => {
                Some(tree.value(only)).filter(|text| *to == SparkType::String || !super::trim(text).is_empty())?
            }
            // Nothing else parses as the empty text, so the value is bad.
            (Kind::Element, _) if *to != SparkType::String => return Some("".into()),
            (Kind::Element, _) => {
                let mut markup = String::new();
                self.write_children(at, &mut markup);
                return self.mapping.clean(&markup).map(|markup| markup.to_owned().into());
            }
            _ => tree.value(at),
        };
        Some(match (self.mapping.clean(text)?, to) {
            ("1", SparkType::Boolean) => "true".into(),
            ("0", SparkType::Boolean) => "false".into(),
            // Java's `NumberFormat` gets a second try, and reads as far as it can.
            (text, _) if to.is_floating() && parse_floating(text, to).is_none() => {
                let is_part = |&(at, c): &(usize, char)| matches!((at, c), (_, '0'..='9' | '.' | ',') | (0, '-' | '+'));
                text.char_indices().take_while(is_part).map(|(_, c)| c).filter(|&c| c != ',').collect()
            }
            (text, _) => text.into(),
        })
    }

    fn content(&self, element: usize) -> impl Iterator<Item = usize> + use<'a> {
        let tree = self.tree;
        tree.children(element).filter(|&child| matches!(tree.kind(child), Kind::Text | Kind::Element))
    }

    /// As Spark has it, with nothing escaped.
    fn write_children(&self, element: usize, out: &mut String) {
        let tree = self.tree;
        for child in self.content(element) {
            if tree.kind(child) == Kind::Text {
                out.push_str(tree.value(child));
                continue;
            }
            out.extend(["<", tree.name(child)]);
            for attribute in tree.members(child).take_while(|&member| tree.kind(member) == Kind::Attribute) {
                out.extend([" ", tree.name(attribute), "=\"", tree.value(attribute), "\""]);
            }
            out.push('>');
            self.write_children(child, out);
            out.extend(["</", tree.name(child), ">"]);
        }
    }
}
