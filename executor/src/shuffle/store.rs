//! The map outputs that an executor holds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use datafusion::error::Result;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryPool, MemoryReservation};
use ferro_engine::shuffle::Run;

use ferro_protocol::{MapOutput, StoredRun};
use parking_lot::{Mutex, RwLock};

use super::output::{Output, Piece, Usage};

/// An eviction frees at least this share of the blocks in memory, so that evictions are few.
const EVICTED_SHARE: usize = 8;

type Outputs = HashMap<u64, Arc<Mutex<Output>>>;

#[derive(Debug)]
pub struct Store {
    /// By shuffle, then by task.
    shuffles: RwLock<HashMap<u64, Outputs>>,
    pool: Arc<dyn MemoryPool>,
    memory: MemoryReservation,
    scratch: PathBuf,
    usage: Usage,
}

impl Store {
    pub(crate) const CONSUMER: &str = "ShuffleBlocks";

    pub(crate) fn new(pool: Arc<dyn MemoryPool>, scratch: PathBuf) -> Self {
        Self {
            shuffles: RwLock::default(),
            memory: MemoryConsumer::new(Self::CONSUMER).register(&pool),
            pool,
            scratch,
            usage: Usage::default(),
        }
    }

    pub(crate) fn pool(&self) -> &Arc<dyn MemoryPool> {
        &self.pool
    }

    pub fn bytes_on_disk(&self) -> u64 {
        self.usage.disk.get() as u64
    }

    pub fn bytes_in_memory(&self) -> u64 {
        self.usage.memory.get() as u64
    }

    /// Outputs are kept only between `expect` and `forget`, so a task that ends late leaves nothing behind.
    pub fn expect(&self, shuffle: u64) {
        self.shuffles.write().entry(shuffle).or_default();
    }

    /// The memory and the files are freed when the result is dropped.
    pub fn forget(&self, shuffle: u64) -> impl Send + use<> {
        self.shuffles.write().remove(&shuffle)
    }

    pub fn writer(self: &Arc<Self>, shuffle: u64, task: u64) -> Writer {
        let output = Arc::new(Mutex::new(Output::new(self.memory.new_empty(), self.usage.clone())));
        if let Some(outputs) = self.shuffles.write().get_mut(&shuffle) {
            outputs.insert(task, output.clone());
        }
        Writer { store: self.clone(), shuffle, task, output, sizes: BTreeMap::new(), finished: false }
    }

    /// Unless the output is not here.
    pub fn pieces(&self, shuffle: u64, task: u64, partitions: &Range<u32>) -> Option<Vec<Piece>> {
        Some(self.output(shuffle, task)?.lock().pieces(partitions))
    }

    /// The whole output, unless it is not here.
    pub(super) fn runs(&self, shuffle: u64, task: u64) -> Option<Vec<Vec<(u32, Piece)>>> {
        Some(self.output(shuffle, task)?.lock().runs())
    }

    fn output(&self, shuffle: u64, task: u64) -> Option<Arc<Mutex<Output>>> {
        self.shuffles.read().get(&shuffle)?.get(&task).cloned()
    }

    /// Moves the largest outputs to disk, to free `wanted` bytes if it can. Says whether there were any to move.
    pub(crate) fn evict(&self, wanted: usize) -> Result<bool> {
        let outputs: Vec<_> = self.shuffles.read().values().flat_map(HashMap::values).cloned().collect();
        let sized = outputs.iter().map(|output| (output.lock().bytes_in_memory(), output));
        let mut candidates: Vec<_> = sized.filter(|(bytes, _)| *bytes > 0).collect();
        candidates.sort_by_key(|(bytes, _)| Reverse(*bytes));
        let held: usize = candidates.iter().map(|(bytes, _)| bytes).sum();
        let mut missing = wanted.max(held / EVICTED_SHARE);
        for (bytes, output) in candidates {
            output.lock().spill(&self.scratch)?;
            missing = missing.saturating_sub(bytes);
            if missing == 0 {
                break;
            }
        }
        Ok(held > 0)
    }
}

/// Writes one task's output. Dropped before it is finished, it takes the output with it.
pub struct Writer {
    store: Arc<Store>,
    shuffle: u64,
    task: u64,
    output: Arc<Mutex<Output>>,
    /// Rows and bytes, by partition.
    sizes: BTreeMap<u32, (u64, u64)>,
    finished: bool,
}

impl Writer {
    pub fn push(&mut self, run: Run) -> Result<()> {
        for (partition, rows, bytes) in run.sizes() {
            let size = self.sizes.entry(partition).or_default();
            *size = (size.0 + rows, size.1 + bytes);
        }
        // Asking may evict any output, this one included, so no lock is held meanwhile.
        let room = self.store.memory.new_empty();
        let fits = room.try_grow(run.bytes()).is_ok();
        let mut output = self.output.lock();
        output.push(run);
        drop(room);
        if fits { Ok(()) } else { output.spill(&self.store.scratch) }
    }

    /// Adds a run that a peer has handed over. It goes straight to disk, so that it displaces nothing.
    pub(super) fn push_stored(&mut self, run: StoredRun) -> Result<()> {
        let blocks = run
            .partitions
            .into_iter()
            .zip(run.sizes)
            .zip(run.blocks)
            .map(|((partition, size), bytes)| Ok((partition, size, bytes)));
        self.output.lock().append(std::iter::once(blocks), &self.store.scratch)
    }

    pub fn finish(mut self) -> MapOutput {
        self.finished = true;
        let (rows, bytes) = self.sizes.values().copied().unzip();
        MapOutput { partitions: self.sizes.keys().copied().collect(), rows, bytes }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if !self.finished
            && let Some(outputs) = self.store.shuffles.write().get_mut(&self.shuffle)
        {
            outputs.remove(&self.task);
        }
    }
}
