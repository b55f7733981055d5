//! The tokens of JSON documents, in one flat list.

use std::borrow::Cow;
use std::fmt::Write;

use crate::SparkType;
use crate::casts::format_floating;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// Names and values follow in turn, up to the position `end`. `raw` is the text of it all.
    Object {
        end: u32,
        raw: &'a str,
    },
    Array {
        end: u32,
        raw: &'a str,
    },
    /// What stands between the quotes.
    Text {
        raw: &'a str,
        has_escapes: bool,
    },
    Integer(&'a str),
    /// Also `NaN` and the infinities.
    Fraction(&'a str),
    Boolean(bool),
    Null,
}

impl<'a> Token<'a> {
    /// The text that a number, an object or an array was read from.
    pub(super) fn spelling(self) -> Option<&'a str> {
        match self {
            Self::Object { raw, .. } | Self::Array { raw, .. } | Self::Integer(raw) | Self::Fraction(raw) => Some(raw),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Tape<'a> {
    pub(super) tokens: Vec<Token<'a>>,
}

impl<'a> Tape<'a> {
    pub fn clear(&mut self) {
        self.tokens.clear();
    }

    #[inline]
    pub fn token(&self, at: usize) -> Token<'a> {
        self.tokens[at]
    }

    /// The position after the value at `at`.
    fn after(&self, at: usize) -> usize {
        match self.tokens[at] {
            Token::Object { end, .. } | Token::Array { end, .. } => end as usize,
            _ => at + 1,
        }
    }

    /// The positions of an array's elements, or of an object's names and values.
    pub fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        let end = self.after(at);
        let inside = move |next: usize| (next < end).then_some(next);
        std::iter::successors(inside(at + 1), move |&child| inside(self.after(child)))
    }

    /// An object's names, and the positions of their values.
    pub fn members(&self, at: usize) -> impl Iterator<Item = (Cow<'a, str>, usize)> {
        self.children(at).step_by(2).map(|name| (self.text(name), name + 1))
    }

    /// A string's characters, or any other value as JSON.
    #[inline]
    pub fn text(&self, at: usize) -> Cow<'a, str> {
        match self.tokens[at] {
            Token::Text { raw, has_escapes: false } => raw.into(),
            Token::Text { raw, .. } => unescape(raw).into(),
            _ => {
                let mut json = String::new();
                self.copy(at, &mut json);
                escape_pairs(&mut json, 0);
                json.into()
            }
        }
    }

    /// Writes a value with no blanks, and its numbers as Java prints them.
    pub fn copy(&self, at: usize, out: &mut String) {
        match self.tokens[at] {
            container @ (Token::Object { .. } | Token::Array { .. }) => {
                let is_object = matches!(container, Token::Object { .. });
                out.push(if is_object { '{' } else { '[' });
                for (index, child) in self.children(at).enumerate() {
                    if index > 0 {
                        out.push(if is_object && index % 2 == 1 { ':' } else { ',' });
                    }
                    self.copy(child, out);
                }
                out.push(if is_object { '}' } else { ']' });
            }
            Token::Text { .. } => quote(&self.text(at), out),
            Token::Integer(number) => match number.trim_start_matches(['-', '0']) {
                "" => out.push('0'),
                digits => out.extend([if number.starts_with('-') { "-" } else { "" }, digits]),
            },
            Token::Fraction(number) => {
                let value = number.parse().unwrap_or(f64::NAN);
                let text = format_floating(value, &SparkType::Double);
                if value.is_finite() { out.push_str(&text) } else { quote(&text, out) }
            }
            Token::Boolean(value) => out.push_str(if value { "true" } else { "false" }),
            Token::Null => out.push_str("null"),
        }
    }
}

const ESCAPES: [(char, char); 5] = [('b', '\x08'), ('f', '\x0c'), ('n', '\n'), ('r', '\r'), ('t', '\t')];

/// The scanner has checked the escapes. Half of a surrogate pair becomes `?`, as it does in Spark.
pub(super) fn unescape(raw: &str) -> String {
    let (mut text, mut rest) = (String::with_capacity(raw.len()), raw);
    while let Some(start) = rest.find('\\') {
        text.push_str(&rest[..start]);
        rest = &rest[start..];
        let before = rest.len();
        let units = std::iter::from_fn(|| {
            let unit = u16::from_str_radix(rest.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
            rest = &rest[6..];
            Some(unit)
        });
        text.extend(char::decode_utf16(units).map(|decoded| decoded.unwrap_or('?')));
        if rest.len() == before {
            let mut after = rest[1..].chars();
            text.extend(after.next().map(|c| ESCAPES.iter().find(|escape| escape.0 == c).map_or(c, |escape| escape.1)));
            rest = after.as_str();
        }
    }
    text + rest
}

/// Writes `text` as a JSON string.
pub(crate) fn quote(mut text: &str, out: &mut String) {
    out.push('"');
    while let Some(at) = text.bytes().position(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        let special = char::from(text.as_bytes()[at]);
        out.extend([&text[..at], "\\"]);
        match ESCAPES.iter().find(|escape| escape.1 == special) {
            Some(&(letter, _)) => out.push(letter),
            None if special < ' ' => _ = write!(out, "u{:04X}", special as u8),
            None => out.push(special),
        }
        text = &text[at + 1..];
    }
    out.extend([text, "\""]);
}

/// Where Spark copies JSON as bytes, it escapes each character that takes two UTF-16 units. This does so from `start`.
pub(super) fn escape_pairs(json: &mut String, start: usize) {
    if json[start..].is_ascii() {
        return;
    }
    for c in json.split_off(start).chars() {
        match *c.encode_utf16(&mut [0; 2]) {
            [high, low] => _ = write!(json, "\\u{high:04X}\\u{low:04X}"),
            _ => json.push(c),
        }
    }
}
