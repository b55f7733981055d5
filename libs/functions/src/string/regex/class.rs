//! Character classes. Java's can be nested and intersected, which PCRE2 does with lookaheads.

use super::translate::{Refusal, Translated, Translator};

/// A set of characters.
pub(super) enum Set {
    /// What can stand between brackets.
    Listed(String),
    /// A pattern that matches one character.
    Pattern(String),
}

pub(super) enum Member {
    Character(char),
    Set(Set),
}

pub(super) fn code(c: char) -> String {
    format!(r"\x{{{:x}}}", u32::from(c))
}

impl Set {
    pub fn pattern(self) -> String {
        match self {
            Self::Listed(members) => format!("[{members}]"),
            Self::Pattern(pattern) => pattern,
        }
    }

    fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Listed(a), Self::Listed(b)) => Self::Listed(a + &b),
            (a, b) => Self::Pattern(format!("(?>{}|{})", a.pattern(), b.pattern())),
        }
    }

    fn intersection(self, other: Self) -> Self {
        Self::Pattern(format!("(?:(?={}){})", self.pattern(), other.pattern()))
    }

    fn negated_if(self, negated: bool) -> Self {
        match self {
            set if !negated => set,
            Self::Listed(members) => Self::Pattern(format!("[^{members}]")),
            Self::Pattern(pattern) => Self::Pattern(format!("(?:(?!{pattern})(?s:.))")),
        }
    }
}

fn combine(set: Option<Set>, other: Option<Set>, how: fn(Set, Set) -> Set) -> Option<Set> {
    set.into_iter().chain(other).reduce(how)
}

impl Translator<'_> {
    /// What follows `[`. A first `]` is a plain character.
    pub fn class(&mut self) -> Translated<Set> {
        let negated = self.skip('^');
        let (mut common, mut members) = (None, None);
        loop {
            let member = match self.next().ok_or(Refusal::Invalid)? {
                ']' if members.is_some() || common.is_some() => break,
                '[' => self.nested(Self::class)?,
                '&' if self.skip('&') => {
                    common = combine(common, members.take(), Set::intersection);
                    continue;
                }
                c => match self.member(c)? {
                    Member::Character(first) => self.range_from(first)?,
                    Member::Set(set) => set,
                },
            };
            members = combine(members, Some(member), Set::union);
        }
        Ok(combine(common, members, Set::intersection).ok_or(Refusal::Invalid)?.negated_if(negated))
    }

    fn member(&mut self, c: char) -> Translated<Member> {
        if c != '\\' {
            return Ok(Member::Character(c));
        }
        let escaped = self.rest.next().ok_or(Refusal::Invalid)?;
        self.escaped_member(escaped)
    }

    fn range_from(&mut self, first: char) -> Translated<Set> {
        let mut ahead = self.rest.clone();
        let (Some('-'), Some(next)) = (ahead.next(), ahead.next().filter(|c| !"[]".contains(*c))) else {
            return Ok(self.range(first, first));
        };
        self.rest = ahead;
        match self.member(next)? {
            Member::Character(last) if first <= last => Ok(self.range(first, last)),
            _ => Err(Refusal::Invalid),
        }
    }

    /// Without the flag `u`, only ASCII letters have another case.
    pub fn range(&self, first: char, last: char) -> Set {
        let range = if first == last { code(first) } else { format!("{}-{}", code(first), code(last)) };
        if self.has('i') && self.has('u') {
            return Set::Pattern(format!("(?i:[{range}])"));
        }
        let letters = (first..=last.min('z')).filter(|c| self.has('i') && c.is_ascii_alphabetic());
        Set::Listed(range + &letters.map(|c| char::from(c as u8 ^ 0x20)).collect::<String>())
    }

    /// The escapes that mean the same inside a class and outside.
    pub fn escaped_member(&mut self, c: char) -> Translated<Member> {
        let listed = |members: &str| Ok(Member::Set(Set::Listed(members.to_owned())));
        Ok(Member::Character(match c {
            'h' | 'H' | 'v' | 'V' => return listed(&format!(r"\{c}")),
            'd' | 'D' | 'w' | 'W' | 's' | 'S' if self.has('U') => return listed(&format!(r"\{c}")),
            'd' => return listed("0-9"),
            'D' => return listed(r"\x00-/:-\x{10ffff}"),
            'w' => return listed("0-9A-Z_a-z"),
            'W' => return listed(r"\x00-/:-@\[-\^`{-\x{10ffff}"),
            's' => return listed(r" \t-\r"),
            'S' => return listed(r"\x00-\x08\x0e-\x1f!-\x{10ffff}"),
            'p' | 'P' => {
                let name = if self.skip('{') { self.take_until('}')? } else { self.rest.next().into_iter().collect() };
                return Ok(Member::Set(Set::Listed(self.property(&name)?).negated_if(c == 'P')));
            }
            't' => '\t',
            'n' => '\n',
            'r' => '\r',
            'f' => '\x0c',
            'a' => '\x07',
            'e' => '\x1b',
            'c' => self.rest.next().and_then(|c| char::from_u32(u32::from(c) ^ 64)).ok_or(Refusal::Invalid)?,
            '0' | 'x' | 'u' => {
                char::from_u32(self.code_point(c)?).ok_or(Refusal::Unsupported("half a surrogate pair"))?
            }
            'N' => return Err(Refusal::Unsupported("the name of a character")),
            _ if c.is_ascii_alphanumeric() => return Err(Refusal::Invalid),
            _ => c,
        }))
    }

    fn code_point(&mut self, kind: char) -> Translated<u32> {
        let digits = match kind {
            'x' if self.skip('{') => self.take_until('}')?,
            '0' => {
                let most = if self.rest.peek() < Some(&'4') { 3 } else { 2 };
                (0..most).map_while(|_| self.rest.next_if(|c| c.is_digit(8))).collect()
            }
            _ => (0..if kind == 'x' { 2 } else { 4 }).map(|_| self.rest.next().unwrap_or(' ')).collect(),
        };
        let value = u32::from_str_radix(&digits, if kind == '0' { 8 } else { 16 }).map_err(|_| Refusal::Invalid)?;
        if kind == 'u' && (0xd800..0xdc00).contains(&value) && self.skip('\\') && self.skip('u') {
            return Ok(0x10000 + ((value & 0x3ff) << 10) + (self.nested(|inner| inner.code_point('u'))? & 0x3ff));
        }
        Ok(value)
    }

    /// POSIX's names are ASCII classes, short names are Unicode's categories, and `Is` starts a script or a property.
    fn property(&self, name: &str) -> Translated {
        let category = ["Is", "gc=", "general_category="].iter().find_map(|p| name.strip_prefix(p)).unwrap_or(name);
        let script = ["Is", "sc=", "script="].iter().find_map(|prefix| name.strip_prefix(prefix));
        let ascii = match name {
            "Lower" | "Upper" if self.has('i') => "a-zA-Z",
            "Lower" => "a-z",
            "Upper" => "A-Z",
            "Alpha" => "a-zA-Z",
            "Digit" => "0-9",
            "Alnum" => "0-9a-zA-Z",
            "XDigit" => "0-9a-fA-F",
            "Punct" => r"!-/:-@\[-`{-~",
            "Graph" => "!-~",
            "Print" => " -~",
            "Blank" => r" \t",
            "Cntrl" => r"\x00-\x1f\x7f",
            "Space" => r" \t-\r",
            "ASCII" => r"\x00-\x7f",
            _ => "",
        };
        let property = match (category, script) {
            _ if !ascii.is_empty() && !self.has('U') => return Ok(ascii.to_owned()),
            ("Lu" | "Ll" | "Lt", _) if self.has('i') => "Lc",
            _ if category.len() <= 2 && category.starts_with(char::is_uppercase) && category != "Yi" => category,
            ("Letter" | "javaLetter", _) => "L",
            ("Digit" | "javaDigit", _) => "Nd",
            ("Punct" | "Punctuation", _) => "P",
            ("Alpha" | "Alphabetic", _) => "Alphabetic",
            ("Lower" | "Lowercase" | "javaLowerCase", _) if !self.has('i') => "Lowercase",
            ("Upper" | "Uppercase" | "javaUpperCase", _) if !self.has('i') => "Uppercase",
            ("Space" | "WhiteSpace" | "White_Space", _) => "White_Space",
            ("Ideographic", _) => "Ideographic",
            (_, Some(script)) if pcre2::bytes::Regex::new(&format!(r"\p{{sc:{script}}}")).is_ok() => {
                &format!("sc:{script}")
            }
            _ => return Err(Refusal::Unsupported("this character property")),
        };
        Ok(format!(r"\p{{{property}}}"))
    }
}
