//! Builds DataFusion's plan nodes. Its own builder would look up and coerce what is already settled.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::datatypes::FieldRef;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, NullEquality, TableReference};
use datafusion::logical_expr::{
    Aggregate, EmptyRelation, Expr, ExprSchemable, Join, JoinConstraint, JoinType, Limit, LogicalPlan, Projection,
    Subquery, SubqueryAlias, lit,
};
use ferro_functions::{Result, SparkError};
use recursive::recursive;

use super::python::forbid_mixed_aggregates;
use super::scope::Field;

const MAX_RUN: usize = 16;

/// A field of a node's output, and what it holds.
pub type Output = (Field, Expr);

pub fn no_columns(one_row: bool) -> LogicalPlan {
    LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: one_row, schema: Arc::new(DFSchema::empty()) })
}

pub fn limit(input: LogicalPlan, skip: i64, fetch: Option<i64>) -> LogicalPlan {
    let [skip, fetch] = [(skip > 0).then_some(skip), fetch].map(|count| count.map(|count| Box::new(lit(count))));
    LogicalPlan::Limit(Limit { skip, fetch, input: Arc::new(input) })
}

pub fn filter(input: LogicalPlan, condition: Option<Expr>) -> Result<LogicalPlan> {
    let Some(condition) = condition else { return Ok(input) };
    Ok(LogicalPlan::Filter(datafusion::logical_expr::Filter::try_new(condition, Arc::new(input))?))
}

pub fn join(left: LogicalPlan, right: LogicalPlan, kind: JoinType, condition: Option<Expr>) -> Result<LogicalPlan> {
    let condition = condition.or_else(|| (kind != JoinType::Inner).then(|| lit(true)));
    let (left, right, nulls) = (Arc::new(left), Arc::new(right), NullEquality::NullEqualsNothing);
    Ok(LogicalPlan::Join(Join::try_new(left, right, Vec::new(), condition, kind, JoinConstraint::On, nulls, false)?))
}

pub fn aggregate(input: Arc<LogicalPlan>, keys: Vec<Expr>, calls: &[Output]) -> Result<LogicalPlan> {
    forbid_mixed_aggregates(calls.iter().map(|(_, call)| call))?;
    let calls = calls.iter().map(|(field, call)| call.clone().alias(field.name())).collect();
    Ok(LogicalPlan::Aggregate(Aggregate::try_new(input, keys, calls)?))
}

/// Every field of `plan`, as it is.
pub fn passed_through(plan: &LogicalPlan) -> Vec<Output> {
    let output = |field: &FieldRef| {
        let field = Field::from(field.name().as_str());
        (field.clone(), field.expr())
    };
    plan.schema().fields().iter().map(output).collect()
}

/// `plan` with these fields after its own.
pub fn extend(plan: LogicalPlan, added: impl IntoIterator<Item = Output>) -> Result<LogicalPlan> {
    let outputs = passed_through(&plan).into_iter().chain(added).collect();
    project(plan, outputs)
}

fn is_passed_through((field, value): &Output) -> bool {
    value.try_as_col().is_some_and(|column| column.name == field.name())
}

/// A plan whose fields are `outputs`, which must be distinct.
pub fn project(input: LogicalPlan, outputs: Vec<Output>) -> Result<LogicalPlan> {
    let schema = input.schema().clone();
    let names = schema.fields().iter().map(|field| field.name().as_str());
    if outputs.iter().all(is_passed_through) && names.clone().eq(outputs.iter().map(|(field, _)| field.name())) {
        return Ok(input);
    }
    // DataFusion finds a field by scanning the schema, which is too slow to do for each of a thousand.
    let positions: HashMap<&str, usize> = names.zip(0..).collect();
    let (mut below, input) = match input {
        LogicalPlan::Projection(below) if can_merge(&below, &outputs, &positions)? => (below.expr, below.input),
        other => (Vec::new(), Arc::new(other)),
    };
    let (mut fields, mut exprs) = (Vec::new(), Vec::new());
    for output in outputs {
        let position = positions.get(output.0.name()).filter(|_| is_passed_through(&output));
        let (field, value) = output;
        if let Some(&position) = position {
            fields.push((None, schema.fields()[position].clone()));
            exprs.push(below.get_mut(position).map_or(value, std::mem::take));
        } else {
            let value = value.alias(field.name());
            fields.push(value.to_field(schema.as_ref())?);
            exprs.push(value);
        }
    }
    let schema = Arc::new(DFSchema::new_with_metadata(fields, HashMap::<String, String>::new())?);
    Ok(LogicalPlan::Projection(Projection::try_new_with_schema(exprs, input, schema)?))
}

/// Ends a long run of projections with a node that the optimizer does not merge them across. It would nest them into one
/// expression, at a cost that grows with the cube of the run's length.
pub fn break_long_run(plan: LogicalPlan, name: impl FnOnce() -> Field) -> Result<LogicalPlan> {
    let run = std::iter::successors(Some(&plan), |node| match node {
        LogicalPlan::Projection(projection) => Some(&projection.input),
        _ => None,
    });
    if run.count() <= MAX_RUN {
        return Ok(plan);
    }
    let fence = SubqueryAlias::try_new(Arc::new(plan), TableReference::bare(name().name()))?;
    let columns = fence.schema.columns().into_iter().map(unqualified).collect();
    Ok(LogicalPlan::Projection(Projection::try_new(columns, Arc::new(LogicalPlan::SubqueryAlias(fence)))?))
}

fn unqualified(column: Column) -> Expr {
    let name = column.relation.is_some().then(|| column.name.clone());
    name.into_iter().fold(Expr::Column(column), Expr::alias)
}

/// Whether `outputs` keep all that `below` computes and build on none of it, as a run of `withColumn`s often does.
fn can_merge(below: &Projection, outputs: &[Output], positions: &HashMap<&str, usize>) -> Result<bool> {
    let is_computed = |expr: &Expr| expr.try_as_col().is_none();
    let computes =
        |field: &Field| positions.get(field.name()).is_some_and(|position| is_computed(&below.expr[*position]));
    let mut kept = 0;
    for output in outputs {
        if is_passed_through(output) {
            kept += usize::from(computes(&output.0));
        } else if fields_read(&output.1)?.iter().any(computes) {
            return Ok(false);
        }
    }
    Ok(kept == below.expr.iter().filter(|expr| is_computed(expr)).count())
}

pub fn as_subquery(expr: &Expr) -> Option<&Subquery> {
    match expr {
        Expr::ScalarSubquery(subquery) => Some(subquery),
        Expr::Exists(exists) => Some(&exists.subquery),
        Expr::InSubquery(membership) => Some(&membership.subquery),
        _ => None,
    }
}

pub fn has_subquery(expr: &Expr) -> bool {
    expr.exists(|node| Ok(as_subquery(node).is_some())).unwrap_or(false)
}

/// Whether `expr` has a subquery that must become a join. An uncorrelated scalar one just runs first.
pub fn needs_join(expr: &Expr) -> bool {
    let is_constant = |node: &Expr| matches!(node, Expr::ScalarSubquery(inner) if inner.outer_ref_columns.is_empty());
    expr.exists(|node| Ok(as_subquery(node).is_some() && !is_constant(node))).unwrap_or(false)
}

/// The fields of its input that `expr` reads, from inside its subqueries too.
pub fn fields_read(expr: &Expr) -> Result<Vec<Field>> {
    let mut fields = Vec::new();
    expr.apply(|node| {
        fields.extend(Field::of(node));
        for outer in as_subquery(node).into_iter().flat_map(|subquery| &subquery.outer_ref_columns) {
            if let Expr::OuterReferenceColumn(_, column) = outer {
                fields.push(column.name.as_str().into());
            }
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(fields)
}

/// Brings fields that a projection dropped back up to the top of `plan`. `calls` are all that the nearest aggregation
/// must compute, of which the last may be new to it.
#[recursive]
pub fn expose(plan: LogicalPlan, mut wanted: HashSet<Field>, calls: &[Output]) -> Result<LogicalPlan> {
    wanted.retain(|field| !plan.schema().has_column_with_unqualified_name(field.name()));
    if wanted.is_empty() {
        return Ok(plan);
    }
    match plan {
        LogicalPlan::Aggregate(aggregation) => aggregate(aggregation.input, aggregation.group_expr, calls),
        LogicalPlan::Projection(Projection { mut expr, input, .. }) => {
            let input = expose(Arc::unwrap_or_clone(input), wanted.clone(), calls)?;
            let is_wanted = |column: &Column| wanted.contains(&Field::from(column.name.as_str()));
            expr.extend(input.schema().columns().into_iter().filter(is_wanted).map(unqualified));
            Ok(LogicalPlan::Projection(Projection::try_new(expr, Arc::new(input))?))
        }
        other if other.inputs().len() == 1 => {
            let changed = other.map_children(|input| Ok(Transformed::yes(expose(input, wanted.clone(), calls)?)))?;
            Ok(changed.data.recompute_schema()?)
        }
        _ => Err(SparkError::internal("a column in scope is missing from the plan")),
    }
}
