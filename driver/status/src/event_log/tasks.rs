//! Spark's events for tasks. There are millions, so they are formatted directly.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::records::block_manager;
use crate::store::{Store, executor_name};
use crate::{TaskEnd, TaskFailure, TaskInfo, TaskMetrics, Timestamp};

const NANOS_PER_MILLI: u64 = 1_000_000;

pub(super) fn start(line: &mut Vec<u8>, store: &Store, task: &TaskInfo) -> io::Result<()> {
    open(line, "SparkListenerTaskStart", store, task)?;
    line.write_all(b"\"Finish Time\":0,\"Failed\":false,\"Killed\":false}}\n")
}

pub(super) fn end(line: &mut Vec<u8>, store: &Store, end: &TaskEnd, time: Timestamp) -> io::Result<()> {
    let (task, failure) = (&end.task, end.failure.as_deref());
    let killed = failure.is_some_and(TaskFailure::is_kill);
    let writes = store.stages.get(&(task.stage, task.stage_attempt)).is_some_and(|stage| stage.info.writes.is_some());
    open(line, "SparkListenerTaskEnd", store, task)?;
    write!(
        line,
        r#""Finish Time":{},"Failed":{},"Killed":{killed}}},"Task Type":"{}","Task End Reason":"#,
        time.millis(),
        failure.is_some() && !killed,
        if writes { "ShuffleMapTask" } else { "ResultTask" },
    )?;
    match failure {
        None => line.write_all(br#"{"Reason":"Success"}"#)?,
        Some(failure) => {
            let mut reason = reason(store, task, failure);
            store.redactor.scrub(&mut reason);
            serde_json::to_writer(&mut *line, &reason)?;
        }
    }
    metrics(line, &end.metrics)?;
    line.write_all(b"}\n")
}

/// Leaves the line inside `Task Info`.
fn open(line: &mut Vec<u8>, class: &str, store: &Store, task: &TaskInfo) -> io::Result<()> {
    let TaskInfo { id, stage, stage_attempt, index, attempt, partition, executor, locality, speculative, launched } =
        task;
    let (executor_id, launched) = (executor_name(*executor), launched.millis());
    write!(line, r#"{{"Event":"{class}","Stage ID":{stage},"Stage Attempt ID":{stage_attempt},"Task Info":{{"#)?;
    write!(line, r#""Task ID":{id},"Index":{index},"Attempt":{attempt},"Partition ID":{partition},"#)?;
    write!(line, r#""Launch Time":{launched},"Executor ID":"{executor_id}","Host":"#)?;
    serde_json::to_writer(&mut *line, store.host_of(*executor))?;
    write!(line, r#","Locality":"{locality}","Speculative":{speculative},"Getting Result Time":0,"#)
}

fn reason(store: &Store, task: &TaskInfo, failure: &TaskFailure) -> Value {
    match failure {
        TaskFailure::Error { class, message } => json!({
            "Reason": "ExceptionFailure", "Class Name": class, "Description": message, "Stack Trace": [],
            "Full Stack Trace": failure.to_string(), "Accumulator Updates": [],
        }),
        TaskFailure::FetchFailed { shuffle, executor, message } => json!({
            "Reason": "FetchFailed", "Shuffle ID": shuffle.0, "Map ID": -1, "Map Index": -1,
            "Reduce ID": task.partition,
            "Block Manager Address": store.executors.get(executor).map(|it| block_manager(it)), "Message": message,
        }),
        TaskFailure::ExecutorLost { reason, caused_by_application } => json!({
            "Reason": "ExecutorLostFailure", "Executor ID": executor_name(task.executor),
            "Exit Caused By App": caused_by_application, "Loss Reason": reason,
        }),
        TaskFailure::Killed { reason } => {
            json!({"Reason": "TaskKilled", "Kill Reason": reason, "Accumulator Updates": []})
        }
    }
}

fn metrics(line: &mut Vec<u8>, metrics: &TaskMetrics) -> io::Result<()> {
    // Each number with all the text before it.
    let fields = [
        (r#","Task Metrics":{"Executor Deserialize Time":"#, metrics.deserialize_nanos / NANOS_PER_MILLI),
        (r#","Executor Run Time":"#, metrics.run_nanos / NANOS_PER_MILLI),
        (r#","Executor CPU Time":"#, metrics.cpu_nanos),
        (r#","Peak Execution Memory":"#, metrics.peak_memory),
        (r#","Result Size":"#, metrics.result_bytes),
        (r#","JVM GC Time":0,"Result Serialization Time":0,"Memory Bytes Spilled":"#, metrics.memory_spilled),
        (r#","Disk Bytes Spilled":"#, metrics.disk_spilled),
        (r#","Shuffle Read Metrics":{"Remote Blocks Fetched":"#, metrics.shuffle_remote_blocks),
        (r#","Local Blocks Fetched":"#, metrics.shuffle_local_blocks),
        (r#","Fetch Wait Time":"#, metrics.fetch_wait_nanos / NANOS_PER_MILLI),
        (r#","Remote Bytes Read":"#, metrics.shuffle_remote_bytes),
        (r#","Local Bytes Read":"#, metrics.shuffle_local_bytes),
        (r#","Total Records Read":"#, metrics.shuffle_read_records),
        (r#"},"Shuffle Write Metrics":{"Shuffle Bytes Written":"#, metrics.shuffle_write_bytes),
        (r#","Shuffle Write Time":"#, metrics.shuffle_write_nanos),
        (r#","Shuffle Records Written":"#, metrics.shuffle_write_records),
        (r#"},"Input Metrics":{"Bytes Read":"#, metrics.input_bytes),
        (r#","Records Read":"#, metrics.input_records),
        (r#"},"Output Metrics":{"Bytes Written":"#, metrics.output_bytes),
        (r#","Records Written":"#, metrics.output_records),
    ];
    for (text, number) in fields {
        line.write_all(text.as_bytes())?;
        serde_json::to_writer(&mut *line, &number)?;
    }
    line.write_all(b"}}")
}
