//! Puts a driver and its executors together.

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use ferro_conf::Conf;
use ferro_conf::settings::application::DRIVER_PORT;
use ferro_conf::settings::metrics::STOP_TIMEOUT;
use ferro_conf::settings::scheduling::DECOMMISSION_GRACE;
use ferro_executor::{Identity, Link};
use ferro_protocol::transport::every_interface;
use ferro_protocol::{TOKEN_VARIABLE, Token};
use ferro_server::{Clients, Deployment, Driver, Entrance};
use futures::TryFutureExt;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;

use crate::local_cluster::LocalCluster;
use crate::master::Master;
use crate::{Ending, Runtimes};

pub struct Application {
    pub driver: Driver,
    pub runtimes: Runtimes,
    /// Each ends once the driver has stopped. If one fails, so does the application.
    executors: JoinSet<Result<()>>,
    ended: CancellationToken,
}

impl Application {
    pub async fn start(master: Master, conf: Conf, runtimes: Runtimes) -> Result<Self> {
        let Master { deployment, capacity } = master;
        let (driver, mut executors, ended) =
            (Driver::start(conf.clone(), deployment)?, JoinSet::new(), CancellationToken::new());
        runtimes.queries.spawn(driver.clone().serve_status(deployment)).await??;
        match deployment {
            Deployment::Local => {
                let (outgoing, sent) = mpsc::unbounded_channel();
                let link = Link { outgoing, incoming: driver.attach(UnboundedReceiverStream::new(sent)) };
                let identity = Identity {
                    id: 0,
                    node: "localhost".into(),
                    token: Token::generate(),
                    listener: None,
                    registry: Some(driver.registry()),
                    notice: CancellationToken::new(),
                };
                executors.spawn(ferro_executor::run(identity, link, runtimes.workers.clone()));
            }
            Deployment::LocalCluster => {
                let (listener, token) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, Token::generate());
                let cluster = LocalCluster {
                    driver: driver.clone(),
                    address: listener.local_addr()?,
                    token: token.clone(),
                    capacity,
                    grace: conf.get(&DECOMMISSION_GRACE).0,
                    last_report: conf.get(&STOP_TIMEOUT),
                    ended: ended.clone(),
                };
                executors.spawn(cluster.supervise());
                tokio::spawn(driver.clone().serve_cluster(listener, token));
            }
            Deployment::Kubernetes => {
                let port = conf.get(&DRIVER_PORT);
                let listener = TcpListener::bind((every_interface(), port)).await;
                let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
                tokio::spawn(driver.clone().serve_cluster(listener, application_token()?));
            }
        }
        Ok(Self { driver, runtimes, executors, ended })
    }

    pub fn serve_clients(&self, clients: Clients, entrance: Entrance) -> Result<()> {
        let serving = self.driver.clone().serve_clients(clients, entrance);
        let serving = serving.context("cannot use the certificate and key for TLS")?;
        self.runtimes.queries.spawn(serving.inspect_err(|error| tracing::error!("cannot serve clients: {error:#}")));
        Ok(())
    }

    /// Waits for `work`, then stops the executors, which remove their scratch files.
    pub async fn run(mut self, work: impl Future<Output = Result<Ending>>) -> Result<Ending> {
        let ending = tokio::select! {
            ending = work => ending,
            Some(ended) = self.executors.join_next() => ended?.and(Err(anyhow::anyhow!("the executors have stopped"))),
        };
        self.driver.stop().await;
        self.ended.cancel();
        self.executors.join_all().await;

        ending
    }
}

/// The token that the operator, or a local cluster's driver, gave this process.
pub fn application_token() -> Result<Token> {
    let secret =
        std::env::var(TOKEN_VARIABLE).with_context(|| format!("{TOKEN_VARIABLE} must hold the application's token"))?;
    Ok(secret.parse()?)
}
