//! Follows each executor's pod to its end, and records the real reason.

use std::time::Duration;

use ferro_conf::settings::kubernetes::{FAILURES_VALIDITY, MAX_EXECUTOR_FAILURES};
use ferro_crds::{Departure, ExecutorExit, ExecutorState};
use k8s_openapi::api::core::v1::{ContainerStateTerminated, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{Executors, FIRST_BACK_OFF};
use crate::reconcile::event::shortened;
use crate::reconcile::pod_state::{End, PodState, cause, last_words, node_of, pod_state};
use crate::reconcile::{Outcome, back_off, between, later};
use crate::submission::Role;

/// A driver learns of a crash before Kubernetes does. This is how long a kubelet gets to say what happened.
const TIME_TO_REPORT: Duration = Duration::from_secs(5);
const MAX_REASON_BYTES: usize = 300;

impl Executors<'_, '_> {
    /// Brings a live executor's entry up to date with its pod.
    pub(super) fn follow(&mut self, id: u32) -> Result<(), Outcome> {
        let observed = self.draft.observed;
        let name = self.submission.executor_pod(id);
        let pod = self.draft.pod(&name);
        if pod.is_none() && self.draft.refusal().is_some_and(|refusal| refusal.stopped_pod(&name)) {
            self.draft.status.executor_state.remove(&name);
            return Ok(());
        }

        let dismissed = observed.demand.as_ref().is_some_and(|demand| demand.remove.contains(&id));
        let departure = self.departure(id).map(|departure| departure.reason.clone());
        let node = pod.and_then(node_of).map(|node| (node, observed.nodes.get(node)));
        let lost_node = node.filter(|(_, known)| known.is_none_or(|node| !node.ready));
        let lost = lost_node.map(|(node, _)| format!("its node {node} was lost"));

        match (pod_state(pod, Role::Executor), lost) {
            (PodState::Ended(End::Succeeded), _) => {
                self.end(id, ExecutorState::Completed, "it stopped", false);
                if !dismissed {
                    self.hold_off(FIRST_BACK_OFF);
                }
            }
            (PodState::Ended(End::TakenAway(why)), _) => {
                self.end(id, ExecutorState::Unknown, &departure.filter(|_| pod.is_none()).unwrap_or(why), false);
            }
            (PodState::Ended(End::Rejected(why)), _) => self.fail(id, &why, false)?,
            (PodState::Ended(End::Crashed(exit)), _) => self.fail(id, &crash_reason(exit), true)?,
            // A running executor may be fine although its kubelet is silent, so there the driver's word is awaited.
            (state, Some(why)) if dismissed || state == PodState::Pending || matches!(lost_node, Some((_, None))) => {
                self.end(id, ExecutorState::Unknown, &why, false);
            }
            (PodState::Pending, _) if dismissed => self.withdraw(id),
            (PodState::Pending, _) => {}
            (PodState::Running, _) => {
                self.set(id, ExecutorState::Running, "is running");
                if dismissed {
                    self.leave(id, pod, "the driver gave up on it", self.draft.time_after(TIME_TO_REPORT));
                }
            }
            (PodState::Terminating { why, until }, _) => {
                let latest = Time(later(until, TIME_TO_REPORT));
                let deadline = if dismissed { latest.min(self.draft.time_after(TIME_TO_REPORT)) } else { latest };
                self.leave(id, pod, &why, deadline);
            }
        }

        if let Some(Departure { reason, deadline, .. }) = self.departure(id).cloned()
            && self.draft.reached(deadline.0)
        {
            self.end(id, ExecutorState::Unknown, &reason, false);
        }
        Ok(())
    }

    /// Takes back an executor that has not started.
    pub(super) fn withdraw(&mut self, id: u32) {
        self.end(id, ExecutorState::Completed, "it was no longer needed", false);
        // Or a driver could have pods made and deleted as fast as it can change its mind.
        self.hold_off(FIRST_BACK_OFF);
    }

    pub(super) fn departure(&self, id: u32) -> Option<&Departure> {
        self.draft.status.executor_history.leaving.iter().find(|departure| departure.id == id)
    }

    /// The first reason stands, and so does the earliest deadline.
    fn leave(&mut self, id: u32, pod: Option<&Pod>, reason: &str, deadline: Time) {
        let leaving = &mut self.history().leaving;
        match leaving.iter_mut().find(|departure| departure.id == id) {
            Some(departure) => departure.deadline = deadline.min(departure.deadline.clone()),
            None => {
                let node = pod.and_then(node_of).map(str::to_owned);
                leaving.push(Departure { id, reason: shortened(reason, MAX_REASON_BYTES), deadline, node });
            }
        }
    }

    fn fail(&mut self, id: u32, reason: &str, caused_by_application: bool) -> Result<(), Outcome> {
        self.end(id, ExecutorState::Failed, reason, caused_by_application);
        let size = self.submission.allocation.size(self.draft.observed.demand.as_ref());
        let now = self.draft.time_after(Duration::ZERO);
        let quiet = self.history().last_failure_time.replace(now.clone()).map(|last| between(last.0, now.0));
        let validity = self.submission.conf.get(&FAILURES_VALIDITY);
        let earlier = if validity.is_some() && quiet > validity { 0 } else { self.history().failures };
        let failures = earlier.saturating_add(1);
        self.history().failures = failures;
        // The wait doubles once for each full set of executors, so that one bad moment costs a large application little.
        self.hold_off(back_off(FIRST_BACK_OFF, earlier / size.max(1)));

        let limit = self.submission.conf.get(&MAX_EXECUTOR_FAILURES).unwrap_or(size.saturating_mul(2).max(3));
        if failures <= limit {
            return Ok(());
        }
        Err(Outcome::Failed(format!(
            "Too many executors failed: {failures}, where {} allows {limit}. The last was executor {id}: {reason}",
            MAX_EXECUTOR_FAILURES.key()
        )))
    }

    fn end(&mut self, id: u32, state: ExecutorState, reason: &str, caused_by_application: bool) {
        self.set(id, state, &format!("has ended: {reason}"));
        let node = self.draft.pod(&self.submission.executor_pod(id)).and_then(node_of).map(str::to_owned);
        let node = node.or_else(|| self.departure(id)?.node.clone());
        let history = self.history();
        history.leaving.retain(|departure| departure.id != id);
        let reason = shortened(reason, MAX_REASON_BYTES);
        history.recent_exits.push(ExecutorExit { id, reason, caused_by_application, node });
    }
}

fn crash_reason(exit: &ContainerStateTerminated) -> String {
    // The end of a killed process's log says nothing of why it was killed.
    let line = last_words(exit).and_then(|words| words.lines().last()).filter(|_| exit.exit_code != 137);
    line.map_or_else(|| cause(exit), |line| format!("{}: {line}", cause(exit)))
}
