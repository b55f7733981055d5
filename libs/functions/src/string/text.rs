//! What the string functions do to one value.

use std::ops::Range;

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

/// Replaces each character of `from` by the one at its place in `to`, or drops it if there is none.
pub(super) fn translate(s: &str, from: &str, to: &str) -> String {
    let replace = |c| from.chars().position(|other| other == c).map_or(Some(c), |place| to.chars().nth(place));
    s.chars().filter_map(replace).collect()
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
pub(super) fn pad(s: &str, width: i32, fill: &str, side: Side) -> Result<String> {
    let kept = substring(s, 1, width);
    let missing = width.max(0) - char_count(kept) as i32;
    let filling = repeat(fill, (missing as u32).div_ceil(char_count(fill).max(1) as u32) as i32)?;
    let filling = substring(&filling, 1, missing);
    Ok(if side == Side::Left { [filling, kept] } else { [kept, filling] }.concat())
}
