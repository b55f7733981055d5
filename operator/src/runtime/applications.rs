//! Observes an application or a server, reconciles it, and carries out the plan.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use k8s_openapi::api::core::v1::{ConfigMap, Node, Pod};
use k8s_openapi::jiff::Timestamp;
use kube::api::ApiResource;
use kube::runtime::controller::Action;
use kube::runtime::reflector::ObjectRef;
use kube::{Api, Resource, ResourceExt};
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedReceiver;

use super::api::{Writer, error_code, is_stale, reason};
use super::caches::Caches;
use super::link::DriverLink;
use super::{Operator, RESYNC, RETRY_AFTER_ERROR, controller, nodes};
use crate::application::owns;
use crate::reconcile::{Link, NodeFacts, Observed, Refusal, expected_config_map, expected_pods, node_of, reconcile};
use crate::submission::{Identity, defaults};
use crate::{Application, Flavor, Write};

const SWEEP_INTERVAL: Duration = Duration::from_secs(10);

struct Applications {
    operator: Arc<Operator>,
    caches: Arc<Caches>,
    /// By the application's UID.
    memory: Mutex<HashMap<String, Memory>>,
}

/// What the operator knows of an application besides its status. Losing it does no harm.
#[derive(Default)]
struct Memory {
    link: Option<DriverLink>,
    refusal: Option<Refusal>,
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

    async fn observe(&self, application: &Arc<Application>) -> kube::Result<Observed> {
        let Operator { client, config, .. } = &*self.operator;
        let namespace = &application.namespace().unwrap_or_default();
        let mut pods = self.caches.pods.state_filter(|pod| owns(&application.metadata, &pod.metadata));

        // The cache may still hold the namesake of an earlier submission.
        let serial = application.status.as_ref().map_or(0, |status| status.submission_serial);
        let identity = Identity::new(application, serial);
        let cached: HashSet<_> =
            pods.iter().filter(|pod| identity.made(&pod.metadata)).map(|pod| pod.name_any()).collect();
        for name in expected_pods(config, application).into_iter().filter(|name| !cached.contains(name)) {
            pods.retain(|pod| pod.metadata.name.as_ref() != Some(&name));
            pods.extend(Api::<Pod>::namespaced(client.clone(), namespace).get_opt(&name).await?.map(Arc::new));
        }

        let config_map = match expected_config_map(application) {
            Some(name) => Api::<ConfigMap>::namespaced(client.clone(), namespace).get_opt(name).await?,
            None => None,
        };
        let spark_defaults =
            config_map.map(|it| it.data.unwrap_or_default().remove(defaults::FILE).unwrap_or_default());
        let nodes = self.nodes(application, &pods).await?;
        let attachments = self.caches.attachments_of(&application.metadata);
        let (demand, refusal) = self.remember(application, |memory| {
            (memory.link.as_ref().and_then(DriverLink::demand), memory.refusal.clone())
        });
        Ok(Observed { application: application.clone(), pods, attachments, spark_defaults, nodes, demand, refusal })
    }

    /// A pod's node that the cache lacks may be new, so the API server is asked.
    async fn nodes(&self, application: &Application, pods: &[Arc<Pod>]) -> kube::Result<BTreeMap<String, NodeFacts>> {
        let Operator { client, config, nodes: cache, .. } = &*self.operator;
        let exits = application.status.iter().flat_map(|status| &status.executor_history.recent_exits);
        let mut names = BTreeMap::from_iter(exits.filter_map(|exit| Some((exit.node.as_deref()?, false))));
        names.extend(pods.iter().filter_map(|pod| Some((node_of(pod)?, true))));
        let mut facts = BTreeMap::new();
        for (name, has_pod) in names {
            let node = match cache.get(&ObjectRef::new(name)) {
                None if has_pod => Api::<Node>::all(client.clone()).get_opt(name).await?.map(Arc::new),
                cached => cached,
            };
            facts.extend(node.map(|node| (name.to_owned(), nodes::facts(config, &node))));
        }
        Ok(facts)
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

    fn remember<T>(&self, application: &Application, access: impl FnOnce(&mut Memory) -> T) -> T {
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
