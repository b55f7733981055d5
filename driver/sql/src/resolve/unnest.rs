//! Rewrites the subqueries that DataFusion cannot turn into joins, as joins or as subqueries that it can.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::expr::{Exists, InList, InSubquery};
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, Projection, lit, when};
use ferro_functions::{Result, SparkError, SparkType, Typed, is_single_row};
use itertools::Itertools;

use super::correlation::{Use, is_simple};
use super::domain::{Domain, all_same};
use super::scope::Field;
use super::subquery::subquery;
use super::{Resolver, build};

/// Holds the values of an `IN` over several columns, until it is rewritten here.
pub fn several(values: Vec<Expr>) -> Expr {
    Expr::InList(InList::new(Box::new(lit(true)), values, false))
}

fn width(membership: &InSubquery) -> usize {
    membership.subquery.subquery.schema().fields().len()
}

fn is_hard(expr: &Expr) -> bool {
    match expr {
        Expr::ScalarSubquery(inner) => !is_simple(&inner.subquery, Use::Value),
        Expr::Exists(exists) => !is_simple(&exists.subquery.subquery, Use::Existence),
        Expr::InSubquery(membership) => {
            width(membership) > 1
                || build::needs_join(&membership.expr)
                || !is_simple(&membership.subquery.subquery, Use::Membership)
        }
        _ => false,
    }
}

fn has_hard(expr: &Expr) -> bool {
    expr.exists(|node| Ok(is_hard(node))).unwrap_or(false)
}

pub fn unsupported_subquery(reason: &str, problem: &str) -> SparkError {
    let message = format!("Unsupported subquery expression: {problem}.");
    SparkError::analysis(format!("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.{reason}"), message)
}

pub fn forbid_outer_references<'a>(exprs: impl IntoIterator<Item = &'a Expr>, place: &str) -> Result<()> {
    if !exprs.into_iter().any(Expr::contains_outer) {
        return Ok(());
    }
    Err(unsupported_subquery("CORRELATED_REFERENCE", &format!("columns of the outer query cannot be used in {place}")))
}

/// Spark takes only uncorrelated scalar subqueries in this place.
pub fn forbid_joined_subqueries(expr: &Expr, place: &str) -> Result<()> {
    super::placement::forbid_correlated_scalars(expr, place)?;
    let problem = format!("IN and EXISTS subqueries cannot be used in {place}");
    if build::needs_join(expr) { Err(unsupported_subquery("UNSUPPORTED_IN_EXISTS_SUBQUERY", &problem)) } else { Ok(()) }
}

impl Resolver<'_> {
    pub(super) fn unnest(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        let rewrite = |node: LogicalPlan| match node {
            LogicalPlan::Projection(Projection { expr, input, .. }) if expr.iter().any(has_hard) => {
                let (input, expr) = self.unnest_all(Arc::unwrap_or_clone(input), expr)?;
                Ok(Transformed::yes(LogicalPlan::Projection(Projection::try_new(expr, Arc::new(input))?)))
            }
            LogicalPlan::Filter(filter) if has_hard(&filter.predicate) => {
                // The other conditions come first. They often make a join of a product, and they shrink the domain.
                let (hard, others): (Vec<_>, Vec<_>) =
                    split_conjunction_owned(filter.predicate).into_iter().partition(has_hard);
                let outputs = build::passed_through(&filter.input);
                let input = build::filter(Arc::unwrap_or_clone(filter.input), conjunction(others))?;
                let (input, conditions) = self.unnest_all(input, hard)?;
                Ok(Transformed::yes(build::project(build::filter(input, conjunction(conditions))?, outputs)?))
            }
            other => Ok(Transformed::no(other)),
        };
        Ok(plan.transform_up_with_subqueries(rewrite)?.data)
    }

    /// The expressions without hard subqueries, and `outer` with the further fields that they then read.
    fn unnest_all(&self, outer: LogicalPlan, exprs: Vec<Expr>) -> Result<(LogicalPlan, Vec<Expr>)> {
        let mut plan = outer.clone();
        let mut rewrite = |node: Expr| {
            let Some(inner) = build::as_subquery(&node).filter(|_| is_hard(&node)) else {
                return Ok(Transformed::no(node));
            };
            let domain = Domain::distinct(self, &outer, &inner.subquery)?;
            let (columns, rows) =
                (inner.subquery.schema().columns(), domain.evaluate(LogicalPlan::clone(&inner.subquery))?);
            let (mut columns, input) = (columns.into_iter().map(Expr::Column).collect_vec(), std::mem::take(&mut plan));
            let replacement;
            (plan, replacement) = match node {
                Expr::Exists(exists) => self.exists(input, &domain, rows, Vec::new(), exists.negated)?,
                Expr::InSubquery(InSubquery { expr, negated, .. }) => {
                    let values = match *expr {
                        Expr::InList(values) if columns.len() > 1 => values.list,
                        value => vec![value],
                    };
                    self.exists(input, &domain, rows, values.into_iter().zip(columns).collect(), negated)?
                }
                _ => self.only_value(input, &domain, rows, columns.pop().unwrap_or_default())?,
            };
            Ok(Transformed::yes(replacement))
        };
        let exprs =
            exprs.into_iter().map(|expr| expr.transform_up(&mut rewrite).map(|expr| expr.data)).try_collect()?;
        Ok((plan, exprs))
    }

    /// Whether `rows` has one for the outer row in which each of `compared` is equal. For `NOT IN`, one that may be.
    fn exists(
        &self,
        outer: LogicalPlan,
        domain: &Domain,
        rows: LogicalPlan,
        compared: Vec<(Expr, Expr)>,
        negated: bool,
    ) -> Result<(LogicalPlan, Expr)> {
        let values = compared.iter().map(|(value, _)| (self.new_field("value"), value.clone())).collect_vec();
        let outer = build::extend(outer, values.clone())?;
        let read = |field: &Field| -> Result<Expr> {
            Ok(Expr::OuterReferenceColumn(
                outer.schema().field_with_unqualified_name(field.name())?.clone(),
                field.column(),
            ))
        };
        let same: Vec<_> =
            domain.fields.iter().map(|(outer, own)| read(outer).map(|outer| (own.expr(), outer))).try_collect()?;
        let mut conditions = Vec::from_iter(all_same(same));
        for ((value, _), (_, column)) in values.iter().zip(compared) {
            let equal = column.eq(read(value)?);
            conditions.push(if negated { equal.is_not_false() } else { equal });
        }
        let rows = self.arrange(build::filter(rows, conjunction(conditions))?, vec![lit(true)])?;
        Ok((outer, Expr::Exists(Exists::new(subquery(rows), negated))))
    }

    fn only_value(
        &self,
        outer: LogicalPlan,
        domain: &Domain,
        rows: LogicalPlan,
        column: Expr,
    ) -> Result<(LogicalPlan, Expr)> {
        let data_type =
            SparkType::from_arrow(&datafusion::logical_expr::ExprSchemable::get_type(&column, rows.schema())?)?;
        let first = self.apply("first", [Typed { expr: column, data_type, nullable: true, name: String::new() }])?;
        let (count, [value, counted]) =
            (self.apply("count", [1.into()])?, ["value", "count"].map(|hint| self.new_field(hint)));
        let calls = [(value.clone(), first.expr), (counted.clone(), count.expr.clone())];
        let groups = build::aggregate(Arc::new(rows), domain.keys().collect(), &calls)?;
        let is_single = is_single_row(Typed { expr: counted.expr(), nullable: true, ..count })?;
        Ok((build::join(outer, groups, JoinType::Left, domain.link())?, when(is_single.expr, value.expr()).end()?))
    }

    /// Computes each `IN` and `EXISTS` of an outer, semi or anti join's condition on the side that it reads.
    pub(super) fn hoist_subqueries(
        &self,
        mut sides: [LogicalPlan; 2],
        condition: Expr,
    ) -> Result<([LogicalPlan; 2], Expr)> {
        let hoist = |node: Expr| {
            if !matches!(node, Expr::Exists(_) | Expr::InSubquery(_)) {
                return Ok(Transformed::no(node));
            }
            let (read, field) = (build::fields_read(&node)?, self.new_field("subquery"));
            let has_all = |side: &&mut LogicalPlan| {
                read.iter().all(|field| side.schema().has_column_with_unqualified_name(field.name()))
            };
            let side = sides.iter_mut().find(has_all).ok_or_else(|| {
                let problem = "a subquery in a join's condition cannot use both of its sides";
                unsupported_subquery("UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION", problem)
            })?;
            *side = build::extend(std::mem::take(side), [(field.clone(), node)])?;
            Ok(Transformed::yes(field.expr()))
        };
        let condition = condition.transform_up(hoist)?.data;
        Ok((sides, condition))
    }
}
