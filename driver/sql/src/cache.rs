//! Cached and checkpointed DataFrames and views.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use datafusion::catalog::TableProvider;
use ferro_engine::source;
use ferro_functions::{Context, Result, SparkType};
use spark_connect_proto as proto;

use crate::catalog::{Named, TableName};
use crate::connect::required;
use crate::error::{invalid_plan, table_not_found};
use crate::output::Query;
use crate::resolve::resolve;
use crate::session::Session;
use crate::tree::{Expr, Plan, Source, Step};
use crate::view::{Views, is_global, view_key};

/// `MEMORY_AND_DISK_DESER`, which is the default and what every level amounts to.
const DEFAULT_LEVEL: proto::StorageLevel =
    proto::StorageLevel { use_disk: true, use_memory: true, use_off_heap: false, deserialized: true, replication: 1 };
const NOT_STORED: proto::StorageLevel =
    proto::StorageLevel { use_disk: false, use_memory: false, deserialized: false, ..DEFAULT_LEVEL };

static LAST_CHECKPOINT: AtomicU64 = AtomicU64::new(0);

pub type Caches = HashMap<CacheKey, Arc<Cache>>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum CacheKey {
    /// A DataFrame, by its plan id.
    Frame(i64),
    /// A view that was defined in SQL, by its name in lower case.
    View(String),
    /// A table or a permanent view.
    Table(TableName),
}

#[derive(Clone)]
pub struct Cache {
    pub rows: Arc<dyn TableProvider>,
    level: proto::StorageLevel,
    types: Vec<SparkType>,
    plan: Plan,
    /// What the plan was resolved against.
    read: Views,
    context: Context,
}

impl Cache {
    pub fn with_rows(&self, rows: Arc<dyn TableProvider>) -> Self {
        Self { rows, ..self.clone() }
    }

    /// Whether these are the rows that the plan gives under `views` and `context`.
    pub fn stands_for<'a>(&self, types: impl Iterator<Item = &'a SparkType>, views: &Views, context: &Context) -> bool {
        types.eq(&self.types) && self.read.is_part_of(views) && Context { now: context.now, ..self.context } == *context
    }
}

impl CacheKey {
    /// A view of a DataFrame is cached as that DataFrame, so that either way of asking finds it.
    pub fn of_view(name: &str, views: &Views) -> Option<Self> {
        let view = views.get(name)?;
        let frame = view.plan.frame_id().filter(|_| view.bound.is_some() && !is_global(name));
        Some(frame.map_or_else(|| Self::View(name.to_lowercase()), Self::Frame))
    }

    fn of(plan: &Plan, views: &Views) -> Result<Self> {
        match whole_table(plan) {
            Some(parts) => match views.find(parts, views.database())? {
                Some(Named::Stored(entry)) => Ok(Self::Table(entry.heading().name.clone())),
                _ => view_key(parts).and_then(|key| Self::of_view(&key, views)).ok_or_else(|| table_not_found(parts)),
            },
            None => plan.frame_id().map(Self::Frame).ok_or_else(|| invalid_plan("a cached relation has no plan id")),
        }
    }
}

/// The name in `spark.table(name)`.
fn whole_table(plan: &Plan) -> Option<&[String]> {
    match (&plan.source, plan.steps.as_slice()) {
        (Source::Table(name, _), [] | [Step::Frame(_)]) => Some(name),
        _ => None,
    }
}

/// A query with no rows or columns, which reads all of `plan` to find that out.
fn read_through(plan: Plan) -> Plan {
    plan.then(Step::Select(vec![Expr::call("count", [Expr::int(1)]).alias("rows")]))
        .then(Step::Filter(Expr::call("<", [Expr::column(vec!["rows".to_owned()]), Expr::long(0)])))
        .then(Step::Select(Vec::new()))
}

impl Session {
    /// Later queries that contain this DataFrame read its stored rows. The first of them computes them.
    pub async fn persist(&self, relation: &proto::Relation, level: Option<proto::StorageLevel>) -> Result<()> {
        self.cache(&self.convert(relation).await?, level)
    }

    pub async fn unpersist(&self, relation: &proto::Relation) -> Result<()> {
        self.uncache(&self.convert(relation).await?)
    }

    pub async fn storage_level(&self, relation: &proto::Relation) -> Result<proto::StorageLevel> {
        Ok(self.cached_level(&self.convert(relation).await?)?.unwrap_or(NOT_STORED))
    }

    /// Returns the id of a `CachedRemoteRelation` and, if the command is eager, a query that computes it.
    pub async fn checkpoint(&self, command: &proto::CheckpointCommand) -> Result<(String, Option<Query>)> {
        let Query { plan, columns, .. } =
            self.query(&self.convert(required(&command.relation, "a relation")?).await?)?;
        let rows = Source::Local { provider: source::cached(plan), columns };
        let eager = command.eager.then(|| self.query(&read_through(rows.clone().into()))).transpose()?;
        let id = format!("checkpoint-{}", LAST_CHECKPOINT.fetch_add(1, Ordering::Relaxed));
        self.known.write().checkpoints.insert(id.clone(), rows);
        Ok((id, eager))
    }

    pub fn remove_cached_relation(&self, id: &str) {
        self.known.write().checkpoints.remove(id);
    }

    /// Caches a view, and returns the query that computes its rows.
    pub(crate) fn cache_table(&self, name: Vec<String>, level: Option<proto::StorageLevel>) -> Result<Query> {
        let table = Plan::from(Source::Table(name, None));
        self.cache(&table, level)?;
        self.query(&read_through(table))
    }

    pub(crate) fn cached_level(&self, plan: &Plan) -> Result<Option<proto::StorageLevel>> {
        Ok(self.level_of(&CacheKey::of(plan, &self.views.read())?))
    }

    pub(crate) fn level_of(&self, key: &CacheKey) -> Option<proto::StorageLevel> {
        self.caches.read().get(key).map(|cache| cache.level)
    }

    /// Plans again the caches that read a table which has changed. One that no longer resolves is gone.
    pub(crate) fn renew_caches(&self) {
        let caches = self.caches.read().clone();
        for (key, cache) in caches.iter().filter(|(_, cache)| cache.read.is_outdated()) {
            self.forget_cache(key);
            let _ = self.keep(key.clone(), &cache.plan, &cache.read, cache.context, Some(cache.level));
        }
    }

    fn cache(&self, plan: &Plan, level: Option<proto::StorageLevel>) -> Result<()> {
        let views = self.views.read().clone();
        let key = CacheKey::of(plan, &views)?;
        // A view's rows are those of its own plan, under its own names and settings.
        let view = whole_table(plan).and_then(|name| views.get(&view_key(name)?));
        let now = self.context()?;
        let (plan, views, context) = match (&view, &key) {
            (Some(view), CacheKey::Frame(_)) => {
                (&view.plan, view.bound.as_ref().unwrap_or(&views), Context { now: now.now, ..view.context })
            }
            _ => (plan, &*views, now),
        };
        self.keep(key, plan, views, context, level)
    }

    fn keep(
        &self,
        key: CacheKey,
        plan: &Plan,
        views: &Views,
        context: Context,
        level: Option<proto::StorageLevel>,
    ) -> Result<()> {
        let caches = self.caches.read().clone();
        let (Query { plan: resolved, columns, .. }, read) = resolve(plan, views, &caches, context)?;
        let types = columns.into_iter().map(|column| column.data_type).collect::<Vec<_>>();
        if caches.get(&key).is_some_and(|cache| cache.stands_for(types.iter(), views, &context)) {
            return Ok(());
        }
        let (rows, level) = (source::cached(resolved), level.unwrap_or(DEFAULT_LEVEL));
        let cache = Cache { rows, level, types, plan: plan.clone(), read, context };
        release(Arc::make_mut(&mut self.caches.write()).insert(key, Arc::new(cache)));
        Ok(())
    }

    pub(crate) fn uncache(&self, plan: &Plan) -> Result<()> {
        let key = CacheKey::of(plan, &self.views.read())?;
        self.forget_cache(&key);
        Ok(())
    }

    pub(crate) fn forget_cache(&self, key: &CacheKey) {
        release(Arc::make_mut(&mut self.caches.write()).remove(key));
    }

    pub(crate) fn clear_caches(&self) {
        let caches = std::mem::take(&mut *self.caches.write());
        release(caches.values().cloned());
    }
}

/// The plans of other caches may still hold these providers, so dropping them would not free their blocks.
fn release(caches: impl IntoIterator<Item = Arc<Cache>>) {
    caches.into_iter().for_each(|cache| source::uncache(&cache.rows));
}
