//! Makes a plan's writes.

use k8s_openapi::api::core::v1::Pod;
use kube::api::{ApiResource, DeleteParams, DynamicObject, ObjectMeta, Patch, PatchParams, PostParams, Preconditions};
use kube::core::TypeMeta;
use kube::{Api, Client, ResourceExt};
use serde_json::json;

use super::credentials;
use crate::submission::identity::revision;
use crate::{Deletion, Kind, Object, Write};

/// Writes on behalf of one resource, and only ever in its namespace.
pub struct Writer<'a> {
    client: &'a Client,
    resource: ApiResource,
    owner: &'a ObjectMeta,
    /// Whether a status write has changed the resource.
    pub changed: bool,
}

impl<'a> Writer<'a> {
    pub fn new(client: &'a Client, resource: ApiResource, owner: &'a ObjectMeta) -> Self {
        Self { client, resource, owner, changed: false }
    }

    pub async fn apply(&mut self, write: &Write) -> kube::Result<()> {
        match write {
            // The API server ignores the spec here, so this works for a resource whose spec is malformed too.
            Write::Status(status) => {
                let name = self.owner.name.as_deref().unwrap_or_default();
                let mut object = DynamicObject::new(name, &self.resource).data(json!({ "status": status }));
                object.metadata.resource_version = self.owner.resource_version.clone();
                let stored = self.api(&self.resource).replace_status(name, &PostParams::default(), &object).await?;
                self.changed |= stored.resource_version() != object.resource_version();
                Ok(())
            }
            Write::CreatePod(pod) => {
                let api = Api::<Pod>::namespaced(self.client.clone(), self.namespace());
                api.create(&PostParams::default(), pod).await.map(drop)
            }
            Write::Create(object) => self.create(object).await,
            Write::CreateCredentials(metadata, hosts) => {
                let body = credentials::generate(hosts).map_err(|error| kube::Error::Service(error.into()))?;
                self.create(&Object { kind: Kind::Secret, metadata: (**metadata).clone(), body }).await
            }
            Write::Delete(Deletion { kind, name, uid, resource_version, force }) => {
                let parameters = DeleteParams {
                    preconditions: Some(Preconditions { resource_version: resource_version.clone(), uid: uid.clone() }),
                    grace_period_seconds: force.then_some(0),
                    ..DeleteParams::background()
                };
                unless_changed(self.api(&kind.resource()).delete(name, &parameters).await)
            }
            Write::Halt { name, resource_version } => {
                let patch =
                    json!({"metadata": {"resourceVersion": resource_version}, "spec": {"activeDeadlineSeconds": 1}});
                let api = self.api(&Kind::Pod.resource());
                unless_changed(api.patch(name, &PatchParams::default(), &Patch::Merge(patch)).await)
            }
        }
    }

    async fn create(&self, object: &Object) -> kube::Result<()> {
        let resource = object.kind.resource();
        let api = self.api(&resource);
        let types = Some(TypeMeta { api_version: resource.api_version, kind: resource.kind });
        let new = DynamicObject { types, metadata: object.metadata.clone(), data: object.body.clone() };
        match api.create(&PostParams::default(), &new).await {
            // A quota whose bookkeeping collides also answers 409, and then nothing was made.
            Err(error) if matches!(&error, kube::Error::Api(status) if status.is_already_exists()) => {
                let is_this = |found: DynamicObject| {
                    crate::application::owns(self.owner, &found.metadata)
                        && revision(&found.metadata) == revision(&object.metadata)
                };
                let exists = object.kind == Kind::Secret || api.get_opt(object.name()).await?.is_some_and(is_this);
                if exists { Ok(()) } else { Err(error) }
            }
            result => result.map(drop),
        }
    }

    fn api(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), self.namespace(), resource)
    }

    fn namespace(&self) -> &str {
        self.owner.namespace.as_deref().unwrap_or_default()
    }
}

/// The HTTP status, if the API server answered.
pub fn error_code(error: &kube::Error) -> Option<u16> {
    if let kube::Error::Api(status) = error { Some(status.code) } else { None }
}

/// Whether the object has changed or gone, which its watch is about to say.
pub fn is_stale(error: &kube::Error) -> bool {
    matches!(error_code(error), Some(404 | 409))
}

pub fn reason(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error { status.message.clone() } else { error.to_string() }
}

fn unless_changed<T>(result: kube::Result<T>) -> kube::Result<()> {
    result.map(drop).or_else(|error| if is_stale(&error) { Ok(()) } else { Err(error) })
}
