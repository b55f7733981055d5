//! `DESCRIBE` and `SHOW`.

use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::Lowering;
use super::ddl::{DATABASE_NOUNS, accept_any, at_end, key, name, string};
use super::syntax::{Parsed, accept, is_word};
use crate::error::refuse;
use crate::name::{quoted, same};
use crate::tree::Statement;
use crate::tree::ddl::{Inquiry, Name, Noun};

fn database(parser: &mut Parser) -> Parsed<Option<Name>> {
    accept_any(parser, &["in", "from"]).then(|| name(parser)).transpose()
}

fn pattern(parser: &mut Parser) -> Parsed<Option<String>> {
    (accept(parser, "like") || !at_end(parser)).then(|| string(parser)).transpose()
}

/// The table of `SHOW COLUMNS IN table IN database`.
fn table_in_database(parser: &mut Parser) -> Parsed<Name> {
    let (table, database) = (name(parser)?, database(parser)?);
    match (table.as_slice(), database.as_deref()) {
        ([_], Some(database)) => Ok([database, &table].concat()),
        ([.., own, _], Some([.., other])) if !same(own, other) => {
            let message =
                format!("SHOW COLUMNS with conflicting namespaces: {} != {}.", quoted([other]), quoted([own]));
            Err(ferro_functions::SparkError::analysis("SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE", message).into())
        }
        _ => Ok(table),
    }
}

fn functions(parser: &mut Parser) -> Parsed<Option<Inquiry>> {
    let kinds = [("", true, true), ("all ", true, true), ("system ", true, false), ("user ", false, true)];
    let kind = kinds.into_iter().find(|(kind, ..)| accept(parser, &format!("show {kind}functions")));
    let Some((_, built_in, registered)) = kind else { return Ok(None) };
    database(parser)?;
    let is_name = matches!(&parser.peek_token_ref().token, token @ Token::Word(_) if !is_word(token, "like"));
    let pattern = if is_name { name(parser)?.pop() } else { pattern(parser)? };
    Ok(Some(Inquiry::Functions { built_in, registered, pattern }))
}

impl Lowering<'_> {
    pub(super) fn catalog_statement(&mut self, parser: &mut Parser) -> Parsed<Option<Statement>> {
        let inquiry = if accept_any(parser, &["describe", "desc"]) {
            self.describe(parser)?
        } else if accept(parser, "show tables") {
            Inquiry::Tables { noun: Noun::Table, database: database(parser)?, pattern: pattern(parser)? }
        } else if accept(parser, "show views") {
            Inquiry::Tables { noun: Noun::View, database: database(parser)?, pattern: pattern(parser)? }
        } else if accept(parser, "show table extended") {
            let (database, pattern) = (database(parser)?, pattern(parser)?);
            Inquiry::TableDetails { database, pattern, partition: self.partition(parser)? }
        } else if accept_any(parser, &["show databases", "show schemas", "show namespaces"]) {
            database(parser)?;
            Inquiry::Databases(pattern(parser)?)
        } else if DATABASE_NOUNS.iter().any(|noun| accept(parser, &format!("show current {noun}"))) {
            Inquiry::CurrentDatabase
        } else if accept(parser, "show catalogs") {
            Inquiry::Catalogs(pattern(parser)?)
        } else if let Some(functions) = functions(parser)? {
            functions
        } else if accept_any(parser, &["show columns in", "show columns from"]) {
            Inquiry::Columns(table_in_database(parser)?)
        } else if accept(parser, "show partitions") {
            Inquiry::Partitions(name(parser)?, self.partition(parser)?)
        } else if accept(parser, "show tblproperties") {
            let table = name(parser)?;
            Inquiry::Properties(table, super::syntax::optional_list(parser, key)?.and_then(|mut keys| keys.pop()))
        } else if accept(parser, "show create table") {
            let table = name(parser)?;
            refuse([(accept(parser, "as serde"), "Hive tables")])?;
            Inquiry::CreateStatement(table)
        } else {
            return Ok(None);
        };
        Ok(Some(Statement::Inquiry(inquiry)))
    }

    fn describe(&mut self, parser: &mut Parser) -> Parsed<Inquiry> {
        let first = parser.peek_token().token;
        let is_any = |words: &str| words.split(' ').any(|word| is_word(&first, word));
        let is_noun = matches!(parser.peek_nth_token_ref(1).token, Token::Word(_));
        let is_other = is_noun && is_any("function catalog procedure");
        refuse([(is_other, &format!("the statement DESCRIBE {}", first.to_string().to_uppercase()))])?;
        if is_noun && accept_any(parser, &DATABASE_NOUNS) {
            return Ok(Inquiry::Database { extended: accept(parser, "extended"), name: name(parser)? });
        }
        if accept(parser, "query") || is_any("select with values from") || first == Token::LParen {
            return Ok(Inquiry::Query(self.query(*parser.parse_query()?)?));
        }
        accept(parser, "table");
        let extended = accept_any(parser, &["extended", "formatted"]);
        let (table, partition) = (name(parser)?, self.partition(parser)?);
        refuse([(accept(parser, "as json"), "DESCRIBE ... AS JSON")])?;
        Ok(match at_end(parser) || partition.is_some() {
            true => Inquiry::Table { name: table, partition, extended },
            false => Inquiry::Column { table, column: name(parser)?, extended },
        })
    }
}
