//! `TABLE (t) PARTITION BY a ORDER BY b` as an argument. It is parsed as `"table"(t) OVER (PARTITION BY a ORDER BY b)`.

use ferro_functions::Result;
use sqlparser::ast;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::structure::call;
use super::syntax::{accept, is_word};
use super::{Lowering, not_spark_sql};
use crate::tree::{Expr, TableArgument, Windowed};

/// One item, or several in parentheses.
fn keys<T>(parser: &mut Parser, key: fn(&mut Parser) -> Result<T, ParserError>) -> Result<Vec<T>, ParserError> {
    if !parser.consume_token(&Token::LParen) {
        return Ok(vec![key(parser)?]);
    }
    let keys = parser.parse_comma_separated(key)?;
    parser.expect_token(&Token::RParen).map(|_| keys)
}

pub(super) fn parse(parser: &mut Parser) -> Result<ast::Expr, ParserError> {
    parser.advance_token();
    parser.expect_token(&Token::LParen)?;
    let first = &parser.peek_token_ref().token;
    let is_query =
        *first == Token::LParen || ["select", "with", "values", "from"].iter().any(|word| is_word(first, word));
    let rows = if is_query { ast::Expr::Subquery(parser.parse_query()?) } else { parser.parse_expr()? };
    parser.expect_token(&Token::RParen)?;
    let (mut partition_by, mut order_by) = (Vec::new(), Vec::new());
    if accept(parser, "with single partition") {
        partition_by.push(ast::Expr::value(ast::Value::Boolean(true)));
    } else if accept(parser, "partition by") {
        partition_by = keys(parser, |parser| parser.parse_expr())?;
    }
    if !partition_by.is_empty() && accept(parser, "order by") {
        order_by = keys(parser, |parser| parser.parse_order_by_expr())?;
    }
    let window = ast::WindowSpec { window_name: None, partition_by, order_by, window_frame: None };
    let function = call(ast::Ident::with_quote('"', "table"), vec![ast::FunctionArg::Unnamed(rows.into())]);
    Ok(ast::Expr::Function(ast::Function { over: Some(ast::WindowType::WindowSpec(window)), ..function }))
}

impl Lowering<'_> {
    pub(super) fn table_argument(&mut self, mut args: Vec<Expr>, window: ast::WindowType) -> Result<Expr> {
        let rows = match args.pop() {
            Some(Expr::Subquery(_, plan, _)) => *plan,
            Some(Expr::Column(name)) => self.table(name.parts, name.position),
            _ => return Err(not_spark_sql("this form of TABLE argument")),
        };
        let Windowed { partition, order, .. } = self.windowed(Expr::null(), window)?;
        Ok(Expr::Table(Box::new(TableArgument { rows, partition, order })))
    }
}
