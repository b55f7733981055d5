//! Reads from a pod what has become of its Ferro process.

use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus, Pod, PodCondition, PodStatus};
use k8s_openapi::jiff::Timestamp;

use crate::submission::Role;

#[derive(PartialEq)]
pub enum PodState<'a> {
    Pending,
    Running,
    /// It still runs, and will be killed at `until`.
    Terminating {
        why: String,
        until: Timestamp,
    },
    Ended(End<'a>),
}

#[derive(PartialEq)]
pub enum End<'a> {
    Succeeded,
    Crashed(&'a ContainerStateTerminated),
    /// The node would not keep the pod: it went over a storage limit, say.
    Rejected(String),
    /// The pod was deleted, preempted or drained, through no fault of its own.
    TakenAway(String),
}

const DELETED: &str = "the pod was deleted";

/// The main container decides, whatever else is in the pod. `None` is a pod that existed once.
pub fn pod_state(pod: Option<&Pod>, role: Role) -> PodState<'_> {
    let Some(pod) = pod else { return PodState::Ended(End::TakenAway(DELETED.to_owned())) };
    let status = pod.status.as_ref();
    let containers = status.and_then(|status| status.container_statuses.as_ref());
    let container = containers.into_iter().flatten().find(|container| container.name == role.container());
    let state = container.and_then(|container| container.state.as_ref());
    let terminated = state.and_then(|state| state.terminated.as_ref());
    let failed = status.filter(|status| status.phase.as_deref() == Some("Failed"));
    let running = failed.is_none() && state.is_some_and(|state| state.running.is_some());

    let deletion = pod.metadata.deletion_timestamp.as_ref();
    let taken_away = status.and_then(disruption).or_else(|| deletion.map(|_| DELETED.to_owned()));
    let is_evicted = failed.is_some_and(|status| status.reason.as_deref() == Some("Evicted"));
    PodState::Ended(match (terminated, deletion, taken_away) {
        (Some(_), _, None) if role == Role::Executor && is_evicted => {
            End::Rejected(failed.map(rejection).unwrap_or_default())
        }
        // An executor that is told to stop does so cleanly, but a driver that does so has finished its program.
        (Some(exit), _, why) if exit.exit_code == 0 && (role == Role::Driver || why.is_none()) => End::Succeeded,
        (_, Some(until), Some(why)) if running => return PodState::Terminating { why, until: until.0 },
        _ if running => return PodState::Running,
        (None, None, _) if failed.is_none() => return PodState::Pending,
        (Some(exit), ..) if exit.reason.as_deref() == Some("OOMKilled") => End::Crashed(exit),
        (.., Some(why)) => End::TakenAway(why),
        (Some(exit), ..) if failed.is_none_or(|status| status.reason.is_none()) => End::Crashed(exit),
        _ => End::Rejected(failed.map(rejection).unwrap_or_default()),
    })
}

fn rejection(status: &PodStatus) -> String {
    let failed_init = status.init_container_statuses.iter().flatten().find_map(|container| {
        let exit = container.state.as_ref()?.terminated.as_ref().filter(|exit| exit.exit_code != 0)?;
        Some(format!("its init container {} failed: {}", container.name, cause(exit)))
    });
    failed_init.filter(|_| status.reason.is_none()).unwrap_or_else(|| explain(&status.reason, &status.message))
}

/// What keeps a pending pod from starting, if it is more than the usual wait.
pub fn hindrance(pod: &Pod) -> Option<String> {
    let unscheduled =
        condition(pod.status.as_ref()?, "PodScheduled").filter(|it| it.status == "False" && !is_gated(pod));
    unscheduled.map(|condition| explain(&condition.reason, &condition.message)).or_else(|| {
        let mut waits = containers(pod).filter_map(|container| container.state.as_ref()?.waiting.as_ref());
        let usual = [None, Some("ContainerCreating"), Some("PodInitializing")];
        waits.find(|wait| !usual.contains(&wait.reason.as_deref())).map(|wait| explain(&wait.reason, &wait.message))
    })
}

/// Whether a kubelet is at work on the pod. If that fails, as for want of a volume, only the pod's events say so.
pub fn is_being_set_up(pod: &Pod) -> bool {
    let waiting = |container: &ContainerStatus| container.state.as_ref().is_some_and(|state| state.waiting.is_some());
    containers(pod).any(waiting) && !has_started(pod) && hindrance(pod).is_none()
}

pub fn is_gated(pod: &Pod) -> bool {
    let scheduled = pod.status.as_ref().and_then(|status| condition(status, "PodScheduled"));
    scheduled.is_some_and(|condition| condition.reason.as_deref() == Some("SchedulingGated"))
}

pub fn is_ready(pod: &Pod) -> bool {
    pod.status.as_ref().and_then(|status| condition(status, "Ready")).is_some_and(|ready| ready.status == "True")
}

/// Whether any container has run, so that there may be a log.
pub fn has_started(pod: &Pod) -> bool {
    containers(pod).any(|container| container.state.as_ref().is_some_and(|state| state.waiting.is_none()))
}

/// Init containers are left out: Kubernetes stops those itself.
pub fn has_unended_container(pod: &Pod) -> bool {
    let live = pod.status.as_ref().filter(|status| !matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")));
    let mut containers = live.into_iter().flat_map(|status| status.container_statuses.iter().flatten());
    containers.any(|container| container.state.as_ref().is_some_and(|state| state.terminated.is_none()))
}

fn containers(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    let lists = pod.status.iter().flat_map(|status| [&status.init_container_statuses, &status.container_statuses]);
    lists.flatten().flatten()
}

/// Why Kubernetes is taking the pod away, if it has said.
fn disruption(status: &PodStatus) -> Option<String> {
    let condition = condition(status, "DisruptionTarget").filter(|condition| condition.status == "True")?;
    Some(match condition.reason.as_deref() {
        Some("EvictionByEvictionAPI") => "the pod was evicted".to_owned(),
        Some("PreemptionByScheduler") => "the pod was preempted".to_owned(),
        Some("DeletionByTaintManager") => "the pod was evicted by a taint of its node".to_owned(),
        Some("DeletionByPodGC") => "its node was lost".to_owned(),
        _ if status.reason.is_some() => explain(&status.reason, &status.message),
        _ => explain(&condition.reason, &condition.message),
    })
}

fn condition<'a>(status: &'a PodStatus, kind: &str) -> Option<&'a PodCondition> {
    status.conditions.iter().flatten().find(|condition| condition.type_ == kind)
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
