//! `ferro metrics-bridge`: serves the Kafka sink's topic to Prometheus, so that jobs too short to scrape are seen.

mod reader;
mod record;
mod store;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::get;
use ferro_conf::{ByteSize, Seconds, Value};
use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};

pub use record::{Record, Refusal};
pub use store::Store;

use crate::kafka::{DEFAULT_TOPIC, topic_name};
use crate::report::epoch_seconds;
use crate::series::exposition;
use crate::{MetricsError, Registry, Unit, http, resident_memory};

#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// The Kafka brokers, separated by commas
    #[arg(long, value_name = "HOST:PORT")]
    pub kafka_brokers: String,
    /// The topic to which the Kafka sink writes
    #[arg(long, default_value = DEFAULT_TOPIC, value_parser = topic_name)]
    pub topic: String,
    /// A properties file of librdkafka options for the consumer, as for TLS and SASL
    #[arg(long, value_name = "FILE")]
    pub consumer_config: Option<PathBuf>,
    /// Where to serve /metrics
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:9404")]
    pub listen: SocketAddr,
    /// How long a series is served after its last record
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = lifetime)]
    pub expire_after: Duration,
    /// How much the series may take; past it, new ones are refused until others expire
    #[arg(long, value_name = "SIZE", default_value = "64m", value_parser = ByteSize::parse)]
    pub max_size: ByteSize,
}

fn lifetime(text: &str) -> Result<Duration, String> {
    let Seconds(duration) = Seconds::parse(text)?;
    if duration.as_secs() == 0 { Err("a second or more".to_owned()) } else { Ok(duration) }
}

/// Runs until SIGTERM or SIGINT.
pub async fn run(options: Options) -> Result<(), MetricsError> {
    let mut terminated = signal(SignalKind::terminate()).map_err(MetricsError::Bridge)?;
    let mut interrupted = signal(SignalKind::interrupt()).map_err(MetricsError::Bridge)?;
    let store = Arc::new(Mutex::new(Store::new(options.expire_after, options.max_size.0)));
    let registry = own_metrics(&store);
    let reader = reader::Reader::new(&options, store.clone(), &registry)?;

    let metrics = http::pages(move |_| {
        let bridged = store.lock().exposition(epoch_seconds());
        let own = exposition(http::series_of(&registry, &[]));
        Some(bridged.and_then(|bridged| Ok((http::PROMETHEUS_TEXT, bridged + &own?))))
    });
    let router = Router::new().route(http::METRICS_PATH, metrics).route("/healthz", get(async || "ok"));
    let listening = http::serve(router, options.listen).await;
    let address = listening.map_err(|cause| MetricsError::Listen { address: options.listen, cause })?;
    tracing::info!("Serving the topic {} at http://{address}/metrics", options.topic);

    // The reader commits nothing, so it can simply end with the process.
    tokio::select! {
        _ = terminated.recv() => Ok(()),
        _ = interrupted.recv() => Ok(()),
        Err(error) = tokio::task::spawn_blocking(|| reader.run()) => Err(MetricsError::Bridge(error.into())),
    }
}

/// All are named `ferro_bridge_*`, which no record may be.
fn own_metrics(store: &Arc<Mutex<Store>>) -> Registry {
    let (registry, store) = (Registry::default(), store.clone());
    let memory = registry.source("bridge").metric("residentMemory", "Resident memory of the bridge.");
    memory.unit(Unit::Bytes).gauge_with(|| resident_memory() as f64);
    let size = registry.source("bridge").metric("size", "How much of --max-size the series take.");
    size.unit(Unit::Bytes).gauge_with(move || store.lock().size() as f64);
    registry
}
