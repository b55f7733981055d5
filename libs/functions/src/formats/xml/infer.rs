//! The type that an XML record suggests.

use std::collections::BTreeMap;

use arrow::array::Array;

use super::{Kind, Mapping, Tree};
use crate::formats::Options;
use crate::formats::json::decimal_type;
use crate::variant::merge_inferred;
use crate::{Result, SparkType, StructField, Zone};

pub fn infer(text: &str, options: &Options, zone: Zone) -> Result<SparkType> {
    let mut tree = Tree::default();
    let Some(record) = tree.add_record(text)? else {
        let name = options.get("columnNameOfCorruptRecord").unwrap_or("_corrupt_record");
        return Ok(SparkType::Struct(vec![StructField::new(name, SparkType::String, true)]));
    };
    let inference = Inference {
        tree,
        mapping: Mapping::new(options, zone)?,
        all_strings: !options.flag("inferSchema", true)?,
        prefers_decimal: options.flag("prefersDecimal", false)?,
        has_date_format: options.get("dateFormat").is_some(),
    };
    inference.of_members(record).map(settle)
}

struct Inference<'a> {
    tree: Tree,
    mapping: Mapping<'a>,
    all_strings: bool,
    prefers_decimal: bool,
    has_date_format: bool,
}

impl Inference<'_> {
    /// A name that repeats is an array.
    fn of_members(&self, element: usize) -> Result<SparkType> {
        let mut fields = BTreeMap::new();
        for (name, at) in self.mapping.members(&self.tree, element) {
            let (name, found) = (name.concat(), self.of_node(at)?);
            let known = fields.remove(&name);
            let merged = known.into_iter().fold(found, |found, known| self.merge(known, SparkType::array(found, true)));
            fields.insert(name, merged);
        }
        Ok(SparkType::Struct(fields.into_iter().map(|(name, found)| StructField::new(name, found, true)).collect()))
    }

    fn of_node(&self, at: usize) -> Result<SparkType> {
        let members = || self.mapping.members(&self.tree, at).map(|(_, member)| member);
        match self.tree.kind(at) {
            Kind::Element if members().any(|member| self.tree.kind(member) != Kind::Text) => self.of_members(at),
            Kind::Element => members().next().map_or(Ok(SparkType::Null), |text| self.of_node(text)),
            _ => self.of_text(self.mapping.clean(self.tree.value(at)).unwrap_or_default()),
        }
    }

    fn of_text(&self, text: &str) -> Result<SparkType> {
        use SparkType::{Boolean, Date, Double, Long, Null, String, Timestamp};
        if text.is_empty() || self.all_strings {
            return Ok(if self.all_strings { String } else { Null });
        }
        let decimal = decimal_type(text).filter(|_| self.prefers_decimal);
        let double = text.ends_with(|c: char| c.is_ascii_digit() || c == '.').then_some(Double);
        let date = (self.has_date_format || text.len() == "yyyy-mm-dd".len()).then_some(Date);
        for candidate in [Some(Long), decimal, double, Some(Boolean), date, Some(Timestamp)].into_iter().flatten() {
            if self.mapping.scalars.parse(&[Some(text)], &candidate)?.is_valid(0) {
                return Ok(candidate);
            }
        }
        Ok(String)
    }

    /// One value is an array of one, and a plain value is a struct with only its text.
    fn merge(&self, left: SparkType, right: SparkType) -> SparkType {
        let has_text = |fields: &[StructField]| fields.iter().any(|field| field.name == self.mapping.value_tag);
        merge_inferred(left, right, &|left, right| match (left, right) {
            (array @ SparkType::Array { .. }, one) | (one, array @ SparkType::Array { .. }) => {
                self.merge(array, SparkType::array(one, true))
            }
            (SparkType::Struct(fields), text) | (text, SparkType::Struct(fields)) if has_text(&fields) => {
                let wrapped = SparkType::Struct(vec![StructField::new(self.mapping.value_tag, text, true)]);
                self.merge(SparkType::Struct(fields), wrapped)
            }
            _ => SparkType::String,
        })
    }
}

/// Strings where nothing is known.
fn settle(found: SparkType) -> SparkType {
    match found {
        SparkType::Null => SparkType::String,
        SparkType::Array { element, .. } => SparkType::array(settle(*element), true),
        SparkType::Struct(fields) => SparkType::Struct(
            fields.into_iter().map(|field| StructField::new(field.name, settle(field.data_type), true)).collect(),
        ),
        other => other,
    }
}
