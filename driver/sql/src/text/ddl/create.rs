//! `CREATE`.

use ferro_functions::StructField;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::{accept_any, accept_database, at_end, clauses, column, name, not_allowed, string, with_text};
use crate::catalog::operation_refused;
use crate::text::syntax::{Parsed, accept, is_word, optional_list, unexpected, word};
use crate::text::{Lowering, parse_error};
use crate::tree::ddl::{Clauses, Definition, Name, NewTable, NewView, SchemaMode, TableContents, ViewQuery};
use crate::tree::{Command, Plan, Statement, Step};
use crate::view::GLOBAL_DATABASE;
use crate::write::SaveMode;

/// Whether a query in parentheses comes next, rather than a list of columns.
pub(super) fn starts_nested_query(parser: &Parser) -> bool {
    let [first, second, third] = parser.peek_tokens();
    let is_keyword = ["select", "with", "values", "table", "from"].iter().any(|word| is_word(&second, word));
    first == Token::LParen
        && (second == Token::LParen || (is_keyword && !matches!(third, Token::Comma | Token::RParen)))
}

pub(super) fn schema_mode(parser: &mut Parser) -> Option<SchemaMode> {
    let modes = [
        ("binding", SchemaMode::Binding),
        ("compensation", SchemaMode::Compensation),
        ("type evolution", SchemaMode::TypeEvolution),
        ("evolution", SchemaMode::Evolution),
    ];
    modes.into_iter().find(|(words, _)| accept(parser, &format!("with schema {words}"))).map(|(_, mode)| mode)
}

fn column_list(text: &str, parser: &mut Parser, table: &[String]) -> Parsed<Option<Vec<StructField>>> {
    if starts_nested_query(parser) {
        Ok(None)
    } else {
        optional_list(parser, |parser| column::definition(text, parser, table))
    }
}

fn view_column(parser: &mut Parser) -> Parsed<(String, Option<String>)> {
    Ok((word(parser)?, accept(parser, "comment").then(|| string(parser)).transpose()?))
}

impl Lowering<'_> {
    pub(super) fn create(&mut self, text: &str, parser: &mut Parser) -> Parsed<Option<Statement>> {
        for (verb, replace) in [("create", false), ("create or replace", true)] {
            for kind in ["temp view", "temporary view", "global temp view", "global temporary view"] {
                if accept(parser, &format!("{verb} {kind}")) {
                    let name = Self::temporary_name(parser, kind.starts_with("global"))?;
                    let plan = self.temporary_view(text, parser, &name)?;
                    return Ok(Some(Statement::Command(Command::CreateView { name, plan, replace })));
                }
            }
            if accept(parser, &format!("{verb} view")) {
                return Ok(Some(Statement::Definition(Definition::CreateView(
                    self.view(text, parser, replace)?.into(),
                ))));
            }
        }
        let definition = if accept_database(parser, "create") {
            let (if_not_exists, name, mut clauses) =
                (accept(parser, "if not exists"), name(parser)?, Clauses::default());
            clauses::read(text, parser, clauses::OF_DATABASE, &mut clauses)?;
            Definition::CreateDatabase { name, if_not_exists, clauses }
        } else if accept(parser, "create table") {
            Definition::CreateTable(self.new_table(text, parser)?.into())
        } else if accept(parser, "create external table") {
            let table = self.new_table(text, parser)?;
            if table.clauses.location.is_none() {
                let message = "CREATE EXTERNAL TABLE must be accompanied by LOCATION.";
                return Err(ferro_functions::SparkError::analysis("_LEGACY_ERROR_TEMP_1069", message).into());
            }
            Definition::CreateTable(table.into())
        } else if accept_any(parser, &["create temporary table", "create temp table"]) {
            let name = Self::temporary_name(parser, false)?;
            let message = "CREATE TEMPORARY TABLE needs USING. For a query, use CREATE TEMPORARY VIEW.";
            let plan = self.view_of_files(text, parser, &name)?;
            let plan = plan.ok_or_else(|| parse_error("_LEGACY_ERROR_TEMP_0046", message))?;
            return Ok(Some(Statement::Command(Command::CreateView { name, plan, replace: false })));
        } else if accept_any(parser, &["create or replace table", "replace table"]) {
            return Err(operation_refused(&name(parser)?, "REPLACE TABLE").into());
        } else {
            return Ok(None);
        };
        Ok(Some(Statement::Definition(definition)))
    }

    fn new_table(&mut self, text: &str, parser: &mut Parser) -> Parsed<NewTable> {
        let mode = if accept(parser, "if not exists") { SaveMode::Ignore } else { SaveMode::ErrorIfExists };
        let table = name(parser)?;
        let like = accept(parser, "like").then(|| name(parser)).transpose()?;
        let columns = column_list(text, parser, &table)?;
        let mut clauses = Clauses { format: clauses::format(parser)?, ..Clauses::default() };
        let partition_columns = clauses::read(text, parser, clauses::OF_TABLE, &mut clauses)?;
        let contents = if let Some(source) = like {
            TableContents::Like(source)
        } else if !accept(parser, "as") && at_end(parser) {
            TableContents::Columns([columns.unwrap_or_default(), partition_columns].concat())
        } else {
            let plan = self.whole_query(parser)?;
            if columns.is_some() || !partition_columns.is_empty() {
                return not_allowed("Columns may not be defined in a Create Table As Select (CTAS) statement");
            }
            TableContents::Query(plan)
        };
        Ok(NewTable { name: table, mode, contents, clauses })
    }

    fn view(&mut self, text: &str, parser: &mut Parser, replace: bool) -> Parsed<NewView> {
        let mode = match (replace, accept(parser, "if not exists")) {
            (false, false) => SaveMode::ErrorIfExists,
            (false, true) => SaveMode::Ignore,
            (true, false) => SaveMode::Overwrite,
            (true, true) => {
                let message = "CREATE VIEW with both IF NOT EXISTS and REPLACE is not allowed.";
                return Err(parse_error("CREATE_VIEW_WITH_IF_NOT_EXISTS_AND_REPLACE", message).into());
            }
        };
        let (name, columns, mut clauses) = (name(parser)?, optional_list(parser, view_column)?, Clauses::default());
        clauses::read(text, parser, clauses::OF_VIEW, &mut clauses)?;
        let schema_mode = schema_mode(parser).unwrap_or(SchemaMode::Compensation);
        clauses::read(text, parser, clauses::OF_VIEW, &mut clauses)?;
        Ok(NewView { name, mode, columns, query: self.view_query(text, parser)?, schema_mode, clauses })
    }

    /// `AS query`.
    pub(super) fn view_query(&mut self, text: &str, parser: &mut Parser) -> Parsed<ViewQuery> {
        if !accept(parser, "as") {
            return unexpected(parser);
        }
        let (plan, text) = with_text(text, parser, |parser| self.whole_query(parser))?;
        Ok(ViewQuery { plan, text })
    }

    fn temporary_name(parser: &mut Parser, global: bool) -> Parsed<Name> {
        if accept(parser, "if not exists") {
            let message = "It is not allowed to define a TEMPORARY view with IF NOT EXISTS.";
            return Err(parse_error("_LEGACY_ERROR_TEMP_0053", message).into());
        }
        Ok([Vec::from_iter(global.then(|| GLOBAL_DATABASE.to_owned())), name(parser)?].concat())
    }

    /// `[(columns)] USING format [OPTIONS (...)]`, if that comes next.
    fn view_of_files(&mut self, text: &str, parser: &mut Parser, name: &[String]) -> Parsed<Option<Plan>> {
        let [first, _, third] = parser.peek_tokens();
        let has_types = first == Token::LParen && matches!(third, Token::Word(_)) && !is_word(&third, "comment");
        let schema = if has_types { column_list(text, parser, name)? } else { None };
        let Some(format) = clauses::format(parser)? else { return Ok(None) };
        let mut clauses = Clauses::default();
        clauses::read(text, parser, &["options", "location"], &mut clauses)?;
        Ok(Some(self.files.add(&format, Vec::from_iter(clauses.location), schema, clauses.options)))
    }

    fn temporary_view(&mut self, text: &str, parser: &mut Parser, name: &[String]) -> Parsed<Plan> {
        let start = parser.index();
        match self.view_of_files(text, parser, name)? {
            Some(plan) => return Ok(plan),
            None if parser.index() > start => return unexpected(parser),
            None => {}
        }
        let (columns, mut clauses) = (optional_list(parser, view_column)?, Clauses::default());
        clauses::read(text, parser, clauses::OF_VIEW, &mut clauses)?;
        if !clauses.properties.is_empty() {
            return not_allowed("TBLPROPERTIES can't coexist with CREATE TEMPORARY VIEW");
        }
        let names = columns.map(|columns| Step::RenameAll(columns.into_iter().map(|(name, _)| name).collect()));
        Ok(names.into_iter().fold(self.view_query(text, parser)?.plan, Plan::then))
    }
}
