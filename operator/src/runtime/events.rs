//! Publishes events from a queue, a few at a time, so that no pod waits for one.

use futures::StreamExt;
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1 as api;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_stream::wrappers::ReceiverStream;

use super::RECONCILE_TIMEOUT;
use crate::reconcile::Event;

const REPORTER: &str = "ferro-operator";
const MAX_QUEUED: usize = 10_000;
const AT_A_TIME: usize = 2;

pub struct Events(mpsc::Sender<(ObjectReference, Event, Timestamp)>);

impl Events {
    /// The task ends once this has been dropped and the queue is empty.
    pub fn start(client: Client) -> (Self, JoinHandle<()>) {
        let (sender, receiver) = mpsc::channel(MAX_QUEUED);
        let publish = move |(subject, event, time)| publish(client.clone(), subject, event, time);
        (Self(sender), tokio::spawn(ReceiverStream::new(receiver).for_each_concurrent(AT_A_TIME, publish)))
    }

    pub fn send(&self, subject: &ObjectReference, events: &[Event]) {
        let (namespace, name) = (subject.namespace.as_deref(), subject.name.as_deref());
        for event in events {
            tracing::info!(namespace, name, reason = event.reason, "{}", event.note);
            if self.0.try_send((subject.clone(), event.clone(), Timestamp::now())).is_err() {
                tracing::warn!(namespace, name, "dropped an event, since {MAX_QUEUED} are waiting");
            }
        }
    }
}

async fn publish(client: Client, subject: ObjectReference, event: Event, time: Timestamp) {
    let api = Api::<api::Event>::namespaced(client, subject.namespace.as_deref().unwrap_or_default());
    let pod = |name| ObjectReference {
        kind: Some("Pod".to_owned()),
        namespace: subject.namespace.clone(),
        name: Some(name),
        ..ObjectReference::default()
    };
    let name = subject.name.as_ref().map(|name| format!("{name}.{:x}", time.as_nanosecond()));
    let event = api::Event {
        metadata: ObjectMeta { name, ..ObjectMeta::default() },
        type_: Some(if event.warning { "Warning" } else { "Normal" }.to_owned()),
        reason: Some(event.reason.to_owned()),
        note: Some(event.note),
        action: Some("Reconcile".to_owned()),
        event_time: Some(MicroTime(time)),
        related: event.pod.map(pod),
        regarding: Some(subject),
        reporting_controller: Some(REPORTER.to_owned()),
        reporting_instance: Some(REPORTER.to_owned()),
        ..api::Event::default()
    };
    match timeout(RECONCILE_TIMEOUT, api.create(&PostParams::default(), &event)).await {
        Ok(Ok(_)) => {}
        Ok(Err(error)) => tracing::warn!("cannot publish an event: {}", super::api::reason(&error)),
        Err(error) => tracing::warn!("cannot publish an event: {error}"),
    }
}
