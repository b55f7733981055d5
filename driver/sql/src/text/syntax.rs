//! Runs sqlparser over a text, and reports where it stopped as Spark does.

use ferro_functions::{Result, SparkError};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::dialect::SparkDialect;
use super::lexer::{Lexer, offset};
use super::{bounds, parse_error};
use crate::limits::EXPRESSION_DEPTH;

pub enum Failure {
    Grammar(ParserError),
    Other(SparkError),
}

pub type Parsed<T> = Result<T, Failure>;

impl From<ParserError> for Failure {
    fn from(error: ParserError) -> Self {
        Self::Grammar(error)
    }
}

impl From<SparkError> for Failure {
    fn from(error: SparkError) -> Self {
        Self::Other(error)
    }
}

/// Applies `rule`, which must use up all of `text` but for trailing semicolons.
pub fn parse_all<T>(text: &str, rule: impl FnOnce(&mut Parser) -> Parsed<T>) -> Result<T> {
    parse_tokens(text, bounds::tokens(Lexer::new(text))?, rule)
}

pub fn parse_tokens<T>(
    text: &str,
    tokens: Vec<TokenWithSpan>,
    rule: impl FnOnce(&mut Parser) -> Parsed<T>,
) -> Result<T> {
    super::mistakes::check_clauses(text, &tokens)?;
    parse_as_written(text, parenthesize_rows(super::clauses::respell(super::shorthand::respell(tokens))), rule)
}

pub fn parse_as_written<T>(
    text: &str,
    tokens: Vec<TokenWithSpan>,
    rule: impl FnOnce(&mut Parser) -> Parsed<T>,
) -> Result<T> {
    let dialect = SparkDialect::default();
    let mut parser = parser(&dialect, tokens);
    let parsed = rule(&mut parser).and_then(|value| {
        while parser.consume_token(&Token::SemiColon) {}
        parser.expect_token(&Token::EOF)?;
        Ok(value)
    });
    parsed.map_err(|failure| match failure {
        Failure::Other(error) => error,
        Failure::Grammar(ParserError::RecursionLimitExceeded) => {
            dialect.passed_limit().unwrap_or(EXPRESSION_DEPTH).exceeded()
        }
        Failure::Grammar(error) => {
            // After backtracking, sqlparser reports its last attempt. The mistake is where it got furthest.
            let start = reported_offset(&error).map_or(text.len(), |start| start.max(dialect.furthest()));
            let tokens = parser.into_tokens();
            let at = tokens.iter().position(|token| offset(token.span.start) == start).unwrap_or(tokens.len());
            if at > 0
                && is_word(&tokens[at - 1].token, "using")
                && tokens.iter().any(|token| is_word(&token.token, "transform"))
            {
                return SparkError::unsupported("TRANSFORM with a script");
            }
            let error = syntax_error(text, start, tokens.get(at).map_or(start, |token| offset(token.span.end)));
            match known_mistake(&tokens[..at], &tokens[at..]) {
                Some((condition, advice)) => parse_error(condition, format!("{} {advice}", error.message)),
                None => error,
            }
        }
    })
}

/// The condition and the advice for the syntax errors that Spark tells apart.
fn known_mistake(before: &[TokenWithSpan], after: &[TokenWithSpan]) -> Option<(&'static str, &'static str)> {
    let [.., first, second] = before else { return None };
    Some(match (&first.token, &second.token, &after.first()?.token) {
        (Token::Comma, from, _) if is_word(from, "from") => {
            ("TRAILING_COMMA_IN_SELECT", "Remove the comma before FROM.")
        }
        (word, Token::LParen, Token::RParen) if is_word(word, "in") => {
            ("INVALID_SQL_SYNTAX.EMPTY_IN_PREDICATE", "IN needs a value.")
        }
        (_, Token::Word(_), Token::Minus) if matches!(after.get(1)?.token, Token::Word(_)) => {
            ("INVALID_IDENTIFIER", "A name with a hyphen needs backticks.")
        }
        (.., Token::ExclamationMark) => ("SYNTAX_DISCONTINUED.BANG_EQUALS_NOT", "Use NOT."),
        _ => return None,
    })
}

fn parser(dialect: &SparkDialect, tokens: Vec<TokenWithSpan>) -> Parser<'_> {
    Parser::new(dialect).with_recursion_limit(EXPRESSION_DEPTH.most).with_tokens_with_locations(tokens)
}

/// sqlparser gives the location only as part of the message, and none at the end of the input.
fn reported_offset(error: &ParserError) -> Option<usize> {
    error.to_string().rsplit_once(", Column: ")?.1.parse::<usize>().ok()?.checked_sub(1)
}

/// An error at the bytes `start..end` of `text`.
pub fn syntax_error(text: &str, start: usize, end: usize) -> SparkError {
    let before = text.get(..start).unwrap_or(text);
    let line = before.matches('\n').count() + 1;
    let position = before.chars().rev().take_while(|c| *c != '\n').count();
    let near = match text.get(start..end) {
        Some("") | None => "end of input".to_owned(),
        Some(token) => format!("'{token}'"),
    };
    parse_error("PARSE_SYNTAX_ERROR", format!("Syntax error at or near {near} (line {line}, pos {position})."))
}

/// Rewrites `VALUES 1, 2` as `VALUES (1), (2)`, the only form that sqlparser knows.
fn parenthesize_rows(mut tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    let is = |token: &TokenWithSpan, keywords: &[Keyword]| matches!(&token.token, Token::Word(word) if keywords.contains(&word.keyword));
    for index in (0..tokens.len().saturating_sub(1)).rev() {
        let starts_table = || {
            let first_is_literal = matches!(tokens[index + 1].token, Token::Number(..) | Token::SingleQuotedString(_));
            index == 0 || first_is_literal || is(&tokens[index - 1], &[Keyword::FROM, Keyword::JOIN])
        };
        if !is(&tokens[index], &[Keyword::VALUES]) || tokens[index + 1].token == Token::LParen || !starts_table() {
            continue;
        }
        let dialect = SparkDialect::default();
        let mut parser = parser(&dialect, tokens.split_off(index + 1));
        let mut end = 0;
        while parser.parse_expr().is_ok() {
            tokens.push(TokenWithSpan::wrap(Token::LParen));
            tokens.extend((end..parser.index()).map(|index| parser.token_at(index).clone()));
            tokens.push(TokenWithSpan::wrap(Token::RParen));
            end = parser.index();
            if !parser.consume_token(&Token::Comma) {
                break;
            }
            tokens.push(parser.get_current_token().clone());
            end = parser.index();
        }
        tokens.extend(parser.into_tokens().into_iter().skip(end));
    }
    tokens
}

/// Whether `token` is this unquoted word, keyword or not.
pub fn is_word(token: &Token, text: &str) -> bool {
    matches!(token, Token::Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(text))
}

/// Consumes these blank-separated words if all of them come next.
pub fn accept(parser: &mut Parser, words: &str) -> bool {
    let found = words.split(' ').enumerate().all(|(n, word)| is_word(&parser.peek_nth_token_ref(n).token, word));
    if found {
        words.split(' ').for_each(|_| parser.advance_token());
    }
    found
}

pub fn expect(parser: &mut Parser, words: &str) -> Parsed<()> {
    if accept(parser, words) { Ok(()) } else { unexpected(parser) }
}

/// Fails at the next token.
pub fn unexpected<T>(parser: &Parser) -> Parsed<T> {
    Ok(parser.expected_ref("something else", parser.peek_token_ref())?)
}

/// Any word, quoted or not.
pub fn word(parser: &mut Parser) -> Parsed<String> {
    let Token::Word(word) = parser.peek_token().token else { return unexpected(parser) };
    parser.advance_token();
    Ok(word.value)
}

/// One or more of `rule`, with commas between.
pub fn separated<T>(parser: &mut Parser, mut rule: impl FnMut(&mut Parser) -> Parsed<T>) -> Parsed<Vec<T>> {
    let mut items = vec![rule(parser)?];
    while parser.consume_token(&Token::Comma) {
        items.push(rule(parser)?);
    }
    Ok(items)
}

/// A list in parentheses, if one comes next.
pub fn optional_list<T>(parser: &mut Parser, rule: impl FnMut(&mut Parser) -> Parsed<T>) -> Parsed<Option<Vec<T>>> {
    if !parser.consume_token(&Token::LParen) {
        return Ok(None);
    }
    let items = separated(parser, rule)?;
    parser.expect_token(&Token::RParen)?;
    Ok(Some(items))
}
