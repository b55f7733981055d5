//! Values that Spark allows only in some places: random ones, and correlated subqueries.

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan};
use ferro_functions::python::PythonCall;
use ferro_functions::{Result, SparkError, SparkType, Typed};

use super::build;
use super::scope::Scope;
use super::unnest::unsupported_subquery;

/// Whether `expr` may have another value each time that it is computed.
pub fn is_random(expr: &Expr) -> bool {
    let varies = |node: &Expr| match build::as_subquery(node) {
        Some(inner) => has_random(&inner.subquery),
        // Every Python function is volatile to the optimizer.
        None => PythonCall::scalar(node).map_or(node.is_volatile_node(), |(call, _)| !call.function.deterministic),
    };
    expr.exists(|node| Ok(varies(node))).unwrap_or(false)
}

fn has_random(plan: &LogicalPlan) -> bool {
    let search = |expr: &Expr| Ok(if is_random(expr) { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue });
    plan.exists(|node| Ok(node.apply_expressions(search)? == TreeNodeRecursion::Stop)).unwrap_or(false)
}

pub fn has_correlated_scalar(expr: &Expr) -> bool {
    expr.exists(|node| Ok(matches!(node, Expr::ScalarSubquery(_)) && build::needs_join(node))).unwrap_or(false)
}

pub fn forbid_correlated_scalars(expr: &Expr, place: &str) -> Result<()> {
    if !has_correlated_scalar(expr) {
        return Ok(());
    }
    let problem = format!("a correlated scalar subquery cannot be used in {place}");
    Err(unsupported_subquery("UNSUPPORTED_CORRELATED_SCALAR_SUBQUERY", &problem))
}

pub fn check_join_condition(condition: &Typed, is_lateral: bool) -> Result<()> {
    forbid_correlated_scalars(&condition.expr, "a join's condition")?;
    if !is_random(&condition.expr) {
        return Ok(());
    }
    let problem = format!("the join condition \"{}\" is not deterministic", condition.name);
    Err(match is_lateral {
        true => unsupported_subquery("LATERAL_JOIN_CONDITION_NON_DETERMINISTIC", &problem),
        false => SparkError::analysis("INVALID_NON_DETERMINISTIC_EXPRESSIONS", format!("Cannot join: {problem}.")),
    })
}

/// Given a condition, Spark joins a lateral generator back to its arguments, so it must be able to compare them.
pub fn require_comparable_arguments(generated: &LogicalPlan, left: &Scope) -> Result<()> {
    let read = generated.all_out_ref_exprs();
    let is_read = |field: &str| {
        read.iter().any(|outer| matches!(outer, Expr::OuterReferenceColumn(_, column) if column.name == field))
    };
    let is_incomparable = |data_type: &SparkType| data_type.has_variant() || data_type.contains(&SparkType::is_map);
    match left.columns.iter().find(|column| is_incomparable(&column.data_type) && is_read(column.field.name())) {
        None => Ok(()),
        Some(column) => {
            let problem = format!("a LATERAL generator over the map or variant {} takes no ON", column.quoted());
            Err(unsupported_subquery("UNSUPPORTED_CORRELATED_REFERENCE_DATA_TYPE", &problem))
        }
    }
}
