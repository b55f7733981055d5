//! What the scheduler is told.

use std::sync::Arc;

use crate::{ExecutorId, JobId, Shuffle, ShuffleId, Stage, TaskId};

/// `P` is a stage's payload and `R` a task's result or error; the scheduler looks at neither.
///
/// An event that names an unknown job, shuffle, executor or task does nothing, and neither does one that adds a job or
/// an executor that is already there. So reports may come late, or twice.
#[derive(Clone, Debug)]
pub enum Event<P, R> {
    /// Computes these partitions of `stage` and delivers their results.
    JobSubmitted {
        job: JobId,
        stage: Arc<Stage<P>>,
        partitions: Vec<u32>,
        /// Counts only under FAIR scheduling.
        pool: Option<String>,
    },
    /// Computes what is missing of `shuffle` and reports its sizes.
    MapStageSubmitted {
        job: JobId,
        shuffle: Arc<Shuffle<P>>,
        pool: Option<String>,
    },
    JobCancelled {
        job: JobId,
    },
    /// No job refers to the shuffle any more, even through lineage. Due once for every shuffle that a job has named.
    ShuffleReleased {
        shuffle: ShuffleId,
    },
    ExecutorAdded {
        executor: ExecutorId,
        slots: u32,
        placement: Placement,
    },
    /// Replaces what was known of where the executor runs.
    ExecutorPlaced {
        executor: ExecutorId,
        placement: Placement,
    },
    Heartbeat {
        executor: ExecutorId,
    },
    /// The loss counts as a failure of the executor's running tasks only if it was `caused_by_application`.
    ExecutorLost {
        executor: ExecutorId,
        reason: String,
        caused_by_application: bool,
    },
    TaskEnded {
        task: TaskId,
        outcome: TaskOutcome<R>,
    },
    /// Due every 100 ms: it drives the timeouts, locality waits and speculation.
    Tick,
}

/// Where an executor runs. What is not known is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    pub node: String,
    pub rack: String,
    pub zone: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TaskOutcome<R> {
    /// A task of a result stage succeeded.
    Result(R),
    /// A task of a map stage succeeded. Empty blocks are left out.
    MapOutput {
        blocks: Vec<BlockSize>,
    },
    /// The task could not read a block of `shuffle` from `executor`.
    FetchFailed {
        shuffle: ShuffleId,
        executor: ExecutorId,
        message: String,
    },
    /// Without `retry` the error is one that would come back, such as a division by zero, and the job fails at once.
    Failed {
        error: R,
        retry: bool,
    },
    Killed,
}

/// What one map task wrote for one reduce partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockSize {
    pub partition: u32,
    pub bytes: u64,
    pub rows: u64,
}
