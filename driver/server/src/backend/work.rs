//! What the scheduler carries from a job to its tasks, unopened.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use ferro_engine::storage::Storage;
use ferro_engine::write::Uploads;
use ferro_scheduler::{JobOptions, ShuffleId, StageId};
use parking_lot::Mutex;

pub(crate) type Payload = Arc<Work>;

pub(crate) struct Work {
    pub name: String,
    pub plan: Bytes,
    pub splits: Vec<Bytes>,
    /// What a map stage writes.
    pub shuffle: Option<ShuffleId>,
    pub barrier: bool,
    pub operators: Arc<[ferro_status::Operator]>,
    /// That of the action which defined the stage. Others may need it later.
    pub context: Arc<JobContext>,
    pub uploads: Option<Arc<Uploads>>,
    /// The partitions that have succeeded at least once.
    pub succeeded: Mutex<HashSet<u32>>,
    pub early_sizes: Mutex<PartitionSizes>,
}

/// Each partition counts once, however many attempts it has.
#[derive(Default)]
pub(crate) struct PartitionSizes {
    largest: HashMap<u32, u64>,
    total: u64,
}

impl PartitionSizes {
    /// Gives the total.
    pub fn raise(&mut self, partition: u32, bytes: u64) -> u64 {
        let largest = self.largest.entry(partition).or_default();
        self.total += bytes.saturating_sub(*largest);
        *largest = bytes.max(*largest);
        self.total
    }
}

/// What the jobs of one query or action have in common.
pub(crate) struct JobContext {
    /// The action and where the program calls it.
    pub name: String,
    pub description: Option<String>,
    pub query: Option<u64>,
    pub options: JobOptions,
    pub max_result_bytes: u64,
    /// The folder of shared files that Python functions see.
    pub scope: String,
    pub properties: HashMap<String, String>,
    pub storage: Storage,
    pub progress: Arc<StagesProgress>,
    /// Why the query's later jobs are not to start.
    pub cancelled: OnceLock<String>,
}

/// The stages that one call has run so far.
pub(crate) type StagesProgress = Mutex<Vec<Arc<Mutex<StageProgress>>>>;

/// Of one attempt.
#[derive(Clone, Copy)]
pub(crate) struct StageProgress {
    pub stage: StageId,
    pub tasks: u32,
    pub running: u32,
    pub completed: u32,
    pub input_bytes: u64,
    pub done: bool,
}
