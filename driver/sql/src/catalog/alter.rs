//! `ALTER TABLE` and `ALTER VIEW`.

use std::sync::Arc;

use ferro_engine::storage::{Location, Storage, failed};
use ferro_functions::{Context, ErrorKind, Result, SparkError, StructField};
use object_store::ObjectStoreExt;

use super::column::{COMMENT, DEFAULT, Style, declared_type, note, nullable, set_note};
use super::create::defined;
use super::defaults::check_defaults;
use super::entry::{Entry, Table};
use super::insert::unknown_column;
use super::names::{Named, TableName, expected_table, expected_view, require_plain};
use crate::cache::CacheKey;
use crate::error::{require_distinct, table_not_found};
use crate::name::{quoted, same};
use crate::session::Session;
use crate::tree::ddl::{Alteration, ColumnChange, Noun};

/// On an object store the files are copied, and the old ones go only when all copies are made.
pub(super) async fn move_folder(storage: &Storage, from: &Location, to: &Location) -> Result<()> {
    if !storage.files_under(to, |_| true).await?.is_empty() {
        let message = format!("Cannot move '{from}' to '{to}', which already exists.");
        return Err(SparkError::new(ErrorKind::Runtime, "LOCATION_ALREADY_EXISTS", message));
    }
    if let (Some(old), Some(new), true) = (from.local_path(), to.local_path(), storage.exists(from).await?) {
        let parent = new.parent().map_or(Ok(()), std::fs::create_dir_all);
        storage.delete_all(to).await?;
        return parent.and_then(|()| std::fs::rename(old, new)).map_err(|error| failed("move", from, error));
    }
    let files = storage.files_under(from, |_| true).await?;
    crate::error::refuse([(!files.is_empty() && from.root() != to.root(), "moving files from one store to another")])?;
    for file in files {
        let copy = to.join(file.location.relative_to(from).unwrap_or_default());
        let ((store, old), (_, new)) = (storage.store(&file.location)?, storage.store(&copy)?);
        store.copy(&old, &new).await.map_err(|error| failed("copy", &file.location, error))?;
    }
    storage.delete_all(from).await
}

fn change_column(table: &mut Table, name: &str, change: ColumnChange) -> Result<()> {
    let (columns, owner) = (&table.heading.columns, table.heading.name.quoted());
    let place =
        columns.iter().position(|column| same(&column.name, name)).ok_or_else(|| unknown_column(name, columns))?;
    if place >= table.data_columns().len() {
        let message = format!("The partition column {} of {owner} cannot be altered.", quoted([name]));
        return Err(SparkError::analysis("CANNOT_ALTER_PARTITION_COLUMN", message));
    }
    let column = &mut table.heading.columns[place];
    match change {
        ColumnChange::Comment(comment) => set_note(column, COMMENT, Some(&comment)),
        ColumnChange::Default(text) => set_note(column, DEFAULT, text.as_deref()),
        ColumnChange::Redefine(new) => {
            let [from, to] = [&*column, &new].map(|column| declared_type(column, Style::Compact));
            if from != to {
                let message = format!("The column {} of {owner} cannot change from {from} to {to}.", quoted([name]));
                return Err(SparkError::analysis("NOT_SUPPORTED_CHANGE_COLUMN", message));
            }
            note(&new.metadata, COMMENT).inspect(|comment| set_note(column, COMMENT, Some(comment)));
        }
    }
    Ok(())
}

impl Session {
    pub(super) async fn alter(&self, noun: Noun, parts: &[String], alteration: Alteration) -> Result<()> {
        let is_for_both =
            matches!(alteration, Alteration::Rename(_) | Alteration::SetProperties(_) | Alteration::UnsetProperties(_));
        let advice = |other| if is_for_both { other } else { "NO_ALTERNATIVE" };
        let entry = match (self.named(parts)?, noun, &alteration) {
            (Named::Temporary(..), _, Alteration::Rename(new)) => return self.rename_temporary(parts, new),
            (Named::Temporary(..), Noun::View, _) => return self.alter_temporary(parts, alteration),
            (Named::Stored(Entry::Table(_)), Noun::View, _) => {
                return Err(expected_view(parts, "ALTER VIEW", advice("USE_ALTER_TABLE")));
            }
            (Named::Stored(entry @ Entry::Table(_)), ..) | (Named::Stored(entry), Noun::View, _) => entry,
            _ => return Err(expected_table(parts, "ALTER TABLE", advice("USE_ALTER_VIEW"))),
        };
        let (name, context) = (&entry.heading().name, self.context()?);
        let folder = self.database_location(&name.database)?;
        match alteration {
            Alteration::Rename(new) => self.rename(name, &TableName::new(&new, &name.database)?).await,
            Alteration::AddColumns(added) => self.add_columns(&*self.table_for("ADD COLUMN", parts)?, added, &context),
            Alteration::Query(query) => self.alter_view_query(entry.heading(), query).await,
            alteration => self.store().update(name, |entry| {
                match (alteration, entry) {
                    (Alteration::SetProperties(properties), entry) => entry.heading_mut().set_properties(properties),
                    (Alteration::UnsetProperties(keys), entry) => {
                        let heading = entry.heading_mut();
                        heading.properties.retain(|key, _| !keys.contains(key));
                        heading.comment.take_if(|_| keys.iter().any(|key| key == COMMENT));
                    }
                    (Alteration::Comment(comment), entry) => {
                        entry.heading_mut().comment = Some(comment.unwrap_or_default())
                    }
                    (Alteration::SchemaMode(mode), Entry::View(view)) => Arc::make_mut(view).schema_mode = mode,
                    (alteration, Entry::Table(table)) => {
                        alter_table(Arc::make_mut(table), alteration, &folder, &context)?
                    }
                    (_, Entry::View(_)) => return Err(expected_table(parts, "ALTER TABLE", "NO_ALTERNATIVE")),
                }
                Ok(())
            }),
        }
    }

    fn add_columns(&self, table: &Table, added: Vec<StructField>, context: &Context) -> Result<()> {
        check_defaults(&added, &table.format, context)?;
        let older = Arc::new(self.files_without(table, &added)?);
        self.store().update_table(&table.heading.name, |table| {
            let end = table.data_columns().len();
            table.heading.columns.splice(end..end, added.into_iter().map(nullable));
            require_distinct(table.heading.columns.iter().map(|column| column.name.as_str()))?;
            super::listing::check_format(table)?;
            table.backfill(end, &older, context)
        })
    }

    /// A managed table's folder follows its name.
    async fn rename(&self, old: &TableName, new: &TableName) -> Result<()> {
        require_plain(&new.name)?;
        if old.database != new.database {
            let message = format!("A table cannot move from the database {} to {}.", old.database, new.database);
            return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1073", message));
        } else if old == new {
            return Err(new.already_exists());
        }
        let _turns = (self.store().take_turn(old.min(new)).await, self.store().take_turn(old.max(new)).await);
        let mut entry = self.store().get(old).ok_or_else(|| table_not_found(&old.parts()))?;
        self.store().get(new).map_or(Ok(()), |_| Err(new.already_exists()))?;
        entry.heading_mut().name = new.clone();
        if let Entry::Table(table) = &mut entry
            && !table.external
        {
            let table = Arc::make_mut(table);
            let from = std::mem::replace(&mut table.location, self.database_location(&new.database)?.join(&new.name));
            move_folder(&self.storage_of(table), &from, &table.location).await?;
            for (_, partition) in table.partitions.iter_mut().flatten() {
                let moved = partition.location.relative_to(&from).map(|path| table.location.join(path));
                partition.location = moved.unwrap_or_else(|| partition.location.clone());
            }
        }
        self.store().put(entry)?;
        self.store().remove(old);
        let level = self.level_of(&CacheKey::Table(old.clone()));
        level.map_or(Ok(()), |level| self.cache_table(new.parts(), Some(level)).map(drop))
    }
}

/// `folder` is the database's.
fn alter_table(table: &mut Table, alteration: Alteration, folder: &Location, context: &Context) -> Result<()> {
    match alteration {
        Alteration::SetLocation(path) => table.location = super::locate(&path, folder)?,
        Alteration::SetOptions(options) => {
            table.options.retain(|(key, _)| !options.iter().any(|(new, _)| same(key, new)));
            table.options.extend(options);
        }
        Alteration::ClusterBy(names) => {
            table.clustered_by = defined(&names, "clustering", &table.heading.columns).map(|_| names)?
        }
        Alteration::ChangeColumns(changes) => {
            changes.into_iter().try_for_each(|(name, change)| change_column(table, &name, change))?;
            check_defaults(&table.heading.columns, &table.format, context)?;
        }
        _ => return Err(expected_view(&table.heading.name.parts(), "ALTER VIEW", "NO_ALTERNATIVE")),
    }
    Ok(())
}
