//! The states of an application.
//!
//! ```text
//!  ┌──────────────┬─── PENDING_RERUN <───────────┬──────────────── INVALIDATING <── any, when the spec changes
//!  │              v                              │
//!  │     "" ──> SUBMITTED ──> RUNNING ──> SUCCEEDING ──> COMPLETED
//!  │              ├──────────────┴──────> FAILING ─────> FAILED
//!  │              └─────────────> SUBMISSION_FAILED ───> FAILED
//! RESUMING <── SUSPENDED <── SUSPENDING <── any that has not ended, when `suspend` is set
//! ```

use std::time::Duration;

use ferro_crds::{ApplicationState, Restarts, SparkApplicationStatus, State};

use super::{Draft, Event, cleanup, later, run};
use crate::submission::Identity;
use crate::{Deletion, Kind, Write};

/// Takes at most one step, so that every state is on record before the next.
pub fn advance(draft: &mut Draft) {
    use State::*;
    let suspend = draft.application.spec.as_ref().is_ok_and(|spec| spec.suspend == Some(true));
    if spec_has_changed(draft) {
        (draft.status.submission_attempts, draft.status.execution_attempts) = (0, 0);
        draft.status.restarts = Restarts::default();
        if !matches!(draft.state(), Suspending | Suspended | Resuming) {
            return if suspend { begin_suspending(draft) } else { enter(draft, Invalidating) };
        }
    }

    match (draft.state(), draft.status.restarts.next_attempt_time.clone()) {
        (Completed | Failed, _) => {
            cleanup::stop(draft);
            expire(draft);
        }
        (Succeeding | Failing | SubmissionFailed, None) => conclude(draft),

        (Suspending, _) => {
            if cleanup::clear(draft) {
                become_suspended(draft);
            }
        }
        (New, _) if suspend => become_suspended(draft),
        (Suspended, _) if suspend => drop(cleanup::clear(draft)),
        (Suspended, _) => {
            enter(draft, Resuming);
            draft.announce(Event::normal("SparkApplicationResuming", "The application is resuming."));
        }
        _ if suspend => begin_suspending(draft),

        (Succeeding | Failing | SubmissionFailed, Some(next_attempt)) => {
            cleanup::stop(draft);
            if draft.reached(next_attempt.0) {
                begin_rerun(draft);
            }
        }
        (Invalidating, _) => begin_rerun(draft),
        (New | Resuming | PendingRerun, _) => {
            if cleanup::clear(draft) {
                submit(draft);
                run::advance(draft);
            }
        }
        (Submitted | Running | Unknown, _) => run::advance(draft),
    }
}

/// The generation guards against a digest that differs only because the definition has gained a default.
fn spec_has_changed(draft: &Draft) -> bool {
    draft.before.observed_generation != draft.application.metadata.generation
        && draft.before.spec_digest.as_ref().is_some_and(|digest| *digest != draft.application.spec_digest)
}

/// For the states between runs: forgets the last one, apart from the counts.
fn enter(draft: &mut Draft, state: State) {
    let last = std::mem::take(&mut draft.status);
    draft.status = SparkApplicationStatus {
        application_state: ApplicationState { state, error_message: None },
        submission_id: last.submission_id,
        submission_serial: last.submission_serial,
        submission_attempts: last.submission_attempts,
        execution_attempts: last.execution_attempts,
        last_submission_attempt_time: last.last_submission_attempt_time,
        restarts: Restarts { next_attempt_time: None, ..last.restarts },
        ..SparkApplicationStatus::default()
    };
}

fn submit(draft: &mut Draft) {
    enter(draft, State::Submitted);
    let now = draft.time_after(Duration::ZERO);
    let status = &mut draft.status;
    status.submission_serial = status.submission_serial.max(status.submission_id.is_some().into()).saturating_add(1);
    draft.identity = Identity::new(draft.application, status.submission_serial);
    status.submission_id = Some(draft.identity.submission_id.clone());
    status.spark_application_id = Some(draft.identity.app_id());
    status.submission_attempts = status.submission_attempts.saturating_add(1);
    status.last_submission_attempt_time = Some(now);
}

fn begin_suspending(draft: &mut Draft) {
    enter(draft, State::Suspending);
    draft.announce(Event::normal("SparkApplicationSuspending", "The application is being suspended."));
}

fn become_suspended(draft: &mut Draft) {
    enter(draft, State::Suspended);
    draft.announce(Event::normal("SparkApplicationSuspended", "The application is suspended."));
}

fn begin_rerun(draft: &mut Draft) {
    let why = match &draft.status.application_state {
        ApplicationState { state: State::Invalidating, .. } => "Its spec has changed.",
        ApplicationState { error_message, .. } => error_message.as_deref().unwrap_or("Its last run completed."),
    };
    draft.announce(Event::normal("SparkApplicationPendingRerun", &format!("The application will run again. {why}")));
    enter(draft, State::PendingRerun);
}

fn conclude(draft: &mut Draft) {
    cleanup::stop(draft);
    let outcome = &mut draft.status.application_state;
    let event = if outcome.state == State::Succeeding {
        outcome.state = State::Completed;
        Event::normal("SparkApplicationCompleted", "The application completed.")
    } else {
        outcome.state = State::Failed;
        Event::warning("SparkApplicationFailed", outcome.error_message.as_deref().unwrap_or_default())
    };
    draft.announce(event);
}

fn expire(draft: &mut Draft) {
    let application = draft.application;
    let Some(seconds) = application.spec.as_ref().ok().and_then(|spec| spec.time_to_live_seconds) else { return };
    let time_to_live = Duration::from_secs(seconds.try_into().unwrap_or(0));
    // Not in the same plan as a status, whose write would change the application.
    let settled = draft.plan.writes.is_empty() && draft.before.observed_generation == application.metadata.generation;
    if draft.status.termination_time.clone().is_some_and(|end| draft.reached(later(end.0, time_to_live))) && settled {
        draft.write(Write::Delete(Deletion::if_unchanged(Kind::Application, &application.metadata)));
    }
}
