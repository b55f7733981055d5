//! Functions that take a regular expression.

mod class;
mod compiled;
mod translate;

pub(super) use compiled::JavaRegex;
use compiled::PAIR_BYTES;

use std::ops::Range;

use super::text::{char_count, substring};
use crate::SparkType::{self, Boolean, Int};
use crate::kernel::{Compiled, Nulls};
use crate::table::param::{INT, Returns::LikeFirst, STRING};
use crate::table::{Call, Function, custom, scalar};
use crate::{ErrorKind, Result, SparkError, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("rlike", [STRING, STRING], Boolean, |b| {
            let mut regexes = Compiled::by(JavaRegex::new);
            b.map(|(s, pattern): (&str, &str)| regexes.get(pattern)?.find(s, 0).map(|found| found.is_some()))
        })
        .aliases(&["regexp", "regexp_like"])
        .display(|call| format!("{}({})", call.spelling.to_uppercase(), call.names(..))),
        scalar("split", [STRING, STRING, INT], SparkType::array(SparkType::String, false), |b| {
            let mut separators = Compiled::by(Separator::new);
            b.map(|(s, pattern, limit): (&str, &str, i32)| separators.get(pattern)?.split(s, limit))
        })
        .defaults([(-1).into()]),
        scalar("regexp_extract", [STRING, STRING, INT], LikeFirst, |b| {
            let mut regexes = Compiled::by(JavaRegex::new);
            b.map(|(s, pattern, index): (&str, &str, i32)| {
                let regex = regexes.get(pattern)?;
                regex.find(s, 0)?.map_or(Ok(""), |_| group(regex, s, index))
            })
        })
        .defaults([1.into()]),
        scalar("regexp_extract_all", [STRING, STRING, INT], SparkType::array(SparkType::String, true), |b| {
            let mut regexes = Compiled::by(JavaRegex::new);
            b.map(|(s, pattern, index): (&str, &str, i32)| {
                let mut all = Vec::new();
                let add = |regex: &JavaRegex, _| group(regex, s, index).map(|part| all.push(part));
                regexes.get(pattern)?.for_each_match(s, 0, add).map(|()| all)
            })
        })
        .defaults([1.into()]),
        scalar("regexp_count", [STRING, STRING], Int, |b| {
            let mut regexes = Compiled::by(JavaRegex::new);
            b.map(|(s, pattern): (&str, &str)| {
                let mut count = 0;
                let add = |_: &JavaRegex, _| {
                    count += 1;
                    Ok(())
                };
                regexes.get(pattern)?.for_each_match(s, 0, add).map(|()| count)
            })
        }),
        scalar("regexp_substr", [STRING, STRING], LikeFirst, |b| {
            let mut regexes = Compiled::by(JavaRegex::new);
            b.map(|(s, pattern): (&str, &str)| {
                regexes.get(pattern)?.find(s, 0).map(|found| s.get(found?).filter(|part| !part.is_empty()))
            })
        })
        .nulls(Nulls::Adds),
        scalar("regexp_instr", [STRING, STRING, INT], Int, |b| {
            let mut regexes = Compiled::by(JavaRegex::new);
            b.map(|(s, pattern): (&str, &str)| {
                let position = |found: Range<usize>| char_count(&s[..found.start]) as i32 + 1;
                regexes.get(pattern)?.find(s, 0).map(|found| found.map_or(0, position))
            })
        })
        .defaults([0.into()]),
        custom("regexp_replace", 4..=4, resolve_replace)
            .kernel(|b| {
                let mut regexes = Compiled::by(JavaRegex::new);
                b.map_text(|(s, pattern, replacement, start): (&str, &str, &str, i32), out| {
                    replace(s, regexes.get(pattern)?, replacement, start, out)
                })
            })
            .defaults([1.into()]),
    ]
}

enum Separator {
    Nothing,
    /// The usual case, which needs no regex.
    Byte(u8),
    Regex(JavaRegex),
}

impl Separator {
    fn new(pattern: &str) -> Result<Self> {
        Ok(match *pattern.as_bytes() {
            [] => Self::Nothing,
            [byte] if !br".$|()[{^?*+\".contains(&byte) => Self::Byte(byte),
            [b'\\', byte] if byte.is_ascii_punctuation() => Self::Byte(byte),
            _ => Self::Regex(JavaRegex::new(pattern)?),
        })
    }

    /// There are at most `limit` parts, if that is positive.
    fn split<'a>(&mut self, s: &'a str, limit: i32) -> Result<Vec<&'a str>> {
        let (mut parts, mut start, mut halved) = (Vec::with_capacity(8), 0, None);
        let part =
            |start: usize, end: usize, halved: Option<usize>| if halved == Some(end) { "?" } else { &s[start..end] };
        let mut cut = |separator: Option<Range<usize>>| {
            match separator {
                _ if limit > 0 && parts.len() + 1 >= limit as usize => {}
                // An empty match at the very start makes no empty first part.
                Some(Range { end: 0, .. }) => {}
                Some(separator) => {
                    parts.push(part(std::mem::replace(&mut start, separator.end), separator.start, halved.take()))
                }
                None => {
                    parts.push("?");
                    start += PAIR_BYTES;
                    halved = Some(start);
                }
            }
            Ok(())
        };
        match self {
            Self::Nothing => s.char_indices().try_for_each(|(at, _)| cut(Some(at..at)))?,
            Self::Byte(byte) => memchr::memchr_iter(*byte, s.as_bytes()).try_for_each(|at| cut(Some(at..at + 1)))?,
            Self::Regex(regex) => regex.for_each_match(s, 0, |_, found| cut(found))?,
        }
        parts.push(part(start, s.len(), halved));
        Ok(parts)
    }
}

fn group<'a>(regex: &JavaRegex, s: &'a str, index: i32) -> Result<&'a str> {
    match usize::try_from(index) {
        Ok(index) if index < regex.group_count() => Ok(regex.group(s, index)),
        _ => {
            let message = format!("Expects group index between 0 and {}, but got {index}.", regex.group_count() - 1);
            Err(SparkError::new(ErrorKind::Runtime, "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", message))
        }
    }
}

fn resolve_replace(call: &mut Call) -> Result<Typed> {
    let args = call.take([STRING, STRING, STRING, INT])?;
    if !call.require_constant(&args[3], "position")?.is_null() {
        call.constant_within(&args[3], "position", 1..=i32::MAX.into())?;
    }
    call.apply(args, SparkType::String)
}

fn replace(s: &str, regex: &mut JavaRegex, replacement: &str, start: i32, out: &mut String) -> Result<()> {
    let rest = substring(s, start, i32::MAX);
    out.push_str(&s[..s.len() - rest.len()]);
    if start > 1 && start as usize > char_count(s) {
        return Ok(());
    }
    let mut copied = 0;
    regex.for_each_match(rest, 0, |regex, found| {
        let Some(found) = found else {
            let mut between = String::new();
            if expand(replacement, regex, rest, &mut between).is_some() && !between.is_empty() {
                out.extend(["?", &between, "?"]);
                copied += PAIR_BYTES;
            }
            return Ok(());
        };
        out.push_str(&rest[copied..found.start]);
        copied = found.end;
        expand(replacement, regex, rest, out).ok_or_else(|| {
            let message = format!("Could not perform regexp_replace with the replacement '{replacement}'.");
            SparkError::new(ErrorKind::Runtime, "INVALID_REGEXP_REPLACE", message)
        })
    })?;
    out.push_str(&rest[copied..]);
    Ok(())
}

/// Appends a replacement in Java's syntax: `$1` and `${name}` are groups, and a backslash escapes.
fn expand(replacement: &str, regex: &JavaRegex, s: &str, output: &mut String) -> Option<()> {
    let mut chars = replacement.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => output.push(chars.next()?),
            '$' if chars.next_if_eq(&'{').is_some() => {
                let name: String = chars.by_ref().take_while(|&c| c != '}').collect();
                output.push_str(regex.group(s, regex.group_named(&name)?));
            }
            '$' => {
                // The number takes as many digits as still name a group.
                let longer = |group: usize, c: &char| {
                    Some(group * 10 + c.to_digit(10)? as usize).filter(|&n| n < regex.group_count())
                };
                let mut group = longer(0, &chars.next()?)?;
                while let Some(next) = chars.peek().and_then(|c| longer(group, c)) {
                    group = next;
                    chars.next();
                }
                output.push_str(regex.group(s, group));
            }
            _ => output.push(c),
        }
    }
    Some(())
}
