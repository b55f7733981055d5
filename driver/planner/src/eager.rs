//! Aggregates early, where that leaves far fewer rows for a dearer step: the copying for grouping sets, or the grouping
//! by a joined table's strings.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Column, DFSchema, ExprSchema, JoinConstraint, JoinType, NullEquality};
use datafusion::error::Result;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Aggregate, Expr, Join, LogicalPlan, Projection, UserDefinedLogicalNodeCore, ident};
use ferro_engine::expand::Expand;
use ferro_engine::nodes::as_node;
use ferro_engine::plan::KeyFilter;
use ferro_engine::source::Table;
use itertools::Itertools;

use crate::estimate::Estimate;
use crate::join::Tree;

/// Below this many rows there is nothing to gain, and doubles stay added in Spark's order.
const FEWEST_ROWS: f64 = 100_000.0;
/// Rows are aggregated before a join if at least this many are expected in a group.
const FEWEST_ROWS_PER_GROUP: f64 = 2.0;
/// Aggregating by all the keys costs as much as one more set, and may save most of the others.
const FEWEST_SETS: usize = 3;
/// Inlining a projection repeats what it computes once.
const MOST_PROJECTIONS: usize = 2;

pub(crate) fn aggregate_early(plan: LogicalPlan) -> Result<LogicalPlan> {
    let rewrite = |node: LogicalPlan| {
        let LogicalPlan::Aggregate(aggregate) = &node else { return Ok(Transformed::no(node)) };
        let Some(aggregate) = &past_projections(aggregate.clone())? else { return Ok(Transformed::no(node)) };
        let early = match as_node::<Expand>(&aggregate.input) {
            Some(expand) => before_sets(aggregate, expand)?,
            None => before_joins(aggregate)?,
        };
        Ok(early.map_or(Transformed::no(node), Transformed::yes))
    };
    plan.transform_down_with_subqueries(rewrite).data()
}

/// The same aggregation, straight above an inner join or the copying for grouping sets, if it rests on one.
fn past_projections(mut aggregate: Aggregate) -> Result<Option<Aggregate>> {
    let is_base = |plan: &LogicalPlan| as_node::<Expand>(plan).is_some() || Tree::of(plan).is_some();
    let below = std::iter::successors(Some(aggregate.input.clone()), |plan| match &**plan {
        LogicalPlan::Projection(projection) if !projection.expr.iter().any(Expr::is_volatile) => {
            Some(projection.input.clone())
        }
        _ => None,
    });
    let below = below.take(MOST_PROJECTIONS + 1).collect_vec();
    let Some(depth) = below.iter().position(|plan| is_base(plan)) else { return Ok(None) };
    for plan in &below[..depth] {
        if let LogicalPlan::Projection(projection) = &**plan {
            aggregate.group_expr = inline(aggregate.group_expr, projection)?;
            aggregate.aggr_expr = inline(aggregate.aggr_expr, projection)?;
            aggregate.input = projection.input.clone();
        }
    }
    Ok(Some(aggregate).filter(|aggregate| !aggregate.group_expr.iter().any(Expr::is_volatile)))
}

/// An aggregation's calls, as those that run early and those that merge their results.
fn split(calls: &[Expr], input: &DFSchema) -> Option<(Vec<Expr>, Vec<Expr>)> {
    let split = |(index, call): (usize, &Expr)| {
        let Expr::AggregateFunction(call) = call.clone().unalias() else { return None };
        let name = format!("early {index} of {}", input.fields().first()?.name());
        let merge =
            AggregateFunction::new_udf(ferro_functions::merger(&call)?, vec![ident(&name)], false, None, vec![], None);
        let call = Expr::AggregateFunction(call);
        (!call.is_volatile()).then(|| (call.alias(name), Expr::AggregateFunction(merge)))
    };
    calls.iter().enumerate().map(split).collect()
}

fn columns_of<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Column> {
    exprs.into_iter().flat_map(|expr| expr.column_refs().into_iter().sorted()).unique().cloned().collect()
}

fn grouped(input: Arc<LogicalPlan>, keys: Vec<Column>, calls: Vec<Expr>) -> Result<Option<LogicalPlan>> {
    // Nested values are grouped by a key that the resolver derives from them, not as they are.
    let is_flat =
        |key: &Column| input.schema().field_from_column(key).is_ok_and(|field| !field.data_type().is_nested());
    if keys.is_empty() || !keys.iter().all(is_flat) {
        return Ok(None);
    }
    Ok(Some(LogicalPlan::Aggregate(Aggregate::try_new(input, keys.into_iter().map(Expr::Column).collect(), calls)?)))
}

fn merged(original: &Aggregate, input: LogicalPlan, keys: Vec<Expr>, calls: Vec<Expr>) -> Result<Option<LogicalPlan>> {
    let merged = Aggregate::try_new_with_schema(Arc::new(input), keys, calls, original.schema.clone())?;
    Ok(Some(LogicalPlan::Aggregate(merged)))
}

fn before_sets(aggregate: &Aggregate, expand: &Expand) -> Result<Option<LogicalPlan>> {
    let (input, copied) = (expand.input.schema(), expand.expressions());
    let applies = expand.lists.len() >= FEWEST_SETS
        && copied.iter().all(|value| value.try_as_col().is_some() || !value.any_column_refs())
        && columns_of(&aggregate.aggr_expr).iter().all(|column| input.has_column(column))
        && Estimate::of(&expand.input).rows >= FEWEST_ROWS;
    let Some((early, merges)) = split(&aggregate.aggr_expr, input).filter(|_| applies) else { return Ok(None) };
    let mut keys = columns_of(copied.iter().chain(&aggregate.group_expr));
    keys.retain(|key| input.has_column(key));
    let Some(finest) = grouped(expand.input.clone(), keys, early)? else { return Ok(None) };
    merged(aggregate, expand.over(finest)?, aggregate.group_expr.clone(), merges)
}

/// A joined table that gives nothing but grouping keys.
struct Lookup<'p> {
    table: &'p LogicalPlan,
    key: Column,
    /// The column that its key equals.
    partner: Column,
}

/// Rows are grouped by a lookup's key, and the groups are joined with it. A semi join first drops the rows that have
/// no partner, so that no argument is computed, and perhaps fails, for a row that the query does not have.
fn before_joins(aggregate: &Aggregate) -> Result<Option<LogicalPlan>> {
    let (keys, calls, input) = (&aggregate.group_expr, &aggregate.aggr_expr, &*aggregate.input);
    let Some(tree) = Tree::of(input) else { return Ok(None) };
    let Some((early, merges)) = split(calls, input.schema()) else { return Ok(None) };
    let (estimate, key_columns, arguments) = (Estimate::of(input), columns_of(keys), columns_of(calls));
    if estimate.rows < FEWEST_ROWS {
        return Ok(None);
    }
    let mut lookups =
        tree.tables.iter().filter_map(|table| lookup(table, &tree, &key_columns, &arguments)).collect_vec();
    lookups.retain(|lookup| Estimate::of(lookup.table).rows * FEWEST_ROWS_PER_GROUP <= estimate.rows);
    let is_late = |column: &Column| lookups.iter().any(|lookup| lookup.table.schema().has_column(column));
    let own_keys = key_columns.iter().filter(|column| !is_late(column));
    let found = |lookup: &Lookup| estimate.distinct(&lookup.partner).min(Estimate::of(lookup.table).rows);
    let groups: f64 = own_keys.clone().map(|key| estimate.distinct(key)).chain(lookups.iter().map(found)).product();
    if lookups.is_empty()
        || lookups.iter().any(|lookup| is_late(&lookup.partner))
        || groups * FEWEST_ROWS_PER_GROUP > estimate.rows
    {
        return Ok(None);
    }

    let early_keys = own_keys.chain(lookups.iter().map(|lookup| &lookup.partner)).unique().cloned().collect_vec();
    let needed = early_keys.iter().chain(&arguments).unique().cloned().map(Expr::Column).collect();
    let mut rows = project(without(&tree, &is_late)?, needed)?;
    for Lookup { table, key, partner } in &lookups {
        let keys = project((*table).clone(), vec![key.clone().into()])?;
        rows = join(rows, keys, JoinType::LeftSemi, vec![(partner.clone().into(), key.clone().into())], None)?;
    }
    let Some(mut groups) = grouped(Arc::new(rows), early_keys, early)? else { return Ok(None) };
    for Lookup { table, key, partner } in lookups {
        groups = join(groups, table.clone(), JoinType::Inner, vec![(partner.into(), key.into())], None)?;
    }
    merged(aggregate, groups, keys.clone(), merges)
}

fn lookup<'p>(table: &'p LogicalPlan, tree: &Tree, keys: &[Column], arguments: &[Column]) -> Option<Lookup<'p>> {
    let schema = table.schema();
    let data_type = |column: &Column| schema.field_from_column(column).ok().map(|field| field.data_type());
    let pairs = tree.equal.iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    let (key, partner) = pairs.filter(|(own, _)| schema.has_column(own)).exactly_one().ok()?;
    let suits = keys.iter().any(|key| data_type(key) == Some(&DataType::Utf8View))
        && !arguments.iter().chain(&columns_of(&tree.predicates)).any(|column| schema.has_column(column))
        // Its filter then still reaches the scans before any join.
        && data_type(key).is_some_and(KeyFilter::supports)
        && is_repeatable(table);
    suits.then(|| Lookup { table, key: key.clone(), partner: partner.clone() })
}

/// Whether reading it twice is cheap, and gives the same rows.
fn is_repeatable(mut plan: &LogicalPlan) -> bool {
    loop {
        plan = match plan {
            LogicalPlan::TableScan(scan) => return Table::of(scan).is_ok_and(|table| table.is_repeatable()),
            _ if plan.expressions().iter().any(Expr::is_volatile) => return false,
            LogicalPlan::Filter(filter) => &filter.input,
            LogicalPlan::Projection(projection) => &projection.input,
            LogicalPlan::SubqueryAlias(alias) => &alias.input,
            _ => return false,
        };
    }
}

/// The join of the tables that have no `dropped` column, under the conditions that have none.
fn without(tree: &Tree, dropped: &dyn Fn(&Column) -> bool) -> Result<LogicalPlan> {
    let mut tables = tree.tables.iter().filter(|table| !table.schema().columns().iter().any(dropped));
    let (mut equal, mut predicates) = (tree.equal.clone(), tree.predicates.clone());
    let first = tables.next().ok_or_else(|| datafusion::common::internal_datafusion_err!("only lookups are joined"))?;
    let joined = tables.try_fold((*first).clone(), |left, &right| {
        let has = |column: &Column| left.schema().has_column(column) || right.schema().has_column(column);
        let orient = |(a, b): (Column, Column)| {
            if left.schema().has_column(&a) { (a.into(), b.into()) } else { (b.into(), a.into()) }
        };
        let on = equal.extract_if(.., |(a, b)| has(a) && has(b)).map(orient).collect();
        let filter = conjunction(predicates.extract_if(.., |predicate| predicate.column_refs().into_iter().all(has)));
        join(left, right.clone(), JoinType::Inner, on, filter)
    })?;
    // With one table left, a condition that reads no other has no join to stand in.
    Ok(match conjunction(predicates) {
        Some(rest) => LogicalPlan::Filter(datafusion::logical_expr::Filter::try_new(rest, Arc::new(joined))?),
        None => joined,
    })
}

fn join(
    left: LogicalPlan,
    right: LogicalPlan,
    kind: JoinType,
    on: Vec<(Expr, Expr)>,
    filter: Option<Expr>,
) -> Result<LogicalPlan> {
    let (left, right, nulls) = (Arc::new(left), Arc::new(right), NullEquality::NullEqualsNothing);
    Ok(LogicalPlan::Join(Join::try_new(left, right, on, filter, kind, JoinConstraint::On, nulls, false)?))
}

fn project(input: LogicalPlan, columns: Vec<Expr>) -> Result<LogicalPlan> {
    Ok(LogicalPlan::Projection(Projection::try_new(columns, Arc::new(input))?))
}

/// `exprs`, over the projection's input.
fn inline(exprs: Vec<Expr>, projection: &Projection) -> Result<Vec<Expr>> {
    let values: HashMap<_, _> = projection.schema.columns().into_iter().zip(&projection.expr).collect();
    let replace = |expr: Expr| match expr.try_as_col().and_then(|column| values.get(column)) {
        Some(&value) => Ok(Transformed::yes(value.clone().unalias())),
        None => Ok(Transformed::no(expr)),
    };
    exprs.into_iter().map(|expr| expr.transform_up(replace).data()).collect()
}
