//! Subqueries in expressions.

use std::sync::Arc;

use datafusion::common::DFSchema;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{
    BinaryExpr, Expr as DfExpr, ExprSchemable, LogicalPlan, Operator, Projection, Sort, Subquery, lit,
};
use ferro_functions::{Result, SparkError, SparkType, Typed, coerce, normalize_key, positional_type};
use itertools::Itertools;
use recursive::recursive;

use super::expr::{Names, outer_reference};
use super::scope::{Field, Scope};
use super::unnest::{several, unsupported_subquery};
use super::{Relation, Resolver, build};
use crate::name::digest;
use crate::tree::{Call, Expr, Plan, SubqueryKind};

impl Names<'_> {
    pub fn subquery(&self, kind: &SubqueryKind, plan: &Plan, spelling: u64) -> Result<Typed> {
        let compared = if let SubqueryKind::In(values) = kind { &values[..] } else { &[] };
        let compared: Vec<_> = compared.iter().map(|value| self.value(value).map(|value| value.expr)).try_collect()?;
        let key = digest((spelling, std::mem::discriminant(kind), compared));
        self.scope.remembered(key, || self.resolver.shared.budget.subquery(|| self.new_subquery(kind, plan)))
    }

    fn new_subquery(&self, kind: &SubqueryKind, plan: &Plan) -> Result<Typed> {
        let resolver = self.resolver;
        resolver.shared.has_subquery.set(true);
        let Relation { plan, scope } = Resolver { outer: Some(self), ..*resolver }.plan(plan)?;
        let columns = scope.columns.iter().map(|column| column.value()).collect_vec();
        match kind {
            SubqueryKind::Exists => {
                let subquery = subquery(resolver.arrange(only_existence(plan), vec![lit(true)])?);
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
                let subquery = subquery(resolver.arrange(plan, vec![column.expr])?);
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
        let given: Vec<_> = values.iter().map(|value| self.value(value)).try_collect()?;
        let (nullable, context) = (given.iter().chain(&columns).any(|side| side.nullable), &self.resolver.context);
        let name = match &given[..] {
            [only] => only.name.clone(),
            _ => {
                let field = |(index, (written, value)): (usize, (&Expr, &Typed))| {
                    let field = match written {
                        Expr::Literal(..) => value.name.clone(),
                        _ => written.own_name().map_or_else(|| format!("_{index}"), str::to_owned),
                    };
                    format!("'{field}', {}", value.name)
                };
                format!("named_struct({})", values.iter().zip(&given).enumerate().map(field).join(", "))
            }
        };
        let pair = |(value, column): (Typed, Typed)| {
            let common = positional_type(&value.data_type, &column.data_type, context).ok_or_else(|| {
                let (left, right) = (value.data_type.sql(), column.data_type.sql());
                let message = format!("The left side of IN is \"{left}\", but its subquery gives \"{right}\".");
                SparkError::analysis("DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH", message)
            })?;
            let comparable = |side: Typed| normalize_key(coerce(side, &common, context)?);
            Ok::<_, SparkError>((comparable(value)?.expr, comparable(column)?.expr))
        };
        let (values, columns): (Vec<_>, Vec<_>) =
            given.into_iter().zip(columns).map(pair).process_results(|pairs| pairs.unzip())?;
        let value = values.into_iter().exactly_one().unwrap_or_else(|values| several(values.collect()));
        let subquery = subquery(self.resolver.arrange(plan, columns)?);
        let name = format!("({name} IN (listquery({})))", self.outer_names(&subquery));
        // Spark answers false where the standard says null, and so it does for NOT IN.
        Ok(predicate(DfExpr::InSubquery(InSubquery::new(Box::new(value), subquery, false)).is_true(), nullable, name))
    }

    /// An aggregate of nothing but the outer query's columns is one of that query's own.
    pub fn outer_aggregate(&self, call: &Call, args: &[Typed]) -> Result<Option<Typed>> {
        let Some(outer) = self.resolver.outer.filter(|_| args.iter().any(|arg| arg.expr.contains_outer())) else {
            return Ok(None);
        };
        if args.iter().any(|arg| arg.expr.any_column_refs()) {
            let problem = "an aggregate function cannot mix the outer query's columns with the subquery's";
            return Err(unsupported_subquery("AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES", problem));
        }
        let problem = "an aggregate of the outer query's columns must be in that query's HAVING";
        let grouping =
            outer.scope.grouping.as_ref().ok_or_else(|| unsupported_subquery("CORRELATED_REFERENCE", problem))?;
        let value = outer.call(call)?;
        let mut inside = grouping.lift(self.resolver, value.expr.clone())?;
        // The call may be several aggregates in one expression, so each is read by itself.
        for (field, aggregate) in grouping.calls.borrow().iter() {
            let data_type = SparkType::from_arrow(&aggregate.get_type(&input_schema(&grouping.input)?)?)?;
            let column =
                self.resolver.new_column(&Typed { expr: field.expr(), data_type, nullable: true, name: String::new() });
            let read = |node: DfExpr| {
                Ok(if Field::of(&node).as_ref() == Some(field) {
                    Transformed::yes(outer_reference(&column).expr)
                } else {
                    Transformed::no(node)
                })
            };
            inside = inside.transform_up(read)?.data;
        }
        Ok(Some(Typed { expr: inside, ..value }))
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

pub fn subquery(plan: LogicalPlan) -> Subquery {
    Subquery { outer_ref_columns: plan.all_out_ref_exprs(), subquery: Arc::new(plan), spans: Default::default() }
}

fn input_schema(scope: &Scope) -> Result<DFSchema> {
    let columns = scope.columns.iter().chain(&scope.hidden).unique_by(|column| &column.field);
    Ok(Arc::unwrap_or_clone(super::python::schema(columns)?))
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
