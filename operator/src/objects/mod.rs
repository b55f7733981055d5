//! The Kubernetes objects of a submission.

mod container;
mod environment;
mod ingress;
mod pod;
mod ports;
mod resources;
mod server;
mod services;
mod volumes;

use std::collections::BTreeMap;

use kube::Resource;
use kube::api::ObjectMeta;
use serde_json::json;

pub use environment::RESERVED_VARIABLES;
pub use pod::{driver_pod, executor_pod};
pub use server::service_name as server_service;
pub use services::{Ui, attachments};
pub use volumes::undeclared_volumes;

use crate::submission::Submission;
use crate::{Kind, Object, Write};

const TOKEN_KEY: &str = "token";

/// The Secrets that the driver's pod refers to.
pub fn secrets(submission: &Submission) -> impl Iterator<Item = Write> {
    let identity = &submission.identity;
    let token = submission.config.key.token(&identity.submission_id);
    let secret = Object {
        kind: Kind::Secret,
        metadata: metadata(submission, identity.secret(), identity.labels()),
        body: json!({"immutable": true, "stringData": {TOKEN_KEY: token.expose()}}),
    };
    [Write::Create(secret.into())].into_iter().chain(server::credentials(submission))
}

/// The application is every object's only owner, so deleting it removes them all, even while the operator is down.
fn metadata(submission: &Submission, name: String, labels: BTreeMap<String, String>) -> ObjectMeta {
    let application = submission.application;
    ObjectMeta {
        name: Some(name),
        namespace: application.metadata.namespace.clone(),
        labels: Some(labels),
        owner_references: application.controller_owner_ref(&application.flavor()).map(|owner| vec![owner]),
        ..ObjectMeta::default()
    }
}

/// A template's list, and then a field's.
fn appended<T: Clone>(base: Option<Vec<T>>, more: &[T]) -> Option<Vec<T>> {
    Some(base.into_iter().flatten().chain(more.iter().cloned()).collect())
}
