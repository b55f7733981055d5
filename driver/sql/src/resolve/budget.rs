//! Holds a query to its limits while it is resolved. A short text can stand for a huge plan, since views, common tables
//! and SQL functions are expanded at each use.

use std::cell::Cell;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use ferro_functions::{Result, Typed};

use super::Relation;
use crate::limits::{
    COLUMNS, COPIES, EXPRESSION_DEPTH, EXPRESSIONS, JOIN_DEPTH, LAMBDA_DEPTH, Limit, PLAN_COLUMNS, PLAN_DEPTH,
    PLAN_SIZE, SUBQUERY_DEPTH,
};
use crate::tree::{Expr, Plan, Source, Step};
use crate::types::check_size;

/// More than any function needs for itself, with the casts of its arguments.
const NODES_PER_EXPRESSION: usize = 10;

#[derive(Default)]
pub struct Budget {
    operations: Cell<usize>,
    columns: Cell<usize>,
    expressions: Cell<usize>,
    plan_depth: Cell<usize>,
    join_depth: Cell<usize>,
    subquery_depth: Cell<usize>,
    expression_depth: Cell<usize>,
    lambda_depth: Cell<usize>,
}

impl Budget {
    pub(super) fn plan(&self, plan: &Plan, resolve: impl FnOnce() -> Result<Relation>) -> Result<Relation> {
        let operations = 1 + plan.steps.iter().filter(|step| is_operation(step)).count();
        let joins = usize::from(matches!(plan.source, Source::Join(_)));
        spend(&self.operations, operations, PLAN_SIZE)?;
        within(&self.plan_depth, operations, PLAN_DEPTH, || within(&self.join_depth, joins, JOIN_DEPTH, resolve))
    }

    pub(super) fn step(&self, step: &Step, resolve: impl FnOnce() -> Result<Relation>) -> Result<Relation> {
        if let Step::Select(items) | Step::Aggregate { items, .. } = step {
            COLUMNS.check(items.len())?;
        }
        let output = resolve()?;
        if is_operation(step) {
            COLUMNS.check(output.scope.columns.len())?;
            spend(&self.columns, output.scope.columns.len(), PLAN_COLUMNS)?;
        }
        Ok(output)
    }

    pub fn value(&self, expr: &Expr, resolve: impl FnOnce() -> Result<Typed>) -> Result<Typed> {
        let earlier = self.expressions.get();
        spend(&self.expressions, 1, EXPRESSIONS)?;
        let value = within(&self.expression_depth, 1, EXPRESSION_DEPTH, resolve)?;
        if matches!(expr, Expr::Call(_) | Expr::Cast { .. } | Expr::UpdateField { .. }) {
            let mut nodes: usize = 0;
            value.expr.apply(|_| {
                nodes += 1;
                Ok(TreeNodeRecursion::Continue)
            })?;
            COPIES.check(nodes.saturating_sub((self.expressions.get() - earlier) * NODES_PER_EXPRESSION))?;
            check_size(&value.data_type)?;
        }
        Ok(value)
    }

    pub fn subquery(&self, resolve: impl FnOnce() -> Result<Typed>) -> Result<Typed> {
        within(&self.subquery_depth, 1, SUBQUERY_DEPTH, resolve)
    }

    pub fn lambda(&self, resolve: impl FnOnce() -> Result<Typed>) -> Result<Typed> {
        within(&self.lambda_depth, 1, LAMBDA_DEPTH, resolve)
    }
}

/// The others only name rows.
fn is_operation(step: &Step) -> bool {
    !matches!(step, Step::Frame(_) | Step::Alias(_))
}

fn spend(spent: &Cell<usize>, amount: usize, limit: Limit) -> Result<()> {
    spent.set(spent.get() + amount);
    limit.check(spent.get())
}

fn within<T>(depth: &Cell<usize>, levels: usize, limit: Limit, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = spend(depth, levels, limit).and_then(|()| work());
    depth.set(depth.get() - levels);
    outcome
}
