//! Splits JSON text into tokens, as leniently as its options say.

use super::{Tape, Token};
use crate::Result;
use crate::formats::Options;

/// Spark's parser refuses deeper documents too.
const MAX_DEPTH: usize = 1000;

/// What is allowed beyond standard JSON.
#[derive(Clone, Copy, Default)]
pub struct Syntax {
    comments: bool,
    unquoted_names: bool,
    single_quotes: bool,
    leading_zeros: bool,
    non_numbers: bool,
    any_escape: bool,
    control_characters: bool,
}

impl Syntax {
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Self {
            comments: options.flag("allowComments", false)?,
            unquoted_names: options.flag("allowUnquotedFieldNames", false)?,
            single_quotes: options.flag("allowSingleQuotes", true)?,
            leading_zeros: options.flag("allowNumericLeadingZeros", false)?,
            non_numbers: options.flag("allowNonNumericNumbers", true)?,
            any_escape: options.flag("allowBackslashEscapingAnyCharacter", false)?,
            control_characters: options.flag("allowUnquotedControlChars", false)?,
        })
    }

    /// The syntax of the functions that take no options.
    pub fn of_paths() -> Self {
        Self { single_quotes: true, control_characters: true, ..Self::default() }
    }

    /// Whether `text` has no token at all.
    pub fn is_blank(self, text: &str) -> bool {
        let mut scanner = Scanner { text, at: 0, syntax: self, tokens: &mut Vec::new() };
        scanner.peek().is_none()
    }

    /// Adds the first value in `text` to the tape, and gives its position. What follows it is ignored.
    pub fn scan<'a>(self, text: &'a str, tape: &mut Tape<'a>) -> Option<usize> {
        let start = tape.tokens.len();
        let is_sound = Scanner { text, at: 0, syntax: self, tokens: &mut tape.tokens }.value(0).is_some();
        if !is_sound {
            tape.tokens.truncate(start);
        }
        is_sound.then_some(start)
    }
}

struct Scanner<'a, 't> {
    text: &'a str,
    at: usize,
    syntax: Syntax,
    tokens: &'t mut Vec<Token<'a>>,
}

impl<'a> Scanner<'a, '_> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next byte that is no blank and in no comment.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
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

    fn skip(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| test(byte)).count();
        &self.text[start..self.at]
    }

    fn value(&mut self, depth: usize) -> Option<()> {
        let token = match self.peek()? {
            opening @ (b'{' | b'[') => return self.container(opening == b'{', depth + 1),
            b'"' | b'\'' => self.string()?,
            _ => self.word(depth)?,
        };
        self.tokens.push(token);
        Some(())
    }

    fn container(&mut self, is_object: bool, depth: usize) -> Option<()> {
        let (start, closing) = (self.tokens.len(), if is_object { b'}' } else { b']' });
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
        let end = self.tokens.len();
        self.tokens[start] = if is_object { Token::Object { end } } else { Token::Array { end } };
        (depth <= MAX_DEPTH).then_some(())
    }

    fn name(&mut self) -> Option<Token<'a>> {
        if matches!(self.peek()?, b'"' | b'\'') {
            return self.string();
        }
        let raw =
            self.take_while(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_$@#*+-".contains(&byte));
        (self.syntax.unquoted_names && !raw.is_empty()).then_some(Token::Text { raw, has_escapes: false })
    }

    fn string(&mut self) -> Option<Token<'a>> {
        let quote = *self.rest().first().filter(|&&quote| quote == b'"' || self.syntax.single_quotes)?;
        self.at += 1;
        let (start, mut has_escapes) = (self.at, false);
        loop {
            self.at += self.rest().iter().position(|&byte| byte == quote || byte == b'\\' || byte < b' ')?;
            has_escapes |= self.rest()[0] == b'\\';
            self.at += match self.rest() {
                [b'\\', b'u', digits @ ..] => digits.get(..4)?.iter().all(u8::is_ascii_hexdigit).then_some(6)?,
                [b'\\', b'\'', ..] if self.syntax.single_quotes => 2,
                [b'\\', escaped, ..] if self.syntax.any_escape || b"\"\\/bfnrt".contains(escaped) => 2,
                [control, ..] if *control < b' ' && self.syntax.control_characters => 1,
                [closing, ..] if *closing == quote => break,
                _ => return None,
            };
        }
        self.at += 1;
        Some(Token::Text { raw: &self.text[start..self.at - 1], has_escapes })
    }

    /// A number or a keyword.
    fn word(&mut self, depth: usize) -> Option<Token<'a>> {
        let word = self.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'));
        Some(match word {
            "true" | "false" => Token::Boolean(word == "true"),
            "null" => Token::Null,
            "NaN" | "Infinity" | "+Infinity" | "-Infinity" | "+INF" | "-INF" if self.syntax.non_numbers => {
                Token::Fraction(word)
            }
            _ if depth == 0 && self.rest().first().is_some_and(|next| !next.is_ascii_whitespace()) => return None,
            _ => self.number(word)?,
        })
    }

    fn number(&self, word: &'a str) -> Option<Token<'a>> {
        let after_digits = |text: &'a str| {
            let count = text.bytes().take_while(u8::is_ascii_digit).count();
            (count > 0).then(|| &text[count..])
        };
        let unsigned = word.strip_prefix('-').unwrap_or(word);
        let rest = after_digits(unsigned)?;
        if unsigned.starts_with('0') && unsigned.len() - rest.len() > 1 && !self.syntax.leading_zeros {
            return None;
        }
        if rest.is_empty() {
            return Some(Token::Integer(word));
        }
        let rest = rest.strip_prefix('.').map_or(Some(rest), after_digits)?;
        let exponent = rest.strip_prefix(['e', 'E']).map(|signed| signed.strip_prefix(['+', '-']).unwrap_or(signed));
        exponent.map_or(Some(rest), after_digits)?.is_empty().then_some(Token::Fraction(word))
    }
}
