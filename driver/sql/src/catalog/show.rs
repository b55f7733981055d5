//! `SHOW`.

use std::collections::BTreeMap;

use ferro_functions::Result;
use itertools::Itertools;

use super::answers::{matches, matching, pairs, shown, single, table};
use super::describe::describe_query;
use super::details::{Facts, names};
use super::entry::Entry;
use super::names::{CATALOG, Named};
use super::statement_text::create_statement;
use super::views::expected_permanent;
use crate::output::Query;
use crate::session::Session;
use crate::tree::Expr;
use crate::tree::ddl::{Inquiry, Noun, PartitionSpec};
use crate::types::tree_string;
use crate::view::GLOBAL_DATABASE;

pub(super) struct Listed {
    /// A view of the session is in every database, and has none.
    pub database: Option<String>,
    pub name: String,
    pub named: Named,
}

impl Listed {
    fn row(&self) -> Vec<Expr> {
        let is_temporary = Expr::boolean(matches!(self.named, Named::Temporary(..)));
        vec![Expr::string(self.database.clone().unwrap_or_default()), Expr::string(&self.name), is_temporary]
    }

    fn information(&self) -> String {
        let mut facts = match &self.named {
            Named::Stored(entry) => entry.facts(),
            Named::Temporary(..) => vec![("Table", self.name.clone()), ("Type", "VIEW".to_owned())],
        };
        if let Named::Stored(Entry::Table(table)) = &self.named {
            facts.extend(names(&table.partition_names()).map(|names| ("Partition Columns", names)));
        }
        facts.push(("Schema", tree_string(self.named.columns(), None)));
        lines(facts)
    }
}

fn lines(facts: Facts) -> String {
    facts.into_iter().map(|(label, value)| format!("{label}: {value}\n")).join("")
}

impl Session {
    pub(crate) fn inquire(&self, inquiry: Inquiry) -> Result<Query> {
        match inquiry {
            Inquiry::Query(plan) => describe_query(&self.query(&plan)?.columns),
            Inquiry::Table { name, partition, extended } => self.describe(&name, partition, extended),
            Inquiry::Column { table, column, extended } => self.describe_column(&table, &column, extended),
            Inquiry::Database { name, extended } => self.describe_database(&name, extended),
            Inquiry::Columns(name) => single(
                "col_name string not null",
                self.named(&name)?.columns().iter().map(|column| column.name.clone()),
            ),
            Inquiry::Tables { noun, database, pattern } => {
                let label = if noun == Noun::View { "view" } else { "table" };
                let schema =
                    format!("namespace string not null, {label}Name string not null, isTemporary boolean not null");
                table(&schema, self.listed(noun, database.as_deref(), pattern.as_deref())?.iter().map(Listed::row))
            }
            Inquiry::TableDetails { database, pattern, partition } => {
                self.table_details(self.listed(Noun::Table, database.as_deref(), pattern.as_deref())?, partition)
            }
            Inquiry::Partitions(name, spec) => {
                let table = self.table_for("SHOW PARTITIONS", &name)?;
                table.require_partitioned("INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY")?;
                let choice = self.choice(&table, spec.as_ref())?;
                single(
                    "partition string not null",
                    choice.among(&table).map(|(values, _)| table.partition_path(values)).sorted(),
                )
            }
            Inquiry::Properties(name, key) => self.show_properties(&name, key),
            Inquiry::CreateStatement(name) => match self.named(&name)? {
                Named::Stored(entry) => single("createtab_stmt string not null", [create_statement(&entry)]),
                Named::Temporary(..) => Err(expected_permanent(&name, "SHOW CREATE TABLE")),
            },
            Inquiry::Databases(pattern) => {
                single("namespace string not null", matching(self.store().database_names(), pattern.as_deref())?)
            }
            Inquiry::CurrentDatabase => {
                pairs("catalog string not null, namespace string not null", [(CATALOG, self.current_database())])
            }
            Inquiry::Catalogs(pattern) => single("catalog string not null", matching([CATALOG], pattern.as_deref())?),
            Inquiry::Functions { built_in, registered, pattern } => single(
                "function string not null",
                matching(self.function_names(built_in, registered), pattern.as_deref())?,
            ),
        }
    }

    /// A database's tables and views, or its views alone, and then the temporary views.
    pub(super) fn listed(&self, noun: Noun, database: Option<&[String]>, pattern: Option<&str>) -> Result<Vec<Listed>> {
        let (views, database) = (self.views.read().clone(), self.chosen_database(database)?);
        let own = if database == GLOBAL_DATABASE {
            views.global_names().into_iter().sorted().collect()
        } else {
            let entries = self.store().entries_of(&database)?.into_iter();
            let wanted = entries.filter(|entry| noun == Noun::Table || matches!(entry, Entry::View(_)));
            wanted.map(|entry| entry.heading().name.name.clone()).collect_vec()
        };
        let own = own.into_iter().map(|name| (Some(database.clone()), name));
        let mut listed = Vec::new();
        for (database, name) in own.chain(views.names().sorted().map(|name| (None, name.to_owned()))) {
            let parts = database.iter().chain([&name]).cloned().collect_vec();
            if let (Some(named), true) = (self.find(&parts)?, matches(&name, pattern)?) {
                listed.push(Listed { database, name, named });
            }
        }
        Ok(listed)
    }

    fn table_details(&self, listed: Vec<Listed>, spec: Option<PartitionSpec>) -> Result<Query> {
        let row = |listed: &Listed| {
            let information = match (&spec, &listed.named) {
                (Some(spec), Named::Stored(Entry::Table(table))) => {
                    let values = self.partition_values(table, spec)?;
                    lines(table.partition_facts(&values, table.partition(&values)?))
                }
                _ => listed.information(),
            };
            Ok([listed.row(), vec![Expr::string(information)]].concat())
        };
        let schema = "namespace string not null, tableName string not null, isTemporary boolean not null, information string not null";
        table(schema, listed.iter().map(row).collect::<Result<Vec<_>>>()?)
    }

    fn show_properties(&self, name: &[String], key: Option<String>) -> Result<Query> {
        let (mut properties, mut owner) = (BTreeMap::new(), name.join("."));
        if let Named::Stored(entry) = self.named(name)? {
            (properties, owner) = (entry.properties(), entry.heading().name.parts().join("."));
            if let Entry::Table(table) = &entry {
                properties.extend(table.options.iter().map(|(key, value)| (format!("option.{key}"), value.clone())));
            }
        }
        let rows = match key {
            None => properties.iter().map(|(key, value)| (key.clone(), shown(key, value))).collect(),
            Some(key) => {
                let missing = || format!("Table {owner} does not have property: {key}");
                vec![(key.clone(), properties.get(&key).map_or_else(missing, |value| shown(&key, value)))]
            }
        };
        pairs("key string not null, value string not null", rows)
    }

    pub(super) fn function_names(&self, built_in: bool, registered: bool) -> Vec<String> {
        let own = ferro_functions::names().chain(crate::resolve::GENERATORS).filter(|_| built_in).map(str::to_owned);
        own.chain(self.views.read().function_names().filter(|_| registered).map(str::to_owned)).collect()
    }
}
