//! Variants from and to JSON text.

use std::borrow::Cow;
use std::fmt::Write;

use arrow::array::ArrayRef;
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet_variant::Variant;

use super::leaf::Leaf;
use super::{Encoded, Value};
use crate::calendar::MICROS_PER_MINUTE;
use crate::casts::{format_date, format_floating, format_wall_clock};
use crate::formats::json::{Tape, Token, quote};
use crate::kernel::Batch;
use crate::{Result, SparkType, Zone, decimal};

impl<'a> Value<'a> {
    /// `None` if an object repeats a name, or a string has half of a surrogate pair.
    pub(crate) fn of_json(tape: &Tape<'a>, at: usize) -> Option<Self> {
        Some(match tape.token(at) {
            Token::Null => Self::NULL,
            Token::Boolean(value) => Self::Whole(value.into()),
            Token::Integer(number) | Token::Fraction(number) => Self::of_number(number)?,
            Token::Text { .. } => Self::Text(text(tape, at)?),
            Token::Array { .. } => {
                Self::List(tape.children(at).map(|child| Self::of_json(tape, child)).collect::<Option<_>>()?)
            }
            Token::Object { .. } => {
                let member = |name: usize| Some((text(tape, name)?, Self::of_json(tape, name + 1)?));
                Self::object(tape.children(at).step_by(2).map(member).collect::<Option<_>>()?).ok()?
            }
        })
    }

    /// An integer or a decimal where the digits fit one, and otherwise a double.
    pub(crate) fn of_number(number: &str) -> Option<Self> {
        let exact = || {
            let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
            let append =
                |value: i128, byte: u8| value.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into());
            let digits = whole.trim_start_matches(['+', '-']).bytes().chain(fraction.bytes()).try_fold(0, append)?;
            Leaf::Decimal(if number.starts_with('-') { -digits } else { digits }, fraction.len().try_into().ok()?)
                .encode()
        };
        let encoded = number.parse().map_or_else(|_| exact(), |value| Leaf::Long(value).encode());
        encoded.or_else(|| number.replace("INF", "inf").parse().ok().map(Variant::Double)).map(Self::Whole)
    }
}

fn text<'a>(tape: &Tape<'a>, at: usize) -> Option<Cow<'a, str>> {
    match tape.token(at) {
        Token::Text { raw, has_escapes: true } if raw.contains("\\ud") || raw.contains("\\uD") => {
            serde_json::from_str::<String>(&format!("\"{raw}\"")).ok().map(Cow::from)
        }
        _ => Some(tape.text(at)),
    }
}

/// The JSON of each value of the batch's only argument.
pub(crate) fn to_json(b: &Batch) -> Result<ArrayRef> {
    b.map_text(|value: Encoded, out| write(&value.read()?, b.zone, out))
}

pub(super) fn write(variant: &Variant, zone: Zone, out: &mut String) -> Result<()> {
    match variant {
        Variant::Object(object) => {
            out.push('{');
            for (index, (name, value)) in object.iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                quote(name, out);
                out.push(':');
                write(&value, zone, out)?;
            }
            out.push('}');
        }
        Variant::List(list) => {
            out.push('[');
            for (index, element) in list.iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                write(&element, zone, out)?;
            }
            out.push(']');
        }
        _ => Leaf::of(variant)?.into_iter().for_each(|leaf| write_leaf(leaf, zone, out)),
    }
    Ok(())
}

fn write_leaf(leaf: Leaf, zone: Zone, out: &mut String) {
    let mut floating = |value: f64, data_type| match format_floating(value, data_type) {
        text if value.is_finite() => out.push_str(&text),
        text => quote(&text, out),
    };
    match leaf {
        Leaf::Float(value) => floating(value.into(), &SparkType::Float),
        Leaf::Double(value) => floating(value, &SparkType::Double),
        Leaf::Null => out.push_str("null"),
        Leaf::Boolean(value) => _ = write!(out, "{value}"),
        Leaf::Long(value) => _ = write!(out, "{value}"),
        Leaf::Decimal(digits, scale) => out.push_str(&decimal::format(digits, scale.into())),
        Leaf::Text(text) => quote(text, out),
        Leaf::Bytes(bytes) => quote(&BASE64_STANDARD.encode(bytes), out),
        Leaf::Date(days) => quote(&format_date(days), out),
        Leaf::WallClock(micros) => quote(&format_wall_clock(micros), out),
        Leaf::Instant(micros) => {
            let (time, minutes) = (zone.to_wall_clock(micros), zone.offset_at(micros) / MICROS_PER_MINUTE);
            let (sign, minutes) = (if minutes < 0 { '-' } else { '+' }, minutes.abs());
            quote(&format!("{}{sign}{:02}:{:02}", format_wall_clock(time), minutes / 60, minutes % 60), out);
        }
    }
}
