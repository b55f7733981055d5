//! Starts the workers' parent, and lends workers to tasks.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, ErrorKind, PipeWriter, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, BufWriter};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::process::{Child, Command};
use tokio_util::sync::CancellationToken;

use super::unpack_package;

const BUFFER_BYTES: usize = 64 << 10;
/// A task needs a worker for each Python operator in it.
const IDLE_WORKERS_PER_CORE: usize = 4;

pub(crate) struct Pool {
    python: OsString,
    scratch: PathBuf,
    pub shared: PathBuf,
    cores: usize,
    worker_memory_mb: u64,
    parent: tokio::sync::Mutex<Option<Arc<Parent>>>,
    /// The latest parent's, from before it is ready. It leads the process group that its workers are in.
    process: Mutex<Option<Child>>,
    closed: CancellationToken,
    /// The longest idle first.
    idle: Mutex<VecDeque<Worker>>,
}

/// When its standard input closes, even because this process was killed, it kills every worker.
struct Parent {
    socket: PathBuf,
    input: PipeWriter,
}

pub(super) struct Worker {
    pub reader: BufReader<OwnedReadHalf>,
    pub writer: BufWriter<OwnedWriteHalf>,
    pub process: Process,
}

/// Dropping it kills the worker.
pub(super) struct Process {
    pid: u32,
    /// A worker keeps the modules that it has imported, so it serves only one scope.
    scope: String,
    module: String,
    parent: Arc<Parent>,
}

impl Drop for Process {
    /// Only the parent knows that the id is still this worker's. If it has gone, a closed socket ends the worker.
    fn drop(&mut self) {
        let _ = (&self.parent.input).write_all(format!("kill {}\n", self.pid).as_bytes());
    }
}

impl Pool {
    pub fn new(python: OsString, scratch: PathBuf, cores: usize, worker_memory_mb: u64) -> Self {
        let (parent, process, closed, idle) = Default::default();
        let shared = scratch.join("shared");
        Self { python, shared, scratch, cores, worker_memory_mb, parent, process, closed, idle }
    }

    /// Starts the parent before it is needed. A failure comes back to the first task that needs it.
    pub async fn warm(&self) {
        let _ = self.parent(None).await;
    }

    /// Kills the parent and its workers. Afterwards nothing of theirs adds to the scratch folder.
    pub async fn close(&self) {
        self.closed.cancel();
        let parent = self.parent.lock().await.take();
        let Some(mut process) = self.process.lock().take() else { return };
        if let Some(group) = process.id().and_then(|id| Pid::from_raw(id as i32)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        let _ = process.wait().await;
        // A long path puts the socket outside the scratch folder.
        if let Some(folder) = parent.as_ref().and_then(|parent| parent.socket.parent()) {
            let _ = std::fs::remove_dir_all(folder);
        }
    }

    pub(super) async fn take(&self, scope: &str, module: &str) -> io::Result<Worker> {
        while let Some(worker) = self.take_idle(scope, module) {
            if worker.reader.get_ref().try_read(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
                return Ok(worker);
            }
        }
        let parent = self.parent(None).await?;
        match fork(parent.clone(), scope, module).await {
            Ok(worker) => Ok(worker),
            Err(_) => fork(self.parent(Some(&parent)).await?, scope, module).await,
        }
    }

    fn take_idle(&self, scope: &str, module: &str) -> Option<Worker> {
        let mut idle = self.idle.lock();
        let latest =
            idle.iter().rposition(|worker| worker.process.scope == scope && worker.process.module == module)?;
        idle.remove(latest)
    }

    pub(super) fn give_back(&self, worker: Worker) {
        let mut idle = self.idle.lock();
        idle.push_back(worker);
        if idle.len() > self.cores * IDLE_WORKERS_PER_CORE {
            idle.pop_front();
        }
    }

    /// The running parent, or a new one if there is none or it is the `broken` one.
    async fn parent(&self, broken: Option<&Arc<Parent>>) -> io::Result<Arc<Parent>> {
        let mut current = self.parent.lock().await;
        match &*current {
            Some(parent) if !broken.is_some_and(|broken| Arc::ptr_eq(parent, broken)) => Ok(parent.clone()),
            _ => {
                let started = self.closed.run_until_cancelled(self.start_parent()).await;
                let parent = started.ok_or_else(|| io::Error::other("is stopping"))??;
                Ok(current.insert(Arc::new(parent)).clone())
            }
        }
    }

    async fn start_parent(&self) -> io::Result<Parent> {
        let (python, (output, input)) = (&self.python, io::pipe()?);
        let child = Command::new(python)
            .args(["-c", "from ferro_spark.worker.daemon import main; main()"])
            .env("PYTHONPATH", unpack_package(&self.scratch.join("python"))?)
            .env("SPARK_LOCAL_DIRS", &self.scratch)
            .env("PYSPARK_EXECUTOR_MEMORY_MB", self.worker_memory_mb.to_string())
            .envs([("PYTHONHASHSEED", "0"), ("PYTHONUNBUFFERED", "1")])
            .envs(std::env::var_os("OMP_NUM_THREADS").is_none().then_some(("OMP_NUM_THREADS", "1")))
            .env_remove(ferro_protocol::TOKEN_VARIABLE)
            .stdin(output)
            .stdout(Stdio::piped())
            .process_group(0)
            .spawn();
        let advice = |cause: String| {
            io::Error::other(format!(
                "cannot run {} ({cause}); set PYSPARK_PYTHON to a Python that has PySpark",
                python.display()
            ))
        };
        let mut announcement = String::new();
        let stdout = self.process.lock().insert(child.map_err(|error| advice(error.to_string()))?).stdout.take();
        if let Some(stdout) = stdout {
            BufReader::new(stdout).read_line(&mut announcement).await?;
        }
        match announcement.trim_end().strip_prefix("listening ") {
            Some(socket) => Ok(Parent { socket: socket.into(), input }),
            None => Err(advice(announcement.trim_end().to_owned())),
        }
    }
}

/// The parent imports `module` before it forks, so that only the first worker waits for that.
async fn fork(parent: Arc<Parent>, scope: &str, module: &str) -> io::Result<Worker> {
    let (mut reader, mut writer) = UnixStream::connect(&parent.socket).await?.into_split();
    writer.write_all(format!("{module}\n").as_bytes()).await?;
    let process = Process { pid: reader.read_u32().await?, scope: scope.to_owned(), module: module.to_owned(), parent };
    let (reader, writer) =
        (BufReader::with_capacity(BUFFER_BYTES, reader), BufWriter::with_capacity(BUFFER_BYTES, writer));
    Ok(Worker { reader, writer, process })
}
