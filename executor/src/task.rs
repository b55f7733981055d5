//! Runs one task, and says how it ended.

use std::any::Any;
use std::collections::HashMap;
use std::error::Error;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use bytes::Bytes;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use ferro_engine::ipc::{self, Compression};
use ferro_engine::plan::{self, StagePlan};
use ferro_engine::result_too_large;
use ferro_engine::run::{self, Batches, Meter, Task};
use ferro_engine::shuffle::Partitioner;
use ferro_functions::{ErrorKind, SparkError};
use ferro_protocol::task_report::Outcome;
use ferro_protocol::{DefineStage, Killed, Launch, MapOutput, Rows, TaskFailure, TaskMetrics, TaskReport};
use futures::{FutureExt, TryStreamExt};
use rustix::time::{ClockId, clock_gettime};
use serde_json::json;

use crate::instruments;
use crate::python::{Pool, TaskWorkers};
use crate::running::RunningTask;
use crate::shuffle::{FetchError, Fetcher, Inputs, Writer};

const RESULT_PART_BYTES: u64 = 4 << 20;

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
    cpus: u32,
    properties: HashMap<String, String>,
    storage: Bytes,
}

impl Stage {
    pub fn new(definition: DefineStage, fetcher: Arc<Fetcher>, python: Arc<Pool>) -> Self {
        let DefineStage {
            plan,
            shuffle,
            inputs,
            addresses,
            max_result_bytes,
            number,
            scope,
            properties,
            cpus,
            storage,
            stage: _,
        } = definition;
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
            cpus,
            storage,
        }
    }

    fn workers(&self, launch: &Launch, running: &Arc<RunningTask>) -> TaskWorkers {
        let Launch { task, partition, attempt, .. } = launch;
        let context = json!({"id": task, "stage": self.number, "partition": partition, "attempt": attempt, "properties": self.properties, "cpus": self.cpus});
        TaskWorkers { pool: self.python.clone(), scope: self.scope.clone(), context, running: running.clone() }
    }
}

/// Must have its thread to itself, since it goes by that thread's CPU clock.
pub(crate) async fn run(
    stage: &Stage,
    launch: &Launch,
    context: Arc<TaskContext>,
    running: &Arc<RunningTask>,
) -> TaskReport {
    let (started, cpu_before, mut metrics) = (Instant::now(), thread_cpu_nanos(), TaskMetrics::default());
    let execution = AssertUnwindSafe(execute(stage, launch, context, running, &mut metrics)).catch_unwind();
    let outcome = match running.killed.run_until_cancelled(execution).await {
        None => Outcome::Killed(Killed {}),
        Some(Ok(Ok(outcome))) => outcome,
        Some(Ok(Err(error))) => failure(error),
        Some(Err(panic)) => failure(SparkError::internal(panic_message(&*panic)).into()),
    };
    metrics.run_nanos = nanos_since(started).saturating_sub(metrics.deserialize_nanos);
    metrics.cpu_nanos = thread_cpu_nanos().saturating_sub(cpu_before);
    running.meter.get().into_iter().for_each(|meter| instruments::read_meter(meter, &mut metrics));
    let accumulators = std::mem::take(&mut *running.accumulators.lock());
    TaskReport { task: launch.task, outcome: Some(outcome), metrics: Some(metrics), accumulators }
}

async fn execute(
    stage: &Stage,
    launch: &Launch,
    context: Arc<TaskContext>,
    running: &Arc<RunningTask>,
    metrics: &mut TaskMetrics,
) -> Result<Outcome> {
    let started = Instant::now();
    let plan = stage.plan.get_or_init(|| Ok(plan::decode(&stage.encoded)?)).as_ref().map_err(Clone::clone)?;
    let task = Task {
        partition: launch.partition,
        shuffles: stage.inputs.clone(),
        workers: Arc::new(stage.workers(launch, running)),
        context,
        storage: plan::decode(&stage.storage)?,
        driver: running.clone(),
        meter: running.meter.get_or_init(|| Arc::new(Meter::new(&plan.root))).clone(),
        consumer: None,
    };
    let batches = run::open(&plan.root, &plan::decode(&launch.split)?, &task)?;
    metrics.deserialize_nanos = nanos_since(started);
    match plan.partitioning.as_ref().zip(stage.shuffle) {
        Some((partitioning, shuffle)) => {
            let writer = stage.inputs.store().writer(shuffle, launch.task);
            write(batches, Partitioner::new(partitioning, launch.partition)?, writer, metrics)
                .await
                .map(Outcome::MapOutput)
        }
        None => deliver(batches, stage.max_result_bytes, running, metrics).await.map(Outcome::Rows),
    }
}

async fn write(
    mut batches: Batches,
    mut partitioner: Partitioner,
    mut writer: Writer,
    metrics: &mut TaskMetrics,
) -> Result<MapOutput> {
    loop {
        let batch = batches.try_next().await?;
        let (since, is_last) = (Instant::now(), batch.is_none());
        let run = match batch {
            Some(batch) => partitioner.push(batch)?,
            None => partitioner.flush()?,
        };
        run.map_or(Ok(()), |run| writer.push(run))?;
        metrics.shuffle_write_nanos += nanos_since(since);
        if is_last {
            let output = writer.finish();
            metrics.shuffle_write_bytes = output.bytes.iter().sum();
            metrics.shuffle_write_records = output.rows.iter().sum();
            return Ok(output);
        }
    }
}

/// Sends the driver all but the last rows, which go with the report.
async fn deliver(mut batches: Batches, limit: u64, running: &RunningTask, metrics: &mut TaskMetrics) -> Result<Rows> {
    let (mut rows, mut sent) = (Rows::default(), 0);
    while let Some(batch) = batches.try_next().await? {
        let encoded = ipc::encode(&batch, Compression::None)?;
        metrics.result_bytes += encoded.len() as u64;
        if metrics.result_bytes > limit {
            return Err(result_too_large(limit).into());
        }
        rows.batches.push(encoded);
        if metrics.result_bytes - sent >= RESULT_PART_BYTES {
            running.send_part(std::mem::take(&mut rows.batches)).await;
            sent = metrics.result_bytes;
        }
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

fn nanos_since(moment: Instant) -> u64 {
    moment.elapsed().as_nanos() as u64
}

fn thread_cpu_nanos() -> u64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a task panicked")
}
