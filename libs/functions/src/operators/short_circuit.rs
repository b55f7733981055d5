//! Spark evaluates the right side of `AND` and `OR` only for the rows that the left side leaves open, and
//! `WHERE b <> 0 AND a / b > 1` depends on it. DataFusion evaluates both sides for whole batches.
//!
//! A right side that can fail is therefore moved into a `CASE`. That would hide it from pushdown and from the search
//! for join keys, so it happens after the optimizer has run.

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Result as DataFusionResult, ScalarValue};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::{conjunction, split_binary_owned, split_conjunction};
use datafusion::logical_expr::{BinaryExpr, Case, Expr, LogicalPlan, Operator, binary_expr, lit};

use crate::Result;
use crate::kernel::KernelUdf;

/// Rewrites an optimized plan so that no row raises an error in an operand that Spark would skip for it.
pub fn short_circuit(plan: LogicalPlan) -> Result<LogicalPlan> {
    let rewritten = plan.transform_up_with_subqueries(|node| {
        let is_filter = matches!(node, LogicalPlan::Filter(_));
        let names = NamePreserver::new(&node);
        match node {
            // A scan's filters only prune; the filter above it decides.
            LogicalPlan::TableScan(_) => Ok(Transformed::no(node)),
            _ => node.map_expressions(|expr| {
                if !can_fail(&expr) {
                    return Ok(Transformed::no(expr));
                }
                let name = names.save(&expr);
                let safe = if is_filter { safe_conjuncts(&expr) } else { None };
                let guarded = guard(expr)?;
                let expr = if let Some(safe) = safe { safe.and(guarded) } else { guarded };
                Ok(Transformed::yes(name.restore(expr)))
            }),
        }
    });
    Ok(rewritten?.data)
}

fn can_fail(expr: &Expr) -> bool {
    let fails = |node: &Expr| match node {
        Expr::ScalarFunction(call) => call.func.inner().downcast_ref::<KernelUdf>().is_some_and(KernelUdf::can_fail),
        _ => false,
    };
    expr.exists(|node| Ok(fails(node))).unwrap_or(true)
}

/// The parts of a filter that are repeated outside the `CASE`, where a scan can still prune by them.
fn safe_conjuncts(predicate: &Expr) -> Option<Expr> {
    conjunction(split_conjunction(predicate).into_iter().filter(|part| !can_fail(part) && !part.is_volatile()).cloned())
}

fn guard(expr: Expr) -> DataFusionResult<Expr> {
    let guarded = expr.transform_down(|node| match node {
        Expr::BinaryExpr(BinaryExpr { op: op @ (Operator::And | Operator::Or), .. }) => {
            // Rebuilt from the left, a chain repeats each operand only twice however it was bracketed.
            let operands = split_binary_owned(node, op).into_iter().map(guard).collect::<DataFusionResult<Vec<_>>>()?;
            let chain = operands.into_iter().reduce(|left, right| join(left, op, right)).unwrap_or_default();
            Ok(Transformed::new(chain, true, TreeNodeRecursion::Jump))
        }
        _ => Ok(Transformed::no(node)),
    });
    Ok(guarded?.data)
}

fn join(left: Expr, op: Operator, right: Expr) -> Expr {
    if !can_fail(&right) {
        return binary_expr(left, op, right);
    }
    let deciding = op == Operator::Or;
    let branches = [(deciding, lit(deciding)), (!deciding, right.clone())];
    let branches = branches.map(|(value, result)| (Box::new(lit(value)), Box::new(result)));
    let when_unknown = binary_expr(lit(ScalarValue::Boolean(None)), op, right);
    Expr::Case(Case::new(Some(Box::new(left)), branches.into(), Some(Box::new(when_unknown))))
}
