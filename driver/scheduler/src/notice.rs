//! What listeners are told. A launch is a task's start, and a job's end is an action of its own.

use crate::{ExecutorId, JobId, JobOptions, ShuffleId, StageId, TaskId};

/// `attempt` is the number of a stage's attempt, and `index` a task's place in its stage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice<P, R> {
    /// `stages` is the job's whole lineage, parents first, so that the final stage is the last.
    JobStarted {
        job: JobId,
        options: JobOptions,
        stages: Vec<StageInfo<P>>,
    },
    /// The attempt has `tasks` to run, with the priority and in the pool of `job`.
    StageSubmitted {
        stage: StageId,
        attempt: u32,
        tasks: u32,
        payload: P,
        job: JobId,
        pool: String,
    },
    /// Comes once for each attempt that was submitted. Tasks of it may still end afterwards.
    StageCompleted {
        stage: StageId,
        attempt: u32,
        failure: Option<String>,
    },
    /// Comes once for each launch. For a task of a disconnected executor, it waits for the reason.
    TaskEnded {
        task: TaskId,
        executor: ExecutorId,
        stage: StageId,
        attempt: u32,
        index: u32,
        reason: EndReason<R>,
    },
    /// The output of a task that had succeeded is lost, and the running attempt computes it again.
    TaskResubmitted {
        stage: StageId,
        attempt: u32,
        index: u32,
    },
    SpeculativeTaskSubmitted {
        stage: StageId,
        attempt: u32,
        index: u32,
    },
    /// The executor takes no more tasks.
    ExecutorDecommissioning {
        executor: ExecutorId,
    },
    /// Comes once for each executor that was taken on. For a disconnected one, it waits for the reason.
    ExecutorRemoved {
        executor: ExecutorId,
        reason: String,
    },
    /// For one attempt of a stage, or else for the application. `failures` counts tasks, or a node's executors.
    Excluded {
        target: Exclusion,
        stage: Option<(StageId, u32)>,
        failures: u32,
    },
    /// An exclusion for the application has run out.
    Unexcluded {
        target: Exclusion,
    },
    /// A job named a pool that is not defined, which deserves a warning.
    PoolCreated {
        name: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StageInfo<P> {
    pub id: StageId,
    pub parents: Vec<StageId>,
    pub tasks: u32,
    pub payload: P,
    /// What a map stage writes.
    pub shuffle: Option<ShuffleId>,
    /// Whether the job can do without running it, as long as no output is lost.
    pub skipped: bool,
}

/// Spark's `TaskEndReason`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EndReason<R> {
    Success,
    Failed {
        error: R,
    },
    FetchFailed {
        shuffle: ShuffleId,
        executor: ExecutorId,
        message: String,
    },
    /// Also for a task that was told to die, and whose success came too late to be of use.
    Killed {
        reason: &'static str,
    },

    ExecutorLost {
        reason: String,
        caused_by_application: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exclusion {
    Executor(ExecutorId),
    Node(String),
}
