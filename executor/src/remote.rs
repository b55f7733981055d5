//! An executor in a process of its own, which reaches its driver over gRPC.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ferro_protocol::executors_client::ExecutorsClient;
use ferro_protocol::transport::{self, MAX_MESSAGE_BYTES};
use futures::{StreamExt, TryStreamExt, future, stream};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Channel;

use crate::{Identity, Link};

/// Executors start before their driver listens.
const WAIT_FOR_DRIVER: Duration = Duration::from_secs(300);
const RETRY_INTERVAL: Duration = Duration::from_millis(50);
/// Until a Kubernetes service has its endpoint, packets vanish; a new attempt is quicker than TCP's own retry.
const FIRST_CONNECT_TIMEOUT: Duration = Duration::from_millis(200);
/// A driver that answers no ping for this long is gone.
const DRIVER_TIMEOUT: Duration = Duration::from_secs(120);

/// Serves the driver at HOST:PORT until it says stop.
pub async fn run_remote(driver: &str, identity: Identity, workers: Handle) -> Result<()> {
    let Some(channel) = identity.notice.run_until_cancelled(connect(driver)).await else { return Ok(()) };
    let channel = channel.with_context(|| format!("cannot reach the driver at {driver}"))?;
    let mut client =
        ExecutorsClient::with_interceptor(channel, identity.token.send()).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let (outgoing, queued) = mpsc::unbounded_channel();
    let attach =
        async move { client.attach(UnboundedReceiverStream::new(queued)).await.map(tonic::Response::into_inner) };
    let incoming = stream::once(attach).try_flatten().filter_map(|received| {
        future::ready(
            received.inspect_err(|status| tracing::warn!("the driver's stream broke: {}", status.message())).ok(),
        )
    });
    crate::run(identity, Link { outgoing, incoming: incoming.boxed() }, workers).await
}

async fn connect(driver: &str) -> Result<Channel> {
    let (endpoint, started) = (transport::endpoint(driver, DRIVER_TIMEOUT)?, Instant::now());
    loop {
        match endpoint.clone().connect_timeout(FIRST_CONNECT_TIMEOUT.max(started.elapsed() / 10)).connect().await {
            Err(_) if started.elapsed() < WAIT_FOR_DRIVER => tokio::time::sleep(RETRY_INTERVAL).await,
            outcome => return Ok(outcome?),
        }
    }
}
