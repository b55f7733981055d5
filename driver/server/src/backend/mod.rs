//! Connects the scheduler to the world: jobs and executors' messages go in as events, and actions come out as messages.

mod barrier;
mod demand;
mod instruments;
mod listeners;
mod messages;
mod policies;
mod roster;
mod service;
mod settings;
mod shared;
mod state;
mod work;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use ferro_conf::Conf;
use ferro_functions::SparkError;
use ferro_protocol::{ClusterState, Demand, FromExecutor, ToExecutor, from_executor};
use ferro_scheduler::{Event, JobId, JobOptions, JobOutcome, Shuffle, ShuffleId, Stage};
use futures::stream::BoxStream;
use futures::{Stream, StreamExt};
use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::task::TaskTracker;

pub(crate) use service::serve;
pub(crate) use state::Selection;
use state::State;
pub(crate) use work::{JobContext, Payload, StageProgress, StagesProgress, Work};

use crate::Deployment;
use crate::monitoring::Monitoring;

const TICK: Duration = Duration::from_millis(100);
const WAIT_FOR_EXECUTORS_TO_STOP: Duration = Duration::from_secs(2);
const WAIT_FOR_COMMITS: Duration = Duration::from_secs(25);

/// Encoded batches.
pub(crate) type TaskResult = Result<Vec<Bytes>, SparkError>;

pub(crate) enum Progress {
    Partition(u32, TaskResult),
    Ended(JobOutcome<TaskResult>),
}

/// Cheap to clone. Each call holds one lock for the few microseconds that the scheduler takes.
#[derive(Clone)]
pub(crate) struct Backend {
    state: Arc<Mutex<State>>,
    /// Taken before `state`.
    settings: Arc<Mutex<settings::Settings>>,
    pub monitoring: Arc<Monitoring>,
    queries: Arc<AtomicU64>,
    connections: TaskTracker,
}

/// Dropping it cancels the job.
pub(crate) struct Job {
    id: JobId,
    backend: Backend,
    progress: mpsc::UnboundedReceiver<Progress>,
}

impl Backend {
    pub fn start(conf: &Conf, deployment: Deployment, monitoring: Arc<Monitoring>) -> Result<Self, SparkError> {
        let state =
            Arc::new(Mutex::new(State::new(conf, deployment, monitoring.status.clone(), &monitoring.registry)?));
        instruments::watch(&monitoring.registry, &state);
        let ticking = Arc::downgrade(&state);
        tokio::spawn(async move {
            while ticking.upgrade().map(|state| state.lock().tick()).is_some() {
                tokio::time::sleep(TICK).await;
            }
        });
        let settings = Arc::new(Mutex::new(settings::Settings::new(conf)));
        Ok(Self { state, settings, monitoring, queries: Arc::default(), connections: TaskTracker::new() })
    }

    /// How many tasks can run at a time, once the executors that were asked for are there.
    pub fn slots(&self) -> usize {
        self.state.lock().slots()
    }

    pub fn new_query(&self) -> u64 {
        self.queries.fetch_add(1, Relaxed)
    }

    pub fn start_query(&self, query: u64, text: String, context: Arc<JobContext>) {
        self.state.lock().start_query(query, text, context);
    }

    pub fn end_query(&self, query: u64, error: Option<String>) {
        self.state.lock().end_query(query, error);
    }

    pub fn cancel(&self, selection: Selection) {
        self.state.lock().cancel(selection);
    }

    pub fn new_shuffle(&self) -> ShuffleId {
        self.state.lock().new_shuffle()
    }

    pub fn submit_map_stage(&self, shuffle: Arc<Shuffle<Payload>>) -> Job {
        self.submit(shuffle.stage.payload.context.clone(), |job, options| Event::MapStageSubmitted {
            job,
            shuffle,
            options,
        })
    }

    pub fn submit_result_stage(&self, stage: Stage<Payload>, partitions: Vec<u32>) -> Job {
        self.submit(stage.payload.context.clone(), |job, options| Event::JobSubmitted {
            job,
            options,
            partitions,
            stage: Arc::new(stage),
        })
    }

    fn submit(
        &self,
        context: Arc<JobContext>,
        event: impl FnOnce(JobId, JobOptions) -> Event<Payload, TaskResult>,
    ) -> Job {
        let (sender, progress) = mpsc::unbounded_channel();
        let id = self.state.lock().submit(context, sender, event);
        Job { id, backend: self.clone(), progress }
    }

    pub fn mark_cached(&self, shuffle: ShuffleId) {
        self.state.lock().apply(Event::ShuffleCached { shuffle, cached: true });
    }

    pub fn release(&self, shuffle: ShuffleId) {
        self.state.lock().release(shuffle);
    }

    /// Frees a shuffle's blocks once no job runs. A later job that needs them computes them again.
    pub fn release_when_idle(&self, shuffle: ShuffleId) {
        self.state.lock().release_when_idle(shuffle);
    }

    /// Gives every executor, present and future, a file for its Python workers.
    pub fn share(&self, name: String, contents: Bytes) -> Result<(), SparkError> {
        self.state.lock().roster.share(name, contents)
    }

    /// Takes back a file, or all those in a folder.
    pub fn unshare(&self, name: &str) {
        self.state.lock().roster.unshare(name);
    }

    pub fn warm_python(&self) {
        self.state.lock().roster.warm_python();
    }

    /// The pickled updates that have come since the last call. Each partition of each stage counts once.
    pub fn take_accumulators(&self) -> Vec<Bytes> {
        std::mem::take(&mut self.state.lock().accumulators)
    }

    pub fn attach(
        &self,
        messages: impl Stream<Item = FromExecutor> + Send + 'static,
    ) -> BoxStream<'static, ToExecutor> {
        let (sender, outgoing) = mpsc::unbounded_channel();
        let state = self.state.clone();
        self.connections.spawn(async move {
            let mut messages = std::pin::pin!(messages.filter_map(|received| async { received.message }));
            let Some(from_executor::Message::Register(register)) = messages.next().await else { return };
            let Some(executor) = state.lock().register(register, sender) else { return };
            while let Some(message) = messages.next().await {
                state.lock().receive(executor, message);
            }
            state.lock().disconnect(executor);
        });
        UnboundedReceiverStream::new(outgoing).boxed()
    }

    pub fn demand(&self) -> watch::Receiver<Demand> {
        self.state.lock().demands.subscribe()
    }

    pub fn observe(&self, cluster: ClusterState) {
        self.state.lock().observe(cluster);
    }

    pub async fn stop(&self) {
        self.state.lock().stop();
        self.connections.close();
        let monitoring = self.monitoring.clone();
        let reported = tokio::task::spawn_blocking(move || monitoring.stop());
        // An executor that does not answer ends when its connection does.
        let _ = tokio::time::timeout(WAIT_FOR_EXECUTORS_TO_STOP, self.connections.wait()).await;
        let _ = tokio::time::timeout(WAIT_FOR_COMMITS, ferro_engine::write::settle()).await;
        let _ = reported.await;
    }
}

impl Job {
    pub async fn progress(&mut self) -> Progress {
        self.progress
            .recv()
            .await
            .unwrap_or_else(|| Progress::Ended(JobOutcome::Cancelled { reason: "The job has ended".into() }))
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.backend.state.lock().apply(Event::JobCancelled { job: self.id });
        self.backend.monitoring.status.clear_progress_bar();
    }
}
