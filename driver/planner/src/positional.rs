//! Keeps `rand`, `spark_partition_id` and their like where they were written. Their values depend on the task and on
//! the rows before, so nothing that drops or moves rows may come to run ahead of them.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, Sort, ident};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use ferro_engine::logical::PARTITION_ID;
use ferro_functions::for_task;

fn is_positional(expr: &Expr) -> bool {
    let test = |node: &Expr| match node {
        Expr::ScalarFunction(call) => Ok(call.name() == PARTITION_ID || for_task(&call.func, 0).is_some()),
        _ => Ok(false),
    };
    expr.exists(test).unwrap_or_default()
}

/// A rule that pushes filters or limits down, but not past such a function.
#[derive(Debug)]
pub(crate) struct StopAtPositional(pub Arc<dyn OptimizerRule + Send + Sync>);

impl OptimizerRule for StopAtPositional {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.0.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        if rests_on_positional(&plan) { Ok(Transformed::no(plan)) } else { self.0.rewrite(plan, config) }
    }
}

/// The rules merge a run of filters or limits, and push it on in one step.
fn rests_on_positional(plan: &LogicalPlan) -> bool {
    let input = match plan {
        LogicalPlan::Filter(filter) => filter.input.as_ref(),
        LogicalPlan::Limit(limit) => limit.input.as_ref(),
        _ => return false,
    };
    match input {
        LogicalPlan::Projection(projection) => projection.expr.iter().any(is_positional),
        LogicalPlan::Filter(filter) if is_positional(&filter.predicate) => true,
        _ => rests_on_positional(input),
    }
}

/// A sort evaluates its keys more than once, and after rows have moved, so such keys become columns first.
pub(crate) fn project_sort_keys(plan: LogicalPlan) -> Result<LogicalPlan> {
    let project = |node| match node {
        LogicalPlan::Sort(Sort { expr: order, input, fetch }) if order.iter().any(|key| is_positional(&key.expr)) => {
            let columns: Vec<Expr> = input.schema().columns().into_iter().map(Expr::Column).collect();
            let name = |index| format!("sort key {index}");
            let keys = order.iter().enumerate().map(|(index, key)| key.expr.clone().alias(name(index)));
            let keyed = LogicalPlanBuilder::new_from_arc(input).project(columns.iter().cloned().chain(keys))?;
            let expr = order.iter().enumerate().map(|(index, key)| key.with_expr(ident(name(index)))).collect();
            let sorted = LogicalPlan::Sort(Sort { expr, input: Arc::new(keyed.build()?), fetch });
            LogicalPlanBuilder::new(sorted).project(columns)?.build().map(Transformed::yes)
        }
        other => Ok(Transformed::no(other)),
    };
    plan.transform_up_with_subqueries(project).data()
}
