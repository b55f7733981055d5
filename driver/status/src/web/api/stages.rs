//! Attempts of stages.

use std::iter;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{NANOS_PER_MILLI, all, kill_summary, merged, summaries, tasks};
use crate::Timestamp;
use crate::store::{Stage, StageState, Work, executor_name};
use crate::web::request::{Answer, Pieces, Request, enclose};

const JVM_FIELDS: &[&str] = &[
    "executorDeserializeCpuTime",
    "jvmGcTime",
    "resultSerializationTime",
    "shuffleRemoteBytesReadToDisk",
    "shuffleCorruptMergedBlockChunks",
    "shuffleMergedFetchFallbackCount",
    "shuffleMergedRemoteBlocksFetched",
    "shuffleMergedLocalBlocksFetched",
    "shuffleMergedRemoteChunksFetched",
    "shuffleMergedLocalChunksFetched",
    "shuffleMergedRemoteBytesRead",
    "shuffleMergedLocalBytesRead",
    "shuffleRemoteReqsDuration",
    "shuffleMergedRemoteReqsDuration",
    "shuffleMergersCount",
    "resourceProfileId",
];

#[derive(Clone)]
struct Options {
    /// With details, the statuses of the tasks to list.
    tasks: Option<Vec<&'static str>>,
    /// With summaries.
    quantiles: Option<Vec<f64>>,
}

impl Options {
    fn new(request: &Request, details_by_default: bool) -> Answer<Self> {
        let statuses = request.choices("taskStatus", tasks::STATUSES)?;
        let quantiles = summaries::quantiles(request, "0,0.25,0.5,0.75,1")?;
        Ok(Self {
            tasks: request.flag("details", details_by_default)?.then_some(statuses),
            quantiles: request.flag("withSummaries", false)?.then_some(quantiles),
        })
    }
}

pub(super) fn list(request: &Request) -> Answer<Pieces> {
    let statuses = request.choices("status", &StageState::ALL.map(StageState::name))?;
    let stages = request.store.stages.values().rev().filter(|stage| statuses.contains(&stage.state.name()));
    Ok(several(request, stages.cloned().collect(), Options::new(request, false)?))
}

pub(super) fn attempts(request: &Request) -> Answer<Pieces> {
    let stages = request.store.attempts(request.stage()?.info.id);
    Ok(several(request, stages.cloned().collect(), Options::new(request, true)?))
}

pub(super) fn one(request: &Request) -> Answer<Pieces> {
    Ok(pieces(request, request.stage()?, &Options::new(request, true)?))
}

fn several(request: &Request, stages: Vec<Arc<Stage>>, options: Options) -> Pieces {
    let request = request.clone();
    enclose("[".to_owned(), stages.into_iter().map(move |stage| pieces(&request, &stage, &options)), "]")
}

fn pieces(request: &Request, stage: &Stage, options: &Options) -> Pieces {
    let summaries = options.quantiles.as_ref().map(|quantiles| {
        json!({
            "taskMetricsDistributions": summaries::of_tasks(stage, quantiles),
            "executorMetricsDistributions": summaries::of_executors(stage, quantiles),
        })
    });
    let mut fields = merged([describe(stage), sums(&stage.work), all(JVM_FIELDS, &json!(0)), summaries.into()]);
    fields["killedTasksSummary"] = kill_summary(&request.store, &stage.work);
    let Some(statuses) = &options.tasks else { return Box::new(iter::once(request.encode(fields))) };
    fields["executorSummary"] = executor_summaries(stage);
    let mut open = request.encode(fields);
    open.pop();
    let (tasks, request) = (stage.select_tasks(request.now, statuses), request.clone());
    let tasks = tasks.into_iter().map(move |task| [format!("\"{}\":{}", task.info.id, tasks::encode(&request, &task))]);
    enclose(open + ",\"tasks\":{", tasks, "}}")
}

fn describe(stage: &Stage) -> Value {
    json!({
        "status": stage.state.name(), "stageId": stage.info.id.0, "attemptId": stage.attempt, "numTasks": stage.tasks,
        "numActiveTasks": stage.running.len(), "numCompletedIndices": stage.done,
        "submissionTime": stage.submitted.map(Timestamp::date),
        "firstTaskLaunchedTime": stage.first_launch.map(Timestamp::date),
        "completionTime": stage.completed.map(Timestamp::date), "failureReason": stage.error,
        "name": stage.info.name, "description": stage.description, "details": stage.info.outline(),
        "schedulingPool": stage.pool, "rddIds": [], "accumulatorUpdates": [], "isShufflePushEnabled": false,
    })
}

fn sums(work: &Work) -> Value {
    let metrics = &work.metrics;
    let own = json!({
        "numCompleteTasks": work.succeeded, "numFailedTasks": work.failed, "numKilledTasks": work.killed,
        "executorDeserializeTime": metrics.deserialize_nanos / NANOS_PER_MILLI,
        "executorRunTime": metrics.run_nanos / NANOS_PER_MILLI, "executorCpuTime": metrics.cpu_nanos,
        "resultSize": metrics.result_bytes, "peakExecutionMemory": metrics.peak_memory,
        "shuffleRemoteBlocksFetched": metrics.shuffle_remote_blocks,
        "shuffleLocalBlocksFetched": metrics.shuffle_local_blocks,
        "shuffleFetchWaitTime": metrics.fetch_wait_nanos / NANOS_PER_MILLI,
        "shuffleRemoteBytesRead": metrics.shuffle_remote_bytes, "shuffleLocalBytesRead": metrics.shuffle_local_bytes,
        "shuffleReadBytes": metrics.shuffle_read_bytes(), "shuffleWriteBytes": metrics.shuffle_write_bytes,
        "shuffleWriteTime": metrics.shuffle_write_nanos,
    });
    merged([own, volumes(work)])
}

/// The fields that a stage and an executor's share of it have in common.
fn volumes(Work { metrics, .. }: &Work) -> Value {
    json!({
        "inputBytes": metrics.input_bytes, "inputRecords": metrics.input_records,
        "outputBytes": metrics.output_bytes, "outputRecords": metrics.output_records,
        "shuffleReadRecords": metrics.shuffle_read_records, "shuffleWriteRecords": metrics.shuffle_write_records,
        "memoryBytesSpilled": metrics.memory_spilled, "diskBytesSpilled": metrics.disk_spilled,
    })
}

pub(super) fn executor_share(work: &Work) -> Value {
    let own = json!({
        "taskTime": work.micros / 1000, "succeededTasks": work.succeeded, "failedTasks": work.failed,
        "killedTasks": work.killed, "shuffleRead": work.metrics.shuffle_read_bytes(),
        "shuffleWrite": work.metrics.shuffle_write_bytes,
    });
    merged([own, volumes(work)])
}

fn executor_summaries(stage: &Stage) -> Value {
    let summarize = |(&executor, work)| {
        let excluded =
            all(&["isExcludedForStage", "isBlacklistedForStage"], &stage.excluded.contains(&executor).into());
        (executor_name(executor), merged([executor_share(work), excluded]))
    };
    stage.by_executor.iter().map(summarize).collect()
}
