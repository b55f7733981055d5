//! The statements about variables and SQL functions, and `EXECUTE IMMEDIATE`.

use ferro_functions::{CastMode, SparkError, SparkType, StructField};
use itertools::Itertools;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::data_type::{column, data_type};
use super::ddl::{accept_any, name};
use super::syntax::{Parsed, accept, is_word, optional_list, separated, unexpected, word};
use super::{Lowering, parse_error};
use crate::error::refuse;
use crate::tree::procedure::{Body, Parameter, Procedure, SqlFunction};
use crate::tree::{Expr, Plan, Source, Step};
use crate::view::session_name;

/// What a function may say of itself. None of it changes an answer.
const CHARACTERISTICS: [&str; 7] = [
    "language sql",
    "deterministic",
    "not deterministic",
    "contains sql",
    "reads sql data",
    "called on null input",
    "sql security invoker",
];

fn own_name(parser: &mut Parser) -> Parsed<String> {
    session_name(&name(parser)?).map_or_else(|| unexpected(parser), |name| Ok(name.to_owned()))
}

fn skip_comment(parser: &mut Parser) -> Parsed<bool> {
    Ok(accept(parser, "comment") && parser.parse_literal_string().map(|_| true)?)
}

fn accept_temporary(parser: &mut Parser, verb: &str, noun: &str) -> bool {
    ["temporary", "temp"].iter().any(|temporary| accept(parser, &format!("{verb} {temporary} {noun}")))
}

fn one_row(values: Vec<Expr>) -> Plan {
    Plan::from(Source::OneRow).then(Step::Select(values))
}

impl Lowering<'_> {
    pub(super) fn procedure(&mut self, parser: &mut Parser) -> Parsed<Option<Procedure>> {
        Ok(Some(if accept(parser, "declare") {
            self.declaration(parser)?
        } else if accept_any(parser, &["set variable", "set var"]) {
            self.assignment(parser)?
        } else if accept_temporary(parser, "drop", "variable") || accept_temporary(parser, "drop", "var") {
            Procedure::DropVariable { if_exists: accept(parser, "if exists"), name: own_name(parser)? }
        } else if accept_temporary(parser, "drop", "function") {
            Procedure::DropFunction { if_exists: accept(parser, "if exists"), name: own_name(parser)? }
        } else if accept_temporary(parser, "create", "function") {
            Procedure::CreateFunction { replace: false, function: Box::new(self.sql_function(parser)?) }
        } else if accept_temporary(parser, "create or replace", "function") {
            Procedure::CreateFunction { replace: true, function: Box::new(self.sql_function(parser)?) }
        } else if accept(parser, "execute immediate") {
            self.immediate(parser)?
        } else {
            return Ok(None);
        }))
    }

    fn declaration(&mut self, parser: &mut Parser) -> Parsed<Procedure> {
        let replace = accept(parser, "or replace");
        accept_any(parser, &["variable", "var"]);
        let names = separated(parser, own_name)?;
        let starts_value = |parser: &mut Parser| accept(parser, "default") || parser.consume_token(&Token::Eq);
        let to = if starts_value(parser) { None } else { Some(data_type(parser)?) };
        let value = if to.is_none() || starts_value(parser) { self.expr(parser.parse_expr()?)? } else { Expr::null() };
        let value = to.into_iter().fold(value, |value, to| value.cast(to, Some(CastMode::Ansi)));
        Ok(Procedure::Declare { names, replace, value: one_row(vec![value]) })
    }

    fn assignment(&mut self, parser: &mut Parser) -> Parsed<Procedure> {
        if let Some(names) = optional_list(parser, name)? {
            parser.expect_token(&Token::Eq)?;
            return Ok(Procedure::Assign { names, values: self.query(*parser.parse_query()?)?, resets: Vec::new() });
        }
        let (mut names, mut values, mut resets) = (Vec::new(), Vec::new(), Vec::new());
        separated(parser, |parser| {
            let name = name(parser)?;
            parser.expect_token(&Token::Eq)?;
            if accept(parser, "default") {
                resets.push(name);
            } else {
                names.push(name);
                values.push(self.expr(parser.parse_expr()?)?);
            }
            Ok(())
        })?;
        Ok(Procedure::Assign { names, values: one_row(values), resets })
    }

    fn immediate(&mut self, parser: &mut Parser) -> Parsed<Procedure> {
        let text = self.expr(parser.parse_expr()?)?;
        let into = accept(parser, "into").then(|| separated(parser, name)).transpose()?.unwrap_or_default();
        let parenthesized = |parser: &mut Parser| {
            parser.expect_token(&Token::LParen)?;
            let items = parser.parse_comma_separated(Parser::parse_select_item)?;
            parser.expect_token(&Token::RParen)?;
            let is_all = matches!(parser.peek_token_ref().token, Token::EOF | Token::SemiColon);
            if is_all { Ok(items) } else { Err(ParserError::ParserError(String::new())) }
        };
        let items = match accept(parser, "using").then(|| parser.maybe_parse(parenthesized)).transpose()? {
            None => Vec::new(),
            Some(Some(items)) => items,
            Some(None) => parser.parse_comma_separated(Parser::parse_select_item)?,
        };
        let arguments: Vec<_> = items.into_iter().map(|item| self.select_item(item)).try_collect()?;
        let names = arguments.iter().map(|argument| argument.own_name().map(str::to_owned)).collect();
        Ok(Procedure::Immediate { values: one_row([vec![text], arguments].concat()), names, into })
    }

    fn sql_function(&mut self, parser: &mut Parser) -> Parsed<SqlFunction> {
        if accept(parser, "if not exists") {
            let condition = "INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_IF_NOT_EXISTS";
            return Err(parse_error(condition, "A temporary function cannot be created IF NOT EXISTS.").into());
        }
        let name = own_name(parser)?;
        refuse([(accept(parser, "as"), "functions written in Scala or Java")])?;
        let has_none = parser.consume_tokens(&[Token::LParen, Token::RParen]);
        let listed = if has_none { Some(Vec::new()) } else { optional_list(parser, |parser| self.declared(parser))? };
        let Some(parameters) = listed else { return unexpected(parser) };
        let is_table = accept(parser, "returns table");
        let columns: Option<Vec<StructField>> = if is_table { optional_list(parser, column)? } else { None };
        let returns: Option<SparkType> = accept(parser, "returns").then(|| data_type(parser)).transpose()?;
        while accept_any(parser, &CHARACTERISTICS) || skip_comment(parser)? {}
        if !accept(parser, "return") {
            let feature = format!("{} in the definition of a function", parser.peek_token_ref().token);
            return Err(SparkError::unsupported(feature).into());
        }
        let first = &parser.peek_token_ref().token;
        let body = if is_table {
            Body::Table(self.query(*parser.parse_query()?)?, columns)
        } else if ["select", "with"].iter().any(|word| is_word(first, word)) {
            Body::Value(self.query(*parser.parse_query()?)?.into_value(), returns)
        } else {
            Body::Value(self.expr(parser.parse_expr()?)?, returns)
        };
        Ok(SqlFunction { name, parameters, body })
    }

    fn declared(&mut self, parser: &mut Parser) -> Parsed<Parameter> {
        let (name, data_type) = (word(parser)?, data_type(parser)?);
        let default = accept(parser, "default").then(|| parser.parse_expr()).transpose()?;
        skip_comment(parser)?;
        Ok(Parameter { name, data_type, default: self.optional(default)? })
    }
}
