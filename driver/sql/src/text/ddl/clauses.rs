//! The clauses that follow the name in `CREATE`.

use ferro_functions::{ErrorKind, Result, SparkError, StructField};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::{column, expect, list, name, needs_hive, not_allowed, properties, string};
use crate::text::parse_error;
use crate::text::syntax::{Parsed, accept, word};
use crate::tree::ddl::{Buckets, Clauses, Properties};

pub(super) const OF_DATABASE: &[&str] = &["comment", "location", "with dbproperties", "with properties"];
pub(super) const OF_VIEW: &[&str] = &["comment", "tblproperties"];
pub(super) const OF_TABLE: &[&str] = &[
    "comment",
    "tblproperties",
    "location",
    "options",
    "partitioned by",
    "clustered by",
    "cluster by",
    "stored as",
    "stored by",
    "row format",
];

/// Reads those that are `allowed` into `clauses`. Gives the partition columns that come with types.
pub(super) fn read(
    text: &str,
    parser: &mut Parser,
    allowed: &[&str],
    clauses: &mut Clauses,
) -> Parsed<Vec<StructField>> {
    let (mut seen, mut typed) = (Vec::new(), Vec::new());
    while let Some(clause) = allowed.iter().find(|words| accept(parser, words)) {
        if seen.contains(clause) {
            let message = format!("Found duplicate clauses: {}. Please, remove one of them.", clause.to_uppercase());
            return Err(parse_error("DUPLICATE_CLAUSES", message).into());
        }
        seen.push(*clause);
        match *clause {
            "comment" => clauses.comment = Some(string(parser)?),
            "location" => clauses.location = Some(string(parser)?),
            "options" => clauses.options = properties(parser)?,
            "tblproperties" => clauses.properties = table_properties(parser)?,
            "with dbproperties" | "with properties" => clauses.properties = database_properties(parser)?,
            "partitioned by" => {
                let columns = list(parser, |parser| partition_column(text, parser, &mut typed))?;
                if !typed.is_empty() && typed.len() < columns.len() {
                    return not_allowed("PARTITION BY: Cannot mix partition expressions and partition columns");
                }
                clauses.partitioned_by = columns;
            }
            "clustered by" => clauses.buckets = Some(buckets(parser)?),
            "cluster by" => clauses.clustered_by = list(parser, word)?,
            _ if clauses.format.is_some() => {
                let message = format!("CREATE TABLE ... USING ... {} is not valid.", clause.to_uppercase());
                return Err(parse_error("INVALID_STATEMENT_OR_CLAUSE", message).into());
            }
            _ => return Err(needs_hive(&clause.to_uppercase()).into()),
        }
    }
    take_path(clauses)?;
    Ok(typed)
}

/// `USING format`, if it comes next.
pub(super) fn format(parser: &mut Parser) -> Parsed<Option<String>> {
    match accept(parser, "using").then(|| name(parser)).transpose()?.map(|parts| parts.join(".")) {
        Some(format) if format.eq_ignore_ascii_case("hive") => Err(needs_hive("A Hive table").into()),
        format => Ok(format),
    }
}

fn take_path(clauses: &mut Clauses) -> Result<()> {
    let Some(path) = crate::catalog::take_option(&mut clauses.options, "path") else { return Ok(()) };
    let twice = || parse_error("_LEGACY_ERROR_TEMP_0032", "Give either LOCATION or the option 'path', but not both.");
    clauses.location.replace(path).map_or(Ok(()), |_| Err(twice()))
}

fn partition_column(text: &str, parser: &mut Parser, typed: &mut Vec<StructField>) -> Parsed<String> {
    match parser.peek_nth_token_ref(1).token {
        Token::Word(_) => {
            let column = column::definition(text, parser, &[])?;
            let name = column.name.clone();
            typed.push(column);
            Ok(name)
        }
        Token::LParen => Err(unsupported_transform(&word(parser)?).into()),
        _ => word(parser),
    }
}

pub fn unsupported_transform(name: &str) -> SparkError {
    let message = format!("Unsupported partition transform: `{name}`. Partition by a column.");
    SparkError::new(ErrorKind::Unsupported, "UNSUPPORTED_PARTITION_TRANSFORM", message)
}

fn buckets(parser: &mut Parser) -> Parsed<Buckets> {
    let columns = list(parser, word)?;
    let ascending = |parser: &mut Parser| match (word(parser)?, !accept(parser, "asc") && accept(parser, "desc")) {
        (_, true) => not_allowed("Column ordering must be ASC, was 'DESC'"),
        (column, false) => Ok(column),
    };
    let sorted_by = if accept(parser, "sorted by") { list(parser, ascending)? } else { Vec::new() };
    expect(parser, "into")?;
    let count = parser.parse_literal_uint()?;
    expect(parser, "buckets")?;
    Ok(Buckets { count, columns, sorted_by })
}

pub(super) fn table_properties(parser: &mut Parser) -> Parsed<Properties> {
    unreserved(parser, &["provider", "location", "owner", "external"], "SET_TABLE_PROPERTY")
}

pub(super) fn database_properties(parser: &mut Parser) -> Parsed<Properties> {
    unreserved(parser, &["location", "owner"], "SET_NAMESPACE_PROPERTY")
}

fn unreserved(parser: &mut Parser, reserved: &[&str], condition: &str) -> Parsed<Properties> {
    let properties = properties(parser)?;
    let Some((key, _)) = properties.iter().find(|(key, _)| reserved.contains(&key.as_str())) else {
        return Ok(properties);
    };
    Err(parse_error(&format!("UNSUPPORTED_FEATURE.{condition}"), format!("{key} is a reserved property.")).into())
}
