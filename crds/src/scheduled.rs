//! The `ScheduledSparkApplication` resource.

// Clippy takes two printer columns of one type for a repeated attribute.
#![allow(clippy::duplicated_attributes)]

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::SparkApplicationSpec;

/// An application, and when to run it.
#[derive(CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "sparkoperator.k8s.io",
    version = "v1beta2",
    kind = "ScheduledSparkApplication",
    namespaced,
    shortname = "scheduledsparkapp",
    doc = "A SparkApplication that runs on a schedule.",
    status = "ScheduleStatus",
    annotation("api-approved.kubernetes.io", "https://github.com/kubeflow/spark-operator/pull/1298"),
    printcolumn(name = "Schedule", type_ = "string", json_path = ".spec.schedule"),
    printcolumn(name = "TimeZone", type_ = "string", json_path = ".spec.timeZone"),
    printcolumn(name = "Suspend", type_ = "boolean", json_path = ".spec.suspend"),
    printcolumn(name = "Last Run", type_ = "date", json_path = ".status.lastRun"),
    printcolumn(name = "Last Run Name", type_ = "string", json_path = ".status.lastRunName"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Status", type_ = "string", json_path = ".status.scheduleState")
)]
pub struct ScheduledSparkApplicationSpec {
    #[serde(flatten)]
    pub timing: Timing,
    pub template: SparkApplicationSpec,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Timing {
    /// Five cron fields, a name such as "@daily", or "@every 90m". It may start with CRON_TZ=ZONE.
    #[schemars(length(min = 1))]
    pub schedule: String,
    /// An IANA name. The default, and the meaning of Local, is UTC.
    pub time_zone: Option<String>,
    /// Stops new runs.
    pub suspend: Option<bool>,
    /// What to do when a run is due and an earlier one has not ended. The default is Allow.
    pub concurrency_policy: Option<ConcurrencyPolicy>,
    /// How many completed runs to keep; 1 by default.
    #[schemars(range(min = 0))]
    pub successful_run_history_limit: Option<i32>,
    /// How many failed runs to keep; 1 by default.
    #[schemars(range(min = 0))]
    pub failed_run_history_limit: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum ConcurrencyPolicy {
    Allow,
    Forbid,
    Replace,
    #[serde(rename = "")]
    Unset,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ScheduleStatus {
    /// Scheduled or FailedValidation.
    pub schedule_state: String,
    /// What is wrong with the schedule, or why the last run that was due did not start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_run: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_run_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_run: Option<Time>,
    /// The time zone and schedule from which nextRun was worked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_schedule: Option<String>,
    /// Newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub past_successful_run_names: Vec<String>,
    /// Newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub past_failed_run_names: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
}
