//! Leader election, by a Lease.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use tokio::time::{sleep, timeout, timeout_at};

use super::api::reason;

/// A standby takes over a lease that has not changed for this long.
pub const DURATION: Duration = Duration::from_secs(30);
/// The leader stops sooner than that if it cannot renew.
const RENEW_DEADLINE: Duration = Duration::from_secs(20);
const RENEW_INTERVAL: Duration = Duration::from_secs(4);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const CALL_TIMEOUT: Duration = Duration::from_secs(8);

/// Decides who may hold the lease. It goes by this process's own clock alone, so skew between nodes does not matter.
pub struct Candidate {
    replica: String,
    /// The lease as it was last seen, and when it was first seen so.
    seen: Option<(LeaseSpec, Instant)>,
}

impl Candidate {
    pub fn new(replica: &str) -> Self {
        Self { replica: replica.to_owned(), seen: None }
    }

    /// What to write in place of `current`, if this replica may lead.
    pub fn claim(&mut self, current: LeaseSpec, now: Instant, time: Timestamp) -> Option<LeaseSpec> {
        let since = self.seen.take().filter(|(seen, _)| *seen == current).map_or(now, |(_, since)| since);
        self.seen = Some((current.clone(), since));
        let holder = current.holder_identity.as_deref().unwrap_or_default();
        let renewed = LeaseSpec {
            holder_identity: Some(self.replica.clone()),
            lease_duration_seconds: DURATION.as_secs().try_into().ok(),
            renew_time: Some(MicroTime(time)),
            ..current.clone()
        };
        if holder == self.replica {
            return Some(renewed);
        }
        (holder.is_empty() || now.duration_since(since) >= DURATION).then(|| LeaseSpec {
            acquire_time: Some(MicroTime(time)),
            lease_transitions: Some(current.lease_transitions.map_or(0, |count| count.saturating_add(1))),
            ..renewed
        })
    }
}

pub(super) struct Elector {
    api: Api<Lease>,
    name: String,
    candidate: Candidate,
    /// When the last claim that succeeded was begun.
    claimed: Instant,
}

impl Elector {
    pub fn new(client: Client, name: &str, replica: &str) -> Self {
        let api = Api::default_namespaced(client);
        Self { api, name: name.to_owned(), candidate: Candidate::new(replica), claimed: Instant::now() }
    }

    /// Returns once this replica leads. `standing_by` is called whenever another is seen to.
    pub async fn acquire(&mut self, standing_by: impl Fn()) {
        loop {
            match self.try_claim().await {
                Some(true) => return,
                Some(false) => standing_by(),
                None => {}
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Returns when this replica must stop leading.
    pub async fn hold(&mut self) -> anyhow::Error {
        let mut wait = RENEW_INTERVAL;
        loop {
            sleep(wait).await;
            wait = match timeout_at((self.claimed + RENEW_DEADLINE).into(), self.try_claim()).await {
                Ok(Some(true)) => RENEW_INTERVAL,
                Ok(None) => POLL_INTERVAL,
                Ok(Some(false)) => return anyhow!("another replica has taken the lease {}", self.name),
                Err(_) => return anyhow!("the lease {} could not be renewed in time", self.name),
            };
        }
    }

    /// Lets a standby take over at once.
    pub async fn release(&self) {
        let release = async {
            let mut lease = self.api.get(&self.name).await?;
            lease.spec.get_or_insert_default().holder_identity.take_if(|holder| *holder == self.candidate.replica);
            self.api.replace(&self.name, &PostParams::default(), &lease).await
        };
        if !matches!(timeout(CALL_TIMEOUT, release).await, Ok(Ok(_))) {
            tracing::warn!("cannot release the lease {}, so it will have to run out", self.name);
        }
    }

    /// `None` if the API server did not say.
    async fn try_claim(&mut self) -> Option<bool> {
        let begun = Instant::now();
        let result = timeout(CALL_TIMEOUT, self.claim()).await.map_err(|error| error.to_string());
        let result = result.and_then(|answer| answer.map_err(|error| reason(&error)));
        let leads = result.inspect_err(|error| tracing::warn!("cannot claim the lease {}: {error}", self.name)).ok()?;
        if leads {
            self.claimed = begun;
        }
        Some(leads)
    }

    /// The write carries the version that was read, so of two replicas that claim together one fails.
    async fn claim(&mut self) -> kube::Result<bool> {
        let stored = self.api.get_opt(&self.name).await?;
        let current = stored.as_ref().and_then(|lease| lease.spec.clone()).unwrap_or_default();
        let Some(spec) = self.candidate.claim(current, Instant::now(), Timestamp::now()) else { return Ok(false) };
        let (spec, parameters) = (Some(spec), PostParams::default());
        match stored {
            Some(lease) => self.api.replace(&self.name, &parameters, &Lease { spec, ..lease }).await?,
            None => {
                let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
                self.api.create(&parameters, &Lease { metadata, spec }).await?
            }
        };
        Ok(true)
    }
}
