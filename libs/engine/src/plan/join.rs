//! Joins.

use std::sync::{Arc, OnceLock};

use datafusion::common::JoinType;
use datafusion::physical_plan::joins::HashJoinExec;
use serde::{Deserialize, Serialize};

use super::Expressions;

/// A join by keys, or a nested-loop join when there are no keys.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Join {
    /// The build side is the left one.
    #[serde(with = "super::codec::join_type")]
    pub join_type: JoinType,
    pub build_keys: Expressions,
    pub probe_keys: Expressions,
    pub nulls_match: bool,
    /// For `NOT IN`: how many of the leading keys are the values that are compared.
    pub not_in_keys: Option<usize>,
    pub residual: Option<Residual>,
    pub meeting: Meeting,
    /// Which of the join's columns are returned.
    pub output: Vec<usize>,
    /// The first task's join. On each executor, the other tasks of a broadcast join probe its table.
    #[serde(skip)]
    pub first: Arc<OnceLock<HashJoinExec>>,
}

/// How the rows of the two sides find each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Meeting {
    /// The build side is a plain read of a shuffle, and every task gets all of it.
    Broadcast,
    /// Task `n` of one side meets task `n` of the other. Takes a [`super::Split::Pair`].
    TaskByTask,
    /// The same, but both sides are sorted, so that neither need fit in memory.
    Merged,
}

/// What a pair of rows must satisfy beyond equal keys.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Residual {
    /// Over `build_columns`, then `probe_columns`.
    pub predicate: Expressions,
    pub build_columns: Vec<usize>,
    pub probe_columns: Vec<usize>,
}

impl Join {
    pub fn name(&self) -> &'static str {
        match (self.meeting, self.build_keys.is_empty()) {
            (Meeting::Broadcast, false) => "BroadcastHashJoin",
            (Meeting::TaskByTask, false) => "ShuffledHashJoin",
            (Meeting::Broadcast, true) => "BroadcastNestedLoopJoin",
            (Meeting::TaskByTask, true) => "ShuffledNestedLoopJoin",
            (Meeting::Merged, _) => "SortMergeJoin",
        }
    }
}
