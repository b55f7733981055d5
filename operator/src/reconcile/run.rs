//! One run of an application, from its submission to its outcome.

use std::time::Duration;

use ferro_conf::Conf;
use ferro_conf::settings::kubernetes::DRIVER_START_TIMEOUT;
use ferro_crds::{ApplicationState, DriverInfo, ExecutorState, State};

use super::{Draft, Event, Outcome, attachments, cleanup, driver, executors, later, node_of, report, restarts};
use crate::submission::{Submission, defaults};

/// ConfigMaps are not watched.
const CONFIG_MAP_POLL: Duration = Duration::from_secs(5);

pub fn advance(draft: &mut Draft) {
    // What the application is waiting for is worked out afresh.
    draft.status.application_state.error_message = None;
    match follow(draft) {
        Ok(()) => {
            let waiting = &draft.status.application_state.error_message;
            let news = waiting.clone().filter(|_| *waiting != draft.before.application_state.error_message);
            draft.plan.events.extend(news.map(|note| Event::warning("SparkApplicationWaiting", &note)));
        }
        Err(outcome) => end(draft, outcome),
    }
}

/// `Err` when the run has come to an end.
fn follow(draft: &mut Draft) -> Result<(), Outcome> {
    let application = draft.application;
    let unread = application.spec.as_ref().ok().and_then(|spec| spec.spark_config_map.as_ref());
    let unread = unread.filter(|_| draft.status.spark_defaults.is_none());
    if let Some(text) = draft.observed.spark_defaults.as_ref().filter(|_| unread.is_some()) {
        draft.status.spark_defaults = Some(defaults::for_operator(text).map_err(Outcome::Invalid)?);
    }
    let defaults = draft.status.spark_defaults.as_ref();
    let submission = Submission::new(draft.config, application, draft.identity.clone(), defaults);
    let submission = submission.map_err(|mistake| Outcome::Invalid(application.in_its_terms(&mistake)))?;
    if let Some(name) = unread.filter(|_| defaults.is_none()) {
        return wait_for_config_map(draft, name, &submission.conf);
    }

    cleanup::delete_earlier_pods(draft);
    let Some(driver) = driver::follow(draft, &submission)? else { return Ok(()) };
    // Until the driver has a node, the rest would only take up addresses and quota.
    if node_of(driver).is_some() {
        let extras = attachments::maintain(draft, &submission)?;
        executors::maintain(draft, &submission)?;
        // Last, so that a refusal of one of these keeps no executor from starting.
        draft.plan.writes.extend(extras);
    }
    draft.plan.link = driver::link(draft, &submission, driver);
    report::progress(draft);
    Ok(())
}

fn wait_for_config_map(draft: &mut Draft, name: &str, conf: &Conf) -> Result<(), Outcome> {
    // It is first looked for once the submission is on record.
    if draft.before.application_state.state == State::Submitted {
        draft.waiting(&format!("The ConfigMap {name}, which spec.sparkConfigMap names, does not exist."));
    }
    draft.reached(later(draft.now, CONFIG_MAP_POLL));
    draft.check_deadline("The driver did not start", conf, &DRIVER_START_TIMEOUT)
}

fn end(draft: &mut Draft, outcome: Outcome) {
    let had_driver = draft.status.driver_info.pod_name.is_some();
    draft.status.restarts.next_attempt_time = restarts::next_attempt(draft, &outcome, had_driver);
    let (state, error_message) = match outcome {
        Outcome::Succeeded => (State::Succeeding, None),
        Outcome::Failed(message) if !had_driver => {
            draft.announce(Event::warning("SparkApplicationSubmissionFailed", &message));
            (State::SubmissionFailed, Some(message))
        }
        Outcome::Failed(message) | Outcome::Invalid(message) => (State::Failing, Some(message)),
    };
    (draft.plan.writes, draft.plan.link, draft.plan.wake_after) = (Vec::new(), None, None);
    draft.status.termination_time = Some(draft.time_after(Duration::ZERO));

    let status = &mut draft.status;
    let executors = if state == State::Succeeding { ExecutorState::Completed } else { ExecutorState::Failed };
    status.executor_state.values_mut().filter(|state| state.is_live()).for_each(|state| *state = executors);
    status.executor_history.leaving.clear();
    status.application_state = ApplicationState { state, error_message };
    status.driver_info = DriverInfo { pod_name: status.driver_info.pod_name.take(), ..DriverInfo::default() };
    status.waiting_since = None;
    report::progress(draft);
}
