//! The Kubernetes objects of a submission.

mod environment;
mod pod;
mod resources;
mod volumes;

use std::collections::BTreeMap;

use ferro_conf::settings::application::DRIVER_PORT;
use ferro_protocol::Token;
use k8s_openapi::api::core::v1::{Secret, Service, ServicePort, ServiceSpec};
use kube::Resource;
use kube::api::ObjectMeta;

pub use environment::RESERVED_VARIABLES;
pub use pod::{driver_pod, executor_pod};

use crate::submission::{Role, Submission};

const TOKEN_KEY: &str = "token";
const DRIVER_PORT_NAME: &str = "driver-rpc-port";

pub fn token_secret(submission: &Submission, token: &Token) -> Secret {
    Secret {
        metadata: metadata(submission, submission.identity.secret(), submission.identity.labels()),
        immutable: Some(true),
        string_data: Some([(TOKEN_KEY.to_owned(), token.expose().to_owned())].into()),
        ..Secret::default()
    }
}

/// The service has a cluster address, so its name resolves before any pod exists. A headless one has no record until
/// the driver has an address, and a DNS cache would go on denying the name to early executors for up to 30 s.
pub fn driver_service(submission: &Submission) -> Service {
    let (identity, driver) = (submission.identity, &submission.spec.driver);
    let labels = driver.service_labels.clone().into_iter().chain(identity.labels()).collect();
    let port = ServicePort {
        name: Some(DRIVER_PORT_NAME.to_owned()),
        port: submission.conf.get(&DRIVER_PORT).into(),
        ..ServicePort::default()
    };
    Service {
        metadata: ObjectMeta {
            annotations: Some(driver.service_annotations.clone()),
            ..metadata(submission, identity.service(), labels)
        },
        spec: Some(ServiceSpec {
            selector: Some(identity.pod_labels(Role::Driver, None)),
            ports: Some(vec![port]),
            publish_not_ready_addresses: Some(true),
            ..ServiceSpec::default()
        }),
        status: None,
    }
}

/// The application is every object's only owner, so deleting it removes them all, even while the operator is down.
fn metadata(submission: &Submission, name: String, labels: BTreeMap<String, String>) -> ObjectMeta {
    ObjectMeta {
        name: Some(name),
        namespace: submission.application.metadata.namespace.clone(),
        labels: Some(labels),
        owner_references: submission.application.controller_owner_ref(&()).map(|owner| vec![owner]),
        ..ObjectMeta::default()
    }
}
