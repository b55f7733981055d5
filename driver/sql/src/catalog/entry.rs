//! The tables and views that a database holds. An entry never changes: a statement puts another in its place.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use ferro_engine::partition_folder::partition_folder;
use ferro_engine::source::Backfill;
use ferro_engine::storage::Location;
use ferro_functions::StructField;
use itertools::Itertools;

use super::listing::Listing;
use super::names::TableName;
use crate::tree::ddl::{Buckets, Clauses, Properties, SchemaMode};
use crate::view::View;

#[derive(Clone)]
pub enum Entry {
    Table(Arc<Table>),
    View(Arc<StoredView>),
}

/// What tables and views both have.
#[derive(Clone)]
pub struct Heading {
    pub name: TableName,
    /// Partition columns come last.
    pub columns: Vec<StructField>,
    pub comment: Option<String>,
    pub properties: BTreeMap<String, String>,
    pub created: DateTime<Utc>,
}

#[derive(Clone)]
pub struct Table {
    pub heading: Heading,
    pub format: String,
    pub options: Properties,
    pub location: Location,
    /// Whether its files outlast it.
    pub external: bool,
    pub partition_count: usize,
    /// Only these are read. With no such record, all that is under the location is.
    pub partitions: Option<BTreeMap<Values, Partition>>,
    pub buckets: Option<Buckets>,
    pub clustered_by: Vec<String>,
    pub backfills: Vec<Backfill>,
    pub statistics: Statistics,
    pub listing: Listing,
}

/// Of the partition columns, as text.
pub type Values = Vec<Option<String>>;

#[derive(Clone)]
pub struct Partition {
    pub location: Location,
    pub created: DateTime<Utc>,
    pub size: Option<String>,
}

/// What `ANALYZE` found, as `DESCRIBE` shows it.
#[derive(Clone, Default)]
pub struct Statistics {
    pub size: Option<String>,
    pub columns: BTreeMap<String, Values>,
}

#[derive(Clone)]
pub struct StoredView {
    pub heading: Heading,
    pub view: Arc<View>,
    pub text: String,
    pub schema_mode: SchemaMode,
}

impl Entry {
    pub fn heading(&self) -> &Heading {
        match self {
            Self::Table(table) => &table.heading,
            Self::View(view) => &view.heading,
        }
    }

    pub fn heading_mut(&mut self) -> &mut Heading {
        match self {
            Self::Table(table) => &mut Arc::make_mut(table).heading,
            Self::View(view) => &mut Arc::make_mut(view).heading,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Table(table) if table.external => "EXTERNAL",
            Self::Table(_) => "MANAGED",
            Self::View(_) => "VIEW",
        }
    }

    /// Whether both are the same version of one entry.
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self.heading(), other.heading())
    }
}

impl Heading {
    pub fn new(name: TableName, columns: Vec<StructField>, clauses: &Clauses) -> Self {
        let comment = clauses.comment.clone();
        let mut heading = Self { name, columns, comment, properties: BTreeMap::new(), created: Utc::now() };
        heading.set_properties(clauses.properties.clone());
        heading
    }

    pub fn set_properties(&mut self, properties: Properties) {
        self.properties.extend(properties);
        self.comment = self.properties.remove("comment").or(self.comment.take());
    }
}

impl Partition {
    pub fn at(location: Location) -> Self {
        Self { location, created: Utc::now(), size: None }
    }
}

impl Table {
    pub fn data_columns(&self) -> &[StructField] {
        &self.heading.columns[..self.heading.columns.len() - self.partition_count]
    }

    pub fn partition_columns(&self) -> &[StructField] {
        &self.heading.columns[self.data_columns().len()..]
    }

    pub fn partition_names(&self) -> Vec<String> {
        self.partition_columns().iter().map(|column| column.name.clone()).collect()
    }

    /// Such as `year=2024/month=1`.
    pub fn partition_path(&self, values: &[Option<String>]) -> String {
        let folder =
            |(column, value): (&StructField, &Option<String>)| partition_folder(&column.name, value.as_deref());
        self.partition_columns().iter().zip(values).map(folder).join("/")
    }

    pub fn usual_location(&self, values: &[Option<String>]) -> Location {
        self.location.join(&self.partition_path(values))
    }

    /// Its own folder, and those of its partitions that lie elsewhere.
    pub fn roots(&self) -> Vec<Location> {
        let folders = self.partitions.iter().flatten().map(|(_, partition)| &partition.location);
        let elsewhere = folders.filter(|folder| !folder.is_within(&self.location));
        std::iter::once(&self.location).chain(elsewhere).cloned().collect()
    }

    pub fn lower_case_options(&self) -> BTreeMap<String, String> {
        self.options.iter().map(|(key, value)| (key.to_lowercase(), value.clone())).collect()
    }
}
