//! XML. Text is first parsed into a flat [`Tree`], from which columns are made one at a time.

mod infer;
mod read;
mod tree;
mod write;

pub use infer::infer;
pub use read::read;
pub(crate) use tree::{Kind, Tree, local_name};
pub use write::write;

use super::Options;
use super::leaves::Leaves;
use super::scalars::Scalars;
use crate::{Result, Zone};

/// How elements, attributes and text map to fields.
struct Mapping<'a> {
    attribute_prefix: &'a str,
    value_tag: &'a str,
    null: Option<&'a str>,
    trims: bool,
    skips_attributes: bool,
    skips_namespaces: bool,
    leaves: Leaves,
    scalars: Scalars,
}

impl<'a> Mapping<'a> {
    fn new(options: &'a Options, zone: Zone) -> Result<Self> {
        options.only(&[("rowValidationXSDPath", "")])?;
        Ok(Self {
            attribute_prefix: options.get("attributePrefix").unwrap_or("_"),
            value_tag: options.get("valueTag").unwrap_or("_VALUE"),
            null: options.get("nullValue"),
            trims: options.flag("ignoreSurroundingSpaces", true)?,
            skips_attributes: options.flag("excludeAttribute", false)?,
            skips_namespaces: options.flag("ignoreNamespace", false)?,
            leaves: Leaves::new(options, zone)?,
            scalars: Scalars::new(options, zone)?,
        })
    }

    /// An element's attributes, children and texts. Each has its field's name, in two parts.
    fn members<'t>(&'t self, tree: &'t Tree, element: usize) -> impl Iterator<Item = ([&'t str; 2], usize)> {
        tree.members(element).filter_map(move |at| {
            let name = if self.skips_namespaces { local_name(tree.name(at)) } else { tree.name(at) };
            match tree.kind(at) {
                Kind::Attribute => (!self.skips_attributes).then_some(([self.attribute_prefix, name], at)),
                Kind::Text => (!trim(tree.value(at)).is_empty()).then_some((["", self.value_tag], at)),
                Kind::Element => Some((["", name], at)),
                _ => None,
            }
        })
    }

    /// `None` for the text that stands for null.
    fn clean<'t>(&self, text: &'t str) -> Option<&'t str> {
        Some(if self.trims { trim(text) } else { text }).filter(|&text| Some(text) != self.null)
    }
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}
