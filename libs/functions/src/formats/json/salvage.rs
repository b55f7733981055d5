//! What Spark keeps of JSON with a syntax error.
//!
//! Its reader drops a field whose value fails, and goes on from wherever its parser stopped. So an error inside a nested
//! value costs only that value if the text after it happens to fit, and the whole record if not.

use super::scan::Scanner;
use super::tape::unescape;
use super::{Syntax, Tape, Token};
use crate::{SparkType, StructField};

#[derive(Clone, Copy, PartialEq)]
enum Event<'a> {
    /// A bracket or a brace, and where it is.
    Open(u8, usize),
    Close(u8),
    Name,
    Scalar(Token<'a>),
    /// The text has ended, or a name got no value.
    Nothing,
}

struct Level<'a> {
    closing: u8,
    has_entries: bool,
    name: Option<Token<'a>>,
}

/// `None` is an error, after which it can go on.
struct Parser<'a, 't> {
    scanner: Scanner<'a, 't>,
    levels: Vec<Level<'a>>,
    current: Event<'a>,
    /// The value that follows the current name.
    pending: Event<'a>,
    /// Spark's parser of bytes, unlike that of strings, loses the character after a word that it does not know.
    reads_bytes: bool,
}

impl Syntax {
    /// Adds what can be kept of `text` to the tape, and gives its position.
    pub(super) fn salvage<'a>(
        self,
        text: &'a str,
        to: &SparkType,
        reads_bytes: bool,
        tape: &mut Tape<'a>,
    ) -> Option<usize> {
        let start = tape.tokens.len();
        let scanner = Scanner { text, at: 0, syntax: self, tokens: &mut tape.tokens };
        let mut parser =
            Parser { scanner, levels: Vec::new(), current: Event::Nothing, pending: Event::Nothing, reads_bytes };
        parser.next().filter(|event| matches!(event, Event::Open(..)))?;
        parser.value(to).map(|()| start)
    }
}

impl<'a> Parser<'a, '_> {
    /// Puts the current value on the tape, or nothing.
    fn value(&mut self, to: &SparkType) -> Option<()> {
        let start = self.scanner.tokens.len();
        let outcome = match (self.current, to) {
            (Event::Name, _) => self.next().and_then(|_| self.value(to)),
            (Event::Scalar(token), _) => {
                self.scanner.tokens.push(token);
                Some(())
            }
            (Event::Open(b'{', _), SparkType::Struct(fields)) => self.container(b'}', |parser| parser.field(fields)),
            (Event::Open(b'[', _), SparkType::Array { element, .. }) => {
                self.container(b']', |parser| parser.value(element))
            }
            (Event::Open(b'{', _), SparkType::Map { value, .. }) => {
                let mut is_whole = true;
                let entries = self.container(b'}', |parser| parser.member(value).map(|is_kept| is_whole &= is_kept));
                entries.filter(|()| is_whole)
            }
            (Event::Open(_, at), SparkType::String | SparkType::Variant) => self.skip_children().and_then(|()| {
                let Scanner { text, syntax, .. } = self.scanner;
                Scanner { text, at, syntax, tokens: self.scanner.tokens }.value(1)
            }),
            _ => None,
        };
        if outcome.is_none() {
            self.scanner.tokens.truncate(start);
        }
        outcome
    }

    fn container(&mut self, closing: u8, mut entry: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        let start = self.scanner.tokens.len();
        self.scanner.tokens.push(Token::Null);
        while ![Event::Close(closing), Event::Nothing].contains(&self.next()?) {
            entry(self)?;
        }
        let (end, raw) = (u32::try_from(self.scanner.tokens.len()).ok()?, "");
        self.scanner.tokens[start] =
            if closing == b'}' { Token::Object { end, raw } } else { Token::Array { end, raw } };
        Some(())
    }

    fn field(&mut self, fields: &[StructField]) -> Option<()> {
        let name = if let Some(Token::Text { raw, .. }) = self.name() { Some(unescape(raw)) } else { None };
        match fields.iter().find(|field| Some(&field.name) == name.as_ref()) {
            Some(field) => self.member(&field.data_type).map(drop),
            None => self.skip_children(),
        }
    }

    /// Says whether the member is kept.
    fn member(&mut self, to: &SparkType) -> Option<bool> {
        let name = self.name()?;
        self.scanner.tokens.push(name);
        if self.value(to).is_some() {
            return Some(true);
        }
        self.scanner.tokens.pop();
        self.skip_children().map(|()| false)
    }

    fn name(&self) -> Option<Token<'a>> {
        self.levels.iter().rev().nth(usize::from(matches!(self.current, Event::Open(..))))?.name
    }

    fn skip_children(&mut self) -> Option<()> {
        let outside = self.levels.len() - usize::from(matches!(self.current, Event::Open(..)));
        while self.levels.len() > outside {
            self.next().filter(|&event| event != Event::Nothing)?;
        }
        Some(())
    }

    fn next(&mut self) -> Option<Event<'a>> {
        self.current = match self.current {
            Event::Name => std::mem::replace(&mut self.pending, Event::Nothing),
            _ => self.read()?,
        };
        if let Event::Open(opening, _) = self.current {
            self.levels.push(Level {
                closing: if opening == b'{' { b'}' } else { b']' },
                has_entries: false,
                name: None,
            });
        }
        Some(self.current)
    }

    fn read(&mut self) -> Option<Event<'a>> {
        let Some(next) = self.scanner.peek() else { return self.levels.is_empty().then_some(Event::Nothing) };
        let Some(level) = self.levels.last_mut() else { return self.start_of_value() };
        if next == level.closing {
            self.scanner.at += 1;
            return self.levels.pop().map(|_| Event::Close(next));
        }
        if matches!(next, b']' | b'}') || std::mem::replace(&mut level.has_entries, true) && !self.scanner.skip(b',') {
            return self.refuse();
        }
        if level.closing == b']' {
            return self.start_of_value();
        }
        self.scanner.peek()?;
        let start = self.scanner.at;
        let Some(name) = self.scanner.name() else { return self.refuse_from(start) };
        (level.name, self.current) = (Some(name), Event::Name);
        if !self.scanner.skip(b':') {
            return self.refuse();
        }
        self.pending = self.start_of_value()?;
        Some(Event::Name)
    }

    fn start_of_value(&mut self) -> Option<Event<'a>> {
        let (first, start) = (self.scanner.peek()?, self.scanner.at);
        let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
        let rest = &self.scanner.text[start..];
        let word = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
        match first {
            b'{' | b'[' => self.scanner.skip(first).then_some(Event::Open(first, start)),
            _ if self.scanner.value(1).is_some() => self.scanner.tokens.pop().map(Event::Scalar),
            // Spark meets the fault in a string only later, and then finds nothing that fits.
            b'"' | b'\'' => {
                self.scanner.at = self.scanner.text.len();
                Some(Event::Scalar(Token::Null))
            }
            _ if first.is_ascii_digit() || word == 0 => self.refuse_from(start),
            _ if self.reads_bytes => self.refuse_from(start + word),
            _ => {
                self.scanner.at = start + word;
                None
            }
        }
    }

    /// Fails, past one character.
    fn refuse<T>(&mut self) -> Option<T> {
        self.refuse_from(self.scanner.at)
    }

    fn refuse_from<T>(&mut self, at: usize) -> Option<T> {
        self.scanner.at = self.scanner.text.ceil_char_boundary(at + 1);
        None
    }
}
