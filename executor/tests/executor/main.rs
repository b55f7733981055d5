//! The shuffle store under its memory budget, and the port that serves it.
#![allow(clippy::unwrap_used)]

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use arrow::array::{AsArray, Int64Array, RecordBatch};
use arrow::datatypes::{DataType, Int64Type};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryPool};
use ferro_engine::batch::{assemble, positional};
use ferro_engine::ipc;
use ferro_engine::plan::Partitioning;
use ferro_engine::shuffle::Partitioner;
use ferro_executor::Budget;
use ferro_executor::shuffle::{Fetcher, Store, Writer, serve};
use ferro_protocol::shuffles_client::ShufflesClient;
use ferro_protocol::{FetchRequest, Token, transport};
use futures::TryStreamExt;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tempfile::TempDir;
use tonic::Code;

const SHUFFLE: u64 = 7;
const PARTITIONS: u32 = 4;

struct Fixture {
    pool: Arc<dyn MemoryPool>,
    store: Arc<Store>,
    scratch: TempDir,
}

impl Fixture {
    fn new(bytes: usize) -> Self {
        let scratch = TempDir::new().unwrap();
        let (pool, store) = Budget::with_store(bytes, scratch.path().to_owned());
        store.expect(SHUFFLE);
        Self { pool, store, scratch }
    }

    /// Writes the numbers from 0, so that `n` goes to partition `n % PARTITIONS`.
    fn write(&self, task: u64, rows: i64) -> Writer {
        let mut partitioner = Partitioner::new(&Partitioning::RoundRobin { partitions: PARTITIONS }, 0).unwrap();
        let mut writer = self.store.writer(SHUFFLE, task);
        for start in (0..rows).step_by(5000) {
            let numbers = Int64Array::from_iter_values(start..rows.min(start + 5000));
            let count = numbers.len();
            let batch = assemble(&positional([DataType::Int64]), vec![Arc::new(numbers)], count).unwrap();
            let runs = [partitioner.push(batch).unwrap(), partitioner.flush().unwrap()];
            runs.into_iter().flatten().for_each(|run| writer.push(run).unwrap());
        }
        writer
    }

    fn read(&self, task: u64, partitions: Range<u32>) -> Option<Vec<i64>> {
        let pieces = self.store.pieces(SHUFFLE, task, &partitions)?;
        Some(numbers(pieces.into_iter().flat_map(|piece| piece.into_batches().unwrap())))
    }

    fn files(&self) -> usize {
        std::fs::read_dir(self.scratch.path()).unwrap().count()
    }
}

fn numbers(batches: impl Iterator<Item = RecordBatch>) -> Vec<i64> {
    batches.flat_map(|batch| batch.column(0).as_primitive::<Int64Type>().values().to_vec()).collect()
}

#[test]
fn any_budget_gives_the_same_rows_in_the_same_order_and_is_kept() {
    let mut rng = StdRng::seed_from_u64(1);
    for _ in 0..20 {
        let budget = rng.random_range(0..400_000);
        let (tight, ample) = (Fixture::new(budget), Fixture::new(1 << 30));
        for task in 0..4 {
            let rows = rng.random_range(0..30_000);
            assert_eq!(tight.write(task, rows).finish(), ample.write(task, rows).finish());
            assert!(tight.pool.reserved() <= budget);
            assert_eq!(tight.read(task, 1..2).unwrap(), (1..rows).step_by(PARTITIONS as usize).collect::<Vec<_>>());
        }
        (0..4).for_each(|task| assert_eq!(tight.read(task, 1..u32::MAX), ample.read(task, 1..u32::MAX)));
        assert_eq!(ample.files(), 0);
        drop(tight.store.forget(SHUFFLE));
        assert_eq!((tight.pool.reserved(), tight.files()), (0, 0));
    }
}

#[test]
fn blocks_go_to_disk_before_an_operator_is_refused() {
    let fixture = Fixture::new(1 << 20);
    fixture.write(0, 100_000).finish();
    assert_eq!(fixture.files(), 0);
    let operator = MemoryConsumer::new("join").register(&fixture.pool);
    operator.try_grow(1 << 20).unwrap();
    assert_eq!((fixture.files(), fixture.read(0, 0..PARTITIONS).unwrap().len()), (1, 100_000));
    assert!(operator.try_grow(1).is_err());
}

#[test]
fn a_failed_task_and_one_that_ends_after_its_shuffle_leave_nothing() {
    let fixture = Fixture::new(100_000);
    drop(fixture.write(0, 50_000));
    drop(fixture.store.forget(SHUFFLE));
    fixture.write(1, 50_000).finish();
    assert_eq!((fixture.read(0, 0..1), fixture.read(1, 0..1)), (None, None));
    assert_eq!((fixture.pool.reserved(), fixture.files()), (0, 0));
}

#[tokio::test]
async fn a_peer_takes_over_outputs_in_their_order_or_not_at_all() {
    let (mut rng, token) = (StdRng::seed_from_u64(2), Token::generate());
    for _ in 0..10 {
        let (leaving, staying) = (Fixture::new(rng.random_range(0..400_000)), Fixture::new(1 << 20));
        for (task, rows) in (0..).zip([0, rng.random_range(0..30_000), rng.random_range(0..30_000)]) {
            leaving.write(task, rows).finish();
        }
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        tokio::spawn(serve(listener.into_std().unwrap(), leaving.store.clone(), token.clone()));
        let fetcher = Fetcher::new(2, None, staying.store.clone(), token.clone(), Duration::from_secs(30));

        assert!(fetcher.take_over(&address, SHUFFLE, &[1, 2, 3]).await.is_err());
        assert_eq!((staying.read(1, 0..1), staying.store.bytes_on_disk(), staying.files()), (None, 0, 0));
        fetcher.take_over(&address, SHUFFLE, &[0, 1, 2]).await.unwrap();
        for (task, partitions) in [(0, 0..4), (1, 0..4), (2, 1..3)] {
            assert_eq!(staying.read(task, partitions.clone()).unwrap(), leaving.read(task, partitions).unwrap());
        }
    }
}

#[tokio::test]
async fn peers_need_the_token_and_are_told_of_a_missing_output() {
    let (fixture, token) = (Fixture::new(1 << 20), Token::generate());
    fixture.write(3, 10).finish();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = transport::endpoint(&listener.local_addr().unwrap().to_string(), Duration::from_secs(30)).unwrap();
    tokio::spawn(serve(listener.into_std().unwrap(), fixture.store.clone(), token.clone()));
    let fetch = async |token: &Token, task| {
        let request =
            FetchRequest { shuffle: SHUFFLE, tasks: vec![task], first_partition: 1, end_partition: 3, compress: true };
        let mut client = ShufflesClient::with_interceptor(endpoint.connect_lazy(), token.send());
        let chunks: Vec<_> = client.fetch(request).await?.into_inner().try_collect().await?;
        Ok::<_, tonic::Status>(numbers(chunks.into_iter().flat_map(|chunk| ipc::decode(chunk.batch).unwrap())))
    };
    assert_eq!(fetch(&token, 3).await.unwrap(), [1, 5, 9, 2, 6]);
    assert_eq!(fetch(&token, 4).await.unwrap_err().code(), Code::NotFound);
    assert_eq!(fetch(&Token::generate(), 3).await.unwrap_err().code(), Code::Unauthenticated);
}
