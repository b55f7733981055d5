//! Where Spark's grammar of expressions departs from sqlparser's.
//!
//! Types and intervals have grammars of their own. The dialect only finds their extent and passes them on as text, in
//! a [`DataType::Custom`], so that lowering can fail with Spark's conditions.

use std::cell::Cell;

use ferro_functions::IntervalField;
use itertools::Itertools;
use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{BinaryOperator, CastKind, DataType, Expr, Ident, TypedString, UnaryOperator, Value};
use sqlparser::dialect::{Dialect, Precedence};
use sqlparser::keywords::{Keyword, RESERVED_FOR_COLUMN_ALIAS};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Word};

use super::lexer::offset;
use super::syntax::{accept, is_word};
use crate::limits::Limit;
use crate::name::quoted;

type Parsed<T> = Result<T, ParserError>;

/// Between `+` and `&`.
const SHIFT_PRECEDENCE: u8 = 25;

#[derive(Debug, Default)]
pub struct SparkDialect {
    furthest: Cell<usize>,
    operators: Cell<usize>,
    passed_limit: Cell<Option<Limit>>,
}

impl SparkDialect {
    /// The offset of the last token that began or followed an expression.
    pub fn furthest(&self) -> usize {
        self.furthest.get()
    }

    fn note_progress(&self, parser: &Parser) {
        self.furthest.set(self.furthest.get().max(offset(parser.peek_token_ref().span.start)));
    }

    /// Measures only now and then, to keep parsing linear in practice.
    fn is_too_long(&self, chain: &Expr) -> bool {
        self.operators.set(self.operators.get() + 1);
        if self.operators.get().is_multiple_of(101) {
            self.passed_limit.set(self.passed_limit().or_else(|| super::bounds::passed_by(chain)));
        }
        self.passed_limit().is_some()
    }

    pub fn passed_limit(&self) -> Option<Limit> {
        self.passed_limit.get()
    }
}

macro_rules! enable {
    ($($feature:ident),* $(,)?) => { $(fn $feature(&self) -> bool { true })* };
}

impl Dialect for SparkDialect {
    enable! {
        allow_extract_custom,
        allow_extract_single_quotes,
        supports_bang_not_operator,
        supports_comma_separated_trim,
        supports_comment_optimizer_hint,
        supports_cross_join_constraint,
        supports_cte_without_as,
        supports_extract_comma_syntax,
        supports_filter_during_aggregation,
        supports_from_first_select,
        supports_group_by_expr,
        supports_group_by_with_modifier,
        supports_lambda_functions,
        supports_order_by_all,
        supports_parens_around_table_factor,
        supports_pipe_operator,
        supports_select_item_multi_column_alias,
        supports_window_function_null_treatment_arg,
        supports_table_sample_before_alias,
        supports_values_as_table_factor,
        supports_window_clause_named_window_reference,
        supports_aliased_function_args,
    }

    fn is_identifier_start(&self, c: char) -> bool {
        self.is_identifier_part(c)
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_'
    }

    fn is_reserved_for_identifier(&self, _: Keyword) -> bool {
        false
    }

    fn is_column_alias(&self, keyword: &Keyword, _: &mut Parser) -> bool {
        matches!(keyword, Keyword::END | Keyword::EXCLUDE | Keyword::VALUES | Keyword::VIEW)
            || !RESERVED_FOR_COLUMN_ALIAS.contains(keyword)
    }

    /// A clause needs more than its keyword, so one that is followed by none is a name.
    fn is_table_alias(&self, keyword: &Keyword, parser: &mut Parser) -> bool {
        use Keyword::{
            ANTI, CROSS, EXCEPT, FULL, INNER, INTERSECT, JOIN, LATERAL, LEFT, MINUS, NATURAL, ON, RIGHT, SEMI, UNION,
            USING,
        };
        let next = &parser.peek_token_ref().token;
        let is_last =
            matches!(next, Token::Comma | Token::RParen | Token::EOF) || is_word(next, "where") || is_word(next, "on");
        let is_never_a_name = matches!(
            keyword,
            ANTI | CROSS
                | EXCEPT
                | FULL
                | INNER
                | INTERSECT
                | JOIN
                | LATERAL
                | LEFT
                | MINUS
                | NATURAL
                | ON
                | RIGHT
                | SEMI
                | UNION
                | USING
        );
        (is_last && !is_never_a_name) || !sqlparser::keywords::RESERVED_FOR_TABLE_ALIAS.contains(keyword)
    }

    fn prec_value(&self, precedence: Precedence) -> u8 {
        match precedence {
            Precedence::Period => 100,
            Precedence::DoubleColon | Precedence::AtTz => 50,
            // sqlparser ends a subscript at any operator that binds no tighter than this.
            Precedence::Colon => 0,
            Precedence::MulDivModOp => 40,
            Precedence::PlusMinus => 30,
            Precedence::Ampersand => 23,
            Precedence::Caret | Precedence::Xor => 22,
            Precedence::Pipe | Precedence::PgOther => 21,
            Precedence::Eq => 20,
            Precedence::Between | Precedence::Like | Precedence::Is => 17,
            Precedence::UnaryNot => 15,
            Precedence::And => 10,
            Precedence::Or => 5,
        }
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Parsed<u8>> {
        self.note_progress(parser);
        match parser.peek_token_ref().token {
            Token::Colon => Some(Ok(self.prec_value(Precedence::DoubleColon))),
            Token::StringConcat => Some(Ok(self.prec_value(Precedence::PlusMinus))),
            Token::Assignment => Some(Ok(1)),
            Token::VerticalBarRightAngleBracket => Some(Ok(self.prec_unknown())),
            _ => shift(parser).map(|_| Ok(SHIFT_PRECEDENCE)),
        }
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Parsed<Expr>> {
        self.note_progress(parser);
        if let Some(clause) = super::clauses::parse_clause(parser) {
            return Some(clause);
        }
        let [first, second, third] = parser.peek_tokens_ref().map(|token| &token.token);
        let is_value = |token: &Token| matches!(token, Token::Number(..) | Token::SingleQuotedString(_));
        Some(match (first, second) {
            (Token::SingleQuotedString(_), _) => Ok(Expr::value(Value::SingleQuotedString(strings(parser)))),
            (Token::Minus, Token::Number(digits, _)) => {
                let number = Expr::value(Value::Number(format!("-{digits}"), false));
                skip(parser, 2);
                Ok(number)
            }
            (Token::Tilde, _) => {
                skip(parser, 1);
                let operand = parser.parse_subexpr(self.prec_value(Precedence::MulDivModOp));
                operand.map(|operand| Expr::UnaryOp { op: UnaryOperator::BitwiseNot, expr: Box::new(operand) })
            }
            _ if is_word(first, "not") && is_word(second, "exists") && is_call(parser, 2) => {
                skip(parser, 1);
                let operand = parser.parse_subexpr(self.prec_value(Precedence::UnaryNot));
                operand.map(|operand| Expr::UnaryOp { op: UnaryOperator::Not, expr: Box::new(operand) })
            }
            // Not a subquery, so the function of that name.
            (_, Token::LParen) if is_word(first, "exists") && is_call(parser, 1) => {
                skip(parser, 1);
                parser.parse_function(sqlparser::ast::ObjectName::from(vec!["exists".into()]))
            }
            (_, Token::LParen) if is_word(first, "struct") && *third != Token::RParen => {
                super::structure::parse(parser)
            }
            (_, Token::LParen) if is_word(first, "table") => super::table_argument::parse(parser),
            // Elsewhere sqlparser has read a star before it asks for an expression.
            (Token::Mul, Token::Comma | Token::RParen) => Ok(Expr::Wildcard(AttachedToken(parser.next_token()))),
            (Token::Word(_), Token::Period) if *third == Token::Mul => {
                let table = parser.parse_identifier();
                skip(parser, 1);
                table.map(|table| Expr::QualifiedWildcard(vec![table].into(), AttachedToken(parser.next_token())))
            }
            (_, Token::LParen) if is_word(first, "cast") => cast(parser, CastKind::Cast),
            (_, Token::LParen) if is_word(first, "try_cast") => cast(parser, CastKind::TryCast),
            _ if is_word(first, "interval") && (is_value(second) || (is_sign(second) && is_value(third))) => {
                return parser.maybe_parse(interval).transpose();
            }
            (
                Token::Word(Word { keyword: Keyword::NoKeyword, value, quote_style: None }),
                Token::SingleQuotedString(_),
            ) => {
                let name = value.clone();
                skip(parser, 1);
                Ok(typed_literal(name, strings(parser)))
            }
            (_, Token::LParen | Token::Arrow) => return None,
            // sqlparser would first try each name as a type, at the cost of an error message.
            (Token::Word(Word { keyword: Keyword::NoKeyword, .. }), _) => {
                parser.parse_identifier().map(Expr::Identifier)
            }
            _ => return None,
        })
    }

    fn parse_infix(&self, parser: &mut Parser, left: &Expr, precedence: u8) -> Option<Parsed<Expr>> {
        if self.is_too_long(left) {
            return Some(Err(ParserError::RecursionLimitExceeded));
        }
        if precedence >= self.prec_value(Precedence::Is) && super::mistakes::is_predicate(left) {
            return Some(parser.expected_ref("AND or OR", parser.peek_token_ref()));
        }
        if parser.consume_token(&Token::Assignment) {
            return Some(parser.parse_identifier().map(|name| Expr::Named { expr: Box::new(left.clone()), name }));
        }
        if parser.consume_token(&Token::DoubleColon) {
            return Some(Ok(cast_to_next_type(parser, CastKind::DoubleColon, left.clone())));
        }
        let (operator, tokens) = shift(parser).or_else(|| parser.peek_keyword(Keyword::DIV).then_some(("div", 1)))?;
        skip(parser, tokens);
        Some(parser.parse_subexpr(precedence).map(|right| Expr::BinaryOp {
            left: Box::new(left.clone()),
            op: BinaryOperator::Custom(operator.to_owned()),
            right: Box::new(right),
        }))
    }
}

fn skip(parser: &mut Parser, tokens: usize) {
    (0..tokens).for_each(|_| parser.advance_token());
}

fn is_sign(token: &Token) -> bool {
    matches!(token, Token::Plus | Token::Minus)
}

/// The shift operator that comes next, and how many tokens spell it.
fn shift(parser: &Parser) -> Option<(&'static str, usize)> {
    match parser.peek_tokens_ref::<3>().map(|token| &token.token) {
        [Token::ShiftLeft, ..] => Some(("<<", 1)),
        [Token::Gt, Token::Gt, Token::Gt] => Some((">>>", 3)),
        [Token::Gt, Token::Gt, _] => Some((">>", 2)),
        _ => None,
    }
}

/// Adjacent strings are one.
fn strings(parser: &mut Parser) -> String {
    let mut text = String::new();
    while let Token::SingleQuotedString(piece) = &parser.peek_token_ref().token {
        text.push_str(piece);
        parser.advance_token();
    }
    text
}

fn type_as_text(text: String) -> DataType {
    DataType::Custom(vec![Ident::new(text)].into(), Vec::new())
}

fn typed_literal(data_type: String, text: String) -> Expr {
    let value = Value::SingleQuotedString(text).into();
    Expr::TypedString(TypedString { data_type: type_as_text(data_type), value, uses_odbc_syntax: false })
}

fn cast(parser: &mut Parser, kind: CastKind) -> Parsed<Expr> {
    skip(parser, 2);
    let value = parser.parse_expr()?;
    parser.expect_keyword_is(Keyword::AS)?;
    let cast = cast_to_next_type(parser, kind, value);
    parser.expect_token(&Token::RParen)?;
    Ok(cast)
}

fn cast_to_next_type(parser: &mut Parser, kind: CastKind, value: Expr) -> Expr {
    let start = parser.index();
    skip_type(parser);
    let spell = |index| match &parser.token_at(index).token {
        Token::Word(Word { value, quote_style: Some(_), .. }) => quoted([value]),
        other => other.to_string(),
    };
    let data_type = type_as_text((start..parser.index()).map(spell).join(" "));
    Expr::Cast { kind, expr: Box::new(value), data_type, format: None }
}

fn skip_type(parser: &mut Parser) {
    let name = parser.next_token().token;
    if is_word(&name, "interval") {
        if next_unit(parser).is_some() && accept(parser, "to") {
            next_unit(parser);
        }
        return;
    }
    let is_nested = ["array", "map", "struct"].iter().any(|nested| is_word(&name, nested));
    let mut depth = 0;
    loop {
        match parser.peek_token_ref().token {
            Token::EOF => return,
            Token::LParen => depth += 1,
            Token::Lt if is_nested => depth += 1,
            Token::Neq if is_nested => {}
            _ if depth == 0 => break,
            Token::RParen | Token::Gt => depth -= 1,
            _ => {}
        }
        parser.advance_token();
        if depth == 0 {
            return;
        }
    }
    if accept(parser, "collate") {
        parser.advance_token();
    }
}

fn next_unit(parser: &mut Parser) -> Option<String> {
    let Token::Word(Word { value, quote_style: None, .. }) = &parser.peek_token_ref().token else { return None };
    let name = IntervalField::of_unit(value).map(|_| value.clone())?;
    parser.advance_token();
    Some(name)
}

/// Brings every form of interval to `INTERVAL '1 day 2 hours'` or to `INTERVAL DAY TO HOUR '1 2'`.
fn interval(parser: &mut Parser) -> Parsed<Expr> {
    skip(parser, 1);
    let mut words = Vec::new();
    loop {
        let sign = usize::from(is_sign(&parser.peek_token_ref().token));
        let (Token::Number(value, _) | Token::SingleQuotedString(value)) = &parser.peek_nth_token_ref(sign).token
        else {
            break;
        };
        let value = match (&parser.peek_token_ref().token, value.trim()) {
            (Token::Minus, value) => value.strip_prefix('-').map_or_else(|| format!("-{value}"), str::to_owned),
            (_, value) => value.to_owned(),
        };
        let is_text = matches!(parser.peek_token_ref().token, Token::SingleQuotedString(_));
        skip(parser, sign + 1);
        match next_unit(parser) {
            Some(start) if words.is_empty() && accept(parser, "to") => {
                let end = parser.parse_identifier()?;
                return Ok(typed_literal(format!("INTERVAL {start} TO {end}"), value));
            }
            Some(unit) => words.extend([value, unit]),
            None if words.is_empty() && is_text => return Ok(typed_literal("INTERVAL".to_owned(), value)),
            None => {
                (0..=sign).for_each(|_| parser.prev_token());
                break;
            }
        }
    }
    if words.is_empty() {
        return parser.expected_ref("an interval", parser.peek_token_ref());
    }
    Ok(typed_literal("INTERVAL".to_owned(), words.join(" ")))
}

/// Whether the parentheses `start` tokens ahead hold arguments: no keyword of a query is before their first comma.
fn is_call(parser: &Parser, start: usize) -> bool {
    let mut depth = 0;
    for token in (start..).map(|ahead| &parser.peek_nth_token_ref(ahead).token) {
        match token {
            Token::LParen => depth += 1,
            Token::RParen if depth > 1 => depth -= 1,
            Token::Comma if depth == 1 => return true,
            Token::RParen | Token::EOF => break,
            _ if depth == 1
                && ["select", "with", "values", "from", "table"].iter().any(|word| is_word(token, word)) =>
            {
                break;
            }
            _ => {}
        }
    }
    false
}
