//! The `ferro-operator` binary.

use std::io::{IsTerminal, stderr};
use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Context;
use clap::{ArgAction, Parser};
use ferro_operator::runtime::{self, Options};
use ferro_operator::{Config, IngressDefaults, Key};
use tracing_subscriber::EnvFilter;

/// Runs Spark applications. It reaches Kubernetes as its pod's service account, or through KUBECONFIG.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// A file of 32 or more random bytes, from which applications' tokens are derived
    #[arg(long)]
    key_file: PathBuf,
    /// The image of applications that name none
    #[arg(long)]
    default_image: String,
    /// The node label that names a node's rack
    #[arg(long)]
    rack_label: String,
    /// The node label that names a node's zone
    #[arg(long)]
    zone_label: String,
    /// A namespace to look after; without any, all of them
    #[arg(long = "namespace")]
    namespaces: Vec<String>,
    /// Look after only the resources whose labels match this
    #[arg(long, default_value = "")]
    label_selector: String,
    /// The Lease, in the operator's namespace, by which replicas choose a leader
    #[arg(long, default_value = "ferro-operator")]
    lease: String,
    /// This replica's name
    #[arg(long, env = "HOSTNAME")]
    replica: String,
    /// Where to serve /metrics, /healthz and /readyz
    #[arg(long, default_value = "127.0.0.1:8080")]
    address: SocketAddr,
    /// Whether each driver's UI gets a service
    #[arg(long, default_value_t = true, action = ArgAction::Set)]
    ui_service: bool,
    /// The chart's controller.uiIngress, as JSON
    #[arg(long, default_value = "{}", value_parser = |text: &str| serde_json::from_str::<IngressDefaults>(text))]
    ui_ingress: IngressDefaults,
    /// A log level, or a filter such as "warn,ferro_operator=debug"
    #[arg(long, default_value = "info")]
    log: String,
}

#[tokio::main(worker_threads = 2)]
async fn main() -> anyhow::Result<()> {
    let Arguments {
        key_file,
        default_image,
        rack_label,
        zone_label,
        mut namespaces,
        label_selector,
        lease,
        replica,
        address,
        ui_service,
        ui_ingress,
        log,
    } = Arguments::parse();
    let filter = EnvFilter::try_new(log).context("--log is invalid")?;
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr).with_ansi(stderr().is_terminal()).init();

    let key = std::fs::read(&key_file).with_context(|| format!("cannot read {}", key_file.display()))?;
    let config =
        Config { default_image, rack_label, zone_label, ui_service, ingress: ui_ingress, key: Key::new(&key)? };
    let address = ferro_protocol::transport::in_either_family(address);
    namespaces.sort();
    namespaces.dedup();
    let client = kube::Client::try_default().await.context("cannot find the Kubernetes API server")?;
    runtime::run(client, config, Options { namespaces, label_selector, lease, replica, address }).await
}
