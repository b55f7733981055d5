//! Joins.

use std::sync::{Arc, OnceLock};

use datafusion::common::JoinType;
use datafusion::physical_plan::joins::HashJoinExec;
use serde::{Deserialize, Serialize};

use super::Expressions;

/// A hash join, or a nested-loop join when there are no keys.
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
    /// Whether every task reads the whole build side. Otherwise the join takes a [`super::Split::Pair`].
    pub broadcast: bool,
    /// Which of the join's columns are returned.
    pub output: Vec<usize>,
    /// The first task's join. On each executor, the other tasks of a broadcast join probe its table.
    #[serde(skip)]
    pub first: Arc<OnceLock<HashJoinExec>>,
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
        match (self.broadcast, self.build_keys.is_empty()) {
            (true, false) => "BroadcastHashJoin",
            (false, false) => "ShuffledHashJoin",
            (true, true) => "BroadcastNestedLoopJoin",
            (false, true) => "ShuffledNestedLoopJoin",
        }
    }
}
