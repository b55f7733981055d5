//! The tables that queries start from.

mod backfill;
mod cut;
mod files;
mod format;
mod inference;
mod listing;
mod partitions;
mod request;

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::internal_err;
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, TableScan, TableType};
use datafusion::physical_plan::ExecutionPlan;

use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::batch::{positional, types};
use crate::plan::{Dataset, Fact, Lease};
pub use backfill::Backfill;
pub use cut::Load;
pub use files::{FileSet, open, reopen};
pub use format::{Format, Reading};
pub use inference::Analyst;
pub use partitions::Partitions;
pub use request::Read;

#[derive(Clone, Debug)]
pub struct Table {
    pub schema: SchemaRef,
    pub contents: Contents,
}

#[derive(Clone, Debug)]
pub enum Contents {
    /// The columns of the set, and then one for each fact.
    Files {
        set: Arc<FileSet>,
        facts: Vec<Fact>,
    },
    Range {
        start: i64,
        step: i64,
        count: u64,
        partitions: Option<usize>,
    },
    Rows(Arc<[RecordBatch]>),
    /// An RDD.
    Computed(Arc<Dataset>),
    Cached(Arc<Cached>),
}

#[derive(Debug)]
pub struct Cached {
    pub plan: LogicalPlan,
    /// The planner's record of where the rows are, once a query has needed them. Gone after [`uncache`].
    pub stored: Mutex<Option<Arc<OnceCell<Lease>>>>,
}

/// `start`, `start + step` and so on, up to but without `end`.
pub fn range(start: i64, end: i64, step: i64, partitions: Option<usize>) -> Arc<dyn TableProvider> {
    let ascending = step > 0 && start < end;
    let count =
        if ascending || (step < 0 && start > end) { start.abs_diff(end).div_ceil(step.unsigned_abs()) } else { 0 };
    let schema = Arc::new(Schema::new(vec![Field::new("id", DataType::Int64, false)]));
    Arc::new(Table { schema, contents: Contents::Range { start, step, count, partitions } })
}

/// Rows that the driver holds.
pub fn local(schema: SchemaRef, batches: Vec<RecordBatch>) -> Arc<dyn TableProvider> {
    Arc::new(Table { schema, contents: Contents::Rows(batches.into()) })
}

pub fn computed(dataset: Dataset) -> Arc<dyn TableProvider> {
    Arc::new(Table { schema: dataset.root.schema.0.clone(), contents: Contents::Computed(Arc::new(dataset)) })
}

/// `plan`'s rows, computed by the first query that reads them and kept on the executors until the table is dropped.
pub fn cached(plan: LogicalPlan) -> Arc<dyn TableProvider> {
    let schema = positional(types(plan.schema().as_arrow()));
    Arc::new(Table {
        schema,
        contents: Contents::Cached(Arc::new(Cached { plan, stored: Mutex::new(Some(Arc::default())) })),
    })
}

/// Frees a [`cached`] table's rows. Later queries run its plan.
pub fn uncache(table: &Arc<dyn TableProvider>) {
    if let Some(Table { contents: Contents::Cached(cached), .. }) = table.downcast_ref() {
        drop(cached.stored.lock().take());
    }
}

impl Table {
    /// Whether reading it again runs no code of the user's, and so gives the same rows.
    pub fn is_repeatable(&self) -> bool {
        !matches!(self.contents, Contents::Computed(_) | Contents::Cached(_))
    }

    pub fn files(&self) -> Option<&FileSet> {
        if let Contents::Files { set, .. } = &self.contents { Some(set) } else { None }
    }

    /// Files with one more column. Another table stays as it is.
    pub fn with_fact(mut self, fact: Fact) -> Self {
        if let Contents::Files { facts, .. } = &mut self.contents {
            let field = Arc::new(Field::new(format!("{fact:?}#{}", facts.len()), fact.data_type().to_arrow(), true));
            self.schema = Arc::new(Schema::new([&self.schema.fields()[..], &[field]].concat()));
            facts.push(fact);
        }
        self
    }

    pub fn of(scan: &TableScan) -> Result<Self> {
        match source_as_provider(&scan.source)?.downcast_ref::<Self>() {
            Some(table) => Ok(table.clone()),
            None => internal_err!("{} is not one of Ferro's tables", scan.table_name),
        }
    }
}

#[async_trait]
impl TableProvider for Table {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        _: &dyn Session,
        _: Option<&[usize]>,
        _: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        internal_err!("tables are read by tasks, never through DataFusion's planner")
    }
}
