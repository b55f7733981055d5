//! Runs a join on DataFusion's operators.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::common::{JoinSide, NullEquality, internal_datafusion_err, internal_err};
use datafusion::error::Result;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::joins::utils::{ColumnIndex, JoinFilter};
use datafusion::physical_plan::joins::{HashJoinExec, HashJoinExecBuilder, NestedLoopJoinExec, PartitionMode};

use super::{Batches, Task, as_plan, execute};
use crate::plan::{Blocks, Join, Operator, Residual, Split};

pub(super) fn open(
    join: &Join,
    [build, probe]: [&Operator; 2],
    schema: SchemaRef,
    split: &Split,
    task: &Task,
) -> Result<Batches> {
    let (build_split, probe_split) = match (join.broadcast, split) {
        (true, _) => (&Split::Blocks(Blocks::ALL), split),
        (false, Split::Pair(pair)) => (&pair[0], &pair[1]),
        (false, _) => return internal_err!("a shuffled join needs a split for each side"),
    };
    let (build, probe) = (as_plan(build, build_split, task)?, as_plan(probe, probe_split, task)?);
    if join.build_keys.is_empty() {
        let (filter, output) = (residual(join, task)?, Some(join.output.clone()));
        return execute(&NestedLoopJoinExec::try_new(build, probe, filter, &join.join_type, output)?, schema, task);
    }
    let own = hash_join(join, build, probe.clone(), task)?;
    if !join.broadcast {
        return execute(&own, schema, task);
    }
    // A copy with another probe side keeps the original's table, which is built by whichever task gets there first.
    let first = join.first.get_or_init(|| own);
    execute(&first.builder().with_new_children(vec![first.left().clone(), probe])?.build()?, schema, task)
}

fn hash_join(
    join: &Join,
    build: Arc<dyn ExecutionPlan>,
    probe: Arc<dyn ExecutionPlan>,
    task: &Task,
) -> Result<HashJoinExec> {
    let keys = join.build_keys.bind(task.partition)?.into_iter().zip(join.probe_keys.bind(task.partition)?);
    let nulls = if join.nulls_match { NullEquality::NullEqualsNull } else { NullEquality::NullEqualsNothing };
    HashJoinExecBuilder::new(build, probe, keys.collect(), join.join_type)
        .with_partition_mode(PartitionMode::CollectLeft)
        .with_filter(residual(join, task)?)
        .with_projection(Some(join.output.clone()))
        .with_null_equality(nulls)
        .with_null_aware(join.not_in_keys.is_some())
        .with_null_aware_value_keys(join.not_in_keys.unwrap_or(0))
        .build()
}

fn residual(join: &Join, task: &Task) -> Result<Option<JoinFilter>> {
    let Some(Residual { predicate, build_columns, probe_columns }) = &join.residual else { return Ok(None) };
    let build = build_columns.iter().map(|&index| ColumnIndex { index, side: JoinSide::Left });
    let probe = probe_columns.iter().map(|&index| ColumnIndex { index, side: JoinSide::Right });
    let expr = predicate.bind(task.partition)?.pop().ok_or_else(|| internal_datafusion_err!("an empty residual"))?;
    Ok(Some(JoinFilter::new(expr, build.chain(probe).collect(), predicate.input().clone())))
}
