//! Which correlated subqueries can run.
//!
//! DataFusion turns a subquery into a join by lifting the conditions that mention the outer query up to its top. That
//! keeps the meaning only for the shapes admitted here.

use datafusion::logical_expr::utils::{conjunction, split_conjunction, split_conjunction_owned};
use datafusion::logical_expr::{BinaryExpr, Expr, JoinType, LogicalPlan, Operator};
use ferro_functions::{Result, SparkError};
use recursive::recursive;

use super::{Resolver, build};
use crate::error::refuse;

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

pub fn check_correlation(plan: &LogicalPlan, usage: Use) -> Result<()> {
    match (lifted(plan)?, usage) {
        (Lifted::Nothing, _) | (Lifted::FromSingleRow, Use::Value) => Ok(()),
        (Lifted::Equalities | Lifted::Others, Use::Existence | Use::Membership) => Ok(()),
        (_, Use::Value) => Err(SparkError::unsupported("a correlated scalar subquery that is not a single aggregate")),
        (Lifted::FromSingleRow, _) => Err(SparkError::unsupported("IN or EXISTS over a correlated aggregate")),
    }
}

#[recursive]
fn lifted(plan: &LogicalPlan) -> Result<Lifted> {
    let inputs = plan.inputs().into_iter().map(lifted).collect::<Result<Vec<_>>>()?;
    let below = inputs.iter().copied().max().unwrap_or(Lifted::Nothing);
    if let LogicalPlan::Filter(filter) = plan {
        let own = split_conjunction(&filter.predicate).into_iter().map(classify).max().unwrap_or(Lifted::Nothing);
        refuse([(below == Lifted::FromSingleRow, "HAVING on a correlated aggregate without GROUP BY")])?;
        return Ok(below.max(own));
    }
    refuse([(plan.contains_outer_reference(), "columns of the outer query outside a subquery's WHERE and HAVING")])?;
    match (plan, below) {
        (_, Lifted::Nothing) | (LogicalPlan::Projection(_), _) => Ok(below),
        (LogicalPlan::Aggregate(aggregate), Lifted::Equalities) => {
            Ok(if aggregate.group_expr.is_empty() { Lifted::FromSingleRow } else { below })
        }
        (LogicalPlan::Aggregate(_), _) => {
            Err(SparkError::unsupported("an aggregate in a subquery that is correlated other than by equal columns"))
        }
        (LogicalPlan::Join(join), Lifted::Equalities | Lifted::Others)
            if join.join_type == JoinType::Inner
                || (matches!(join.join_type, JoinType::Left | JoinType::LeftSemi | JoinType::LeftAnti)
                    && inputs[1] == Lifted::Nothing) =>
        {
            Ok(below)
        }
        _ => Err(SparkError::unsupported("a correlated subquery with LIMIT, ORDER BY, UNION or an outer join")),
    }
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
