//! A plan in the making.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use ferro_conf::{Conf, Seconds, Setting};
use ferro_crds::{SparkApplicationStatus, State};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;

use super::event::shortened;
use super::pod_state::{hindrance, is_being_set_up};
use super::{Event, Observed, Outcome, Plan, Refusal, SET_UP_TIME, between, later, whole_second};
use crate::application::owns;
use crate::submission::Identity;
use crate::{Application, Config, Write};

const MAX_WAITING_BYTES: usize = 2048;

pub struct Draft<'a> {
    pub config: &'a Config,
    pub observed: &'a Observed,
    pub application: &'a Application,
    pub now: Timestamp,
    pub before: &'a SparkApplicationStatus,
    pub status: SparkApplicationStatus,
    /// Of the latest submission.
    pub identity: Identity,
    pub plan: Plan,
    by_name: HashMap<&'a str, &'a Pod>,
}

impl<'a> Draft<'a> {
    pub fn new(config: &'a Config, observed: &'a Observed, before: &'a SparkApplicationStatus, now: Timestamp) -> Self {
        let application = &*observed.application;
        let identity = Identity::new(application, before.submission_serial);
        let (status, plan, by_name) = (before.clone(), Plan::default(), HashMap::new());
        let mut draft = Self { config, observed, application, now, before, status, identity, plan, by_name };
        draft.by_name = draft.owned_pods().filter_map(|pod| Some((pod.metadata.name.as_deref()?, pod))).collect();
        draft
    }

    pub fn state(&self) -> State {
        self.status.application_state.state
    }

    pub fn write(&mut self, write: Write) {
        self.plan.writes.push(write);
    }

    pub fn announce(&mut self, event: Event) {
        self.plan.events.push(event);
    }

    /// Of any submission.
    pub fn owned_pods(&self) -> impl Iterator<Item = &'a Pod> + use<'a> {
        let application = self.application;
        self.observed.pods.iter().map(Arc::as_ref).filter(|pod| owns(&application.metadata, &pod.metadata))
    }

    /// Of the latest submission.
    pub fn pod(&self, name: &str) -> Option<&'a Pod> {
        self.by_name.get(name).copied().filter(|pod| self.identity.made(&pod.metadata))
    }

    /// What keeps a pending pod from starting, if it is more than the usual wait.
    pub fn hindrance(&mut self, pod: &Pod) -> Option<String> {
        if !is_being_set_up(pod) {
            return hindrance(pod);
        }
        self.reached(later(self.now, SET_UP_TIME));
        let warning = self.observed.pod_warning.as_ref().filter(|(uid, _)| Some(uid) == pod.metadata.uid.as_ref());
        warning.map(|(_, warning)| warning.clone())
    }

    pub fn time_after(&self, wait: Duration) -> Time {
        Time(whole_second(later(self.now, wait)))
    }

    /// Whether `time` has come. If not, asks to be woken then.
    pub fn reached(&mut self, time: Timestamp) -> bool {
        let wait = between(self.now, time);
        if !wait.is_zero() {
            self.plan.wake_after = Some(self.plan.wake_after.map_or(wait, |earlier| earlier.min(wait)));
        }
        wait.is_zero()
    }

    /// Says what holds the application up, unless something else has been said.
    pub fn waiting(&mut self, reason: &str) {
        self.status.application_state.error_message.get_or_insert_with(|| shortened(reason, MAX_WAITING_BYTES));
    }

    /// Asked while `what` has not started. Ends the run if that has lasted too long.
    pub fn check_deadline(&mut self, what: &str, conf: &Conf, setting: &Setting<Seconds>) -> Result<(), Outcome> {
        let (now, timeout) = (self.time_after(Duration::ZERO), conf.get(setting).0);
        let since = self.status.waiting_since.get_or_insert(now).0;
        if timeout.is_zero() || !self.reached(later(since, timeout)) {
            return Ok(());
        }
        let cause = self.status.application_state.error_message.as_deref();
        let cause = cause.unwrap_or("`kubectl describe pod` may say why.");
        Err(Outcome::Failed(format!("{what} within {} s ({}). {cause}", timeout.as_secs(), setting.key())))
    }

    /// The latest failure to create an object of this submission.
    pub fn refusal(&self) -> Option<&'a Refusal> {
        self.observed.refusal.as_ref().filter(|refusal| refusal.serial == self.status.submission_serial)
    }

    /// Asked when there is something to create. Reports a refusal, and says whether it is time to try again.
    pub fn may_create(&mut self, refusal: Option<&Refusal>) -> Result<bool, Outcome> {
        let Some(refusal) = refusal else { return Ok(true) };
        if refusal.permanent {
            return Err(Outcome::Failed(refusal.message.clone()));
        }
        self.waiting(&refusal.message);
        Ok(self.reached(refusal.retry_at))
    }
}
