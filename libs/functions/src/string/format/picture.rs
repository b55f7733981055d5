//! `to_char` and `to_number`, whose formats are pictures such as `$99,990.00MI`.

use itertools::Itertools;

use super::digits::Digits;
use crate::decimal::{bounded, digits};
use crate::kernel::Compiled;
use crate::table::param::{Param, STRING};
use crate::table::{Call, Function, custom};
use crate::{ErrorKind, MAX_PRECISION, Result, SparkError, SparkType, Typed};

pub(super) fn functions() -> Vec<Function> {
    vec![
        custom("to_char", 2..=2, to_char).aliases(&["to_varchar"]).kernel(|b| {
            let (mut pictures, mut buffer) = (Compiled::by(Picture::parse), String::new());
            let scale = b.arg_type(0).scale();
            b.map_text(|(value, format): (i128, &str), out| {
                pictures.get(format).map(|picture| picture.write(Digits::exact(value, scale), &mut buffer, out))
            })
        }),
        custom("to_number", 2..=2, to_number).aliases(&["try_to_number"]).kernel(|b| {
            let mut pictures = Compiled::by(Picture::parse);
            b.map(|(text, format): (&str, &str)| {
                b.or_always_fail(pictures.get(format)?.read(text), || {
                    let message = format!("The input \"STRING\" {text} does not match the format {format}.");
                    SparkError::new(ErrorKind::IllegalArgument, "INVALID_FORMAT.MISMATCH_INPUT", message)
                })
            })
        }),
    ]
}

fn to_char(call: &mut Call) -> Result<Typed> {
    let [value, format] = call.take([Param::Any, STRING])?;
    let other = match value.data_type {
        SparkType::Binary => from_binary(call, value, &format)?,
        _ if value.data_type.is_datetime() => call.delegate("date_format", [value, format])?,
        _ => {
            if call.spelling == "to_varchar" {
                call.display = format!("to_char({}, {})", value.name, format.name);
            }
            let exact = match value.data_type {
                SparkType::Float => bounded(14, 7),
                SparkType::Double => bounded(30, 15),
                SparkType::String | SparkType::Null => bounded(38, 18),
                ref exact => bounded(digits(exact).0, exact.scale()),
            };
            let value = call.accept(0, value, &Param::Is(exact))?;
            constant_picture(call, &format)?;
            return call.apply([value, format], SparkType::String);
        }
    };
    let is_renamed = call.types[0] == SparkType::Binary && call.spelling == "to_varchar";
    call.display = match other.name.split_once('(') {
        Some((_, arguments)) if is_renamed => format!("to_varchar({arguments}"),
        _ => other.name.clone(),
    };
    Ok(other)
}

fn from_binary(call: &Call, bytes: Typed, format: &Typed) -> Result<Typed> {
    if format.constant()?.is_none() {
        return Err(SparkError::analysis("NON_FOLDABLE_ARGUMENT", "The format of binary values must be a constant."));
    }
    match format.constant_string()?.map(|name| name.to_ascii_lowercase()).as_deref() {
        Some(name @ ("base64" | "hex")) => call.delegate(name, [bytes]),
        Some("utf-8") => call.delegate("decode", [bytes, format.clone()]),
        other => {
            let condition = if other.is_some() { "BINARY_FORMAT" } else { "NULL" };
            let message =
                format!("Expects one of the binary formats 'base64', 'hex', 'utf-8', but got {}.", format.name);
            Err(SparkError::analysis(format!("INVALID_PARAMETER_VALUE.{condition}"), message))
        }
    }
}

fn to_number(call: &mut Call) -> Result<Typed> {
    let [text, format] = call.take([STRING, STRING])?;
    let (whole, places) = constant_picture(call, &format)?.map_or((10, 0), |picture| (picture.whole, picture.places));
    if whole + places > MAX_PRECISION.into() {
        let message = format!("Decimal precision {} exceeds max precision 38.", whole + places);
        return Err(SparkError::new(ErrorKind::Arithmetic, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message));
    }
    call.apply([text, format], bounded((whole + places) as i32, places as i32))
}

fn constant_picture(call: &Call, format: &Typed) -> Result<Option<Picture>> {
    call.require_constant(format, "format")?;
    format.constant_string()?.map(|format| Picture::parse(&format)).transpose()
}

#[derive(Clone, PartialEq)]
pub(super) enum Part {
    /// `S`
    Sign,
    /// `MI`
    Minus,
    Dollar,
    /// The digits before the point, in the groups that commas make.
    Whole(Vec<Group>),
    Point,
    Fraction,
    /// `PR`, which puts a negative number in `<` and `>`.
    Brackets,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Group {
    pub digits: usize,
    /// It starts with `0` rather than `9`, so it has exactly this many digits.
    pub is_full: bool,
}

pub(super) struct Picture {
    pub parts: Vec<Part>,
    pub whole: usize,
    pub places: usize,
}

impl Picture {
    fn parse(format: &str) -> Result<Self> {
        let invalid = |subclass: &str, problem: &str| {
            let message = format!("The format is invalid: '{format}'. {problem}.");
            Err(SparkError::analysis(format!("INVALID_FORMAT.{subclass}"), message))
        };
        let text =
            format.to_ascii_uppercase().replace('G', ",").replace('D', ".").replace("MI", "m").replace("PR", "p");
        let (before, after) = text.split_once('.').unwrap_or((&text, ""));
        let is_digit = |c: char| matches!(c, '0' | '9');
        let is_grouped = |c: char| is_digit(c) || c == ',';
        let runs = || before.split(|c| !is_grouped(c)).filter(|run| !run.is_empty());
        let precedes_dollar = |at: Option<usize>| at.zip(text.find('$')).is_some_and(|(at, dollar)| at < dollar);
        match () {
            _ if text.is_empty() => return invalid("EMPTY", "It cannot be empty"),
            _ if !text.contains(is_digit) => return invalid("WRONG_NUM_DIGIT", "It requires at least one digit"),
            _ if precedes_dollar(text.find(is_grouped)) => {
                return invalid("CUR_MUST_BEFORE_DIGIT", "`$` must precede the digits");
            }
            _ if precedes_dollar(text.find('.')) => {
                return invalid("CUR_MUST_BEFORE_DEC", "`$` must precede the point");
            }
            _ if runs().any(|run| run.split(',').any(str::is_empty)) => {
                return invalid("CONT_THOUSANDS_SEPS", "Thousands separators must have digits between them");
            }
            _ if after.contains(',') => return invalid("THOUSANDS_SEPS_MUST_BEFORE_DEC", "The fraction has no groups"),
            _ if ".Sm$p".chars().any(|c| text.matches(c).count() > 1) => {
                return invalid("WRONG_NUM_TOKEN", "Each of `.`, `S`, `MI`, `$` and `PR` may come once");
            }
            _ => {}
        }
        let shape: String = text.chars().map(|c| if is_grouped(c) { '9' } else { c }).dedup().collect();
        let leftover = "Sm$9.9Smp".chars().fold(shape.as_str(), |rest, c| rest.strip_prefix(c).unwrap_or(rest));
        if !leftover.is_empty() {
            return invalid("UNEXPECTED_TOKEN", "Its structure must be [MI|S] [$] [0|9|G|,]* [.|D] [0|9]* [PR|MI|S]");
        }
        let group = |digits: &str| Group { digits: digits.len(), is_full: digits.starts_with('0') };
        let part = |(at, c)| match c {
            'S' => Part::Sign,
            'm' => Part::Minus,
            '$' => Part::Dollar,
            '.' => Part::Point,
            'p' => Part::Brackets,
            _ if shape[..at].contains('.') => Part::Fraction,
            _ => Part::Whole(runs().flat_map(|run| run.split(',')).map(group).collect()),
        };
        let parts = shape.char_indices().map(part).collect();
        Ok(Self { parts, whole: before.matches(is_digit).count(), places: after.matches(is_digit).count() })
    }
}
