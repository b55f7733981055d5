//! Reconciles an application or a server, and carries out the plan.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
use k8s_openapi::jiff::Timestamp;
use kube::api::ApiResource;
use kube::runtime::controller::Action;
use kube::runtime::reflector::ObjectRef;
use kube::{Resource, ResourceExt};
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedReceiver;

use super::api::{Writer, error_code, is_stale, reason};
use super::caches::Caches;
use super::link::DriverLink;
use super::{Operator, RESYNC, RETRY_AFTER_ERROR, controller};
use crate::reconcile::{Link, Refusal, reconcile};
use crate::{Application, Flavor, Write};

const SWEEP_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct Applications {
    pub operator: Arc<Operator>,
    pub caches: Arc<Caches>,
    /// By the application's UID.
    memory: Mutex<HashMap<String, Memory>>,
}

/// What the operator knows of an application besides its status. Losing it does no harm.
#[derive(Default)]
pub struct Memory {
    pub link: Option<DriverLink>,
    pub refusal: Option<Refusal>,
    /// With the time at which it was asked for.
    pub pod_warning: Option<(Instant, Option<(String, String)>)>,
    /// A resource version that this operator has written over.
    superseded: Option<String>,
}

pub fn control(
    operator: Arc<Operator>,
    caches: Arc<Caches>,
    flavor: Flavor,
    wakes: UnboundedReceiver<ObjectRef<Application>>,
) -> BoxFuture<'static, ()> {
    let store = caches.applications(flavor).clone();
    let this = Arc::new(Applications { operator: operator.clone(), caches, memory: Mutex::default() });
    async move {
        tokio::select! {
            () = controller::control(operator, (store, flavor), wakes, |it| this.clone().handle(it)) => {}
            () = this.forget_deleted(flavor) => {}
        }
    }
    .boxed()
}

impl Applications {
    async fn handle(self: Arc<Self>, application: Arc<Application>) -> kube::Result<Action> {
        if let Err(why) = &application.status {
            tracing::warn!("leaving the application alone, since {why}");
        }
        let version = application.resource_version();
        if self.remember(&application, |memory| memory.superseded == version) {
            return Ok(Action::requeue(RETRY_AFTER_ERROR));
        }
        let (operator, flavor) = (&self.operator, application.flavor());
        let observed = self.observe(&application).await?;
        let plan = reconcile(&operator.config, &observed, Timestamp::now());

        let mut writer =
            Writer::new(&operator.client, ApiResource::erase::<Application>(&flavor), &application.metadata);
        for (index, write) in plan.writes.iter().enumerate() {
            match (writer.apply(write).await, &plan.status) {
                (Ok(()), Some(status)) if matches!(write, Write::Status(_)) => {
                    self.remember(&application, |memory| {
                        memory.superseded = version.clone().filter(|_| writer.changed)
                    });
                    operator.events.send(&application.object_ref(&flavor), &plan.events);
                    operator.metrics.record(&application, status, Timestamp::now());
                }
                (Ok(()), _) => {}
                (Err(error), _) if write.creates().is_some() => {
                    let (code, why, last) = (error_code(&error), reason(&error), observed.refusal.as_ref());
                    tracing::warn!("a create failed: {why}");
                    let refusal = Refusal::new(&plan, index, code, &why, last, Timestamp::now());
                    self.remember(&application, |memory| memory.refusal = Some(refusal));
                    return Ok(Action::requeue(Duration::ZERO));
                }
                (Err(error), _) if is_stale(&error) => return Ok(Action::requeue(RETRY_AFTER_ERROR)),
                (Err(error), _) => return Err(error),
            }
        }
        if plan.writes.iter().any(|write| write.creates().is_some()) {
            self.remember(&application, |memory| memory.refusal = None);
        }
        // After the writes, so that a driver hears only what is on record.
        self.hold_link(&application, plan.link);
        Ok(Action::requeue(plan.wake_after.unwrap_or(RESYNC).min(RESYNC)))
    }

    fn hold_link(&self, application: &Application, wanted: Option<Link>) {
        self.remember(application, |memory| match (&memory.link, wanted) {
            (Some(open), Some(wanted)) if open.leads_to(&wanted) => open.tell(wanted.state),
            (_, wanted) => {
                let (waker, flavor) = (self.caches.waker.clone(), application.flavor());
                let (namespace, name) = (application.namespace().unwrap_or_default(), application.name_any());
                let on_demand = move || waker.wake(&Application::kind(&flavor), &namespace, &name);
                memory.link = wanted.map(|wanted| DriverLink::open(wanted, on_demand));
            }
        });
    }

    pub fn remember<T>(&self, application: &Application, access: impl FnOnce(&mut Memory) -> T) -> T {
        access(self.memory.lock().entry(application.uid().unwrap_or_default()).or_default())
    }

    /// A deleted application is not reconciled, so its stream is closed here.
    async fn forget_deleted(&self, flavor: Flavor) {
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            let mut memory = self.memory.lock();
            let existing: HashSet<_> =
                self.caches.applications(flavor).state().iter().filter_map(|it| it.uid()).collect();
            memory.retain(|uid, _| existing.contains(uid));
        }
    }
}
