//! Splits text into records, and a record into its cells.

use std::borrow::Cow;

use super::Dialect;
use crate::formats::find;

/// `None` is a cell with nothing in it, not even quotes.
pub(super) type Cell<'a> = Option<Cow<'a, str>>;

/// A mark that is turned off is empty.
pub(super) struct Splitter {
    delimiter: String,
    quote: String,
    escape: String,
    trims_start: bool,
    trims_end: bool,
}

impl Splitter {
    pub fn new(dialect: &Dialect) -> Self {
        let [quote, escape] = [dialect.quote, dialect.escape].map(String::from_iter);
        let &Dialect { trims_start, trims_end, .. } = dialect;
        Self { delimiter: dialect.delimiter.clone(), quote, escape, trims_start, trims_end }
    }

    /// An empty record has no cells.
    #[inline]
    pub fn cells<'a>(&self, record: &'a str) -> impl Iterator<Item = Cell<'a>> {
        let mut rest = Some(record).filter(|record| !record.is_empty());
        std::iter::from_fn(move || {
            let (cell, end) = self.cell(rest?, "");
            rest = end.get(self.delimiter.len()..);
            Some(cell)
        })
    }

    /// The first record of a text whose quoted cells may hold line breaks, and what follows it, if it has ended.
    pub fn record<'a>(&self, text: &'a str, line_break: &str) -> Option<(&'a str, &'a str)> {
        let mut end = &text[either(text, line_break, "\n").unwrap_or(text.len())..];
        let line = &text[..text.len() - end.len()];
        if after(end, line_break).is_none() || either(line, &self.quote, "").is_some() {
            end = self.cell(text, line_break).1;
            while let Some(next) = after(end, &self.delimiter) {
                end = self.cell(next, line_break).1;
            }
        }
        Some((&text[..text.len() - end.len()], after(end, line_break).or_else(|| after(end, "\n"))?))
    }

    pub fn is_blank(&self, record: &str) -> bool {
        record.is_empty() || self.trims_start && self.skip_blanks(record, "").is_empty()
    }

    /// The cell that `text` starts with, and the rest from the delimiter or line break that ends it.
    #[inline]
    fn cell<'a>(&self, text: &'a str, line_break: &str) -> (Cell<'a>, &'a str) {
        let text = if self.trims_start { self.skip_blanks(text, line_break) } else { text };
        if let Some(inside) = after(text, &self.quote) {
            let (value, rest) = self.quoted(inside, line_break);
            return (Some(value), rest);
        }
        let (value, rest) = self.plain(text, line_break);
        (Some(value).filter(|value| !value.is_empty()).map(Cow::from), rest)
    }

    /// Where lines end in CRLF, Spark takes a lone LF for a line break only in front of a cell's text.
    #[inline]
    fn plain<'a>(&self, text: &'a str, line_break: &str) -> (&'a str, &'a str) {
        let is_broken = !line_break.is_empty() && text.starts_with('\n');
        let end = if is_broken { 0 } else { either(text, &self.delimiter, line_break).unwrap_or(text.len()) };
        let (value, rest) = text.split_at(end);
        (if self.trims_end { value.trim_end_matches(|c| c <= ' ') } else { value }, rest)
    }

    fn skip_blanks<'a>(&self, text: &'a str, line_break: &str) -> &'a str {
        let ends_line = |c| !line_break.is_empty() && (c == '\n' || line_break.starts_with(c));
        text.trim_start_matches(|c| c <= ' ' && !self.delimiter.starts_with(c) && !ends_line(c))
    }

    /// A cell that began with a quote. If it goes on after the closing one, the quotes are part of it.
    fn quoted<'a>(&self, mut rest: &'a str, line_break: &str) -> (Cow<'a, str>, &'a str) {
        let (quote, escape) = (self.quote.as_str(), self.escape.as_str());
        let mut value = if rest.is_empty() { Cow::Owned(quote.to_owned()) } else { Cow::Borrowed("") };
        while let Some(at) = either(rest, quote, escape) {
            value += &rest[..at];
            rest = &rest[at..];
            let escaped = |tail: &'a str| [quote, escape].into_iter().find_map(|mark| Some((mark, after(tail, mark)?)));
            let kept;
            (kept, rest) = match (after(rest, escape).and_then(escaped), after(rest, quote)) {
                (Some(escaped), _) => escaped,
                (_, None) => (if rest == escape { "" } else { escape }, &rest[escape.len()..]),
                (_, Some(tail)) if after(tail, quote).is_some() => (quote, tail),
                (_, Some(tail)) => {
                    let (extra, end) = self.plain(self.skip_blanks(tail, line_break), line_break);
                    if extra.is_empty() {
                        return (value, end);
                    }
                    return (format!("{quote}{value}{quote}{}", self.plain(tail, line_break).0).into(), end);
                }
            };
            value.to_mut().push_str(kept);
        }
        (value + rest, "")
    }
}

/// What follows `mark`, if `text` starts with it.
#[inline]
fn after<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    match (mark.as_bytes(), text.as_bytes()) {
        ([only], [first, ..]) if only == first => text.get(1..),
        ([_, _, ..], _) => text.strip_prefix(mark),
        _ => None,
    }
}

/// Where the first of two marks is.
#[inline]
fn either(text: &str, one: &str, other: &str) -> Option<usize> {
    if let (&[only], []) = (one.as_bytes(), other.as_bytes()) {
        return find::first(text.as_bytes(), |word| find::equal(word, only));
    }
    let lead = *one.as_bytes().first()?;
    let other_lead = other.as_bytes().first().copied().unwrap_or(lead);
    let mut from = 0;
    loop {
        from += find::first(&text.as_bytes()[from..], |word| find::equal(word, lead) | find::equal(word, other_lead))?;
        if after(&text[from..], one).or_else(|| after(&text[from..], other)).is_some() {
            return Some(from);
        }
        from += 1;
    }
}
