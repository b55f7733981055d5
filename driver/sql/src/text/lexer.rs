//! Splits text into sqlparser's tokens by Spark's rules.
//!
//! sqlparser's own tokenizer reads `1Y`, `1a`, `r'\'` and `'\u00e9'` differently, and knows a thousand keywords of
//! other dialects, which are plain names in Spark.

use ferro_conf::Conf;
use ferro_conf::settings::sql::{ANSI_ENABLED, DOUBLE_QUOTED_IDENTIFIERS, ESCAPED_STRING_LITERALS};
use ferro_functions::{Result, SparkError};
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Location, Span, Token, TokenWithSpan, Whitespace, Word};

use super::literal::unescape;
use super::parse_error;
use super::syntax::syntax_error;
use crate::name::unquote;
use crate::tree::Position;

/// `>>` is absent because it also closes two type parameters. The dialect joins adjacent `>`s.
const SYMBOLS: &[(&str, Token)] = &[
    ("<=>", Token::Spaceship),
    ("<=", Token::LtEq),
    ("!>", Token::LtEq),
    (">=", Token::GtEq),
    ("!<", Token::GtEq),
    ("<>", Token::Neq),
    ("!=", Token::Neq),
    ("==", Token::Eq),
    ("<<", Token::ShiftLeft),
    ("||", Token::StringConcat),
    ("|>", Token::VerticalBarRightAngleBracket),
    ("::", Token::DoubleColon),
    ("->", Token::Arrow),
    ("=>", Token::RArrow),
    (",", Token::Comma),
    ("(", Token::LParen),
    (")", Token::RParen),
    ("[", Token::LBracket),
    ("]", Token::RBracket),
    (".", Token::Period),
    (";", Token::SemiColon),
    (":", Token::Colon),
    ("=", Token::Eq),
    ("<", Token::Lt),
    (">", Token::Gt),
    ("+", Token::Plus),
    ("-", Token::Minus),
    ("*", Token::Mul),
    ("/", Token::Div),
    ("%", Token::Mod),
    ("&", Token::Ampersand),
    ("|", Token::Pipe),
    ("^", Token::Caret),
    ("~", Token::Tilde),
    ("!", Token::ExclamationMark),
];

/// Whether sqlparser's grammar of queries may see this word as a keyword.
#[rustfmt::skip]
fn shapes_queries(keyword: Keyword) -> bool {
    use Keyword::*;
    matches!(
        keyword,
        ALL | AND | ANTI | ANY | AS | ASC | BETWEEN | BOTH | BUCKET | BY | CASE | CLUSTER | COLLATE | CROSS | CUBE
            | CURRENT | DESC | DISTINCT | DISTRIBUTE | DIV | ELSE | END | ESCAPE | EXCEPT | EXCLUDE | EXISTS | EXTRACT
            | FALSE | FILTER | FIRST | FOLLOWING | FOR | FROM | FULL | GROUP | GROUPING | HAVING | IGNORE | ILIKE | IN
            | INCLUDE | INNER | INTERSECT | IS | JOIN | LAST | LATERAL | LEADING | LEFT | LIKE | LIMIT | MINUS | NATURAL
            | NOT | NULL | NULLS | OF | OFFSET | ON | OR | ORDER | OUT | OUTER | OVER | OVERLAY | PARTITION | PERCENT
            | PIVOT | PLACING | POSITION | PRECEDING | QUALIFY | RANGE | RECURSIVE | REGEXP | REPEATABLE | RESPECT
            | RIGHT | RLIKE | ROLLUP | ROW | ROWS | SELECT | SEMI | SETS | SOME | SORT | SUBSTR | SUBSTRING | TABLE
            | TABLESAMPLE | THEN | TRAILING | TRIM | TRUE | UNBOUNDED | UNION | UNKNOWN | UNPIVOT | USING | VALUES
            | VIEW | WHEN | WHERE | WINDOW | WITH | WITHIN
    )
}

/// Yields tokens and hints, but no blanks or comments. A location's column is one more than its byte offset, and
/// its line holds a whole [`Position`].
pub struct Lexer<'a> {
    text: &'a str,
    rest: &'a str,
    markers: usize,
    has_raw_strings: bool,
    has_double_quoted_names: bool,
    /// The position of this offset.
    counted: (Position, usize),
}

pub fn offset(location: Location) -> usize {
    (location.column as usize).saturating_sub(1)
}

pub fn position(span: Span) -> Option<Position> {
    (span.start.line > 0)
        .then_some(Position { line: (span.start.line >> 32) as u32, character: span.start.line as u32 })
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            rest: text,
            markers: 0,
            has_raw_strings: false,
            has_double_quoted_names: false,
            counted: (Position { line: 1, character: 0 }, 0),
        }
    }

    pub fn configured(text: &'a str, conf: &Conf) -> Self {
        let has_double_quoted_names = conf.get(&DOUBLE_QUOTED_IDENTIFIERS) && conf.get(&ANSI_ENABLED);
        Self { has_raw_strings: conf.get(&ESCAPED_STRING_LITERALS), has_double_quoted_names, ..Self::new(text) }
    }

    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    /// Offsets must be asked for in order.
    fn location(&mut self, offset: usize) -> Location {
        let next = |Position { line, character }, c| match c {
            '\n' => Position { line: line + 1, character: 0 },
            _ => Position { line, character: character + 1 },
        };
        self.counted = (self.text[self.counted.1..offset].chars().fold(self.counted.0, next), offset);
        Location::new(u64::from(self.counted.0.line) << 32 | u64::from(self.counted.0.character), offset as u64 + 1)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// Gives up on the rest of the text.
    fn unclosed(&mut self) -> SparkError {
        let error = syntax_error(self.text, self.offset(), self.offset() + 1);
        self.rest = "";
        error
    }

    fn token(&mut self, first: char) -> Result<Option<Token>> {
        let rest = self.rest;
        let token = if rest.starts_with("--") {
            self.take(rest.find(['\n', '\r']).unwrap_or(rest.len()));
            return Ok(None);
        } else if rest.starts_with("/*") {
            let comment = self.comment()?;
            return Ok(comment
                .starts_with('+')
                .then(|| Token::Whitespace(Whitespace::MultiLineComment(comment.into()))));
        } else if matches!(rest.as_bytes(), [b'r' | b'R', b'\'' | b'"', ..]) {
            self.raw_string()?
        } else if first == '\'' || first == '"' {
            self.string(first)?
        } else if first == '`' {
            let (value, rest) = unquote(&rest[1..]).ok_or_else(|| self.unclosed())?;
            self.rest = rest;
            Token::Word(Word { value, quote_style: Some('`'), keyword: Keyword::NoKeyword })
        } else if let Some(length) = number_length(rest) {
            Token::Number(self.take(length).to_owned(), false)
        } else if is_word_part(first) {
            word(self.take(rest.find(|c| !is_word_part(c)).unwrap_or(rest.len())))
        } else if first == '?' {
            self.take(1);
            self.markers += 1;
            Token::Placeholder(format!("?{}", self.markers - 1))
        } else if let Some((symbol, token)) = SYMBOLS.iter().find(|(symbol, _)| rest.starts_with(symbol)) {
            self.take(symbol.len());
            token.clone()
        } else {
            self.take(first.len_utf8());
            Token::Char(first)
        };
        Ok(Some(token))
    }

    /// The inside of a bracketed comment, which may hold others.
    fn comment(&mut self) -> Result<&'a str> {
        let (mut depth, mut end) = (1, 2);
        while depth > 0 {
            match self.rest.as_bytes()[end..] {
                [b'/', b'*', ..] => (depth, end) = (depth + 1, end + 2),
                [b'*', b'/', ..] => (depth, end) = (depth - 1, end + 2),
                [_, ..] => end += 1,
                [] => {
                    self.rest = "";
                    return Err(parse_error("UNCLOSED_BRACKETED_COMMENT", "Found an unclosed bracketed comment."));
                }
            }
        }
        Ok(&self.take(end)[2..end - 2])
    }

    fn raw_string(&mut self) -> Result<Token> {
        let (value, rest) = self.rest[2..].split_once(&self.rest[1..2]).ok_or_else(|| self.unclosed())?;
        self.rest = rest;
        Ok(Token::SingleQuotedString(value.to_owned()))
    }

    fn string(&mut self, quote: char) -> Result<Token> {
        let mut chars = self.rest.char_indices().skip(1).peekable();
        while let Some((index, c)) = chars.next() {
            if c == '\\' {
                chars.next();
            } else if c == quote && chars.next_if(|(_, next)| *next == quote).is_none() {
                let inside = &self.take(index + 1)[1..index];
                return Ok(match quote {
                    '"' if self.has_double_quoted_names => Token::make_word(&inside.replace("\"\"", "\""), Some('`')),
                    _ if self.has_raw_strings => Token::SingleQuotedString(inside.to_owned()),
                    _ => Token::SingleQuotedString(unescape(inside, quote)),
                });
            }
        }
        Err(self.unclosed())
    }
}

impl Iterator for Lexer<'_> {
    type Item = Result<TokenWithSpan>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.rest = self.rest.trim_start();
            let start = self.offset();
            if let Some(token) = self.token(self.rest.chars().next()?).transpose() {
                let [start, end] = [start, self.offset()].map(|offset| self.location(offset));
                return Some(token.map(|token| TokenWithSpan::new(token, Span::new(start, end))));
            }
        }
    }
}

fn word(text: &str) -> Token {
    let mut token = Token::make_word(text, None);
    if let Token::Word(word) = &mut token
        && !shapes_queries(word.keyword)
    {
        word.keyword = Keyword::NoKeyword;
    }
    token
}

/// The length of the number at the start of `text`, with its suffix. Digits that run into other letters are a name.
fn number_length(text: &str) -> Option<usize> {
    let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let whole = digits(0);
    let mut end = whole;
    if text[end..].starts_with('.') {
        end += 1 + digits(end + 1);
    }
    if whole == 0 && end < 2 {
        return None;
    }
    if text[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits(exponent) > 0 {
            end = exponent + digits(exponent);
        }
    }
    let suffix = text[end..].split(|c| !is_word_part(c)).next()?;
    let suffixes: &[&str] = if end == whole { &["", "F", "D", "BD", "L", "S", "Y"] } else { &["", "F", "D", "BD"] };
    suffixes.iter().any(|known| known.eq_ignore_ascii_case(suffix)).then_some(end + suffix.len())
}

/// The statements of a file, without their semicolons and the comments around them. `BEGIN ... END` is one.
pub fn split_statements(script: &str) -> Vec<&str> {
    let mut statements = Vec::new();
    let (mut start, mut end) = (None, 0);

    let mut blocks = super::script::Blocks::default();
    for token in Lexer::new(script) {
        let is_in_block = token.as_ref().is_ok_and(|token| blocks.is_inside_after(&token.token));
        match token {
            Ok(TokenWithSpan { token: Token::SemiColon, span }) if !is_in_block => {
                statements.extend(start.take().map(|start| &script[start..end]));
                end = offset(span.end);
            }
            Ok(TokenWithSpan { span, .. }) => {
                start.get_or_insert(offset(span.start));
                end = offset(span.end);
            }
            // What cannot be read stays whole, so that running it reports why.
            Err(_) => (start, end) = (start.or(Some(end)), script.len()),
        }
    }
    statements.extend(start.map(|start| &script[start..end]));
    statements
}
