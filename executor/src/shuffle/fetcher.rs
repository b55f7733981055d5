//! An executor's way to its own blocks and to its peers'.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use ferro_protocol::shuffles_client::ShufflesClient;
use ferro_protocol::transport::{self, MAX_MESSAGE_BYTES};
use ferro_protocol::{Chunk, FetchRequest, HandOverRequest, SendToken, Token};
use parking_lot::Mutex;
use tonic::Streaming;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;

use super::Store;

pub struct Fetcher {
    pub(super) executor: u32,
    address: Option<SocketAddr>,
    pub(crate) store: Arc<Store>,
    token: Token,
    patience: Duration,
    channels: Mutex<HashMap<String, Channel>>,
}

impl Fetcher {
    pub fn new(
        executor: u32,
        address: Option<SocketAddr>,
        store: Arc<Store>,
        token: Token,
        patience: Duration,
    ) -> Self {
        Self { executor, address, store, token, patience, channels: Mutex::default() }
    }

    pub(super) async fn fetch(&self, address: &str, mut request: FetchRequest) -> Result<Streaming<Chunk>> {
        // Within one machine, copying is cheaper than compressing.
        request.compress = self.address.map(|own| own.ip()) != Some(address.parse::<SocketAddr>()?.ip());
        Ok(self.client(address)?.fetch(request).await?.into_inner())
    }

    /// Copies these tasks' outputs from a peer: all of them, or none.
    pub async fn take_over(&self, address: &str, shuffle: u64, tasks: &[u64]) -> Result<()> {
        let mut writers: HashMap<_, _> = tasks.iter().map(|&task| (task, self.store.writer(shuffle, task))).collect();
        let request = HandOverRequest { shuffle, tasks: tasks.to_vec() };
        let mut runs = self.client(address)?.hand_over(request).await?.into_inner();
        while let Some(run) = runs.message().await? {
            writers.get_mut(&run.task).context("the peer sent another task's output")?.push_stored(run)?;
        }
        writers.into_values().for_each(|writer| drop(writer.finish()));
        Ok(())
    }

    fn client(&self, address: &str) -> Result<ShufflesClient<InterceptedService<Channel, SendToken>>> {
        let known = self.channels.lock().get(address).cloned();
        let channel = match known {
            Some(channel) => channel,
            None => {
                let channel = transport::endpoint(address, self.patience)?.connect_lazy();
                self.channels.lock().entry(address.to_owned()).or_insert(channel).clone()
            }
        };
        Ok(ShufflesClient::with_interceptor(channel, self.token.send()).max_decoding_message_size(MAX_MESSAGE_BYTES))
    }
}
