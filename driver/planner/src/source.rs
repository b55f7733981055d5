//! The leaves of a plan, and how each is split between tasks.

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::error::Result;
use datafusion::logical_expr::{EmptyRelation, TableScan, Values};
use ferro_engine::batch::{BATCH_ROWS, assemble, positional, select, types};
use ferro_engine::ipc::{self, Compression};
use ferro_engine::plan::{Blob, Dataset, Kind, Operator, Split};
use ferro_engine::source::{Contents, Table};
use itertools::Itertools;

use crate::arrange::checked_task_count;
use crate::estimate::table_rows;
use crate::fragment::Fragment;
use crate::key_filter::Pushed;
use crate::planner::Planner;

impl Planner<'_> {
    pub async fn scan(&self, scan: &TableScan, pushed: &[Pushed]) -> Result<Fragment> {
        let table = Table::of(scan)?;
        let columns = scan.projection.clone().unwrap_or_else(|| (0..table.schema.fields().len()).collect());
        let (schema, rows) = (positional(types(scan.projected_schema.as_arrow())), table_rows(&table));
        match &table.contents {
            Contents::Files { set, facts } => self.scan_files(scan, set, facts, pushed),
            &Contents::Range { start, step, count, partitions } => {
                let tasks = u128::from(checked_task_count(partitions.unwrap_or(self.slots))?);
                let first = |task: u128| (u128::from(count) * task / tasks) as u64;
                let split = |task| {
                    let start = start.wrapping_add((first(task) as i64).wrapping_mul(step));
                    Split::Range { start, step, count: first(task + 1) - first(task) }
                };
                let label = format!("Range of {count} from {start} by {step}");
                Ok(Fragment::leaf(Kind::Range, schema, label, (0..tasks).map(split).collect(), rows))
            }
            Contents::Computed(dataset) => {
                let Dataset { root, mut splits, parents } = Dataset::clone(dataset);
                // An RDD may have no partitions, but a fragment always has a task.
                let root = if splits.is_empty() { Operator::new(Kind::Rows, Vec::new(), &root.schema) } else { root };
                splits.extend(splits.is_empty().then_some(Split::Rows(Vec::new())));
                let root = Operator { label: "Scan RDD".into(), ..root };
                let rdd = Fragment { root, parents, ..Fragment::leaf(Kind::Rows, schema, String::new(), splits, rows) };
                self.past_any_barrier(rdd).await?.select(&columns)
            }
            Contents::Cached(cached) => self.cached(cached).await?.select(&columns),
            Contents::Rows(batches) => {
                let batches: Vec<_> = batches.iter().map(|batch| select(&schema, batch, &columns)).try_collect()?;
                self.rows(schema, &batches)
            }
        }
    }

    pub fn values(&self, values: &Values) -> Result<Fragment> {
        let schema = positional(types(values.schema.as_arrow()));
        let mut columns = vec![Vec::new(); schema.fields().len()];
        for row in &values.values {
            let cells = self.compile(row, &DFSchema::empty())?.constants()?;
            columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
        }
        let columns: Vec<ArrayRef> = columns.into_iter().map(ScalarValue::iter_to_array).try_collect()?;
        self.rows(schema.clone(), &[assemble(&schema, columns, values.values.len())?])
    }

    pub fn empty(&self, empty: &EmptyRelation) -> Result<Fragment> {
        let (schema, rows) = (positional(types(empty.schema.as_arrow())), usize::from(empty.produce_one_row));
        let nulls = types(&schema).map(|data_type| arrow::array::new_null_array(&data_type, rows)).collect();
        self.rows(schema.clone(), &[assemble(&schema, nulls, rows)?])
    }

    /// Rows that travel with the tasks.
    fn rows(&self, schema: SchemaRef, batches: &[RecordBatch]) -> Result<Fragment> {
        let slices = batches.iter().flat_map(|batch| {
            let slice = |start: usize| batch.slice(start, BATCH_ROWS.min(batch.num_rows() - start));
            (0..batch.num_rows()).step_by(BATCH_ROWS).map(slice)
        });
        let encoded: Vec<_> = slices.map(|slice| ipc::encode(&slice, Compression::None).map(Blob)).try_collect()?;
        let tasks =
            self.tasks_for(encoded.iter().map(|stream| stream.0.len() as u64).sum(), self.limits.partition_bytes);
        let per_task = encoded.len().div_ceil(tasks as usize).max(1);
        let mut splits =
            encoded.into_iter().chunks(per_task).into_iter().map(|chunk| Split::Rows(chunk.collect())).collect_vec();
        if splits.is_empty() {
            splits.push(Split::Rows(Vec::new()));
        }
        let rows: usize = batches.iter().map(RecordBatch::num_rows).sum();
        Ok(Fragment::leaf(Kind::Rows, schema, format!("LocalTableScan of {rows}"), splits, rows as f64))
    }
}
