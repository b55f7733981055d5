//! The driver's metrics and status, and the ports that serve them.

use std::net::Ipv4Addr;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use ferro_conf::Conf;
use ferro_conf::settings::{application, metrics};
use ferro_metrics::{MetricsSystem, Process, Registry};
use ferro_protocol::transport::every_interface;
use ferro_status::Status;

use crate::Deployment;
use crate::event_uploads::EventUploads;

pub(crate) struct Monitoring {
    pub registry: Registry,
    pub status: Status,
    pub metrics: MetricsSystem,
    ui_url: OnceLock<String>,
}

impl Monitoring {
    /// Folds `metrics.properties` into `conf`, which is how it reaches the executors.
    pub fn start(conf: &mut Conf) -> Result<Self> {
        ferro_metrics::load_properties(conf)?;
        let (registry, id) = (Registry::default(), conf.get(&application::APP_ID).unwrap_or_default());
        let status = Status::start_with(conf, &registry, Some(Arc::new(EventUploads)))?;
        let metrics = MetricsSystem::start(conf, Process::driver(&id), &registry)?;
        Ok(Self { registry, status, metrics, ui_url: OnceLock::new() })
    }

    /// Only a pod is open to other machines.
    pub async fn serve(&self, conf: &Conf, deployment: Deployment) -> Result<()> {
        let host = match deployment {
            Deployment::Kubernetes => every_interface(),
            Deployment::Local | Deployment::LocalCluster => Ipv4Addr::LOCALHOST.into(),
        };
        let ui = self.status.serve(self.metrics.router(), host)?;
        if let Some(address) = ui {
            let url = self.ui_url.get_or_init(|| format!("http://localhost:{}", address.port()));
            tracing::info!("the UI is at {url}");
        }
        let ui_port = ui.map_or(conf.get(&ferro_conf::settings::status::UI_PORT), |address| address.port());
        if let Some(port) =
            conf.get(&metrics::PORT).filter(|&port| port != ui_port || (ui.is_none() && host.is_loopback()))
        {
            let address = self
                .metrics
                .serve((host, port).into())
                .await
                .with_context(|| format!("cannot serve metrics on port {port}"))?;
            tracing::info!("the driver serves its metrics at http://{address}/metrics");
        }
        Ok(())
    }

    pub fn ui_url(&self) -> Option<&str> {
        self.ui_url.get().map(String::as_str)
    }

    pub fn stop(&self) {
        self.status.stop();
        self.metrics.stop();
    }
}
