//! A scan's predicates and key filters, and what has been learnt of how many rows each one keeps.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch, UInt32Array};
use arrow::compute::{FilterBuilder, prep_null_mask_filter};
use arrow::datatypes::{DataType, SchemaRef, UInt32Type};
use datafusion::common::ScalarValue;
use datafusion::common::cast::as_boolean_array;
use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::logical_expr::Operator;

use datafusion::physical_expr::expressions::{BinaryExpr, Column, lit};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExprRef, conjunction, split_conjunction};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use futures::TryStreamExt;
use itertools::Itertools;

use super::FileColumns;
use crate::batch::{BATCH_ROWS, assemble, column_name, positional};
use crate::key_set::KeySet;
use crate::parquet::Pruning;
use crate::plan::{Blocks, KeyFilter, Scan, renumber};
use crate::run::Task;

/// A key filter that keeps more than this share is left to the join.
const USELESS: f64 = 0.8;
/// But not before it has seen this many rows, and it goes on seeing one batch in so many, since data may be sorted.
const FEWEST_SEEN: u64 = 100_000;
const RETRIED_EVERY: usize = 16;

#[derive(Debug)]
pub(crate) struct RowTests {
    tests: Vec<RowTest>,
    pub pruning: Pruning,
    _key_sets: MemoryReservation,
}

#[derive(Debug)]
struct RowTest {
    /// The scan's columns that the test reads, in ascending order.
    columns: Vec<usize>,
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
            RowTest { columns, schema, check, seen: 0.into(), kept: 0.into() }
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
        let predicates = scan.predicates.bind(task.partition)?;
        let parts = predicates.iter().flat_map(split_conjunction).cloned().collect_vec();
        let columns_of =
            |part: &PhysicalExprRef| collect_columns(part).iter().map(Column::index).sorted().collect_vec();
        // A part sees only the rows that passed those before it, unless they read the same columns.
        for predicate in &predicates {
            for (columns, parts) in &split_conjunction(predicate).into_iter().cloned().chunk_by(columns_of) {
                let predicate = renumber(conjunction(parts), &|column| columns.binary_search(&column).ok())?;
                tests.push(test(columns, Check::Predicate(predicate)));
            }
        }
        bounds.extend(parts);
        Ok(Self { tests, pruning: Pruning::new(bounds, scan.predicates.input()), _key_sets: reservation })
    }

    /// The scan's `output` columns, of those `rows` of one batch that pass. `read` gives a column's values for some of
    /// them. It is called once at most for each column, when the rows that are left need it.
    pub(crate) fn select(
        &self,
        mut rows: Vec<u32>,
        output: &[usize],
        schema: &SchemaRef,
        mut read: impl FnMut(usize, &[u32]) -> Result<ArrayRef>,
    ) -> Result<RecordBatch> {
        let mut known: HashMap<usize, ArrayRef> = HashMap::new();
        let mut batch = |known: &mut HashMap<_, ArrayRef>, columns: &[usize], schema: &SchemaRef, rows: &[u32]| {
            let column = |&column: &usize| match known.entry(column) {
                Entry::Occupied(values) => Ok(values.get().clone()),
                Entry::Vacant(place) => Ok(place.insert(read(column, rows)?).clone()),
            };
            assemble(schema, columns.iter().map(column).collect::<Result<_>>()?, rows.len())
        };
        let retries = rows.first().is_some_and(|&first| (first as usize / BATCH_ROWS).is_multiple_of(RETRIED_EVERY));
        for (place, test) in self.tests.iter().enumerate().filter(|(_, test)| retries || !test.is_useless()) {
            let verdict = test.run(&batch(&mut known, &test.columns, &test.schema, &rows)?)?;
            let passing = FilterBuilder::new(&verdict).optimize().build();
            if passing.count() == 0 {
                return Ok(RecordBatch::new_empty(schema.clone()));
            }
            if passing.count() < rows.len() {
                let later = &self.tests[place + 1..];
                known.retain(|column, _| {
                    output.contains(column) || later.iter().any(|test| test.columns.contains(column))
                });
                for values in known.values_mut() {
                    *values = passing.filter(values)?;
                }
                rows = passing.filter(&UInt32Array::from(rows))?.as_primitive::<UInt32Type>().values().to_vec();
            }
        }
        batch(&mut known, output, schema, &rows)
    }

    /// Whether a test of values that are the same for a whole file, such as its partition's, drops all of its rows.
    pub(super) fn rule_out(&self, file: &FileColumns) -> bool {
        let is_constant = |test: &&RowTest| {
            !test.columns.is_empty()
                && test.columns.iter().all(|&column| file.is_constant(column))
                && !matches!(&test.check, Check::Predicate(predicate) if is_volatile(predicate))
        };
        let verdict = |test: &RowTest| {
            let values = test.columns.iter().map(|&column| file.conform(column, None, &[0], 0)).try_collect()?;
            test.verdict(&assemble(&test.schema, values, 1)?)
        };
        self.tests.iter().filter(is_constant).any(|test| verdict(test).is_ok_and(|verdict| verdict.true_count() == 0))
    }

    /// The scan's columns that the tests read.
    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        self.tests.iter().flat_map(|test| &test.columns).copied()
    }
}

impl RowTest {
    fn is_useless(&self) -> bool {
        let (seen, kept) = (self.seen.load(Relaxed), self.kept.load(Relaxed));
        matches!(self.check, Check::Keys(_)) && seen >= FEWEST_SEEN && kept as f64 > seen as f64 * USELESS
    }

    /// `batch` has just the test's columns. The verdict has no nulls.
    fn verdict(&self, batch: &RecordBatch) -> Result<BooleanArray> {
        let verdict = match &self.check {
            Check::Predicate(predicate) => {
                as_boolean_array(&predicate.evaluate(batch)?.into_array(batch.num_rows())?)?.clone()
            }
            Check::Keys(keys) => keys.may_contain(batch.column(0))?,
        };
        Ok(if verdict.null_count() > 0 { prep_null_mask_filter(&verdict) } else { verdict })
    }

    fn run(&self, batch: &RecordBatch) -> Result<BooleanArray> {
        let verdict = self.verdict(batch)?;
        self.seen.fetch_add(verdict.len() as u64, Relaxed);
        self.kept.fetch_add(verdict.true_count() as u64, Relaxed);
        Ok(verdict)
    }
}

fn key_bounds(column: usize, keys: &KeySet, data_type: &DataType) -> Result<[PhysicalExprRef; 2]> {
    let bound = |operator, value: i64| -> Result<PhysicalExprRef> {
        let value = lit(ScalarValue::from(value).cast_to(data_type)?);
        Ok(Arc::new(BinaryExpr::new(Arc::new(Column::new(&column_name(column), column)), operator, value)))
    };
    Ok([bound(Operator::GtEq, *keys.range.start())?, bound(Operator::LtEq, *keys.range.end())?])
}
