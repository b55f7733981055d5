//! The character sets of `encode` and `decode`.

use crate::{ErrorKind, Result, SparkError};

#[derive(Clone, Copy, PartialEq)]
pub enum Charset {
    Utf8,
    /// One byte for each character, up to this one.
    Bytes(u8),
    /// Written big-endian after a byte order mark, and read as the mark says.
    Utf16,
    Utf16BigEndian,
    Utf16LittleEndian,
    Utf32,
}

use Charset::*;

impl Charset {
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "utf-8" => Utf8,
            "us-ascii" => Bytes(0x7f),
            "iso-8859-1" => Bytes(0xff),
            "utf-16" => Utf16,
            "utf-16be" => Utf16BigEndian,
            "utf-16le" => Utf16LittleEndian,
            "utf-32" => Utf32,
            _ => {
                let message = format!(
                    "Expects iso-8859-1, us-ascii, utf-16, utf-16be, utf-16le, utf-32 or utf-8, but got {name}."
                );
                return Err(SparkError::new(ErrorKind::IllegalArgument, "INVALID_PARAMETER_VALUE.CHARSET", message));
            }
        })
    }

    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let mark = (self == Utf16 && !text.is_empty()).then_some(0xfeff);
        match self {
            Utf8 => Some(text.into()),
            Bytes(last) => text.chars().map(|c| u8::try_from(c).ok().filter(|&byte| byte <= last)).collect(),
            Utf16 | Utf16BigEndian => {
                Some(mark.into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes).collect())
            }
            Utf16LittleEndian => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            Utf32 => Some(text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect()),
        }
    }

    pub fn decode(self, bytes: &[u8], out: &mut String) -> Option<()> {
        match (self, bytes) {
            (Utf8, _) => str::from_utf8(bytes).ok().map(|text| out.push_str(text)),
            (Bytes(last), _) => bytes.iter().try_for_each(|&byte| (byte <= last).then(|| out.push(byte.into()))),
            (Utf16, [0xff, 0xfe, rest @ ..]) | (Utf16LittleEndian, rest) => utf16(rest, u16::from_le_bytes, out),
            (Utf16, [0xfe, 0xff, rest @ ..]) | (Utf16 | Utf16BigEndian, rest) => utf16(rest, u16::from_be_bytes, out),
            (Utf32, [0xff, 0xfe, 0, 0, rest @ ..]) => utf32(rest, u32::from_le_bytes, out),
            (Utf32, [0, 0, 0xfe, 0xff, rest @ ..] | rest) => utf32(rest, u32::from_be_bytes, out),
        }
    }
}

fn utf16(bytes: &[u8], read: fn([u8; 2]) -> u16, out: &mut String) -> Option<()> {
    let (units, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(units.iter().copied().map(read)).try_for_each(|c| c.ok().map(|c| out.push(c)))
}

fn utf32(bytes: &[u8], read: fn([u8; 4]) -> u32, out: &mut String) -> Option<()> {
    let (units, []) = bytes.as_chunks() else { return None };
    units.iter().try_for_each(|&unit| char::from_u32(read(unit)).map(|c| out.push(c)))
}
