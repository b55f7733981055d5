//! Tasks.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::{NANOS_PER_MILLI, PUSH_SHUFFLE_FIELDS, all, merged};
use crate::TaskMetrics;
use crate::store::{Task, executor_name};
use crate::web::request::{Answer, Pieces, Request, bad_value, enclose};

pub(super) const STATUSES: &[&str] = &["RUNNING", "SUCCESS", "FAILED", "KILLED", "UNKNOWN"];

pub(super) fn list(request: &Request) -> Answer<Pieces> {
    let (offset, length) = (request.number("offset", 0)?, request.number("length", 20)?);
    let mut tasks = request.stage()?.select_tasks(request.now, &request.choices("status", STATUSES)?);
    let order = request.text("sortBy").unwrap_or("id");
    match order.to_lowercase().as_str() {
        "id" => tasks.sort_by_cached_key(|task| task.info.id),
        "runtime" | "increasing_runtime" => tasks.sort_by_cached_key(|task| task.metrics.run_nanos),
        "-runtime" | "decreasing_runtime" => tasks.sort_by_cached_key(|task| Reverse(task.metrics.run_nanos)),
        _ => return Err(bad_value("sortBy", "id, runtime or -runtime", order)),
    }
    let request = request.clone();
    Ok(enclose(
        "[".to_owned(),
        tasks.into_iter().skip(offset).take(length).map(move |task| [encode(&request, &task)]),
        "]",
    ))
}

pub(super) fn encode(request: &Request, task: &Task) -> String {
    let info = &task.info;
    request.encode(merged([json!({
        "taskId": info.id.0, "index": info.index, "attempt": info.attempt, "partitionId": info.partition,
        "launchTime": info.launched.date(), "duration": task.ended.millis_since(info.launched),
        "executorId": executor_name(info.executor), "host": request.store.host_of(info.executor),
        "status": task.status(), "taskLocality": info.locality.to_string(), "speculative": info.speculative,
        "errorMessage": task.error, "taskMetrics": (!task.is_running()).then(|| describe_metrics(&task.metrics)),
        "schedulerDelay": task.delay_nanos() / NANOS_PER_MILLI, "gettingResultTime": 0,
        "accumulatorUpdates": [], "executorLogs": {},
    })]))
}

fn describe_metrics(metrics: &TaskMetrics) -> Value {
    json!({
        "executorDeserializeTime": metrics.deserialize_nanos / NANOS_PER_MILLI, "executorDeserializeCpuTime": 0,
        "executorRunTime": metrics.run_nanos / NANOS_PER_MILLI, "executorCpuTime": metrics.cpu_nanos,
        "resultSize": metrics.result_bytes, "jvmGcTime": 0, "resultSerializationTime": 0,
        "memoryBytesSpilled": metrics.memory_spilled, "diskBytesSpilled": metrics.disk_spilled,
        "peakExecutionMemory": metrics.peak_memory,
        "inputMetrics": {"bytesRead": metrics.input_bytes, "recordsRead": metrics.input_records},
        "outputMetrics": {"bytesWritten": metrics.output_bytes, "recordsWritten": metrics.output_records},
        "shuffleReadMetrics": {
            "remoteBlocksFetched": metrics.shuffle_remote_blocks, "localBlocksFetched": metrics.shuffle_local_blocks,
            "fetchWaitTime": metrics.fetch_wait_nanos / NANOS_PER_MILLI,
            "remoteBytesRead": metrics.shuffle_remote_bytes,
            "localBytesRead": metrics.shuffle_local_bytes, "recordsRead": metrics.shuffle_read_records,
            "remoteBytesReadToDisk": 0, "remoteReqsDuration": 0,
            "shufflePushReadMetrics": all(PUSH_SHUFFLE_FIELDS, &json!(0)),
        },
        "shuffleWriteMetrics": {
            "bytesWritten": metrics.shuffle_write_bytes, "writeTime": metrics.shuffle_write_nanos,
            "recordsWritten": metrics.shuffle_write_records,
        },
    })
}
