//! Splits a path into tokens.

/// It bounds the depth of an expression, and so the stack that it takes.
const MAX_TOKENS: usize = 1000;
const SYMBOLS: [&str; 21] =
    ["//", "..", "::", "!=", "<=", ">=", "/", ".", "@", ",", "(", ")", "[", "]", "|", "+", "-", "*", "=", "<", ">"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A name or a symbol.
    Word(&'a str),
    Literal(&'a str),
    Number(f64),
}

pub(super) fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

pub(super) fn tokens(text: &str) -> Option<Vec<Token<'_>>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let span = |test: fn(char) -> bool| &rest[..rest.find(|c| !test(c)).unwrap_or(rest.len())];
        let (token, length) = if first == '\'' || first == '"' {
            let (literal, _) = rest[1..].split_once(first)?;
            (Token::Literal(literal), literal.len() + 2)
        } else if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
            let digits = span(|c| c.is_ascii_digit() || c == '.');
            (Token::Number(digits.parse().ok()?), digits.len())
        } else if is_name(rest) {
            let name = span(|c| c.is_alphanumeric() || "_-.:".contains(c)).split("::").next()?;
            (Token::Word(name), name.len())
        } else {
            let symbol = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol))?;
            (Token::Word(symbol), symbol.len())
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    (tokens.len() <= MAX_TOKENS).then_some(tokens)
}
