//! What a manifest says of the driver's pod and of the executors' pods.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Affinity, Container, ContainerPort, EnvFromSource, EnvVar, HostAlias, Lifecycle, PodDNSConfig, PodSecurityContext,
    SecurityContext, Toleration, VolumeMount,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rules;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct DriverSpec {
    #[serde(flatten)]
    pub pod: RoleSpec,
    /// The default is the application's name and "-driver".
    pub pod_name: Option<String>,
    /// For the service through which executors reach the driver.
    pub service_annotations: BTreeMap<String, String>,
    /// For the service through which executors reach the driver.
    pub service_labels: BTreeMap<String, String>,
    /// Becomes spark.master. The driver itself never calls Kubernetes.
    pub kubernetes_master: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ExecutorSpec {
    #[serde(flatten)]
    pub pod: RoleSpec,
    /// How many executors to keep running. Sets spark.executor.instances.
    #[schemars(range(min = 1))]
    pub instances: Option<i32>,
    /// With false, ended pods stay, for their logs.
    pub delete_on_termination: Option<bool>,
}

/// The fields that both roles have. Those without a description mean what they do in a Kubernetes pod.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct RoleSpec {
    /// How many tasks an executor runs at a time. It is also the pod's CPU request, unless coreRequest is given.
    #[schemars(range(min = 1))]
    pub cores: Option<i32>,
    /// The pod's CPU request, such as "500m".
    #[schemars(pattern(rules::QUANTITY))]
    pub core_request: Option<String>,
    /// The pod's CPU limit. There is none by default.
    #[schemars(pattern(rules::QUANTITY))]
    pub core_limit: Option<String>,
    /// Such as "512m", "2g" or "1.5Gi". The pod asks for this much, and the overhead.
    #[schemars(pattern(rules::MEMORY))]
    pub memory: Option<String>,
    /// Memory for Python and the allocator, on top of memory.
    #[schemars(pattern(rules::MEMORY))]
    pub memory_overhead: Option<String>,
    /// The pod's memory limit. The default is its request.
    #[schemars(pattern(rules::MEMORY))]
    pub memory_limit: Option<String>,
    /// An extended resource for the pod.
    pub gpu: Option<Gpu>,
    /// Wins over the application's image.
    pub image: Option<String>,
    /// Without one, the pod gets no token for the Kubernetes API.
    pub service_account: Option<String>,
    /// Has no effect, since there is no JVM.
    pub java_options: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,

    pub env: Vec<EnvVar>,
    pub env_from: Vec<EnvFromSource>,
    /// Environment variables, passed exactly as written.
    pub env_vars: BTreeMap<String, String>,
    /// Environment variables whose values are in Secrets.
    pub env_secret_key_refs: BTreeMap<String, SecretKey>,

    /// Mounts of the application's volumes.
    pub volume_mounts: Vec<VolumeMount>,
    /// ConfigMaps to mount, read-only.
    pub config_maps: Vec<NamedPath>,
    /// Secrets to mount, read-only.
    pub secrets: Vec<MountedSecret>,

    pub affinity: Option<Affinity>,
    pub tolerations: Vec<Toleration>,
    pub node_selector: BTreeMap<String, String>,
    pub scheduler_name: Option<String>,
    pub priority_class_name: Option<String>,
    /// Merged over defaults that pass the restricted Pod Security level.
    pub pod_security_context: Option<PodSecurityContext>,
    /// Merged over defaults that pass the restricted Pod Security level.
    pub security_context: Option<SecurityContext>,
    pub lifecycle: Option<Lifecycle>,
    pub dns_config: Option<PodDNSConfig>,
    pub host_aliases: Vec<HostAlias>,
    pub host_network: Option<bool>,
    pub share_process_namespace: Option<bool>,
    #[schemars(range(min = 0))]
    pub termination_grace_period_seconds: Option<i64>,
    pub ports: Vec<ContainerPort>,

    pub sidecars: Vec<Container>,
    pub init_containers: Vec<Container>,
    /// A pod template, over which the other fields are applied.
    #[schemars(schema_with = "rules::any_object")]
    pub template: Option<serde_json::Value>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Gpu {
    /// The resource's name, such as "nvidia.com/gpu".
    pub name: String,
    pub quantity: i64,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct SecretKey {
    pub name: String,
    pub key: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct NamedPath {
    pub name: String,
    pub path: String,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MountedSecret {
    pub name: String,
    pub path: String,
    /// Any type but Generic also sets the variable that points at the credentials.
    pub secret_type: Option<SecretType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub enum SecretType {
    Generic,
    #[serde(rename = "GCPServiceAccount")]
    GcpServiceAccount,
    HadoopDelegationToken,
}
