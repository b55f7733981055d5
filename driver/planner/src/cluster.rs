//! What the planner needs of the driver.

use std::sync::Arc;

use arrow::array::RecordBatch;
use async_trait::async_trait;
use bytes::Bytes;
use ferro_engine::plan::{
    Blocks, Dataset, Kind, Lease, Leases, Operator, OutlineNode, Partitioning, StagePlan, encode,
};
use ferro_engine::write::Uploads;
use ferro_functions::Result;
use itertools::Itertools;

use crate::barrier::is_barrier_stage;

/// Runs the stages of one query.
#[async_trait]
pub trait Cluster: Send + Sync {
    /// How many tasks can run at a time.
    fn slots(&self) -> usize;

    async fn shuffle(&self, stage: Stage) -> Result<Shuffled>;

    /// Makes a shuffle a cache, whose readers wait for a slot beside their block. When the result is dropped the blocks
    /// are freed, even if later shuffles have them in their lineage.
    fn claim_blocks(&self, shuffle: &Lease) -> Lease;

    /// The output of the stage's tasks, in their order.
    async fn collect(&self, stage: Stage) -> Result<Vec<RecordBatch>>;
}

#[derive(Clone, Debug)]
pub struct Stage {
    /// An encoded `StagePlan`.
    pub plan: Bytes,
    /// An encoded `Split` for each task.
    pub splits: Vec<Bytes>,
    /// The shuffles that the tasks read.
    pub parents: Leases,
    /// For each task, the shuffle and the blocks that most of its input comes from.
    pub sources: Vec<Option<(u64, Blocks)>>,
    /// Whether a task that runs again gives the same output.
    pub determinate: bool,
    /// Whether the tasks must all run at once.
    pub barrier: bool,
    pub outline: Vec<OutlineNode>,
    /// For tasks that write to S3.
    pub uploads: Option<Arc<Uploads>>,
}

impl Stage {
    /// Without a `partitioning`, the output goes to the driver.
    pub fn new(mut dataset: Dataset, partitioning: Option<Partitioning>) -> Result<Self> {
        let varies = |operator: &Operator| matches!(&operator.kind, Kind::Python(python) if !python.deterministic);
        let determinate = !dataset.root.walk().any(varies);
        Ok(Self {
            determinate,
            barrier: is_barrier_stage(&dataset.root)?,
            outline: dataset.root.outline(),
            sources: dataset.splits.iter().map(|split| dataset.root.main_source(split)).collect(),
            plan: encode(&StagePlan { root: dataset.root, partitioning })?,
            splits: dataset.splits.iter().map(encode).try_collect()?,
            parents: dataset.parents,
            uploads: None,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Shuffled {
    pub id: u64,
    /// By reduce partition. Empty ones at the end may be left out.
    pub sizes: Vec<Size>,
    pub lease: Lease,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub rows: u64,
    pub bytes: u64,
}
