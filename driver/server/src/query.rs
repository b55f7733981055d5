//! Runs stages as jobs, and keeps a shuffle's lineage for as long as anything may read it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use arrow::array::RecordBatch;
use async_trait::async_trait;
use bytes::Bytes;
use ferro_engine::plan::{Blocks, Lease, Leases, OutlineNode};
use ferro_engine::{ipc, result_too_large};
use ferro_functions::{ErrorKind, Result, SparkError};
use ferro_planner::{Cluster, Shuffled, Size};
use ferro_scheduler::{JobOutcome, Preference, Shuffle, ShuffleId, Stage};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use parking_lot::Mutex;

use crate::backend::{Backend, Job, JobContext, Payload, Progress, TaskResult, Work};
use crate::session::Batches;

/// Submits the jobs of one query or action.
pub(crate) struct Run {
    pub backend: Backend,
    pub context: Arc<JobContext>,
}

/// When the last copy goes, executors free the shuffle's blocks.
pub(crate) struct ShuffleLease {
    pub shuffle: Arc<Shuffle<Payload>>,
    backend: Backend,
    is_cache: AtomicBool,
    /// Shared, since a cache of a cache has the same blocks.
    claim: Mutex<Weak<Claim>>,
    _parents: Leases,
}

impl ShuffleLease {
    /// Where a task that reads these blocks would best run.
    fn preference(&self, Blocks { partitions, kept, .. }: &Blocks) -> Preference {
        let (shuffle, map) = (self.shuffle.id, partitions.start);
        match (kept, self.is_cache.load(Relaxed)) {
            (true, true) => Preference::Cached { shuffle, map },
            (true, false) => Preference::Output { shuffle, map },
            (false, _) => Preference::Reduce { shuffle, partitions: partitions.clone() },
        }
    }
}

impl Drop for ShuffleLease {
    fn drop(&mut self) {
        self.backend.release(self.shuffle.id);
    }
}

/// When it is dropped, executors free the shuffle's blocks, whatever leases are left. Those can compute it again.
struct Claim {
    backend: Backend,
    shuffle: ShuffleId,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.backend.release_when_idle(self.shuffle);
    }
}

impl Run {
    /// A shuffle that is computed when a job first needs it.
    pub fn define_shuffle(&self, stage: ferro_planner::Stage, name: &str) -> Arc<ShuffleLease> {
        let id = self.backend.new_shuffle();
        let (stage, _parents) = self.schedulable(stage, name, Some(id));
        Arc::new(ShuffleLease {
            shuffle: Arc::new(Shuffle { id, stage }),
            backend: self.backend.clone(),
            is_cache: false.into(),
            claim: Mutex::default(),
            _parents,
        })
    }

    /// The output of all the stage's tasks, in their order, as it comes.
    pub fn results(&self, stage: ferro_planner::Stage) -> Batches {
        let partitions = (0..stage.splits.len() as u32).collect();
        self.partitions(stage, partitions).map_ok(|(_, batch)| batch).boxed()
    }

    /// The same, but a task runs only when its rows are wanted, so the limit on a result is one on each partition.
    pub fn results_on_demand(&self, stage: ferro_planner::Stage) -> Batches {
        let run = Self { backend: self.backend.clone(), context: self.context.clone() };
        let partitions = stream::iter(0..stage.splits.len() as u32);
        partitions
            .flat_map(move |partition| run.partitions(stage.clone(), vec![partition]))
            .map_ok(|(_, batch)| batch)
            .boxed()
    }

    /// The batches of these distinct partitions, in the order given.
    pub fn partitions(
        &self,
        stage: ferro_planner::Stage,
        partitions: Vec<u32>,
    ) -> BoxStream<'static, Result<(u32, RecordBatch)>> {
        let (stage, _inputs) = self.schedulable(stage, &self.context.name, None);
        let job = self.backend.submit_result_stage(stage, partitions.clone());
        let (wanted, limit) = (partitions.into_iter(), self.context.max_result_bytes);
        let results = Results { job, wanted, arrived: BTreeMap::new(), bytes: 0, limit, _inputs };
        let encoded = stream::try_unfold(results, |mut results| async {
            Ok::<_, SparkError>(results.next().await?.map(|next| (next, results)))
        });
        let decode = |(partition, encoded): (u32, Vec<Bytes>)| {
            let batches = encoded.into_iter().map(ipc::decode).flatten_ok();
            stream::iter(batches.map(move |batch| Ok((partition, batch?))))
        };
        encoded.map_ok(decode).try_flatten().boxed()
    }

    fn schedulable(
        &self,
        stage: ferro_planner::Stage,
        name: &str,
        shuffle: Option<ShuffleId>,
    ) -> (Stage<Payload>, Leases) {
        let ferro_planner::Stage { plan, splits, parents: leases, sources, determinate, barrier, outline, uploads } =
            stage;
        let parent = |id: &u64| leases.get(id)?.downcast_ref::<ShuffleLease>();
        let parents = leases.keys().filter_map(|id| Some(parent(id)?.shuffle.clone())).collect();
        let preference = |source: &Option<(u64, Blocks)>| {
            source.as_ref().and_then(|(id, blocks)| Some(parent(id)?.preference(blocks))).unwrap_or(Preference::None)
        };
        let preferences =
            if sources.iter().any(Option::is_some) { sources.iter().map(preference).collect() } else { Vec::new() };
        let tasks = splits.len() as u32;
        if barrier && tasks as usize > self.backend.slots() {
            tracing::warn!(
                "the barrier stage of {name} waits for {tasks} slots, and there are {}",
                self.backend.slots()
            );
        }
        let (name, operators, context) = (name.to_owned(), operators(outline), self.context.clone());
        let payload = Arc::new(Work {
            name,
            plan,
            splits,
            shuffle,
            barrier,
            operators,
            context,
            uploads,
            succeeded: Default::default(),
            early_sizes: Default::default(),
        });
        (Stage { tasks, parents, payload, determinate, barrier, preferences }, leases)
    }
}

fn operators(outline: Vec<OutlineNode>) -> Arc<[ferro_status::Operator]> {
    let mut operators = Vec::<ferro_status::Operator>::new();
    for OutlineNode { name, detail, consumer, shuffles } in outline {
        let depth =
            consumer.and_then(|consumer| operators.get(consumer as usize)).map_or(0, |consumer| consumer.depth + 1);
        let reads = shuffles.into_iter().map(ShuffleId).collect();
        operators.push(ferro_status::Operator { depth, name: name.into(), detail, reads });
    }
    operators.into()
}

#[async_trait]
impl Cluster for Run {
    fn slots(&self) -> usize {
        self.backend.slots()
    }

    async fn shuffle(&self, stage: ferro_planner::Stage) -> Result<Shuffled> {
        let lease = self.define_shuffle(stage, &self.context.name);
        let progress = self.backend.submit_map_stage(lease.shuffle.clone()).progress().await;
        let Progress::Ended(JobOutcome::MapStageDone { sizes }) = progress else { return Err(failure(progress)) };
        let sizes = sizes.iter().map(|size| Size { rows: size.rows, bytes: size.bytes }).collect();
        Ok(Shuffled { id: lease.shuffle.id.0, sizes, lease })
    }

    fn claim_blocks(&self, shuffle: &Lease) -> Lease {
        Arc::new(shuffle.downcast_ref::<ShuffleLease>().map(|lease| {
            lease.is_cache.store(true, Relaxed);
            self.backend.mark_cached(lease.shuffle.id);
            let mut shared = lease.claim.lock();
            let claim = shared
                .upgrade()
                .unwrap_or_else(|| Arc::new(Claim { backend: self.backend.clone(), shuffle: lease.shuffle.id }));
            *shared = Arc::downgrade(&claim);
            claim
        }))
    }

    async fn collect(&self, stage: ferro_planner::Stage) -> Result<Vec<RecordBatch>> {
        self.results(stage).try_collect().await
    }
}

/// Puts a job's partitions in order.
struct Results {
    job: Job,
    wanted: std::vec::IntoIter<u32>,
    arrived: BTreeMap<u32, Vec<Bytes>>,
    bytes: u64,
    limit: u64,
    /// Comes after `job`, so that the job is cancelled before its inputs are released.
    _inputs: Leases,
}

impl Results {
    async fn next(&mut self) -> Result<Option<(u32, Vec<Bytes>)>> {
        let Some(wanted) = self.wanted.next() else { return Ok(None) };
        loop {
            if let Some(batches) = self.arrived.remove(&wanted) {
                return Ok(Some((wanted, batches)));
            }
            let progress = self.job.progress().await;
            let Progress::Partition(partition, result) = progress else { return Err(failure(progress)) };
            let batches = result?;
            self.bytes += batches.iter().map(|batch| batch.len() as u64).sum::<u64>();
            if self.bytes > self.limit {
                return Err(result_too_large(self.limit));
            }
            self.arrived.insert(partition, batches);
        }
    }
}

/// As in Spark, an error with a condition of its own reaches the user as it is.
fn failure(progress: Progress) -> SparkError {
    let aborted = |message: String| SparkError::new(ErrorKind::Spark, "JOB_ABORTED", message);
    let (message, error) = match progress {
        Progress::Ended(JobOutcome::<TaskResult>::Failed { message, error }) => (message, error),
        Progress::Ended(JobOutcome::Cancelled { reason }) => {
            return SparkError::new(ErrorKind::Spark, "SPARK_JOB_CANCELLED", reason);
        }
        _ => return SparkError::internal("A job has ended without its results."),
    };
    match error.and_then(Result::err) {
        Some(error) if error.condition != "INTERNAL_ERROR" => error,
        Some(error) => aborted(format!("{message}: {error}")),
        None => aborted(message),
    }
}
