//! What the string functions do to one value.

use std::ops::Range;

use memchr::memmem::Finder;

use crate::{ErrorKind, Result, SparkError};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Left,
    Right,
    Both,
}

#[inline]
pub(super) fn char_count(s: &str) -> usize {
    if s.is_ascii() { s.len() } else { s.chars().count() }
}

/// Where the character at index `chars` starts, or the end. It reads no further than that.
#[inline]
fn byte_offset(s: &str, chars: usize) -> usize {
    if chars >= s.len() {
        s.len()
    } else if s.as_bytes()[..chars].is_ascii() {
        chars
    } else {
        s.char_indices().nth(chars).map_or(s.len(), |(offset, _)| offset)
    }
}

/// The indices that `substring` takes. A negative `start` counts from the end, and 0 is the same as 1.
#[inline]
fn span(start: i32, count: i32, length: impl FnOnce() -> usize) -> Range<usize> {
    let first = if start < 0 { length() as i64 + i64::from(start) } else { i64::from(start.max(1)) - 1 };
    let end = first + i64::from(count.max(0));
    first.max(0) as usize..end.max(0) as usize
}

#[inline]
pub(super) fn substring(s: &str, start: i32, count: i32) -> &str {
    let span = span(start, count, || char_count(s));
    let rest = &s[byte_offset(s, span.start)..];
    &rest[..byte_offset(rest, span.len())]
}

pub(super) fn subslice(bytes: &[u8], start: i32, count: i32) -> &[u8] {
    let span = span(start, count, || bytes.len());
    &bytes[span.start.min(bytes.len())..span.end.min(bytes.len())]
}

/// The position of the first `part` at or after `start`, or 0.
pub(super) fn locate(s: &str, part: &str, start: i32) -> i32 {
    if start < 1 || part.is_empty() {
        return (start >= 1).into();
    }
    let rest = &s[byte_offset(s, start as usize - 1)..];
    rest.find(part).map_or(0, |offset| start + char_count(&rest[..offset]) as i32)
}

/// What comes before the `count`th delimiter; or after it, counting from the end. Delimiters may overlap.
pub(super) fn substring_index<'a>(s: &'a str, delimiter: &str, count: i32) -> &'a str {
    if delimiter.is_empty() || count == 0 {
        return "";
    }
    let mut starts = (0..s.len()).filter(|&at| s.as_bytes()[at..].starts_with(delimiter.as_bytes()));
    let skipped = count.unsigned_abs() as usize - 1;
    if count > 0 {
        starts.nth(skipped).map_or(s, |at| &s[..at])
    } else {
        starts.nth_back(skipped).map_or(s, |at| &s[at + delimiter.len()..])
    }
}

pub(super) fn split_part<'a>(s: &'a str, delimiter: &str, number: i32) -> Result<&'a str> {
    let Some(skipped) = (number.unsigned_abs() as usize).checked_sub(1) else {
        return Err(crate::collection::index_of_zero());
    };
    let part = match number {
        _ if delimiter.is_empty() => (skipped == 0).then_some(s),
        1.. => s.split(delimiter).nth(skipped),
        _ => s.split(delimiter).collect::<Vec<_>>().into_iter().nth_back(skipped),
    };
    Ok(part.unwrap_or_default())
}

/// Drops the characters that are in `set`.
pub(super) fn trim<'a>(s: &'a str, set: &str, side: Side) -> &'a str {
    let unwanted = |c: char| if set == " " { c == ' ' } else { set.contains(c) };
    let s = if side == Side::Right { s } else { s.trim_start_matches(unwanted) };
    if side == Side::Left { s } else { s.trim_end_matches(unwanted) }
}

#[inline]
pub(super) fn recase(s: &str, ascii: impl Fn(&mut str), unicode: impl Fn(&str) -> String, out: &mut String) {
    if s.is_ascii() {
        out.push_str(s);
        ascii(out);
    } else {
        out.push_str(&unicode(s));
    }
}

pub(super) fn replace(s: &str, old: &Finder, new: &str, out: &mut String) {
    let mut copied = 0;
    for at in old.find_iter(s.as_bytes()).take_while(|_| !old.needle().is_empty()) {
        out.extend([&s[copied..at], new]);
        copied = at + old.needle().len();
    }
    out.push_str(&s[copied..]);
}

/// Where each character first is in a string.
pub(super) struct Places {
    ascii: [Option<usize>; 128],
    all: Vec<char>,
}

impl Places {
    pub fn of(characters: &str) -> Self {
        let all: Vec<char> = characters.chars().collect();
        Self { ascii: std::array::from_fn(|code| all.iter().position(|&c| c as usize == code)), all }
    }

    /// Replaces each of these characters by the one at its place in `to`, or drops it if that is NUL or missing.
    pub fn translate(&self, s: &str, to: &str, out: &mut String) {
        let place = |c: char| {
            self.ascii.get(c as usize).copied().unwrap_or_else(|| self.all.iter().position(|&other| other == c))
        };
        out.extend(
            s.chars()
                .filter_map(|c| place(c).map_or(Some(c), |place| to.chars().nth(place).filter(|&new| new != '\0'))),
        );
    }
}

pub(super) fn repeat(s: &str, times: i32) -> Result<String> {
    let times = times.max(0) as usize;
    if s.len().saturating_mul(times) > i32::MAX as usize {
        let message = "The result would be a string of more than 2 GiB.";
        return Err(SparkError::new(ErrorKind::Arithmetic, "ARITHMETIC_OVERFLOW", message));
    }
    Ok(s.repeat(times))
}

/// Cuts or fills `s` to `width` characters.
pub(super) fn pad(s: &str, width: i32, fill: &str, side: Side, out: &mut String) {
    let kept = substring(s, 1, width);
    let (before, after) = if side == Side::Left { ("", kept) } else { (kept, "") };
    out.push_str(before);
    out.extend(fill.chars().cycle().take(width.max(0) as usize - char_count(kept)));
    out.push_str(after);
}

pub(super) fn pad_bytes(bytes: &[u8], width: i32, fill: &[u8], side: Side) -> Vec<u8> {
    let kept = subslice(bytes, 1, width);
    let filling: Vec<u8> = fill.iter().cycle().take(width.max(0) as usize - kept.len()).copied().collect();
    if side == Side::Left { [&filling, kept] } else { [kept, &filling] }.concat()
}
