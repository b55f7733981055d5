//! `ALTER`.

use ferro_functions::{SparkError, StructField};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::clauses::{database_properties, table_properties};
use super::create::schema_mode;
use super::{accept_any, at_end, column, key, list, name, properties, skip_rest, string};
use crate::catalog::column::{COMMENT, set_note};
use crate::catalog::operation_refused;
use crate::name::same;
use crate::text::syntax::{Parsed, accept, is_word, optional_list, separated, unexpected, word};
use crate::text::{Lowering, parse_error};
use crate::tree::ddl::{Alteration, ColumnChange, Definition, Noun, PartitionChange, PartitionSpec, Refusal};

const REFUSED: [(&str, Refusal); 8] = [
    ("drop column", Refusal::Operation("DROP COLUMN")),
    ("drop columns", Refusal::Operation("DROP COLUMN")),
    ("rename column", Refusal::Operation("RENAME COLUMN")),
    ("replace columns", Refusal::Operation("REPLACE COLUMNS")),
    ("add constraint", Refusal::Operation("ADD CONSTRAINT")),
    ("add primary key", Refusal::Operation("ADD CONSTRAINT")),
    ("drop constraint", Refusal::Operation("DROP CONSTRAINT")),
    ("set serde", Refusal::Serde),
];

pub(super) fn database(parser: &mut Parser) -> Parsed<Alteration> {
    Ok(if accept_any(parser, &["set dbproperties", "set properties"]) {
        Alteration::SetProperties(database_properties(parser)?)
    } else if accept_any(parser, &["unset dbproperties", "unset properties"]) {
        Alteration::UnsetProperties(list(parser, key)?)
    } else if accept(parser, "set location") {
        Alteration::SetLocation(string(parser)?)
    } else {
        return unexpected(parser);
    })
}

/// As in Spark, a new column goes last, wherever it was asked for.
fn new_column(text: &str, parser: &mut Parser, table: &[String]) -> Parsed<StructField> {
    let column = column::definition(text, parser, table)?;
    if !accept(parser, "first") && accept(parser, "after") {
        word(parser)?;
    }
    let message = "ADD COLUMN with v1 tables cannot specify NOT NULL.";
    if column.nullable { Ok(column) } else { Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1052", message).into()) }
}

fn column_change(text: &str, parser: &mut Parser, table: &[String]) -> Parsed<(String, ColumnChange)> {
    let name = word(parser)?;
    let change = if parser.consume_token(&Token::Period) {
        return Err(operation_refused(table, "ALTER COLUMN with qualified column").into());
    } else if accept_any(parser, &["set not null", "drop not null"]) {
        return Err(operation_refused(table, "ALTER COLUMN ... SET NOT NULL").into());
    } else if accept_any(parser, &["first", "after"]) {
        return Err(operation_refused(table, "ALTER COLUMN ... FIRST | AFTER").into());
    } else if accept(parser, "comment") {
        ColumnChange::Comment(string(parser)?)
    } else if accept(parser, "set default") {
        ColumnChange::Default(Some(column::expression_text(text, parser)?))
    } else if accept(parser, "drop default") {
        ColumnChange::Default(None)
    } else if accept(parser, "type") || same(&word(parser)?, &name) {
        let mut column = column::typed(text, parser, name.clone())?;
        set_note(&mut column, COMMENT, accept(parser, "comment").then(|| string(parser)).transpose()?.as_deref());
        ColumnChange::Redefine(column)
    } else {
        return Err(parse_error("_LEGACY_ERROR_TEMP_0034", "ALTER COLUMN cannot rename a column.").into());
    };
    Ok((name, change))
}

impl Lowering<'_> {
    pub(super) fn alter(&mut self, text: &str, parser: &mut Parser, noun: Noun) -> Parsed<Definition> {
        let table = name(parser)?;
        let alteration = if accept(parser, "rename to") {
            Alteration::Rename(name(parser)?)
        } else if accept(parser, "set tblproperties") {
            Alteration::SetProperties(table_properties(parser)?)
        } else if accept_any(parser, &["unset tblproperties if exists", "unset tblproperties"]) {
            Alteration::UnsetProperties(list(parser, key)?)
        } else if noun == Noun::View {
            match schema_mode(parser) {
                Some(mode) => Alteration::SchemaMode(mode),
                None => Alteration::Query(self.view_query(text, parser)?),
            }
        } else if accept(parser, "set location") {
            Alteration::SetLocation(string(parser)?)
        } else if accept(parser, "set serdeproperties") {
            Alteration::SetOptions(properties(parser)?)
        } else if accept(parser, "cluster by") {
            Alteration::ClusterBy(if accept(parser, "none") { Vec::new() } else { list(parser, word)? })
        } else if accept_any(parser, &["add columns", "add column"]) {
            let column = |parser: &mut Parser| new_column(text, parser, &table);
            Alteration::AddColumns(optional_list(parser, column)?.map_or_else(|| separated(parser, column), Ok)?)
        } else if accept_any(parser, &["alter column", "change column", "alter", "change"]) {
            Alteration::ChangeColumns(separated(parser, |parser| column_change(text, parser, &table))?)
        } else if let Some((_, refusal)) = REFUSED.into_iter().find(|(words, _)| accept(parser, words)) {
            skip_rest(parser);
            return Ok(Definition::Refused(table, refusal));
        } else {
            return Ok(Definition::Partitions(table, self.partition_change(parser)?));
        };
        Ok(Definition::Alter(noun, table, alteration))
    }

    fn partition_change(&mut self, parser: &mut Parser) -> Parsed<PartitionChange> {
        if accept(parser, "recover partitions") {
            Ok(PartitionChange::Repair { add: true, drop: false })
        } else if accept(parser, "add") {
            let (if_not_exists, mut partitions) = (accept(parser, "if not exists"), Vec::new());
            while partitions.is_empty() || !at_end(parser) {
                let spec = self.one_partition(parser)?;
                partitions.push((spec, accept(parser, "location").then(|| string(parser)).transpose()?));
            }
            Ok(PartitionChange::Add { partitions, if_not_exists })
        } else if accept(parser, "drop") {
            let (if_exists, partitions) =
                (accept(parser, "if exists"), separated(parser, |parser| self.one_partition(parser))?);
            accept(parser, "purge");
            Ok(PartitionChange::Drop { partitions, if_exists })
        } else if is_word(&parser.peek_token_ref().token, "partition") {
            let spec = self.one_partition(parser)?;
            if accept(parser, "set location") {
                return Ok(PartitionChange::SetLocation(spec, string(parser)?));
            }
            super::expect(parser, "rename to")?;
            Ok(PartitionChange::Rename(spec, self.one_partition(parser)?))
        } else {
            unexpected(parser)
        }
    }

    fn one_partition(&mut self, parser: &mut Parser) -> Parsed<PartitionSpec> {
        self.partition(parser)?.map_or_else(|| unexpected(parser), Ok)
    }
}
