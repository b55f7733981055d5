//! What the scheduler carries from a job to its tasks, unopened.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bytes::Bytes;
use ferro_scheduler::ShuffleId;
use parking_lot::Mutex;

pub(crate) type Payload = Arc<Work>;

pub(crate) struct Work {
    pub plan: Bytes,
    pub splits: Vec<Bytes>,
    /// What a map stage writes.
    pub shuffle: Option<ShuffleId>,
    pub context: Arc<JobContext>,
    pub tally: Arc<Tally>,
}

/// What the stages of one query or action have in common.
pub(crate) struct JobContext {
    pub max_result_bytes: u64,
    /// The folder of shared files that Python functions see.
    pub scope: String,
    pub properties: HashMap<String, String>,
    pub pool: Option<String>,
}

pub(crate) type Tally = Mutex<Tasks>;

/// How a stage's tasks have fared, over all its attempts.
#[derive(Default)]
pub(crate) struct Tasks {
    pub active: u32,
    pub failed: u32,
    /// The partitions that have succeeded at least once.
    pub completed: HashSet<u32>,
}
