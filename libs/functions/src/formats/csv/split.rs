//! Splits a record into its cells.

use std::borrow::Cow;

use super::Dialect;

/// `None` is a cell with nothing in it, not even quotes.
pub(super) type Cell<'a> = Option<Cow<'a, str>>;

impl Dialect {
    /// An empty record has no cells.
    pub(super) fn cells<'a>(&self, record: &'a str) -> impl Iterator<Item = Cell<'a>> {
        let mut rest = Some(record).filter(|record| !record.is_empty());
        std::iter::from_fn(move || {
            let text = if self.trims_start { self.skip_blanks(rest?) } else { rest? };
            let cell;
            (cell, rest) = match self.quote.and_then(|quote| Some((quote, text.strip_prefix(quote)?))) {
                Some((quote, inside)) => {
                    let (value, rest) = self.quoted(inside, quote);
                    (Some(value), rest)
                }
                None => {
                    let (value, rest) = self.up_to_delimiter(text);
                    (Some(self.trim(value)).filter(|value| !value.is_empty()).map(Cow::from), rest)
                }
            };
            Some(cell)
        })
    }

    fn skip_blanks<'a>(&self, text: &'a str) -> &'a str {
        text.trim_start_matches(|c| c <= ' ' && !self.delimiter.starts_with(c))
    }

    /// The text before the next delimiter, and the text after it if there is one.
    fn up_to_delimiter<'a>(&self, text: &'a str) -> (&'a str, Option<&'a str>) {
        let found = match self.delimiter.as_bytes() {
            &[only] => text.bytes().position(|byte| byte == only),
            _ => text.find(&self.delimiter),
        };
        found.map_or((text, None), |at| (&text[..at], Some(&text[at + self.delimiter.len()..])))
    }

    /// A cell that began with a quote. If it goes on after the closing one, the quotes are part of it.
    fn quoted<'a>(&self, mut rest: &'a str, quote: char) -> (Cow<'a, str>, Option<&'a str>) {
        let mut value = Cow::Borrowed("");
        while let Some(at) = rest.find(|c| c == quote || Some(c) == self.escape) {
            value += &rest[..at];
            let mut after = rest[at..].chars();
            let (special, tail) = (after.next(), after.as_str());
            match after.next() {
                Some(next) if special == self.escape && (next == quote || Some(next) == self.escape) => {
                    value.to_mut().push(next);
                    rest = after.as_str();
                }
                _ if special != Some(quote) => {
                    value.to_mut().extend(special);
                    rest = tail;
                }
                _ => {
                    let (extra, rest) = self.up_to_delimiter(tail);
                    let is_closed = self.skip_blanks(extra).is_empty();
                    return (if is_closed { value } else { format!("{quote}{value}{quote}{extra}").into() }, rest);
                }
            }
        }
        (value + rest, None)
    }
}
