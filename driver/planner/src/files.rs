//! Scans of files, and the partitions that a filter lets them skip.

use std::sync::Arc;

use arrow::array::{Array, AsArray, new_null_array};
use datafusion::common::{Column, DFSchema};
use datafusion::error::Result;
use datafusion::logical_expr::utils::{conjunction, split_conjunction};
use datafusion::logical_expr::{BinaryExpr, Expr, Operator, TableScan};
use ferro_engine::batch::{assemble, positional, types};
use ferro_engine::plan::{Fact, FileRange, KeyFilter, Kind, Origin, Scan, Shape, Split};
use ferro_engine::source::{FileSet, Format, Load, Reading, Table};
use ferro_functions::SparkError;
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
    pub fn scan_files(&self, scan: &TableScan, set: &FileSet, facts: &[Fact], pushed: &[Pushed]) -> Result<Fragment> {
        let table = Table::of(scan)?;
        let columns = scan.projection.clone().unwrap_or_else(|| (0..table.schema.fields().len()).collect());
        let origins = set.origins.iter().copied().chain(facts.iter().copied().map(Origin::Fact)).collect_vec();
        let origins = columns.iter().map(|&column| origins[column]).collect_vec();
        require_parsed_column(&set.reading, &origins)?;
        let mut read = Scan::new(Shape(Arc::new(table.schema.project(&columns)?)), origins, set.reading.clone());
        let filter = |pushed: &Pushed| {
            let column = scan.projected_schema.maybe_index_of_column(&pushed.column)?;
            Some(KeyFilter { column, shuffle: pushed.shuffle, key: pushed.key })
        };
        let strongest_first = pushed.iter().sorted_by(|a, b| a.share.total_cmp(&b.share));
        read.key_filters = strongest_first.filter_map(filter).collect();
        let used = pushed.iter().filter(|pushed| filter(pushed).is_some());
        let parents = used.map(|pushed| (pushed.shuffle, pushed.lease.clone())).collect();
        let label = scan_label(&read, &set.files, self.cluster.is_none());
        let (schema, splits) = (positional(types(&read.columns)), self.split_files(&set.files, &set.reading)?);
        Ok(Fragment {
            parents,
            ..Fragment::leaf(Kind::Scan(Box::new(read)), schema, label, splits, table_rows(&table))
        })
    }

    fn split_files(&self, files: &[FileRange], reading: &Reading) -> Result<Vec<Split>> {
        let load = Load::new(files, self.limits.file_bytes);
        let per_wave = (load.bytes() / self.slots as u64 / SCAN_WAVES + 1).max(MIN_WAVE_BYTES);
        let tasks = checked_task_count(self.tasks_for(load.bytes(), per_wave.min(self.limits.file_bytes)) as usize)?;
        Ok(load.cut(tasks.into(), reading)?.into_iter().map(Split::Files).collect())
    }

    /// If `input` is a scan, drops the partitions that `predicate` rules out. Gives what is left to test in the rows.
    pub fn prune(&self, input: &mut Fragment, predicate: &Expr) -> Result<Option<Expr>> {
        let Kind::Scan(scan) = &input.root.kind else { return Ok(Some(predicate.clone())) };
        let is_partition = |column: &Column| {
            let position = input.schema.maybe_index_of_column(column);
            position.is_some_and(|position| matches!(scan.origins[scan.output[position]], Origin::Partition(_)))
        };
        let decides = |test: &Expr| {
            test.any_column_refs() && !test.is_volatile() && test.column_refs().into_iter().all(is_partition)
        };
        // A test that fails for some partition is left to the rows, where another may guard it.
        let verdicts = implied(predicate, &decides).and_then(|test| self.verdicts(scan, &test, &input.schema).ok());
        let Some(verdicts) = verdicts else { return Ok(Some(predicate.clone())) };
        let rest = conjunction(split_conjunction(predicate).into_iter().filter(|test| !decides(test)).cloned());
        let ranges =
            input.splits.iter().flat_map(|split| if let Split::Files(files) = split { &files[..] } else { &[] });
        let files = ranges.filter(|range| range.bytes.start == 0).collect_vec();
        let kept = files.iter().filter(|file| verdicts[file.folder]).map(|&file| file.clone()).collect_vec();
        let (bytes, kept_bytes) = (files.iter().map(|file| file.size).sum::<u64>(), kept.iter().map(|file| file.size));
        input.rows *= kept_bytes.sum::<u64>() as f64 / bytes.max(1) as f64;
        input.root.label += &format!(", {} of {} files by their partitions", kept.len(), files.len());
        input.splits = self.split_files(&kept, &scan.reading)?;
        Ok(rest)
    }

    /// For each folder, whether it passes a test that reads only partition columns.
    fn verdicts(&self, scan: &Scan, test: &Expr, names: &DFSchema) -> Result<Vec<bool>> {
        let (test, partitions) = (self.compile(std::slice::from_ref(test), names)?, &scan.reading.partitions);
        let columns = scan.output.iter().map(|&column| match scan.origins[column] {
            Origin::Partition(partition) => partitions.column(partition).clone(),
            _ => new_null_array(scan.columns.field(column).data_type(), partitions.num_rows()),
        });
        let verdicts = test.over(&assemble(test.input(), columns.collect(), partitions.num_rows())?)?;
        let verdicts = verdicts.first().and_then(|verdicts| verdicts.as_boolean_opt());
        let verdicts = verdicts.ok_or_else(|| SparkError::internal("a filter is not a condition"))?;
        Ok((0..verdicts.len()).map(|folder| verdicts.is_valid(folder) && verdicts.value(folder)).collect())
    }
}

/// A test that every row which passes `test` passes too, made of the parts that are `usable`.
#[recursive::recursive]
fn implied(test: &Expr, usable: &dyn Fn(&Expr) -> bool) -> Option<Expr> {
    match test {
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::And, right }) => {
            conjunction([left, right].into_iter().filter_map(|side| implied(side, usable)))
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
            Some(implied(left, usable)?.or(implied(right, usable)?))
        }
        Expr::Alias(alias) => implied(&alias.expr, usable),
        _ => usable(test).then(|| test.clone()),
    }
}

/// Whether a record is malformed depends on the columns that are parsed, so Spark refuses to tell without any.
fn require_parsed_column(reading: &Reading, origins: &[Origin]) -> Result<()> {
    let data =
        origins.iter().filter_map(|origin| if let &Origin::Data(at) = origin { reading.data.get(at) } else { None });
    let name = reading.options.corrupt_column();
    if matches!(reading.format, Format::Csv | Format::Json)
        && !reading.is_survey()
        && data.map(|column| &column.name).eq([name])
    {
        let message = format!(
            "A query on CSV or JSON files cannot read only their column `{name}`. Read another one too, or cache the \
             DataFrame first. If it is the only column, the files hold no sound record: JSON that spans lines needs the \
             option multiLine."
        );
        return Err(SparkError::analysis("UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN", message).into());
    }
    Ok(())
}

/// Only under `explain` is a shuffle's id the number of its stage.
fn scan_label(scan: &Scan, files: &[FileRange], explains: bool) -> String {
    let name = |column: usize| scan.columns.field(column).name();
    let columns = scan.output.iter().map(|&column| name(column)).join(", ");
    let files = match files {
        [] => "of no files".to_owned(),
        [file] => file.path.to_string(),
        [file, others @ ..] => format!("{} and {} more", file.path, others.len()),
    };
    let mut label = format!("FileScan {} {files} [{columns}]", scan.reading.format.name());
    for filter in &scan.key_filters {
        let stage = if explains { format!("stage {}", filter.shuffle) } else { "another stage".into() };
        label += &format!(", {} among the keys of {stage}", name(filter.column));
    }
    label
}
