//! The operator's HTTP port: probes and metrics.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use axum::http::StatusCode;
use axum::routing::get;
use ferro_metrics::Registry;
use tokio::net::TcpListener;

pub struct Health {
    ready: Arc<AtomicBool>,
}

impl Health {
    /// `/healthz` answers from the runtime that reconciles, so it falls silent if that is stuck.
    pub async fn serve(address: SocketAddr, registry: &Registry) -> anyhow::Result<Self> {
        let ready = Arc::new(AtomicBool::new(false));
        let probed = ready.clone();
        let readiness = async move || match probed.load(Ordering::Relaxed) {
            true => StatusCode::OK,
            false => StatusCode::SERVICE_UNAVAILABLE,
        };
        let router = ferro_metrics::process_router(registry)
            .route("/healthz", get(async || StatusCode::OK))
            .route("/readyz", get(readiness));
        let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        tokio::spawn(axum::serve(listener, router).into_future());
        Ok(Self { ready })
    }

    /// A standby is ready once it has seen who leads, and the leader once its caches are full.
    pub fn set_ready(&self, ready: bool) {
        self.ready.store(ready, Ordering::Relaxed);
    }
}
