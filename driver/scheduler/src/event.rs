//! What the scheduler is told.

use std::sync::Arc;

use crate::{ExecutorId, JobId, Shuffle, ShuffleId, Stage, StageId, TaskId};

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
        options: JobOptions,
    },
    /// Computes what is missing of `shuffle` and reports its sizes.
    MapStageSubmitted {
        job: JobId,
        shuffle: Arc<Shuffle<P>>,
        options: JobOptions,
    },
    JobCancelled {
        job: JobId,
    },
    /// Cancels every job that lists the stage.
    StageCancelled {
        stage: StageId,
    },
    /// With `future_jobs`, the group's later jobs are cancelled as they come.
    GroupCancelled {
        group: String,
        future_jobs: bool,
    },
    TagCancelled {
        tag: String,
    },
    AllJobsCancelled,
    /// The shuffle's output is, or is no longer, a cache. May come before any job names the shuffle.
    ShuffleCached {
        shuffle: ShuffleId,
        cached: bool,
    },
    /// No job refers to the shuffle any more, even through lineage. Due once for every shuffle that an event has named.
    ShuffleReleased {
        shuffle: ShuffleId,
    },
    ExecutorAdded {
        executor: ExecutorId,
        /// A task takes `spark.task.cpus` of them.
        cores: u32,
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
    /// The executor has been told to stop, and has the grace period left.
    ExecutorDecommissioned {
        executor: ExecutorId,
    },
    /// The executor is lost, but an [`Event::ExecutorLost`] may yet say why. Its tasks are not blamed until then.
    ExecutorDisconnected {
        executor: ExecutorId,
    },
    /// The loss counts as a failure of the executor's running tasks only if it was `caused_by_application`.
    ExecutorLost {
        executor: ExecutorId,
        reason: String,
        caused_by_application: bool,
    },
    /// The node is gone, with every executor on it.
    NodeRemoved {
        node: String,
    },
    /// The answer to an [`Action::MoveOutputs`](crate::Action::MoveOutputs). With `ok`, `to` has all of them.
    OutputsMoved {
        shuffle: ShuffleId,
        tasks: Vec<TaskId>,
        from: ExecutorId,
        to: ExecutorId,
        ok: bool,
    },
    /// How many records the task has read in all. Speculation wants it with each heartbeat, and before the task's end.
    TaskProgress {
        task: TaskId,
        records: u64,
    },

    TaskEnded {
        task: TaskId,
        outcome: TaskOutcome<R>,
    },
    /// Due every 100 ms: it drives the timeouts, locality waits, speculation, allocation and decommissioning.
    Tick,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JobOptions {
    /// Counts only under FAIR scheduling.
    pub pool: Option<String>,
    pub group: Option<String>,
    pub tags: Vec<String>,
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
