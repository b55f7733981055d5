//! Between the scheduler's types and the protocol's.

use ferro_engine::plan;
use ferro_functions::SparkError;
use ferro_protocol::task_report::Outcome;
use ferro_protocol::{DefineStage, FetchFailure, MapOutput, ShuffleInput, TaskFailure};
use ferro_scheduler::{BlockSize, ExecutorId, MapLocation, ShuffleId, StageAttempt, TaskOutcome};
use itertools::{Itertools, izip};

use super::roster::Roster;
use super::{Payload, TaskResult};

pub(super) fn define(stage: &StageAttempt<Payload>, roster: &Roster, cpus: u32) -> DefineStage {
    let input = |(shuffle, maps): &(ShuffleId, Vec<MapLocation>)| {
        let (executors, tasks) = maps.iter().map(|map| (map.executor.0, map.task.0)).unzip();
        ShuffleInput { shuffle: shuffle.0, executors, tasks }
    };
    let context = &stage.payload.context;
    let holders = stage.inputs.iter().flat_map(|(_, maps)| maps).map(|map| map.executor).unique();
    DefineStage {
        stage: stage.id,
        plan: stage.payload.plan.clone(),
        shuffle: stage.payload.shuffle.map(|shuffle| shuffle.0),
        inputs: stage.inputs.iter().map(input).collect(),
        addresses: holders.filter_map(|holder| Some((holder.0, roster.address(holder)?.to_owned()))).collect(),
        max_result_bytes: context.max_result_bytes,
        number: stage.stage.0,
        scope: context.scope.clone(),
        properties: context.properties.clone(),
        cpus,
        storage: plan::encode(&context.storage).unwrap_or_default(),
    }
}

pub(super) fn outcome(outcome: Option<Outcome>) -> TaskOutcome<TaskResult> {
    match outcome {
        Some(Outcome::Rows(rows)) => TaskOutcome::Result(Ok(rows.batches)),
        Some(Outcome::MapOutput(MapOutput { partitions, rows, bytes })) => {
            let block = |(partition, rows, bytes)| BlockSize { partition, rows, bytes };
            TaskOutcome::MapOutput { blocks: izip!(partitions, rows, bytes).map(block).collect() }
        }
        Some(Outcome::FetchFailure(FetchFailure { shuffle, executor, message })) => {
            TaskOutcome::FetchFailed { shuffle: ShuffleId(shuffle), executor: ExecutorId(executor), message }
        }
        Some(Outcome::Failure(TaskFailure { error, retry })) => {
            TaskOutcome::Failed { error: Err(plan::decode(&error).unwrap_or_else(SparkError::from)), retry }
        }
        Some(Outcome::Killed(_)) => TaskOutcome::Killed,

        None => TaskOutcome::Failed { error: Err(SparkError::internal("a task's report is empty")), retry: true },
    }
}
