//! Starts the driver, and follows its pod.

use std::net::SocketAddr;

use ferro_conf::settings::application::DRIVER_PORT;
use ferro_conf::settings::kubernetes::DRIVER_START_TIMEOUT;
use ferro_crds::State;
use k8s_openapi::api::core::v1::{ContainerStateTerminated, Pod};

use super::pod_state::{End, PodState, is_gated, is_ready, last_words, node_of, pod_state};
use super::{Draft, Event, Link, Outcome, executors};
use crate::submission::{Role, Submission};
use crate::{Kind, Write, objects};

/// Exit codes above this are a signal's doing.
const SIGNALLED: i32 = 128;

/// The driver's pod, once there is one and for as long as it lives.
pub(super) fn follow<'a>(draft: &mut Draft<'a>, submission: &Submission) -> Result<Option<&'a Pod>, Outcome> {
    let name = &submission.driver_pod;
    let pod = draft.pod(name);
    if draft.status.driver_info.pod_name.is_none() {
        // A pod that came and went before it was on record looks the same, and is made again.
        if pod.is_none() {
            create(draft, submission)?;
            return Ok(None);
        }
        record(draft, submission);
    }

    let is_down = |node: &&str| draft.observed.nodes.get(*node).is_some_and(|node| !node.ready);
    if let Some(node) = pod.and_then(node_of).filter(is_down) {
        draft.waiting(&format!("The driver's node {node} is not ready."));
    }

    let starting = draft.state() != State::Running;
    let message = match pod_state(pod, Role::Driver) {
        // A server has started once it listens.
        PodState::Running if starting && (!submission.is_server() || pod.is_some_and(is_ready)) => {
            (draft.status.application_state.state, draft.status.waiting_since) = (State::Running, None);
            draft.announce(Event::normal("SparkDriverRunning", &format!("Driver {name} is running.")).about(name));
            return Ok(pod);
        }
        PodState::Pending | PodState::Running => {
            pod.filter(|_| starting).map_or(Ok(()), |pod| wait_for_start(draft, submission, pod))?;
            return Ok(pod);
        }
        PodState::Ended(End::Succeeded) => {
            draft.announce(Event::normal("SparkDriverCompleted", &format!("Driver {name} completed.")).about(name));
            return Err(Outcome::Succeeded);
        }
        PodState::Ended(End::Crashed(exit)) => crash_message(exit),
        PodState::Ended(End::Rejected(why) | End::TakenAway(why)) | PodState::Terminating { why, .. } => {
            format!("The driver was lost: {why}")
        }
    };
    let reason = if pod.is_some() { "SparkDriverFailed" } else { "SparkDriverNotFound" };
    draft.announce(Event::warning(reason, &format!("Driver {name} failed.")).about(name));
    Err(Outcome::Failed(message))
}

/// The pod comes last, so it never refers to an object that is missing.
fn create(draft: &mut Draft, submission: &Submission) -> Result<(), Outcome> {
    // Time that the operator itself has lost is not held against the run.
    draft.status.waiting_since = draft.refusal().and(draft.status.waiting_since.clone());
    if draft.may_create(draft.refusal())? {
        // A quota charges even for a create that finds its name taken.
        let has_secrets = draft.refusal().is_some_and(|refusal| refusal.is_of(Kind::Pod, &submission.driver_pod));
        if !has_secrets {
            draft.plan.writes.extend(objects::secrets(submission));
        }
        draft.write(Write::CreatePod(objects::driver_pod(submission).into()));
    }
    check_deadline(draft, submission)
}

fn record(draft: &mut Draft, submission: &Submission) {
    let name = &submission.driver_pod;
    draft.status.driver_info.pod_name = Some(name.clone());
    draft.status.execution_attempts = draft.status.execution_attempts.saturating_add(1);
    draft.announce(Event::normal("SparkApplicationSubmitted", &format!("Created the driver {name}.")).about(name));
    if !submission.warnings.is_empty() {
        let note = draft.application.in_its_terms(&submission.warnings.join(" "));
        draft.announce(Event::warning("SparkApplicationFieldsIgnored", &note));
    }
}

fn wait_for_start(draft: &mut Draft, submission: &Submission, pod: &Pod) -> Result<(), Outcome> {
    // A queue such as Kueue is holding it back, for as long as it sees fit.
    if is_gated(pod) {
        draft.status.waiting_since = None;
        return Ok(());
    }
    if let Some(why) = draft.hindrance(pod) {
        draft.waiting(&format!("The driver cannot start: {why}"));
    }
    check_deadline(draft, submission)
}

fn check_deadline(draft: &mut Draft, submission: &Submission) -> Result<(), Outcome> {
    draft.check_deadline("The driver did not start", &submission.conf, &DRIVER_START_TIMEOUT)
}

/// A driver that fails by itself says why. One that is killed leaves at most the end of its log.
fn crash_message(exit: &ContainerStateTerminated) -> String {
    let reason = exit.reason.as_deref().unwrap_or("Error");
    let summary = format!("driver container failed with ExitCode: {}, Reason: {reason}", exit.exit_code);
    match last_words(exit) {
        Some(message) if reason == "Error" && exit.exit_code < SIGNALLED => message.to_owned(),
        Some(message) => format!("{summary}\n{message}"),
        None => summary,
    }
}

pub(super) fn link(draft: &Draft, submission: &Submission, driver: &Pod) -> Option<Link> {
    let ip = driver.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?;
    Some(Link {
        address: SocketAddr::new(ip, submission.conf.get(&DRIVER_PORT)),
        token: draft.config.key.token(&submission.identity.submission_id),
        state: executors::cluster_state(draft, submission),
    })
}
