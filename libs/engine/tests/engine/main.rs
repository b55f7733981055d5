//! Properties of shuffle partitioning and of batches as bytes, on seeded random rows.
#![allow(clippy::unwrap_used)]

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, ListBuilder, RecordBatch, StringViewArray, StringViewBuilder};
use arrow::datatypes::{DataType, Int64Type};
use ferro_engine::batch::{assemble, positional};
use ferro_engine::ipc::{self, Compression};
use ferro_engine::plan::{Direction, Expressions, Partitioning, SortOrder, decode, encode};
use ferro_engine::shuffle::Partitioner;
use itertools::Itertools;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

/// A number and a string, either of which may be null.
type Row = (Option<i64>, Option<String>);

fn batch(columns: Vec<ArrayRef>) -> RecordBatch {
    let rows = columns[0].len();
    assemble(&positional(columns.iter().map(|column| column.data_type().clone())), columns, rows).unwrap()
}

fn to_batch(rows: &[Row]) -> RecordBatch {
    let numbers: Int64Array = rows.iter().map(|row| row.0).collect();
    let strings: StringViewArray = rows.iter().map(|row| row.1.as_deref()).collect();
    batch(vec![Arc::new(numbers), Arc::new(strings)])
}

fn to_rows(batch: &RecordBatch) -> Vec<Row> {
    let strings = batch.column(1).as_string_view().iter().map(|text| text.map(str::to_owned));
    batch.column(0).as_primitive::<Int64Type>().iter().zip(strings).collect()
}

fn random_rows(rng: &mut StdRng) -> Vec<Row> {
    let (count, longest) = (rng.random_range(0..6000), rng.random_range(1..30));
    let mut row = |_| {
        let text = "x".repeat(rng.random_range(0..longest));
        (rng.random_bool(0.9).then(|| rng.random_range(-20..20)), rng.random_bool(0.9).then_some(text))
    };
    (0..count).map(&mut row).collect()
}

/// Each partition's rows, after the plan has been through the codec. Checks the sizes on the way.
fn partition(partitioning: &Partitioning, task: u32, rows: &[Row], batch_rows: usize) -> HashMap<u32, Vec<Row>> {
    let mut partitioner = Partitioner::new(&decode(&encode(partitioning).unwrap()).unwrap(), task).unwrap();
    let mut runs = rows.chunks(batch_rows).filter_map(|rows| partitioner.push(to_batch(rows)).unwrap()).collect_vec();
    runs.extend(partitioner.flush().unwrap());
    let mut blocks: HashMap<u32, Vec<Row>> = HashMap::new();
    for run in runs {
        for (partition, rows, _) in run.sizes() {
            let block = to_rows(&run.slice(&(partition..partition + 1)).unwrap().batch);
            assert_eq!(block.len() as u64, rows);
            blocks.entry(partition).or_default().extend(block);
        }
    }
    assert_eq!(blocks.values().flatten().counts(), rows.iter().counts(), "rows were lost or doubled");
    blocks
}

fn keys(columns: usize) -> Expressions {
    Expressions::columns(&positional([DataType::Int64, DataType::Utf8View]), 0..columns)
}

#[test]
fn equal_keys_get_the_same_partition_in_every_task_and_batch() {
    let hash = Partitioning::Hash { keys: keys(2), partitions: 13 };
    let (mut rng, mut homes) = (StdRng::seed_from_u64(1), HashMap::new());
    for task in 0..12 {
        for (partition, rows) in partition(&hash, task, &random_rows(&mut rng), rng.random_range(1..900)) {
            rows.into_iter().for_each(|row| assert_eq!(*homes.entry(row).or_insert(partition), partition));
        }
    }
    assert_eq!(homes.values().unique().count(), 13);
}

#[test]
fn round_robin_deals_even_shares_however_rows_are_batched() {
    let mut rng = StdRng::seed_from_u64(2);
    for task in 0..8 {
        let (rows, deal) = (random_rows(&mut rng), Partitioning::RoundRobin { partitions: 3 });
        let blocks = partition(&deal, task, &rows, 700);
        assert!(blocks.values().all(|block| block.len().abs_diff(rows.len() / 3) <= 1));
        assert_eq!(blocks, partition(&deal, task, &rows, 31));
    }
}

#[test]
fn a_row_goes_to_the_first_range_whose_bound_it_does_not_pass() {
    let bounds = batch(vec![Arc::new(Int64Array::from(vec![10, 0, -10]))]);
    let order = SortOrder { keys: keys(1), directions: vec![Direction { descending: true, nulls_first: false }] };
    let ranges = Partitioning::Range { order, bounds: ipc::encode(&bounds, Compression::None).unwrap().into() };
    let blocks = partition(&ranges, 0, &random_rows(&mut StdRng::seed_from_u64(3)), 500);
    assert_eq!(blocks.len(), 4);
    for (partition, rows) in blocks {
        let expected = |key: Option<i64>| [10, 0, -10].iter().filter(|&&bound| key < Some(bound)).count() as u32;
        assert!(rows.iter().all(|row| expected(row.0) == partition));
    }
}

#[test]
fn a_slice_of_strings_is_sent_without_the_rest_of_its_buffers() {
    let text = |row| format!("a string that is too long to be inlined, number {row}");
    let mut lists = ListBuilder::new(StringViewBuilder::new());
    (0..5000).for_each(|row| lists.append_value([Some(text(row))]));
    let whole = batch(vec![Arc::new(StringViewArray::from_iter_values((0..5000).map(text))), Arc::new(lists.finish())]);
    for compression in [Compression::None, Compression::Lz4] {
        let bytes = ipc::encode(&whole.slice(1000, 3), compression).unwrap();
        assert!(bytes.len() < 3000, "{} bytes", bytes.len());
        assert!(ipc::decode(bytes.slice(..bytes.len() / 2)).is_err());
        assert_eq!(ipc::decode(bytes).unwrap(), [whole.slice(1000, 3)]);
    }
}
