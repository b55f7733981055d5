//! `INSERT`.

use std::sync::Arc;

use ferro_conf::settings::writing::PARTITION_OVERWRITE_MODE;
use ferro_engine::storage::Location;
use ferro_functions::{Result, SparkError, StructField};
use itertools::Itertools;

use super::defaults::fill_in;
use super::entry::{Entry, Partition, Statistics, Table};
use super::names::{Named, TableName, expected_table};
use super::spec::Choice;
use crate::error::refuse;
use crate::name::{quoted, same};
use crate::output::Query;
use crate::session::Session;
use crate::tree::Plan;
use crate::tree::ddl::{Insert, Matching, PartitionSpec, TableInsert};
use crate::write::{SaveMode, Write};

const OVERWRITE_MODE: &str = "partitionoverwritemode";

/// A write, and what the catalog is to note of it.
struct Planned {
    write: Write,
    table: Option<(Arc<Table>, Choice)>,
    /// Whether the chosen partitions that get no rows are gone afterwards.
    clears: bool,
}

impl Table {
    /// A write of all its columns.
    pub(super) fn write(&self, query: Query, mode: SaveMode) -> Write {
        Write {
            query,
            format: self.format.clone(),
            location: self.location.clone(),
            mode,
            partition_columns: self.partition_names(),
            static_partitions: Vec::new(),
            options: self.lower_case_options(),
        }
    }
}

pub(super) fn set_dynamic(write: &mut Write, dynamic: bool) {
    write.options.insert(OVERWRITE_MODE.to_owned(), if dynamic { "dynamic" } else { "static" }.to_owned());
}

/// The columns that the query's are for, in their order.
fn listed(table: &Table, names: &[String]) -> Result<Vec<StructField>> {
    let columns = &table.heading.columns;
    let find = |name: &String| {
        columns.iter().find(|column| same(&column.name, name)).cloned().ok_or_else(|| unknown_column(name, columns))
    };
    names.iter().map(find).collect()
}

pub(super) fn unknown_column(name: &str, columns: &[StructField]) -> SparkError {
    let known = columns.iter().map(|column| quoted([&column.name])).join(", ");
    let message =
        format!("The column {} cannot be resolved. Did you mean one of the following? [{known}].", quoted([name]));
    SparkError::analysis("UNRESOLVED_COLUMN.WITH_SUGGESTION", message)
}

fn check_spec(table: &Table, spec: &PartitionSpec, choice: &Choice) -> Result<()> {
    let columns = table.partition_names().join(", ");
    if !spec.is_empty() && spec.len() != table.partition_count {
        return Err(SparkError::analysis(
            "_LEGACY_ERROR_TEMP_1169",
            format!("PARTITION must name all of ({columns})."),
        ));
    }
    if choice.0.iter().tuple_windows().any(|(this, next)| this.is_none() && next.is_some()) {
        let message = format!("The partition columns are ({columns}). Those with values must come first.");
        return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1147", message));
    }
    Ok(())
}

impl Session {
    /// All are checked before any is carried out.
    pub(super) async fn insert_all(&self, inserts: Vec<Insert>) -> Result<()> {
        let planned: Vec<_> = inserts.into_iter().map(|insert| self.plan_insert(insert)).flatten_ok().try_collect()?;
        for Planned { write, table, clears } in planned {
            let folders = self.write(write).await?;
            let Some((written, choice)) = table else { continue };
            if written.heading.name.database.is_empty() {
                self.refresh_table(std::slice::from_ref(&written.heading.name.name)).await?;
                continue;
            }
            self.store().update_table(&written.heading.name, |table| {
                let mut filled = folders.iter().filter_map(|folder| table.values_at(folder)).collect_vec();
                filled.extend(choice.whole());
                let added = filled.iter().map(|values| (values.clone(), table.usual_location(values))).collect_vec();
                if let Some(partitions) = &mut table.partitions {
                    partitions.retain(|values, _| !(clears && choice.covers(values)) || filled.contains(values));
                    for (values, location) in added {
                        partitions.entry(values).or_insert_with(|| Partition::at(location)).size = None;
                    }
                }
                table.statistics = Statistics::default();
                Ok(())
            })?;
        }
        Ok(())
    }

    pub(crate) fn explain_insert(&self, mut inserts: Vec<Insert>) -> Result<Query> {
        let only = inserts.pop().filter(|_| inserts.is_empty()).map(|insert| self.plan_insert(insert)).transpose()?;
        self.plan_write(&only.flatten().ok_or_else(|| SparkError::unsupported("EXPLAIN of this INSERT"))?.write)
    }

    fn plan_insert(&self, insert: Insert) -> Result<Option<Planned>> {
        let (plan, path, format, options) = match insert {
            Insert::Table(insert) => return self.plan_table_insert(insert),
            Insert::Directory { plan, path, format, options } => (plan, path, format, options),
        };
        let write = Write {
            query: self.query(&plan)?,
            format,
            location: Location::parse(&path)?,
            mode: SaveMode::Overwrite,
            partition_columns: Vec::new(),
            static_partitions: Vec::new(),
            options: options.into_iter().collect(),
        };
        Ok(Some(Planned { write, table: None, clears: false }))
    }

    fn plan_table_insert(&self, insert: TableInsert) -> Result<Option<Planned>> {
        let TableInsert { name, mut plan, overwrite, partition, if_not_exists, matching, options } = insert;
        let table = match self.named(&name)? {
            Named::Stored(Entry::Table(table)) => table,
            Named::Temporary(key, view) if let Some(table) = self.files_of_view(key.clone(), &view)? => Arc::new(table),
            _ => return Err(expected_table(&name, "INSERT", "NO_ALTERNATIVE")),
        };
        let choice = self.open_choice(&table, &partition)?;
        check_spec(&table, &partition, &choice)?;
        let fixed = table
            .partition_names()
            .into_iter()
            .zip(&choice.0)
            .filter_map(|(name, value)| Some((name, value.clone()?)))
            .collect_vec();
        let is_open = |column: &&StructField| !fixed.iter().any(|(name, _)| *name == column.name);
        let targets = table.heading.columns.iter().filter(is_open).cloned().collect_vec();
        match &matching {
            Matching::ByPosition => fill_in(&mut plan, &targets, &self.context()?)?,
            Matching::Listed(names) => fill_in(&mut plan, &listed(&table, names)?, &self.context()?)?,
            Matching::ByName => {}
        }
        let mode = if overwrite { SaveMode::Overwrite } else { SaveMode::Append };
        let dynamic = self.is_dynamic(&table, &options) && choice.whole().is_none();
        let query = self.query_for(&plan, Some(&table.heading.name).filter(|_| overwrite && !dynamic))?;
        if !fixed.is_empty() && matches!(matching, Matching::ByPosition) && query.columns.len() != targets.len() {
            let message = format!(
                "Beside its PARTITION, the INSERT takes {} columns, not {}.",
                targets.len(),
                query.columns.len()
            );
            return Err(SparkError::analysis("INSERT_PARTITION_COLUMN_ARITY_MISMATCH", message));
        }
        let query = self.assignment(table.heading.name.quoted(), &targets)?.apply(query, &matching)?;
        if if_not_exists && choice.among(&table).next().is_some() {
            return Ok(None);
        }
        let mut write = Write { static_partitions: fixed, ..table.write(query, mode) };
        write.options.extend(options.into_iter().map(|(key, value)| (key.to_lowercase(), value)));
        set_dynamic(&mut write, dynamic);
        let moved = choice.among(&table).find(|(values, partition)| partition.location != table.usual_location(values));
        if let Some((_, partition)) = moved {
            refuse([(
                choice.whole().is_none(),
                "dynamic partitions beside a partition that has a LOCATION of its own",
            )])?;
            (write.location, write.partition_columns, write.static_partitions) =
                (partition.location.clone(), Vec::new(), Vec::new());
        }
        Ok(Some(Planned { write, table: Some((table, choice)), clears: overwrite && !dynamic }))
    }

    fn is_dynamic(&self, table: &Table, options: &[(String, String)]) -> bool {
        let given = options.iter().chain(&table.options).find(|(key, _)| same(key, OVERWRITE_MODE));
        same(&given.map_or_else(|| self.conf().get(&PARTITION_OVERWRITE_MODE), |(_, mode)| mode.clone()), "dynamic")
    }

    /// Refuses a query that reads the table which it is to replace.
    pub(super) fn query_for(&self, plan: &Plan, replaced: Option<&TableName>) -> Result<Query> {
        let (query, read) = self.query_and_sources(plan)?;
        match replaced.filter(|name| read.entries.iter().any(|entry| entry.heading().name == **name)) {
            Some(name) => {
                let message = format!("Can't overwrite the table {}, since it is also being read from.", name.quoted());
                Err(SparkError::analysis("UNSUPPORTED_OVERWRITE.TABLE", message))
            }
            None => Ok(query),
        }
    }
}
