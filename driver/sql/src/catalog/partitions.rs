//! The record of a table's partitions, and the statements that change it.

use ferro_engine::partition_folder::partition_of;
use ferro_engine::storage::{Location, failed};
use ferro_functions::{Result, SparkError};
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;

use super::entry::{Partition, Statistics, Table, Values};

use super::spec::no_partition;
use crate::name::same;
use crate::session::Session;
use crate::tree::ddl::PartitionChange;

/// How many folders are listed at a time.
const LISTINGS: usize = 32;

/// What a statement does to the record.
#[derive(Default)]
struct Edits {
    removed: Vec<Values>,
    added: Vec<(Values, Partition)>,
}

/// So that a repair finds a partition which has no rows. An object store has no empty folders.
pub(super) fn make_folder(folder: &Location) -> Result<()> {
    folder.local_path().map_or(Ok(()), std::fs::create_dir_all).map_err(|error| failed("make", folder, error))
}

impl Table {
    /// The values of the first partition columns, if that is what the path to this folder spells.
    pub(super) fn values_at(&self, folder: &Location) -> Option<Values> {
        let value = |(place, name): (usize, &str)| {
            let ((column, value), expected) = (partition_of(name)?, self.partition_columns().get(place)?);
            same(&column, &expected.name).then_some(value)
        };
        folder.relative_to(&self.location)?.split('/').enumerate().map(value).collect()
    }

    fn owns(&self, partition: &Partition) -> bool {
        !self.external && partition.location.relative_to(&self.location).is_some_and(|path| !path.is_empty())
    }

    fn require_no_partition(&self, values: &Values) -> Result<()> {
        let (path, name) = (self.partition_path(values), self.heading.name.quoted());
        let taken = || {
            SparkError::analysis(
                "PARTITIONS_ALREADY_EXIST",
                format!("The table {name} has the partition {path} already."),
            )
        };
        self.partition(values).map_or(Ok(()), |_| Err(taken()))
    }
}

impl Session {
    /// The partitions that the folders under a table's location spell.
    pub(super) async fn partition_folders(&self, table: &Table) -> Result<Vec<(Values, Partition)>> {
        let (storage, mut folders) = (&self.storage_of(table), vec![table.location.clone()]);
        for _ in 0..table.partition_count {
            let listings = stream::iter(folders).map(|folder| async move { storage.children(&folder).await });
            let children = listings.buffered(LISTINGS).try_concat().await?.into_iter().filter(|child| child.is_folder);
            folders = children.map(|child| child.location).filter(|child| table.values_at(child).is_some()).collect();
        }
        Ok(folders.into_iter().filter_map(|folder| Some((table.values_at(&folder)?, Partition::at(folder)))).collect())
    }

    pub(super) async fn change_partitions(&self, name: &[String], change: PartitionChange) -> Result<()> {
        let table = self.table_for("ALTER TABLE ... PARTITION", name)?;
        let is_repair = matches!(change, PartitionChange::Repair { .. });
        table.require_partitioned(if is_repair { "NOT_A_PARTITIONED_TABLE" } else { "_LEGACY_ERROR_TEMP_1251" })?;
        let Edits { removed, added } = self.edits(&table, change).await?;
        self.store().update_table(&table.heading.name, |table| {
            let partitions = table.partitions.get_or_insert_default();
            removed.iter().for_each(|values| drop(partitions.remove(values)));
            partitions.extend(added);
            table.statistics = Statistics::default();
            Ok(())
        })
    }

    /// Does to the files what the change asks for.
    async fn edits(&self, table: &Table, change: PartitionChange) -> Result<Edits> {
        let (storage, mut edits) = (self.storage_of(table), Edits::default());
        match change {
            PartitionChange::Add { partitions, if_not_exists } => {
                for (spec, path) in partitions {
                    let values = self.partition_values(table, &spec)?;
                    let location = path.map_or_else(
                        || Ok(table.usual_location(&values)),
                        |path| super::locate(&path, &table.location),
                    )?;
                    match table.require_no_partition(&values).and_then(|()| make_folder(&location)) {
                        _ if if_not_exists && table.partition(&values).is_ok() => {}
                        vacant => edits.added.push(vacant.map(|()| (values, Partition::at(location)))?),
                    }
                }
            }
            PartitionChange::Drop { partitions, if_exists } => {
                for spec in partitions {
                    // Spark's in-memory catalog finds a partition only by all its values.
                    match self.choice(table, Some(&spec))?.whole() {
                        Some(values) if !if_exists || table.partition(&values).is_ok() => edits.removed.push(values),
                        None if !if_exists => return Err(no_partition(table, "with only some of its values")),
                        _ => {}
                    }
                }
                let dropped: Vec<_> = edits.removed.iter().map(|values| table.partition(values)).try_collect()?;
                for partition in dropped {
                    if table.owns(partition) {
                        storage.delete_all(&partition.location).await?;
                    }
                }
            }
            PartitionChange::Rename(old, new) => {
                let (old, new) = (self.partition_values(table, &old)?, self.partition_values(table, &new)?);
                let mut partition = table.partition(&old)?.clone();
                table.require_no_partition(&new)?;
                if table.owns(&partition) {
                    super::alter::move_folder(&storage, &partition.location, &table.usual_location(&new)).await?;
                    partition.location = table.usual_location(&new);
                }
                edits = Edits { removed: vec![old], added: vec![(new, partition)] };
            }
            PartitionChange::SetLocation(spec, path) => {
                let (values, location) = (self.partition_values(table, &spec)?, super::locate(&path, &table.location)?);
                let partition = Partition { location, size: None, ..table.partition(&values)?.clone() };
                edits.added.push((values, partition));
            }
            PartitionChange::Repair { add, drop } => {
                for (values, partition) in table.partitions.iter().flatten() {
                    if drop && !storage.exists(&partition.location).await? {
                        edits.removed.push(values.clone());
                    }
                }
                edits.added = if add { self.partition_folders(table).await? } else { Vec::new() };
                edits.added.retain(|(values, _)| table.partition(values).is_err() || edits.removed.contains(values));
            }
        }
        Ok(edits)
    }
}
