//! Respells more of what sqlparser lacks, before [`super::clauses`] does, and with the same markers.
//!
//! ```text
//! q | WHERE c                           q |> WHERE c
//! VALUES (1) t(a), as a query           SELECT * FROM VALUES (1) t(a)
//! (a AS x, b)                           (a := x, b)
//! (FROM t)                              (SELECT * FROM t)
//! ORDER BY a WINDOW w AS (...)          WINDOW w AS (...) ORDER BY a
//! OVER (DISTRIBUTE BY a SORT BY b)      OVER (PARTITION BY a ORDER BY b)
//! q UNION r SORT BY a                   q UNION r |> SORT BY a
//! t.* EXCEPT (a, s.b)                   "except"(t.*, a, s.b)
//! EXACT NEAREST 3 BY DISTANCE d         ON "nearest" 3 BY DISTANCE d
//! |> SELECT a                           |> UNION (FROM "piped" SELECT a)
//! |> WHERE c, and any other clause      |> UNION (SELECT * FROM "piped" WHERE c)
//! ```

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::clauses::{Tokens, closing, is, marker, put};

const PIPE: Token = Token::VerticalBarRightAngleBracket;

pub fn respell(mut tokens: Tokens) -> Tokens {
    for rule in [bar, row, bare_from, named_values, late_window, window_keys, arrangement, except, nearest, piped] {
        // From the end, so that what a rule inserts does not move the tokens that are still to come.
        for at in (0..tokens.len()).rev() {
            rule(&mut tokens, at);
        }
    }
    tokens
}

fn is_any(tokens: &[TokenWithSpan], at: usize, words: &str) -> bool {
    matches!(token(tokens, at), Token::Word(_)) && words.split(' ').any(|word| is(tokens, at, word))
}

fn token(tokens: &[TokenWithSpan], at: usize) -> &Token {
    tokens.get(at).map_or(&Token::EOF, |token| &token.token)
}

/// Those of `indices` that are in no further parentheses, up to the end of the query or of its piped operator.
fn same_level(tokens: &[TokenWithSpan], indices: impl Iterator<Item = usize>, entering: Token) -> Vec<usize> {
    let (mut depth, mut level) = (0, Vec::new());
    for index in indices {
        match token(tokens, index) {
            parenthesis if *parenthesis == entering => depth += 1,
            Token::LParen | Token::RParen | Token::SemiColon | Token::VerticalBarRightAngleBracket if depth == 0 => {
                break;
            }
            Token::LParen | Token::RParen => depth -= 1,
            _ => {}
        }
        level.extend((depth == 0).then_some(index));
    }
    level
}

/// Nearest first.
fn before(tokens: &[TokenWithSpan], at: usize) -> Vec<usize> {
    same_level(tokens, (0..at).rev(), Token::RParen)
}

fn bar(tokens: &mut Tokens, at: usize) -> Option<()> {
    (*token(tokens, at) == Token::Pipe).then_some(())?;
    let is_name =
        matches!(token(tokens, at + 2), Token::Comma | Token::RParen | Token::Period | Token::Eq | Token::EOF)
            || is_any(tokens, at + 2, "from as");
    let operators = "select extend set drop as where aggregate order limit join left inner union intersect except";
    (is_any(tokens, at + 1, operators) && !is_name).then(|| tokens[at].token = PIPE)
}

fn row(tokens: &mut Tokens, at: usize) -> Option<()> {
    let previous = at.checked_sub(1).filter(|_| *token(tokens, at) == Token::LParen)?;
    (matches!(token(tokens, previous), Token::Comma | Token::LParen) || is_any(tokens, previous, "select values"))
        .then_some(())?;
    (!is_any(tokens, at + 1, "select with values from table")).then_some(())?;
    let level = same_level(tokens, at + 1..tokens.len(), Token::LParen);
    let is_list = level.iter().any(|index| *token(tokens, *index) == Token::Comma);
    (is_list && !level.iter().any(|index| is_any(tokens, *index, "join select"))).then_some(())?;
    for index in level {
        if is(tokens, index, "as") {
            tokens[index].token = Token::Assignment;
        }
    }
    Some(())
}

fn bare_from(tokens: &mut Tokens, at: usize) -> Option<()> {
    (is(tokens, at, "from")
        && *token(tokens, at.checked_sub(1)?) == Token::LParen
        && !is(tokens, at.saturating_sub(2), "trim"))
    .then_some(())?;
    let has_select =
        same_level(tokens, at..tokens.len(), Token::LParen).into_iter().any(|index| is(tokens, index, "select"));
    (!has_select).then(|| put(tokens, at..at, [Token::make_keyword("SELECT"), Token::Mul]))
}

fn named_values(tokens: &mut Tokens, at: usize) -> Option<()> {
    (is(tokens, at, "values") && *token(tokens, at + 1) == Token::LParen).then_some(())?;
    let starts_query =
        at == 0 || *token(tokens, at - 1) == Token::LParen || is_any(tokens, at - 1, "as all union intersect except");
    let level = same_level(tokens, (at + 1..tokens.len()).filter(|_| starts_query), Token::LParen);
    let mut words = level.into_iter().filter(|index| matches!(token(tokens, *index), Token::Word(_)));
    let next = words.next()?;
    let is_alias = is(tokens, next, "as")
        || matches!(token(tokens, next), Token::Word(word) if word.keyword == Keyword::NoKeyword);
    (is_alias && !words.any(|index| is(tokens, index, "join")))
        .then(|| put(tokens, at..at, [Token::make_keyword("SELECT"), Token::Mul, Token::make_keyword("FROM")]))
}

fn late_window(tokens: &mut Tokens, at: usize) -> Option<()> {
    (is(tokens, at, "window") && is(tokens, at + 2, "as")).then_some(())?;
    let clauses = before(tokens, at).into_iter().take_while(|index| !is(tokens, *index, "select"));
    let order = clauses.filter(|index| is(tokens, *index, "order") && is(tokens, index + 1, "by")).last()?;
    let mut end = at;
    while is(tokens, end + 2, "as") && (end == at || *token(tokens, end) == Token::Comma) {
        end = closing(tokens, end + 3).unwrap_or(end + 3) + 1;
    }
    tokens.get_mut(order..end).map(|clauses| clauses.rotate_left(at - order))
}

fn window_keys(tokens: &mut Tokens, at: usize) -> Option<()> {
    (is_any(tokens, at, "distribute cluster sort") && is(tokens, at + 1, "by")).then_some(())?;
    let first = before(tokens, at).last().copied().unwrap_or(at);
    let is_window = *token(tokens, first.checked_sub(1)?) == Token::LParen && is(tokens, first + 1, "by");
    let keyword = if is(tokens, at, "sort") { "ORDER" } else { "PARTITION" };
    is_window.then(|| tokens[at].token = Token::make_keyword(keyword))
}

/// sqlparser takes these clauses only as part of a `SELECT`.
fn arrangement(tokens: &mut Tokens, at: usize) -> Option<()> {
    (is_any(tokens, at, "distribute cluster sort") && is(tokens, at + 1, "by")).then_some(())?;
    let level = before(tokens, at);
    let is_operator = |index: &usize| {
        is_any(tokens, *index, "union intersect except minus") && *token(tokens, index.saturating_sub(1)) != Token::Mul
    };
    let is_parenthesized = matches!(level[..], [open, ..] if is_any(tokens, open + 1, "select with"))
        && !level.iter().any(|index| is_any(tokens, *index, "select from"));
    (level.iter().any(is_operator) || is_parenthesized).then(|| put(tokens, at..at, [PIPE]))
}

fn except(tokens: &mut Tokens, at: usize) -> Option<()> {
    (*token(tokens, at.checked_sub(1)?) == Token::Mul && is(tokens, at, "except")).then_some(())?;
    let end = closing(tokens, at + 1)?;
    let is_name = |pair: &[TokenWithSpan]| {
        matches!(pair[0].token, Token::Word(_)) && matches!(token(pair, 1), Token::Period | Token::Comma | Token::EOF)
    };
    tokens[at + 2..end].chunks(2).all(is_name).then_some(())?;
    let mut start = at - 1;
    while start >= 2 && *token(tokens, start - 1) == Token::Period {
        start -= 2;
    }
    put(tokens, at..at + 2, [Token::Comma]);
    put(tokens, start..start, [marker("except"), Token::LParen]);
    Some(())
}

fn nearest(tokens: &mut Tokens, at: usize) -> Option<()> {
    let is_clause = is(tokens, at + 1, "nearest") && is_any(tokens, at, "exact approx");
    is_clause.then(|| put(tokens, at..at + 2, [Token::make_keyword("ON"), marker("nearest")]))
}

fn piped(tokens: &mut Tokens, at: usize) -> Option<()> {
    (*token(tokens, at) == PIPE && !is_any(tokens, at + 1, "extend set drop as aggregate")).then_some(())?;
    let last = *same_level(tokens, at + 1..tokens.len(), Token::LParen).last()?;
    let all = (!is(tokens, at + 1, "select")).then(|| [Token::make_keyword("SELECT"), Token::Mul]);
    let opening = [Token::make_keyword("UNION"), Token::LParen].into_iter().chain(all.into_iter().flatten());
    put(tokens, last + 1..last + 1, [Token::RParen]);
    put(tokens, at + 1..at + 1, opening.chain([Token::make_keyword("FROM"), marker("piped")]));
    Some(())
}
