//! The leaves of a plan, and how each is split between tasks.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::error::Result;
use datafusion::logical_expr::{EmptyRelation, TableScan, Values};
use ferro_engine::batch::{BATCH_ROWS, assemble, positional, select, types};
use ferro_engine::ipc::{self, Compression};
use ferro_engine::plan::{Dataset, FileRange, KeyFilter, Kind, Operator, Scan, Shape, Split};
use ferro_engine::source::{Contents, Table};
use itertools::Itertools;

use crate::arrange::checked_task_count;
use crate::estimate::table_rows;
use crate::fragment::Fragment;
use crate::key_filter::Pushed;
use crate::planner::Planner;

/// Row groups differ in cost, so files get a few tasks for each slot, which evens out when they end.
const SCAN_WAVES: u64 = 2;
const MIN_WAVE_BYTES: u64 = 8 << 20;

impl Planner<'_> {
    pub async fn scan(&self, scan: &TableScan, pushed: &[Pushed]) -> Result<Fragment> {
        let table = Table::of(scan)?;
        let columns = scan.projection.clone().unwrap_or_else(|| (0..table.schema.fields().len()).collect());
        let (schema, rows) = (positional(types(scan.projected_schema.as_arrow())), table_rows(&table));
        match &table.contents {
            Contents::Text(files) => {
                let label = format!("FileScan text {}", describe(files));
                Ok(Fragment::leaf(Kind::Text, schema, label, self.split_files(files)?, rows))
            }
            Contents::Parquet(set) => {
                let mut read = Scan::new(Shape(Arc::new(table.schema.project(&columns)?)));
                let filter = |pushed: &Pushed| {
                    let column = scan.projected_schema.maybe_index_of_column(&pushed.column)?;
                    Some(KeyFilter { column, shuffle: pushed.shuffle, key: pushed.key })
                };
                let strongest_first = pushed.iter().sorted_by(|a, b| a.share.total_cmp(&b.share));
                read.key_filters = strongest_first.filter_map(filter).collect();
                let used = pushed.iter().filter(|pushed| filter(pushed).is_some());
                let parents = used.map(|pushed| (pushed.shuffle, pushed.lease.clone())).collect();
                let label = scan_label(&read, &set.files, self.cluster.is_none());
                let splits = self.split_files(&set.files)?;
                Ok(Fragment { parents, ..Fragment::leaf(Kind::Scan(Box::new(read)), schema, label, splits, rows) })
            }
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
        let encoded: Vec<Arc<[u8]>> =
            slices.map(|slice| ipc::encode(&slice, Compression::None).map(|bytes| bytes[..].into())).try_collect()?;
        let tasks = self.tasks_for(encoded.iter().map(|bytes| bytes.len() as u64).sum(), self.limits.partition_bytes);
        let per_task = encoded.len().div_ceil(tasks as usize).max(1);
        let mut splits =
            encoded.into_iter().chunks(per_task).into_iter().map(|chunk| Split::Rows(chunk.collect())).collect_vec();
        if splits.is_empty() {
            splits.push(Split::Rows(Vec::new()));
        }
        let rows: usize = batches.iter().map(RecordBatch::num_rows).sum();
        Ok(Fragment::leaf(Kind::Rows, schema, format!("LocalTableScan of {rows}"), splits, rows as f64))
    }

    /// Lays the files end to end and cuts them into equal parts.
    fn split_files(&self, files: &[FileRange]) -> Result<Vec<Split>> {
        let total: u64 = files.iter().map(|file| file.size).sum();
        let per_wave = (total / self.slots as u64 / SCAN_WAVES + 1).max(MIN_WAVE_BYTES);
        let tasks = checked_task_count(self.tasks_for(total, per_wave.min(self.limits.file_bytes)) as usize)?;
        let share = total.div_ceil(tasks.into());
        let (mut splits, mut room) = (vec![Vec::new()], share);
        for file in files {
            let mut start = 0;
            while start < file.size {
                if room == 0 {
                    splits.push(Vec::new());
                    room = share;
                }
                let end = file.size.min(start + room);
                splits
                    .last_mut()
                    .into_iter()
                    .for_each(|split| split.push(FileRange { bytes: start..end, ..file.clone() }));
                (room, start) = (room - (end - start), end);
            }
        }
        Ok(splits.into_iter().map(Split::Files).collect())
    }
}

fn describe(files: &[FileRange]) -> String {
    match files {
        [] => "of no files".to_owned(),
        [file] => file.path.to_string(),
        [file, others @ ..] => format!("{} and {} more", file.path, others.len()),
    }
}

/// Only under `explain` is a shuffle's id the number of its stage.
fn scan_label(scan: &Scan, files: &[FileRange], explains: bool) -> String {
    let name = |column: usize| scan.columns.field(column).name();
    let columns = scan.output.iter().map(|&column| name(column)).join(", ");
    let mut label = format!("FileScan parquet {} [{columns}]", describe(files));
    for filter in &scan.key_filters {
        let stage = if explains { format!("stage {}", filter.shuffle) } else { "another stage".into() };
        label += &format!(", {} among the keys of {stage}", name(filter.column));
    }
    label
}
