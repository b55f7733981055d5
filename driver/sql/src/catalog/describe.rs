//! `DESCRIBE` of a table, a view or a column.

use ferro_functions::{Result, SparkError, StructField};

use super::analyze::{COLUMN_FACTS, column_named};
use super::answers::{optional, pairs, table};
use super::column::{COMMENT, DEFAULT, Style, declared_type, note};
use super::create::defined;
use super::details::Facts;
use super::entry::Entry;
use super::names::Named;
use crate::output::Query;
use crate::session::Session;
use crate::tree::Expr;
use crate::tree::ddl::PartitionSpec;

const SCHEMA: &str = "col_name string not null, data_type string not null, comment string";

type Rows = Vec<Vec<Expr>>;

fn row(texts: [&str; 3]) -> Vec<Expr> {
    texts.map(Expr::string).to_vec()
}

fn described(column: &StructField, data_type: String, key: &str) -> Vec<Expr> {
    vec![Expr::string(&column.name), Expr::string(data_type), optional(note(&column.metadata, key))]
}

fn column_rows(columns: &[StructField]) -> Rows {
    columns.iter().map(|column| described(column, declared_type(column, Style::Compact), COMMENT)).collect()
}

fn column_section(title: &str, columns: &[StructField]) -> Rows {
    let head = vec![row([title, "", ""]), row(["# col_name", "data_type", "comment"])];
    if columns.is_empty() { Vec::new() } else { [head, column_rows(columns)].concat() }
}

fn section(title: &str, rows: Rows) -> Rows {
    if rows.is_empty() { rows } else { [vec![row(["", "", ""]), row([title, "", ""])], rows].concat() }
}

fn fact_section(title: &str, facts: Facts) -> Rows {
    section(title, facts.iter().map(|(label, value)| row([label, value, ""])).collect())
}

pub(super) fn describe_query(columns: &[StructField]) -> Result<Query> {
    table(SCHEMA, columns.iter().map(|column| described(column, column.data_type.to_string(), COMMENT)))
}

impl Session {
    pub(super) fn describe(&self, name: &[String], spec: Option<PartitionSpec>, extended: bool) -> Result<Query> {
        let named = self.named(name)?;
        let mut rows = column_rows(named.columns());
        if let Named::Stored(Entry::Table(table)) = &named {
            rows.extend(
                table
                    .partitions
                    .iter()
                    .flat_map(|_| column_section("# Partition Information", table.partition_columns())),
            );
            rows.extend(column_section(
                "# Clustering Information",
                &defined(&table.clustered_by, "clustering", named.columns())?,
            ));
        }
        if let Some(spec) = spec {
            let table = self.table_for("DESCRIBE ... PARTITION", name)?;
            let values = self.partition_values(&table, &spec)?;
            let owner = ["Database", "Table"].into_iter().zip(table.heading.name.parts().split_off(1)).collect();
            let facts = [owner, table.partition_facts(&values, table.partition(&values)?)].concat();
            if extended {
                rows.extend(fact_section("# Detailed Partition Information", facts));
                rows.extend(fact_section(
                    "# Storage Information",
                    [table.bucket_facts(), table.storage_facts(None)].concat(),
                ));
            }
        } else if let (Named::Stored(entry), true) = (&named, extended) {
            rows.extend(fact_section("# Detailed Table Information", entry.facts()));
        }
        if let Named::Stored(_) = named {
            let with_default = named.columns().iter().filter(|column| note(&column.metadata, DEFAULT).is_some());
            let defaults = with_default.map(|column| described(column, declared_type(column, Style::Compact), DEFAULT));
            rows.extend(section("# Column Default Values", defaults.collect()));
        }
        table(SCHEMA, rows)
    }

    pub(super) fn describe_column(&self, table: &[String], parts: &[String], extended: bool) -> Result<Query> {
        let named = self.named(table)?;
        let qualifiers = parts.iter().take_while(|part| column_named(named.columns(), part).is_err()).count();
        let column = match &parts[qualifiers.min(parts.len() - 1)..] {
            [name] => column_named(named.columns(), name)?,
            nested => {
                let message = format!("DESC TABLE COLUMN does not support nested column: {}.", nested.join("."));
                return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1060", message));
            }
        };
        let mut facts = vec![
            ("col_name", parts.last().cloned()),
            ("data_type", Some(declared_type(column, Style::Compact))),
            ("comment", note(&column.metadata, COMMENT)),
        ];
        if extended {
            let found = match &named {
                Named::Stored(Entry::Table(table)) => table.statistics.columns.get(&column.name).cloned(),
                _ => None,
            };
            let labels = COLUMN_FACTS.into_iter().chain(["histogram"]);
            facts.extend(labels.zip(found.into_iter().flatten().chain(std::iter::repeat(None))));
            facts.extend(note(&column.metadata, DEFAULT).map(|text| ("default", Some(text))));
        }
        let facts = facts.into_iter().map(|(label, value)| (label, value.unwrap_or_else(|| "NULL".to_owned())));
        pairs("info_name string not null, info_value string not null", facts)
    }
}
