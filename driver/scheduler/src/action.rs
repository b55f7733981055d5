//! What the scheduler asks for.

use std::sync::Arc;

use crate::{ExecutorId, JobId, Locality, Notice, ShuffleId, StageId, TaskId};

/// To be carried out in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action<P, R> {
    /// `attempt` counts the earlier runs of this partition in this attempt of the stage. The task holds its slot until
    /// it is reported ended or its executor is lost. None of `stage.inputs` is on an executor that is known to be lost.
    /// All launches of a barrier stage's attempt answer one event.
    Launch {
        executor: ExecutorId,
        task: TaskId,
        attempt: u32,
        /// The task's place among those of its stage.
        index: u32,
        partition: u32,
        locality: Locality,
        speculative: bool,
        stage: Arc<StageAttempt<P>>,
    },
    /// The task's end must still be reported.
    Kill {
        executor: ExecutorId,
        task: TaskId,
    },

    /// Comes once for each partition, in any order.
    PartitionDone {
        job: JobId,
        partition: u32,
        result: R,
    },
    /// Comes once, and is the last word on the job. One that is refused ends with no [`Notice::JobStarted`].
    JobEnded {
        job: JobId,
        outcome: JobOutcome<R>,
    },
    /// No task of the attempt runs, and none will. Comes once for each attempt that launched a task.
    StageAttemptEnded {
        id: u64,
    },
    /// The scheduler has given up on the executor, and already treats it as lost.
    RemoveExecutor {
        executor: ExecutorId,
        reason: String,
    },
    /// `to` is to copy what these tasks wrote. `from` keeps serving it.
    MoveOutputs {
        shuffle: ShuffleId,
        tasks: Vec<TaskId>,
        from: ExecutorId,
        to: ExecutorId,
    },
    /// The executor may exit: no task runs on it or reads from it. The scheduler has forgotten it.
    Retire {
        executor: ExecutorId,
    },
    /// Replaces the one before.
    Demand(Demand),
    Notice(Notice<P, R>),
}

/// The executors that the application wants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    /// How many there should be, apart from those that have been told to stop. Having more is no reason to stop one
    /// that has registered: the scheduler says which go, and when.
    pub executors: u32,
    /// With how many pending tasks wait for each, by name.
    pub preferred_nodes: Vec<(String, u32)>,
    pub excluded_nodes: Vec<String>,
}

/// What the tasks of one attempt of a stage have in common.
#[derive(Debug, PartialEq, Eq)]
pub struct StageAttempt<P> {
    /// Never repeated.
    pub id: u64,
    pub stage: StageId,
    /// How many attempts of the stage came before this one.
    pub number: u32,
    /// Rises whenever `inputs` change, because outputs have moved.
    pub revision: u32,
    pub payload: P,
    /// For each parent, where its outputs are, by map index.
    pub inputs: Vec<(ShuffleId, Vec<MapLocation>)>,
}

/// Which task wrote a map output, and who holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MapLocation {
    pub executor: ExecutorId,
    pub task: TaskId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobOutcome<R> {
    Succeeded,
    /// `sizes` are summed over the maps and indexed by reduce partition, up to the last one that is not empty.
    MapStageDone {
        sizes: Vec<Size>,
    },
    /// With an `error`, which is the last failed task's own, the whole story reads "{message}: {error}".
    Failed {
        message: String,
        error: Option<R>,
    },
    /// `reason` is a whole message, such as "Job 3 cancelled part of cancelled job group etl".
    Cancelled {
        reason: String,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub bytes: u64,
    pub rows: u64,
}
