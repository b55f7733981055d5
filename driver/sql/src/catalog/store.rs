//! The databases of one driver, which all its sessions share.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};

use ferro_engine::storage::Location;
use ferro_functions::{Result, SparkError};
use parking_lot::{Mutex, RwLock};
use tokio::sync::{Mutex as Turn, OwnedMutexGuard};

use super::entry::{Entry, Table};
use super::names::{CATALOG, DEFAULT_DATABASE, TableName};
use crate::error::table_not_found;
use crate::name::quoted;

#[derive(Clone, Default)]
pub struct Database {
    pub comment: String,
    /// Only `default` has none: it is wherever the session's warehouse is.
    pub location: Option<Location>,
    pub properties: BTreeMap<String, String>,
}

struct Contents {
    databases: BTreeMap<String, Database>,
    entries: BTreeMap<TableName, Entry>,
}

pub struct Store {
    contents: RwLock<Contents>,
    turns: Mutex<HashMap<TableName, Weak<Turn<()>>>>,
}

impl Default for Store {
    fn default() -> Self {
        let default = Database { comment: "default database".to_owned(), ..Database::default() };
        let contents =
            Contents { databases: [(DEFAULT_DATABASE.to_owned(), default)].into(), entries: BTreeMap::new() };
        Self { contents: contents.into(), turns: Mutex::default() }
    }
}

fn no_database(name: &str) -> SparkError {
    let message = format!("The schema {} cannot be found. Verify its spelling.", quoted([CATALOG, name]));
    SparkError::analysis("SCHEMA_NOT_FOUND", message)
}

impl Store {
    pub fn database_names(&self) -> Vec<String> {
        self.contents.read().databases.keys().cloned().collect()
    }

    pub fn database(&self, name: &str) -> Result<Database> {
        self.contents.read().databases.get(name).cloned().ok_or_else(|| no_database(name))
    }

    /// Whether it is new.
    pub fn add_database(&self, name: &str, database: Database) -> bool {
        let databases = &mut self.contents.write().databases;
        !databases.contains_key(name) && databases.insert(name.to_owned(), database).is_none()
    }

    pub fn update_database(&self, name: &str, change: impl FnOnce(&mut Database)) -> Result<()> {
        self.contents.write().databases.get_mut(name).map(change).ok_or_else(|| no_database(name))
    }

    pub fn remove_database(&self, name: &str) -> Result<()> {
        let mut contents = self.contents.write();
        if contents.entries.keys().any(|entry| entry.database == name) {
            let message = format!("Cannot drop the schema {} because it is not empty. Use CASCADE.", quoted([name]));
            return Err(SparkError::analysis("SCHEMA_NOT_EMPTY", message));
        }
        contents.databases.remove(name).map(drop).ok_or_else(|| no_database(name))
    }

    /// Those of every database, in order.
    pub fn entries(&self) -> Vec<Entry> {
        self.contents.read().entries.values().cloned().collect()
    }

    pub fn entries_of(&self, database: &str) -> Result<Vec<Entry>> {
        self.database(database)?;
        Ok(self.entries().into_iter().filter(|entry| entry.heading().name.database == database).collect())
    }

    pub fn get(&self, name: &TableName) -> Option<Entry> {
        self.contents.read().entries.get(name).cloned()
    }

    pub fn put(&self, entry: Entry) -> Result<()> {
        let (name, mut contents) = (entry.heading().name.clone(), self.contents.write());
        contents.databases.get(&name.database).ok_or_else(|| no_database(&name.database))?;
        contents.entries.insert(name, entry);
        Ok(())
    }

    pub fn remove(&self, name: &TableName) {
        self.contents.write().entries.remove(name);
    }

    /// `change` gets a copy of the newest version, which takes its place if all goes well.
    pub fn update(&self, name: &TableName, change: impl FnOnce(&mut Entry) -> Result<()>) -> Result<()> {
        let mut contents = self.contents.write();
        let entry = contents.entries.get_mut(name).ok_or_else(|| table_not_found(&name.parts()))?;
        let mut changed = entry.clone();
        change(&mut changed)?;
        *entry = changed;
        Ok(())
    }

    /// The next query lists the table's files again.
    pub fn update_table(&self, name: &TableName, change: impl FnOnce(&mut Table) -> Result<()>) -> Result<()> {
        self.update(name, |entry| match entry {
            Entry::Table(table) => change(Arc::make_mut(table)),
            Entry::View(_) => Err(table_not_found(&name.parts())),
        })
    }

    /// Statements that make or end an entry take turns by its name, since their work on files takes time.
    pub async fn take_turn(&self, name: &TableName) -> OwnedMutexGuard<()> {
        let turn = {
            let mut turns = self.turns.lock();
            turns.retain(|_, turn| turn.strong_count() > 0);
            let turn = turns.get(name).and_then(Weak::upgrade).unwrap_or_default();
            turns.insert(name.clone(), Arc::downgrade(&turn));
            turn
        };
        turn.lock_owned().await
    }
}
