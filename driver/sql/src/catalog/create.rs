//! `CREATE TABLE` in its forms, and `saveAsTable`.

use std::collections::BTreeMap;

use ferro_conf::settings::tables::ALLOW_OCCUPIED_LOCATION;
use ferro_engine::storage::{Location, Storage};
use ferro_functions::{ErrorKind, Result, SparkError, StructField};
use itertools::Itertools;

use super::column::nullable;
use super::defaults::check_defaults;
use super::entry::{Entry, Heading, Table};
use super::insert::set_dynamic;
use super::names::{Named, TableName, expected_table, require_plain};
use crate::cache::CacheKey;
use crate::error::require_distinct;
use crate::name::{quoted, same};
use crate::output::Query;
use crate::session::Session;
use crate::tree::ddl::{Clauses, NewTable, TableContents};
use crate::write::SaveMode;

pub const DEFAULT_FORMAT: &str = "parquet";

/// Spells these names as their columns do.
pub fn defined(names: &[String], role: &str, columns: &[StructField]) -> Result<Vec<StructField>> {
    require_distinct(names.iter().map(String::as_str))?;
    let find = |name: &String| {
        let message = format!("The {role} column {} is not defined in the table.", quoted([name]));
        let found = columns.iter().find(|column| same(&column.name, name)).cloned();
        found.ok_or_else(|| SparkError::analysis("COLUMN_NOT_DEFINED_IN_TABLE", message))
    };
    names.iter().map(find).collect()
}

/// Partition columns go last.
fn arranged(mut columns: Vec<StructField>, clauses: &Clauses) -> Result<Vec<StructField>> {
    require_distinct(columns.iter().map(|column| column.name.as_str()))?;
    let last = defined(&clauses.partitioned_by, "partition", &columns)?;
    if let Some(column) = last.iter().find(|column| column.data_type.is_nested()) {
        let message = format!("Cannot use \"{}\" for partition column.", column.data_type.sql());
        return Err(SparkError::analysis("INVALID_PARTITION_COLUMN_DATA_TYPE", message));
    }
    columns.retain(|column| !last.iter().any(|other| other.name == column.name));
    if columns.is_empty() && !last.is_empty() {
        return Err(SparkError::analysis(
            "ALL_PARTITION_COLUMNS_NOT_ALLOWED",
            "Cannot use all columns for partition columns.",
        ));
    }
    let columns = [columns, last].concat();
    defined(&clauses.clustered_by, "clustering", &columns)?;
    if let Some(buckets) = &clauses.buckets {
        defined(&buckets.columns, "bucket", &columns)?;
        defined(&buckets.sorted_by, "sort", &columns)?;
    }
    Ok(columns.into_iter().map(nullable).collect())
}

async fn is_occupied(storage: &Storage, location: &Location) -> Result<bool> {
    Ok(!storage.files_under(location, |_| true).await?.is_empty())
}

impl Table {
    pub(super) fn new(
        name: TableName,
        columns: Vec<StructField>,
        clauses: Clauses,
        location: Location,
    ) -> Result<Self> {
        Ok(Self {
            heading: Heading::new(name, arranged(columns, &clauses)?, &clauses),
            format: clauses.format.unwrap_or_else(|| DEFAULT_FORMAT.to_owned()),
            options: clauses.options,
            location,
            external: clauses.location.is_some(),
            partition_count: clauses.partitioned_by.len(),
            partitions: (!clauses.partitioned_by.is_empty()).then(BTreeMap::new),
            buckets: clauses.buckets,
            clustered_by: clauses.clustered_by,
            backfills: Vec::new(),
            statistics: Default::default(),
            listing: Default::default(),
        })
    }
}

impl Session {
    pub(super) async fn create_table(&self, NewTable { name, mode, contents, mut clauses }: NewTable) -> Result<()> {
        let name = self.table_name(&name)?;
        require_plain(&name.name)?;
        let turn = self.store().take_turn(&name).await;
        let old = self.store().get(&name);
        let (columns, query) = match contents {
            TableContents::Columns(columns) => (columns, None),
            TableContents::Like(source) => (self.copy_layout(&source, &mut clauses)?, None),
            TableContents::Query(plan)
                if mode == SaveMode::Append
                    && let Some(Entry::Table(table)) = &old =>
            {
                drop(turn);
                return self.append(table, plan, clauses).await;
            }
            TableContents::Query(plan) => {
                let query = self.query_for(&plan, Some(&name).filter(|_| mode == SaveMode::Overwrite))?;
                (query.columns.clone(), Some(query))
            }
        };
        let location =
            super::locate(clauses.location.as_ref().unwrap_or(&name.name), &self.database_location(&name.database)?)?;
        let mut table = Table::new(name.clone(), columns, clauses, location)?;
        super::listing::check_format(&table)?;
        check_defaults(&table.heading.columns, &table.format, &self.context()?)?;
        let old = match (old, mode) {
            (None, _) => None,
            (Some(_), SaveMode::Ignore) => return Ok(()),
            (Some(_), SaveMode::ErrorIfExists) => return Err(name.already_exists()),
            (Some(Entry::Table(old)), _) => Some(old),
            (Some(Entry::View(_)), _) => return Err(expected_table(&name.parts(), "saveAsTable", "NO_ALTERNATIVE")),
        };
        let owned = old.filter(|old| !old.external);
        if !table.external && owned.as_ref().is_none_or(|old| old.location != table.location) {
            self.require_vacant(&table).await?;
        }
        match query {
            Some(query) => self.fill(&mut table, query, mode).await?,
            None => self.learn_layout(&mut table).await?,
        }
        table.backfill(0, &Default::default(), &self.context()?)?;
        let location = table.location.clone();
        self.store().put(Entry::Table(table.into()))?;
        self.forget_cache(&CacheKey::Table(name));
        // Only now that the new table stands does the old one's data go.
        match owned.filter(|old| !location.is_within(&old.location) && !old.location.is_within(&location)) {
            Some(old) => self.delete_files_of(&old).await,
            None => Ok(()),
        }
    }

    /// A managed table would take what its folder holds for its own, and delete it when dropped.
    pub(super) async fn require_vacant(&self, table: &Table) -> Result<()> {
        if !is_occupied(&self.storage_of(table), &table.location).await? {
            return Ok(());
        }
        let (name, location) = (table.heading.name.quoted(), &table.location);
        let message = format!(
            "Cannot name the managed table as {name}, as its associated location '{location}' already exists. Pick \
             another name, remove the location, or make it an external table with LOCATION."
        );
        Err(SparkError::new(ErrorKind::Runtime, "LOCATION_ALREADY_EXISTS", message))
    }

    /// Writes a new table's first rows. Only `overwrite` replaces what an external table's folder holds.
    async fn fill(&self, table: &mut Table, query: Query, mode: SaveMode) -> Result<()> {
        let may_be_occupied =
            matches!(mode, SaveMode::Append | SaveMode::Overwrite) || self.conf().get(&ALLOW_OCCUPIED_LOCATION);
        if table.external && !may_be_occupied && is_occupied(&self.storage_of(table), &table.location).await? {
            let message = format!(
                "CREATE-TABLE-AS-SELECT cannot create a table in the non-empty directory {}. To overwrite it, set {}.",
                table.location,
                ALLOW_OCCUPIED_LOCATION.key()
            );
            return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1241", message));
        }
        let mut write = table.write(query, if mode == SaveMode::Append { mode } else { SaveMode::Overwrite });
        if !table.external {
            set_dynamic(&mut write, false);
        }
        self.write(write).await?;
        if table.partitions.is_some() {
            let found = self.partition_folders(table).await?;
            table.partitions = Some(found.into_iter().collect());
        }
        Ok(())
    }

    /// The columns for `CREATE TABLE LIKE`. What `clauses` leave open is taken over too.
    fn copy_layout(&self, source: &[String], clauses: &mut Clauses) -> Result<Vec<StructField>> {
        let source = self.named(source)?;
        if let Named::Stored(Entry::Table(table)) = &source {
            clauses.format.get_or_insert_with(|| table.format.clone());
            (clauses.partitioned_by, clauses.buckets) = (table.partition_names(), table.buckets.clone());
            clauses.options = table.options.iter().chain(&clauses.options).cloned().collect_vec();
        }
        Ok(source.columns().to_vec())
    }
}
