//! The I/O around the pure logic: the lease, watches, API writes and the streams to drivers.

mod api;
mod applications;
mod caches;
mod controller;
mod credentials;
mod events;
mod health;
pub mod lease;
mod link;
pub mod metrics;
mod nodes;
mod observe;
mod schedules;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use ferro_metrics::Registry;
use futures::future::join_all;
use k8s_openapi::api::core::v1::Node;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::runtime::reflector::Store;
use kube::{Api, Client};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use self::caches::Caches;
use self::events::Events;
use self::health::Health;
use self::lease::Elector;
use self::metrics::Metrics;
use crate::{Config, Flavor};

const CONCURRENT_RECONCILES: u16 = 32;
const RETRY_AFTER_ERROR: Duration = Duration::from_secs(2);
/// A safety net: every change has a watch or a timer of its own.
const RESYNC: Duration = Duration::from_secs(300);
/// Any plan is safe to cut short, so a call that hangs costs an application no more than this.
const RECONCILE_TIMEOUT: Duration = Duration::from_secs(120);
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);

/// What this process looks after.
pub struct Options {
    /// Empty means all.
    pub namespaces: Vec<String>,
    /// Resources that it does not match are left alone.
    pub label_selector: String,
    /// The name of the Lease, in the client's own namespace, that decides which replica works.
    pub lease: String,
    /// Tells the replicas apart.
    pub replica: String,
    /// For /metrics, /healthz and /readyz.
    pub address: SocketAddr,
}

/// What the controllers of all namespaces share.
struct Operator {
    client: Client,
    config: Config,
    nodes: Store<Node>,
    events: Events,
    metrics: Metrics,
    /// Signalled when any resource may need another look.
    everything: watch::Sender<()>,
    shutdown: CancellationToken,
}

/// Runs until SIGTERM or SIGINT, or until the lease is lost.
pub async fn run(client: Client, config: Config, options: Options) -> anyhow::Result<()> {
    let shutdown = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signal, shutdown) = (signal(kind)?, shutdown.clone());
        tokio::spawn(async move { signal.recv().await.map(|()| shutdown.cancel()) });
    }
    let registry = Registry::default();
    let metrics = Metrics::new(&registry);
    let health = Health::serve(options.address, &registry).await?;
    check_definitions(&client).await?;

    let mut elector = Elector::new(client.clone(), &options.lease, &options.replica);
    if shutdown.run_until_cancelled(elector.acquire(|| health.set_ready(true))).await.is_none() {
        return Ok(());
    }
    tracing::info!("this replica leads");
    let everything = watch::Sender::new(());
    let (nodes, (events, publishing)) = (nodes::watch(&client, &everything), Events::start(client.clone()));
    let operator =
        Arc::new(Operator { client, config, nodes, events, metrics, everything, shutdown: shutdown.clone() });
    let work = async {
        lead(operator, &options, &health).await;
        publishing.await
    };
    let overdue = async {
        shutdown.cancelled().await;
        tokio::time::sleep(SHUTDOWN_TIMEOUT).await
    };
    tokio::select! {
        error = elector.hold() => return Err(error),
        _ = work => {}
        () = overdue => {}
    }
    elector.release().await;
    Ok(())
}

/// Each namespace has watches and controllers of its own, so that the operator needs no rights in any other.
async fn lead(operator: Arc<Operator>, options: &Options, health: &Health) {
    let namespaces = Vec::from_iter(options.namespaces.iter().map(|namespace| Some(namespace.as_str())));
    let (mut all_caches, mut controllers) = (Vec::new(), Vec::new());
    for namespace in if namespaces.is_empty() { vec![None] } else { namespaces } {
        let (caches, wakes) = Caches::start(&operator, namespace, &options.label_selector);
        controllers.push([
            applications::control(operator.clone(), caches.clone(), Flavor::Batch, wakes.batch),
            applications::control(operator.clone(), caches.clone(), Flavor::Server, wakes.server),
            schedules::control(operator.clone(), caches.clone(), wakes.schedule),
        ]);
        all_caches.push(caches);
    }
    operator.metrics.watch(all_caches.iter().map(|caches| caches.applications(Flavor::Batch).clone()).collect());

    health.set_ready(false);
    // A namespace that has been deleted, with the operator's rights in it, must not hold up the others.
    let operator = &operator;
    let namespaces = all_caches.iter().zip(controllers).map(|(caches, controllers)| async move {
        let synced = async { tokio::join!(operator.nodes.wait_until_ready(), caches.synced()) };
        if operator.shutdown.run_until_cancelled(synced).await.is_some() {
            health.set_ready(true);
            join_all(controllers).await;
        }
    });
    join_all(namespaces).await;
}

/// With kubeflow's definitions, or older ones, the API server would silently drop what the operator must remember.
async fn check_definitions(client: &Client) -> anyhow::Result<()> {
    const REMEDY: &str = "Run `kubectl apply --server-side --force-conflicts -f charts/ferro/crds`.";
    let api = Api::<CustomResourceDefinition>::all(client.clone());
    for wanted in ferro_crds::definitions() {
        let name = wanted["metadata"]["name"].as_str().unwrap_or_default();
        let installed = timeout(RECONCILE_TIMEOUT, api.get_opt(name)).await?;
        let installed = installed.with_context(|| format!("cannot read the definition {name}"))?;
        let installed = installed.with_context(|| format!("The definition {name} is not installed. {REMEDY}"))?;
        if let Some(field) = ferro_crds::missing_fields(&wanted, &json!(installed)).first() {
            bail!("The installed definition {name} is not this version of Ferro's: it lacks {field}. {REMEDY}");
        }
    }
    Ok(())
}
