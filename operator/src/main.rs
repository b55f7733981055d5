//! The `ferro-operator` binary.

use std::io::{IsTerminal, stderr};
use std::path::PathBuf;

use anyhow::Context;
use clap::Parser;
use ferro_operator::{Config, Key, runtime};
use tracing_subscriber::EnvFilter;

/// Runs SparkApplications. It reaches Kubernetes as its pod's service account, or through KUBECONFIG.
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
    /// A log level, or a filter such as "warn,ferro_operator=debug"
    #[arg(long, default_value = "info")]
    log: String,
}

#[tokio::main(worker_threads = 2)]
async fn main() -> anyhow::Result<()> {
    let Arguments { key_file, default_image, rack_label, zone_label, log } = Arguments::parse();
    let filter = EnvFilter::try_new(log).context("--log is invalid")?;
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr).with_ansi(stderr().is_terminal()).init();

    let key = std::fs::read(&key_file).with_context(|| format!("cannot read {}", key_file.display()))?;
    let config = Config { default_image, rack_label, zone_label, key: Key::new(&key)? };
    let client = kube::Client::try_default().await.context("cannot find the Kubernetes API server")?;
    runtime::run(client, config).await;
    Ok(())
}
