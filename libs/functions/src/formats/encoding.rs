//! The character sets of files, where bytes that spell nothing become U+FFFD.

use super::{Charset, Options};
use crate::Result;

impl Charset {
    /// The one that the options name.
    pub fn of(options: &Options) -> Result<Option<Self>> {
        options.get("encoding").or(options.get("charset")).map(Self::named).transpose()
    }

    /// JSON starts with an ASCII character, so its first bytes tell.
    pub fn of_json(bytes: &[u8]) -> Self {
        match bytes {
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] | [0, 0, 0, _, ..] => Self::Utf32,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, ..] => Self::Utf16,
            [_, 0, ..] => Self::Utf16LittleEndian,
            _ => Self::Utf8,
        }
    }

    /// Whether a byte that looks like a line break may be part of another character.
    pub fn is_wide(self) -> bool {
        !matches!(self, Self::Utf8 | Self::Bytes(_))
    }

    pub fn decode_lossy(self, bytes: &[u8], out: &mut String) {
        match (self, bytes) {
            (Self::Utf8, _) => out.push_str(&String::from_utf8_lossy(bytes)),
            (Self::Bytes(last), _) => {
                out.extend(bytes.iter().map(|&byte| or_mark((byte <= last).then(|| byte.into()))))
            }
            (Self::Utf16, [0xff, 0xfe, rest @ ..]) | (Self::Utf16LittleEndian, rest) => {
                utf16(rest, u16::from_le_bytes, out);
            }
            (Self::Utf16, [0xfe, 0xff, rest @ ..]) | (Self::Utf16 | Self::Utf16BigEndian, rest) => {
                utf16(rest, u16::from_be_bytes, out);
            }
            (Self::Utf32, [0xff, 0xfe, 0, 0, rest @ ..]) => utf32(rest, u32::from_le_bytes, out),
            (Self::Utf32, [0, 0, 0xfe, 0xff, rest @ ..] | rest) => utf32(rest, u32::from_be_bytes, out),
        }
    }
}

fn or_mark(character: Option<char>) -> char {
    character.unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn utf16(bytes: &[u8], read: fn([u8; 2]) -> u16, out: &mut String) {
    let (units, rest) = bytes.as_chunks();
    out.extend(char::decode_utf16(units.iter().copied().map(read)).map(|unit| or_mark(unit.ok())));
    out.extend(rest.first().map(|_| or_mark(None)));
}

fn utf32(bytes: &[u8], read: fn([u8; 4]) -> u32, out: &mut String) {
    let (units, rest) = bytes.as_chunks();
    out.extend(units.iter().map(|&unit| or_mark(char::from_u32(read(unit)))));
    out.extend(rest.first().map(|_| or_mark(None)));
}
