//! Caches that follow the API server, and wake the controllers.

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::Arc;

use ferro_crds::ScheduledSparkApplication;
use futures::StreamExt;
use futures::future::join_all;
use k8s_openapi::api::core::v1::{Pod, PodSpec};
use kube::api::{ApiResource, DynamicObject, ObjectMeta};
use kube::runtime::reflector::{ObjectRef, Store, store::Writer};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::{mpsc, watch};

use super::Operator;
use crate::application::owns;
use crate::submission::identity::OPERATOR_LABEL;
use crate::{Application, Flavor, Kind, Object};

/// Of one namespace, or of all.
pub struct Caches {
    batch: Store<Application>,
    servers: Store<Application>,
    pub schedules: Store<DynamicObject>,
    pub pods: Store<Pod>,
    attachments: [(Kind, Store<DynamicObject>); 3],
    pub waker: Waker,
}

/// The resources to reconcile, for each controller.
pub struct Wakes {
    pub batch: mpsc::UnboundedReceiver<ObjectRef<Application>>,
    pub server: mpsc::UnboundedReceiver<ObjectRef<Application>>,
    pub schedule: mpsc::UnboundedReceiver<ObjectRef<DynamicObject>>,
}

#[derive(Clone)]
pub struct Waker {
    batch: mpsc::UnboundedSender<ObjectRef<Application>>,
    server: mpsc::UnboundedSender<ObjectRef<Application>>,
    schedule: mpsc::UnboundedSender<ObjectRef<DynamicObject>>,
}

impl Waker {
    /// Other kinds are ignored.
    pub fn wake(&self, kind: &str, namespace: &str, name: &str) {
        for (flavor, sender) in [(Flavor::Batch, &self.batch), (Flavor::Server, &self.server)] {
            if kind == Application::kind(&flavor) {
                let _ = sender.send(ObjectRef::new_with(name, flavor).within(namespace));
            }
        }
        if kind == ScheduledSparkApplication::kind(&()) {
            let _ = self.schedule.send(ObjectRef::new_with(name, schedule_resource()).within(namespace));
        }
    }

    /// Wakes the object itself, and its owners.
    fn changed(&self, kind: &str, object: &ObjectMeta) {
        let namespace = object.namespace.as_deref().unwrap_or_default();
        self.wake(kind, namespace, object.name.as_deref().unwrap_or_default());
        object.owner_references.iter().flatten().for_each(|owner| self.wake(&owner.kind, namespace, &owner.name));
    }
}

pub fn schedule_resource() -> ApiResource {
    ApiResource::erase::<ScheduledSparkApplication>(&())
}

impl Caches {
    pub fn start(operator: &Operator, namespace: Option<&str>, selector: &str) -> (Arc<Self>, Wakes) {
        let (batch, server, schedule) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let waker = Waker { batch: batch.0, server: server.0, schedule: schedule.0 };
        let scope = Scope { operator, namespace, waker: &waker };
        let caches = Self {
            batch: scope.cache(Flavor::Batch, selector, Api::namespaced_with, |_| {}),
            servers: scope.cache(Flavor::Server, selector, Api::namespaced_with, |_| {}),
            schedules: scope.cache(schedule_resource(), selector, Api::namespaced_with, |_| {}),
            pods: scope.cache((), OPERATOR_LABEL, |client, namespace, ()| Api::namespaced(client, namespace), trim_pod),
            attachments: Kind::ATTACHED.map(|kind| {
                (kind, scope.cache(kind.resource(), OPERATOR_LABEL, Api::namespaced_with, trim_attachment))
            }),
            waker: waker.clone(),
        };
        (Arc::new(caches), Wakes { batch: batch.1, server: server.1, schedule: schedule.1 })
    }

    pub async fn synced(&self) {
        let dynamic = self.attachments.iter().map(|(_, store)| store).chain([&self.schedules]);
        let dynamic = join_all(dynamic.map(Store::wait_until_ready));
        // These fail only when the watches have been dropped, as the process ends.
        let _ = tokio::join!(
            dynamic,
            self.batch.wait_until_ready(),
            self.servers.wait_until_ready(),
            self.pods.wait_until_ready()
        );
    }

    pub fn applications(&self, flavor: Flavor) -> &Store<Application> {
        if flavor == Flavor::Server { &self.servers } else { &self.batch }
    }

    pub fn attachments_of(&self, owner: &ObjectMeta) -> Vec<Object> {
        let of_kind = |(kind, store): &(Kind, Store<DynamicObject>)| {
            let (kind, objects) = (*kind, store.state_filter(|object| owns(owner, &object.metadata)));
            objects.into_iter().map(move |it| Object { kind, metadata: it.metadata.clone(), body: it.data.clone() })
        };
        self.attachments.iter().flat_map(of_kind).collect()
    }
}

struct Scope<'a> {
    operator: &'a Operator,
    namespace: Option<&'a str>,
    waker: &'a Waker,
}

impl Scope<'_> {
    /// `namespaced` makes the API for one namespace.
    fn cache<K: Cached>(
        &self,
        kind: K::DynamicType,
        selector: &str,
        namespaced: Namespaced<K>,
        trim: fn(&mut K),
    ) -> Store<K> {
        let (name, waker, client) = (K::kind(&kind).into_owned(), self.waker.clone(), self.operator.client.clone());
        let api = match self.namespace {
            Some(namespace) => namespaced(client, namespace, &kind),
            None => Api::all_with(client, &kind),
        };
        cache(api, kind, selector, &self.operator.everything, trim, move |object| waker.changed(&name, object.meta()))
    }
}

type Namespaced<K> = fn(Client, &str, &<K as Resource>::DynamicType) -> Api<K>;

pub trait Cached:
    Resource<DynamicType: Clone + Eq + Hash> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

impl<K> Cached for K where
    K: Resource<DynamicType: Clone + Eq + Hash> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

/// What was deleted while a watch was broken is in no change, so `everything` is signalled after each full list.
pub fn cache<K: Cached>(
    api: Api<K>,
    kind: K::DynamicType,
    selector: &str,
    everything: &watch::Sender<()>,
    trim: fn(&mut K),
    mut changed: impl FnMut(&K) + Send + 'static,
) -> Store<K> {
    let (plural, everything, writer) = (K::plural(&kind).into_owned(), everything.clone(), Writer::new(kind));
    let store = writer.as_reader();
    let events = watcher(api, watcher::Config::default().labels(selector)).default_backoff().modify(move |object| {
        (object.meta_mut().managed_fields, object.meta_mut().annotations) = (None, None);
        trim(object);
    });
    tokio::spawn(events.reflect(writer).for_each(move |event| {
        match event {
            Ok(watcher::Event::Apply(object) | watcher::Event::Delete(object)) => changed(&object),
            Ok(watcher::Event::InitDone) => everything.send_replace(()),
            Ok(_) => {}
            Err(error) => tracing::warn!("the watch of {plural} failed, and will be retried: {error}"),
        }
        std::future::ready(())
    }));
    store
}

/// Of a pod's spec, the operator reads only these.
fn trim_pod(pod: &mut Pod) {
    pod.spec = pod.spec.take().map(|PodSpec { node_name, active_deadline_seconds, .. }| PodSpec {
        node_name,
        active_deadline_seconds,
        ..PodSpec::default()
    });
}

fn trim_attachment(object: &mut DynamicObject) {
    object.data = json!({"spec": {"clusterIP": object.data["spec"]["clusterIP"]}});
}
