//! `format_string`, whose formats are those of Java's `Formatter`.

use std::sync::LazyLock;

use arrow::array::{ArrayRef, AsArray};
use itertools::Itertools;
use regex::Regex;

use super::conversion::{Spec, Value, misuse};
use crate::kernel::{Arg, Batch, Compiled, Input, Nulls, build_strings};
use crate::table::param::{Param, STRING};
use crate::table::{Call, Function, VARIADIC, custom};
use crate::{Result, SparkError, SparkType, Typed};

static SPECIFIER: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"^%(?:([0-9]+)\$)?([-#+ 0,(<]*)([0-9]+)?(?:\.([0-9]+))?([a-zA-Z%])"));
const MAX_WIDTH: usize = 1 << 20;

pub(super) fn functions() -> Vec<Function> {
    vec![custom("format_string", 1..=VARIADIC, resolve).aliases(&["printf"]).kernel(run).nulls(Nulls::Handles)]
}

fn resolve(call: &mut Call) -> Result<Typed> {
    // Java would print the address of the bytes, or of Spark's own row.
    if call.types[1..].iter().any(|given| given.is_nested() || given.is_opaque() || *given == SparkType::Binary) {
        return Err(call.unsupported());
    }
    let args = call.take_each(|index| if index == 0 { &STRING } else { &Param::Any })?;
    if args[0].constant_string()?.is_some_and(|format| format.contains("%0$")) {
        let message = "The format of `format_string` is invalid: expects %1$, %2$ and so on, but got %0$.";
        return Err(SparkError::analysis("INVALID_PARAMETER_VALUE.ZERO_INDEX", message));
    }
    let nullable = args[0].nullable;
    Ok(call.apply(args, SparkType::String)?.with_nullable(nullable))
}

fn run(b: &Batch) -> Result<ArrayRef> {
    let sources = b.args[0].array.as_string_view();
    let values: Vec<_> = b.args[1..].iter().map(reader).try_collect()?;
    let (mut formats, mut buffer) = (Compiled::by(parse), String::new());
    build_strings(b.rows, |row, out| {
        let at = b.args[0].index(row);
        if b.args[0].array.is_null(at) {
            return Ok(false);
        }
        for piece in formats.get(sources.value(at))? {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Value(index, spec) => {
                    let read =
                        values.get(*index).ok_or_else(|| misuse(format!("No argument for %{}.", spec.conversion)))?;
                    spec.write(read(row), &mut buffer, out)?;
                }
            }
        }
        Ok(true)
    })
}

type Reader<'a> = Box<dyn Fn(usize) -> Value<'a> + 'a>;

fn reader<'a>(arg: &'a Arg) -> Result<Reader<'a>> {
    fn of<'a, T: Input<'a, Column: 'a>>(arg: &'a Arg, wrap: impl Fn(T) -> Value<'a> + 'a) -> Result<Reader<'a>> {
        let column = T::column(&arg.array)?;
        Ok(Box::new(move |row| match arg.index(row) {
            at if arg.array.is_null(at) => Value::Null,
            at => wrap(T::value(&column, at)),
        }))
    }
    let bits = arg.array.data_type().primitive_width().unwrap_or_default() * 8;
    match arg.data_type {
        SparkType::Null => Ok(Box::new(|_| Value::Null)),
        SparkType::Boolean => of(arg, Value::Boolean),
        SparkType::String => of(arg, Value::Text),
        SparkType::Float | SparkType::Double => of(arg, |value| Value::Floating(value, arg.data_type)),
        SparkType::Decimal { scale, .. } => of(arg, |value| Value::Decimal(value, (*scale).into())),
        _ => of(arg, move |value| Value::Integer { value, bits }),
    }
}

enum Piece {
    Text(String),
    Value(usize, Spec),
}

fn parse(format: &str) -> Result<Vec<Piece>> {
    let invalid = || misuse(format!("The format '{format}' is invalid."));
    let specifier = SPECIFIER.as_ref().map_err(SparkError::internal)?;
    let (mut pieces, mut rest, mut unnumbered, mut previous) = (Vec::new(), format, 0.., None);
    while let Some(start) = rest.find('%') {
        pieces.push(Piece::Text(rest[..start].to_owned()));
        let found = specifier.captures(&rest[start..]).ok_or_else(invalid)?;
        rest = &rest[start + found[0].len()..];
        let number = |group| {
            let parse = |digits: regex::Match| digits.as_str().parse().ok().filter(|&n: &usize| n <= MAX_WIDTH);
            found.get(group).map(|digits| parse(digits).ok_or_else(invalid)).transpose()
        };
        let letter = found[5].chars().next().unwrap_or_default();
        let spec = Spec {
            flags: found[2].replace('<', ""),
            width: number(3)?.unwrap_or(0),
            precision: number(4)?,
            conversion: letter.to_ascii_lowercase(),
            upper: letter.is_ascii_uppercase(),
        };
        let (allowed_flags, takes_precision) = match letter {
            's' | 'S' | 'b' | 'B' => ("-", true),
            'c' | 'C' | '%' => ("-", false),
            'n' => ("", false),
            'd' => ("-+ 0,(", false),
            'o' | 'x' | 'X' => ("-#0", false),
            'e' | 'E' => ("-#+ 0(", true),
            'f' => ("-#+ 0,(", true),
            'g' | 'G' => ("-+ 0,(", true),
            'a' | 'A' | 'h' | 'H' | 't' | 'T' => return Err(SparkError::unsupported(format!("%{letter} in a format"))),
            _ => return Err(invalid()),
        };
        let conflicts = spec.has('+') && spec.has(' ')
            || spec.has('-') && spec.has('0')
            || spec.width == 0 && (spec.has('-') || spec.has('0'))
            || spec.precision.is_some() && !takes_precision;
        if conflicts || !spec.flags.chars().all_unique() || !spec.flags.chars().all(|flag| allowed_flags.contains(flag))
        {
            return Err(invalid());
        }
        if let Some(text) = [('%', "%"), ('n', "\n")].iter().find_map(|&(c, text)| (c == letter).then_some(text)) {
            let width = spec.width;
            pieces.push(Piece::Text(if spec.has('-') { format!("{text:width$}") } else { format!("{text:>width$}") }));
            continue;
        }
        previous = match number(1)? {
            _ if found[2].contains('<') => previous,
            Some(position) => position.checked_sub(1),
            None => unnumbered.next(),
        };
        pieces.push(Piece::Value(previous.ok_or_else(invalid)?, spec));
    }
    pieces.push(Piece::Text(rest.to_owned()));
    Ok(pieces)
}
