//! The optional parts of an application's spec.

use std::collections::BTreeMap;

use k8s_openapi::api::networking::v1::IngressTLS;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rules;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestartPolicy {
    #[serde(rename = "type")]
    pub restart_type: Option<RestartType>,
    /// Under OnFailure, how many failed runs are followed by another.
    #[schemars(range(min = 0))]
    pub on_failure_retries: Option<i32>,
    /// Seconds; 5 by default. The wait grows with each failure in a row.
    #[schemars(range(min = 1))]
    pub on_failure_retry_interval: Option<i64>,
    /// Under OnFailure, how many times to try again when no driver could be created.
    #[schemars(range(min = 0))]
    pub on_submission_failure_retries: Option<i32>,
    /// Seconds; 5 by default.
    #[schemars(range(min = 1))]
    pub on_submission_failure_retry_interval: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum RestartType {
    Never,
    OnFailure,
    Always,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = rules::executor_bounds()))]
pub struct DynamicAllocation {
    pub enabled: Option<bool>,
    #[schemars(range(min = 0))]
    pub initial_executors: Option<i32>,
    #[schemars(range(min = 0))]
    pub min_executors: Option<i32>,
    #[schemars(range(min = 0))]
    pub max_executors: Option<i32>,
    pub shuffle_tracking_enabled: Option<bool>,
    /// Milliseconds.
    #[schemars(range(min = 0))]
    pub shuffle_tracking_timeout: Option<i64>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Dependencies {
    pub files: Vec<String>,
    pub py_files: Vec<String>,
    pub archives: Vec<String>,
    pub jars: Vec<String>,
    pub packages: Vec<String>,
    pub exclude_packages: Vec<String>,
    pub repositories: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Monitoring {
    pub expose_driver_metrics: bool,
    pub expose_executor_metrics: bool,
    pub metrics_properties: Option<String>,
    pub metrics_properties_file: Option<String>,
    pub prometheus: Option<Prometheus>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Prometheus {
    pub jmx_exporter_jar: Option<String>,
    /// Where drivers and executors serve /metrics.
    #[schemars(range(min = 1024, max = 49151))]
    pub port: Option<i32>,
    pub port_name: Option<String>,
    pub config_file: Option<String>,
    pub configuration: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceOptions {
    #[schemars(range(min = 1, max = 65535))]
    pub service_port: Option<i32>,
    pub service_port_name: Option<String>,
    #[schemars(pattern("^(ClusterIP|NodePort|LoadBalancer)$"))]
    pub service_type: Option<String>,
    pub service_annotations: BTreeMap<String, String>,
    pub service_labels: BTreeMap<String, String>,
    pub ingress_annotations: BTreeMap<String, String>,
    #[serde(rename = "ingressTLS")]
    pub ingress_tls: Vec<IngressTLS>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("required" = ["servicePort", "servicePortName"]))]
pub struct DriverIngressOptions {
    #[serde(flatten)]
    pub service: ServiceOptions,
    /// A host and a path, in which {{$appName}}, {{$appNamespace}} and {{$appId}} are filled in.
    #[serde(rename = "ingressURLFormat")]
    pub ingress_url_format: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BatchSchedulerOptions {
    pub queue: Option<String>,
    pub priority_class_name: Option<String>,
    pub resources: BTreeMap<String, Quantity>,
}
