//! The tables that queries start from.

mod files;
mod listing;

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::internal_err;
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, TableScan, TableType};
use datafusion::physical_plan::ExecutionPlan;

pub use files::{FileSet, Files};

#[derive(Clone, Debug)]
pub struct Table {
    pub schema: SchemaRef,
    pub contents: Contents,
}

#[derive(Clone, Debug)]
pub enum Contents {
    Files(Arc<FileSet>),
    Range { start: i64, step: i64, count: u64, partitions: Option<usize> },
    Rows(Arc<[RecordBatch]>),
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

impl Table {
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
