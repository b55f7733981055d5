//! The operator's logic: a pure function from what is observed to what should be written.
//!
//! It looks at levels, never at changes, and keeps its memory in the status. One rule makes it safe to interrupt, and
//! safe on a stale application: **the status is written before anything else**, and that write fails if the application
//! has changed. So an executor's id is on record before its pod exists, and a pod's end is on record before the pod is
//! deleted.

mod attachments;
mod cleanup;
mod draft;
mod driver;
mod event;
mod executors;
mod lifecycle;
mod plan;
mod pod_state;
mod refusal;
mod report;
mod restarts;
mod run;

use std::sync::Arc;
use std::time::Duration;

use ferro_crds::{SparkApplicationStatus, State};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;

pub use event::Event;
pub use plan::{Link, NodeFacts, Observed, Plan};
pub(crate) use pod_state::node_of;
pub use refusal::Refusal;

use self::draft::Draft;
use crate::names::is_object_name;
use crate::submission::{Identity, Submission};
use crate::{Application, Config};

/// A pod that takes longer than this to set up has its events looked at, and again after as long.
pub const SET_UP_TIME: Duration = Duration::from_secs(10);
const MAX_BACK_OFF: Duration = Duration::from_secs(60);

pub fn reconcile(config: &Config, observed: &Observed, now: Timestamp) -> Plan {
    let Some(before) = managed(&observed.application) else { return Plan::default() };
    let mut draft = Draft::new(config, observed, before, now);
    // This operator creates nothing before it has written a status, so these are another's, which is about to write one.
    if before.submission_id.is_none() && draft.owned_pods().next().is_some() {
        return Plan::default();
    }
    lifecycle::advance(&mut draft);
    report::complete(draft)
}

/// The pods whose absence [`reconcile`] would act on. A cache can lag, so the caller must ask the API server for any
/// that it lacks.
pub fn expected_pods(config: &Config, application: &Application) -> Vec<String> {
    let Some(status) = managed(application).filter(|status| status.application_state.state.is_active()) else {
        return Vec::new();
    };
    let driver = status.driver_info.pod_name.clone().or_else(|| {
        let identity = Identity::new(application, status.submission_serial);
        Some(Submission::new(config, application, identity, status.spark_defaults.as_ref()).ok()?.driver_pod)
    });
    let executors = status.executor_state.iter().filter(|(_, state)| state.is_live()).map(|(pod, _)| pod.clone());
    driver.into_iter().chain(executors).filter(|name| is_object_name(name)).collect()
}

/// The ConfigMap that the caller must read for [`Observed::spark_defaults`].
pub fn expected_config_map(application: &Application) -> Option<&str> {
    let status = managed(application)?;
    let name = application.spec.as_ref().ok()?.spark_config_map.as_deref()?;
    let unread = status.application_state.state == State::Submitted && status.spark_defaults.is_none();
    (unread && is_object_name(name)).then_some(name)
}

/// The pod whose events the caller should read for [`Observed::pod_warning`].
pub fn stalled_pod(pods: &[Arc<Pod>], now: Timestamp) -> Option<&Pod> {
    let is_old =
        |pod: &Pod| pod.metadata.creation_timestamp.as_ref().is_some_and(|it| between(it.0, now) >= SET_UP_TIME);
    let stalled = pods.iter().map(Arc::as_ref).filter(|pod| is_old(pod) && pod_state::is_being_set_up(pod));
    stalled.min_by_key(|pod| (&pod.metadata.creation_timestamp, &pod.metadata.name))
}

/// `None` for an application to leave alone: one that is being deleted, which is the garbage collector's work, or one
/// that another operator has submitted.
pub fn managed(application: &Application) -> Option<&SparkApplicationStatus> {
    let status = application.status.as_ref().ok().filter(|_| application.metadata.deletion_timestamp.is_none())?;
    let ours = match &status.submission_id {
        Some(id) => *id == Identity::new(application, status.submission_serial).submission_id,
        None => status.spec_digest.is_some() || matches!(status.application_state.state, State::New | State::Suspended),
    };
    ours.then_some(status)
}

/// How a run ends.
enum Outcome {
    Succeeded,
    Failed(String),
    /// The spec is at fault, so there is no use in trying again.
    Invalid(String),
}

fn back_off(first: Duration, doublings: u32) -> Duration {
    first.saturating_mul(2u32.saturating_pow(doublings)).min(MAX_BACK_OFF)
}

pub(crate) fn later(time: Timestamp, wait: Duration) -> Timestamp {
    time.checked_add(wait).unwrap_or(Timestamp::MAX)
}

/// A status holds nothing finer.
pub(crate) fn whole_second(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

/// Zero if `to` is not after `from`.
pub(crate) fn between(from: Timestamp, to: Timestamp) -> Duration {
    Duration::try_from(to.duration_since(from)).unwrap_or_default()
}
