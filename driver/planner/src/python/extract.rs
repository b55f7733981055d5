//! Moves calls of Python functions out of expressions, into nodes of their own beneath them.
//!
//! As in Spark, a call is then evaluated for every row that reaches its node, even in a branch of `CASE` that the row
//! does not take.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::Field;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, DFSchemaRef, JoinType};
use datafusion::error::Result;
use datafusion::logical_expr::utils::{conjunction, split_conjunction, split_conjunction_owned};
use datafusion::logical_expr::{Aggregate, Expr, ExprSchemable, Filter, Join, LogicalPlan, Projection};
use datafusion::optimizer::extract_equijoin_predicate::ExtractEquijoinPredicate;
use datafusion::optimizer::{OptimizerContext, OptimizerRule};
use ferro_functions::python::{Operation, PythonCall, PythonNode};
use ferro_functions::{SparkError, SparkType, group_key};
use itertools::Itertools;

use super::window::from_window;

/// Runs before the optimizer, which could take a condition that reads no column for a constant, and move it.
pub(crate) fn pin_filters(plan: LogicalPlan) -> Result<LogicalPlan> {
    let is_loose = |condition: &Expr| PythonCall::occurs_in(condition) && !condition.any_column_refs();
    let pin = |node| match node {
        LogicalPlan::Filter(filter) if split_conjunction(&filter.predicate).into_iter().any(is_loose) => {
            from_filter(Arc::unwrap_or_clone(filter.input), filter.predicate).map(Transformed::yes)
        }
        other => Ok(Transformed::no(other)),
    };
    plan.transform_up_with_subqueries(pin).data()
}

/// Runs after the optimizer, which by then has dropped the calls that nothing reads and moved limits beneath the rest.
pub(crate) fn extract_calls(plan: LogicalPlan) -> Result<LogicalPlan> {
    plan.transform_up_with_subqueries(|node| {
        from_window(node)?.transform_data(from_node)?.transform_data(from_aggregate)
    })
    .data()
}

pub(super) fn from_node(node: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let stop_at_call = |expr: &Expr| {
        Ok(if PythonCall::occurs_in(expr) { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
    };
    if node.apply_expressions(stop_at_call)? != TreeNodeRecursion::Stop {
        return Ok(Transformed::no(node));
    }
    let schema = node.schema().clone();
    let extracted = match node {
        LogicalPlan::Filter(filter) => from_filter(Arc::unwrap_or_clone(filter.input), filter.predicate)?,
        LogicalPlan::Join(join) => from_join(join)?,
        // It passes on its input's columns, and so the results too.
        window @ LogicalPlan::Window(_) => from_inputs(window)?.recompute_schema()?,
        other if other.inputs().len() == 1 => from_inputs(other)?,
        _ => return Err(SparkError::unsupported("a Python function in this place").into()),
    };
    restore(extracted, &schema).map(Transformed::yes)
}

/// Evaluates each call on the input that has all its arguments. Calls that need two inputs stay.
fn from_inputs(node: LogicalPlan) -> Result<LogicalPlan> {
    let (mut results, exprs, is_join) = (Results::default(), node.expressions(), node.inputs().len() > 1);
    let node = node.map_children(|input| results.compute(input, &exprs, is_join).map(Transformed::yes))?.data;
    node.map_expressions(|expr| results.substitute(expr).map(Transformed::yes)).data()
}

/// Python sees only the rows that pass the other conditions, and each condition with a call those that pass the last.
fn from_filter(mut plan: LogicalPlan, predicate: Expr) -> Result<LogicalPlan> {
    let (schema, mut results) = (plan.schema().clone(), Results::default());
    let (with_calls, plain): (Vec<_>, Vec<_>) =
        split_conjunction_owned(predicate).into_iter().partition(PythonCall::occurs_in);
    for condition in conjunction(plain).into_iter().chain(with_calls) {
        plan = results.compute(plan, std::slice::from_ref(&condition), false)?;
        plan = LogicalPlan::Filter(Filter::try_new(results.substitute(condition)?, Arc::new(plan))?);
    }
    restore(plan, &schema)
}

/// A call on one side's columns may be a key of the join. One on both sides' filters the joined rows.
fn from_join(join: Join) -> Result<LogicalPlan> {
    let kind = join.join_type;
    let mut plan = from_inputs(LogicalPlan::Join(join))?.recompute_schema()?;
    let mut late = Vec::new();
    if let LogicalPlan::Join(join) = &mut plan {
        let (with_calls, plain): (_, Vec<_>) =
            join.filter.take().into_iter().flat_map(split_conjunction_owned).partition(PythonCall::occurs_in);
        (late, join.filter) = (with_calls, conjunction(plain));
    }
    let plan = ExtractEquijoinPredicate::new().rewrite(plan, &OptimizerContext::new())?.data;
    match conjunction(late) {
        None => Ok(plan),
        Some(condition) if kind == JoinType::Inner => from_filter(plan, condition),
        Some(_) => {
            let message = format!(
                "The condition of a {kind} join cannot call a Python function that is nondeterministic or reads both \
                 sides. An inner join's can."
            );
            Err(SparkError::analysis("UNSUPPORTED_FEATURE.PYTHON_UDF_IN_ON_CLAUSE", message).into())
        }
    }
}

/// The resolver allows no other aggregates beside Python's.
fn from_aggregate(node: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let LogicalPlan::Aggregate(Aggregate { input, group_expr, aggr_expr, schema, .. }) = &node else {
        return Ok(Transformed::no(node));
    };
    let calls = aggr_expr.iter().map(PythonCall::aggregate).collect::<Option<Vec<_>>>();
    let Some(calls) = calls.filter(|calls| !calls.is_empty()) else { return Ok(Transformed::no(node)) };
    let typed = |key: &Expr| Ok((key.clone(), SparkType::from_arrow(&key.get_type(input.schema())?)?));
    let key = group_key(group_expr.iter().map(typed).collect::<Result<Vec<_>>>()?)?;
    let (operation, leading) = (Operation::Aggregate { keys: group_expr.len() }, [&[key], &group_expr[..]].concat());
    Ok(Transformed::yes(PythonNode::new(input.clone(), operation, leading, calls, schema.clone()).into_plan()))
}

/// Drops the results that a node has passed on with its input's columns.
fn restore(plan: LogicalPlan, schema: &DFSchemaRef) -> Result<LogicalPlan> {
    if plan.schema().fields().len() == schema.fields().len() {
        return Ok(plan);
    }
    Ok(LogicalPlan::Projection(Projection::new_from_schema(Arc::new(plan), schema.clone())))
}

/// The calls that have been evaluated for one node, and the columns that hold their results.
#[derive(Default)]
struct Results(HashMap<Expr, Column>);

impl Results {
    fn substitute(&self, expr: Expr) -> Result<Expr> {
        expr.transform_up(|node| match PythonCall::scalar(&node).and_then(|_| self.0.get(&node)) {
            Some(column) => Ok(Transformed::yes(Expr::Column(column.clone()))),
            None => Ok(Transformed::no(node)),
        })
        .data()
    }

    /// Appends to `plan` the results of the calls in `exprs` that it has the arguments for, innermost first.
    fn compute(&mut self, mut plan: LogicalPlan, exprs: &[Expr], only_deterministic: bool) -> Result<LogicalPlan> {
        loop {
            let mut ready = Vec::new();
            for expr in exprs {
                self.substitute(expr.clone())?.apply(|node| {
                    if let Some((call, args)) = PythonCall::scalar(node)
                        && (call.function.deterministic || !only_deterministic)
                        && !args.iter().any(PythonCall::occurs_in)
                        && node.column_refs().into_iter().all(|column| plan.schema().has_column(column))
                    {
                        ready.push((call.function.eval_type.iterates, node.clone()));
                    }
                    Ok(TreeNodeRecursion::Continue)
                })?;
            }
            // A function of iterators sets its own pace, so it has a worker to itself. The others share one.
            let calls = match ready.iter().find(|(iterates, _)| *iterates) {
                Some((_, alone)) => vec![alone.clone()],
                None if ready.is_empty() => return Ok(plan),
                None => ready.into_iter().map(|(_, call)| call).unique().collect(),
            };
            plan = self.append(plan, &calls)?;
        }
    }

    fn append(&mut self, plan: LogicalPlan, calls: &[Expr]) -> Result<LogicalPlan> {
        let mut fields = Vec::new();
        for call in calls {
            // The count tells apart the results for a join's sides, and the width those of a node beneath.
            let name = format!("python#{}#{}", self.0.len(), plan.schema().fields().len());
            fields.push(Field::new(&name, call.get_type(plan.schema())?, true));
            self.0.insert(call.clone(), Column::new_unqualified(name));
        }
        let schema = plan.schema().join(&DFSchema::from_unqualified_fields(fields.into(), HashMap::new())?)?;
        let calls = calls.iter().filter_map(PythonCall::scalar);
        Ok(PythonNode::new(Arc::new(plan), Operation::Scalar, Vec::new(), calls, Arc::new(schema)).into_plan())
    }
}
