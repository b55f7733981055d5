//! Caches that follow the API server.

use std::fmt::Debug;

use futures::{Stream, StreamExt};
use k8s_openapi::api::core::v1::{Pod, PodSpec};
use kube::runtime::reflector::{self, Store};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use tokio::sync::mpsc::UnboundedSender;

/// A cache of one kind in all namespaces, and the stream of its changes, which must be polled to keep it current.
///
/// What was deleted while a watch was broken is in no change, so `relisted` is told after each full list.
pub fn cache<K, Trim>(
    client: &Client,
    selection: watcher::Config,
    relisted: &UnboundedSender<()>,
    trim: Trim,
) -> (Store<K>, impl Stream<Item = watcher::Result<K>> + Send + use<K, Trim>)
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
    Trim: Fn(&mut K) + Send + 'static,
{
    let (store, writer) = reflector::store();
    let relisted = relisted.clone();
    let changes = watcher(Api::<K>::all(client.clone()), selection)
        .default_backoff()
        .modify(move |object| {
            object.meta_mut().managed_fields = None;
            object.meta_mut().annotations = None;
            trim(object);
        })
        .reflect(writer)
        .inspect(move |event| match event {
            Ok(watcher::Event::InitDone) => drop(relisted.send(())),
            Ok(_) => {}
            Err(error) => tracing::warn!("the watch of {} failed, and will be retried: {error}", K::plural(&())),
        })
        .touched_objects();
    (store, changes)
}

/// Of a pod's spec, the operator reads only the node.
pub fn trim_pod(pod: &mut Pod) {
    pod.spec = pod.spec.take().map(|spec| PodSpec { node_name: spec.node_name, ..PodSpec::default() });
}
