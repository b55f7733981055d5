//! The catalog's tables and views.

use ferro_functions::assignment::fit_lengths;
use ferro_functions::{Result, SparkError, StructField, Typed, coerce};

use super::scope::{Column, Scope};
use super::{Relation, Resolver, build};
use crate::cache::CacheKey;
use crate::catalog::column::lengths;
use crate::catalog::{CATALOG, Entry, StoredView, Table};
use crate::tree::Call;
use crate::tree::ddl::SchemaMode;
use crate::view::Views;

impl Resolver<'_> {
    pub(super) fn stored(&self, entry: &Entry) -> Result<Relation> {
        self.shared.entries_read.borrow_mut().push(entry.clone());
        let relation = match entry {
            Entry::Table(table) => self.stored_table(table)?,
            Entry::View(view) => self.stored_view(view)?,
        };
        self.cached(&CacheKey::Table(entry.heading().name.clone()), relation)
    }

    fn stored_table(&self, table: &Table) -> Result<Relation> {
        let catalog = self.shared.catalog.as_ref().ok_or_else(|| SparkError::internal("there is no catalog"))?;
        // Others may have written strings that are too short for a `CHAR` column.
        let padded = |value, column: &StructField| fit_lengths(value, &lengths(&column.metadata), false);
        self.declared(self.file_table(&catalog.files_of(table)?)?, &table.heading.columns, padded)
    }

    /// It sees none of the session's own names.
    fn stored_view(&self, StoredView { heading, view, schema_mode, .. }: &StoredView) -> Result<Relation> {
        let mut views = Views::default();
        views.catalog = self.shared.catalog.clone();
        let rows = Resolver { views: &views, ..*self }.view(&heading.name.name, view)?;
        if *schema_mode == SchemaMode::Evolution {
            return Ok(rows);
        }
        let fit = |from: &_, to: &_| from == to || *schema_mode != SchemaMode::Binding;
        let converted = |value, column: &StructField| match schema_mode {
            SchemaMode::TypeEvolution => Ok(value),
            _ => coerce(value, &column.data_type, &ferro_functions::Context { ansi: true, ..view.context }),
        };
        self.declared(self.as_defined(&heading.name.name, view, rows, fit)?, &heading.columns, converted)
    }

    /// The columns of `input`, converted, with the names and the metadata of those `declared`.
    fn declared(
        &self,
        input: Relation,
        declared: &[StructField],
        convert: impl Fn(Typed, &StructField) -> Result<Typed>,
    ) -> Result<Relation> {
        let (mut columns, mut computed) = (Vec::new(), Vec::new());
        for (own, declared) in input.scope.columns.iter().zip(declared) {
            let value = convert(own.value(), declared)?.named(&declared.name);
            let column = Column { metadata: declared.metadata.clone(), ..self.new_column(&value) };
            computed.extend((column.field != own.field).then(|| (column.field.clone(), value.expr)));
            columns.push(column);
        }
        Ok(Relation {
            plan: build::extend(input.plan, computed)?,
            scope: Scope { columns: columns.into(), ..input.scope },
        })
    }

    /// The value of a function that tells the session's current database.
    pub(super) fn about_database(&self, call: &Call) -> Option<Typed> {
        let database = &self.shared.current_database;
        match call.name.to_ascii_lowercase().as_str() {
            _ if !call.args.is_empty() => None,
            "current_schema" | "current_database" => Some(Typed::from(database.as_str()).named("current_schema()")),
            "current_path" => {
                let path = format!("system.builtin,system.session,{CATALOG}.{database}");
                Some(Typed::from(path.as_str()).named("current_path()"))
            }
            _ => None,
        }
    }
}
