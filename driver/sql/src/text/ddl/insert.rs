//! `INSERT`. A `WITH` or `FROM` clause before it is moved to the start of each query that follows.

use ferro_functions::Result;
use itertools::Itertools;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::create::starts_nested_query;
use super::{accept_any, clauses, name, needs_hive, not_allowed, properties, skip_rest, string};
use crate::text::syntax::{Parsed, accept, is_word, optional_list, parse_tokens, word};
use crate::text::{Lowering, parse_error};
use crate::tree::ddl::{Clauses, Definition, Insert, Matching, Refusal, TableInsert};
use crate::tree::{Source, Statement};

/// Where each `INSERT` outside all parentheses is.
fn starts(tokens: &[TokenWithSpan]) -> Vec<usize> {
    let mut depth = 0;
    let starts_insert = |(this, next): (&TokenWithSpan, &TokenWithSpan)| {
        depth += i32::from(this.token == Token::LParen) - i32::from(this.token == Token::RParen);
        depth == 0
            && is_word(&this.token, "insert")
            && ["into", "overwrite"].iter().any(|word| is_word(&next.token, word))
    };
    tokens.iter().tuple_windows().positions(starts_insert).collect()
}

fn directory(text: &str, parser: &mut Parser) -> Parsed<Insert> {
    let path = string(parser).ok();
    let format = clauses::format(parser)?.ok_or_else(|| needs_hive("INSERT OVERWRITE DIRECTORY with no format"))?;
    let mut clauses = Clauses::default();
    clauses::read(text, parser, &["options"], &mut clauses)?;
    let message = "Give either the directory's path or the option 'path', but not both.";
    let path = path.xor(clauses.location).ok_or_else(|| parse_error("_LEGACY_ERROR_TEMP_0049", message))?;
    Ok(Insert::Directory { plan: Source::OneRow.into(), path, format, options: clauses.options })
}

impl Lowering<'_> {
    pub(in crate::text) fn inserts(&mut self, text: &str, tokens: &[TokenWithSpan]) -> Result<Option<Statement>> {
        let starts = starts(tokens);
        if let Some(&first) = starts.first().filter(|_| is_word(&tokens[0].token, "explain")) {
            let skipped = if first > 1 && !is_word(&tokens[1].token, "with") && !is_word(&tokens[1].token, "from") {
                2
            } else {
                1
            };
            return Ok(self.inserts(text, &tokens[skipped..])?.map(|statement| match statement {
                Statement::Definition(Definition::Insert(inserts)) => Statement::ExplainInsert(inserts),
                other => other,
            }));
        }
        let begins_with = |word| tokens.first().is_some_and(|first| is_word(&first.token, word));
        let Some(&first) = starts.first().filter(|_| ["insert", "with", "from"].into_iter().any(begins_with)) else {
            return Ok(None);
        };
        let mut inserts = Vec::new();
        for (start, end) in starts.into_iter().chain([tokens.len()]).tuple_windows() {
            let (mut insert, length, replaces) = parse_tokens(text, tokens[start..end].to_vec(), |parser| {
                let head = (self.insert_head(text, parser)?, parser.index(), accept(parser, "replace"));
                skip_rest(parser);
                Ok(head)
            })?;
            let plan = match &mut insert {
                Insert::Table(TableInsert { name, .. }) if replaces => {
                    return Ok(Some(Statement::Definition(Definition::Refused(name.clone(), Refusal::WriteV2))));
                }
                Insert::Table(TableInsert { plan, .. }) | Insert::Directory { plan, .. } => plan,
            };
            let query = [&tokens[..first], tokens.get(start + length..end).unwrap_or_default()].concat();
            *plan = parse_tokens(text, query, |parser| self.whole_query(parser))?;
            inserts.push(insert);
        }
        Ok(Some(Statement::Definition(Definition::Insert(inserts))))
    }

    /// All that comes before the query.
    fn insert_head(&mut self, text: &str, parser: &mut Parser) -> Parsed<Insert> {
        if accept_any(parser, &["insert overwrite directory", "insert overwrite local directory"]) {
            return directory(text, parser);
        }
        let overwrite = !accept(parser, "insert into") && accept(parser, "insert overwrite");
        accept(parser, "table");
        let name = name(parser)?;
        let has_options = parser.peek_nth_token_ref(1).token == Token::LParen && accept(parser, "with");
        let options = if has_options { properties(parser)? } else { Vec::new() };
        let partition = self.partition(parser)?.unwrap_or_default();
        let if_not_exists = !partition.is_empty() && accept(parser, "if not exists");
        if if_not_exists && (!overwrite || partition.iter().any(|(_, value)| value.is_none())) {
            return not_allowed("IF NOT EXISTS with dynamic partitions or with INSERT INTO");
        }
        let matching = if accept(parser, "by name") {
            Matching::ByName
        } else if starts_nested_query(parser) {
            Matching::ByPosition
        } else {
            optional_list(parser, word)?.map_or(Matching::ByPosition, Matching::Listed)
        };
        let plan = Source::OneRow.into();
        Ok(Insert::Table(TableInsert { name, plan, overwrite, partition, if_not_exists, matching, options }))
    }
}
