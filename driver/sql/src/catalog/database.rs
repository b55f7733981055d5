//! Statements about databases.

use std::sync::Arc;

use ferro_conf::settings::tables::WAREHOUSE_DIR;
use ferro_engine::storage::{Location, Storage};
use ferro_functions::{ErrorKind, Result, SparkError};
use itertools::Itertools;

use super::answers::{pairs, shown};
use super::names::{CATALOG, DEFAULT_DATABASE, database_name, require_plain};
use super::store::Database;
use crate::command::constant;
use crate::name::{quoted, same};
use crate::output::Query;
use crate::session::Session;
use crate::tree::Expr;
use crate::tree::ddl::{Alteration, Clauses, Noun};
use crate::view::GLOBAL_DATABASE;

pub fn require_catalog(name: &str) -> Result<()> {
    let message = format!("The catalog {} is not found. There is only {CATALOG}.", quoted([name]));
    if same(name, CATALOG) { Ok(()) } else { Err(SparkError::new(ErrorKind::Spark, "CATALOG_NOT_FOUND", message)) }
}

impl Session {
    fn warehouse(&self) -> Result<Location> {
        Location::parse(&self.conf().get(&WAREHOUSE_DIR))
    }

    pub(super) fn database_location(&self, name: &str) -> Result<Location> {
        self.store().database(name)?.location.map_or_else(|| self.warehouse(), Ok)
    }

    /// The one that is named, or else the current one.
    pub(super) fn chosen_database(&self, name: Option<&[String]>) -> Result<String> {
        name.map_or_else(|| Ok(self.current_database().to_lowercase()), database_name)
    }

    pub(super) fn create_database(&self, name: &[String], if_not_exists: bool, clauses: Clauses) -> Result<()> {
        let name = database_name(name)?;
        require_plain(&name)?;
        if name == GLOBAL_DATABASE {
            return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1066", format!("{name} is a reserved database.")));
        }
        let location = super::locate(&clauses.location.unwrap_or_else(|| format!("{name}.db")), &self.warehouse()?)?;
        let (comment, properties) = (clauses.comment.unwrap_or_default(), clauses.properties.into_iter().collect());
        if self.store().add_database(&name, Database { comment, location: Some(location), properties }) || if_not_exists
        {
            return Ok(());
        }
        let message = format!("Cannot create schema {} because it already exists.", quoted([name]));
        Err(SparkError::analysis("SCHEMA_ALREADY_EXISTS", message))
    }

    pub(super) fn alter_database(&self, name: &[String], alteration: Alteration) -> Result<()> {
        let location = match &alteration {
            Alteration::SetLocation(path) => Some(super::locate(path, &self.warehouse()?)?),
            _ => None,
        };
        self.store().update_database(&database_name(name)?, |database| match alteration {
            Alteration::SetProperties(properties) => database.properties.extend(properties),
            Alteration::UnsetProperties(keys) => database.properties.retain(|key, _| !keys.contains(key)),
            Alteration::Comment(comment) => database.comment = comment.unwrap_or_default(),
            _ => database.location = location.or(database.location.take()),
        })
    }

    /// Spark deletes the whole folder. Here only managed tables' files go, since it may hold much else.
    pub(super) async fn drop_database(&self, name: &[String], if_exists: bool, cascade: bool) -> Result<()> {
        let name = database_name(name)?;
        if name == DEFAULT_DATABASE {
            return Err(SparkError::analysis(
                "UNSUPPORTED_FEATURE.DROP_DATABASE",
                "The default database cannot be dropped.",
            ));
        }
        let location = match self.database_location(&name) {
            Err(_) if if_exists => return Ok(()),
            location => location?,
        };
        for entry in if cascade { self.store().entries_of(&name)? } else { Vec::new() } {
            self.drop_named(Noun::Table, &entry.heading().name.parts(), true).await?;
        }
        self.store().remove_database(&name)?;
        let storage = Storage::new(&self.conf());
        if storage.children(&location).await?.is_empty() { storage.delete_all(&location).await } else { Ok(()) }
    }

    pub(super) fn use_database(&self, name: &[String]) -> Result<()> {
        match name {
            [catalog] if same(catalog, CATALOG) => {}
            [.., spelling] => {
                self.store().database(&database_name(name)?)?;
                Arc::make_mut(&mut self.views.write()).set_database(spelling);
            }
            [] => {}
        }
        Ok(())
    }

    pub(super) fn describe_database(&self, parts: &[String], extended: bool) -> Result<Query> {
        let name = database_name(parts)?;
        let Database { comment, properties, .. } = self.store().database(&name)?;
        let mut facts = vec![
            ("Catalog Name", CATALOG.to_owned()),
            ("Namespace Name", parts.last().cloned().unwrap_or_default()),
            ("Comment", comment),
            ("Location", self.database_location(&name)?.to_string()),
            ("Owner", constant(Expr::call("current_user", []), &Default::default())?.to_string()),
        ];
        let listed = properties.iter().map(|(key, value)| format!("({key},{})", shown(key, value))).join(", ");
        facts.extend(extended.then(|| ("Properties", if listed.is_empty() { listed } else { format!("({listed})") })));
        pairs("info_name string not null, info_value string", facts)
    }
}
