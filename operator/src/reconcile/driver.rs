//! Starts the driver, and follows its pod.

use std::net::SocketAddr;
use std::time::Duration;

use ferro_conf::settings::application::DRIVER_PORT;
use ferro_crds::State;
use k8s_openapi::api::core::v1::{ContainerStateTerminated, Pod};

use super::pod_state::{End, PodState, last_words, pod_state};
use super::{Draft, Event, Link, Outcome, Write, executors};
use crate::objects;
use crate::submission::{Identity, Role, Submission, ignored_fields};

/// Exit codes above this are a signal's doing.
const SIGNALLED: i32 = 128;

pub(super) fn record_submission(draft: &mut Draft, identity: &Identity) {
    // What the application was waiting for is worked out afresh.
    draft.status.application_state.error_message = None;
    if draft.status.application_state.state != State::New {
        return;
    }
    draft.status.application_state.state = State::Submitted;
    draft.status.submission_id = Some(identity.submission_id());
    draft.status.spark_application_id = Some(identity.app_id());
    draft.status.submission_attempts = draft.status.submission_attempts.max(1);
    draft.status.last_submission_attempt_time = Some(draft.time_after(Duration::ZERO));
    draft.events.push(Event::normal("SparkApplicationAdded", "The operator has taken up the application."));

    let ignored = draft.observed.application.spec().map(ignored_fields).unwrap_or_default();
    if !ignored.is_empty() {
        let note = format!("Ferro has no JVM, so these have no effect: {}.", ignored.join(", "));
        draft.events.push(Event::warning("SparkApplicationFieldsIgnored", &note));
    }
}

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
        draft.status.driver_info.pod_name = Some(name.clone());
        draft.status.execution_attempts = draft.status.execution_attempts.saturating_add(1);
        draft
            .events
            .push(Event::normal("SparkApplicationSubmitted", &format!("Created the driver {name}.")).about(name));
    }

    let message = match pod_state(pod, Role::Driver) {
        PodState::Running if draft.status.application_state.state != State::Running => {
            draft.status.application_state.state = State::Running;
            draft.events.push(Event::normal("SparkDriverRunning", &format!("Driver {name} is running.")).about(name));
            return Ok(pod);
        }
        PodState::Pending | PodState::Running => return Ok(pod),
        PodState::Ended(End::Succeeded) => {
            draft.events.push(Event::normal("SparkDriverCompleted", &format!("Driver {name} completed.")).about(name));
            return Err(Outcome::Succeeded);
        }
        PodState::Ended(End::Crashed(exit)) => crash_message(exit),
        PodState::Ended(End::Rejected(why) | End::TakenAway(why)) | PodState::Terminating { why, .. } => {
            format!("The driver was lost: {why}")
        }
    };
    draft.events.push(Event::warning("SparkDriverFailed", &format!("Driver {name} failed.")).about(name));
    Err(Outcome::Failed(message))
}

/// The pod comes last, so it never refers to an object that is missing.
fn create(draft: &mut Draft, submission: &Submission) -> Result<(), Outcome> {
    if draft.may_create()? {
        let token = draft.config.key.token(&submission.identity.submission_id());
        draft.plan.writes.extend([
            Write::CreateSecret(objects::token_secret(submission, &token).into()),
            Write::CreateService(objects::driver_service(submission).into()),
            Write::CreatePod(objects::driver_pod(draft.config, submission).into()),
        ]);
    }
    Ok(())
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
        token: draft.config.key.token(&submission.identity.submission_id()),
        state: executors::cluster_state(draft, submission.identity),
    })
}
