//! Releases what a run holds.

use std::time::Duration;

use ferro_conf::settings::kubernetes::DELETE_EXECUTORS;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::pod_state::{PodState, has_started, has_unended_container, pod_state};
use super::{Draft, later};
use crate::application::owns;
use crate::submission::identity::{is_lasting, role_of};
use crate::submission::{Role, Submission};
use crate::{Deletion, Kind, Object, Write};

/// A pod that is still there this long after its grace period is on a node that has been lost.
const OVERDUE: Duration = Duration::from_secs(60);

/// After a run: leaves no pod running, but keeps the driver's for its log.
pub fn stop(draft: &mut Draft) {
    delete_earlier_pods(draft);
    delete_attachments(draft);
    let pods = Vec::from_iter(draft.owned_pods().filter(|pod| draft.identity.made(&pod.metadata)));
    let keep_executors = pods.iter().any(|pod| role_of(&pod.metadata) == Role::Executor) && keeps_executors(draft);
    for pod in pods {
        let write = retire(pod, keep_executors || role_of(&pod.metadata) == Role::Driver);
        draft.plan.writes.extend(write);
    }
}

/// Before a run: deletes all that the last one left, and says whether it has gone.
pub fn clear(draft: &mut Draft) -> bool {
    let pods = Vec::from_iter(draft.owned_pods());
    pods.iter().for_each(|pod| delete_for_good(draft, pod));
    delete_attachments(draft);

    let obstacle = pods.first().map(|pod| format!("pod {}", pod.name_any())).or_else(|| {
        attachments(draft)
            .next()
            .map(|object| format!("{} {}", object.kind.resource().kind.to_lowercase(), object.name()))
    });
    draft.status.application_state.error_message = obstacle.map(|it| format!("Waiting for the {it} to be deleted."));
    draft.status.application_state.error_message.is_none()
}

/// A cache may show a pod of an earlier submission only after the next has begun.
pub fn delete_earlier_pods(draft: &mut Draft) {
    for pod in draft.owned_pods() {
        if !draft.identity.made(&pod.metadata) {
            delete_for_good(draft, pod);
        }
    }
}

/// What to do with a pod that is not needed any more. One that is kept must not go on running, nor must its sidecars.
pub fn retire(pod: &Pod, keep: bool) -> Option<Write> {
    let halted = pod.spec.as_ref().is_some_and(|spec| spec.active_deadline_seconds == Some(1));
    let write = match pod_state(Some(pod), role_of(&pod.metadata)) {
        _ if pod.metadata.deletion_timestamp.is_some() => return None,
        _ if !keep => Write::Delete(Deletion::of(Kind::Pod, &pod.metadata)),
        // The version keeps an out-of-date view from costing the user a log.
        PodState::Pending if !has_started(pod) => Write::Delete(Deletion::if_unchanged(Kind::Pod, &pod.metadata)),
        PodState::Ended(_) if !has_unended_container(pod) => return None,
        _ if halted => return None,
        _ => Write::Halt { name: pod.name_any(), resource_version: pod.resource_version() },
    };
    Some(write)
}

fn keeps_executors(draft: &Draft) -> bool {
    let defaults = draft.status.spark_defaults.as_ref();
    let submission = Submission::new(draft.config, draft.application, draft.identity.clone(), defaults);
    submission.is_ok_and(|submission| !submission.conf.get(&DELETE_EXECUTORS))
}

fn delete_for_good(draft: &mut Draft, pod: &Pod) {
    let force = match &pod.metadata.deletion_timestamp {
        None => false,
        // Only a finalizer can be holding it.
        Some(_) if pod.metadata.deletion_grace_period_seconds == Some(0) => return,
        Some(due) if draft.reached(later(due.0, OVERDUE)) => true,
        Some(_) => return,
    };
    draft.write(Write::Delete(Deletion { force, ..Deletion::of(Kind::Pod, &pod.metadata) }));
}

fn attachments<'a>(draft: &Draft<'a>) -> impl Iterator<Item = &'a Object> + use<'a> {
    let owner = &draft.application.metadata;
    draft.observed.attachments.iter().filter(|object| owns(owner, &object.metadata) && !is_lasting(&object.metadata))
}

fn delete_attachments(draft: &mut Draft) {
    for object in attachments(draft).filter(|object| object.metadata.deletion_timestamp.is_none()) {
        draft.write(Write::Delete(Deletion::of(object.kind, &object.metadata)));
    }
}
