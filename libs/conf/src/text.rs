//! Files that people write by hand: settings, pools and SQL scripts.

use std::borrow::Cow;
use std::io;

const MOST_EXPANDED_BYTES: usize = 256 << 20;
/// The parser's limit, within one reference to an entity.
const MOST_INNER_REFERENCES: usize = 256;

/// UTF-8, or what a byte-order mark says, such as the UTF-16 of Windows' PowerShell.
pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    match text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_malformed) {
        Some(position) => Err(io::Error::other(not_utf8(text[..position].matches('\n').count() + 1))),
        None => Ok(Cow::into_owned(text)),
    }
}

pub(crate) fn not_utf8(line: usize) -> String {
    format!("line {line} is not UTF-8; save the file in that encoding")
}

/// Hadoop's and Spark's own files often start with a DOCTYPE.
pub(crate) fn parse_xml(xml: &str) -> Result<roxmltree::Document<'_>, String> {
    // The parser bounds what one reference expands to, but not all of them together.
    if xml.contains("<!ENTITY") && xml.matches('&').count() * xml.len() > MOST_EXPANDED_BYTES / MOST_INNER_REFERENCES {
        return Err(format!("The XML's entities could expand to more than {} MiB.", MOST_EXPANDED_BYTES >> 20));
    }
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    roxmltree::Document::parse_with_options(xml, options).map_err(|error| format!("The XML is malformed: {error}"))
}

/// The text of the first child element of that name, without comments.
pub(crate) fn child_text(parent: roxmltree::Node, name: &str) -> Option<String> {
    let element = parent.children().find(|child| child.has_tag_name(name))?;
    Some(element.children().filter(roxmltree::Node::is_text).filter_map(|node| node.text()).collect())
}

/// Replaces each `${name}` that `look_up` knows. As in Spark and Hadoop, the others stay.
pub fn expand(text: &str, look_up: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = text.split("${");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some((look_up(name)?, rest))) {
            Some((value, rest)) => expanded.extend([value.as_str(), rest]),
            None => expanded.extend(["${", piece]),
        }
    }
    expanded
}
