//! What every controller has in common.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Instant;

use futures::{StreamExt, stream};
use kube::runtime::Controller;
use kube::runtime::controller::{self, Action};
use kube::runtime::reflector::{ObjectRef, Store};
use kube::{Resource, ResourceExt};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;
use tokio_stream::wrappers::{UnboundedReceiverStream, WatchStream};

use super::api::reason;
use super::caches::Cached;
use super::{CONCURRENT_RECONCILES, Operator, RECONCILE_TIMEOUT, RETRY_AFTER_ERROR};

/// Reconciles each resource once, and then whenever it is woken, until the shutdown. What is under way then finishes.
pub async fn control<K, Work>(
    operator: Arc<Operator>,
    (store, kind): (Store<K>, K::DynamicType),
    wakes: UnboundedReceiver<ObjectRef<K>>,
    reconcile: impl Fn(Arc<K>) -> Work,
) where
    K: Cached + Resource<DynamicType: Debug + Unpin>,
    Work: Future<Output = kube::Result<Action>> + Send + 'static,
{
    let timed = |resource, operator: Arc<Operator>| {
        let (work, begun) = (timeout(RECONCILE_TIMEOUT, reconcile(resource)), Instant::now());
        async move {
            let result = work.await.map_err(|error| kube::Error::Service(error.into()));
            operator.metrics.reconcile_time.record(begun.elapsed());
            result?
        }
    };
    let retry = |resource: Arc<K>, error: &kube::Error, operator: Arc<Operator>| {
        let (namespace, name) = (resource.namespace(), resource.name_any());
        tracing::warn!(namespace, name, "cannot reconcile: {}", reason(error));
        operator.metrics.reconcile_errors.inc();
        Action::requeue(RETRY_AFTER_ERROR)
    };
    Controller::for_stream_with(stream::pending(), store, kind)
        .reconcile_on(UnboundedReceiverStream::new(wakes))
        .reconcile_all_on(WatchStream::new(operator.everything.subscribe()))
        .with_config(controller::Config::default().concurrency(CONCURRENT_RECONCILES))
        .graceful_shutdown_on(operator.shutdown.clone().cancelled_owned())
        .run(timed, retry, operator)
        .for_each(async |_| {})
        .await;
}
