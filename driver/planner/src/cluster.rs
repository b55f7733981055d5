//! What the planner needs of the driver.

use arrow::array::RecordBatch;
use async_trait::async_trait;
use bytes::Bytes;
use ferro_functions::Result;

/// Runs the stages of one query. Its shuffles last as long as it does.
#[async_trait]
pub trait Cluster: Send + Sync {
    /// How many tasks can run at a time.
    fn slots(&self) -> usize;

    async fn shuffle(&self, stage: Stage) -> Result<Shuffled>;

    /// The output of the stage's tasks, in their order.
    async fn collect(&self, stage: Stage) -> Result<Vec<RecordBatch>>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stage {
    /// An encoded `StagePlan`.
    pub plan: Bytes,
    /// An encoded `Split` for each task.
    pub splits: Vec<Bytes>,
    /// The shuffles that the tasks read.
    pub parents: Vec<u64>,
}

#[derive(Clone, Debug)]
pub struct Shuffled {
    pub id: u64,
    /// By reduce partition. Empty ones at the end may be left out.
    pub sizes: Vec<Size>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub rows: u64,
    pub bytes: u64,
}
