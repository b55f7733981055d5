//! Splits JSON text into tokens.

use std::borrow::Cow;

use super::members::Members;
use super::tape::unescape;
use super::{Syntax, Token};
use crate::formats::find;

/// Spark's parser refuses deeper documents too.
pub(super) const MAX_DEPTH: usize = 1000;

pub(super) struct Scanner<'a, 't> {
    pub text: &'a str,
    pub at: usize,
    pub syntax: Syntax,
    pub tokens: &'t mut Vec<Token<'a>>,
}

impl<'a> Scanner<'a, '_> {
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next byte that is no blank and in no comment.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        match self.rest() {
            &[byte, ..] if byte > b' ' && byte != b'/' => Some(byte),
            _ => self.peek_past_blanks(),
        }
    }

    fn peek_past_blanks(&mut self) -> Option<u8> {
        loop {
            self.at += match self.rest() {
                [b' ' | b'\t' | b'\n' | b'\r', ..] => 1,
                line @ [b'/', b'/', ..] if self.syntax.comments => {
                    line.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(line.len())
                }
                [b'/', b'*', inside @ ..] if self.syntax.comments => {
                    match inside.windows(2).position(|end| end == b"*/") {
                        Some(length) => length + 4,
                        None => return Some(b'/'),
                    }
                }
                rest => return rest.first().copied(),
            };
        }
    }

    #[inline]
    pub fn skip(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| test(byte)).count();
        &self.text[start..self.at]
    }

    #[inline]
    pub fn value(&mut self, depth: usize) -> Option<()> {
        let token = match self.peek()? {
            opening @ (b'{' | b'[') => return self.container(opening == b'{', depth + 1),
            b'"' | b'\'' => self.string()?,
            _ => self.word(depth)?,
        };
        self.tokens.push(token);
        Some(())
    }

    /// An object whose members are sorted into `members` as they come.
    pub fn row(&mut self, members: &mut Members<'a>) -> Option<()> {
        self.skip(b'{').then_some(())?;
        let (mut goes_on, mut nth) = (!self.skip(b'}'), 0);
        while goes_on {
            self.peek()?;
            let lead = self.at;
            let field = if let Some((length, field)) = members.recall(nth, self.rest()) {
                self.at += length;
                field
            } else {
                let Token::Text { raw, has_escapes } = self.name()? else { return None };
                self.skip(b':').then_some(())?;
                let name = if has_escapes { Cow::from(unescape(raw)) } else { raw.into() };
                members.learn(nth, &self.text[lead..self.at], &name)
            };
            let start = self.tokens.len();
            self.value(1)?;
            match field {
                Some(field) => members.set(field, start),
                None => self.tokens.truncate(start),
            }
            (goes_on, nth) = (self.skip(b','), nth + 1);
            (goes_on || self.skip(b'}')).then_some(())?;
        }
        Some(())
    }

    fn container(&mut self, is_object: bool, depth: usize) -> Option<()> {
        let (start, opening, closing) = (self.tokens.len(), self.at, if is_object { b'}' } else { b']' });
        self.tokens.push(Token::Null);
        self.at += 1;
        let mut goes_on = !self.skip(closing);
        while goes_on && depth <= MAX_DEPTH {
            if is_object {
                let name = self.name()?;
                self.tokens.push(name);
                self.skip(b':').then_some(())?;
            }
            self.value(depth)?;
            goes_on = self.skip(b',');
            (goes_on || self.skip(closing)).then_some(())?;
        }
        let (end, raw) = (u32::try_from(self.tokens.len()).ok()?, &self.text[opening..self.at]);
        self.tokens[start] = if is_object { Token::Object { end, raw } } else { Token::Array { end, raw } };
        (depth <= MAX_DEPTH).then_some(())
    }

    pub fn name(&mut self) -> Option<Token<'a>> {
        if matches!(self.peek()?, b'"' | b'\'') {
            return self.string();
        }
        let raw =
            self.take_while(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_$@#*+-".contains(&byte));
        (self.syntax.unquoted_names && !raw.is_empty()).then_some(Token::Text { raw, has_escapes: false })
    }

    #[inline]
    pub fn string(&mut self) -> Option<Token<'a>> {
        let quote = *self.rest().first().filter(|&&quote| quote == b'"' || self.syntax.single_quotes)?;
        self.at += 1;
        let (start, mut has_escapes) = (self.at, false);
        loop {
            let marks = |word| find::equal(word, quote) | find::equal(word, b'\\') | find::below(word, b' ');
            self.at += find::first(self.rest(), marks)?;
            has_escapes |= self.rest()[0] == b'\\';
            self.at += match self.rest() {
                [closing, ..] if *closing == quote => break,
                [b'\\', b'u', digits @ ..] => digits.get(..4)?.iter().all(u8::is_ascii_hexdigit).then_some(6)?,
                [b'\\', b'\'', ..] if self.syntax.single_quotes => 2,
                [b'\\', escaped, ..] if self.syntax.any_escape || b"\"\\/bfnrt".contains(escaped) => 2,
                [control, ..] if *control < b' ' && self.syntax.control_characters => 1,
                _ => return None,
            };
        }
        self.at += 1;
        Some(Token::Text { raw: &self.text[start..self.at - 1], has_escapes })
    }

    /// A number or a keyword.
    #[inline]
    fn word(&mut self, depth: usize) -> Option<Token<'a>> {
        let start = self.at;
        if let Some(number) = self.number() {
            return (depth > 0 || self.rest().first().is_none_or(u8::is_ascii_whitespace)).then_some(number);
        }
        self.at = start;
        match self.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.')) {
            word @ ("true" | "false") => Some(Token::Boolean(word == "true")),
            "null" => Some(Token::Null),
            word @ ("NaN" | "Infinity" | "+Infinity" | "-Infinity" | "+INF" | "-INF") if self.syntax.non_numbers => {
                Some(Token::Fraction(word))
            }
            _ => None,
        }
    }

    #[inline]
    pub fn number(&mut self) -> Option<Token<'a>> {
        let start = self.at;
        self.take_one(b"-");
        if matches!(self.rest(), [b'0', b'0'..=b'9', ..]) && !self.syntax.leading_zeros {
            return None;
        }
        self.digits()?;
        let whole = self.at;
        if self.take_one(b".") {
            self.digits()?;
        }
        if self.take_one(b"eE") {
            self.take_one(b"+-");
            self.digits()?;
        }
        let number = &self.text[start..self.at];
        Some(if self.at == whole { Token::Integer(number) } else { Token::Fraction(number) })
    }

    #[inline]
    fn take_one<const N: usize>(&mut self, any_of: &[u8; N]) -> bool {
        let found = self.rest().first().is_some_and(|next| any_of.iter().any(|byte| byte == next));
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn digits(&mut self) -> Option<()> {
        (!self.take_while(|byte| byte.is_ascii_digit()).is_empty()).then_some(())
    }
}
