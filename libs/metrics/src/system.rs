//! The configured sinks and endpoints of one process.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use axum::Router;
use ferro_conf::Conf;
use ferro_conf::settings::metrics;
use parking_lot::Mutex;

use crate::report::Reporter;
use crate::sinks::{Plan, ROOTS, Schedule, Servlet};
use crate::{MetricsError, Process, Registry, http, resources};

/// Reports a registry until it is stopped or dropped.
pub struct MetricsSystem {
    process: Process,
    reporter: Reporter,
    servlets: Arc<Mutex<BTreeMap<String, Servlet>>>,
    running: Mutex<Running>,
}

#[derive(Default)]
struct Running {
    schedules: Vec<Schedule>,
    stop_timeout: Duration,
}

impl MetricsSystem {
    /// Adds the process's memory and CPU time to the registry, and starts a thread for each sink that needs one.
    pub fn start(conf: &Conf, process: Process, registry: &Registry) -> Result<Self, MetricsError> {
        resources::declare_cpu(registry);
        if conf.get(&metrics::EXECUTOR_METRICS_SOURCE) {
            resources::declare_own_memory(registry);
            resources::declare_descendants_memory(registry);
        }
        let reporter = Reporter { registry: registry.clone(), naming: Arc::default() };
        let system = Self { process, reporter, servlets: Arc::default(), running: Mutex::default() };
        system.reconfigure(conf)?;
        Ok(system)
    }

    /// Follows new settings, in its routers too. A sink whose options are the same goes on; one that has changed or
    /// gone is stopped first, which blocks as [`Self::stop`] does. Settings that are invalid change nothing.
    pub fn reconfigure(&self, conf: &Conf) -> Result<(), MetricsError> {
        let Plan { mut polled, servlets, .. } = Plan::read(conf, &self.process)?;
        let mut running = self.running.lock();
        running.stop_timeout = conf.get(&metrics::STOP_TIMEOUT);
        running.stop_where(|schedule| polled.iter().all(|sink| sink.options != schedule.options));
        polled.retain(|sink| running.schedules.iter().all(|schedule| sink.options != schedule.options));
        *self.reporter.naming.lock() = self.process.naming(conf);
        *self.servlets.lock() = servlets;
        for sink in polled {
            let name = sink.options.name.clone();
            let started = Schedule::start(sink, self.reporter.clone());
            running.schedules.push(started.map_err(|cause| MetricsError::Sink { name, cause })?);
        }
        Ok(())
    }

    /// `/metrics` and the servlets.
    pub fn router(&self) -> Router {
        let (reporter, servlets) = (self.reporter.clone(), self.servlets.clone());
        let pages = http::pages(move |path| {
            let servlet = servlets.lock().get(path).copied();
            servlet.map(|servlet| servlet.render(&reporter.report())).or_else(|| {
                let labels = reporter.naming.lock().labels.clone();
                (path == http::METRICS_PATH).then(|| http::metrics_page(http::series_of(&reporter.registry, &labels)))
            })
        });
        let routes = ROOTS.iter().flat_map(|root| ["", "/", "/{*below}"].map(|rest| format!("{root}{rest}")));
        routes.fold(Router::new(), |router, route| router.route(&route, pages.clone()))
    }

    /// Serves the router on the current runtime, and gives the address that was bound.
    pub async fn serve(&self, address: SocketAddr) -> io::Result<SocketAddr> {
        http::serve(self.router(), address).await
    }

    /// Has every sink make a last report. Blocks for at most `spark.ferro.metrics.stopTimeout`.
    pub fn stop(&self) {
        self.running.lock().stop_where(|_| true);
    }
}

impl Running {
    fn stop_where(&mut self, is_ending: impl FnMut(&mut Schedule) -> bool) {
        let ending: Vec<_> = self.schedules.extract_if(.., is_ending).collect();
        let deadline = Instant::now() + self.stop_timeout;
        ending.iter().for_each(|schedule| schedule.ask_to_stop(deadline));
        ending.into_iter().for_each(|schedule| schedule.wait(deadline));
    }
}

impl Drop for MetricsSystem {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Sinks' options may hold passwords.
impl fmt::Debug for MetricsSystem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("MetricsSystem").field("process", &self.process).finish_non_exhaustive()
    }
}
