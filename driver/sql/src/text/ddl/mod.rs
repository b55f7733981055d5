//! Statements that define databases, tables and views, or put rows into them.

mod alter;
mod clauses;
mod column;
mod create;
mod insert;

use ferro_functions::{Result, SparkError};
use itertools::Itertools;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

pub use self::clauses::unsupported_transform;
pub use self::column::lengths;
use super::lexer::offset;
use super::syntax::{Parsed, accept, expect, is_word, optional_list, separated, unexpected, word};
use super::{Lowering, name_parts, parse_error};
use crate::name::quoted;
use crate::tree::Statement;
use crate::tree::ddl::{
    Alteration, Analysis, Definition, Name, Noun, PartitionChange, PartitionSpec, Properties, Refusal,
};

pub(super) const DATABASE_NOUNS: [&str; 3] = ["database", "schema", "namespace"];

pub(super) fn accept_any(parser: &mut Parser, choices: &[&str]) -> bool {
    choices.iter().any(|words| accept(parser, words))
}

fn accept_database(parser: &mut Parser, verb: &str) -> bool {
    DATABASE_NOUNS.iter().any(|noun| accept(parser, &format!("{verb} {noun}")))
}

fn accept_noun(parser: &mut Parser, verb: &str) -> Option<Noun> {
    let nouns = [("table", Noun::Table), ("view", Noun::View)];
    nouns.into_iter().find(|(word, _)| accept(parser, &format!("{verb} {word}"))).map(|(_, noun)| noun)
}

pub(super) fn name(parser: &mut Parser) -> Parsed<Name> {
    Ok(name_parts(parser.parse_object_name(false)?)?)
}

pub(super) fn at_end(parser: &Parser) -> bool {
    matches!(parser.peek_token_ref().token, Token::EOF | Token::SemiColon)
}

fn skip_rest(parser: &mut Parser) {
    while !at_end(parser) {
        parser.advance_token();
    }
}

fn list<T>(parser: &mut Parser, rule: impl FnMut(&mut Parser) -> Parsed<T>) -> Parsed<Vec<T>> {
    optional_list(parser, rule)?.map_or_else(|| unexpected(parser), Ok)
}

/// Strings that follow each other are one.
pub(super) fn string(parser: &mut Parser) -> Parsed<String> {
    let mut pieces = Vec::new();
    while let Token::SingleQuotedString(piece) = parser.peek_token().token {
        parser.advance_token();
        pieces.push(piece);
    }
    if pieces.is_empty() { unexpected(parser) } else { Ok(pieces.concat()) }
}

/// What `rule` gives, and the text that it consumes.
fn with_text<T>(text: &str, parser: &mut Parser, rule: impl FnOnce(&mut Parser) -> Parsed<T>) -> Parsed<(T, String)> {
    let first = parser.index();
    let value = rule(parser)?;
    let spans = (first..parser.index()).map(|index| parser.token_at(index).span).filter(|span| span.start.line > 0);
    let ends = spans.flat_map(|span| [offset(span.start), offset(span.end)]).minmax().into_option();
    Ok((value, ends.and_then(|(start, end)| text.get(start..end)).unwrap_or_default().to_owned()))
}

pub(super) fn key(parser: &mut Parser) -> Parsed<String> {
    let Token::SingleQuotedString(key) = parser.peek_token().token else { return Ok(name(parser)?.join(".")) };
    parser.advance_token();
    Ok(key)
}

/// `(key value, key = value)`.
pub(super) fn properties(parser: &mut Parser) -> Parsed<Properties> {
    let pairs = list(parser, |parser| {
        let key = key(parser)?;
        let _ = parser.consume_token(&Token::Eq);
        let sign = if parser.consume_token(&Token::Minus) { "-" } else { "" };
        let value = match parser.peek_token().token {
            Token::Number(number, _) => format!("{sign}{number}"),
            token if is_word(&token, "true") || is_word(&token, "false") => token.to_string().to_lowercase(),
            Token::Comma | Token::RParen => {
                return not_allowed(format!("Values must be specified for key(s): [{key}]"));
            }
            _ => return Ok((key, string(parser)?)),
        };
        parser.advance_token();
        Ok((key, value))
    })?;
    distinct_keys(pairs.iter().map(|(key, _)| key))?;
    Ok(pairs)
}

fn distinct_keys<'a>(keys: impl Iterator<Item = &'a String>) -> Result<()> {
    let repeated = |key| parse_error("DUPLICATE_KEY", format!("Found duplicate keys {}.", quoted([key])));
    keys.duplicates().next().map(repeated).map_or(Ok(()), Err)
}

fn not_allowed<T>(what: impl std::fmt::Display) -> Parsed<T> {
    Err(parse_error("_LEGACY_ERROR_TEMP_0035", format!("Operation not allowed: {what}.")).into())
}

fn needs_hive(what: &str) -> SparkError {
    let message = format!("{what} is not supported without Hive. Name a format with USING, as in USING parquet.");
    SparkError::analysis("NOT_SUPPORTED_COMMAND_WITHOUT_HIVE_SUPPORT", message)
}

/// Whether the rows are to be counted.
fn scans(parser: &mut Parser) -> Parsed<bool> {
    let message = "ANALYZE TABLE(S) ... COMPUTE STATISTICS must be followed by NOSCAN or by nothing.";
    match accept(parser, "noscan") {
        false if !at_end(parser) => {
            Err(parse_error("INVALID_SQL_SYNTAX.ANALYZE_TABLE_UNEXPECTED_NOSCAN", message).into())
        }
        no_scan => Ok(!no_scan),
    }
}

fn comment(parser: &mut Parser) -> Parsed<Alteration> {
    expect(parser, "is")?;
    Ok(Alteration::Comment((!accept(parser, "null")).then(|| string(parser)).transpose()?))
}

fn refused(parser: &mut Parser) -> Parsed<Option<Definition>> {
    let refusal = if accept(parser, "update") {
        Refusal::Rewrite("UPDATE TABLE")
    } else if accept_any(parser, &["merge into", "merge with schema evolution into"]) {
        Refusal::Rewrite("MERGE INTO TABLE")
    } else if accept(parser, "delete from") {
        Refusal::Operation("DELETE")
    } else if accept_any(parser, &["load data inpath", "load data local inpath"]) {
        string(parser)?;
        accept(parser, "overwrite");
        expect(parser, "into table")?;
        Refusal::Load
    } else {
        return Ok(None);
    };
    let table = name(parser)?;
    skip_rest(parser);
    Ok(Some(Definition::Refused(table, refusal)))
}

impl Lowering<'_> {
    pub(super) fn defining_statement(&mut self, text: &str, parser: &mut Parser) -> Parsed<Option<Statement>> {
        let definition = if let Some(statement) = self.create(text, parser)? {
            return Ok(Some(statement));
        } else if accept_database(parser, "alter") {
            Definition::AlterDatabase(name(parser)?, alter::database(parser)?)
        } else if let Some(noun) = accept_noun(parser, "alter") {
            self.alter(text, parser, noun)?
        } else if accept_database(parser, "drop") {
            let (if_exists, name) = (accept(parser, "if exists"), name(parser)?);
            Definition::DropDatabase {
                name,
                if_exists,
                cascade: !accept(parser, "restrict") && accept(parser, "cascade"),
            }
        } else if let Some(noun) = accept_noun(parser, "drop") {
            let (if_exists, name) = (accept(parser, "if exists"), name(parser)?);
            accept(parser, "purge");
            Definition::Drop { noun, name, if_exists }
        } else if accept_database(parser, "comment on") {
            Definition::AlterDatabase(name(parser)?, comment(parser)?)
        } else if accept(parser, "comment on table") {
            Definition::Alter(Noun::Table, name(parser)?, comment(parser)?)
        } else if accept_database(parser, "use") || accept(parser, "use") {
            Definition::Use(name(parser)?)
        } else if accept(parser, "set catalog") {
            Definition::UseCatalog(key(parser)?)
        } else if accept(parser, "truncate table") {
            Definition::Truncate(name(parser)?, self.partition(parser)?)
        } else if accept_any(parser, &["msck repair table", "repair table"]) {
            let table = name(parser)?;
            let ways =
                [("add partitions", true, false), ("drop partitions", false, true), ("sync partitions", true, true)];
            let (_, add, drop) = ways.into_iter().find(|(words, ..)| accept(parser, words)).unwrap_or(ways[0]);
            Definition::Partitions(table, PartitionChange::Repair { add, drop })
        } else if accept(parser, "refresh table") {
            Definition::RefreshTable(name(parser)?)
        } else if !is_word(&parser.peek_nth_token_ref(1).token, "function") && accept(parser, "refresh") {
            let (path, written) = with_text(text, parser, |parser| Ok((string(parser).ok(), skip_rest(parser)).0))?;
            Definition::RefreshPath(path.unwrap_or(written))
        } else if accept(parser, "analyze tables") {
            let database = accept_any(parser, &["in", "from"]).then(|| name(parser)).transpose()?;
            expect(parser, "compute statistics")?;
            Definition::AnalyzeAll { database, scan: scans(parser)? }
        } else if accept(parser, "analyze table") {
            Definition::Analyze(name(parser)?, self.analysis(parser)?)
        } else {
            return Ok(refused(parser)?.map(Statement::Definition));
        };
        Ok(Some(Statement::Definition(definition)))
    }

    fn analysis(&mut self, parser: &mut Parser) -> Parsed<Analysis> {
        let partitions = self.partition(parser)?;
        expect(parser, "compute statistics")?;
        Ok(if accept(parser, "for all columns") {
            Analysis::Columns(Vec::new())
        } else if accept(parser, "for columns") {
            Analysis::Columns(separated(parser, word)?)
        } else {
            Analysis::Size { partitions, scan: scans(parser)? }
        })
    }

    pub(super) fn partition(&mut self, parser: &mut Parser) -> Parsed<Option<PartitionSpec>> {
        if !accept(parser, "partition") {
            return Ok(None);
        }
        let spec = list(parser, |parser| {
            let column = word(parser)?;
            let value = parser.consume_token(&Token::Eq).then(|| parser.parse_expr()).transpose()?;
            Ok((column, value.map(|value| self.expr(value)).transpose()?))
        })?;
        distinct_keys(spec.iter().map(|(column, _)| column))?;
        Ok(Some(spec))
    }
}
