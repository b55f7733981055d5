//! The executor's side of its conversation with the driver.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use datafusion::execution::TaskContext;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use ferro_conf::Conf;
use ferro_conf::settings::application;
use ferro_protocol::{DefineStage, FromExecutor, Heartbeat, Launch, Register, TaskReport, ToExecutor, Token};
use ferro_protocol::{from_executor, to_executor};
use futures::StreamExt;
use futures::stream::BoxStream;
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::Budget;
use crate::python::{Pool, SharedFiles};
use crate::shuffle::{self, Fetcher, Store};
use crate::task::{self, Stage};

pub struct Identity {
    pub id: u32,
    pub node: String,
    pub token: Token,
    /// Where peers fetch shuffle blocks. An executor that is alone needs none.
    pub listener: Option<TcpListener>,
}

/// Both directions between an executor and its driver.
pub struct Link {
    pub outgoing: UnboundedSender<FromExecutor>,
    pub incoming: BoxStream<'static, ToExecutor>,
}

struct Executor {
    outgoing: UnboundedSender<FromExecutor>,
    workers: Handle,
    context: Arc<TaskContext>,
    fetcher: Arc<Fetcher>,
    python: Arc<Pool>,
    stages: HashMap<u64, Arc<Stage>>,
    running: Arc<Mutex<HashMap<u64, CancellationToken>>>,
}

/// Serves the driver until it says stop. Tasks run on `workers`.
pub async fn run(identity: Identity, mut link: Link, workers: Handle) -> Result<()> {
    let Identity { id, node, token, listener } = identity;
    let address = listener.as_ref().map(TcpListener::local_addr).transpose()?;
    let register = Register { executor: id, address: address.map(|at| at.to_string()).unwrap_or_default(), node };
    send(&link.outgoing, from_executor::Message::Register(register));
    let conf = match link.incoming.next().await.and_then(|first| first.message) {
        Some(to_executor::Message::Welcome(welcome)) => Conf::from_pairs(welcome.settings)?,
        Some(to_executor::Message::Stop(_)) => return Ok(()),
        _ => bail!("the driver did not accept executor {id}"),
    };

    let scratch = scratch_folder(&conf)?;
    let bytes = conf.get(&application::EXECUTOR_MEMORY).0 as f64 * conf.get(&application::MEMORY_FRACTION);
    let (budget, store) = Budget::with_store(bytes as usize, scratch.path().to_owned());
    let runtime = RuntimeEnvBuilder::new()
        .with_memory_pool(budget)
        .with_temp_file_path(scratch.path())
        .with_max_temp_directory_size(u64::MAX);
    let serve = |listener: TcpListener, store: Arc<Store>| -> Result<_> {
        Ok(AbortOnDropHandle::new(workers.spawn(shuffle::serve(listener.into_std()?, store, token.clone()))))
    };
    let _server = listener.map(|listener| serve(listener, store.clone())).transpose()?;
    let cores = conf.get(&application::EXECUTOR_CORES).get() as usize;
    let worker_memory_mb = conf.get(&application::PYTHON_WORKER_MEMORY).0 >> 20;
    let python = Arc::new(Pool::new(scratch.path().to_owned(), cores, worker_memory_mb));
    let mut executor = Executor {
        python,
        outgoing: link.outgoing,
        context: ferro_engine::run::context(runtime.build_arc()?),
        fetcher: Arc::new(Fetcher::new(id, address, store, token, application::network_timeout(&conf))),
        workers,
        stages: HashMap::new(),
        running: Arc::default(),
    };

    let mut heartbeats =
        tokio::time::interval(conf.get(&application::HEARTBEAT_INTERVAL).max(Duration::from_millis(1)));
    loop {
        tokio::select! {
            _ = heartbeats.tick() => send(&executor.outgoing, from_executor::Message::Heartbeat(Heartbeat {})),
            received = link.incoming.next() => match received.and_then(|received| received.message) {
                Some(to_executor::Message::Stop(_)) => return Ok(()),
                Some(message) => executor.obey(message)?,
                None => bail!("executor {id} has lost its driver"),
            },
        }
    }
}

impl Executor {
    fn obey(&mut self, message: to_executor::Message) -> Result<()> {
        use to_executor::Message;
        match message {
            Message::DefineStage(definition) => self.define(definition),
            Message::Launch(launch) => self.launch(launch)?,
            Message::KillTask(task) => self.running.lock().get(&task).into_iter().for_each(CancellationToken::cancel),
            Message::ForgetStage(stage) => free(&self.workers, self.stages.remove(&stage)),
            Message::ForgetShuffle(shuffle) => free(&self.workers, self.fetcher.store.forget(shuffle)),
            Message::Share(file) => {
                self.shared().put(&file.name, &file.contents).with_context(|| format!("cannot store {}", file.name))?;
            }
            Message::Unshare(name) => self.shared().remove(&name).with_context(|| format!("cannot remove {name}"))?,
            Message::WarmPython(_) => {
                let python = self.python.clone();
                self.workers.spawn(async move { python.warm().await });
            }
            Message::Welcome(_) | Message::Stop(_) => bail!("the driver sent a message out of turn"),
        }
        Ok(())
    }

    fn shared(&self) -> SharedFiles {
        SharedFiles(self.python.shared.clone())
    }

    fn define(&mut self, definition: DefineStage) {
        definition.shuffle.into_iter().for_each(|shuffle| self.fetcher.store.expect(shuffle));
        self.stages
            .insert(definition.stage, Arc::new(Stage::new(definition, self.fetcher.clone(), self.python.clone())));
    }

    fn launch(&self, launch: Launch) -> Result<()> {
        let stage = self.stages.get(&launch.stage).context("the driver launched a task of an unknown stage")?.clone();
        let killed = self.running.lock().entry(launch.task).or_default().clone();
        let (context, workers, running) = (self.context.clone(), self.workers.clone(), self.running.clone());
        let (fetcher, outgoing) = (self.fetcher.clone(), self.outgoing.clone());
        // A thread of its own: tasks seldom yield, and two on one worker would leave a core idle.
        self.workers.spawn_blocking(move || {
            let (outcome, accumulators) = workers.block_on(task::run(&stage, &launch, context, &killed));
            running.lock().remove(&launch.task);
            let (local_bytes, remote_bytes) = fetcher.take_bytes_read();
            let report =
                TaskReport { task: launch.task, outcome: Some(outcome), local_bytes, remote_bytes, accumulators };
            send(&outgoing, from_executor::Message::Report(report));
        });
        Ok(())
    }
}

/// Plans are deep and blocks are large, so neither is dropped on the thread that sends heartbeats.
fn free(workers: &Handle, garbage: impl Send + 'static) {
    workers.spawn(async move { drop(garbage) });
}

impl Drop for Executor {
    fn drop(&mut self) {
        self.running.lock().values().for_each(CancellationToken::cancel);
    }
}

/// If the driver has gone, the end of the incoming stream says so.
fn send(outgoing: &UnboundedSender<FromExecutor>, message: from_executor::Message) {
    let _ = outgoing.send(FromExecutor { message: Some(message) });
}

fn scratch_folder(conf: &Conf) -> Result<TempDir> {
    let configured = std::env::var("SPARK_LOCAL_DIRS").ok().or_else(|| conf.get(&application::LOCAL_DIR));
    let first =
        configured.as_deref().and_then(|folders| folders.split(',').map(str::trim).find(|folder| !folder.is_empty()));
    let parent = first.map_or_else(std::env::temp_dir, PathBuf::from);
    let create = || std::fs::create_dir_all(&parent).and_then(|()| TempDir::with_prefix_in("ferro-", &parent));
    create().with_context(|| format!("cannot make a scratch folder in {}", parent.display()))
}
