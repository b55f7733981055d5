//! A create that failed, and what to do about it.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::{Write, back_off, later};

#[derive(Clone, Debug)]
pub struct Refusal {
    pub(super) message: String,
    /// Whether the object itself is at fault. A full quota, a name in use or an outage can all pass.
    pub(super) permanent: bool,
    pub(super) retry_at: Timestamp,
    /// The pods that the plan had still to create.
    pub(super) unmade: Vec<String>,
    in_a_row: u32,
}

impl Refusal {
    /// `code` is the HTTP status, if the API server answered. `rest` is the write that failed and those after it.
    pub fn new(code: Option<u16>, reason: &str, rest: &[Write], previous: Option<&Self>, now: Timestamp) -> Self {
        let in_a_row = previous.map_or(0, |previous| previous.in_a_row.saturating_add(1));
        let pod_name = |write: &Write| if let Write::CreatePod(pod) = write { Some(pod.name_any()) } else { None };
        Self {
            message: format!("Kubernetes refused an object of this application: {reason}"),
            permanent: matches!(code, Some(400 | 422))
                || (code == Some(403) && reason.contains("violates PodSecurity")),
            retry_at: later(now, back_off(Duration::from_secs(1), in_a_row)),
            unmade: rest.iter().filter_map(pod_name).collect(),
            in_a_row,
        }
    }
}
