//! A regular expression in Java's syntax, run by PCRE2, which backtracks as Java does and compiles to machine code.

use std::ops::Range;

use pcre2::bytes::{CaptureLocations, Regex, RegexBuilder};

use super::translate::{Refusal, translate};
use crate::{ErrorKind, Result, SparkError};

/// The length in UTF-8 of a character that takes two units of UTF-16.
pub(super) const PAIR_BYTES: usize = 4;
const MAX_STACK_BYTES: usize = 64 << 20;
/// PCRE2's errors for a lookbehind that it cannot bound, and for a pattern that is too large. Java takes some of these.
const BEYOND_PCRE: [i32; 6] = [105, 120, 125, 135, 187, 200];

pub(crate) struct JavaRegex {
    source: String,
    regex: Regex,
    /// The groups of the last match.
    groups: CaptureLocations,
}

impl JavaRegex {
    pub fn new(source: &str) -> Result<Self> {
        let compiled = translate(source).and_then(|translated| {
            let mut builder = RegexBuilder::new();
            builder.ucp(true).jit_if_available(true).max_jit_stack_size(Some(MAX_STACK_BYTES));
            builder.build(&translated).map_err(|error| match BEYOND_PCRE.contains(&error.code()) {
                true => Refusal::Unsupported("a lookbehind or a repetition of this size"),
                false => Refusal::Invalid,
            })
        });
        match compiled {
            Ok(regex) => Ok(Self { source: source.to_owned(), groups: regex.capture_locations(), regex }),
            Err(Refusal::Unsupported(construct)) => {
                Err(SparkError::unsupported(format!("{construct} in the regular expression '{source}'")))
            }
            Err(Refusal::Invalid) => {
                let message = format!("The value of parameter(s) `regexp` is invalid: '{source}'.");
                Err(SparkError::new(ErrorKind::Runtime, "INVALID_PARAMETER_VALUE.PATTERN", message))
            }
        }
    }

    /// The first match that starts at or after the byte `start`.
    #[inline]
    pub fn find(&mut self, text: &str, start: usize) -> Result<Option<Range<usize>>> {
        match self.regex.captures_read_at(&mut self.groups, text.as_bytes(), start) {
            Ok(found) => Ok(found.map(|found| found.start()..found.end())),
            Err(cause) => {
                let message = format!("The regular expression '{}' backtracks too much: {cause}.", self.source);
                Err(SparkError::plain(ErrorKind::Runtime, message))
            }
        }
    }

    /// Visits each match from the byte `start` on. An empty match can come right after another match.
    ///
    /// After an empty match Java steps by one UTF-16 unit, so it may find another between the halves of an emoji or its
    /// like. That one is visited as `None`. Spark turns each half that stands alone into a question mark.
    pub fn for_each_match(
        &mut self,
        text: &str,
        mut start: usize,
        mut visit: impl FnMut(&Self, Option<Range<usize>>) -> Result<()>,
    ) -> Result<()> {
        while let Some(found) = self.find(text, start)? {
            let step = if found.is_empty() { text[found.end..].chars().next().map(char::len_utf8) } else { Some(0) };
            start = found.end;
            visit(self, Some(found))?;
            if step == Some(PAIR_BYTES) && self.find("\u{fffd}\u{fffd}", 3)? == Some(3..3) {
                visit(self, None)?;
            }
            let Some(step) = step else { break };
            start += step;
        }
        Ok(())
    }

    /// What a group matched in the last match, which was in `text`. A group that took no part is empty.
    pub fn group<'t>(&self, text: &'t str, index: usize) -> &'t str {
        self.optional_group(text, index).unwrap_or_default()
    }

    /// The same, but `None` for a group that took no part.
    pub fn optional_group<'t>(&self, text: &'t str, index: usize) -> Option<&'t str> {
        self.groups.get(index).and_then(|(start, end)| text.get(start..end))
    }

    /// How many groups there are, with the whole match.
    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        self.regex.capture_names().iter().position(|known| known.as_deref() == Some(name))
    }
}
