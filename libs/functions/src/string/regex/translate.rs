//! Java's syntax to PCRE2's.
//!
//! The two look alike and differ in what they mean: `\d`, `\w`, `\s` and `(?i)` are ASCII in Java, and it has five
//! line terminators. So the flags are followed here, and each construct is spelt out.

use std::iter::Peekable;
use std::str::Chars;

use itertools::Itertools;

use super::class::{Member, code};

const TERMINATORS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
/// Not between the two characters of a Windows line break.
const NOT_IN_CRLF: &str = r"(?!(?<=\r)\n)";
const MAX_NESTING: usize = 200;

pub(super) enum Refusal {
    Invalid,
    Unsupported(&'static str),
}

pub(super) type Translated<T = String> = Result<T, Refusal>;

pub(super) struct Translator<'a> {
    pub rest: Peekable<Chars<'a>>,
    /// The letters of the flags that are on.
    flags: String,
    groups: u32,
    pub depth: usize,
}

pub(super) fn translate(source: &str) -> Translated {
    let unquoted = without_quotations(source);
    Translator { rest: unquoted.chars().peekable(), flags: String::new(), groups: 0, depth: 0 }.sequence()
}

/// Turns the characters between `\Q` and `\E` into escapes.
fn without_quotations(source: &str) -> String {
    let (mut output, mut chars, mut quoting) = (String::new(), source.chars().peekable(), false);
    while let Some(c) = chars.next() {
        match c {
            '\\' if chars.next_if_eq(if quoting { &'E' } else { &'Q' }).is_some() => quoting = !quoting,
            _ if quoting => output += &code(c),
            '\\' => output.extend([c].into_iter().chain(chars.next())),
            _ => output.push(c),
        }
    }
    output
}

impl Translator<'_> {
    pub fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    pub fn skip(&mut self, c: char) -> bool {
        self.rest.next_if_eq(&c).is_some()
    }

    /// The next character, past the spaces and comments that the flag `x` allows.
    pub fn next(&mut self) -> Option<char> {
        loop {
            match self.rest.next()? {
                '#' if self.has('x') => self.rest.find(|&c| c == '\n' || c == '\r').map(drop)?,
                ' ' | '\t'..='\r' if self.has('x') => {}
                c => return Some(c),
            }
        }
    }

    pub fn take_until(&mut self, end: char) -> Translated {
        let text = self.rest.peeking_take_while(|&c| c != end).collect();
        if self.skip(end) { Ok(text) } else { Err(Refusal::Invalid) }
    }

    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Translated<T>) -> Translated<T> {
        self.depth += 1;
        let result =
            if self.depth > MAX_NESTING { Err(Refusal::Unsupported("nesting this deep")) } else { inner(self) };
        self.depth -= 1;
        result
    }

    /// The pattern up to its end, or up to the `)` of the group.
    fn sequence(&mut self) -> Translated {
        let (mut output, mut can_repeat) = (String::new(), false);
        while let Some(c) = self.next() {
            let piece = match c {
                ')' => return if self.depth > 0 { Ok(output) } else { Err(Refusal::Invalid) },
                '*' | '+' | '?' | '{' if can_repeat => self.quantifier(c)?,
                '{' => self.quantifier(c).map(|_| String::new())?,
                '*' | '+' | '?' => return Err(Refusal::Invalid),
                '|' => "|".into(),
                '(' => self.nested(Self::group)?,
                '[' => self.nested(Self::class)?.pattern(),
                '\\' => self.escape()?,
                '.' if self.has('s') => "(?s:.)".into(),
                '.' => format!("[^{}]", self.terminators()),
                '^' if self.has('m') => format!(r"(?:(?<![^{}])(?!\z){})", self.terminators(), self.not_in_crlf()),
                '^' => r"(?:\A)".into(),
                '$' if self.has('m') => format!("(?:(?![^{}]){})", self.terminators(), self.not_in_crlf()),
                '$' => self.end_of_input(),
                _ => self.literal(c),
            };
            can_repeat = !piece.is_empty() && !"*+?{|".contains(c);
            output += &piece;
        }
        if self.depth == 0 { Ok(output) } else { Err(Refusal::Invalid) }
    }

    fn literal(&self, c: char) -> String {
        if self.has('i') { self.range(c, c).pattern() } else { code(c) }
    }

    fn terminators(&self) -> &'static str {
        if self.has('d') { r"\n" } else { TERMINATORS }
    }

    fn not_in_crlf(&self) -> &'static str {
        if self.has('d') { "" } else { NOT_IN_CRLF }
    }

    /// The end, or before a last line terminator.
    fn end_of_input(&self) -> String {
        if self.has('d') { r"(?=\n?\z)".into() } else { format!(r"(?=\z|\r\n\z|{NOT_IN_CRLF}[{TERMINATORS}]\z)") }
    }

    fn quantifier(&mut self, first: char) -> Translated {
        let mut quantifier = String::from(first);
        if first == '{' {
            let counts = self.take_until('}')?;
            let (least, most) = counts.split_once(',').unwrap_or((&counts, ""));
            if least.is_empty() || !least.bytes().chain(most.bytes()).all(|byte| byte.is_ascii_digit()) {
                return Err(Refusal::Invalid);
            }
            quantifier += &format!("{counts}}}");
        }
        quantifier.extend(self.rest.next_if(|c| matches!(c, '?' | '+')));
        Ok(quantifier)
    }

    /// What follows `(`. Flags last to the end of the group that they are in.
    fn group(&mut self) -> Translated {
        let outer_flags = self.flags.clone();
        let kind = if !self.skip('?') {
            self.groups += 1;
            String::new()
        } else if let Some(kind) = self.rest.next_if(|c| "=!>".contains(*c)) {
            format!("?{kind}")
        } else if self.skip('<') {
            match self.rest.next_if(|c| "=!".contains(*c)) {
                Some(kind) => format!("?<{kind}"),
                None => {
                    self.groups += 1;
                    format!("?<{}>", self.group_name()?)
                }
            }
        } else {
            let changes: String = self.rest.peeking_take_while(|c| "idmsuxU-".contains(*c)).collect();
            let (on, off) = changes.split_once('-').unwrap_or((&changes, ""));
            self.flags = (outer_flags.clone() + &on.replace('U', "Uu")).replace(|flag| off.contains(flag), "");
            match self.rest.next() {
                Some(')') => return Ok(String::new()),
                Some(':') => "?:".into(),
                _ => return Err(Refusal::Invalid),
            }
        };
        let inside = self.sequence()?;
        self.flags = outer_flags;
        Ok(format!("({kind}{inside})"))
    }

    fn group_name(&mut self) -> Translated {
        let name = self.take_until('>')?;
        if name.chars().all(|c| c.is_ascii_alphanumeric()) { Ok(name) } else { Err(Refusal::Invalid) }
    }

    /// What follows a backslash outside a class.
    fn escape(&mut self) -> Translated {
        let c = self.rest.next().ok_or(Refusal::Invalid)?;
        let case = if self.has('i') { "i" } else { "" };
        Ok(match c {
            'A' | 'z' | 'b' | 'B' | 'G' | 'R' | 'X' => format!(r"(?:\{c})"),
            'Z' => self.end_of_input(),
            'k' if self.skip('<') => format!(r"(?{case}:\k<{}>)", self.group_name()?),
            '1'..='9' => {
                // The number takes as many digits as still name a group.
                let mut group = c.to_digit(10).unwrap_or_default();
                while let Some(longer) = self.rest.peek().and_then(|c| Some(group * 10 + c.to_digit(10)?))
                    && longer <= self.groups
                {
                    (group, _) = (longer, self.rest.next());
                }
                format!(r"(?{case}:\g{{{group}}})")
            }
            _ => match self.escaped_member(c)? {
                Member::Character(c) => self.literal(c),
                Member::Set(set) => set.pattern(),
            },
        })
    }
}
