//! Permanent views, and `ALTER VIEW` on temporary ones.

use std::sync::Arc;

use ferro_functions::{Result, SparkError, StructField};

use super::column::{COMMENT, set_note};
use super::entry::{Entry, Heading, StoredView};
use super::names::{TableName, expected_view, require_plain};
use crate::error::{require_distinct, table_not_found};
use crate::name::quoted;
use crate::resolve::resolve;
use crate::session::Session;
use crate::tree::ddl::{Alteration, NewView, SchemaMode, ViewQuery};
use crate::tree::{Command, Expr, Plan, Source, Step};
use crate::view::{View, view_key};
use crate::write::SaveMode;

/// Whether a column's name would be the text of a computation.
fn lacks_alias(plan: &Plan) -> bool {
    let is_computed = |item: &Expr| match item {
        Expr::Call(call) => {
            !call.args.is_empty() && !crate::resolve::GENERATORS.iter().any(|name| crate::name::same(name, &call.name))
        }
        item => matches!(item, Expr::Window(_) | Expr::Subquery(..)),
    };
    let listed = plan.steps.iter().rev().find_map(|step| match step {
        Step::Select(items) | Step::Aggregate { items, .. } => Some(items.iter().any(is_computed)),
        _ => None,
    });
    listed.unwrap_or_else(|| match &plan.source {
        Source::With { body, .. } => lacks_alias(body),
        Source::Set(operation) => lacks_alias(&operation.left),
        _ => false,
    })
}

fn renamed(
    view: &TableName,
    columns: &[StructField],
    names: Vec<(String, Option<String>)>,
) -> Result<Vec<StructField>> {
    if names.len() != columns.len() {
        let reason = if columns.len() < names.len() { "NOT_ENOUGH" } else { "TOO_MANY" };
        let message =
            format!("The view {} has {} columns, but its query has {}.", view.quoted(), names.len(), columns.len());
        return Err(SparkError::analysis(format!("CREATE_VIEW_COLUMN_ARITY_MISMATCH.{reason}_DATA_COLUMNS"), message));
    }
    let column = |(column, (name, comment)): (&StructField, (String, Option<String>))| {
        let mut column = StructField { name, ..column.clone() };
        set_note(&mut column, COMMENT, comment.as_deref());
        column
    };
    Ok(columns.iter().zip(names).map(column).collect())
}

impl Session {
    pub(super) async fn create_stored_view(&self, new: NewView) -> Result<()> {
        let NewView { name, mode, columns: names, query: ViewQuery { plan, text }, schema_mode, clauses } = new;
        let name = self.table_name(&name)?;
        require_plain(&name.name)?;
        let _turn = self.store().take_turn(&name).await;
        let (view, is_recursive) = self.permanent(&name, plan)?;
        let columns = names.map_or_else(|| Ok(view.columns.clone()), |names| renamed(&name, &view.columns, names))?;
        require_distinct(columns.iter().map(|column| column.name.as_str()))?;
        match (self.store().get(&name), mode) {
            (Some(_), SaveMode::Ignore) => Ok(()),
            (Some(_), SaveMode::ErrorIfExists) => Err(name.already_exists()),
            (Some(Entry::Table(_)), _) => Err(expected_view(&name.parts(), "CREATE OR REPLACE VIEW", "NO_ALTERNATIVE")),
            _ if is_recursive => {
                Err(SparkError::analysis("RECURSIVE_VIEW", format!("The view {} would read itself.", name.quoted())))
            }
            _ => {
                let heading = Heading::new(name, columns, &clauses);
                self.store().put(Entry::View(StoredView { heading, view: view.into(), text, schema_mode }.into()))
            }
        }
    }

    pub(super) async fn alter_view_query(&self, old: &Heading, query: ViewQuery) -> Result<()> {
        let (comment, properties) = (old.comment.clone(), old.properties.clone().into_iter().collect());
        let clauses = crate::tree::ddl::Clauses { comment, properties, ..Default::default() };
        let schema_mode = match self.store().get(&old.name) {
            Some(Entry::View(view)) => view.schema_mode,
            _ => SchemaMode::Compensation,
        };
        let (name, mode) = (old.name.parts(), SaveMode::Overwrite);
        self.create_stored_view(NewView { name, mode, columns: None, query, schema_mode, clauses }).await
    }

    /// A view that any session can read, and whether it reads the view of its name.
    fn permanent(&self, name: &TableName, plan: Plan) -> Result<(View, bool)> {
        let (views, context) = (self.views.read().clone(), self.context()?);
        let (query, read) = resolve(&plan, &views, &Default::default(), context)?;
        if let Some(temporary) = read.any_name() {
            let message = format!(
                "The permanent view {} cannot refer to the temporary object {}.",
                name.quoted(),
                quoted([temporary])
            );
            return Err(SparkError::analysis("INVALID_TEMP_OBJ_REFERENCE", message));
        }
        if lacks_alias(&plan) {
            let message = format!("Each expression of the permanent view {} needs an alias.", name.quoted());
            return Err(SparkError::analysis("CREATE_PERMANENT_VIEW_WITHOUT_ALIAS", message));
        }
        let is_recursive = read.entries.iter().any(|entry| entry.heading().name == *name);
        Ok((
            View { plan, columns: query.columns, context, database: views.database().to_owned(), bound: None },
            is_recursive,
        ))
    }

    pub(super) fn alter_temporary(&self, name: &[String], alteration: Alteration) -> Result<()> {
        let Alteration::Query(ViewQuery { plan, .. }) = alteration else {
            return Err(expected_permanent(name, "ALTER VIEW"));
        };
        self.command(Command::CreateView { name: name.to_vec(), plan, replace: true }).map(drop)
    }

    pub(super) fn rename_temporary(&self, old: &[String], new: &[String]) -> Result<()> {
        let [last] = new else {
            return Err(SparkError::analysis("_LEGACY_ERROR_TEMP_1074", "A temporary view cannot move to a database."));
        };
        let new = [&old[..old.len() - 1], std::slice::from_ref(last)].concat();
        let mut views = self.views.write();
        let found = view_key(old).and_then(|key| Some((views.get(&key)?, key, view_key(&new)?)));
        let (view, old_key, new_key) = found.ok_or_else(|| table_not_found(old))?;
        if views.get(&new_key).is_some() {
            let message = format!("Cannot rename the view to {}, which already exists.", quoted(&new));
            return Err(SparkError::analysis("TABLE_OR_VIEW_ALREADY_EXISTS", message));
        }
        self.forget_cache(&crate::cache::CacheKey::View(old_key.to_lowercase()));
        let views = Arc::make_mut(&mut views);
        views.remove(&old_key);
        views.define(&new_key, view);
        Ok(())
    }
}

pub(super) fn expected_permanent(name: &[String], operation: &str) -> SparkError {
    let message = format!("'{operation}' expects a permanent view but {} is a temp view.", quoted(name));
    SparkError::analysis("EXPECT_PERMANENT_VIEW_NOT_TEMP", message)
}
