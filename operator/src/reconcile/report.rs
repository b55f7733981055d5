//! The parts of a status that follow from the rest, and the write that records it.

use std::collections::BTreeMap;
use std::time::Duration;

use ferro_crds::{ExecutorState, Progress, ServerStatus, SparkConnectStatus, State};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use serde_json::json;

use super::pod_state::is_ready;
use super::{Draft, Event, Plan, later};
use crate::application::Server;
use crate::{Deletion, Kind, Write, objects};

/// Every status write reaches every watcher of applications, so progress alone causes few.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

pub fn complete(mut draft: Draft) -> Plan {
    let (before, application) = (draft.before, draft.application);
    if before.spec_digest.is_none() && before.submission_id.is_none() {
        draft
            .plan
            .events
            .insert(0, Event::normal("SparkApplicationAdded", "The operator has taken up the application."));
    }
    draft.status.observed_generation = application.metadata.generation;
    draft.status.spec_digest = Some(application.spec_digest.clone());
    draft.status.running_executors = count(&draft, ExecutorState::Running);
    draft.status.conditions = conditions(&draft);

    let server = application.server.as_ref().map(|server| (server_status(&draft, server), &server.status));
    let changed = draft.status != *before || server.as_ref().is_some_and(|(new, old)| new != *old);
    // This one has a precondition of its own.
    let expires = matches!(draft.plan.writes[..], [Write::Delete(Deletion { kind: Kind::Application, .. })]);
    if changed || !(draft.plan.writes.is_empty() || expires) {
        let status = match server {
            Some((mut server, _)) => {
                server.last_update_time = changed.then(|| draft.time_after(Duration::ZERO)).or(server.last_update_time);
                json!(SparkConnectStatus { run: Some(draft.status.clone()), ..server })
            }
            None => json!(draft.status),
        };
        let first = spent_secret(&draft).into_iter().chain([Write::Status(status)]);
        draft.plan.writes.splice(0..0, first);
        draft.plan.status = Some(draft.status);
    }
    draft.plan
}

/// Secrets are not watched, so the last submission's must go before the status moves on. That is safe even on a stale
/// view: the submission's end is on record, and its Secret's name is never used again.
fn spent_secret(draft: &Draft) -> Option<Write> {
    let (before, state) = (draft.before, draft.state());
    let moves_on = state != before.application_state.state
        && !before.application_state.state.is_active()
        && (state.is_terminal() || state == State::Suspended || draft.status.submission_id != before.submission_id);
    let name = crate::submission::Identity::new(draft.application, before.submission_serial).secret();
    let deletion = Deletion { kind: Kind::Secret, name, uid: None, resource_version: None, force: false };
    (moves_on && before.submission_id.is_some()).then_some(Write::Delete(deletion))
}

/// Takes the driver's count of tasks into the status.
pub fn progress(draft: &mut Draft) {
    let Some(heard) = draft.observed.demand.as_ref().and_then(|demand| demand.progress) else { return };
    let tasks = i64::try_from(heard.tasks).unwrap_or(i64::MAX);
    let finished_tasks = i64::try_from(heard.finished_tasks).unwrap_or(i64::MAX).min(tasks);
    let last = draft.before.progress.as_ref();
    if last.map_or((0, 0), |last| (last.tasks, last.finished_tasks)) == (tasks, finished_tasks) {
        return;
    }
    if !draft.state().is_active() || last.is_none_or(|last| draft.reached(later(last.update_time.0, PROGRESS_INTERVAL)))
    {
        let (summary, update_time) = (format!("{finished_tasks}/{tasks}"), draft.time_after(Duration::ZERO));
        draft.status.progress = Some(Progress { tasks, finished_tasks, summary, update_time });
    }
}

fn count(draft: &Draft, state: ExecutorState) -> i32 {
    draft.status.executor_state.values().filter(|other| **other == state).count().try_into().unwrap_or(i32::MAX)
}

fn conditions(draft: &Draft) -> Vec<Condition> {
    let state = draft.state();
    let conditions = [
        ("Running", state == State::Running),
        ("Suspended", state == State::Suspended),
        ("Completed", state == State::Completed),
        ("Failed", state == State::Failed),
        ("Finished", state.is_terminal()),
    ];
    let message = draft.status.application_state.error_message.as_deref().unwrap_or_default();
    let explained = if state == State::Failed { "Failed" } else { "Running" };
    let one = |(kind, holds)| {
        let message = if kind == explained { message } else { "" };
        condition(draft, &draft.before.conditions, kind, holds, &format!("{state:?}"), message)
    };
    conditions.map(one).into()
}

fn condition(draft: &Draft, before: &[Condition], kind: &str, holds: bool, reason: &str, message: &str) -> Condition {
    let status = if holds { "True" } else { "False" };
    let unchanged = before.iter().find(|condition| condition.type_ == kind && condition.status == status);
    let since = unchanged.map(|condition| condition.last_transition_time.clone());
    Condition {
        type_: kind.to_owned(),
        status: status.to_owned(),
        reason: reason.to_owned(),
        message: message.to_owned(),
        last_transition_time: since.unwrap_or_else(|| draft.time_after(Duration::ZERO)),
        observed_generation: draft.application.metadata.generation,
    }
}

fn server_status(draft: &Draft, Server { status: before, .. }: &Server) -> SparkConnectStatus {
    let run = &draft.status;
    let pod = run.driver_info.pod_name.as_ref().and_then(|name| draft.pod(name));
    let ready = draft.state() == State::Running && pod.is_some_and(is_ready);
    let state = match draft.state() {
        _ if ready => "Ready",
        State::Failed => "Failed",
        State::Submitted if run.submission_serial <= 1 => "Provisioning",
        _ => "NotReady",
    };
    let reason = if ready { "ServerPodReady" } else { "ServerPodNotReady" };
    let message = run.application_state.error_message.as_deref().unwrap_or_default();
    let executors = [("pending", ExecutorState::Pending), ("running", ExecutorState::Running)];
    let executors = executors.map(|(name, state)| (name.to_owned(), count(draft, state)));
    SparkConnectStatus {
        state: state.to_owned(),
        conditions: vec![condition(draft, &before.conditions, "ServerPodReady", ready, reason, message)],
        server: ServerStatus {
            pod_name: run.driver_info.pod_name.clone(),
            pod_ip: pod.and_then(|pod| pod.status.as_ref()?.pod_ip.clone()),
            service_name: Some(objects::server_service(draft.application)),
        },
        executors: BTreeMap::from_iter(executors.into_iter().filter(|&(_, count)| count > 0)),
        start_time: run.last_submission_attempt_time.clone(),
        last_update_time: before.last_update_time.clone(),
        observed_generation: run.observed_generation,
        run: None,
    }
}
