//! Respells the clauses that sqlparser knows in fewer places than Spark does, in forms that it takes everywhere.
//!
//! ```text
//! PIVOT (...), UNPIVOT (...)             CROSS JOIN "pivot"("pivot" (...))
//! LATERAL VIEW OUTER f(x) t AS a, b      CROSS JOIN "outer view"(f(x)) t(a, b)
//! (query) TABLESAMPLE (...) t            (SELECT * FROM (query) TABLESAMPLE (...)) t
//! t(a) MAX RECURSION LEVEL 5             t(a, "5")
//! ```
//!
//! The lexer makes no names in double quotes, so those can only be these markers.

use sqlparser::ast::{Expr, Ident, Value};
use sqlparser::keywords::{Keyword, RESERVED_FOR_TABLE_ALIAS};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Word};

use super::syntax::{accept, is_word};

pub(super) type Tokens = Vec<TokenWithSpan>;
type Parsed<T> = Result<T, ParserError>;

pub(super) fn marker(name: &str) -> Token {
    Token::make_word(name, Some('"'))
}

pub fn as_marker(name: &Ident) -> Option<&str> {
    (name.quote_style == Some('"')).then_some(&name.value)
}

/// The index of the parenthesis that balances the first of `indices`.
pub fn partner(tokens: &[TokenWithSpan], mut indices: impl Iterator<Item = usize>) -> Option<usize> {
    let mut depth = 0;
    indices.find(|&index| {
        depth += i32::from(tokens[index].token == Token::LParen) - i32::from(tokens[index].token == Token::RParen);
        depth == 0
    })
}

pub(super) fn closing(tokens: &[TokenWithSpan], open: usize) -> Option<usize> {
    partner(tokens, open..tokens.len()).filter(|_| tokens[open].token == Token::LParen)
}

pub(super) fn put(tokens: &mut Tokens, range: std::ops::Range<usize>, new: impl IntoIterator<Item = Token>) {
    tokens.splice(range, new.into_iter().map(TokenWithSpan::wrap));
}

fn joined(name: &str) -> [Token; 4] {
    [Token::make_keyword("CROSS"), Token::make_keyword("JOIN"), marker(name), Token::LParen]
}

pub fn respell(mut tokens: Tokens) -> Tokens {
    // From the end, so that a clause's own parts have been respelled before it.
    let mut seen = 0;
    while let Some(at) = tokens.len().checked_sub(seen + 1).filter(|at| *at > 0) {
        seen += 1;
        let Some(Token::Word(word @ Word { quote_style: None, .. })) = tokens.get(at).map(|token| &token.token) else {
            continue;
        };
        match word.keyword {
            Keyword::PIVOT | Keyword::UNPIVOT => pivot(&mut tokens, at),
            Keyword::LATERAL => lateral_view(&mut tokens, at),
            Keyword::TABLESAMPLE => sample(&mut tokens, at).map(|()| seen += 1),
            // The operators after a pipe are keywords there alone.
            _ if tokens[at - 1].token == Token::VerticalBarRightAngleBracket => {
                tokens[at].token = Token::make_keyword(&word.value);
                None
            }
            _ => recursion_level(&mut tokens, at),
        };
    }
    tokens
}

pub(super) fn is(tokens: &[TokenWithSpan], at: usize, word: &str) -> bool {
    tokens.get(at).is_some_and(|token| is_word(&token.token, word))
}

fn pivot(tokens: &mut Tokens, at: usize) -> Option<()> {
    let open = if is(tokens, at + 2, "nulls") { at + 3 } else { at + 1 };
    let end = closing(tokens, open).filter(|end| (open..*end).any(|index| is(tokens, index, "for")))? + 1;
    let name = if is(tokens, at, "pivot") { "pivot" } else { "unpivot" };
    put(tokens, end..end, [Token::RParen]);
    put(tokens, at..at + 1, joined(name).into_iter().chain([marker(name)]));
    Some(())
}

fn lateral_view(tokens: &mut Tokens, at: usize) -> Option<()> {
    let outer = is(tokens, at + 2, "outer");
    let call = at + 2 + usize::from(outer);
    let end = closing(tokens, call + 1).filter(|_| is(tokens, at + 1, "view"))? + 1;
    let name = |index: usize| match &tokens.get(index)?.token {
        token @ Token::Word(word) if !RESERVED_FOR_TABLE_ALIAS.contains(&word.keyword) => Some(token.clone()),
        _ => None,
    };
    // `AS` is the table's name when it has no other.
    let (mut alias, mut next) = (vec![Token::RParen, Token::make_keyword("AS"), name(end)?], end + 1);
    next += usize::from(is(tokens, next, "as"));
    while let Some(column) = name(next) {
        alias.extend([if alias.len() == 3 { Token::LParen } else { Token::Comma }, column]);
        next += 1;
        if tokens.get(next).is_none_or(|token| token.token != Token::Comma) {
            break;
        }
        next += 1;
    }
    alias.extend((alias.len() > 3).then_some(Token::RParen));
    put(tokens, end..next, alias);
    put(tokens, at..call, joined(if outer { "outer view" } else { "view" }));
    Some(())
}

fn sample(tokens: &mut Tokens, at: usize) -> Option<()> {
    let start = partner(tokens, (0..at).rev()).filter(|start| *start < at - 1)?;
    // sqlparser takes it as it is after the arguments of a function.
    let is_call = start > 0
        && matches!(&tokens[start - 1].token, Token::Word(word) if !matches!(word.keyword, Keyword::FROM | Keyword::JOIN | Keyword::LATERAL));
    let mut end = closing(tokens, at + 1).filter(|_| !is_call)? + 1;
    if is(tokens, end, "repeatable") {
        end = closing(tokens, end + 1)? + 1;
    }
    put(tokens, end..end, [Token::RParen]);
    put(tokens, start..start, [Token::LParen, Token::make_keyword("SELECT"), Token::Mul, Token::make_keyword("FROM")]);
    Some(())
}

fn recursion_level(tokens: &mut Tokens, at: usize) -> Option<()> {
    let is_clause = is(tokens, at, "max") && is(tokens, at + 1, "recursion") && is(tokens, at + 2, "level");
    let Token::Number(levels, _) = &tokens.get(at + 3).filter(|_| is_clause)?.token else { return None };
    let (from, opening) =
        if tokens[at - 1].token == Token::RParen { (at - 1, Token::Comma) } else { (at, Token::LParen) };
    let column = [opening, marker(levels), Token::RParen];
    put(tokens, from..at + 4, column);
    Some(())
}

/// The inside of a `PIVOT`, `UNPIVOT` or `NEAREST`, as a tuple of its parts, if one comes next.
pub fn parse_clause(parser: &mut Parser) -> Option<Parsed<Expr>> {
    let Token::Word(Word { value, quote_style: Some('"'), .. }) = &parser.peek_token_ref().token else { return None };
    let name = Some(value.clone()).filter(|name| name != "except")?;
    parser.advance_token();
    Some(if name == "nearest" { nearest(parser) } else { clause_parts(parser, name == "pivot") })
}

fn nearest(parser: &mut Parser) -> Parsed<Expr> {
    let count = if accept(parser, "by") {
        Expr::value(Value::Number("1".into(), false))
    } else {
        let count = Expr::Value(parser.parse_number_value()?);
        parser.expect_keyword_is(Keyword::BY).map(|()| count)?
    };
    let smallest = accept(parser, "distance");
    if !smallest && !accept(parser, "similarity") {
        return parser.expected_ref("DISTANCE or SIMILARITY", parser.peek_token_ref());
    }
    let marker = Expr::Identifier(Ident::with_quote('"', "nearest"));
    Ok(Expr::Tuple(vec![marker, count, Expr::value(Value::Boolean(smallest)), parser.parse_expr()?]))
}

fn clause_parts(parser: &mut Parser, is_pivot: bool) -> Parsed<Expr> {
    let keeps_nulls = !is_pivot && !accept(parser, "exclude nulls") && accept(parser, "include nulls");
    parser.expect_token(&Token::LParen)?;
    let values = if is_pivot { Expr::Tuple(parser.parse_comma_separated(aliased)?) } else { names(parser)? };
    parser.expect_keyword_is(Keyword::FOR)?;
    let columns = names(parser)?;
    parser.expect_keyword_is(Keyword::IN)?;
    parser.expect_token(&Token::LParen)?;
    let listed = Expr::Tuple(parser.parse_comma_separated(aliased)?);
    (0..2).try_for_each(|_| parser.expect_token(&Token::RParen).map(drop))?;
    Ok(Expr::Tuple(vec![values, columns, listed, Expr::value(Value::Boolean(keeps_nulls))]))
}

/// One name, or several in parentheses.
fn names(parser: &mut Parser) -> Parsed<Expr> {
    if !parser.consume_token(&Token::LParen) {
        return Ok(Expr::Tuple(vec![Expr::Identifier(parser.parse_identifier()?)]));
    }
    let names = parser.parse_comma_separated(|parser| parser.parse_identifier().map(Expr::Identifier))?;
    parser.expect_token(&Token::RParen)?;
    Ok(Expr::Tuple(names))
}

fn aliased(parser: &mut Parser) -> Parsed<Expr> {
    let expr = parser.parse_expr()?;
    let has_alias = accept(parser, "as")
        || matches!(&parser.peek_token_ref().token, Token::Word(word) if word.keyword != Keyword::FOR);
    Ok(if has_alias { Expr::Named { expr: Box::new(expr), name: parser.parse_identifier()? } } else { expr })
}
