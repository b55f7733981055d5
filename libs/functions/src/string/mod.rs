//! String functions. Positions and lengths count characters, from 1.

pub(crate) mod charset;
mod collation;
mod concat;
mod encoding;
mod format;
mod like;
mod regex;
mod text;
mod url;
mod words;

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::compute::kernels::{comparison, length};
use datafusion::common::ScalarValue;
use itertools::Itertools;
use memchr::memmem::Finder;

use crate::SparkType::{Boolean, Int};
use crate::kernel::{Batch, Compiled, Nulls};
use crate::table::param::{BINARY, INT, LONG, Param, Returns::LikeFirst, STRING};
use crate::table::{Call, Function, custom, scalar};
use crate::{Result, SparkType, Typed, literal};
pub use collation::require_default_collation;
pub(crate) use encoding::{LOWER_DIGITS, push_hex};
use text::{Side, char_count};

pub(crate) fn functions() -> Vec<Function> {
    [
        measuring(),
        slicing(),
        rewriting(),
        collation::functions(),
        concat::functions(),
        encoding::functions(),
        like::functions(),
        format::functions(),
        regex::functions(),
        url::functions(),
        words::functions(),
    ]
    .concat()
}

fn measuring() -> Vec<Function> {
    let predicate = |name, run| scalar(name, [STRING, STRING], Boolean, run).takes_binary();
    vec![
        scalar("length", [STRING], Int, |b| match b.on_bytes() {
            true => b.map(|bytes: &[u8]| bytes.len() as i32),
            false => b.map(|s: &str| char_count(s) as i32),
        })
        .takes_binary()
        .aliases(&["len", "char_length", "character_length"]),
        scalar("octet_length", [STRING], Int, |b| Ok(length::length(&b.first())?)).takes_binary(),
        scalar("bit_length", [STRING], Int, |b| Ok(length::bit_length(&b.first())?)).takes_binary(),
        scalar("ascii", [STRING], Int, |b| b.map(|s: &str| s.chars().next().map_or(0, |c| c as i32))),
        scalar("instr", [STRING, STRING], Int, |b| b.map(|(s, part): (&str, &str)| text::locate(s, part, 1))),
        custom("locate", 3..=3, locate)
            .kernel(|b| b.map(|(part, s, start): (&str, &str, i32)| text::locate(s, part, start)))
            .defaults([1.into()])
            .aliases(&["position"]),
        scalar("find_in_set", [STRING, STRING], Int, |b| {
            b.map(|(s, set): (&str, &str)| set.split(',').position(|item| item == s).map_or(0, |at| at as i32 + 1))
        }),
        predicate("startswith", |b| Ok(Arc::new(comparison::starts_with(&b.args[0], &b.args[1])?))),
        predicate("endswith", |b| Ok(Arc::new(comparison::ends_with(&b.args[0], &b.args[1])?))),
        predicate("contains", |b| Ok(Arc::new(comparison::contains(&b.args[0], &b.args[1])?))),
    ]
}

fn slicing() -> Vec<Function> {
    let trimming = |name| custom(name, 1..=2, trim).display(trim_name);
    vec![
        scalar("substring", [STRING, INT, INT], LikeFirst, |b| match b.on_bytes() {
            true => b.map(|(bytes, start, count): (&[u8], i32, i32)| text::subslice(bytes, start, count)),
            false => b.map_slices(|(s, start, count): (&str, i32, i32)| text::substring(s, start, count)),
        })
        .takes_binary()
        .defaults([i32::MAX.into()])
        .aliases(&["substr"]),
        custom("left", 2..=2, |call| {
            let [s, count] = call.take([Param::Any, INT])?;
            call.delegate("substring", [s, 1.into(), count])
        }),
        scalar("right", [STRING, INT], LikeFirst, |b| {
            b.map_slices(|(s, count): (&str, i32)| if count > 0 { text::substring(s, -count, i32::MAX) } else { "" })
        })
        .nulls(Nulls::Adds),
        scalar("substring_index", [STRING, STRING, INT], LikeFirst, |b| {
            b.map_slices(|(s, delimiter, count): (&str, &str, i32)| text::substring_index(s, delimiter, count))
        }),
        scalar("split_part", [STRING, STRING, INT], LikeFirst, |b| {
            b.map(|(s, delimiter, number): (&str, &str, i32)| text::split_part(s, delimiter, number))
        })
        .nulls(Nulls::Adds),
        trimming("trim").kernel(|b| b.map_slices(|(s, set): (&str, &str)| text::trim(s, set, Side::Both))),
        trimming("ltrim").kernel(|b| b.map_slices(|(s, set): (&str, &str)| text::trim(s, set, Side::Left))),
        trimming("rtrim").kernel(|b| b.map_slices(|(s, set): (&str, &str)| text::trim(s, set, Side::Right))),
        custom("btrim", 1..=2, |call| {
            let args = call.take_each(|_| &Param::Any)?;
            call.delegate("trim", args.into_iter().rev().collect_vec())
        }),
    ]
}

fn rewriting() -> Vec<Function> {
    let padding = |name| custom(name, 2..=3, resolve_pad);
    vec![
        scalar("upper", [STRING], LikeFirst, |b| {
            b.map_text(|s, out| text::recase(s, str::make_ascii_uppercase, str::to_uppercase, out))
        })
        .aliases(&["ucase"]),
        scalar("lower", [STRING], LikeFirst, |b| {
            b.map_text(|s, out| text::recase(s, str::make_ascii_lowercase, str::to_lowercase, out))
        })
        .aliases(&["lcase"]),
        scalar("replace", [STRING, STRING, STRING], LikeFirst, |b| {
            let mut finders = Compiled::by(|old| Ok(Finder::new(old).into_owned()));
            b.map_text(|(s, old, new): (&str, &str, &str), out| {
                finders.get(old).map(|old| text::replace(s, old, new, out))
            })
        })
        .defaults(["".into()]),
        scalar("translate", [STRING, STRING, STRING], LikeFirst, |b| {
            let mut places = Compiled::by(|from| Ok(text::Places::of(from)));
            b.map_text(|(s, from, to): (&str, &str, &str), out| places.get(from).map(|from| from.translate(s, to, out)))
        }),
        scalar("repeat", [STRING, INT], LikeFirst, |b| b.map(|(s, times): (&str, i32)| text::repeat(s, times))),
        scalar("space", [INT], SparkType::String, |b| b.map(|times: i32| text::repeat(" ", times))),
        custom("reverse", 1..=1, |call| match call.types[0] {
            SparkType::Binary => call.take([BINARY]).and_then(|args| call.apply(args, SparkType::Binary)),
            SparkType::Array { .. } => call.apply_kernel("reverse_array", call.args.clone(), call.types[0].clone()),
            _ => call.take([STRING]).and_then(|args| call.apply(args, SparkType::String)),
        })
        .kernel(|b| match b.on_bytes() {
            true => b.map(|bytes: &[u8]| bytes.iter().rev().copied().collect_vec()),
            false => b.map_text(|s: &str, out| out.extend(s.chars().rev())),
        }),
        scalar("chr", [LONG], SparkType::String, |b| {
            b.map_text(|code: i64, out| out.extend((code >= 0).then_some(char::from(code as u8))))
        })
        .aliases(&["char"]),
        scalar("quote", [STRING], LikeFirst, |b| b.map(|s: &str| format!("'{}'", s.replace('\'', r"\'"))))
            .nulls(Nulls::Adds),
        custom("overlay", 4..=4, overlay)
            .kernel(|b| match b.on_bytes() {
                true => b.map(|(bytes, new, start, count): (&[u8], &[u8], i32, i32)| {
                    let end = start.wrapping_add(if count < 0 { new.len() as i32 } else { count });
                    [text::subslice(bytes, 1, start.wrapping_sub(1)), new, text::subslice(bytes, end, i32::MAX)]
                        .concat()
                }),
                false => b.map_text(|(s, new, start, count): (&str, &str, i32, i32), out| {
                    let end = start.wrapping_add(if count < 0 { char_count(new) as i32 } else { count });
                    out.extend([text::substring(s, 1, start.wrapping_sub(1)), new, text::substring(s, end, i32::MAX)]);
                }),
            })
            .defaults([(-1).into()]),
        padding("lpad").kernel(|b| pad(b, Side::Left)),
        padding("rpad").kernel(|b| pad(b, Side::Right)),
    ]
}

fn overlay(call: &mut Call) -> Result<Typed> {
    let text = match [0, 1].map(|index| call.types[index] == SparkType::Binary) {
        [true, true] => BINARY,
        [false, false] => STRING,
        _ => return Err(call.different_types(&call.types[..2])),
    };
    let args = call.take([text.clone(), text, INT, INT])?;
    let result = args[0].data_type.clone();
    call.apply(args, result)
}

/// A null start gives 0, even when the strings are null too.
fn locate(call: &mut Call) -> Result<Typed> {
    let [part, s, start] = call.take([STRING, STRING, INT])?;
    let no_start = call.delegate("isnull", [start.clone()])?;
    let nullable = part.nullable || s.nullable;
    Ok(call.delegate("if", [no_start, 0.into(), call.apply([part, s, start], Int)?])?.with_nullable(nullable))
}

/// `trim(s)` or `trim(characters, s)`.
fn trim(call: &mut Call) -> Result<Typed> {
    let mut args = call.take_each(|_| &STRING)?;
    args.reverse();
    args.resize(2, " ".into());
    call.apply(args, SparkType::String)
}

fn trim_name(call: &Call) -> String {
    let side = match call.spelling {
        "ltrim" => "LEADING",
        "rtrim" => "TRAILING",
        _ => "BOTH",
    };
    match &call.args[..] {
        [characters, s] => format!("TRIM({side} {} FROM {})", characters.name, s.name),
        _ => call.display.clone(),
    }
}

fn resolve_pad(call: &mut Call) -> Result<Typed> {
    let on_bytes = call.types.iter().step_by(2).all(|given| *given == SparkType::Binary);
    let fill = if on_bytes { literal(ScalarValue::Binary(Some(vec![0])), SparkType::Binary) } else { " ".into() };
    let param = Param::Is(fill.data_type.clone());
    call.add_defaults([fill.clone(), fill.clone(), fill.clone()]);
    let args = call.take([param.clone(), INT, param])?;
    call.apply(args, fill.data_type)
}

fn pad(b: &Batch, side: Side) -> Result<ArrayRef> {
    match b.on_bytes() {
        true => b.map(|(bytes, width, fill): (&[u8], i32, &[u8])| text::pad_bytes(bytes, width, fill, side)),
        false => b.map_text(|(s, width, fill): (&str, i32, &str), out| text::pad(s, width, fill, side, out)),
    }
}
