//! CSV, a record at a time.

mod infer;
mod read;
mod records;
mod split;
mod write;

pub use read::Reader;
pub use write::{Writer, write};

use super::Options;
use super::options::invalid;
use crate::Result;

/// What reading and writing agree on.
struct Dialect {
    delimiter: String,
    quote: Option<char>,
    escape: Option<char>,
    trims_start: bool,
    trims_end: bool,
    null: String,
}

impl Dialect {
    fn new(options: &Options, trims: bool) -> Result<Self> {
        options.only(&[("unescapedQuoteHandling", "STOP_AT_DELIMITER"), ("charToEscapeQuoteEscaping", "\\")])?;
        let given = options.get("sep").or(options.get("delimiter")).unwrap_or(",");
        let escapes = [("\\t", "\t"), ("\\r", "\r"), ("\\b", "\x08"), ("\\f", "\x0c"), ("\\\"", "\""), ("\\'", "'")];
        let unescape = |part: &str| escapes.iter().fold(part.to_owned(), |part, (from, to)| part.replace(from, to));
        let parts: Vec<_> = given.split("\\\\").map(unescape).collect();
        if given.is_empty() || parts.iter().any(|part| part.contains('\\')) {
            return Err(invalid("sep", "some characters, with no lone backslash"));
        }
        Ok(Self {
            delimiter: parts.join("\\"),
            quote: options.character("quote", '"')?,
            escape: options.character("escape", '\\')?,
            trims_start: options.flag("ignoreLeadingWhiteSpace", trims)?,
            trims_end: options.flag("ignoreTrailingWhiteSpace", trims)?,
            null: options.get("nullValue").unwrap_or_default().to_owned(),
        })
    }

    fn trim<'a>(&self, text: &'a str) -> &'a str {
        text.trim_start_matches(|c| self.trims_start && c <= ' ').trim_end_matches(|c| self.trims_end && c <= ' ')
    }
}
