//! Reads a stage's input: local blocks as they are, and the others over one stream from each peer.

use std::collections::{HashMap, VecDeque};
use std::fmt::Display;

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use arrow::array::RecordBatch;
use datafusion::common::internal_err;
use datafusion::error::{DataFusionError, Result};
use ferro_engine::ipc;
use ferro_engine::plan::Blocks;
use ferro_engine::run::{Batches, Meter, Shuffles};

use ferro_protocol::{Chunk, FetchFailure, FetchRequest, ShuffleInput};
use futures::future::try_join_all;
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};

use tonic::Streaming;

use super::{Fetcher, Piece, Store};

/// Input could not be read, and the driver should have it computed again.
#[derive(Debug, thiserror::Error)]
#[error("cannot fetch shuffle {} from executor {}: {}", .0.shuffle, .0.executor, .0.message)]
pub(crate) struct FetchError(pub FetchFailure);

/// Where the inputs of one stage attempt are.
pub(crate) struct Inputs {
    shuffles: HashMap<u64, Arc<Locations>>,
    addresses: HashMap<u32, String>,
    fetcher: Arc<Fetcher>,
}

struct Locations {
    shuffle: u64,
    /// The executor and the task of each map output, in order.
    maps: Vec<(u32, u64)>,
    /// The address and the tasks of each other executor.
    peers: HashMap<u32, (String, Vec<u64>)>,
}

impl Locations {
    fn new(shuffle: u64, maps: Vec<(u32, u64)>, addresses: &HashMap<u32, String>, own: u32) -> Self {
        let mut peers: HashMap<_, (String, Vec<u64>)> = HashMap::new();
        for &(executor, task) in maps.iter().filter(|(executor, _)| *executor != own) {
            let new_peer = || (addresses.get(&executor).cloned().unwrap_or_default(), Vec::new());
            peers.entry(executor).or_insert_with(new_peer).1.push(task);
        }
        Self { shuffle, maps, peers }
    }
}

impl Inputs {
    pub fn new(inputs: Vec<ShuffleInput>, addresses: HashMap<u32, String>, fetcher: Arc<Fetcher>) -> Self {
        let locate = |ShuffleInput { shuffle, executors, tasks }| {
            let maps = executors.into_iter().zip(tasks).collect();
            (shuffle, Arc::new(Locations::new(shuffle, maps, &addresses, fetcher.executor)))
        };
        Self { shuffles: inputs.into_iter().map(locate).collect(), addresses, fetcher }
    }

    pub fn store(&self) -> &Arc<Store> {
        &self.fetcher.store
    }
}

impl Shuffles for Inputs {
    fn read(&self, shuffle: u64, blocks: &Blocks, meter: Arc<Meter>) -> Batches {
        let Some(locations) = self.shuffles.get(&shuffle) else {
            return stream::iter([internal_err!("shuffle {shuffle} is not an input of this stage")]).boxed();
        };
        let read_all = |reader| {
            stream::try_unfold(reader, |mut reader: Reader| async {
                let batches = reader.next().await?;
                reader.meter.shuffle_rows.add(batches.iter().flatten().map(RecordBatch::num_rows).sum());
                Ok::<_, DataFusionError>(batches.map(|batches| (stream::iter(batches).map(Ok), reader)))
            })
        };
        let locations = if blocks.kept || blocks.stripe != Blocks::ALL.stripe {
            let Range { start, end } = if blocks.kept { blocks.partitions.clone() } else { Blocks::ALL.partitions };
            let (first, step) = (start + blocks.stripe.0, blocks.stripe.1.max(1));
            let maps = locations.maps.iter().take(end as usize).skip(first as usize).step_by(step as usize);
            Arc::new(Locations::new(shuffle, maps.copied().collect(), &self.addresses, self.fetcher.executor))
        } else {
            locations.clone()
        };
        let reader = Reader::open(self.fetcher.clone(), locations, blocks.partitions.clone(), meter);
        reader.map_ok(read_all).try_flatten_stream().try_flatten().boxed()
    }
}

/// Walks through the map outputs in order, while every peer sends its share ahead.
struct Reader {
    fetcher: Arc<Fetcher>,
    locations: Arc<Locations>,
    partitions: Range<u32>,
    meter: Arc<Meter>,
    next_map: usize,
    local: VecDeque<Piece>,
    /// Each peer's stream, and a chunk taken from it that belongs to a later map.
    peers: HashMap<u32, (Streaming<Chunk>, Option<Chunk>)>,
}

impl Reader {
    async fn open(
        fetcher: Arc<Fetcher>,
        locations: Arc<Locations>,
        partitions: Range<u32>,
        meter: Arc<Meter>,
    ) -> Result<Self> {
        let mut requests = Vec::new();
        for (&executor, (address, tasks)) in &locations.peers {
            let (shuffle, first_partition, end_partition) = (locations.shuffle, partitions.start, partitions.end);
            let request =
                FetchRequest { shuffle, tasks: tasks.clone(), first_partition, end_partition, compress: false };
            let opened = fetcher.fetch(address, request).map_ok(move |chunks| (executor, (chunks, None)));
            requests.push(opened.map_err(move |error| lost(shuffle, executor, error.root_cause())));
        }
        let peers = waiting(&meter, try_join_all(requests)).await?.into_iter().collect();
        Ok(Self { fetcher, locations, partitions, meter, next_map: 0, local: VecDeque::new(), peers })
    }

    async fn next(&mut self) -> Result<Option<Vec<RecordBatch>>> {
        let (shuffle, own) = (self.locations.shuffle, self.fetcher.executor);
        loop {
            if let Some(piece) = self.local.pop_front() {
                self.meter.local_blocks.add(1);
                self.meter.local_bytes.add(piece.size() as usize);
                return piece.into_batches().map(Some).map_err(|error| lost(shuffle, own, error));
            }
            let Some(&(executor, task)) = self.locations.maps.get(self.next_map) else { return Ok(None) };
            if let Some((chunks, ahead)) = self.peers.get_mut(&executor) {
                if ahead.is_none() {
                    *ahead = waiting(&self.meter, chunks.message())
                        .await
                        .map_err(|status| lost(shuffle, executor, status.message()))?;
                }
                if let Some(chunk) = ahead.take_if(|chunk| chunk.task == task) {
                    self.meter.remote_blocks.add(1);
                    self.meter.remote_bytes.add(chunk.size as usize);
                    return ipc::decode(chunk.batch).map(Some).map_err(|error| lost(shuffle, executor, error));
                }
            } else {
                let pieces = self.fetcher.store.pieces(shuffle, task, &self.partitions);
                self.local = pieces.ok_or_else(|| lost(shuffle, own, "the output is gone"))?.into();
            }
            self.next_map += 1;
        }
    }
}

async fn waiting<T>(meter: &Meter, for_peer: impl Future<Output = T>) -> T {
    let since = Instant::now();
    let outcome = for_peer.await;
    meter.fetch_wait_nanos.add(since.elapsed().as_nanos() as usize);
    outcome
}

fn lost(shuffle: u64, executor: u32, cause: impl Display) -> DataFusionError {
    DataFusionError::External(Box::new(FetchError(FetchFailure { shuffle, executor, message: cause.to_string() })))
}
