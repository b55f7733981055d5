//! Makes a plan's writes.

use std::fmt::Debug;

use ferro_crds::SparkApplicationStatus;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{ObjectReference, Pod, Service};
use kube::api::{ApiResource, DeleteParams, DynamicObject, PostParams, Preconditions};
use kube::runtime::events::{self, EventType, Recorder};
use kube::{Api, Client, Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::Application;
use crate::reconcile::{Event, Write};

pub struct Writer {
    client: Client,
    recorder: Recorder,
}

impl Writer {
    pub fn new(client: Client) -> Self {
        Self { recorder: Recorder::new(client.clone(), "ferro-operator".into()), client }
    }

    pub async fn apply(&self, application: &Application, write: &Write) -> kube::Result<()> {
        let namespace = &application.namespace().unwrap_or_default();
        match write {
            Write::Status(status, events) => {
                self.replace_status(namespace, application, status).await?;
                // In the background, so that no pod waits for an event.
                tokio::spawn(publish(self.recorder.clone(), application.object_ref(&()), events.clone()));
                Ok(())
            }
            Write::CreateSecret(secret) => allow(&[409], self.create(namespace, &**secret).await),
            Write::CreateService(service) => allow(&[409], self.create(namespace, &**service).await),
            Write::CreatePod(pod) => self.create(namespace, &**pod).await,
            Write::DeletePod { name, resource_version } => {
                let preconditions = Preconditions { resource_version: resource_version.clone(), uid: None };
                let parameters = DeleteParams::default().preconditions(preconditions);
                allow(&[404, 409], self.api::<Pod>(namespace).delete(name, &parameters).await)
            }
            Write::DeleteService(name) => {
                allow(&[404], self.api::<Service>(namespace).delete(name, &DeleteParams::default()).await)
            }
        }
    }

    /// The API server ignores the spec here, so this works for an application whose spec is malformed too.
    async fn replace_status(
        &self,
        namespace: &str,
        application: &Application,
        status: &SparkApplicationStatus,
    ) -> kube::Result<()> {
        let (name, resource) = (application.name_any(), ApiResource::erase::<Application>(&()));
        let mut object = DynamicObject::new(&name, &resource).data(json!({ "status": status }));
        object.metadata.resource_version = application.resource_version();
        let api = Api::<DynamicObject>::namespaced_with(self.client.clone(), namespace, &resource);
        api.replace_status(&name, &PostParams::default(), &object).await.map(drop)
    }

    async fn create<K>(&self, namespace: &str, object: &K) -> kube::Result<()>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + Serialize + DeserializeOwned,
    {
        self.api(namespace).create(&PostParams::default(), object).await.map(drop)
    }

    fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self, namespace: &str) -> Api<K> {
        Api::namespaced(self.client.clone(), namespace)
    }
}

/// The HTTP status, if the API server answered.
pub fn error_code(error: &kube::Error) -> Option<u16> {
    if let kube::Error::Api(status) = error { Some(status.code) } else { None }
}

pub fn reason(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error { status.message.clone() } else { error.to_string() }
}

fn allow<T>(codes: &[u16], result: kube::Result<T>) -> kube::Result<()> {
    match result {
        Err(error) if error_code(&error).is_none_or(|code| !codes.contains(&code)) => Err(error),
        _ => Ok(()),
    }
}

async fn publish(recorder: Recorder, application: ObjectReference, events: Vec<Event>) {
    for Event { reason, note, warning, pod } in events {
        let (namespace, name) = (application.namespace.as_deref(), application.name.as_deref());
        tracing::info!(namespace, name, reason, "{note}");
        // The recorder folds events together unless they differ in this.
        let secondary = pod.map(|pod| ObjectReference {
            kind: Some("Pod".to_owned()),
            namespace: application.namespace.clone(),
            name: Some(pod),
            ..ObjectReference::default()
        });
        let type_ = if warning { EventType::Warning } else { EventType::Normal };
        let event =
            events::Event { type_, reason: reason.into(), note: Some(note), action: "Reconcile".into(), secondary };
        if let Err(error) = recorder.publish(&event, &application).await {
            tracing::warn!(namespace, name, "cannot publish an event: {}", self::reason(&error));
        }
    }
}
