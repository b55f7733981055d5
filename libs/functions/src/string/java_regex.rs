//! Java's regular expressions, run by the `regex` crate.
//!
//! The two syntaxes look alike and mean different things: `\d`, `\w` and `\s` are ASCII in Java, and `.` stops at
//! five line terminators. Each construct is translated to what it means, and one with no translation is refused.

use std::iter::Peekable;
use std::str::Chars;

use regex::{Captures, Regex};

use crate::{ErrorKind, Result, SparkError};

const LINE_TERMINATORS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

pub(super) struct JavaRegex {
    source: String,
    regex: Regex,
    /// Java's `$` also matches before a final line terminator, which only a lookahead could express.
    has_end_anchor: bool,
    /// Which letters of other scripts `\b` takes as part of a word depends on Java's version.
    needs_ascii: bool,
}

impl JavaRegex {
    /// The regex for `source`, which is the one in `cache` unless that has another pattern.
    pub fn cached<'a>(cache: &'a mut Option<Self>, source: &str) -> Result<&'a Self> {
        let regex = match cache.take().filter(|regex| regex.source == source) {
            Some(regex) => regex,
            None => Self::new(source)?,
        };
        Ok(cache.insert(regex))
    }

    fn new(source: &str) -> Result<Self> {
        let mut translator = Translator::new(source);
        let translated = translator.translate().map_err(|construct| unsupported(construct, source))?;
        let regex = Regex::new(&translated).map_err(|_| {
            let message = format!("The value of parameter(s) `regexp` is invalid: '{source}'.");
            SparkError::new(ErrorKind::Runtime, "INVALID_PARAMETER_VALUE.PATTERN", message)
        })?;
        let Translator { has_end_anchor, needs_ascii, .. } = translator;
        Ok(Self { source: source.to_owned(), regex, has_end_anchor, needs_ascii })
    }

    /// The translated regex, if it means on `text` what Java's does.
    pub fn for_text(&self, text: &str) -> Result<&Regex> {
        if self.has_end_anchor && text.ends_with(LINE_TERMINATORS) {
            return Err(unsupported("`$` on text that ends with a line break", &self.source));
        }
        if self.needs_ascii && !text.is_ascii() {
            return Err(unsupported("`\\b` on text that is not ASCII", &self.source));
        }
        Ok(&self.regex)
    }

    /// All matches. Unlike the crate's iterators, Java finds an empty match right after another match.
    pub fn matches<'t>(&self, text: &'t str) -> Result<impl Iterator<Item = Captures<'t>>> {
        let regex = self.for_text(text)?;
        Ok(std::iter::successors(regex.captures(text), move |last| {
            let found = last.get_match();
            let step = if found.is_empty() { text[found.end()..].chars().next()?.len_utf8() } else { 0 };
            regex.captures_at(text, found.end() + step)
        }))
    }
}

fn unsupported(construct: &str, source: &str) -> SparkError {
    SparkError::unsupported(format!("{construct} in the regular expression '{source}'"))
}

/// A piece of the translated pattern, or the name of a construct that has no translation.
type Translated = Result<String, &'static str>;

struct Translator<'a> {
    rest: Peekable<Chars<'a>>,
    class_depth: usize,
    ignore_case: bool,
    dot_matches_all: bool,
    has_end_anchor: bool,
    needs_ascii: bool,
}

impl<'a> Translator<'a> {
    fn new(source: &'a str) -> Self {
        Self {
            rest: source.chars().peekable(),
            class_depth: 0,
            ignore_case: false,
            dot_matches_all: false,
            has_end_anchor: false,
            needs_ascii: false,
        }
    }

    fn translate(&mut self) -> Translated {
        let mut output = String::new();
        while let Some(c) = self.rest.next() {
            output += &match c {
                '\\' => self.escape()?,
                '[' => self.open_class(),
                _ if self.class_depth > 0 => self.in_class(c)?,
                '(' if self.rest.next_if_eq(&'?').is_some() => self.special_group(output.is_empty())?,
                '.' if self.dot_matches_all => "(?s:.)".into(),
                '.' => format!("[^{}]", String::from_iter(LINE_TERMINATORS)),
                '*' | '+' | '?' | '}' if self.rest.peek() == Some(&'+') => return Err("a possessive quantifier"),
                '*' | '+' | '?' if self.rest.peek() == Some(&'*') => return Err("a repeated quantifier"),
                '$' => {
                    self.has_end_anchor = true;
                    "$".into()
                }
                _ if c.is_alphabetic() => self.literal(c),
                _ => c.into(),
            };
        }
        Ok(output)
    }

    /// Java ignores case only in ASCII letters.
    fn literal(&self, c: char) -> String {
        match self.ignore_case && c.is_ascii_alphabetic() {
            true => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
            false => format!("\\x{{{:x}}}", u32::from(c)),
        }
    }

    fn open_class(&mut self) -> String {
        self.class_depth += 1;
        let negation = self.rest.next_if_eq(&'^').map_or("", |_| "^");
        // A first `]` or `:` is a plain character in Java.
        let first = self.rest.next_if(|c| matches!(c, ']' | ':')).map(|c| self.literal(c));
        format!("[{negation}{}", first.unwrap_or_default())
    }

    fn in_class(&mut self, c: char) -> Translated {
        let mut ahead = self.rest.clone();
        let range_end = (ahead.next() == Some('-')).then(|| ahead.next()).flatten().filter(|end| !"[]".contains(*end));
        match (c, range_end) {
            (']', _) => {
                self.class_depth -= 1;
                Ok("]".into())
            }
            ('&', _) if self.rest.next_if_eq(&'&').is_some() => Ok("&&".into()),
            (_, Some('\\')) if self.ignore_case => Err("a range of escapes that ignores case"),
            (_, Some(end)) => {
                self.rest.next();
                let start = format!("\\x{{{:x}}}-", u32::from(c));
                if end == '\\' {
                    return Ok(start);
                }
                self.rest.next();
                let letters = (c..=end.min('z')).filter(|letter| self.ignore_case && letter.is_ascii_alphabetic());
                let other_case: String = letters.map(|letter| self.literal(letter)).collect();
                Ok(format!("{start}\\x{{{:x}}}{other_case}", u32::from(end)))
            }
            _ => Ok(self.literal(c)),
        }
    }

    /// What follows `(?`.
    fn special_group(&mut self, at_start: bool) -> Translated {
        match self.rest.next() {
            Some(':') => Ok("(?:".into()),
            Some('<') if self.rest.peek().is_some_and(char::is_ascii_alphabetic) => {
                Ok(format!("(?<{}>", self.take_until('>')))
            }
            Some('=' | '!' | '<') => Err("a lookahead or lookbehind"),
            Some('>') => Err("an atomic group"),
            Some(first) if at_start => {
                let flags = format!("{first}{}", self.take_until(')'));
                self.ignore_case |= flags.contains('i');
                self.dot_matches_all |= flags.contains('s');
                if flags.chars().all(|flag| "is".contains(flag)) { Ok(String::new()) } else { Err("this flag") }
            }
            _ => Err("a flag after the start"),
        }
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Translated {
        let Some(c) = self.rest.next() else { return Ok("\\".into()) };
        let literal = match c {
            'd' | 'D' | 'w' | 'W' | 's' | 'S' => {
                let members = match c.to_ascii_lowercase() {
                    'd' => "0-9",
                    'w' => "0-9A-Za-z_",
                    _ => r" \t-\r",
                };
                return Ok(format!("[{}{members}]", if c.is_ascii_uppercase() { "^" } else { "" }));
            }
            'b' | 'B' => {
                self.needs_ascii = true;
                return Ok(format!("\\{c}"));
            }
            'A' | 'z' => return Ok(format!("\\{c}")),
            'p' | 'P' if !self.ignore_case && self.rest.next_if_eq(&'{').is_some() => return self.property(c),
            'Q' => return Ok(self.quotation()),
            't' => '\t',
            'n' => '\n',
            'r' => '\r',
            'f' => '\x0c',
            'x' => self.code_point(2)?,
            'u' => self.code_point(4)?,
            '1'..='9' | 'k' => return Err("a backreference"),
            _ if c.is_ascii_alphanumeric() => return Err("this escape"),
            _ => c,
        };
        if self.class_depth > 0 { self.escaped_in_class(literal) } else { Ok(self.literal(literal)) }
    }

    /// An escaped character can start a range, but it is never the end of the class or an operator.
    fn escaped_in_class(&mut self, c: char) -> Translated {
        if "]&".contains(c) { Ok(self.literal(c)) } else { self.in_class(c) }
    }

    /// `\p{Alpha}` and its like are ASCII classes, and short names are Unicode categories.
    fn property(&mut self, letter: char) -> Translated {
        let name = self.take_until('}');
        let posix = ["Lower", "Upper", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "Space"];
        match name.len() {
            1..=2 => Ok(format!("\\{letter}{{{name}}}")),
            _ if posix.contains(&name.as_str()) || name == "ASCII" || name == "XDigit" => {
                Ok(format!("[{}[:{}:]]", if letter == 'P' { "^" } else { "" }, name.to_lowercase()))
            }
            _ => Err("this character property"),
        }
    }

    /// The text up to `\E`, taken literally.
    fn quotation(&mut self) -> String {
        let mut quoted = String::new();
        while let Some(c) = self.rest.next() {
            if c == '\\' && self.rest.next_if_eq(&'E').is_some() {
                break;
            }
            quoted += &self.literal(c);
        }
        quoted
    }

    fn code_point(&mut self, length: usize) -> Result<char, &'static str> {
        let digits: String = self.rest.by_ref().take(length).collect();
        u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32).ok_or("this character code")
    }

    fn take_until(&mut self, end: char) -> String {
        self.rest.by_ref().take_while(|&c| c != end).collect()
    }
}
