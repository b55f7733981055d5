//! An executor's life: it registers, serves the driver, and leaves.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use ferro_conf::Conf;
use ferro_conf::scratch;
use ferro_conf::settings::{application, metrics, scheduling};
use ferro_metrics::{MetricsSystem, Process, Registry};
use ferro_protocol::transport::every_interface;
use ferro_protocol::{Decommission, FromExecutor, Register, ToExecutor, Token, from_executor, to_executor};
use futures::StreamExt;
use futures::stream::BoxStream;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::Budget;
use crate::executor::Executor;
use crate::instruments::Instruments;
use crate::python::{Pool, interpreter};
use crate::running::Outgoing;
use crate::shuffle::{self, Fetcher, Store};
use crate::threads::Threads;

/// How often the driver hears of a change in the use of memory or disk.
const USAGE_INTERVAL: Duration = Duration::from_secs(1);
const POD_METRICS_PORT: u16 = 4040;

pub struct Identity {
    pub id: u32,
    pub node: String,
    pub token: Token,
    /// Where peers fetch shuffle blocks. An executor that is alone needs none.
    pub listener: Option<TcpListener>,
    /// The driver's, for an executor in the driver's process. Any other has a metrics system of its own.
    pub registry: Option<Registry>,
    /// Cancelled when the process is told to stop.
    pub notice: CancellationToken,
}

/// Both directions between an executor and its driver.
pub struct Link {
    pub outgoing: UnboundedSender<FromExecutor>,
    pub incoming: BoxStream<'static, ToExecutor>,
}

/// Serves the driver until it says stop. `workers` does the tasks' input and output, and serves shuffle blocks.
pub async fn run(identity: Identity, link: Link, workers: Handle) -> Result<()> {
    let Identity { id, node, token, listener, registry, notice } = identity;
    let (outgoing, mut incoming) = (Outgoing(link.outgoing), link.incoming);
    let address = listener.as_ref().map(TcpListener::local_addr).transpose()?;
    let register = Register { executor: id, address: address.map(|at| at.to_string()).unwrap_or_default(), node };
    outgoing.send(from_executor::Message::Register(register));
    let Some(first) = notice.run_until_cancelled(incoming.next()).await else { return Ok(()) };
    let conf = match first.and_then(|first| first.message) {
        Some(to_executor::Message::Welcome(welcome)) => Conf::from_pairs(welcome.settings)?,
        Some(to_executor::Message::Stop(_)) => return Ok(()),
        _ => bail!("the driver did not accept executor {id}"),
    };

    let scratch = scratch_folder(&conf)?;
    let (budget, store) = Budget::with_store(application::memory_budget(&conf) as usize, scratch.path().to_owned());
    let serve = |listener: TcpListener, store: Arc<Store>| -> Result<_> {
        Ok(AbortOnDropHandle::new(workers.spawn(shuffle::serve(listener.into_std()?, store, token.clone()))))
    };
    let _server = listener.map(|listener| serve(listener, store.clone())).transpose()?;
    let (has_own_metrics, registry) = (registry.is_none(), registry.unwrap_or_default());
    let cores = conf.get(&application::EXECUTOR_CORES).get();
    let instruments = Arc::new(Instruments::new(&registry, &store, cores));
    // Dropping it makes the last report.
    let metrics = match address.filter(|_| has_own_metrics) {
        Some(address) => Some(start_metrics(&conf, id, address.ip(), &registry).await?),
        None => None,
    };
    let runtime = RuntimeEnvBuilder::new()
        .with_memory_pool(budget)
        .with_temp_file_path(scratch.path())
        .with_max_temp_directory_size(u64::MAX);
    let worker_memory_mb = conf.get(&application::PYTHON_WORKER_MEMORY).0 >> 20;
    let mut executor = Executor {
        python: Arc::new(Pool::new(interpreter(&conf), scratch.path().to_owned(), cores as usize, worker_memory_mb)),
        outgoing,
        context: ferro_engine::run::context(runtime.build_arc()?),
        fetcher: Arc::new(Fetcher::new(id, address, store, token, application::network_timeout(&conf))),
        workers,
        instruments,
        threads: Threads::new(cores as usize)?,
        stages: HashMap::new(),
        running: Arc::default(),
    };
    let served = serve_driver(&mut executor, incoming, &conf, metrics.as_ref(), notice).await;
    executor.close().await;
    served.with_context(|| format!("executor {id} has stopped"))
}

async fn serve_driver(
    executor: &mut Executor,
    mut incoming: BoxStream<'static, ToExecutor>,
    conf: &Conf,
    metrics: Option<&MetricsSystem>,
    notice: CancellationToken,
) -> Result<()> {
    let outgoing = executor.outgoing.clone();
    let mut grace_period = std::pin::pin!(async {
        notice.cancelled().await;
        outgoing.send(from_executor::Message::Decommission(Decommission {}));
        tokio::time::sleep(conf.get(&scheduling::DECOMMISSION_GRACE).0).await;
    });
    let interval = conf.get(&application::HEARTBEAT_INTERVAL).max(Duration::from_millis(1));
    let (mut ticks, mut last) = (tokio::time::interval(interval.min(USAGE_INTERVAL)), None::<(Instant, _)>);
    loop {
        tokio::select! {
            () = &mut grace_period => return Ok(()),
            _ = ticks.tick() => {
                let heartbeat = executor.heartbeat();
                let is_due = |(sent, _): &(Instant, _)| sent.elapsed() + ticks.period() > interval;
                if last.as_ref().is_none_or(|last| is_due(last) || last.1 != heartbeat) {
                    last = Some((Instant::now(), heartbeat.clone()));
                    outgoing.send(from_executor::Message::Heartbeat(heartbeat));
                }
            }
            received = incoming.next() => match received.and_then(|received| received.message) {
                Some(to_executor::Message::Stop(_)) => return Ok(()),
                Some(to_executor::Message::Reconfigure(welcome)) => {
                    let conf = Conf::from_pairs(welcome.settings)?;
                    metrics.map(|metrics| metrics.reconfigure(&conf)).transpose()?;
                }
                Some(message) => executor.obey(message)?,
                None if notice.is_cancelled() => return Ok(()),
                None => bail!("it has lost its driver"),
            },
        }
    }
}

/// A pod has its ports to itself. Executors that share a machine take any free one.
async fn start_metrics(conf: &Conf, id: u32, host: IpAddr, registry: &Registry) -> Result<MetricsSystem> {
    let application = conf.get(&application::APP_ID).unwrap_or_default();
    let system = MetricsSystem::start(conf, Process::executor(&application, &id.to_string()), registry)?;
    let port = conf.get(&metrics::PORT).unwrap_or(POD_METRICS_PORT);
    let address = SocketAddr::from(if host.is_loopback() { (host, 0) } else { (every_interface(), port) });
    match system.serve(address).await {
        Ok(address) => tracing::info!("executor {id} serves its metrics at http://{address}/metrics"),
        Err(error) => tracing::warn!("executor {id} cannot serve its metrics at {address}: {error}"),
    }
    Ok(system)
}

fn scratch_folder(conf: &Conf) -> Result<TempDir> {
    let parent = scratch::parent(conf);
    let create = || std::fs::create_dir_all(&parent).and_then(|()| scratch::private_folder("ferro-", &parent));
    create().with_context(|| format!("cannot make a scratch folder in {}", parent.display()))
}
