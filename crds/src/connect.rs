//! The `SparkConnect` resource.

// Clippy takes two printer columns of one type for a repeated attribute.
#![allow(clippy::duplicated_attributes)]

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Service;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DynamicAllocation, SparkApplicationStatus, rules};

/// The server's pod and its executors.
#[derive(CustomResource, Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "sparkoperator.k8s.io",
    version = "v1alpha1",
    kind = "SparkConnect",
    namespaced,
    shortname = "sparkconn",
    doc = "A Spark Connect server that stays up, for any number of clients.",
    status = "SparkConnectStatus",
    annotation("api-approved.kubernetes.io", "https://github.com/kubeflow/spark-operator/pull/1298"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Status", type_ = "string", json_path = ".status.state"),
    printcolumn(name = "PodName", type_ = "string", json_path = ".status.server.podName"),
    printcolumn(name = "Executors", type_ = "integer", json_path = ".status.run.runningExecutors")
)]
#[serde(rename_all = "camelCase")]
pub struct SparkConnectSpec {
    /// Copied to the pods' spark-version label.
    pub spark_version: Option<String>,
    /// The image of both roles. The default is the one in a role's template, or else the one that the chart names.
    pub image: Option<String>,
    /// Settings. The fields of server and executor win over them.
    #[serde(default)]
    #[schemars(extend("x-kubernetes-validations" = rules::spark_conf()))]
    pub spark_conf: BTreeMap<String, String>,
    /// Settings whose keys get the prefix "spark.hadoop.".
    #[serde(default)]
    pub hadoop_conf: BTreeMap<String, String>,
    pub dynamic_allocation: Option<DynamicAllocation>,
    pub server: ServerSpec,
    pub executor: ConnectExecutorSpec,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct ServerSpec {
    #[serde(flatten)]
    pub pod: ConnectPodSpec,
    /// The base of the service through which clients reach the server.
    #[serde(default)]
    #[schemars(schema_with = "rules::any_object")]
    pub service: Option<Service>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct ConnectExecutorSpec {
    #[serde(flatten)]
    pub pod: ConnectPodSpec,
    /// How many executors to keep running. It may be 0 only under dynamic allocation.
    #[schemars(range(min = 0))]
    pub instances: Option<i32>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct ConnectPodSpec {
    #[schemars(range(min = 1))]
    pub cores: Option<i32>,
    /// Such as "512m", "2g" or "1.5Gi". The pod asks for this much, and the overhead.
    #[schemars(pattern(rules::MEMORY))]
    pub memory: Option<String>,
    /// A pod template.
    #[schemars(schema_with = "rules::any_object")]
    pub template: Option<serde_json::Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SparkConnectStatus {
    /// Provisioning, Ready, NotReady or Failed.
    pub state: String,
    /// ServerPodReady, whose message says what is wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    pub server: ServerStatus,
    /// How many executors are pending, and how many are running.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub executors: BTreeMap<String, i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_update_time: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// The server is run as an application that always restarts. This is that application's status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<SparkApplicationStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ServerStatus {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_ip: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_name: Option<String>,
}
