//! Tables that are known by name: common table expressions, views and the catalog's tables.

use std::sync::Arc;

use ferro_functions::{Context, Result, SparkError, SparkType, StructField};

use super::scope::Scope;
use super::{Relation, Resolver};
use crate::cache::{CacheKey, Caches};
use crate::catalog::Named;
use crate::error::table_not_found;
use crate::name::{quoted, same};

use crate::tree::Source;
use crate::view::{View, is_global};

/// Spark's default for `spark.sql.view.maxNestedViewDepth`.
const MAX_VIEW_DEPTH: usize = 100;

impl Resolver<'_> {
    pub(super) fn table(&self, parts: &[String]) -> Result<Relation> {
        let (Relation { plan, scope }, qualifier) = match self.common_table(parts) {
            Some(rows) => (rows?, parts.to_vec()),
            None => match self.views.find(parts, self.database)?.ok_or_else(|| table_not_found(parts))? {
                Named::Temporary(key, view) => {
                    // `session` finds a view, but is no part of its name.
                    let skipped = if is_global(&key) { 0 } else { parts.len().saturating_sub(1) };
                    (self.temporary(&key, &view)?, parts[skipped..].to_vec())
                }
                Named::Stored(entry) => (self.stored(&entry)?, entry.heading().name.parts()),
            },
        };
        Ok(Relation { plan, scope: Scope { frames: Vec::new(), ..scope.qualified(&qualifier) } })
    }

    fn temporary(&self, key: &str, view: &Arc<View>) -> Result<Relation> {
        self.shared.views_read.borrow_mut().insert(key, view.clone());
        // The DataFrames in a global view may be another client's, whose plan ids mean nothing here.
        let caches = if is_global(key) { &Caches::default() } else { self.caches };
        let inside = Resolver { caches, ..*self };
        let relation = match &view.bound {
            Some(views) => {
                // The views that it has bound are its own affair, and may have the names of others.
                let read = self.shared.views_read.take();
                let relation = Resolver { views, ..inside }.view(key, view);
                self.shared.views_read.replace(read);
                relation?
            }
            None => self.as_defined(key, view, inside.view(key, view)?, |from, to| from == to)?,
        };
        self.cached(&CacheKey::View(key.to_lowercase()), relation)
    }

    /// The rows of its query, under the settings and in the database that it was made in.
    pub(super) fn view(&self, name: &str, view: &View) -> Result<Relation> {
        let view_depth = self.view_depth + usize::from(view.bound.is_none());
        if view_depth > MAX_VIEW_DEPTH {
            let message = format!("The view {} is nested in more than {MAX_VIEW_DEPTH} views.", quoted([name]));
            return Err(SparkError::analysis("VIEW_EXCEED_MAX_NESTED_DEPTH", message));
        }
        let context = Context { now: self.context.now, ..view.context };
        let lists_again =
            view.bound.is_none() && !(view.plan.steps.is_empty() && matches!(view.plan.source, Source::Files(_)));
        Resolver {
            context,
            database: &view.database,
            view_depth,
            lists_again,
            tables: None,
            outer: None,
            invocation: None,
            ..*self
        }
        .plan(&view.plan)
    }

    /// What a view reads may have been replaced since, and it must keep its columns, in types that `fit` those they had.
    pub(super) fn as_defined(
        &self,
        name: &str,
        view: &View,
        Relation { plan, scope }: Relation,
        fit: impl Fn(&SparkType, &SparkType) -> bool,
    ) -> Result<Relation> {
        let column = |(place, expected): (usize, &StructField)| {
            let namesakes = view.columns[..place].iter().filter(|other| same(&other.name, &expected.name)).count();
            let found = scope.named(&expected.name).nth(namesakes);
            found.filter(|column| fit(&column.data_type, &expected.data_type)).cloned().ok_or_else(|| {
                let (view, column) = (quoted([name]), quoted([&expected.name]));
                let message =
                    format!("The column {column} of the view {view} is gone or has changed type. Re-create the view.");
                SparkError::analysis("INCOMPATIBLE_VIEW_SCHEMA_CHANGE", message)
            })
        };
        let columns = view.columns.iter().enumerate().map(column).collect::<Result<Vec<_>>>()?;
        Ok(Relation { plan, scope: Scope::new(columns, Vec::new()) })
    }
}
