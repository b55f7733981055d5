//! Functions that take a regular expression.

use regex::Captures;

use super::java_regex::JavaRegex;
use crate::SparkType::{self, Boolean};
use crate::table::param::{INT, Returns::LikeFirst, STRING};
use crate::table::{Function, scalar};
use crate::{ErrorKind, Result, SparkError};

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("rlike", [STRING, STRING], Boolean, |b| {
            let mut cache = None;
            b.map(|(s, pattern): (&str, &str)| -> Result<bool> {
                Ok(JavaRegex::cached(&mut cache, pattern)?.for_text(s)?.is_match(s))
            })
        })
        .aliases(&["regexp", "regexp_like"])
        .display(|call| format!("{}({})", call.spelling.to_uppercase(), call.names(..))),
        scalar("split", [STRING, STRING, INT], SparkType::array(SparkType::String, false), |b| {
            let mut cache = None;
            b.map(|(s, pattern, limit): (&str, &str, i32)| match pattern {
                "" => Ok(split_characters(s, limit)),
                _ => split(s, JavaRegex::cached(&mut cache, pattern)?, limit),
            })
        })
        .defaults([(-1).into()]),
        scalar("regexp_extract", [STRING, STRING, INT], LikeFirst, |b| {
            let mut cache = None;
            b.map(|(s, pattern, group): (&str, &str, i32)| extract(s, JavaRegex::cached(&mut cache, pattern)?, group))
        })
        .defaults([1.into()]),
        scalar("regexp_replace", [STRING, STRING, STRING, INT], LikeFirst, |b| {
            let mut cache = None;
            b.map(|(s, pattern, replacement, start): (&str, &str, &str, i32)| {
                replace(s, JavaRegex::cached(&mut cache, pattern)?, replacement, start)
            })
        })
        .defaults([1.into()]),
    ]
}

/// Splits `s` at the given places, into at most `limit` parts if that is positive.
fn split_at(s: &str, separators: impl Iterator<Item = std::ops::Range<usize>>, limit: i32) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for separator in separators.take(if limit > 0 { limit as usize - 1 } else { usize::MAX }) {
        parts.push(&s[start..separator.start]);
        start = separator.end;
    }
    parts.push(&s[start..]);
    parts
}

fn split_characters(s: &str, limit: i32) -> Vec<&str> {
    split_at(s, s.char_indices().skip(1).map(|(at, _)| at..at), limit)
}

fn split<'a>(s: &'a str, regex: &JavaRegex, limit: i32) -> Result<Vec<&'a str>> {
    // An empty match at the very start makes no empty first part.
    let separators = regex.matches(s)?.map(|found| found.get_match().range()).filter(|range| range.end > 0);
    Ok(split_at(s, separators, limit))
}

fn extract<'a>(s: &'a str, regex: &JavaRegex, group: i32) -> Result<&'a str> {
    let Some(found) = regex.matches(s)?.next() else { return Ok("") };
    match usize::try_from(group) {
        Ok(group) if group < found.len() => Ok(found.get(group).map_or("", |part| part.as_str())),
        _ => {
            let message = format!("Expects group index between 0 and {}, but got {group}.", found.len() - 1);
            Err(SparkError::new(ErrorKind::Runtime, "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", message))
        }
    }
}

fn replace(s: &str, regex: &JavaRegex, replacement: &str, start: i32) -> Result<String> {
    if start < 1 {
        let message = format!("The position of `regexp_replace` must be positive (current value = {start}).");
        return Err(SparkError::analysis("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", message));
    }
    let rest = super::text::substring(s, start, i32::MAX);
    if rest.is_empty() && start > 1 {
        return Ok(s.to_owned());
    }
    let mut result = s[..s.len() - rest.len()].to_owned();
    let mut copied = 0;
    for found in regex.matches(rest)? {
        result += &rest[copied..found.get_match().start()];
        copied = found.get_match().end();
        expand(replacement, &found, &mut result).ok_or_else(|| {
            let message = format!("Could not perform regexp_replace with the replacement '{replacement}'.");
            SparkError::new(ErrorKind::Runtime, "INVALID_REGEXP_REPLACE", message)
        })?;
    }
    Ok(result + &rest[copied..])
}

/// Appends a replacement in Java's syntax: `$1` and `${name}` are groups, and a backslash escapes.
fn expand(replacement: &str, found: &Captures, output: &mut String) -> Option<()> {
    let mut chars = replacement.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => output.push(chars.next()?),
            '$' if chars.next_if_eq(&'{').is_some() => {
                let name: String = chars.by_ref().take_while(|&c| c != '}').collect();
                output.extend(found.name(&name).map(|part| part.as_str()));
            }
            '$' => {
                // The number takes as many digits as still name a group.
                let longer =
                    |group: usize, c: &char| Some(group * 10 + c.to_digit(10)? as usize).filter(|&n| n < found.len());
                let mut group = longer(0, &chars.next()?)?;
                while let Some(next) = chars.peek().and_then(|c| longer(group, c)) {
                    group = next;
                    chars.next();
                }
                output.extend(found.get(group).map(|part| part.as_str()));
            }
            _ => output.push(c),
        }
    }
    Some(())
}
