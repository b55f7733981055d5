//! The `SparkApplication` resource.

// Clippy takes two printer columns of one type for a repeated attribute.
#![allow(clippy::duplicated_attributes)]

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Volume;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    BatchSchedulerOptions, Dependencies, DriverIngressOptions, DriverSpec, DynamicAllocation, ExecutorSpec, Monitoring,
    RestartPolicy, ServiceOptions, SparkApplicationStatus, rules,
};

/// What to run, and the pods to run it in.
#[derive(CustomResource, Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "sparkoperator.k8s.io",
    version = "v1beta2",
    kind = "SparkApplication",
    namespaced,
    shortname = "sparkapp",
    doc = "One run of a PySpark program or a SQL script.",
    status = "SparkApplicationStatus",
    // Kubernetes demands this of every group under k8s.io.
    annotation("api-approved.kubernetes.io", "https://github.com/kubeflow/spark-operator/pull/1298"),
    printcolumn(name = "Suspend", type_ = "boolean", json_path = ".spec.suspend"),
    printcolumn(name = "Status", type_ = "string", json_path = ".status.applicationState.state"),
    printcolumn(name = "Attempts", type_ = "integer", json_path = ".status.executionAttempts"),
    printcolumn(name = "Start", type_ = "string", json_path = ".status.lastSubmissionAttemptTime"),
    printcolumn(name = "Finish", type_ = "string", json_path = ".status.terminationTime"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Executors", type_ = "integer", json_path = ".status.runningExecutors"),
    printcolumn(name = "Tasks", type_ = "string", json_path = ".status.progress.summary")
)]
#[serde(rename_all = "camelCase")]
pub struct SparkApplicationSpec {
    /// Python or SQL. Ferro has no JVM, so the other types end as FAILED.
    #[serde(rename = "type")]
    pub application_type: ApplicationType,
    /// The program or script: a path in the driver's pod, with or without local:// before it.
    pub main_application_file: String,
    /// The program's arguments, passed exactly as written.
    #[serde(default)]
    pub arguments: Vec<String>,
    /// Only cluster is supported.
    pub mode: Option<DeployMode>,
    /// Copied to the pods' spark-version label.
    pub spark_version: Option<String>,
    /// Only "3" is supported.
    #[schemars(pattern("^[23]$"))]
    pub python_version: Option<String>,
    /// The image of both roles. The default is the one that the Helm chart names.
    pub image: Option<String>,
    #[schemars(pattern("^(Always|IfNotPresent|Never)?$"))]
    pub image_pull_policy: Option<String>,
    /// Names of Secrets.
    #[serde(default)]
    pub image_pull_secrets: Vec<String>,
    /// Settings. The fields of driver and executor win over them.
    #[serde(default)]
    #[schemars(extend("x-kubernetes-validations" = rules::spark_conf()))]
    pub spark_conf: BTreeMap<String, String>,
    /// Settings whose keys get the prefix "spark.hadoop.".
    #[serde(default)]
    pub hadoop_conf: BTreeMap<String, String>,
    /// A pod gets the volumes that its role mounts. Those named spark-local-dir-* hold scratch files.
    #[serde(default)]
    pub volumes: Vec<Volume>,
    /// For both roles. A role's own selector adds to it.
    #[serde(default)]
    pub node_selector: BTreeMap<String, String>,
    /// A pod's memory overhead as a share of its memory, such as "0.2".
    #[schemars(pattern(rules::DECIMAL))]
    pub memory_overhead_factor: Option<String>,
    pub driver: DriverSpec,
    pub executor: ExecutorSpec,

    /// Whether to run again, and after how long.
    pub restart_policy: Option<RestartPolicy>,
    /// Stands in for restartPolicy.onFailureRetries.
    #[schemars(range(min = 0))]
    pub failure_retries: Option<i32>,
    /// Stands in for restartPolicy.onFailureRetryInterval.
    #[schemars(range(min = 0))]
    pub retry_interval: Option<i64>,
    /// Stops the application, or keeps it from starting. Clearing it starts a new run.
    pub suspend: Option<bool>,
    /// How long after its end the application is deleted.
    pub time_to_live_seconds: Option<i64>,
    /// Keeps a drain from evicting the driver.
    pub driver_pod_disruption_budget: Option<bool>,
    pub dynamic_allocation: Option<DynamicAllocation>,
    pub deps: Option<Dependencies>,
    /// A ConfigMap to mount as SPARK_CONF_DIR. sparkConf wins over its spark-defaults.conf.
    pub spark_config_map: Option<String>,
    /// A ConfigMap to mount as HADOOP_CONF_DIR.
    pub hadoop_config_map: Option<String>,
    pub monitoring: Option<Monitoring>,
    /// For the service and ingress of the driver's UI.
    #[serde(rename = "sparkUIOptions")]
    pub spark_ui_options: Option<ServiceOptions>,
    /// Services and ingresses for other ports of the driver.
    #[serde(default)]
    pub driver_ingress_options: Vec<DriverIngressOptions>,

    pub main_class: Option<String>,
    pub proxy_user: Option<String>,
    pub batch_scheduler: Option<String>,
    pub batch_scheduler_options: Option<BatchSchedulerOptions>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum ApplicationType {
    #[default]
    Python,
    #[serde(rename = "SQL")]
    Sql,
    Java,
    Scala,
    R,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DeployMode {
    Cluster,
    Client,
    InClusterClient,
}
