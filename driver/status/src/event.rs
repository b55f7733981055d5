//! What the driver tells its listeners.

use std::sync::Arc;

use ferro_conf::{Conf, Pool};
use ferro_scheduler::{ExecutorId, JobId, Placement, ShuffleId, StageId};

use crate::{TaskEnd, TaskInfo};

/// The executor of local mode, which runs inside the driver. It is shown as `driver`.
pub const DRIVER_EXECUTOR: ExecutorId = ExecutorId(0);

/// The bus stamps each event with the time. One that names something unknown does nothing.
#[derive(Debug)]
pub enum Event {
    /// Posted by `Status::configure`.
    Configured(Arc<Conf>),
    /// The pools of the allocation file. Those that only jobs name need not be told.
    PoolsDefined(Vec<Pool>),
    ExecutorAdded(Box<ExecutorInfo>),
    ExecutorPlaced {
        executor: ExecutorId,
        placement: Placement,
    },
    ExecutorMeasured {
        executor: ExecutorId,
        gauges: ExecutorGauges,
    },
    /// From the whole application, or no longer.
    ExecutorExcluded {
        executor: ExecutorId,
        excluded: bool,
    },
    NodeExcluded {
        node: String,
        excluded: bool,
    },
    ExecutorExcludedForStage {
        executor: ExecutorId,
        stage: StageId,
        attempt: u32,
    },
    ExecutorDecommissioned {
        executor: ExecutorId,
    },
    ExecutorRemoved {
        executor: ExecutorId,
        reason: String,
    },
    /// `text` is the statement, or a few words on a DataFrame's action. `plan` is the logical plan, and may be empty.
    QueryStarted {
        query: u64,
        text: String,
        plan: String,
    },
    QueryEnded {
        query: u64,
        error: Option<String>,
    },
    JobStarted(Arc<JobInfo>),
    /// A cancelled job has failed, as in Spark.
    JobEnded {
        job: JobId,
        error: Option<String>,
    },
    /// `tasks` is how many this attempt has to run.
    StageSubmitted {
        stage: StageId,
        attempt: u32,
        tasks: u32,
    },
    StageCompleted {
        stage: StageId,
        attempt: u32,
        error: Option<String>,
    },
    TaskStarted(TaskInfo),
    TaskEnded(TaskEnd),
}

impl Event {
    pub(crate) fn begins_work(&self) -> bool {
        matches!(self, Self::JobStarted(_) | Self::QueryStarted { .. })
    }
}

#[derive(Clone, Debug)]
pub struct ExecutorInfo {
    pub id: ExecutorId,
    /// `host:port`, where it serves shuffle blocks.
    pub address: String,
    pub cores: u32,
    /// The budget for operators, shuffle blocks and cache, in bytes.
    pub memory: u64,
    pub placement: Placement,
}

/// What an executor's heartbeat says, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExecutorGauges {
    /// Held by operators.
    pub execution_memory: u64,
    /// Held by shuffle blocks, cached partitions and broadcasts.
    pub storage_memory: u64,
    pub disk: u64,
    /// Of the whole process.
    pub resident_memory: u64,
}

#[derive(Debug)]
pub struct JobInfo {
    pub id: JobId,
    /// The action and its call site, such as `collect at app.py:12`.
    pub name: String,
    pub description: Option<String>,
    pub group: Option<String>,
    pub tags: Vec<String>,
    pub pool: Option<String>,
    pub query: Option<u64>,
    /// Its whole lineage, each stage with whether it is skipped because its output is there.
    pub stages: Vec<(Arc<StageInfo>, bool)>,
}

#[derive(Debug)]
pub struct StageInfo {
    pub id: StageId,
    pub name: String,
    /// For a result stage, as many as the job asks for.
    pub tasks: u32,
    pub parents: Vec<StageId>,
    /// None for a result stage.
    pub writes: Option<ShuffleId>,
    pub barrier: bool,
    /// What each task runs, as a tree in pre-order. For an RDD, its transformations from the last to the first.
    pub operators: Arc<[Operator]>,
}

impl StageInfo {
    /// Its operators, one on each line.
    pub(crate) fn outline(&self) -> String {
        self.operators.iter().map(|operator| operator.line() + "\n").collect()
    }
}

#[derive(Clone, Debug)]
pub struct Operator {
    /// 0 for the root, and one more than its parent's for any other.
    pub depth: u32,
    /// Such as `HashJoin`.
    pub name: String,
    /// Its keys, filter or files, on one line.
    pub detail: String,
    /// The shuffles, broadcasts and caches that it reads.
    pub reads: Vec<ShuffleId>,
}

impl Operator {
    pub(crate) fn line(&self) -> String {
        const DEEPEST_INDENT: usize = 40;
        let indent = "  ".repeat((self.depth as usize).min(DEEPEST_INDENT));
        format!("{indent}{} {}", self.name, self.detail).trim_end().to_owned()
    }
}
