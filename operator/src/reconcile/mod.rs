//! The operator's logic: a pure function from what is observed to what should be written.
//!
//! ```text
//! "" ──> SUBMITTED ──> RUNNING ──> SUCCEEDING ──> COMPLETED
//!  └─────────┴────────────┴──────> FAILING ─────> FAILED
//! ```
//!
//! It looks at levels, never at changes, and keeps its memory in the status. One rule makes it safe to interrupt, and
//! safe on a stale application: while an application is live, **the status is written before anything else**, and that
//! write fails if the application has changed. So an executor's id is on record before its pod exists, and a pod's end
//! is on record before the pod is deleted.

mod driver;
mod ending;
mod event;
mod executors;
mod plan;
mod pod_state;
mod refusal;

use std::sync::Arc;
use std::time::Duration;

use ferro_crds::{SparkApplicationStatus, State};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

pub use event::Event;
pub use plan::{Link, NodeFacts, Observed, Plan, Write};
pub(crate) use pod_state::node_of;
pub use refusal::Refusal;

use crate::submission::{Identity, Submission};
use crate::{Application, Config};

const MAX_BACK_OFF: Duration = Duration::from_secs(60);

pub fn reconcile(config: &Config, observed: &Observed, now: Timestamp) -> Plan {
    let application = &observed.application;
    let Some((before, identity)) = managed(application) else { return Plan::default() };
    let mut draft = Draft { config, observed, now, status: before.clone(), events: Vec::new(), plan: Plan::default() };

    match before.application_state.state {
        State::New | State::Submitted | State::Running => {
            driver::record_submission(&mut draft, &identity);
            let outcome = Submission::new(application, &identity)
                .map_err(Outcome::Failed)
                .and_then(|submission| run(&mut draft, &submission));
            if let Err(outcome) = outcome {
                ending::begin(&mut draft, outcome);
            }
            if draft.status != before || !draft.plan.writes.is_empty() {
                draft.plan.writes.insert(0, Write::Status(draft.status.into(), draft.events));
            }
            draft.plan
        }
        State::Succeeding | State::Failing => ending::finish(draft, &identity),
        State::Completed | State::Failed => Plan { writes: ending::stop_pods(&draft), ..Plan::default() },
        // This operator never writes the other states.
        _ => Plan::default(),
    }
}

/// The pods whose absence [`reconcile`] would act on. A cache can lag, so the caller must ask the API server for any
/// that it lacks.
pub fn expected_pods(application: &Application) -> Vec<String> {
    let Some((status, identity)) = managed(application) else { return Vec::new() };
    if !matches!(status.application_state.state, State::Submitted | State::Running) {
        return Vec::new();
    }
    let driver = Submission::new(application, &identity).map(|submission| submission.driver_pod);
    let executors = executors::live(&status, &identity).into_iter().map(|id| identity.executor_pod(id));
    driver.into_iter().chain(executors).collect()
}

/// `None` for an application to leave alone: one that is being deleted, which is the garbage collector's work, or one
/// whose status this operator did not write.
fn managed(application: &Application) -> Option<(SparkApplicationStatus, Identity)> {
    let status = application.status().ok().filter(|_| application.metadata.deletion_timestamp.is_none())?;
    let identity = Identity::new(application, status.submission_attempts.max(1));
    let ours = status.submission_id.as_ref().is_none_or(|id| *id == identity.submission_id());
    ours.then_some((status, identity))
}

/// `Err` when the application has come to an end.
fn run(draft: &mut Draft, submission: &Submission) -> Result<(), Outcome> {
    let Some(driver) = driver::follow(draft, submission)? else { return Ok(()) };
    if node_of(driver).is_some() {
        executors::maintain(draft, submission)?;
    }
    draft.plan.link = driver::link(draft, submission, driver);
    Ok(())
}

enum Outcome {
    Succeeded,
    Failed(String),
}

/// A plan in the making.
struct Draft<'a> {
    config: &'a Config,
    observed: &'a Observed,
    now: Timestamp,
    status: SparkApplicationStatus,
    events: Vec<Event>,
    plan: Plan,
}

impl<'a> Draft<'a> {
    fn pods(&self) -> impl Iterator<Item = &'a Pod> + use<'a> {
        let observed = self.observed;
        observed.pods.iter().map(Arc::as_ref).filter(|pod| observed.application.owns(&pod.metadata))
    }

    fn pod(&self, name: &str) -> Option<&'a Pod> {
        self.pods().find(|pod| pod.metadata.name.as_deref() == Some(name))
    }

    /// `wait` from now, in the whole seconds that a status holds.
    fn time_after(&self, wait: Duration) -> Time {
        let time = later(self.now, wait);
        Time(Timestamp::from_second(time.as_second()).unwrap_or(time))
    }

    /// Whether `time` has come. If not, asks to be woken then.
    fn reached(&mut self, time: Timestamp) -> bool {
        let wait = Duration::try_from(time.duration_since(self.now)).unwrap_or_default();
        if !wait.is_zero() {
            self.plan.wake_after = Some(self.plan.wake_after.map_or(wait, |earlier| earlier.min(wait)));
        }
        wait.is_zero()
    }

    /// Asked when there is something to create. Reports the last refusal, and says whether it is time to try again.
    fn may_create(&mut self) -> Result<bool, Outcome> {
        let Some(refusal) = &self.observed.refusal else { return Ok(true) };
        if refusal.permanent {
            return Err(Outcome::Failed(refusal.message.clone()));
        }
        let reported =
            self.observed.application.status().ok().and_then(|status| status.application_state.error_message);
        if reported.as_ref() != Some(&refusal.message) {
            self.events.push(Event::warning("SparkApplicationWaiting", &refusal.message));
        }
        self.status.application_state.error_message = Some(refusal.message.clone());
        Ok(self.reached(refusal.retry_at))
    }
}

fn delete(pod: &Pod) -> Write {
    Write::DeletePod { name: pod.name_any(), resource_version: None }
}

fn back_off(first: Duration, doublings: u32) -> Duration {
    first.saturating_mul(2u32.saturating_pow(doublings)).min(MAX_BACK_OFF)
}

fn later(time: Timestamp, wait: Duration) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}
