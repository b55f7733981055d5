//! What is told of one run of one task.

use std::fmt;
use std::sync::Arc;

use ferro_scheduler::{ExecutorId, Locality, ShuffleId, StageId, TaskId};

use crate::Timestamp;

/// Made at the launch and given again at the end, so that an end means something even if its start was dropped.
#[derive(Clone, Copy, Debug)]
pub struct TaskInfo {
    pub id: TaskId,
    pub stage: StageId,
    pub stage_attempt: u32,
    /// Its place among the tasks of this attempt of the stage.
    pub index: u32,
    pub attempt: u32,
    pub partition: u32,
    pub executor: ExecutorId,
    pub locality: Locality,
    pub speculative: bool,
    pub launched: Timestamp,
}

#[derive(Debug)]
pub struct TaskEnd {
    pub task: TaskInfo,
    /// None for a success.
    pub failure: Option<Arc<TaskFailure>>,
    pub metrics: TaskMetrics,
    /// Rows put out and nanoseconds spent, in the order of the stage's `operators`. May be empty.
    pub operators: Vec<(u64, u64)>,
}

/// Spark's reasons for a task to end without success.
#[derive(Clone, Debug)]
pub enum TaskFailure {
    /// `class` is the error's condition or type, such as `DIVIDE_BY_ZERO` or `PythonException`.
    Error {
        class: String,
        message: String,
    },
    FetchFailed {
        shuffle: ShuffleId,
        executor: ExecutorId,
        message: String,
    },
    ExecutorLost {
        reason: String,
        caused_by_application: bool,
    },
    Killed {
        reason: String,
    },
}

impl TaskFailure {
    /// Whether it counts among the killed tasks rather than the failed ones.
    pub(crate) fn is_kill(&self) -> bool {
        matches!(self, Self::Killed { .. })
    }
}

impl fmt::Display for TaskFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Error { class, message } => write!(formatter, "{class}: {message}"),
            Self::FetchFailed { shuffle, executor, message } => {
                write!(formatter, "FetchFailed (shuffle {shuffle} on executor {executor}): {message}")
            }
            Self::ExecutorLost { reason, .. } => write!(formatter, "ExecutorLostFailure: {reason}"),
            Self::Killed { reason } => write!(formatter, "TaskKilled ({reason})"),
        }
    }
}

macro_rules! task_metrics {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What is not measured stays 0.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct TaskMetrics {
            $($(#[$doc])* pub $name: u64,)*
        }

        impl TaskMetrics {
            pub(crate) fn add(&mut self, other: &Self) {
                $(self.$name = self.$name.saturating_add(other.$name);)*
            }
        }
    };
}

task_metrics! {
    /// Decoding the plan and building the operators.
    deserialize_nanos,
    run_nanos,
    cpu_nanos,
    result_bytes,
    peak_memory,
    memory_spilled,
    disk_spilled,
    input_bytes,
    input_records,
    output_bytes,
    output_records,
    shuffle_local_bytes,
    shuffle_remote_bytes,
    shuffle_local_blocks,
    shuffle_remote_blocks,
    shuffle_read_records,
    fetch_wait_nanos,
    shuffle_write_bytes,
    shuffle_write_records,
    shuffle_write_nanos,
}

impl TaskMetrics {
    pub(crate) fn shuffle_read_bytes(&self) -> u64 {
        self.shuffle_local_bytes.saturating_add(self.shuffle_remote_bytes)
    }
}
