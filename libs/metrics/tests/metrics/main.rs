//! The registry, the configuration, the sinks that need no broker, and the bridge's store.

#![allow(clippy::unwrap_used)]

mod bridge;
mod config;
mod endpoints;
mod registry;
mod sinks;

use std::time::Duration;

use ferro_conf::Conf;
use ferro_metrics::{MetricsSystem, Process, Registry, Unit};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

const SINKS: &str = "org.apache.spark.metrics.sink.";

/// Settings from lines of `key=value`. A key that is not a `spark.` one is a metrics key, and `@` is the sinks' package.
fn conf(lines: &str) -> Conf {
    let pairs = lines.lines().filter_map(|line| line.trim().split_once('=')).map(|(key, value)| {
        let prefix = if key.starts_with("spark.") { "" } else { "spark.metrics.conf." };
        (format!("{prefix}{key}"), value.replace('@', SINKS))
    });
    Conf::from_pairs(pairs.chain([("spark.ferro.metrics.stopTimeout".to_owned(), "60s".to_owned())])).unwrap()
}

/// A metric of each type, in the source `demo`.
fn demo() -> Registry {
    let registry = Registry::default();
    let source = registry.source("demo");
    source.metric("bytesRead", "Read.").unit(Unit::Bytes).counter().add(7);
    source.metric("pool.{pool}.size", "Size.").gauges().with(&["a b"]).set(-3);
    source.metric("rows", "Rows.").histogram().record(40);
    let timer = source.metric("waitTime", "Waits.").timer();
    timer.record(Duration::from_millis(1));
    timer.record(Duration::from_millis(4));
    registry
}

fn driver(lines: &str, registry: &Registry) -> MetricsSystem {
    MetricsSystem::start(&conf(lines), Process::driver("app-1"), registry).unwrap()
}

/// The status and the body.
async fn get(router: axum::Router, path: &str) -> (u16, String) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut stream = tokio::net::TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    tokio::spawn(axum::serve(listener, router).into_future());
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await.unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).await.unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
}

#[track_caller]
fn assert_has_lines(text: &str, expected: &[&str]) {
    for line in expected {
        assert!(text.lines().any(|found| found == *line), "no line {line:?} in:\n{text}");
    }
}
