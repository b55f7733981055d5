//! What the operator reports, and all that it remembers across its own restarts.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SparkApplicationStatus {
    #[serde(default)]
    pub application_state: ApplicationState,
    /// The driver's spark.app.id, and the pods' spark-app-selector label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spark_application_id: Option<String>,
    #[serde(rename = "submissionID", skip_serializing_if = "Option::is_none")]
    pub submission_id: Option<String>,
    /// How many times the operator has set out to start a driver.
    #[serde(default)]
    pub submission_attempts: i32,
    /// How many driver pods there have been.
    #[serde(default)]
    pub execution_attempts: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_submission_attempt_time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub termination_time: Option<Time>,
    #[serde(default)]
    pub driver_info: DriverInfo,
    /// By pod name: the live executors, and those that ended most recently.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub executor_state: BTreeMap<String, ExecutorState>,
    #[serde(default)]
    pub executor_history: ExecutorHistory,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplicationState {
    #[serde(default)]
    pub state: State,
    /// Why the application failed, or what it is waiting for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_message: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    #[default]
    #[serde(rename = "")]
    New,
    Submitted,
    Running,
    Succeeding,
    Failing,
    Completed,
    Failed,
    SubmissionFailed,
    PendingRerun,
    Invalidating,
    Suspending,
    Suspended,
    Resuming,
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DriverInfo {
    /// Set once the pod exists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_name: Option<String>,
}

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
