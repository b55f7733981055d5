//! `SHOW CREATE TABLE`.

use std::collections::BTreeMap;

use ferro_functions::{StructField, quote_if_needed};
use itertools::Itertools;

use super::answers::shown;
use super::column::{COMMENT, DEFAULT, Style, declared_type, note};
use super::entry::{Entry, Table};
use crate::text::literal::string_literal;

fn block(mut items: impl Iterator<Item = String>) -> String {
    format!("(\n  {})", items.join(",\n  "))
}

fn list(names: &[String]) -> String {
    format!("({})", names.iter().map(|name| quote_if_needed(name)).join(", "))
}

fn settings(keyword: &str, pairs: BTreeMap<String, String>) -> Option<String> {
    let items =
        pairs.iter().map(|(key, value)| format!("{} = {}", string_literal(key), string_literal(&shown(key, value))));
    (!pairs.is_empty()).then(|| format!("{keyword} {}", block(items)))
}

fn comment(text: Option<String>) -> Option<String> {
    text.map(|text| format!("COMMENT {}", string_literal(&text)))
}

fn column(column: &StructField, is_typed: bool) -> String {
    let data_type = is_typed.then(|| declared_type(column, Style::Sql));
    let default = note(&column.metadata, DEFAULT).filter(|_| is_typed).map(|text| format!("DEFAULT {text}"));
    [Some(quote_if_needed(&column.name)), data_type, default, comment(note(&column.metadata, COMMENT))]
        .into_iter()
        .flatten()
        .join(" ")
}

fn layout(table: &Table) -> Vec<Option<String>> {
    let buckets = table.buckets.as_ref();
    vec![
        Some(format!("USING {}", table.format)),
        settings("OPTIONS", table.options.iter().cloned().collect()),
        table.partitions.as_ref().map(|_| format!("PARTITIONED BY {}", list(&table.partition_names()))),
        (!table.clustered_by.is_empty()).then(|| format!("PARTITIONED BY (cluster_by{})", list(&table.clustered_by))),
        buckets.map(|buckets| format!("CLUSTERED BY {}", list(&buckets.columns))),
        buckets
            .filter(|buckets| !buckets.sorted_by.is_empty())
            .map(|buckets| format!("SORTED BY {}", list(&buckets.sorted_by))),
        buckets.map(|buckets| format!("INTO {} BUCKETS", buckets.count)),
    ]
}

pub fn create_statement(entry: &Entry) -> String {
    let (heading, properties) = (entry.heading(), settings("TBLPROPERTIES", entry.properties()));
    let columns = block(heading.columns.iter().map(|each| column(each, matches!(entry, Entry::Table(_)))));
    let (name, comment) = (heading.name.parts(), comment(heading.comment.clone()));
    let lines = match entry {
        Entry::Table(table) => {
            let location = table.external.then(|| format!("LOCATION {}", string_literal(&table.location.to_string())));
            [
                vec![Some(format!("CREATE TABLE {} {columns}", name.join(".")))],
                layout(table),
                vec![comment, location, properties],
            ]
            .concat()
        }
        Entry::View(view) => vec![
            Some(format!("CREATE VIEW {} {columns}", name[1..].join("."))),
            comment,
            properties,
            Some(format!("WITH SCHEMA {}\nAS {}", view.schema_mode.sql(), view.text)),
        ],
    };
    lines.into_iter().flatten().join("\n") + "\n"
}
