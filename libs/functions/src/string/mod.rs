//! String functions. Positions and lengths count characters, from 1.

mod concat;
mod java_regex;
mod like;
mod regexp;
mod text;

use std::sync::Arc;

use arrow::compute::kernels::{comparison, length};
use itertools::Itertools;

use crate::SparkType::{Boolean, Int};
use crate::kernel::Nulls;
use crate::table::param::{INT, Param, Returns::LikeFirst, STRING};
use crate::table::{Call, Function, custom, scalar};
use crate::{Result, SparkType, Typed};
use text::{Side, char_count};

pub(crate) fn functions() -> Vec<Function> {
    [measuring(), slicing(), rewriting(), concat::functions(), like::functions(), regexp::functions()].concat()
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
    let padding = |name| custom(name, 3..=3, pad).defaults([" ".into()]);
    vec![
        scalar("upper", [STRING], LikeFirst, |b| b.map(str::to_uppercase)).aliases(&["ucase"]),
        scalar("lower", [STRING], LikeFirst, |b| b.map(str::to_lowercase)).aliases(&["lcase"]),
        scalar("replace", [STRING, STRING, STRING], LikeFirst, |b| {
            b.map(|(s, old, new): (&str, &str, &str)| if old.is_empty() { s.to_owned() } else { s.replace(old, new) })
        })
        .defaults(["".into()]),
        scalar("translate", [STRING, STRING, STRING], LikeFirst, |b| {
            b.map(|(s, from, to): (&str, &str, &str)| text::translate(s, from, to))
        }),
        scalar("repeat", [STRING, INT], LikeFirst, |b| b.map(|(s, times): (&str, i32)| text::repeat(s, times))),
        scalar("space", [INT], SparkType::String, |b| b.map(|times: i32| text::repeat(" ", times))),
        custom("reverse", 1..=1, |call| match call.types[0] {
            SparkType::Array { .. } | SparkType::Binary => Err(call.unsupported()),
            _ => call.take([STRING]).and_then(|args| call.apply(args, SparkType::String)),
        })
        .kernel(|b| b.map(|s: &str| s.chars().rev().collect::<String>())),
        padding("lpad").kernel(|b| b.map(|(s, width, fill): (&str, i32, &str)| text::pad(s, width, fill, Side::Left))),
        padding("rpad").kernel(|b| b.map(|(s, width, fill): (&str, i32, &str)| text::pad(s, width, fill, Side::Right))),
    ]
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

fn pad(call: &mut Call) -> Result<Typed> {
    if call.types[0] == SparkType::Binary {
        return Err(call.unsupported());
    }
    let args = call.take([STRING, INT, STRING])?;
    call.apply(args, SparkType::String)
}
