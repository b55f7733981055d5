//! Tables that are known by name: common table expressions and views.

use std::cell::Cell;

use ferro_functions::{Context, Result, SparkError};

use super::scope::Scope;
use super::{Relation, Resolver};
use crate::cache::{CacheKey, Caches};
use crate::error::table_not_found;
use crate::name::{quoted, same};
use crate::tree::{Plan, Source};
use crate::view::{View, is_global, view_key};

/// Spark's default for `spark.sql.view.maxNestedViewDepth`.
const MAX_VIEW_DEPTH: usize = 100;

/// The tables of a `WITH` clause that are visible from some place.
pub struct CommonTables<'a> {
    definitions: &'a [(String, Plan)],
    used: &'a [Cell<bool>],
    /// The place of the clause itself.
    around: &'a Resolver<'a>,
}

impl CommonTables<'_> {
    /// A definition sees only the ones before it.
    fn visit(&self, index: usize) -> Result<Relation> {
        self.used[index].set(true);
        let earlier = CommonTables { definitions: &self.definitions[..index], ..*self };
        Resolver { tables: Some(&earlier), ..*self.around }.plan(&self.definitions[index].1)
    }
}

impl Resolver<'_> {
    pub(super) fn with(&self, definitions: &[(String, Plan)], body: &Plan) -> Result<Relation> {
        let used = vec![Cell::new(false); definitions.len()];
        let tables = CommonTables { definitions, used: &used, around: self };
        let result = Resolver { tables: Some(&tables), ..*self }.plan(body)?;
        // A mistake in a definition is an error even if nothing reads it.
        (0..used.len())
            .rev()
            .filter(|index| !used[*index].get() && !matches!(definitions[*index].1.source, Source::Round(_)))
            .try_for_each(|index| tables.visit(index).map(drop))?;
        Ok(result)
    }

    pub(super) fn table(&self, parts: &[String]) -> Result<Relation> {
        let (Some(key), Some(name)) = (view_key(parts), parts.last()) else { return Err(table_not_found(parts)) };
        let common = std::iter::successors(self.tables, |tables| tables.around.tables)
            .find_map(|tables| Some((tables, tables.definitions.iter().position(|(defined, _)| same(defined, name))?)));
        let Relation { plan, scope } = match (common.filter(|_| parts.len() == 1), self.views.get(&key)) {
            (Some((tables, index)), _) => tables.visit(index)?,
            (None, Some(view)) => {
                self.shared.views_read.borrow_mut().insert(&key, view.clone());
                // The DataFrames in a global view may be another client's, whose plan ids mean nothing here.
                let caches = if is_global(&key) { &Caches::default() } else { self.caches };
                self.cached(&CacheKey::View(key.to_lowercase()), Resolver { caches, ..*self }.view(name, &view)?)?
            }
            (None, None) => return Err(table_not_found(parts)),
        };
        Ok(Relation { plan, scope: Scope { frames: Vec::new(), ..scope.aliased(Some(name)) } })
    }

    fn view(&self, name: &str, view: &View) -> Result<Relation> {
        let context = Context { now: self.context.now, ..view.context };
        let inside = Resolver { context, tables: None, outer: None, ..*self };
        if let Some(views) = &view.bound {
            // The views that it has bound are its own affair, and may have the names of others.
            let read = self.shared.views_read.take();
            let relation = Resolver { views, ..inside }.plan(&view.plan);
            self.shared.views_read.replace(read);
            return relation;
        }
        if self.view_depth >= MAX_VIEW_DEPTH {
            let message = format!("The view {} is nested in more than {MAX_VIEW_DEPTH} views.", quoted([name]));
            return Err(SparkError::analysis("VIEW_EXCEED_MAX_NESTED_DEPTH", message));
        }
        // The views that it reads may have been replaced since, and it must keep its columns.
        let Relation { plan, scope } = Resolver { view_depth: self.view_depth + 1, ..inside }.plan(&view.plan)?;
        let columns = view.columns.iter().map(|expected| {
            scope.named(&expected.name).find(|column| column.data_type == expected.data_type).cloned().ok_or_else(
                || {
                    let (view, column) = (quoted([name]), quoted([&expected.name]));
                    let message = format!(
                        "The column {column} of the view {view} is gone or has changed type. Re-create the view."
                    );
                    SparkError::analysis("INCOMPATIBLE_VIEW_SCHEMA_CHANGE", message)
                },
            )
        });
        Ok(Relation { plan, scope: Scope::new(columns.collect::<Result<Vec<_>>>()?, Vec::new()) })
    }
}
