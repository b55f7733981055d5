//! Runs one query's stages as jobs, and keeps their lineage for as long as the query lasts.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use arrow::array::RecordBatch;
use async_trait::async_trait;
use bytes::Bytes;
use ferro_conf::Conf;
use ferro_conf::settings::execution::MAX_RESULT_SIZE;
use ferro_engine::{ipc, result_too_large};
use ferro_functions::{ErrorKind, Result, SparkError};
use ferro_planner::{Cluster, Shuffled, Size};
use ferro_scheduler::{JobOutcome, Shuffle, ShuffleId, Stage};
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use crate::backend::{Backend, Job, Payload, Progress, TaskResult, Work};
use crate::session::Batches;

/// Cheap to clone. When the last copy goes, so do the query's shuffles.
#[derive(Clone)]
pub(crate) struct Run(Arc<Lineage>);

struct Lineage {
    backend: Backend,
    max_result_bytes: u64,
    shuffles: Mutex<HashMap<u64, Arc<Shuffle<Payload>>>>,
}

impl Run {
    pub fn new(backend: Backend, conf: &Conf) -> Self {
        let max_result_bytes = Some(conf.get(&MAX_RESULT_SIZE).0).filter(|&bytes| bytes > 0).unwrap_or(u64::MAX);
        Self(Arc::new(Lineage { backend, max_result_bytes, shuffles: Mutex::default() }))
    }

    /// The output of the stage's tasks, in their order, as it comes.
    pub fn results(&self, stage: ferro_planner::Stage) -> Batches {
        let job = self.0.backend.submit_result_stage(self.schedulable(stage, None));
        let results = Results { job, next: 0, early: BTreeMap::new(), bytes: 0, run: self.clone() };
        let encoded = stream::try_unfold(results, |mut results| async {
            Ok::<_, SparkError>(results.next().await?.map(|encoded| (stream::iter(encoded), results)))
        });
        let decode = |bytes| Ok::<_, SparkError>(stream::iter(ipc::decode(bytes)?).map(Ok));
        encoded.map_ok(move |encoded| encoded.map(decode).try_flatten()).try_flatten().boxed()
    }

    fn schedulable(&self, stage: ferro_planner::Stage, shuffle: Option<ShuffleId>) -> Stage<Payload> {
        let ferro_planner::Stage { plan, splits, parents } = stage;
        let shuffles = self.0.shuffles.lock();
        Stage {
            tasks: splits.len() as u32,
            parents: parents.iter().filter_map(|parent| shuffles.get(parent).cloned()).collect(),
            payload: Arc::new(Work { plan, splits, shuffle, max_result_bytes: self.0.max_result_bytes }),
        }
    }
}

#[async_trait]
impl Cluster for Run {
    fn slots(&self) -> usize {
        self.0.backend.slots()
    }

    async fn shuffle(&self, stage: ferro_planner::Stage) -> Result<Shuffled> {
        let id = self.0.backend.new_shuffle();
        let shuffle = Arc::new(Shuffle { id, stage: self.schedulable(stage, Some(id)) });
        self.0.shuffles.lock().insert(id.0, shuffle.clone());
        match self.0.backend.submit_map_stage(shuffle).progress().await {
            Progress::Ended(JobOutcome::MapStageDone { sizes }) => Ok(Shuffled {
                id: id.0,
                sizes: sizes.iter().map(|size| Size { rows: size.rows, bytes: size.bytes }).collect(),
            }),
            other => Err(failure(other)),
        }
    }

    async fn collect(&self, stage: ferro_planner::Stage) -> Result<Vec<RecordBatch>> {
        self.results(stage).try_collect().await
    }
}

impl Drop for Lineage {
    fn drop(&mut self) {
        self.shuffles.get_mut().keys().for_each(|&shuffle| self.backend.release(ShuffleId(shuffle)));
    }
}

/// Puts a job's partitions in order.
struct Results {
    job: Job,
    next: u32,
    early: BTreeMap<u32, Vec<Bytes>>,
    bytes: u64,
    /// Comes after `job`, so that the job is cancelled before its inputs are released.
    run: Run,
}

impl Results {
    async fn next(&mut self) -> Result<Option<Vec<Bytes>>> {
        loop {
            if let Some(batches) = self.early.remove(&self.next) {
                self.next += 1;
                return Ok(Some(batches));
            }
            match self.job.progress().await {
                Progress::Partition(partition, result) => {
                    let batches = result?;
                    self.bytes += batches.iter().map(|batch| batch.len() as u64).sum::<u64>();
                    if self.bytes > self.run.0.max_result_bytes {
                        return Err(result_too_large(self.run.0.max_result_bytes));
                    }
                    self.early.insert(partition, batches);
                }
                Progress::Ended(JobOutcome::Succeeded) => return Ok(None),
                other => return Err(failure(other)),
            }
        }
    }
}

/// As in Spark, an error with a condition of its own reaches the user as it is.
fn failure(progress: Progress) -> SparkError {
    let aborted = |message: String| SparkError::new(ErrorKind::Spark, "JOB_ABORTED", message);
    let Progress::Ended(JobOutcome::<TaskResult>::Failed { message, error }) = progress else {
        return aborted("The job was cancelled.".into());
    };
    match error.and_then(Result::err) {
        Some(error) if error.condition != "INTERNAL_ERROR" => error,
        Some(error) => aborted(format!("{message}: {error}")),
        None => aborted(message),
    }
}
