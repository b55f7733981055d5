//! The ids, names and labels of one submission.

use std::collections::BTreeMap;

use kube::ResourceExt;
use kube::api::ObjectMeta;

use super::Role;
use crate::names::{digest, is_dns_label};
use crate::{Application, Flavor};

/// On everything that the operator makes. It watches nothing else.
pub const OPERATOR_LABEL: &str = "sparkoperator.k8s.io/launched-by-spark-operator";
/// On an object that outlasts submissions, in place of their label: a digest of what the object should be.
pub const REVISION_LABEL: &str = "sparkoperator.k8s.io/revision";
const ROLE_LABEL: &str = "spark-role";
const NAME_LABEL: &str = "sparkoperator.k8s.io/app-name";
const SERVER_NAME_LABEL: &str = "sparkoperator.k8s.io/connect-name";
const SUBMISSION_LABEL: &str = "sparkoperator.k8s.io/submission-id";
const APP_ID_LABEL: &str = "spark-app-selector";
const EXECUTOR_LABEL: &str = "spark-exec-id";

/// Everything here follows from the application's UID and the submission's number. So a write that is repeated after an
/// interruption names the same object, and no edit of a status can lead to another application's token.
#[derive(Clone)]
pub struct Identity {
    name: String,
    flavor: Flavor,
    /// 32 hex digits.
    digest: String,
    pub submission_id: String,
}

impl Identity {
    pub fn new(application: &Application, serial: i32) -> Self {
        let digest = digest(&format!("{}/{}", application.uid().unwrap_or_default(), serial.max(1)), 32);
        // Spelled like a UUID.
        let submission_id = [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &digest[range]).join("-");
        Self { name: application.name_any(), flavor: application.flavor(), digest, submission_id }
    }

    pub fn app_id(&self) -> String {
        format!("spark-{}", self.digest)
    }

    /// What the names of this submission's own objects start with.
    pub fn prefix(&self) -> String {
        format!("{}-{}", self.name, &self.digest[..16])
    }

    pub fn secret(&self) -> String {
        format!("{}-token", self.prefix())
    }

    /// A service's name is a DNS label, which is narrower than an application's.
    pub fn service(&self) -> String {
        let name = format!("{}-driver-svc", self.prefix());
        if is_dns_label(&name) { name } else { format!("spark-{}-driver-svc", &self.digest[..16]) }
    }

    pub fn made(&self, object: &ObjectMeta) -> bool {
        label(object, SUBMISSION_LABEL) == Some(&self.submission_id)
    }

    /// The labels of everything that belongs to the application, whatever the submission.
    pub fn lasting_labels(&self) -> BTreeMap<String, String> {
        let name_label = if self.flavor == Flavor::Server { SERVER_NAME_LABEL } else { NAME_LABEL };
        BTreeMap::from([(OPERATOR_LABEL.into(), "true".into()), (name_label.into(), self.name.clone())])
    }

    /// The labels of everything that belongs to this submission.
    pub fn labels(&self) -> BTreeMap<String, String> {
        let mut labels = self.lasting_labels();
        labels.extend([(SUBMISSION_LABEL.into(), self.submission_id.clone()), (APP_ID_LABEL.into(), self.app_id())]);
        labels
    }

    /// Selects the driver of any submission.
    pub fn driver_selector(&self) -> BTreeMap<String, String> {
        let role = if self.flavor == Flavor::Server { "connect-server" } else { Role::Driver.name() };
        let mut labels = self.lasting_labels();
        labels.insert(ROLE_LABEL.into(), role.into());
        labels
    }

    /// For that executor, or else for the driver.
    pub fn pod_labels(&self, executor: Option<u32>) -> BTreeMap<String, String> {
        let mut labels = self.labels();
        match executor {
            None => labels.extend(self.driver_selector()),
            Some(id) => labels.extend([
                (ROLE_LABEL.into(), Role::Executor.name().into()),
                (EXECUTOR_LABEL.into(), id.to_string()),
                ("spark-exec-resourceprofile-id".into(), "0".into()),
            ]),
        }
        labels
    }
}

pub fn role_of(pod: &ObjectMeta) -> Role {
    if label(pod, EXECUTOR_LABEL).is_some() { Role::Executor } else { Role::Driver }
}

/// Two objects of one name are the same to the operator if they agree in this.
pub fn revision(object: &ObjectMeta) -> Option<&String> {
    label(object, SUBMISSION_LABEL).or_else(|| label(object, REVISION_LABEL))
}

pub fn is_lasting(object: &ObjectMeta) -> bool {
    label(object, SUBMISSION_LABEL).is_none()
}

pub fn is_reserved_label(key: &str) -> bool {
    [OPERATOR_LABEL, ROLE_LABEL, NAME_LABEL, SERVER_NAME_LABEL, SUBMISSION_LABEL, APP_ID_LABEL, EXECUTOR_LABEL]
        .contains(&key)
}

fn label<'a>(object: &'a ObjectMeta, key: &str) -> Option<&'a String> {
    object.labels.as_ref()?.get(key)
}
