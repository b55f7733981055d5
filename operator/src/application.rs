//! A `SparkApplication` or a `SparkConnect` as the API server holds it, which may be malformed.
//!
//! A `SparkConnect` is read as an application that always restarts, so both are run by the same logic.

use std::borrow::Cow;

use ferro_crds::{
    ConnectPodSpec, DriverSpec, ExecutorSpec, RestartPolicy, RestartType, RoleSpec, SparkApplication,
    SparkApplicationSpec, SparkApplicationStatus, SparkConnect, SparkConnectSpec, SparkConnectStatus,
};
use k8s_openapi::api::core::v1::Service;
use kube::Resource;
use kube::api::ObjectMeta;
use kube::core::DynamicResourceScope;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::names::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flavor {
    /// A `SparkApplication`.
    Batch,
    /// A `SparkConnect`.
    Server,
}

/// Reading one never fails on its spec or status, so one bad object cannot break the list or watch that it is in.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Stored")]
pub struct Application {
    pub metadata: ObjectMeta,
    pub spec: Result<SparkApplicationSpec, String>,
    /// Changes when the application must run again.
    pub spec_digest: String,
    pub status: Result<SparkApplicationStatus, String>,
    pub server: Option<Box<Server>>,
}

/// What only a `SparkConnect` has.
#[derive(Clone, Debug)]
pub struct Server {
    pub service: Option<Service>,
    /// Without its `run`, which is the application's status.
    pub status: SparkConnectStatus,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    kind: String,
    metadata: ObjectMeta,
    spec: Value,
    status: Value,
}

impl From<Stored> for Application {
    fn from(Stored { kind, metadata, spec, status }: Stored) -> Self {
        let spec_digest = rerun_digest(spec.clone());
        if kind != SparkConnect::kind(&()) {
            return Self { metadata, spec: read_spec(spec), spec_digest, status: read_status(status), server: None };
        }
        let spec = read_spec::<SparkConnectSpec>(spec);
        let service = spec.as_ref().ok().and_then(|spec| spec.server.service.clone());
        let mut status = read_status::<SparkConnectStatus>(status);
        let run = status.as_mut().map_err(|error| error.clone()).and_then(|status| match status.run.take() {
            None if status.server.pod_name.is_some() => Err("another operator runs this server".to_owned()),
            run => Ok(run.unwrap_or_default()),
        });
        let server = Some(Box::new(Server { service, status: status.unwrap_or_default() }));
        Self { metadata, spec: spec.map(as_application), spec_digest, status: run, server }
    }
}

impl Application {
    pub fn flavor(&self) -> Flavor {
        if self.server.is_some() { Flavor::Server } else { Flavor::Batch }
    }

    /// A message about the spec, with its fields named as the manifest names them.
    pub(crate) fn in_its_terms(&self, message: &str) -> String {
        message.replace("spec.driver", if self.server.is_some() { "spec.server" } else { "spec.driver" })
    }
}

/// Ownership goes by UID, so the pods of a deleted namesake are not this one's. Anyone can write a UID into an object of
/// their own, so it counts only within the namespace.
pub fn owns(owner: &ObjectMeta, child: &ObjectMeta) -> bool {
    child.owner_references.iter().flatten().any(|reference| Some(&reference.uid) == owner.uid.as_ref())
        && child.namespace == owner.namespace
}

pub(crate) fn read_spec<T: DeserializeOwned>(spec: Value) -> Result<T, String> {
    let spec = serde_json::from_value::<Option<T>>(spec).map_err(|error| format!("The spec is malformed: {error}."))?;
    spec.ok_or_else(|| "There is no spec.".to_owned())
}

pub(crate) fn read_status<T: DeserializeOwned + Default>(status: Value) -> Result<T, String> {
    let status = serde_json::from_value::<Option<T>>(status);
    status.map(Option::unwrap_or_default).map_err(|error| format!("its status is malformed: {error}"))
}

fn as_application(spec: SparkConnectSpec) -> SparkApplicationSpec {
    let role = |ConnectPodSpec { cores, memory, template }| RoleSpec { cores, memory, template, ..RoleSpec::default() };
    SparkApplicationSpec {
        spark_version: spec.spark_version,
        image: spec.image,
        spark_conf: spec.spark_conf,
        hadoop_conf: spec.hadoop_conf,
        dynamic_allocation: spec.dynamic_allocation,
        driver: DriverSpec { pod: role(spec.server.pod), ..DriverSpec::default() },
        executor: ExecutorSpec {
            pod: role(spec.executor.pod),
            instances: spec.executor.instances,
            ..Default::default()
        },
        restart_policy: Some(RestartPolicy { restart_type: Some(RestartType::Always), ..RestartPolicy::default() }),
        ..SparkApplicationSpec::default()
    }
}

fn rerun_digest(mut spec: Value) -> String {
    if let Some(fields) = spec.as_object_mut() {
        fields.retain(|name, _| name != "suspend" && name != "timeToLiveSeconds");
    }
    drop_empty_fields(&mut spec);
    spec.sort_all_objects();
    digest(&spec.to_string(), 16)
}

/// A typed client that writes a spec back adds some, such as `deps: {}`.
fn drop_empty_fields(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|_, field| {
            drop_empty_fields(field);
            !field.is_null() && field.as_object().is_none_or(|inner| !inner.is_empty())
        }),
        Value::Array(items) => items.iter_mut().for_each(drop_empty_fields),
        _ => {}
    }
}

macro_rules! by_flavor {
    ($($part:ident),*) => {$(
        fn $part(flavor: &Flavor) -> Cow<'_, str> {
            match flavor {
                Flavor::Batch => SparkApplication::$part(&()),
                Flavor::Server => SparkConnect::$part(&()),
            }
        }
    )*};
}

impl Resource for Application {
    type DynamicType = Flavor;
    type Scope = DynamicResourceScope;

    by_flavor!(kind, group, version, plural);

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
