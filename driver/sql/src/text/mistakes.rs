//! What sqlparser takes, as written or once respelled, and Spark does not.

use ferro_functions::{FunctionKind, Result, SparkError, lookup};
use sqlparser::ast;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::clauses::is;
use super::lexer::offset;
use super::parse_error;
use super::syntax::syntax_error;
use crate::name::same;
use crate::tree::Expr;

/// The clauses that arrange a query's rows, in the order of Spark's grammar.
const ARRANGEMENTS: [&str; 4] = ["order", "cluster", "distribute", "sort"];

/// The clauses so far of the query inside one pair of parentheses.
#[derive(Default)]
struct Clauses {
    is_query: bool,
    is_piped_aggregate: bool,
    has_lateral_view: bool,
    arrangement: Option<usize>,
}

pub fn check_clauses(text: &str, tokens: &[TokenWithSpan]) -> Result<()> {
    let (mut seen, mut around) = (Clauses::default(), Vec::new());
    for (at, TokenWithSpan { token, span }) in tokens.iter().enumerate() {
        let starts = |words: &str| words.split(' ').enumerate().all(|(ahead, word)| is(tokens, at + ahead, word));
        let is_behind = |back: usize, word: &str| at >= back && is(tokens, at - back, word);
        let misplaced = || Err(syntax_error(text, offset(span.start), offset(span.end)));
        match token {
            Token::LParen if is_behind(1, "table") && (is_behind(2, "select") || is_behind(3, "in")) => {
                return misplaced();
            }
            Token::LParen if seen.has_lateral_view && is_behind(1, "pivot") => return after_lateral_view("PIVOT"),
            Token::LParen if seen.has_lateral_view && is_behind(1, "unpivot") => return after_lateral_view("UNPIVOT"),
            Token::LParen => around.push(std::mem::take(&mut seen)),
            Token::RParen => seen = around.pop().unwrap_or_default(),
            Token::Pipe | Token::VerticalBarRightAngleBracket | Token::SemiColon => {
                seen = Clauses { is_piped_aggregate: is(tokens, at + 1, "aggregate"), ..Clauses::default() };
            }
            Token::Number(..) if is_behind(1, "offset") && is(tokens, at + 1, "limit") => return misplaced(),
            Token::Word(_) if starts("select") => seen = Clauses { is_query: true, ..Clauses::default() },
            Token::Word(_) if starts("lateral view") => seen.has_lateral_view = true,
            Token::Word(_) if seen.has_lateral_view && starts("join") => return misplaced(),
            Token::Word(_) if seen.is_piped_aggregate && starts("grouping sets") => return Err(unsupported_in_pipe()),
            Token::Word(_) if starts("natural cross join") => {
                return Err(parse_error("INCOMPATIBLE_JOIN_TYPES", "A NATURAL join cannot be a CROSS join."));
            }
            Token::Word(_) if seen.is_query && is(tokens, at + 1, "by") => {
                let Some(next) = ARRANGEMENTS.iter().position(|word| starts(word)) else { continue };
                match seen.arrangement.replace(next) {
                    Some(last) if last >= next => return misplaced(),
                    Some(last) if ARRANGEMENTS[last] != "distribute" => {
                        let message =
                            "Of ORDER, SORT, DISTRIBUTE and CLUSTER BY, only DISTRIBUTE and SORT go together.";
                        return Err(parse_error("UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES", message));
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn after_lateral_view(clause: &str) -> Result<()> {
    let message = format!("{clause} cannot follow LATERAL VIEW. Put the view in a subquery.");
    Err(parse_error(&format!("NOT_ALLOWED_IN_FROM.LATERAL_WITH_{clause}"), message))
}

fn unsupported_in_pipe() -> SparkError {
    let message = "|> AGGREGATE takes neither grouping sets nor window functions.";
    parse_error("UNSUPPORTED_FEATURE.PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE", message)
}

/// Only `AND` and `OR` can follow one of these, unless it is in parentheses.
pub fn is_predicate(expr: &ast::Expr) -> bool {
    use ast::Expr::*;
    matches!(
        expr,
        IsNull(_)
            | IsNotNull(_)
            | IsTrue(_)
            | IsNotTrue(_)
            | IsFalse(_)
            | IsNotFalse(_)
            | IsUnknown(_)
            | IsNotUnknown(_)
            | IsDistinctFrom(..)
            | IsNotDistinctFrom(..)
            | Between { .. }
            | Exists { .. }
            | In { .. }
            | Like { .. }
            | ILike { .. }
            | RLike { .. }
    )
}

/// Whether `expr` calls a function whose kind passes `test`. Those outside the table, as users' are, have no kind yet.
fn calls(expr: &Expr, test: impl Fn(Option<FunctionKind>) -> bool) -> bool {
    expr.has(|part| matches!(part, Expr::Call(call) if test(lookup(&call.name).map(|function| function.kind()))))
}

pub fn forbid_piped_aggregates(items: &[Expr]) -> Result<()> {
    if !items.iter().any(|item| calls(item, |kind| kind == Some(FunctionKind::Aggregate))) {
        return Ok(());
    }
    let message = "|> EXTEND and |> SET cannot have an aggregate function. Use |> AGGREGATE.";
    Err(SparkError::analysis("PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION", message))
}

pub fn check_piped_aggregation(items: &[Expr], keys: &[Expr]) -> Result<()> {
    let is_sets =
        |key: &Expr| matches!(key, Expr::Call(call) if same(&call.name, "rollup") || same(&call.name, "cube"));
    let is_refused = |part: &Expr| match part {
        Expr::Call(call) => same(&call.name, "grouping") || same(&call.name, "grouping_id"),
        _ => matches!(part, Expr::Window(_)),
    };
    if keys.iter().any(is_sets) || items.iter().any(|item| item.has(is_refused)) {
        return Err(unsupported_in_pipe());
    }
    if items.iter().all(|item| calls(item, |kind| kind.is_none_or(|kind| kind == FunctionKind::Aggregate))) {
        return Ok(());
    }
    let message = "Each expression of |> AGGREGATE must have an aggregate function.";
    Err(SparkError::analysis("PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION", message))
}
