//! Statements. sqlparser reads the queries in them; its grammars of other statements are other dialects'.

use ferro_conf::settings::sql::SESSION_TIME_ZONE;
use ferro_functions::{Result, SparkError};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::lexer::{Lexer, offset};
use super::syntax::{Parsed, accept, is_word, parse_tokens, word};
use super::{Lowering, bounds, name_parts, parse_error, script};
use crate::error::refuse;
use crate::tree::procedure::Procedure;
use crate::tree::{Command, Plan, Statement};

/// How Spark's other statements begin.
const OTHER_STATEMENTS: &str = "ADD ALTER BEGIN CALL CREATE DROP EXECUTE LIST REFRESH SHOW";

impl Lowering<'_> {
    pub fn statement(&mut self, text: &str) -> Result<Statement> {
        let text = &super::substitute(text, &self.parameters.conf)?;
        if script::starts_script(&Lexer::new(text).map_while(Result::ok).take(1).collect::<Vec<_>>()) {
            let script = script::parse(text, bounds::tokens(Lexer::new(text))?)?;
            return Ok(Statement::Procedure(Procedure::Script(Box::new((script, self.parameters.clone())))));
        }
        // What follows SET and RESET is free text, which need not split into tokens.
        let first = Lexer::new(text).next().transpose()?;
        let first =
            first.ok_or_else(|| parse_error("PARSE_EMPTY_STATEMENT", "Syntax error, unexpected empty statement."))?;
        let rest = text[offset(first.span.end)..].trim().trim_end_matches(';').trim_end();
        let is_structured = rest.split_once(char::is_whitespace).is_some_and(|(word, rest)| {
            ["var", "variable", "catalog"].iter().any(|known| known.eq_ignore_ascii_case(word))
                && !rest.trim_start().starts_with('=')
        });
        if is_word(&first.token, "set") && !is_structured {
            set(rest).map(Statement::Command)
        } else if is_word(&first.token, "reset") {
            Ok(Statement::Command(Command::Reset((!rest.is_empty()).then(|| unquoted(rest)))))
        } else {
            let tokens = self.tokens(text)?;
            match self.inserts(text, &tokens)? {
                Some(statement) => Ok(statement),
                None => parse_tokens(text, tokens, |parser| self.structured_statement(text, parser)),
            }
        }
    }

    fn structured_statement(&mut self, text: &str, parser: &mut Parser) -> Parsed<Statement> {
        if let Some(procedure) = self.procedure(parser)? {
            return Ok(Statement::Procedure(procedure));
        }
        if accept(parser, "explain") {
            // Ferro has one form of plan text, whatever the mode.
            let _ = ["extended", "formatted", "codegen", "cost"].iter().any(|mode| accept(parser, mode));
            return Ok(Statement::Explain(self.whole_query(parser)?));
        }
        if let Some(statement) = self.defining_statement(text, parser)? {
            return Ok(statement);
        }
        if let Some(statement) = self.catalog_statement(parser)? {
            return Ok(statement);
        }
        match self.cache_command(parser)? {
            Some(command) => Ok(Statement::Command(command)),
            None => self.whole_query(parser).map(Statement::Query),
        }
    }

    fn cache_command(&mut self, parser: &mut Parser) -> Parsed<Option<Command>> {
        if accept(parser, "clear cache") {
            return Ok(Some(Command::ClearCache));
        }
        if accept(parser, "uncache table") {
            let if_exists = accept(parser, "if exists");
            return Ok(Some(Command::Uncache { name: name_parts(parser.parse_object_name(false)?)?, if_exists }));
        }
        let lazy = accept(parser, "cache lazy table");
        if !lazy && !accept(parser, "cache table") {
            return Ok(None);
        }
        let name = name_parts(parser.parse_object_name(false)?)?;
        // The only option is the storage level, and all levels mean the same.
        accept(parser, "options").then(|| super::ddl::properties(parser)).transpose()?;
        let has_query = accept(parser, "as") || !matches!(parser.peek_token_ref().token, Token::EOF | Token::SemiColon);
        let plan = if has_query { Some(self.whole_query(parser)?) } else { None };
        Ok(Some(Command::Cache { name, plan, lazy }))
    }

    pub(super) fn whole_query(&mut self, parser: &mut Parser) -> Parsed<Plan> {
        if OTHER_STATEMENTS.split(' ').any(|first| is_word(&parser.peek_token_ref().token, first)) {
            return Err(SparkError::unsupported(format_args!("the statement {}", statement_name(parser))).into());
        }
        Ok(self.query(*parser.parse_query()?)?)
    }
}

/// The leading words that say what a statement is, such as `CREATE OR REPLACE TABLE`.
fn statement_name(parser: &mut Parser) -> String {
    let mut words = Vec::new();
    while let Ok(next) = word(parser) {
        let next = next.to_uppercase();
        let modifiers = ["OR", "REPLACE", "GLOBAL", "TEMP", "TEMPORARY", "EXTERNAL"];
        let continues = ["ALTER", "CREATE", "DROP", "SHOW"].iter().chain(&modifiers).any(|known| *known == next);
        words.push(next);
        if !continues {
            break;
        }
    }
    words.join(" ")
}

fn set(text: &str) -> Result<Command> {
    let tokens: Vec<_> =
        Lexer::new(text).map_while(Result::ok).take(4).map(|TokenWithSpan { token, .. }| token).collect();
    if let [time, zone, rest @ ..] = tokens.as_slice()
        && is_word(time, "time")
        && is_word(zone, "zone")
    {
        let key = SESSION_TIME_ZONE.key().to_owned();
        return match rest {
            [Token::SingleQuotedString(value)] => Ok(Command::Set { key, value: value.clone() }),
            _ => Err(SparkError::unsupported("SET TIME ZONE with anything but a string")),
        };
    }
    let (key, value) = text.split_once('=').map_or((text, None), |(key, value)| (key.trim(), Some(value)));
    refuse([(key.contains(char::is_whitespace) || key == "-v", &format!("the statement SET {key}"))])?;
    Ok(match value {
        Some(value) => Command::Set { key: unquoted(key), value: unquoted(value.trim()) },
        None if key.is_empty() => Command::ShowSettings,
        None => Command::ShowSetting(unquoted(key)),
    })
}

fn unquoted(text: &str) -> String {
    text.strip_prefix('`').and_then(|text| text.strip_suffix('`')).unwrap_or(text).to_owned()
}
