//! A create that failed, and what to do about it.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use super::{Plan, back_off, later};
use crate::{Kind, Write};

#[derive(Clone, Debug)]
pub struct Refusal {
    pub(super) message: String,
    /// Whether the object itself is at fault. A full quota, a name in use or an outage can all pass.
    pub(super) permanent: bool,
    pub(super) retry_at: Timestamp,
    /// The submission that it concerns.
    pub(super) serial: i32,
    /// The object that was refused, and then those that the plan had still to create.
    unmade: Vec<(Kind, String)>,
    in_a_row: u32,
}

impl Refusal {
    /// Of the plan's write at `index`. `code` is the HTTP status, if the API server answered.
    pub fn new(plan: &Plan, index: usize, code: Option<u16>, why: &str, last: Option<&Self>, now: Timestamp) -> Self {
        let serial = plan.status.as_ref().map_or(0, |status| status.submission_serial);
        let in_a_row = last.filter(|last| last.serial == serial).map_or(0, |last| last.in_a_row.saturating_add(1));
        let unmade = plan.writes.iter().skip(index).filter_map(Write::creates);
        Self {
            message: format!("Kubernetes refused an object of this application: {why}"),
            permanent: matches!(code, Some(400 | 422)) || (code == Some(403) && why.contains("violates PodSecurity")),
            retry_at: later(now, back_off(Duration::from_secs(1), in_a_row)),
            serial,
            unmade: unmade.map(|(kind, name)| (kind, name.to_owned())).collect(),
            in_a_row,
        }
    }

    pub(super) fn is_of(&self, kind: Kind, name: &str) -> bool {
        self.unmade.first().is_some_and(|first| (first.0, first.1.as_str()) == (kind, name))
    }

    /// Whether it has kept any pod from being made.
    pub(super) fn stopped_pods(&self) -> bool {
        self.unmade.iter().any(|(kind, _)| *kind == Kind::Pod)
    }

    pub(super) fn stopped_pod(&self, pod: &str) -> bool {
        self.unmade.iter().any(|(kind, name)| *kind == Kind::Pod && name == pod)
    }
}
