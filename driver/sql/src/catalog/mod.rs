//! Databases, tables and permanent views, kept in the driver's memory, and the statements about them.
//!
//! ```text
//! Definition ─ define ─> database, create, views, alter, partitions, insert, removal, analyze ─> Store
//! Inquiry ─── inquire ─> show, describe <───────────────────────────────────────────────────────┘
//! spark.catalog ─ calls ─┘        DataFrameWriter ─ save ─> create, insert
//! ```

mod alter;
mod analyze;
mod answers;
mod assign;
mod calls;
pub mod column;
mod create;
mod database;
mod defaults;
mod describe;
mod details;
mod entry;
mod insert;
mod listing;
mod names;
mod partitions;
mod removal;
mod save;
mod show;
mod spec;
mod statement_text;
mod store;

mod views;

use ferro_engine::storage::{Location, Storage};
use ferro_functions::{ErrorKind, Result, SparkError};

pub use self::entry::{Entry, StoredView, Table};
pub use self::listing::Catalog;
pub use self::names::{CATALOG, DEFAULT_DATABASE, Named, TableName, operation_refused};
pub use self::store::Store;
use crate::name::same;
use crate::session::Session;
use crate::tree::ddl::{Definition, Properties, Refusal};

pub fn take_option(options: &mut Properties, key: &str) -> Option<String> {
    options.iter().position(|(name, _)| same(name, key)).map(|place| options.remove(place).1)
}

/// A relative path is taken from `folder`.
fn locate(path: &str, folder: &Location) -> Result<Location> {
    let has_scheme = path.split('/').next().is_some_and(|first| first.ends_with(':'));
    if has_scheme || path.is_empty() || path.starts_with('/') { Location::parse(path) } else { Ok(folder.join(path)) }
}

impl Session {
    pub(crate) async fn define(&self, definition: Definition) -> Result<()> {
        let outcome = match definition {
            Definition::CreateDatabase { name, if_not_exists, clauses } => {
                self.create_database(&name, if_not_exists, clauses)
            }
            Definition::AlterDatabase(name, alteration) => self.alter_database(&name, alteration),
            Definition::DropDatabase { name, if_exists, cascade } => {
                self.drop_database(&name, if_exists, cascade).await
            }
            Definition::Use(name) => self.use_database(&name),
            Definition::UseCatalog(name) => database::require_catalog(&name),
            Definition::CreateTable(table) => self.create_table(*table).await,
            Definition::CreateView(view) => self.create_stored_view(*view).await,
            Definition::Alter(noun, name, alteration) => self.alter(noun, &name, alteration).await,
            Definition::Drop { noun, name, if_exists } => self.drop_named(noun, &name, if_exists).await,
            Definition::Partitions(name, change) => self.change_partitions(&name, change).await,
            Definition::Truncate(name, partitions) => self.truncate(&name, partitions).await,
            Definition::RefreshTable(name) => self.refresh_table(&name).await,
            Definition::RefreshPath(path) => self.refresh_path(&Location::parse(&path)?).await,
            Definition::Analyze(name, analysis) => self.analyze(&name, analysis).await,
            Definition::AnalyzeAll { database, scan } => self.analyze_all(database.as_deref(), scan).await,
            Definition::Insert(inserts) => self.insert_all(inserts).await,
            Definition::Refused(name, refusal) => Err(self.refusal(&name, refusal)?),
        };
        // Frees at once the caches of what was dropped.
        self.renew_caches();
        outcome
    }

    fn refusal(&self, name: &[String], refusal: Refusal) -> Result<SparkError> {
        let table = self.table_for("this statement", name)?.heading.name.clone();
        let error = |condition, what| SparkError::analysis(condition, format!("{what}: {}.", table.quoted()));
        Ok(match refusal {
            Refusal::Operation(operation) => operation_refused(&table.parts(), operation),
            Refusal::Rewrite(operation) => {
                SparkError { kind: ErrorKind::Unsupported, ..operation_refused(&table.parts(), operation) }
            }
            Refusal::WriteV2 => error("_LEGACY_ERROR_TEMP_1012", "Cannot write into v1 table"),
            Refusal::Load => error("_LEGACY_ERROR_TEMP_1261", "LOAD DATA is not supported for datasource tables"),
            Refusal::Serde => error(
                "UNSUPPORTED_FEATURE.ALTER_TABLE_SERDE_FOR_DATASOURCE_TABLE",
                "SET SERDE is not supported for datasource tables",
            ),
        })
    }

    fn store(&self) -> &Store {
        &self.catalog.store
    }

    fn storage_of(&self, table: &Table) -> Storage {
        Storage::new(&self.conf()).with_options(&table.lower_case_options())
    }
}
