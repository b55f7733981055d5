//! What one map task wrote.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use arrow::array::RecordBatch;
use bytes::Bytes;
use datafusion::error::Result;
use datafusion::execution::memory_pool::MemoryReservation;
use ferro_engine::ipc::{self, Compression};
use ferro_engine::shuffle::{Block, Run};
use ferro_functions::{ErrorKind, SparkError};
use ferro_metrics::Gauge;
use tempfile::{NamedTempFile, TempPath};

/// The earlier rows are in the file and the later ones in memory.
#[derive(Debug)]
pub(super) struct Output {
    file: Option<Arc<TempPath>>,
    file_bytes: u64,
    /// For each run in the file, its partitions in ascending order and where their blocks are.
    index: Vec<Vec<Entry>>,
    runs: Vec<Run>,
    memory: MemoryReservation,
    usage: Usage,
}

#[derive(Debug)]
struct Entry {
    partition: u32,
    place: Range<u64>,
    size: u64,
}

/// An encoded block: its partition, its size as its writer counted it, and its bytes.
pub(super) type Encoded = (u32, u64, Bytes);

/// The bytes of all an executor's outputs.
#[derive(Clone, Debug, Default)]
pub(super) struct Usage {
    pub memory: Gauge,
    pub disk: Gauge,
}

/// Some rows of an output. It stays readable whatever becomes of the output.
pub enum Piece {
    Memory(Block),
    Disk { file: Arc<TempPath>, place: Range<u64>, size: u64 },
}

impl Output {
    pub fn new(memory: MemoryReservation, usage: Usage) -> Self {
        Self { file: None, file_bytes: 0, index: Vec::new(), runs: Vec::new(), memory, usage }
    }

    pub fn bytes_in_memory(&self) -> usize {
        self.memory.size()
    }

    /// The caller has made sure that the budget has room, or spills next.
    pub fn push(&mut self, run: Run) {
        self.memory.grow(run.bytes());
        self.usage.memory.add(run.bytes() as i64);
        self.runs.push(run);
    }

    /// Moves the rows in memory to the file. If that fails, they stay where they are.
    pub fn spill(&mut self, folder: &Path) -> Result<()> {
        let encode = |(partition, block): (u32, Block)| {
            Ok((partition, block.bytes, ipc::encode(&block.batch, Compression::Lz4)?))
        };
        let runs = self.runs.clone();
        self.append(runs.iter().map(|run| run.blocks().map(encode)), folder)?;
        self.runs.clear();
        self.usage.memory.add(-(self.memory.free() as i64));
        Ok(())
    }

    /// Adds runs of encoded blocks to the file: all of them, or none.
    pub fn append(
        &mut self,
        runs: impl Iterator<Item = impl Iterator<Item = Result<Encoded>>>,
        folder: &Path,
    ) -> Result<()> {
        let unwritable = |error: io::Error| {
            let message = format!("Cannot write shuffle data in {}: {error}", folder.display());
            SparkError::new(ErrorKind::Spark, "TASK_WRITE_FAILED", message)
        };
        let path = match &self.file {
            Some(path) => path.clone(),
            None => Arc::new(NamedTempFile::with_prefix_in("shuffle-", folder).map_err(unwritable)?.into_temp_path()),
        };
        let file = OpenOptions::new().append(true).open(&*path).map_err(unwritable)?;
        file.set_len(self.file_bytes).map_err(unwritable)?;
        let (mut file, mut end, mut index) = (BufWriter::new(file), self.file_bytes, Vec::new());
        for run in runs {
            let mut blocks = Vec::new();
            for block in run {
                let (partition, size, encoded) = block?;
                file.write_all(&encoded).map_err(unwritable)?;
                blocks.push(Entry { partition, place: end..end + encoded.len() as u64, size });
                end += encoded.len() as u64;
            }
            index.push(blocks);
        }
        file.flush().map_err(unwritable)?;
        self.usage.disk.add((end - self.file_bytes) as i64);
        (self.file, self.file_bytes) = (Some(path), end);
        self.index.extend(index);
        Ok(())
    }

    /// Every block with its partition, run by run.
    pub fn runs(&self) -> Vec<Vec<(u32, Piece)>> {
        let on_disk = |entry: &Entry| Some((entry.partition, self.on_disk(entry)?));
        let earlier = self.index.iter().map(|blocks| blocks.iter().filter_map(on_disk).collect());
        let later = self
            .runs
            .iter()
            .map(|run| run.blocks().map(|(partition, rows)| (partition, Piece::Memory(rows))).collect());
        earlier.chain(later).collect()
    }

    fn on_disk(&self, entry: &Entry) -> Option<Piece> {
        Some(Piece::Disk { file: self.file.clone()?, place: entry.place.clone(), size: entry.size })
    }

    /// The rows of these partitions, in an order that spilling does not change.
    pub fn pieces(&self, partitions: &Range<u32>) -> Vec<Piece> {
        let blocks = self.index.iter().flat_map(|blocks| {
            let position = |bound| blocks.partition_point(|entry| entry.partition < bound);
            blocks.get(position(partitions.start)..position(partitions.end)).unwrap_or_default()
        });
        let on_disk = blocks.filter_map(|entry| self.on_disk(entry));
        on_disk.chain(self.runs.iter().filter_map(|run| run.slice(partitions)).map(Piece::Memory)).collect()
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.usage.disk.add(-(self.file_bytes as i64));
        self.usage.memory.add(-(self.memory.size() as i64));
    }
}

impl Piece {
    /// As its writer counted it, so that what is read of a shuffle adds up to what was written.
    pub fn size(&self) -> u64 {
        match self {
            Self::Memory(block) => block.bytes,
            Self::Disk { size, .. } => *size,
        }
    }

    pub fn into_batches(self) -> Result<Vec<RecordBatch>> {
        match self {
            Self::Memory(block) => Ok(vec![block.batch]),
            on_disk => ipc::decode(on_disk.into_bytes(Compression::None)?),
        }
    }

    /// A block on disk is sent as it is.
    pub fn into_bytes(self, compression: Compression) -> Result<Bytes> {
        match self {
            Self::Memory(block) => ipc::encode(&block.batch, compression),
            Self::Disk { file: path, place: range, .. } => {
                let mut bytes = vec![0; (range.end - range.start) as usize];
                File::open(&*path)?.read_exact_at(&mut bytes, range.start)?;
                Ok(bytes.into())
            }
        }
    }
}
