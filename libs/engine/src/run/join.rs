//! Runs a join on DataFusion's operators.

use std::sync::Arc;

use arrow::compute::SortOptions;
use arrow::datatypes::SchemaRef;
use datafusion::common::{JoinSide, NullEquality, internal_datafusion_err, internal_err};
use datafusion::error::Result;

use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::joins::utils::{ColumnIndex, JoinFilter};
use datafusion::physical_plan::joins::{
    HashJoinExec, HashJoinExecBuilder, NestedLoopJoinExec, PartitionMode, SortMergeJoinExec,
};

use super::{Batches, Task, as_plan, execute, map, sort, streams};
use crate::batch::detach;
use crate::plan::{Blocks, Direction, Expressions, Join, Meeting, Operator, Residual, SortOrder, Split};

type Plan = Arc<dyn ExecutionPlan>;

const MERGE_DIRECTION: Direction = Direction { descending: false, nulls_first: true };

pub(super) fn open(
    join: &Join,
    [build, probe]: [&Operator; 2],
    schema: SchemaRef,
    split: &Split,
    task: &Task,
) -> Result<Batches> {
    let (build_split, probe_split) = match (join.meeting, split) {
        (Meeting::Broadcast, _) => (&Split::Blocks(Blocks::ALL), split),
        (_, Split::Pair(pair)) => (&pair[0], &pair[1]),
        _ => return internal_err!("a shuffled join needs a split for each side"),
    };
    if join.meeting == Meeting::Merged {
        let sorted = |side: &Operator, split, keys: &Expressions| {
            let order = SortOrder { keys: keys.clone(), directions: vec![MERGE_DIRECTION; keys.len()] };
            streams::as_plan(side.schema.0.clone(), sort::open(&order, super::open(side, split, task)?, task)?)
        };
        let (build, probe) =
            (sorted(build, build_split, &join.build_keys)?, sorted(probe, probe_split, &join.probe_keys)?);
        return execute(&merge_join(join, build, probe, task)?, schema, task);
    }
    let held = map(super::open(build, build_split, task)?, |batch| detach(&batch));
    let (build, probe) = (streams::as_plan(build.schema.0.clone(), held)?, as_plan(probe, probe_split, task)?);
    if join.build_keys.is_empty() {
        let (filter, output) = (residual(join, task)?, Some(join.output.clone()));
        return execute(&NestedLoopJoinExec::try_new(build, probe, filter, &join.join_type, output)?, schema, task);
    }
    let own = hash_join(join, build, probe.clone(), task)?;
    if join.meeting == Meeting::TaskByTask {
        return execute(&own, schema, task);
    }
    // A copy with another probe side keeps the original's table, which is built by whichever task gets there first.
    let first = join.first.get_or_init(|| own);
    execute(&first.builder().with_new_children(vec![first.left().clone(), probe])?.build()?, schema, task)
}

fn hash_join(join: &Join, build: Plan, probe: Plan, task: &Task) -> Result<HashJoinExec> {
    let keys = join.build_keys.bind(task.partition)?.into_iter().zip(join.probe_keys.bind(task.partition)?);
    HashJoinExecBuilder::new(build, probe, keys.collect(), join.join_type)
        .with_partition_mode(PartitionMode::CollectLeft)
        .with_filter(residual(join, task)?)
        .with_projection(Some(join.output.clone()))
        .with_null_equality(null_equality(join))
        .with_null_aware(join.not_in_keys.is_some())
        .with_null_aware_value_keys(join.not_in_keys.unwrap_or(0))
        .build()
}

fn merge_join(join: &Join, build: Plan, probe: Plan, task: &Task) -> Result<SortMergeJoinExec> {
    let (build_keys, probe_keys) = (join.build_keys.bind(task.partition)?, join.probe_keys.bind(task.partition)?);

    let directions = vec![SortOptions::new(MERGE_DIRECTION.descending, MERGE_DIRECTION.nulls_first); build_keys.len()];
    let (keys, filter) = (build_keys.into_iter().zip(probe_keys).collect(), residual(join, task)?);
    SortMergeJoinExec::try_new(build, probe, keys, filter, join.join_type, directions, null_equality(join))?
        .with_projection(Some(join.output.clone()))
}

fn null_equality(join: &Join) -> NullEquality {
    if join.nulls_match { NullEquality::NullEqualsNull } else { NullEquality::NullEqualsNothing }
}

fn residual(join: &Join, task: &Task) -> Result<Option<JoinFilter>> {
    let Some(Residual { predicate, build_columns, probe_columns }) = &join.residual else { return Ok(None) };
    let build = build_columns.iter().map(|&index| ColumnIndex { index, side: JoinSide::Left });
    let probe = probe_columns.iter().map(|&index| ColumnIndex { index, side: JoinSide::Right });
    let expr = predicate.bind(task.partition)?.pop().ok_or_else(|| internal_datafusion_err!("an empty residual"))?;
    Ok(Some(JoinFilter::new(expr, build.chain(probe).collect(), predicate.input().clone())))
}
