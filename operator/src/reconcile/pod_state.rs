//! Reads from a pod what has become of its Ferro process.

use k8s_openapi::api::core::v1::{ContainerStateTerminated, Pod};

use crate::submission::Role;

pub enum PodState<'a> {
    Pending,
    Running,
    Ended(End<'a>),
}

pub enum End<'a> {
    Succeeded,
    Crashed(&'a ContainerStateTerminated),
    /// The node would not keep the pod: it went over a storage limit, say.
    Rejected(String),
    /// The pod was deleted, preempted or drained, through no fault of its own.
    TakenAway(String),
}

const DELETED: &str = "the pod was deleted";

/// The main container decides, whatever else has been injected into the pod. `None` is a pod that existed once.
pub fn pod_state(pod: Option<&Pod>, role: Role) -> PodState<'_> {
    let Some(pod) = pod else { return PodState::Ended(End::TakenAway(DELETED.to_owned())) };
    let status = pod.status.as_ref();
    let containers = status.and_then(|status| status.container_statuses.as_ref());
    let container = containers.into_iter().flatten().find(|container| container.name == role.container());
    let state = container.and_then(|container| container.state.as_ref());
    let terminated = state.and_then(|state| state.terminated.as_ref());

    let failed = status.filter(|status| status.phase.as_deref() == Some("Failed"));
    let conditions = status.and_then(|status| status.conditions.as_ref());
    let disruption = conditions
        .into_iter()
        .flatten()
        .find(|condition| condition.type_ == "DisruptionTarget" && condition.status == "True")
        .map(|condition| explain(&condition.reason, &condition.message));

    PodState::Ended(match (terminated, failed, disruption) {
        (Some(exit), ..) if exit.exit_code == 0 => End::Succeeded,
        (.., disruption) if pod.metadata.deletion_timestamp.is_some() => {
            End::TakenAway(disruption.unwrap_or_else(|| DELETED.to_owned()))
        }
        (None, None, _) if state.is_some_and(|state| state.running.is_some()) => return PodState::Running,
        (None, None, _) => return PodState::Pending,
        (.., Some(disruption)) => End::TakenAway(disruption),
        (Some(exit), failed, _) if failed.is_none_or(|status| status.reason.is_none()) => End::Crashed(exit),
        (_, failed, _) => {
            End::Rejected(failed.map(|status| explain(&status.reason, &status.message)).unwrap_or_default())
        }
    })
}

pub fn node_of(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref().filter(|node| !node.is_empty())
}

/// What the process wrote as it failed, or else the end of its log.
pub fn last_words(exit: &ContainerStateTerminated) -> Option<&str> {
    exit.message.as_deref().map(str::trim).filter(|message| !message.is_empty())
}

/// Such as "OOMKilled (exit code 137)".
pub fn cause(exit: &ContainerStateTerminated) -> String {
    format!("{} (exit code {})", exit.reason.as_deref().unwrap_or("Error"), exit.exit_code)
}

fn explain(reason: &Option<String>, message: &Option<String>) -> String {
    let reason = reason.as_deref().unwrap_or("the pod failed");
    message.as_deref().map_or_else(|| reason.to_owned(), |message| format!("{reason}: {}", message.trim()))
}
