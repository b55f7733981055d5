//! `DESCRIBE`, `SHOW`, `USE`, and the statements about variables.

use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::syntax::{Parsed, accept, is_word, separated, unexpected};
use super::{Lowering, data_type, name_parts};
use crate::error::refuse;
use crate::tree::{Expr, Inquiry, Plan, Source, Statement, Step, VariableChange};
use crate::view::session_name;

fn accept_any(parser: &mut Parser, choices: &[&str]) -> bool {
    choices.iter().any(|words| accept(parser, words))
}

fn name(parser: &mut Parser) -> Parsed<Vec<String>> {
    Ok(name_parts(parser.parse_object_name(false)?)?)
}

fn variable(parser: &mut Parser) -> Parsed<String> {
    session_name(&name(parser)?).map_or_else(|| unexpected(parser), |name| Ok(name.to_owned()))
}

fn at_end(parser: &Parser) -> bool {
    matches!(parser.peek_token_ref().token, Token::EOF | Token::SemiColon)
}

fn database(parser: &mut Parser) -> Parsed<Option<Vec<String>>> {
    accept_any(parser, &["in", "from"]).then(|| name(parser)).transpose()
}

fn pattern(parser: &mut Parser) -> Parsed<Option<String>> {
    accept(parser, "like");
    Ok((!at_end(parser)).then(|| parser.parse_literal_string()).transpose()?)
}

fn one_row(values: Vec<Expr>) -> Plan {
    Plan::from(Source::OneRow).then(Step::Select(values))
}

impl Lowering<'_> {
    pub(super) fn catalog_statement(&mut self, parser: &mut Parser) -> Parsed<Option<Statement>> {
        let inquiry = if accept_any(parser, &["describe", "desc"]) {
            self.describe(parser)?
        } else if let Some(noun) = ["table", "view"].into_iter().find(|noun| accept(parser, &format!("show {noun}s"))) {
            Inquiry::Views { noun, database: database(parser)?, pattern: pattern(parser)? }
        } else if accept_any(parser, &["show databases", "show schemas", "show namespaces"]) {
            Inquiry::Databases(pattern(parser)?)
        } else if accept(parser, "show catalogs") {
            Inquiry::Catalogs(pattern(parser)?)
        } else if accept_any(parser, &["show functions", "show all functions"]) {
            Inquiry::Functions(pattern(parser)?)
        } else if accept_any(parser, &["show columns in", "show columns from"]) {
            let table = name(parser)?;
            Inquiry::Columns(Source::Table([database(parser)?.unwrap_or_default(), table].concat(), None).into())
        } else if accept_any(parser, &["use database", "use schema", "use namespace", "use"]) {
            Inquiry::Use(name(parser)?)
        } else {
            return Ok(self.variable_change(parser)?.map(Statement::Variable));
        };
        Ok(Some(Statement::Inquiry(inquiry)))
    }

    fn describe(&mut self, parser: &mut Parser) -> Parsed<Inquiry> {
        let first = parser.peek_token().token;
        let is_any = |words: &str| words.split(' ').any(|word| is_word(&first, word));
        let is_other = is_any("function database schema namespace catalog procedure")
            && matches!(parser.peek_nth_token_ref(1).token, Token::Word(_));
        refuse([(is_other, &format!("the statement DESCRIBE {}", first.to_string().to_uppercase()))])?;
        if accept(parser, "query") || is_any("select with values from") || first == Token::LParen {
            return Ok(Inquiry::Describe(self.query(*parser.parse_query()?)?));
        }
        accept(parser, "table");
        let extended = accept_any(parser, &["extended", "formatted"]);
        let table = self.table(name(parser)?, None);
        if at_end(parser) {
            return Ok(Inquiry::Describe(table));
        }
        refuse([(extended || accept_any(parser, &["as json", "partition"]), "this form of DESCRIBE")])?;
        Ok(Inquiry::DescribeColumn(table.then(Step::Select(vec![Expr::column(name(parser)?)]))))
    }

    fn variable_change(&mut self, parser: &mut Parser) -> Parsed<Option<VariableChange>> {
        let change = if accept(parser, "declare") {
            let replace = accept(parser, "or replace");
            accept_any(parser, &["variable", "var"]);
            let name = variable(parser)?;
            let starts_value = |parser: &mut Parser| accept(parser, "default") || parser.consume_token(&Token::Eq);
            let to = if starts_value(parser) { None } else { Some(data_type::data_type(parser)?) };
            let value =
                if to.is_none() || starts_value(parser) { self.expr(parser.parse_expr()?)? } else { Expr::null() };
            let value = to.into_iter().fold(value, |value, to| value.cast(to, Some(ferro_functions::CastMode::Ansi)));
            VariableChange::Declare { name, replace, value: one_row(vec![value]) }
        } else if accept_any(
            parser,
            &["drop temporary variable", "drop temporary var", "drop temp variable", "drop temp var"],
        ) {
            let if_exists = accept(parser, "if exists");
            VariableChange::Drop { name: variable(parser)?, if_exists }
        } else if !accept_any(parser, &["set variable", "set var"]) {
            return Ok(None);
        } else if let Some(names) = super::syntax::optional_list(parser, variable)? {
            parser.expect_token(&Token::Eq)?;
            VariableChange::Set { names, values: self.query(*parser.parse_query()?)? }
        } else {
            let assignment = |parser: &mut Parser| {
                let name = variable(parser)?;
                parser.expect_token(&Token::Eq)?;
                refuse([(accept(parser, "default"), "setting a variable to DEFAULT")])?;
                Ok((name, self.expr(parser.parse_expr()?)?))
            };
            let (names, values) = separated(parser, assignment)?.into_iter().unzip();
            VariableChange::Set { names, values: one_row(values) }
        };
        Ok(Some(change))
    }
}
