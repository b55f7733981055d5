//! What the operator reports, and all that it remembers across its own restarts.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ExecutorHistory, ExecutorState};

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
    #[serde(default)]
    pub running_executors: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    /// Running, Suspended, Completed, Failed, and Finished for either of the last two.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Of the spec that the rest describes, leaving out the fields that can change without a rerun.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spec_digest: Option<String>,
    /// Numbers the submissions. Unlike submissionAttempts, it does not start again when the spec changes.
    #[serde(default)]
    pub submission_serial: i32,
    #[serde(default)]
    pub restarts: Restarts,
    /// Since when the driver, or else every executor, has been waiting to start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_since: Option<Time>,
    /// The settings of spark-defaults.conf that shape pods, as they were at submission.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spark_defaults: Option<BTreeMap<String, String>>,
}

/// Tasks since the driver started.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub tasks: i64,
    pub finished_tasks: i64,
    /// Such as "12/40".
    pub summary: String,
    pub update_time: Time,
}

/// What the restart policy goes by.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Restarts {
    pub failed_runs: i32,
    pub failed_submissions: i32,
    /// Failures since the last run that succeeded or lasted.
    pub failures_in_a_row: i32,
    /// Set when the run has ended and another is to follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_attempt_time: Option<Time>,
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

impl State {
    /// Only a change of the spec leads out of these.
    pub fn is_terminal(self) -> bool {
        matches!(self, Self::Completed | Self::Failed)
    }

    /// Whether a submission is under way.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Submitted | Self::Running | Self::Unknown)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DriverInfo {
    /// Set once the pod exists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_name: Option<String>,
    #[serde(rename = "webUIServiceName", skip_serializing_if = "Option::is_none")]
    pub web_ui_service_name: Option<String>,
    #[serde(rename = "webUIPort", skip_serializing_if = "Option::is_none")]
    pub web_ui_port: Option<i32>,
    /// The service's address and port.
    #[serde(rename = "webUIAddress", skip_serializing_if = "Option::is_none")]
    pub web_ui_address: Option<String>,
    #[serde(rename = "webUIIngressName", skip_serializing_if = "Option::is_none")]
    pub web_ui_ingress_name: Option<String>,
    #[serde(rename = "webUIIngressAddress", skip_serializing_if = "Option::is_none")]
    pub web_ui_ingress_address: Option<String>,
}
