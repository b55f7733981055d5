//! What a name in a statement stands for.

use std::sync::Arc;

use ferro_functions::{Result, SparkError, StructField};

use super::entry::{Entry, Table};
use crate::error::table_not_found;
use crate::name::{quoted, same};
use crate::session::Session;
use crate::view::{View, Views, view_key};

pub const CATALOG: &str = "spark_catalog";
pub const DEFAULT_DATABASE: &str = "default";

/// In lower case.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TableName {
    pub database: String,
    pub name: String,
}

impl TableName {
    pub fn new(parts: &[String], current_database: &str) -> Result<Self> {
        let (database, name) = match parts {
            [name] => (current_database, name),
            [catalog, name] if same(catalog, CATALOG) => return Err(too_many_parts(std::slice::from_ref(name))),
            [database, name] => (database.as_str(), name),
            [catalog, database, name] if same(catalog, CATALOG) => (database.as_str(), name),
            _ => return Err(too_many_parts(parts)),
        };
        Ok(Self { database: database.to_lowercase(), name: name.to_lowercase() })
    }

    pub fn parts(&self) -> Vec<String> {
        vec![CATALOG.to_owned(), self.database.clone(), self.name.clone()]
    }

    pub fn quoted(&self) -> String {
        quoted(self.parts())
    }

    pub fn already_exists(&self) -> SparkError {
        let message = format!("Cannot create table or view {} because it already exists.", self.quoted());
        SparkError::analysis("TABLE_OR_VIEW_ALREADY_EXISTS", message)
    }
}

/// In lower case.
pub fn database_name(parts: &[String]) -> Result<String> {
    match parts {
        [name] => Ok(name.to_lowercase()),
        [catalog, name] if same(catalog, CATALOG) => Ok(name.to_lowercase()),
        _ => Err(too_many_parts(parts)),
    }
}

fn too_many_parts(parts: &[String]) -> SparkError {
    let message = format!("{CATALOG} requires a single-part namespace, but got identifier {}.", quoted(parts));
    SparkError::analysis("REQUIRES_SINGLE_PART_NAMESPACE", message)
}

/// A new name becomes that of a folder, so it can hold nothing that means something in a path.
pub fn require_plain(name: &str) -> Result<()> {
    if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Ok(());
    }
    let message = format!("{} is not a valid name. Use only letters, digits and _.", quoted([name]));
    Err(SparkError::analysis("INVALID_SCHEMA_OR_RELATION_NAME", message))
}

pub enum Named {
    /// With its key among the session's views.
    Temporary(String, Arc<View>),
    Stored(Entry),
}

impl Named {
    pub fn columns(&self) -> &[StructField] {
        match self {
            Self::Temporary(_, view) => &view.columns,
            Self::Stored(entry) => &entry.heading().columns,
        }
    }
}

impl Views {
    /// A temporary view hides a table of its name.
    pub fn find(&self, parts: &[String], database: &str) -> Result<Option<Named>> {
        if let Some((view, key)) = view_key(parts).and_then(|key| Some((self.get(&key)?, key))) {
            return Ok(Some(Named::Temporary(key, view)));
        }
        let Some(catalog) = self.catalog.as_ref().filter(|_| parts.len() < 3 || view_key(parts).is_none()) else {
            return Ok(None);
        };
        Ok(catalog.store.get(&TableName::new(parts, database)?).map(Named::Stored))
    }
}

pub fn expected_table(name: &[String], operation: &str, advice: &str) -> SparkError {
    let message = format!("'{operation}' expects a table but {} is a view.", quoted(name));
    SparkError::analysis(format!("EXPECT_TABLE_NOT_VIEW.{advice}"), message)
}

pub fn expected_view(name: &[String], operation: &str, advice: &str) -> SparkError {
    let message = format!("The table {} does not support {operation}.", quoted(name));
    SparkError::analysis(format!("EXPECT_VIEW_NOT_TABLE.{advice}"), message)
}

/// Something that Spark does only for tables in formats such as Delta and Iceberg.
pub fn operation_refused(table: &[String], operation: &str) -> SparkError {
    let message = format!("The feature is not supported: Table {} does not support {operation}.", quoted(table));
    SparkError::analysis("UNSUPPORTED_FEATURE.TABLE_OPERATION", message)
}

impl Session {
    pub(super) fn current_database(&self) -> String {
        self.views.read().database().to_owned()
    }

    pub(super) fn table_name(&self, parts: &[String]) -> Result<TableName> {
        TableName::new(parts, &self.current_database())
    }

    pub(super) fn find(&self, parts: &[String]) -> Result<Option<Named>> {
        let views = self.views.read();
        views.find(parts, views.database())
    }

    pub(super) fn named(&self, parts: &[String]) -> Result<Named> {
        self.find(parts)?.ok_or_else(|| table_not_found(parts))
    }

    pub(super) fn table_for(&self, operation: &str, parts: &[String]) -> Result<Arc<Table>> {
        match self.named(parts)? {
            Named::Stored(Entry::Table(table)) => Ok(table),
            _ => Err(expected_table(parts, operation, "NO_ALTERNATIVE")),
        }
    }
}
