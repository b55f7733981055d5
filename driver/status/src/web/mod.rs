//! The HTTP server behind the web UI and Spark's REST API. It only ever reads.

mod api;
mod assets;
mod guard;
mod pages;
mod request;

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr, TcpListener};
use std::sync::Arc;

use axum::{Router, middleware};
use ferro_conf::Conf;
use ferro_conf::settings::status::{PORT_RETRIES, UI, UI_PORT, UI_PROMETHEUS};
use tokio::task::JoinError;

use crate::StatusError;
use crate::bus::Queue;
use crate::store::{SharedStore, Store};

#[derive(Clone)]
pub(crate) struct Source {
    pub store: SharedStore,
    pub queue: Arc<Queue>,
}

impl Source {
    /// Runs `reader`, off the runtime's threads, on a snapshot that holds everything posted so far.
    pub async fn read<T: Send + 'static>(
        self,
        reader: impl FnOnce(Store) -> T + Send + 'static,
    ) -> Result<T, JoinError> {
        let read = move || {
            self.queue.catch_up();
            reader(self.store.snapshot())
        };
        tokio::task::spawn_blocking(read).await
    }
}

pub(crate) fn serve(
    conf: &Conf,
    source: Source,
    extra: Router,
    host: IpAddr,
) -> Result<Option<SocketAddr>, StatusError> {
    let has_ui = conf.get(&UI);
    if !has_ui && host.is_loopback() {
        return Ok(None);
    }
    let mut router = extra;
    if has_ui {
        let ui = assets::router().merge(pages::router()).merge(api::router(conf.get(&UI_PROMETHEUS)));
        router = router.merge(ui.with_state(source));
    }
    if host.is_loopback() {
        router = router.layer(middleware::from_fn(guard::refuse_foreign_hosts));
    }
    let router = router.layer(middleware::map_response(guard::add_headers));
    let first = SocketAddr::new(host, conf.get(&UI_PORT));
    let (listener, address) =
        bind(first, conf.get(&PORT_RETRIES)).map_err(|cause| StatusError::Port { address: first, cause })?;
    tokio::spawn(async move { axum::serve(listener, router).await });
    Ok(has_ui.then_some(address))
}

fn bind(mut address: SocketAddr, retries: u16) -> io::Result<(tokio::net::TcpListener, SocketAddr)> {
    let last = address.port().saturating_add(retries);
    let listener = loop {
        match TcpListener::bind(address) {
            Err(error) if error.kind() == ErrorKind::AddrInUse && address.port() < last => {
                address.set_port(address.port() + 1);
            }
            bound => break bound?,
        }
    };
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?;
    Ok((tokio::net::TcpListener::from_std(listener)?, address))
}
