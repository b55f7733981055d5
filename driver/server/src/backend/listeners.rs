//! Tells the listener bus what the scheduler does.

use std::sync::Arc;

use ferro_protocol::TaskMetrics;
use ferro_scheduler::{EndReason, Exclusion, JobId, JobOutcome, StageInfo};
use ferro_status::{Event, JobInfo, TaskEnd, TaskFailure, TaskInfo};

use super::{JobContext, Payload, TaskResult};

pub(super) fn job_started(id: JobId, context: &JobContext, stages: Vec<StageInfo<Payload>>) -> Event {
    let describe = |StageInfo { id, parents, tasks, payload, shuffle, skipped }: StageInfo<Payload>| {
        let (name, barrier, operators) = (payload.name.clone(), payload.barrier, payload.operators.clone());
        (Arc::new(ferro_status::StageInfo { id, name, tasks, parents, writes: shuffle, barrier, operators }), skipped)
    };
    Event::JobStarted(Arc::new(JobInfo {
        id,
        name: context.name.clone(),
        description: context.description.clone(),
        group: context.options.group.clone(),
        tags: context.options.tags.clone(),
        pool: context.options.pool.clone(),
        query: context.query,
        stages: stages.into_iter().map(describe).collect(),
    }))
}

pub(super) fn job_ended(job: JobId, outcome: &JobOutcome<TaskResult>) -> Event {
    let error = match outcome {
        JobOutcome::Succeeded | JobOutcome::MapStageDone { .. } => None,
        JobOutcome::Failed { message, error: Some(Err(error)) } => Some(format!("{message}: {error}")),
        JobOutcome::Failed { message, .. } | JobOutcome::Cancelled { reason: message } => Some(message.clone()),
    };
    Event::JobEnded { job, error }
}

pub(super) fn exclusion(target: Exclusion, excluded: bool) -> Event {
    match target {
        Exclusion::Executor(executor) => Event::ExecutorExcluded { executor, excluded },
        Exclusion::Node(node) => Event::NodeExcluded { node, excluded },
    }
}

pub(super) fn task_ended(task: TaskInfo, reason: EndReason<TaskResult>, measured: TaskMetrics) -> Event {
    let failure = match reason {
        EndReason::Success | EndReason::Failed { error: Ok(_) } => None,
        EndReason::Failed { error: Err(error) } => {
            Some(TaskFailure::Error { class: error.condition, message: error.message })
        }
        EndReason::FetchFailed { shuffle, executor, message } => {
            Some(TaskFailure::FetchFailed { shuffle, executor, message })
        }
        EndReason::Killed { reason } => Some(TaskFailure::Killed { reason: reason.into() }),

        EndReason::ExecutorLost { reason, caused_by_application } => {
            Some(TaskFailure::ExecutorLost { reason, caused_by_application })
        }
    };
    let metrics = ferro_status::TaskMetrics {
        deserialize_nanos: measured.deserialize_nanos,
        run_nanos: measured.run_nanos,
        cpu_nanos: measured.cpu_nanos,
        result_bytes: measured.result_bytes,
        peak_memory: measured.peak_memory,
        disk_spilled: measured.spilled_bytes,
        input_bytes: measured.input_bytes,
        input_records: measured.input_records,
        output_bytes: measured.output_bytes,
        output_records: measured.output_records,
        shuffle_local_bytes: measured.shuffle_local_bytes,
        shuffle_remote_bytes: measured.shuffle_remote_bytes,
        shuffle_local_blocks: measured.shuffle_local_blocks,
        shuffle_remote_blocks: measured.shuffle_remote_blocks,
        shuffle_read_records: measured.shuffle_read_records,
        fetch_wait_nanos: measured.fetch_wait_nanos,
        shuffle_write_bytes: measured.shuffle_write_bytes,
        shuffle_write_records: measured.shuffle_write_records,
        shuffle_write_nanos: measured.shuffle_write_nanos,
        ..Default::default()
    };
    let operators = measured.operator_rows.into_iter().zip(measured.operator_nanos).collect();
    Event::TaskEnded(TaskEnd { task, failure: failure.map(Arc::new), metrics, operators })
}
