//! One application's driver.

use std::sync::Arc;

use ferro_conf::Conf;
use ferro_conf::settings::application;
use ferro_metrics::Registry;
use ferro_protocol::{ClusterState, Demand, FromExecutor, ToExecutor, Token};
use futures::Stream;
use futures::stream::BoxStream;
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::backend::{self, Backend};
use crate::monitoring::Monitoring;
use crate::rdd::Rdds;
use crate::{Session, connect};

/// Who connects to a driver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clients {
    /// Its sessions share RDDs and added files.
    OneProgram,
    /// Sessions share only global views, so there are no RDDs.
    Many,
}

/// Where a driver's executors are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deployment {
    /// One, in the driver's process.
    Local,
    /// In processes of their own, on the driver's machine.
    LocalCluster,
    /// In pods that the operator starts.
    Kubernetes,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Driver {
    conf: Arc<Conf>,
    backend: Backend,
    global_views: ferro_sql::GlobalViews,
    databases: Arc<ferro_sql::Databases>,
    rdds: Arc<Rdds>,
}

impl Driver {
    /// The scheduler's clock runs on the current runtime.
    pub fn start(mut conf: Conf, deployment: Deployment) -> anyhow::Result<Self> {
        if conf.get(&application::APP_ID).is_none() {
            conf.set(application::APP_ID.key(), format!("ferro-{}", uuid::Uuid::new_v4().simple()))?;
        }
        if conf.get(&application::APP_NAME).is_none() {
            conf.set(application::APP_NAME.key(), "Ferro")?;
        }
        let monitoring = Arc::new(Monitoring::start(&mut conf)?);
        let backend = Backend::start(&conf, deployment, monitoring)?;
        Ok(Self {
            rdds: Arc::new(Rdds::new(backend.clone())),
            backend,
            conf: Arc::new(conf),
            global_views: Default::default(),
            databases: Arc::default(),
        })
    }

    /// Serves the UI, the status API and the metrics on the current runtime.
    pub async fn serve_status(self, deployment: Deployment) -> anyhow::Result<()> {
        self.backend.monitoring.serve(&self.conf, deployment).await
    }

    /// Where an executor in this process keeps its metrics.
    pub fn registry(&self) -> Registry {
        self.backend.monitoring.registry.clone()
    }

    pub fn session(&self, clients: Clients) -> Session {
        let sql =
            ferro_sql::Session::new(Conf::clone(&self.conf)).sharing(self.global_views.clone(), self.databases.clone());
        Session::new(sql, self.backend.clone(), (clients == Clients::OneProgram).then(|| self.rdds.clone()))
    }

    /// The future serves Spark Connect clients. Plans can be deep, so the threads that poll it need large stacks.
    pub fn serve_clients(
        self,
        clients: Clients,
        entrance: connect::Entrance,
    ) -> anyhow::Result<impl Future<Output = anyhow::Result<()>>> {
        let conf = self.conf.clone();
        connect::serve(self, conf, clients, entrance)
    }

    /// Serves executors in other processes, and the operator.
    pub async fn serve_cluster(self, listener: TcpListener, token: Token) -> anyhow::Result<()> {
        backend::serve(self.backend, listener, token).await
    }

    /// Takes on the executor that sends `messages`, and returns those for it.
    pub fn attach(
        &self,
        messages: impl Stream<Item = FromExecutor> + Send + 'static,
    ) -> BoxStream<'static, ToExecutor> {
        self.backend.attach(messages)
    }

    /// What the driver asks of whoever starts its executors.
    pub fn demand(&self) -> watch::Receiver<Demand> {
        self.backend.demand()
    }

    /// What whoever starts the executors knows of them.
    pub fn observe(&self, state: ClusterState) {
        self.backend.observe(state);
    }

    /// Tells the executors to stop, and waits a little for them. Ends the event log, and reports the metrics a last time.
    pub async fn stop(&self) {
        self.backend.stop().await;
    }
}
