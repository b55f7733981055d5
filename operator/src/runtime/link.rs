//! The `Manage` stream to one driver.

use std::net::SocketAddr;
use std::time::Duration;

use ferro_protocol::cluster_client::ClusterClient;
use ferro_protocol::{ClusterState, Demand, Token};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::sleep;
use tokio_stream::wrappers::WatchStream;
use tonic::transport::Endpoint;

use crate::reconcile::Link;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(20);
const FIRST_RETRY: Duration = Duration::from_millis(50);
const LAST_RETRY: Duration = Duration::from_secs(5);
/// The driver runs user code. These two bound what it can cost the operator.
const MAX_DEMAND_BYTES: usize = 256 << 10;
const MIN_DEMAND_INTERVAL: Duration = Duration::from_millis(100);

/// Keeps the stream open until it is dropped.
pub struct DriverLink {
    address: SocketAddr,
    token: Token,
    state: watch::Sender<ClusterState>,
    demand: watch::Receiver<Option<Demand>>,
    task: JoinHandle<()>,
}

impl DriverLink {
    /// `on_demand` is called whenever the driver's demand changes.
    pub fn open(link: Link, on_demand: impl Fn() + Send + Sync + 'static) -> Self {
        let (state, states) = watch::channel(link.state);
        let (demands, demand) = watch::channel(None);
        let stream = Stream { address: link.address, token: link.token.clone(), states, demands, on_demand };
        Self { address: link.address, token: link.token, state, demand, task: tokio::spawn(stream.hold()) }
    }

    /// A new driver may have the address of the last.
    pub fn leads_to(&self, link: &Link) -> bool {
        self.address == link.address && self.token.expose() == link.token.expose()
    }

    pub fn tell(&self, state: ClusterState) {
        replace_if_different(&self.state, state);
    }

    pub fn demand(&self) -> Option<Demand> {
        self.demand.borrow().clone()
    }
}

impl Drop for DriverLink {
    fn drop(&mut self) {
        self.task.abort();
    }
}

struct Stream<F> {
    address: SocketAddr,
    token: Token,
    states: watch::Receiver<ClusterState>,
    demands: watch::Sender<Option<Demand>>,
    on_demand: F,
}

impl<F: Fn()> Stream<F> {
    async fn hold(self) {
        let mut wait = FIRST_RETRY;
        loop {
            // A driver is briefly out of reach as it starts and ends. Only a lasting failure is worth a warning.
            match self.exchange(&mut wait).await {
                Err(error) if wait == LAST_RETRY => {
                    tracing::warn!("cannot reach the driver at {}: {error:#}", self.address)
                }
                _ => {}
            }
            sleep(wait).await;
            wait = (wait * 2).min(LAST_RETRY);
        }
    }

    async fn exchange(&self, wait: &mut Duration) -> anyhow::Result<()> {
        let channel = Endpoint::from_shared(format!("http://{}", self.address))?
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(KEEP_ALIVE_INTERVAL)
            .connect()
            .await?;
        let mut client =
            ClusterClient::with_interceptor(channel, self.token.send()).max_decoding_message_size(MAX_DEMAND_BYTES);
        let mut demands = client.manage(WatchStream::new(self.states.clone())).await?.into_inner();
        while let Some(demand) = demands.message().await? {
            *wait = FIRST_RETRY;
            if replace_if_different(&self.demands, Some(demand)) {
                (self.on_demand)();
            }
            sleep(MIN_DEMAND_INTERVAL).await;
        }
        Ok(())
    }
}

fn replace_if_different<T: PartialEq>(sender: &watch::Sender<T>, value: T) -> bool {
    sender.send_if_modified(|current| {
        let differs = *current != value;
        *current = value;
        differs
    })
}
