//! The values and types of literals.

use std::str::FromStr;

use datafusion::common::ScalarValue;
use ferro_functions::{MAX_PRECISION, Result, SparkError, SparkType, Typed};

use super::data_type::{parse_type, too_many_digits};
use super::interval::amounts_of_units;
use super::parse_error;
use crate::tree::Expr;

/// A number with its sign and suffix.
pub fn number(text: &str) -> Result<Expr> {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let (value, data_type) = match text[digits.len()..].to_ascii_uppercase().as_str() {
        "Y" => (scalar::<i8>(digits, |_| true), SparkType::Byte),
        "S" => (scalar::<i16>(digits, |_| true), SparkType::Short),
        "L" => (scalar::<i64>(digits, |_| true), SparkType::Long),
        "F" => (scalar::<f32>(digits, |value| value.is_finite()), SparkType::Float),
        "BD" => return decimal(digits),
        suffix if suffix == "D" || digits.contains(['e', 'E']) => {
            (scalar::<f64>(digits, |value| value.is_finite()), SparkType::Double)
        }
        _ => {
            return digits
                .parse()
                .map(Expr::int)
                .or_else(|_| digits.parse().map(Expr::long))
                .or_else(|_| decimal(digits));
        }
    };
    let out_of_range = || {
        let message = format!("Numeric literal {digits} is outside the valid range for {data_type}.");
        parse_error("INVALID_NUMERIC_LITERAL_RANGE", message)
    };
    Ok(Expr::Literal(value.ok_or_else(out_of_range)?, data_type))
}

fn scalar<T: FromStr + Into<ScalarValue>>(digits: &str, in_range: fn(&T) -> bool) -> Option<ScalarValue> {
    digits.parse().ok().filter(in_range).map(T::into)
}

/// A decimal of the narrowest type that holds all its digits.
pub fn decimal(text: &str) -> Result<Expr> {
    let invalid = || parse_error("INVALID_TYPED_LITERAL", format!("'{text}' is not a decimal number."));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent = i64::from(exponent.parse::<i32>().map_err(|_| invalid())?);
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_start_matches(['+', '-', '0']).len().max(1) as i64;
    let (scale, zeros) = ((fraction.len() as i64 - exponent).max(0), (exponent - fraction.len() as i64).max(0));
    let precision = (significant + zeros).max(scale);
    if precision > i64::from(MAX_PRECISION) {
        return Err(too_many_digits(precision));
    }
    let unscaled = digits.parse::<i128>().map_err(|_| invalid())? * 10_i128.pow(zeros as u32);
    let (precision, scale) = (precision as u8, scale as i8);
    Ok(Expr::Literal(
        ScalarValue::Decimal128(Some(unscaled), precision, scale),
        SparkType::Decimal { precision, scale },
    ))
}

/// A literal of the form `TYPE 'text'`.
pub fn typed(type_name: &str, text: String) -> Result<Expr> {
    let data_type = match type_name.to_ascii_uppercase().as_str() {
        "X" => return binary(&text),
        "INTERVAL" => return amounts_of_units(&text),
        "DATE" => SparkType::Date,
        "TIMESTAMP" | "TIMESTAMP_LTZ" => SparkType::Timestamp,
        "TIMESTAMP_NTZ" => SparkType::TimestampNtz,
        "TIME" => return Err(ferro_functions::time_type_is_off()),
        name if name.starts_with("INTERVAL ") => parse_type(name)?,
        name => {
            let supported = "DATE, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP, INTERVAL and X";
            let message =
                format!("Literals of the type \"{name}\" are not supported. Supported types are {supported}.");
            return Err(parse_error("UNSUPPORTED_TYPED_LITERAL", message));
        }
    };
    Ok(Expr::TypedLiteral(text, data_type))
}

pub fn invalid_typed_literal(type_name: &str, text: &str) -> SparkError {
    parse_error(
        "INVALID_TYPED_LITERAL",
        format!("The value of the typed literal \"{type_name}\" is invalid: '{text}'."),
    )
}

fn binary(text: &str) -> Result<Expr> {
    let padding = if text.len().is_multiple_of(2) { "" } else { "0" };
    let bytes = hex::decode(format!("{padding}{text}")).map_err(|_| invalid_typed_literal("X", text))?;
    Ok(Expr::Literal(ScalarValue::Binary(Some(bytes)), SparkType::Binary))
}

/// The value of what stands between two `quote`s.
pub fn unescape(text: &str, quote: char) -> String {
    // `\u` escapes are UTF-16 units, of which two may make one character.
    let mut units = Vec::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(mut c) = chars.next() {
        if c == quote {
            chars.next();
        } else if c == '\\' {
            if let Some((code, rest)) = numeric_escape(chars.as_str()) {
                chars = rest.chars();
                match char::from_u32(code) {
                    Some(decoded) => units.extend_from_slice(decoded.encode_utf16(&mut [0; 2])),
                    None => units.push(code as u16),
                }
                continue;
            }
            c = match chars.next().unwrap_or(c) {
                '0' => '\0',
                'b' => '\x08',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'Z' => '\x1a',
                // These keep their backslash, for LIKE.
                wildcard @ ('%' | '_') => {
                    units.push(u16::from(b'\\'));
                    wildcard
                }
                other => other,
            };
        }
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
    char::decode_utf16(units).map(|c| c.unwrap_or('?')).collect()
}

/// The code of an escape that is spelled in digits, and what follows it.
fn numeric_escape(text: &str) -> Option<(u32, &str)> {
    let (digits, radix) = match text.as_bytes().first()? {
        b'u' => (1..5, 16),
        b'U' => (1..9, 16),
        b'0' | b'1' => (0..3, 8),
        _ => return None,
    };
    let code = text.get(digits.clone()).filter(|code| code.chars().all(|c| c.is_digit(radix)))?;
    Some((u32::from_str_radix(code, radix).ok()?, &text[digits.end..]))
}

pub fn string_literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

/// A constant as SQL, with what tells its type.
pub fn spelled(constant: &Typed) -> String {
    let text = &constant.name;
    match &constant.data_type {
        given if matches!(constant.constant(), Ok(Some(value)) if value.is_null()) => {
            format!("CAST(NULL AS {})", given.sql())
        }
        SparkType::String => string_literal(text),
        SparkType::Byte => format!("{text}Y"),
        SparkType::Short => format!("{text}S"),
        SparkType::Long => format!("{text}L"),
        SparkType::Float => format!("CAST('{text}' AS FLOAT)"),
        SparkType::Double => format!("{text}D"),
        SparkType::Decimal { .. } => format!("{text}BD"),
        _ => text.clone(),
    }
}
