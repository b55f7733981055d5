//! Brings caches up to date with files that have changed.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::LogicalPlan;
use ferro_engine::source::{self, Cached, Contents, FileSet, Table};
use ferro_engine::storage::Location;
use ferro_functions::{Result, SparkError};
use itertools::Itertools;

use crate::cache::{Cache, Caches};
use crate::session::Session;

/// Copies cached plans with other listings in place of theirs. Checkpoints stay as they are.
struct Renewal<'a, F> {
    caches: &'a Caches,
    relisted: F,
    /// So that a cache which others read is still one cache.
    done: HashMap<*const Cached, Option<Contents>>,
}

impl Session {
    /// The caches that read `location`, or paths within it, are computed from a new listing when they are next used.
    pub(crate) async fn refresh_path(&self, location: &Location) -> Result<()> {
        self.forget_listings(location);
        let (caches, mut stale) = (self.caches.read().clone(), Vec::<Arc<FileSet>>::new());
        renew(&caches, |set| {
            let is_stale = set.roots.iter().any(|root| root.is_within(location));
            stale.extend((is_stale && !stale.iter().any(|known| Arc::ptr_eq(known, set))).then(|| set.clone()));
            Ok(None)
        });
        if stale.is_empty() {
            return Ok(());
        }
        let mut listings = Vec::new();
        for set in stale {
            let listing = source::reopen(&set, &self.conf()).await;
            self.listings.forget(&set);
            listings.push((set, listing));
        }
        let renewed = renew(&caches, |set| {
            let Some((_, listing)) = listings.iter().find(|(old, _)| Arc::ptr_eq(old, set)) else { return Ok(None) };
            let Contents::Files { set, .. } = listing.clone()?.contents else { return Ok(None) };
            Ok(Some(set))
        });
        let mut current = self.caches.write();
        for ((key, old), renewed) in caches.iter().zip(renewed) {
            let Some(renewed) = renewed.transpose() else { continue };
            if current.get(key).is_some_and(|cache| Arc::ptr_eq(cache, old)) {
                // One that cannot be listed is gone, and the next query that needs its files says why.
                match renewed {
                    Ok(rows) => {
                        Arc::make_mut(&mut current).insert(key.clone(), Arc::new(old.with_rows(Arc::new(rows))))
                    }
                    Err(_) => Arc::make_mut(&mut current).remove(key),
                };
                source::uncache(&old.rows);
            }
        }
        Ok(())
    }
}

/// For each cache, in the map's order: its new table, if `relisted` replaces any listing that it reads.
fn renew(
    caches: &Caches,
    relisted: impl FnMut(&Arc<FileSet>) -> Result<Option<Arc<FileSet>>>,
) -> Vec<Result<Option<Table>>> {
    let mut renewal = Renewal { caches, relisted, done: HashMap::new() };
    caches.values().map(|cache| table_of(cache).map_or(Ok(None), |table| renewal.table(table))).collect_vec()
}

fn table_of(cache: &Cache) -> Option<&Table> {
    cache.rows.downcast_ref()
}

impl<F: FnMut(&Arc<FileSet>) -> Result<Option<Arc<FileSet>>>> Renewal<'_, F> {
    fn table(&mut self, table: &Table) -> Result<Option<Table>> {
        let contents = match &table.contents {
            Contents::Files { set, facts } => {
                (self.relisted)(set)?.map(|set| Contents::Files { set, facts: facts.clone() })
            }
            Contents::Cached(cached) if !self.is_checkpoint(cached) => self.cached(cached)?,
            _ => None,
        };
        Ok(contents.map(|contents| Table { schema: table.schema.clone(), contents }))
    }

    fn cached(&mut self, cached: &Arc<Cached>) -> Result<Option<Contents>> {
        if let Some(known) = self.done.get(&Arc::as_ptr(cached)) {
            return Ok(known.clone());
        }
        let rescan = |node| {
            let LogicalPlan::TableScan(mut scan) = node else { return Ok(Transformed::no(node)) };
            let Some(table) = self.table(&Table::of(&scan)?)? else {
                return Ok(Transformed::no(LogicalPlan::TableScan(scan)));
            };
            scan.source = provider_as_source(Arc::new(table));
            Ok(Transformed::yes(LogicalPlan::TableScan(scan)))
        };
        let plan = cached.plan.clone().transform_up_with_subqueries(rescan).map_err(SparkError::from)?;
        let stored = cached.stored.lock().as_ref().map(|_| Arc::default());
        let contents =
            plan.transformed.then(|| Contents::Cached(Arc::new(Cached { plan: plan.data, stored: stored.into() })));
        self.done.insert(Arc::as_ptr(cached), contents.clone());
        Ok(contents)
    }

    /// It keeps rows, and is none of the session's caches.
    fn is_checkpoint(&self, cached: &Arc<Cached>) -> bool {
        let is_it = |table: &Table| matches!(&table.contents, Contents::Cached(other) if Arc::ptr_eq(other, cached));
        cached.stored.lock().is_some() && !self.caches.values().filter_map(|cache| table_of(cache)).any(is_it)
    }
}
