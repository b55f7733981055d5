//! `DROP` and `TRUNCATE`. Only a managed table's files are ever deleted.

use ferro_functions::{Result, SparkError};
use itertools::Itertools;

use super::entry::{Entry, Statistics, Table};
use super::names::Named;
use crate::error::table_not_found;
use crate::session::Session;
use crate::tree::ddl::{Noun, PartitionSpec};

impl Session {
    pub(super) async fn drop_named(&self, noun: Noun, parts: &[String], if_exists: bool) -> Result<()> {
        let name = match self.find(parts)? {
            Some(Named::Stored(entry)) => entry.heading().name.clone(),
            _ if self.drop_view(parts) || if_exists => return Ok(()),
            _ => return Err(table_not_found(parts)),
        };
        let _turn = self.store().take_turn(&name).await;
        if let Some(Entry::Table(table)) = self.store().get(&name) {
            if noun == Noun::View {
                let message = format!("DROP VIEW requires a view, but {} is a table. Use DROP TABLE.", name.quoted());
                return Err(SparkError::analysis("WRONG_COMMAND_FOR_OBJECT_TYPE", message));
            }
            if !table.external {
                self.delete_files_of(&table).await?;
            }
        }
        self.store().remove(&name);
        Ok(())
    }

    /// Those of a partition that was given a location elsewhere are someone else's, and stay.
    pub(super) async fn delete_files_of(&self, table: &Table) -> Result<()> {
        self.storage_of(table).delete_all(&table.location).await?;
        self.forget_listings(&table.location);
        Ok(())
    }

    /// The partitions stay, with no rows.
    pub(super) async fn truncate(&self, name: &[String], spec: Option<PartitionSpec>) -> Result<()> {
        let table = self.table_for("TRUNCATE TABLE", name)?;
        if table.external {
            let message =
                format!("TRUNCATE TABLE is not allowed on the external table {}.", table.heading.name.quoted());
            return Err(SparkError::analysis("CANNOT_TRUNCATE_EXTERNAL_TABLE", message));
        }
        let folders = match &spec {
            None => table.roots(),
            Some(spec) => {
                table.require_partitioned("_LEGACY_ERROR_TEMP_1267")?;
                let choice = self.choice(&table, Some(spec))?;
                choice.whole().map(|values| table.partition(&values)).transpose()?;
                choice.among(&table).map(|(_, partition)| partition.location.clone()).collect_vec()
            }
        };
        for folder in folders {
            self.storage_of(&table).delete_all(&folder).await?;
        }
        self.refresh_path(&table.location).await?;
        let emptied = self.choice(&table, spec.as_ref())?;
        emptied.among(&table).try_for_each(|(_, partition)| super::partitions::make_folder(&partition.location))?;
        self.store().update_table(&table.heading.name, |table| {
            table.statistics = Statistics::default();
            Ok(())
        })
    }
}
