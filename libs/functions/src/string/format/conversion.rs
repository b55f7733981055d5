//! Writes one value as a specifier of `format_string`, such as `%,10.2f`, asks.

use std::fmt::Write;

use super::digits::{Digits, pad, push_fraction, push_whole};
use crate::casts::{format_floating, format_scientific};
use crate::decimal::Rounding::HalfUp;
use crate::{ErrorKind, Result, SparkError, SparkType};

/// Dates, timestamps and intervals are the integers that they are stored as.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Null,
    Boolean(bool),
    Integer { value: i64, bits: usize },
    Floating(f64, &'a SparkType),
    Decimal(i128, i32),
    Text(&'a str),
}

pub(super) fn misuse(message: String) -> SparkError {
    SparkError::plain(ErrorKind::IllegalArgument, message)
}

pub(super) struct Spec {
    pub flags: String,
    pub width: usize,
    pub precision: Option<usize>,
    /// In lower case.
    pub conversion: char,
    pub upper: bool,
}

impl Spec {
    pub fn has(&self, flag: char) -> bool {
        self.flags.bytes().any(|given| given == flag as u8)
    }

    pub fn write(&self, value: Value, buffer: &mut String, out: &mut String) -> Result<()> {
        let start = out.len();
        match (self.conversion, value) {
            ('b', Value::Null | Value::Boolean(false)) => self.write_text("false", out),
            ('b', _) => self.write_text("true", out),
            (_, Value::Null) => self.write_text("null", out),
            ('s', Value::Text(text)) => self.write_text(text, out),
            ('s', Value::Boolean(value)) => self.write_text(&value.to_string(), out),
            ('s', Value::Integer { value, .. }) => self.write_text(&value.to_string(), out),
            ('s', Value::Floating(value, data_type)) => self.write_text(&format_floating(value, data_type), out),
            ('s', Value::Decimal(value, scale)) => self.write_text(&format_scientific(value, scale), out),
            ('c', Value::Integer { value, bits: ..=32 }) => {
                let c = u32::try_from(value).ok().and_then(char::from_u32);
                out.push(c.ok_or_else(|| misuse(format!("{value} is not a code point.")))?);
            }
            ('d', Value::Integer { value, .. }) => self.write_number(value < 0, out, |out| {
                self.write_fixed(Digits::exact(value.into(), 0), 0, buffer, out);
            }),
            ('x' | 'o', Value::Integer { value, bits }) => {
                let (unsigned, is_hex) = (value as u64 & u64::MAX >> (64 - bits), self.conversion == 'x');
                out.push_str(if !self.has('#') {
                    ""
                } else if is_hex {
                    "0x"
                } else {
                    "0"
                });
                let least = if self.has('0') { self.width.saturating_sub(out.len() - start) } else { 0 };
                buffer.clear();
                let _ = if is_hex { write!(buffer, "{unsigned:x}") } else { write!(buffer, "{unsigned:o}") };
                push_whole(out, buffer, least, 0);
            }
            ('f' | 'e' | 'g', Value::Floating(value, _)) => match Digits::shortest(value) {
                Some(digits) => self.write_number(digits.negative, out, |out| self.write_floating(digits, buffer, out)),
                None if value.is_nan() => out.push_str("NaN"),
                None => out.extend([self.signs(value < 0.0)[0], "Infinity", self.signs(value < 0.0)[1]]),
            },
            (letter, _) => return Err(misuse(format!("%{letter} in a format does not take a value of this type."))),
        }
        if self.upper {
            let upper = out.split_off(start).to_uppercase();
            out.push_str(&upper);
        }
        if self.width > 0 {
            let missing = self.width.saturating_sub(out[start..].encode_utf16().count());
            if self.has('-') { pad(out, ' ', missing) } else { out.insert_str(start, &" ".repeat(missing)) }
        }
        Ok(())
    }

    fn write_text(&self, text: &str, out: &mut String) {
        match self.precision {
            Some(most) => out.extend(text.chars().take(most)),
            None => out.push_str(text),
        }
    }

    /// What comes before and after a number.
    fn signs(&self, negative: bool) -> [&'static str; 2] {
        match negative {
            true if self.has('(') => ["(", ")"],
            true => ["-", ""],
            false if self.has('+') => ["+", ""],
            false if self.has(' ') => [" ", ""],
            false => ["", ""],
        }
    }

    fn write_number(&self, negative: bool, out: &mut String, write_magnitude: impl FnOnce(&mut String)) {
        let (start, [before, after]) = (out.len(), self.signs(negative));
        out.push_str(before);
        write_magnitude(out);
        out.push_str(after);
        if self.has('0') {
            out.insert_str(start + before.len(), &"0".repeat(self.width.saturating_sub(out.len() - start)));
        }
    }

    fn write_fixed(&self, digits: Digits, places: usize, buffer: &mut String, out: &mut String) {
        let (whole, fraction) = digits.rounded(places as i32, HalfUp).split(buffer);
        push_whole(out, whole, 1, if self.has(',') { 3 } else { 0 });
        push_fraction(out, fraction, places);
        out.push_str(if places == 0 && self.has('#') { "." } else { "" });
    }

    fn write_floating(&self, digits: Digits, buffer: &mut String, out: &mut String) {
        let precision = self.precision.unwrap_or(6);
        if self.conversion == 'f' {
            return self.write_fixed(digits, precision, buffer, out);
        }
        let places = if self.conversion == 'g' { precision.saturating_sub(1) } else { precision };
        let digits = digits.rounded(places as i32 - digits.exponent(), HalfUp);
        let exponent = digits.exponent();
        if self.conversion == 'g' && (-4..=places as i32).contains(&exponent) {
            return self.write_fixed(digits, (places as i32 - exponent) as usize, buffer, out);
        }
        self.write_fixed(Digits { scale: digits.scale + exponent, ..digits }, places, buffer, out);
        let _ = write!(out, "e{exponent:+03}");
    }
}
