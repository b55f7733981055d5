//! Which correlated subqueries are left to DataFusion.
//!
//! DataFusion turns a subquery into a join by lifting the conditions that mention the outer query up to its top. That
//! keeps the meaning only for the shapes admitted here. [`super::unnest`] takes the others.

use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::utils::{conjunction, split_conjunction, split_conjunction_owned};
use datafusion::logical_expr::{BinaryExpr, Expr, JoinType, LogicalPlan, Operator};
use ferro_functions::Result;
use recursive::recursive;

use super::{Resolver, build};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Value,
    Existence,
    Membership,
}

/// The conditions that must be lifted out of a plan.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lifted {
    Nothing,
    /// Each equates a column with something of the outer query, so they can pass an aggregation as further keys.
    Equalities,
    Others,
    /// They have passed an aggregation with no keys, which gives a row even for no rows.
    FromSingleRow,
}

impl Resolver<'_> {
    /// Computes the inner side of each correlated equality below its filter, so that it is a column.
    pub(super) fn expose_correlated_keys(&self, plan: LogicalPlan, condition: Expr) -> Result<(LogicalPlan, Expr)> {
        if !condition.contains_outer() {
            return Ok((plan, condition));
        }
        let mut keys = Vec::new();
        let mut parts = split_conjunction_owned(condition);
        for part in &mut parts {
            let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) = part else { continue };
            let (inner, outer) = if left.contains_outer() { (right, left) } else { (left, right) };
            let is_key = inner.any_column_refs() && !inner.contains_outer() && !build::has_subquery(inner);
            if is_key && inner.try_as_col().is_none() && outer.contains_outer() && !outer.any_column_refs() {
                let field = self.new_field("key");
                keys.push((field.clone(), std::mem::replace(&mut **inner, field.expr())));
            }
        }
        Ok((build::extend(plan, keys)?, conjunction(parts).unwrap_or_default()))
    }
}

pub fn is_simple(plan: &LogicalPlan, usage: Use) -> bool {
    // DataFusion gives up on these even when nothing is correlated.
    let is_single_row =
        |node: &LogicalPlan| Ok(matches!(node, LogicalPlan::Aggregate(node) if node.group_expr.is_empty()));
    if usage == Use::Membership
        && (plan.exists(is_single_row).unwrap_or(true) || !matches!(plan.head_output_expr(), Ok(Some(_))))
    {
        return false;
    }
    match lifted(plan) {
        Some(Lifted::Nothing) => true,
        Some(Lifted::FromSingleRow) => usage == Use::Value,
        Some(Lifted::Equalities | Lifted::Others) => usage != Use::Value,
        None => false,
    }
}

#[recursive]
fn lifted(plan: &LogicalPlan) -> Option<Lifted> {
    let inputs = plan.inputs().into_iter().map(lifted).collect::<Option<Vec<_>>>()?;
    let below = inputs.iter().copied().max().unwrap_or(Lifted::Nothing);
    match (plan, below) {
        (LogicalPlan::Filter(_), Lifted::FromSingleRow) => None,
        (LogicalPlan::Projection(node), Lifted::FromSingleRow) if node.expr.iter().any(build::has_subquery) => None,
        (LogicalPlan::Filter(filter), _) => {
            split_conjunction(&filter.predicate).into_iter().map(classify).chain([below]).max()
        }
        _ if plan.contains_outer_reference() => None,
        (_, Lifted::Nothing) | (LogicalPlan::Projection(_), _) => Some(below),
        (LogicalPlan::Aggregate(aggregate), Lifted::Equalities) if !aggregate.group_expr.is_empty() => Some(below),
        (LogicalPlan::Aggregate(aggregate), Lifted::Equalities) => {
            aggregate.aggr_expr.iter().all(has_known_default).then_some(Lifted::FromSingleRow)
        }
        (LogicalPlan::Join(join), Lifted::Equalities | Lifted::Others) => {
            let keeps_left = matches!(join.join_type, JoinType::Left | JoinType::LeftSemi | JoinType::LeftAnti);
            (join.join_type == JoinType::Inner || (keeps_left && inputs[1] == Lifted::Nothing)).then_some(below)
        }
        _ => None,
    }
}

/// Whether DataFusion knows what this aggregate gives for no rows.
fn has_known_default(call: &Expr) -> bool {
    matches!(call.clone().unalias(), Expr::AggregateFunction(call) if matches!(call.func.name(), "count" | "checked_sum" | "legacy_sum" | "try_sum" | "min" | "max" | "sketch"))
}

fn classify(condition: &Expr) -> Lifted {
    let equates = |inner: &Expr, outer: &Expr| {
        let inner = if let Expr::Cast(cast) = inner { &cast.expr } else { inner };
        inner.try_as_col().is_some() && !outer.any_column_refs()
    };
    match condition {
        _ if !condition.contains_outer() => Lifted::Nothing,
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right })
            if equates(left, right) || equates(right, left) =>
        {
            Lifted::Equalities
        }
        _ => Lifted::Others,
    }
}
