//! Subqueries in expressions.

use std::sync::Arc;

use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{BinaryExpr, Expr as DfExpr, LogicalPlan, Operator, Projection, Sort, Subquery, lit};
use ferro_functions::{Result, SparkError, SparkType, Typed, coerce, common_type, normalize_key};
use itertools::Itertools;
use recursive::recursive;

use super::correlation::{Use, check_correlation};
use super::expr::Names;
use super::{Relation, Resolver, build};
use crate::tree::{Expr, Plan, SubqueryKind};

impl Names<'_> {
    pub fn subquery(&self, kind: &SubqueryKind, plan: &Plan) -> Result<Typed> {
        let resolver = self.resolver;
        let Relation { plan, scope } = Resolver { outer: Some(self), ..*resolver }.plan(plan)?;
        let columns = scope.columns.iter().map(|column| column.value()).collect_vec();
        match kind {
            SubqueryKind::Exists => {
                let subquery = subquery(resolver.arrange(only_existence(plan), vec![lit(true)])?, Use::Existence)?;
                let name = format!("exists({})", self.outer_names(&subquery));
                Ok(predicate(DfExpr::Exists(Exists::new(subquery, false)), false, name))
            }
            SubqueryKind::Scalar => {
                let column = columns.into_iter().exactly_one().map_err(|columns| {
                    let condition = "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN";
                    SparkError::analysis(
                        condition,
                        format!("A scalar subquery must have one column, not {}.", columns.len()),
                    )
                })?;
                let subquery = subquery(resolver.arrange(plan, vec![column.expr])?, Use::Value)?;
                let name = format!("scalarsubquery({})", self.outer_names(&subquery));
                Ok(Typed { expr: DfExpr::ScalarSubquery(subquery), data_type: column.data_type, nullable: true, name })
            }
            SubqueryKind::In(values) => self.membership(values, plan, columns),
        }
    }

    fn membership(&self, values: &[Expr], plan: LogicalPlan, columns: Vec<Typed>) -> Result<Typed> {
        if values.len() != columns.len() {
            let message =
                format!("The left side of IN has {} values, but its subquery has {}.", values.len(), columns.len());
            return Err(SparkError::analysis("DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH", message));
        }
        let ([value], Ok([column])) = (values, <[Typed; 1]>::try_from(columns)) else {
            return Err(SparkError::unsupported("IN with a subquery of several columns"));
        };
        let (value, context) = (self.value(value)?, &self.resolver.context);
        let common = common_type(&[value.data_type.clone(), column.data_type.clone()], context).ok_or_else(|| {
            let (left, right) = (value.data_type.sql(), column.data_type.sql());
            let message = format!("The left side of IN is \"{left}\", but its subquery gives \"{right}\".");
            SparkError::analysis("DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH", message)
        })?;
        let name = value.name.clone();
        let comparable = |side: Typed| normalize_key(coerce(side, &common, context)?);
        let (value, column) = (comparable(value)?, comparable(column)?);
        let subquery = subquery(self.resolver.arrange(plan, vec![column.expr])?, Use::Membership)?;
        let name = format!("({name} IN (listquery({})))", self.outer_names(&subquery));
        // Spark answers false where the standard says null, and so it does for NOT IN.
        let expr = DfExpr::InSubquery(InSubquery::new(Box::new(value.expr), subquery, false)).is_true();
        Ok(predicate(expr, value.nullable || column.nullable, name))
    }

    fn outer_names(&self, subquery: &Subquery) -> String {
        let name = |outer: &DfExpr| {
            let DfExpr::OuterReferenceColumn(_, read) = outer else { return None };
            self.scope.columns.iter().find(|column| column.field.name() == read.name).map(|column| &column.name)
        };
        subquery.outer_ref_columns.iter().filter_map(name).join(", ")
    }
}

/// Strips from the top of a plan what cannot change whether it has rows.
fn only_existence(mut plan: LogicalPlan) -> LogicalPlan {
    loop {
        plan = Arc::unwrap_or_clone(match plan {
            LogicalPlan::Projection(Projection { input, .. }) | LogicalPlan::Sort(Sort { input, .. }) => input,
            LogicalPlan::Limit(limit) if limit.skip.is_none() && limit.fetch.as_deref() != Some(&lit(0_i64)) => {
                limit.input
            }
            other => return other,
        });
    }
}

fn predicate(expr: DfExpr, nullable: bool, name: String) -> Typed {
    Typed { expr, data_type: SparkType::Boolean, nullable, name }
}

fn subquery(plan: LogicalPlan, usage: Use) -> Result<Subquery> {
    check_correlation(&plan, usage)?;
    Ok(Subquery { outer_ref_columns: plan.all_out_ref_exprs(), subquery: Arc::new(plan), spans: Default::default() })
}

fn as_membership(expr: &DfExpr) -> Option<&InSubquery> {
    let DfExpr::IsTrue(inner) = expr else { return None };
    if let DfExpr::InSubquery(membership) = &**inner { Some(membership) } else { None }
}

/// The negation of `expr`, if it has an `IN` with a subquery among its `AND`s and `OR`s. Since `IN` and `NOT IN` may
/// both be false, it matters that Spark moves the `NOT` down to them.
#[recursive]
pub fn negated_membership(expr: &DfExpr) -> Option<DfExpr> {
    let DfExpr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) = expr else {
        let inner = as_membership(expr)?;
        return Some(DfExpr::InSubquery(InSubquery { negated: !inner.negated, ..inner.clone() }).is_true());
    };
    let sides = [left, right].map(|side| (side, negated_membership(side)));
    sides.iter().any(|(_, negated)| negated.is_some()).then(|| {
        let [left, right] = sides.map(|(side, negated)| negated.unwrap_or_else(|| DfExpr::Not(side.clone())));
        if *op == Operator::And { left.or(right) } else { left.and(right) }
    })
}

/// A filter treats null as false anyway, and only a bare `IN` becomes a semi or anti join.
pub fn as_filter_condition(condition: DfExpr) -> DfExpr {
    if !build::has_subquery(&condition) {
        return condition;
    }
    let bare = |part: DfExpr| as_membership(&part).cloned().map_or(part, DfExpr::InSubquery);
    conjunction(split_conjunction_owned(condition).into_iter().map(bare)).unwrap_or_else(|| lit(true))
}
