//! Runs one task, and says how it ended.

use std::any::Any;
use std::collections::HashMap;
use std::error::Error;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use ferro_engine::ipc::{self, Compression};
use ferro_engine::plan::{self, StagePlan};
use ferro_engine::result_too_large;
use ferro_engine::run::{self, Batches, Task};
use ferro_engine::shuffle::Partitioner;
use ferro_functions::{ErrorKind, SparkError};
use ferro_protocol::task_report::Outcome;
use ferro_protocol::{DefineStage, Killed, Launch, MapOutput, Rows, TaskFailure};
use futures::{FutureExt, TryStreamExt};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::python::{Pool, TaskWorkers};
use crate::shuffle::{FetchError, Fetcher, Inputs, Writer};

/// What an executor's tasks of one stage attempt share.
pub(crate) struct Stage {
    encoded: Bytes,
    plan: OnceLock<Result<StagePlan, SparkError>>,
    shuffle: Option<u64>,
    max_result_bytes: u64,
    inputs: Arc<Inputs>,
    python: Arc<Pool>,
    scope: String,
    number: u64,
    properties: HashMap<String, String>,
}

impl Stage {
    pub fn new(definition: DefineStage, fetcher: Arc<Fetcher>, python: Arc<Pool>) -> Self {
        let DefineStage { plan, shuffle, inputs, addresses, max_result_bytes, number, scope, properties, stage: _ } =
            definition;
        let inputs = Arc::new(Inputs::new(inputs, addresses, fetcher));
        Self {
            encoded: plan,
            plan: OnceLock::new(),
            shuffle,
            max_result_bytes,
            inputs,
            python,
            scope,
            number,
            properties,
        }
    }

    fn workers(&self, launch: &Launch) -> TaskWorkers {
        let Launch { task, partition, attempt, .. } = launch;
        let context = json!({"id": task, "stage": self.number, "partition": partition, "attempt": attempt, "properties": self.properties});
        TaskWorkers { pool: self.python.clone(), scope: self.scope.clone(), context, accumulators: Arc::default() }
    }
}

/// How the task ended, and its updates to accumulators.
pub(crate) async fn run(
    stage: &Stage,
    launch: &Launch,
    context: Arc<TaskContext>,
    killed: &CancellationToken,
) -> (Outcome, Vec<Bytes>) {
    let workers = Arc::new(stage.workers(launch));
    let task = Task { partition: launch.partition, shuffles: stage.inputs.clone(), workers: workers.clone(), context };
    let outcome = match killed.run_until_cancelled(AssertUnwindSafe(execute(stage, launch, task)).catch_unwind()).await
    {
        None => Outcome::Killed(Killed {}),
        Some(Ok(Ok(outcome))) => outcome,
        Some(Ok(Err(error))) => failure(error),
        Some(Err(panic)) => failure(SparkError::internal(panic_message(&*panic)).into()),
    };
    (outcome, std::mem::take(&mut workers.accumulators.lock()))
}

async fn execute(stage: &Stage, launch: &Launch, task: Task) -> Result<Outcome> {
    let plan = stage.plan.get_or_init(|| Ok(plan::decode(&stage.encoded)?)).as_ref().map_err(Clone::clone)?;
    let batches = run::open(&plan.root, &plan::decode(&launch.split)?, &task)?;
    match plan.partitioning.as_ref().zip(stage.shuffle) {
        Some((partitioning, shuffle)) => {
            let writer = stage.inputs.store().writer(shuffle, launch.task);
            write(batches, Partitioner::new(partitioning, launch.partition)?, writer).await.map(Outcome::MapOutput)
        }
        None => collect(batches, stage.max_result_bytes).await.map(Outcome::Rows),
    }
}

async fn write(mut batches: Batches, mut partitioner: Partitioner, mut writer: Writer) -> Result<MapOutput> {
    while let Some(batch) = batches.try_next().await? {
        partitioner.push(batch)?.map_or(Ok(()), |run| writer.push(run))?;
    }
    partitioner.flush()?.map_or(Ok(()), |run| writer.push(run))?;
    Ok(writer.finish())
}

async fn collect(mut batches: Batches, limit: u64) -> Result<Rows> {
    let (mut rows, mut bytes) = (Rows::default(), 0);
    while let Some(batch) = batches.try_next().await? {
        let encoded = ipc::encode(&batch, Compression::None)?;
        bytes += encoded.len() as u64;
        if bytes > limit {
            return Err(result_too_large(limit).into());
        }
        rows.batches.push(encoded);
    }
    Ok(rows)
}

fn failure(error: DataFusionError) -> Outcome {
    let mut causes = std::iter::successors(Some(&error as &(dyn Error + 'static)), |&cause| cause.source());
    if let Some(FetchError(failure)) = causes.find_map(|cause| cause.downcast_ref()) {
        return Outcome::FetchFailure(failure.clone());
    }
    let error = match error.find_root() {
        DataFusionError::ResourcesExhausted(detail) => {
            let message = format!("A task needs more memory than is left: raise spark.executor.memory. {detail}");
            SparkError::new(ErrorKind::Spark, "UNABLE_TO_ACQUIRE_MEMORY", message)
        }
        _ => error.into(),
    };
    // The other kinds are about the data or the query, which another attempt would not change.
    let retry = matches!(error.kind, ErrorKind::Spark | ErrorKind::Python);
    Outcome::Failure(TaskFailure { error: plan::encode(&error).unwrap_or_default(), retry })
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a task panicked")
}
