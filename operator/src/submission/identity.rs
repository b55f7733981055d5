//! The ids, names and labels of one submission.

use std::collections::BTreeMap;

use kube::ResourceExt;
use sha2::{Digest, Sha256};

use super::Role;
use crate::Application;

/// On every pod that the operator makes. It watches no others.
pub const OPERATOR_LABEL: &str = "sparkoperator.k8s.io/launched-by-spark-operator";
pub const ROLE_LABEL: &str = "spark-role";
const NAME_LABEL: &str = "sparkoperator.k8s.io/app-name";
const SUBMISSION_LABEL: &str = "sparkoperator.k8s.io/submission-id";
const APP_ID_LABEL: &str = "spark-app-selector";
const EXECUTOR_LABEL: &str = "spark-exec-id";

/// Everything here follows from the application's UID and the attempt's number. So a write that is repeated after an
/// interruption names the same object, and no edit of a status can lead to another application's token.
pub struct Identity {
    name: String,
    /// 32 hex digits.
    digest: String,
}

impl Identity {
    pub fn new(application: &Application, attempt: i32) -> Self {
        let digest = Sha256::digest(format!("{}/{attempt}", application.uid().unwrap_or_default()));
        Self { name: application.name_any(), digest: hex::encode(&digest[..16]) }
    }

    /// Spelled like a UUID.
    pub fn submission_id(&self) -> String {
        [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &self.digest[range]).join("-")
    }

    pub fn app_id(&self) -> String {
        format!("spark-{}", self.digest)
    }

    pub fn secret(&self) -> String {
        self.object(&self.name, "token")
    }

    /// A service's name is a DNS label, which is narrower than an application's.
    pub fn service(&self) -> String {
        let name = self.object(&self.name, "driver-svc");
        let is_label = name.len() <= 63 && !name.contains('.') && name.starts_with(|c: char| c.is_ascii_lowercase());
        if is_label { name } else { self.object("spark", "driver-svc") }
    }

    pub fn executor_pod(&self, id: u32) -> String {
        self.object(&self.name, &format!("exec-{id}"))
    }

    /// The inverse of [`Self::executor_pod`].
    pub fn executor_id(&self, pod: &str) -> Option<u32> {
        pod.rsplit('-').next()?.parse().ok().filter(|&id| self.executor_pod(id) == pod)
    }

    fn object(&self, stem: &str, suffix: &str) -> String {
        format!("{stem}-{}-{suffix}", &self.digest[..16])
    }

    /// The labels of everything that belongs to this submission.
    pub fn labels(&self) -> BTreeMap<String, String> {
        BTreeMap::from([
            (OPERATOR_LABEL.into(), "true".into()),
            (NAME_LABEL.into(), self.name.clone()),
            (SUBMISSION_LABEL.into(), self.submission_id()),
            (APP_ID_LABEL.into(), self.app_id()),
        ])
    }

    pub fn pod_labels(&self, role: Role, executor: Option<u32>) -> BTreeMap<String, String> {
        let mut labels = self.labels();
        labels.insert(ROLE_LABEL.into(), role.name().into());
        labels.extend(executor.map(|id| (EXECUTOR_LABEL.into(), id.to_string())));
        labels
    }
}

pub fn is_reserved_label(key: &str) -> bool {
    [OPERATOR_LABEL, ROLE_LABEL, NAME_LABEL, SUBMISSION_LABEL, APP_ID_LABEL, EXECUTOR_LABEL].contains(&key)
}

/// Whether Kubernetes takes it as the name of a pod or a node.
pub fn is_object_name(name: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_part = |part: &str| {
        part.starts_with(alphanumeric)
            && part.ends_with(alphanumeric)
            && part.chars().all(|c| alphanumeric(c) || c == '-')
    };
    name.len() <= 253 && name.split('.').all(is_part)
}
