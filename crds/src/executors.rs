//! What a status says of executors.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ExecutorState {
    Pending,
    Running,
    Completed,
    Failed,
    Unknown,
}

impl ExecutorState {
    /// `Unknown` is a pod that was taken away, so it has ended too.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Pending | Self::Running)
    }
}

/// What has become of this submission's executors.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ExecutorHistory {
    /// The highest executor id that has been given out.
    #[schemars(with = "i64")]
    pub last_id: u32,
    /// How many executors count against spark.executor.maxNumFailures.
    #[schemars(with = "i64")]
    pub failures: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_failure_time: Option<Time>,
    /// No executor is started before this time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub back_off_until: Option<Time>,
    /// Executors that have been replaced, but still run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leaving: Vec<Departure>,
    /// Oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recent_exits: Vec<ExecutorExit>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExecutorExit {
    #[schemars(with = "i64")]
    pub id: u32,
    pub reason: String,
    /// Whether the tasks that it was running count as failed.
    pub caused_by_application: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Departure {
    #[schemars(with = "i64")]
    pub id: u32,
    pub reason: String,
    /// When it counts as ended, even if its node has not said so.
    pub deadline: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
}
