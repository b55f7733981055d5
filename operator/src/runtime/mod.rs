//! The I/O around [`crate::reconcile`]: watches, API writes and the streams to drivers.

mod api;
mod link;
mod nodes;
mod watch;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::{Node, Pod};
use k8s_openapi::jiff::Timestamp;
use kube::runtime::controller::{self, Action};
use kube::runtime::reflector::{ObjectRef, Store};
use kube::runtime::{Controller, watcher};
use kube::{Api, Client, ResourceExt};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;

use self::api::{Writer, error_code};
use self::link::DriverLink;
use crate::reconcile::{Link, Observed, Refusal, Write, expected_pods, node_of, reconcile};
use crate::submission::OPERATOR_LABEL;
use crate::{Application, Config};

const CONCURRENT_RECONCILES: u16 = 32;
const RETRY_AFTER_ERROR: Duration = Duration::from_secs(2);
/// A safety net: every change has a watch or a timer of its own.
const RESYNC: Duration = Duration::from_secs(300);
const SWEEP_INTERVAL: Duration = Duration::from_secs(10);

struct Operator {
    client: Client,
    config: Config,
    writer: Writer,
    pods: Store<Pod>,
    nodes: Store<Node>,
    /// By the application's UID.
    memory: Mutex<HashMap<String, Memory>>,
    wake: mpsc::UnboundedSender<ObjectRef<Application>>,
}

/// What the operator knows of an application besides its status. Losing it does no harm.
#[derive(Default)]
struct Memory {
    link: Option<DriverLink>,
    refusal: Option<Refusal>,
}

/// Runs until SIGTERM or SIGINT.
pub async fn run(client: Client, config: Config) {
    let (relisted, relists) = mpsc::unbounded_channel();
    let (wake, wakes) = mpsc::unbounded_channel();
    let everything = watcher::Config::default;
    let (applications, application_changes) = watch::cache(&client, everything(), &relisted, |_: &mut Application| {});
    let (pods, pod_changes) = watch::cache(&client, everything().labels(OPERATOR_LABEL), &relisted, watch::trim_pod);
    let (nodes, node_changes) = watch::cache(&client, everything(), &relisted, nodes::trim);
    tokio::spawn(nodes::report_losses(node_changes, relisted));

    let writer = Writer::new(client.clone());
    let operator = Arc::new(Operator { client, config, writer, pods, nodes, memory: Mutex::default(), wake });
    tokio::spawn(forget_deleted(operator.clone(), applications.clone()));

    Controller::for_stream(application_changes, applications)
        .owns_stream(pod_changes)
        .reconcile_on(UnboundedReceiverStream::new(wakes))
        .reconcile_all_on(UnboundedReceiverStream::new(relists))
        .with_config(controller::Config::default().concurrency(CONCURRENT_RECONCILES))
        .shutdown_on_signal()
        .run(observe_and_apply, retry, operator)
        .for_each(async |_| {})
        .await;
}

async fn observe_and_apply(application: Arc<Application>, operator: Arc<Operator>) -> kube::Result<Action> {
    if let Err(error) = application.status() {
        tracing::warn!("leaving the application alone, since its status is malformed: {error}");
    }
    let observed = operator.observe(&application).await?;
    let plan = reconcile(&operator.config, &observed, Timestamp::now());

    for (index, write) in plan.writes.iter().enumerate() {
        match operator.writer.apply(&application, write).await {
            Ok(()) => {}
            Err(error) if write.creates() => {
                tracing::warn!("a create failed: {}", api::reason(&error));
                let (code, rest, previous) = (error_code(&error), &plan.writes[index..], observed.refusal.as_ref());
                let refusal = Refusal::new(code, &api::reason(&error), rest, previous, Timestamp::now());
                operator.remember(&application, |memory| memory.refusal = Some(refusal));
                return Ok(Action::requeue(Duration::ZERO));
            }
            // The application has changed or gone, and its watch is about to say so.
            Err(error) if matches!(error_code(&error), Some(404 | 409)) => {
                return Ok(Action::requeue(RETRY_AFTER_ERROR));
            }
            Err(error) => return Err(error),
        }
    }
    if plan.writes.iter().any(Write::creates) {
        operator.remember(&application, |memory| memory.refusal = None);
    }
    // After the writes, so that a driver hears only what is on record.
    operator.hold_link(&application, plan.link);
    Ok(Action::requeue(plan.wake_after.unwrap_or(RESYNC)))
}

fn retry(application: Arc<Application>, error: &kube::Error, _: Arc<Operator>) -> Action {
    tracing::warn!("cannot reconcile {}: {}", ObjectRef::from_obj(&*application), api::reason(error));
    Action::requeue(RETRY_AFTER_ERROR)
}

impl Operator {
    async fn observe(&self, application: &Arc<Application>) -> kube::Result<Observed> {
        // These fail only when the watches have been dropped, as the process ends.
        let _ = tokio::join!(self.pods.wait_until_ready(), self.nodes.wait_until_ready());

        let mut pods = self.pods.state_filter(|pod| application.owns(&pod.metadata));
        let cached: HashSet<String> = pods.iter().map(|pod| pod.name_any()).collect();
        let api = Api::<Pod>::namespaced(self.client.clone(), &application.namespace().unwrap_or_default());
        for name in expected_pods(application).into_iter().filter(|name| !cached.contains(name)) {
            pods.extend(api.get_opt(&name).await?.map(Arc::new));
        }

        let exits = application.status().unwrap_or_default().executor_history.recent_exits;
        let in_use = pods.iter().filter_map(|pod| node_of(pod)).map(|name| (name, true));
        let mut nodes = BTreeMap::new();
        for (name, confirm) in in_use.chain(exits.iter().filter_map(|exit| Some((exit.node.as_deref()?, false)))) {
            let node = match self.nodes.get(&ObjectRef::new(name)) {
                None if confirm => Api::<Node>::all(self.client.clone()).get_opt(name).await?.map(Arc::new),
                cached => cached,
            };
            nodes.extend(node.map(|node| (name.to_owned(), nodes::facts(&self.config, &node))));
        }
        let (demand, refusal) = self.remember(application, |memory| {
            (memory.link.as_ref().and_then(DriverLink::demand), memory.refusal.clone())
        });
        Ok(Observed { application: application.clone(), pods, nodes, demand, refusal })
    }

    fn hold_link(&self, application: &Application, wanted: Option<Link>) {
        let (wake, reference) = (self.wake.clone(), ObjectRef::from_obj(application));
        self.remember(application, |memory| match (&memory.link, wanted) {
            (Some(open), Some(wanted)) if open.address() == wanted.address => open.tell(wanted.state),
            (_, wanted) => {
                let on_demand = move || drop(wake.send(reference.clone()));
                memory.link = wanted.map(|wanted| DriverLink::open(wanted, on_demand));
            }
        });
    }

    fn remember<T>(&self, application: &Application, access: impl FnOnce(&mut Memory) -> T) -> T {
        access(self.memory.lock().entry(application.uid().unwrap_or_default()).or_default())
    }
}

/// A deleted application is not reconciled, so its stream is closed here.
async fn forget_deleted(operator: Arc<Operator>, applications: Store<Application>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        let mut memory = operator.memory.lock();
        let existing: HashSet<String> =
            applications.state().iter().filter_map(|application| application.uid()).collect();
        memory.retain(|uid, _| existing.contains(uid));
    }
}
