//! A scan's predicates and key filters, and what has been learnt of how many rows each one keeps.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::array::{Array, BooleanArray, RecordBatch};
use arrow::compute::{filter_record_batch, prep_null_mask_filter};
use arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::ScalarValue;
use datafusion::common::cast::as_boolean_array;
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::logical_expr::Operator;
use datafusion::parquet::arrow::arrow_reader::{ArrowPredicate, ArrowPredicateFn};
use datafusion::physical_expr::expressions::{BinaryExpr, Column, lit};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExprRef, split_conjunction};
use futures::TryStreamExt;
use itertools::Itertools;

use super::columns::{FileColumns, Subset};
use super::pruning::Pruning;
use crate::batch::{column_name, positional, select};
use crate::key_set::KeySet;
use crate::plan::{Blocks, KeyFilter, Scan, renumber};
use crate::run::Task;

/// Skipping rows inside the decoder costs more than it saves unless the tests keep less than this share.
const SELECTIVE: f64 = 0.1;
/// A key filter that keeps more than this share is left to the join.
const USELESS: f64 = 0.8;

#[derive(Debug)]
pub(crate) struct RowTests {
    tests: Vec<Arc<RowTest>>,
    pub(super) pruning: Pruning,
    _key_sets: MemoryReservation,
}

#[derive(Debug)]
pub(super) struct RowTest {
    /// The scan's columns that the test reads, in ascending order.
    pub columns: Vec<usize>,
    schema: SchemaRef,
    check: Check,
    seen: AtomicU64,
    kept: AtomicU64,
}

#[derive(Debug)]
enum Check {
    /// Over the test's own columns.
    Predicate(PhysicalExprRef),
    Keys(KeySet),
}

impl RowTests {
    pub async fn new(scan: &Scan, task: &Task) -> Result<Self> {
        let reservation = MemoryConsumer::new("KeyFilter").register(task.context.memory_pool());
        let test = |columns: Vec<usize>, check| {
            let schema = positional(columns.iter().map(|&column| scan.columns.field(column).data_type().clone()));
            Arc::new(RowTest { columns, schema, check, seen: 0.into(), kept: 0.into() })
        };
        let (mut tests, mut bounds) = (Vec::new(), Vec::new());
        // Key filters cannot fail, so they may run first, and they are the cheapest.
        for &KeyFilter { column, shuffle, key } in &scan.key_filters {
            let keys =
                task.shuffles.read(shuffle, &Blocks::ALL, task.meter.clone()).map_ok(|batch| batch.column(key).clone());
            let keys = KeySet::new(&keys.try_collect::<Vec<_>>().await?)?;
            reservation.try_grow(keys.bytes())?;
            bounds.extend(key_bounds(column, &keys, scan.columns.field(column).data_type())?);
            tests.push(test(vec![column], Check::Keys(keys)));
        }
        for predicate in scan.predicates.bind(task.partition)? {
            bounds.extend(split_conjunction(&predicate).into_iter().cloned());
            let columns: Vec<_> = collect_columns(&predicate).iter().map(Column::index).sorted().collect();
            let predicate = renumber(predicate, &|column| columns.binary_search(&column).ok())?;
            tests.push(test(columns, Check::Predicate(predicate)));
        }
        Ok(Self { tests, pruning: Pruning::new(bounds, scan.predicates.input()), _key_sets: reservation })
    }

    /// The tests to run inside the decoder, and those to run after it. Order is kept throughout.
    pub(super) fn divide(&self, file: &FileColumns) -> (Vec<Arc<RowTest>>, Vec<Arc<RowTest>>) {
        let useful = |test: &&Arc<RowTest>| !(matches!(test.check, Check::Keys(_)) && test.share() > Some(USELESS));
        let mut early: Vec<_> = self.tests.iter().filter(useful).cloned().collect();
        let fits = |test: &&Arc<RowTest>| {
            !test.columns.is_empty() && test.columns.iter().all(|&column| file.position(column).is_some())
        };
        let shares = early.iter().take_while(fits).scan(1.0, |share, test| {
            *share *= test.share().unwrap_or(1.0);
            Some(*share)
        });
        let enough = shares.into_iter().position(|share| share < SELECTIVE).map_or(0, |last| last + 1);
        let late = early.split_off(enough);
        (early, late)
    }
}

impl RowTest {
    /// The share of rows that has passed so far.
    fn share(&self) -> Option<f64> {
        let seen = self.seen.load(Relaxed);
        (seen > 0).then(|| self.kept.load(Relaxed) as f64 / seen as f64)
    }

    /// `batch` has just the test's columns. The verdict has no nulls.
    fn run(&self, batch: &RecordBatch) -> Result<BooleanArray> {
        let verdict = match &self.check {
            Check::Predicate(predicate) => {
                as_boolean_array(&predicate.evaluate(batch)?.into_array(batch.num_rows())?)?.clone()
            }
            Check::Keys(keys) => keys.may_contain(batch.column(0))?,
        };
        let verdict = if verdict.null_count() > 0 { prep_null_mask_filter(&verdict) } else { verdict };
        self.seen.fetch_add(verdict.len() as u64, Relaxed);
        self.kept.fetch_add(verdict.true_count() as u64, Relaxed);
        Ok(verdict)
    }

    pub fn in_decoder(self: &Arc<Self>, file: &FileColumns) -> Box<dyn ArrowPredicate> {
        let (test, subset) = (self.clone(), file.subset(self.columns.iter().copied()));
        Box::new(ArrowPredicateFn::new(subset.mask.clone(), move |batch| Ok(test.run(&subset.conform(&batch)?)?)))
    }
}

/// Runs `tests` on a conformed batch, and returns the scan's `output` columns of the rows that pass.
pub(super) fn apply(
    tests: &[Arc<RowTest>],
    decoded: &Subset,
    mut batch: RecordBatch,
    output: &[usize],
    schema: &SchemaRef,
) -> Result<RecordBatch> {
    let verdict = |test: &RowTest, batch: &RecordBatch| {
        test.run(&select(&test.schema, batch, &decoded.positions(&test.columns))?)
    };
    let output = decoded.positions(output);
    let Some((last, earlier)) = tests.split_last() else { return select(schema, &batch, &output) };
    for test in earlier {
        batch = filter_record_batch(&batch, &verdict(test, &batch)?)?;
    }
    Ok(filter_record_batch(&select(schema, &batch, &output)?, &verdict(last, &batch)?)?)
}

fn key_bounds(column: usize, keys: &KeySet, data_type: &DataType) -> Result<[PhysicalExprRef; 2]> {
    let bound = |operator, value: i64| -> Result<PhysicalExprRef> {
        let value = lit(ScalarValue::from(value).cast_to(data_type)?);
        Ok(Arc::new(BinaryExpr::new(Arc::new(Column::new(&column_name(column), column)), operator, value)))
    };
    Ok([bound(Operator::GtEq, *keys.range.start())?, bound(Operator::LtEq, *keys.range.end())?])
}
