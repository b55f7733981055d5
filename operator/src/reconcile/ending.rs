//! The end of an application: record the outcome, release what it holds, and leave no pod running.

use std::time::Duration;

use ferro_crds::{ApplicationState, ExecutorState, State};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::pod_state::{PodState, pod_state};
use super::{Draft, Event, Outcome, Plan, Write, delete};
use crate::submission::{Identity, ROLE_LABEL, Role};

pub(super) fn begin(draft: &mut Draft, outcome: Outcome) {
    let (state, error_message, executors) = match outcome {
        Outcome::Succeeded => (State::Succeeding, None, ExecutorState::Completed),
        Outcome::Failed(message) => (State::Failing, Some(message), ExecutorState::Failed),
    };
    draft.status.application_state = ApplicationState { state, error_message };
    draft.status.termination_time = Some(draft.time_after(Duration::ZERO));
    draft.status.executor_state.values_mut().filter(|state| state.is_live()).for_each(|state| *state = executors);
    draft.status.executor_history.leaving.clear();
    draft.plan = Plan::default();
}

/// The outcome is on record and cannot change, so here the status can come last, to say that the rest has been done.
pub(super) fn finish(draft: Draft, identity: &Identity) -> Plan {
    let mut writes = stop_pods(&draft);
    writes.push(Write::DeleteService(identity.service()));

    let mut status = draft.status;
    let outcome = &mut status.application_state;
    let event = if outcome.state == State::Succeeding {
        outcome.state = State::Completed;
        Event::normal("SparkApplicationCompleted", "The application completed.")
    } else {
        outcome.state = State::Failed;
        Event::warning("SparkApplicationFailed", outcome.error_message.as_deref().unwrap_or_default())
    };
    writes.push(Write::Status(status.into(), vec![event]));
    Plan { writes, ..Plan::default() }
}

/// A driver that has ended stays, for its log.
pub(super) fn stop_pods(draft: &Draft) -> Vec<Write> {
    let stop = |pod: &Pod| {
        if pod.labels().get(ROLE_LABEL).is_none_or(|role| role != Role::Driver.name()) {
            return Some(delete(pod));
        }
        // The version keeps an out-of-date view of the driver from costing the user its log.
        let running = !matches!(pod_state(Some(pod), Role::Driver), PodState::Ended(_));
        running.then(|| Write::DeletePod { name: pod.name_any(), resource_version: pod.resource_version() })
    };
    draft.pods().filter(|pod| pod.metadata.deletion_timestamp.is_none()).filter_map(stop).collect()
}
