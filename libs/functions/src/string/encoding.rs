//! Between text and bytes: hexadecimal, Base64 and character sets.

use std::fmt::Write;

use arrow::array::ArrayRef;
use base64::Engine;
use base64::alphabet::STANDARD as ALPHABET;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::charset::Charset;
use crate::SparkType::{self, Binary, Boolean};
use crate::kernel::{Batch, Compiled, Nulls};
use crate::table::param::{BINARY, LONG, STRING};
use crate::table::{Call, Function, VARIADIC, custom, internal, scalar};
use crate::{ErrorKind, Result, SparkError, Typed};

pub(crate) const LOWER_DIGITS: &[u8; 16] = b"0123456789abcdef";
pub(super) const UPPER_DIGITS: &[u8; 16] = b"0123456789ABCDEF";
/// MIME's lines are 76 characters long.
const BYTES_PER_LINE: usize = 57;
const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &ALPHABET,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(super) fn functions() -> Vec<Function> {
    let checking = |name, run| custom(name, 1..=1, resolve_check).kernel(run).nulls(Nulls::Adds);
    vec![
        custom("hex", 1..=1, |call| {
            let is_number = call.types[0].is_numeric() || call.types[0] == SparkType::Null;
            let value = call.take([if is_number {
                LONG
            } else if call.types[0] == Binary || crate::casts::original_bytes(&call.args[0]).is_some() {
                BINARY
            } else {
                STRING
            }])?;
            call.apply(value, SparkType::String)
        })
        .kernel(|b| match b.arg_type(0) {
            SparkType::Long => b.map_text(|n: i64, out| write!(out, "{n:X}").ok()),
            Binary => b.map_text(|bytes: &[u8], out| push_hex(bytes, UPPER_DIGITS, out)),
            _ => b.map_text(|text: &str, out| push_hex(text.as_bytes(), UPPER_DIGITS, out)),
        }),
        scalar("unhex", [STRING], Binary, |b| b.map(unhex)).nulls(Nulls::Adds),
        scalar("base64", [BINARY], SparkType::String, |b| {
            b.map_text(|bytes: &[u8], out| {
                for line in bytes.chunks(BYTES_PER_LINE) {
                    out.push_str(if out.is_empty() { "" } else { "\r\n" });
                    STANDARD.encode_string(line, out);
                }
            })
        }),
        scalar("unbase64", [STRING], Binary, |b| {
            let malformed = || SparkError::plain(ErrorKind::IllegalArgument, "The input has a wrong Base64 ending.");
            b.map(|text: &str| unbase64(text, |_| true).ok_or_else(malformed))
        }),
        custom("to_binary", 1..=2, to_binary).aliases(&["try_to_binary"]),
        internal("from_hex", |b| strictly(b, "HEX", unhex)).nulls(Nulls::Adds),
        internal("from_base64", |b| strictly(b, "BASE64", strict_unbase64)),
        scalar("encode", [STRING, STRING], Binary, |b| {
            let mut charsets = Compiled::by(Charset::named);
            b.map(|(text, name): (&str, &str)| charsets.get(name)?.encode(text).ok_or_else(|| miscoded("encode", name)))
        })
        .nulls(Nulls::Adds),
        custom("decode", 2..=VARIADIC, |call| match call.args.len() {
            2 => call.take([BINARY, STRING]).and_then(|args| call.apply(args, SparkType::String)),
            _ => look_up(call),
        })
        .kernel(|b| {
            let mut charsets = Compiled::by(Charset::named);
            b.map_text(|(bytes, name): (&[u8], &str), out| {
                charsets.get(name)?.decode(bytes, out).ok_or_else(|| miscoded("decode", name))
            })
        })
        .nulls(Nulls::Adds),
        checking("is_valid_utf8", |b| b.map(|bytes: &[u8]| str::from_utf8(bytes).is_ok())),
        checking("make_valid_utf8", |b| b.map(String::from_utf8_lossy)),
        checking("validate_utf8", |b| {
            let invalid = || SparkError::new(ErrorKind::IllegalArgument, "INVALID_UTF8_STRING", "Invalid UTF8 bytes.");
            b.map(|bytes: &[u8]| b.or_always_fail(str::from_utf8(bytes).ok(), invalid))
        })
        .aliases(&["try_validate_utf8"]),
    ]
}

/// Bytes are checked as they are, since a cast to a string would mend them.
fn resolve_check(call: &mut Call) -> Result<Typed> {
    let [value] = call.take([if call.types[0] == Binary { BINARY } else { STRING }])?;
    let result = if call.spelling == "is_valid_utf8" { Boolean } else { SparkType::String };
    call.apply([call.coerce(value, &Binary)?], result)
}

#[inline]
pub(crate) fn push_hex(bytes: &[u8], digits: &[u8; 16], out: &mut String) {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    out.extend(nibbles.map(|nibble| char::from(digits[usize::from(nibble)] & 0x7f)));
}

/// An odd first digit is a byte of its own.
pub(super) fn unhex(text: &str) -> Option<Vec<u8>> {
    let byte =
        |pair: &[u8]| pair.iter().try_fold(0, |byte, &digit| Some(byte << 4 | char::from(digit).to_digit(16)? as u8));
    text.as_bytes().rchunks(2).rev().map(byte).collect()
}

/// Padding may be left out, but not cut short. `ignores` says which bytes outside the alphabet are skipped.
fn unbase64(text: &str, ignores: fn(u8) -> bool) -> Option<Vec<u8>> {
    let decode =
        |text: &[u8]| LENIENT.decode(text).ok().filter(|_| !text.ends_with(b"=") || text.len().is_multiple_of(4));
    let kept = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte) || !ignores(*byte);
    decode(text.as_bytes()).or_else(|| decode(&text.bytes().filter(kept).collect::<Vec<_>>()))
}

/// Only blanks are skipped, and only before the padding.
fn strict_unbase64(text: &str) -> Option<Vec<u8>> {
    let is_padded_well = text.split_once('=').is_none_or(|(_, padding)| matches!(padding, "" | "="));
    unbase64(text, |byte| byte.is_ascii_whitespace()).filter(|_| is_padded_well)
}

fn strictly(b: &Batch, format: &str, decode: fn(&str) -> Option<Vec<u8>>) -> Result<ArrayRef> {
    b.map(|text: &str| {
        b.or_always_fail(decode(text), || {
            let message =
                format!("The value '{text}' ('{format}') cannot be converted to \"BINARY\": it is malformed.");
            SparkError::new(ErrorKind::IllegalArgument, "CONVERSION_INVALID_INPUT", message)
        })
    })
}

fn to_binary(call: &mut Call) -> Result<Typed> {
    call.args.resize(2, "hex".into());
    let [text, format] = call.take([STRING, STRING])?;
    call.require_constant(&format, "fmt")?;
    match format.constant_string()?.map(|format| format.to_ascii_lowercase()).as_deref() {
        Some("hex") => call.apply_kernel("from_hex", [text], Binary),
        Some("base64") => call.apply_kernel("from_base64", [text], Binary),
        Some("utf-8" | "utf8") => Ok(call.coerce(text, &Binary)?.with_nullable(true)),
        Some(_) if call.spelling == "to_binary" => {
            Err(call.mismatch("INVALID_ARG_VALUE", "The fmt value must be 'hex', 'utf-8', 'utf8' or 'base64'"))
        }
        _ => Ok(Typed::null(Binary)),
    }
}

/// `decode(value, key, result, ..., default)`, in which a null key matches a null value.
fn look_up(call: &mut Call) -> Result<Typed> {
    let args = std::mem::take(&mut call.args);
    let (pairs, default) = args[1..].as_chunks::<2>();
    let mut branches = Vec::new();
    for [key, result] in pairs {
        branches.extend([call.delegate("<=>", [args[0].clone(), key.clone()])?, result.clone()]);
    }
    branches.push(default.first().cloned().unwrap_or_else(|| Typed::null(SparkType::String)));
    call.delegate("when", branches)
}

fn miscoded(function: &str, charset: &str) -> SparkError {
    let message = format!("Invalid value found when performing `{function}` with {charset}.");
    SparkError::new(ErrorKind::Runtime, "MALFORMED_CHARACTER_CODING", message)
}
