//! The writes that the operator makes, each in the namespace of the resource that it is reconciling.

use ferro_crds::SparkApplication;
use k8s_openapi::api::core::v1::{Pod, Secret, Service};
use k8s_openapi::api::networking::v1::Ingress;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::{ApiResource, ObjectMeta};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Pod,
    Secret,
    Service,
    Ingress,
    Budget,
    Application,
}

impl Kind {
    /// The kinds, besides pods, that are watched for each application.
    pub const ATTACHED: [Self; 3] = [Self::Service, Self::Ingress, Self::Budget];

    pub fn resource(self) -> ApiResource {
        match self {
            Self::Pod => ApiResource::erase::<Pod>(&()),
            Self::Secret => ApiResource::erase::<Secret>(&()),
            Self::Service => ApiResource::erase::<Service>(&()),
            Self::Ingress => ApiResource::erase::<Ingress>(&()),
            Self::Budget => ApiResource::erase::<PodDisruptionBudget>(&()),
            Self::Application => ApiResource::erase::<SparkApplication>(&()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub kind: Kind,
    pub metadata: ObjectMeta,
    /// The other fields, such as `spec`.
    pub body: Value,
}

impl Object {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }
}

#[derive(Debug)]
pub enum Write {
    /// Must fail if the resource has changed since it was observed.
    Status(Value),
    CreatePod(Box<Pod>),
    /// It is no failure if this very object exists. A Secret cannot be read, so there any namesake passes for it.
    Create(Box<Object>),
    /// A Secret with a random token, and a certificate for these hosts.
    CreateCredentials(Box<ObjectMeta>, Vec<String>),
    /// It is no failure if the object is gone, or is no longer the one described.
    Delete(Deletion),
    /// Stops a pod's containers, but keeps the pod and its logs. It is no failure if the pod has changed or gone.
    Halt {
        name: String,
        resource_version: Option<String>,
    },
}

#[derive(Debug)]
pub struct Deletion {
    pub kind: Kind,
    pub name: String,
    pub uid: Option<String>,
    pub resource_version: Option<String>,
    /// Without waiting for a kubelet.
    pub force: bool,
}

impl Deletion {
    /// Of that object, and not of a namesake that has replaced it.
    pub fn of(kind: Kind, object: &ObjectMeta) -> Self {
        let name = object.name.clone().unwrap_or_default();
        Self { kind, name, uid: object.uid.clone(), resource_version: None, force: false }
    }

    /// Of that object, unless it has changed.
    pub fn if_unchanged(kind: Kind, object: &ObjectMeta) -> Self {
        Self { resource_version: object.resource_version.clone(), ..Self::of(kind, object) }
    }
}

impl Write {
    /// The kind and name of what it creates.
    pub fn creates(&self) -> Option<(Kind, &str)> {
        let (kind, metadata) = match self {
            Self::CreatePod(pod) => (Kind::Pod, &pod.metadata),
            Self::Create(object) => (object.kind, &object.metadata),
            Self::CreateCredentials(metadata, _) => (Kind::Secret, &**metadata),
            _ => return None,
        };
        Some((kind, metadata.name.as_deref()?))
    }
}
