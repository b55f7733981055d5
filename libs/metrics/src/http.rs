//! Serving metrics over HTTP.

use std::net::SocketAddr;
use std::sync::Arc;
use std::{fmt, io};

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get};
use prometheus_client::encoding::prometheus_text;
use tokio::net::TcpListener;

use crate::series::{Series, exposition};
use crate::{Registry, resources};

pub(crate) const METRICS_PATH: &str = "/metrics";
pub(crate) const PROMETHEUS_TEXT: &str = prometheus_text::CONTENT_TYPE;

/// A content type and a text.
pub(crate) type Page = (&'static str, String);

/// `/metrics` for a process that belongs to no application. Adds the process's memory and CPU time to the registry.
pub fn process_router(registry: &Registry) -> Router {
    resources::declare_cpu(registry);
    resources::declare_own_memory(registry);
    let registry = registry.clone();
    Router::new().route(METRICS_PATH, pages(move |_| Some(metrics_page(series_of(&registry, &[])))))
}

pub(crate) fn series_of(registry: &Registry, labels: &[(String, String)]) -> Vec<Arc<Series>> {
    registry.samples().iter().map(|sample| Arc::new(Series::of(sample, labels))).collect()
}

pub(crate) fn metrics_page(series: Vec<Arc<Series>>) -> Result<Page, fmt::Error> {
    Ok((PROMETHEUS_TEXT, exposition(series)?))
}

/// Answers with the page that `render` has for the path. Rendering reads `/proc` and takes locks, so it stays off the
/// thread that carries heartbeats.
pub(crate) fn pages(render: impl Fn(&str) -> Option<Result<Page, fmt::Error>> + Send + Sync + 'static) -> MethodRouter {
    let render = Arc::new(render);
    get(move |uri: Uri| async move {
        match tokio::task::spawn_blocking(move || render(uri.path().trim_end_matches('/'))).await {
            Ok(Some(Ok((content_type, text)))) => ([(CONTENT_TYPE, content_type)], text).into_response(),
            Ok(None) => (StatusCode::NOT_FOUND, "No metrics servlet is configured for this path.\n").into_response(),
            _ => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    })
}

/// Serves until the runtime ends, and gives the address that was bound.
pub(crate) async fn serve(router: Router, address: SocketAddr) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind(address).await?;
    let bound = listener.local_addr()?;
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(bound)
}
