//! The operators after `|>`. Those that are also clauses of a query have been respelled as one.

use ferro_functions::Result;
use sqlparser::ast::{self, PipeOperator};

use super::mistakes::{check_piped_aggregation, forbid_piped_aggregates};
use super::{Lowering, identifier_text, name_parts, not_spark_sql};
use crate::tree::{Expr, GroupKeys, Plan, Reshape, Star, Step};

impl Lowering<'_> {
    pub(super) fn pipe(&mut self, plan: Plan, operator: PipeOperator) -> Result<Plan> {
        let plan = plan.then(Reshape::Seal.into());
        let step = match operator {
            PipeOperator::Extend { exprs } => {
                let added = exprs.into_iter().map(|item| self.select_item(item));
                let items = [Ok(Expr::Star(Star::default()))].into_iter().chain(added).collect::<Result<Vec<_>>>()?;
                forbid_piped_aggregates(&items)?;
                Step::Select(items)
            }
            PipeOperator::Drop { columns } => {
                let except = columns.into_iter().map(|name| Ok(vec![identifier_text(name)?])).collect::<Result<_>>()?;
                Step::Select(vec![Expr::Star(Star { except, ..Star::default() })])
            }
            PipeOperator::Set { assignments } => {
                return assignments.into_iter().try_fold(plan, |plan, assignment| self.assign(plan, assignment));
            }
            PipeOperator::As { alias } => Step::Alias(Some(identifier_text(alias)?)),
            PipeOperator::Aggregate { full_table_exprs, group_by_expr } => {
                let by_place = |key: Expr| match key.into_key() {
                    Expr::Ordinal(place) => Expr::InputColumn(place),
                    other => other,
                };
                let keys: Vec<_> = self.named(group_by_expr)?.into_iter().map(by_place).collect();
                let aggregates = self.named(full_table_exprs)?;
                check_piped_aggregation(&aggregates, &keys)?;
                Step::Aggregate { items: [keys.clone(), aggregates].concat(), keys: GroupKeys::Listed(keys) }
            }
            PipeOperator::Union { mut queries, .. } => {
                let query = queries.pop().ok_or_else(|| not_spark_sql("this piped operator"))?;
                self.piped = Some(plan);
                return self.query(query);
            }
            other => return Err(not_spark_sql(other)),
        };
        Ok(plan.then(step))
    }

    fn named(&mut self, items: Vec<ast::ExprWithAliasAndOrderBy>) -> Result<Vec<Expr>> {
        let item = |item: ast::ExprWithAliasAndOrderBy| {
            let alias = item.expr.alias.map(identifier_text).transpose()?;
            Ok(alias.into_iter().fold(self.expr(item.expr.expr)?, Expr::alias))
        };
        items.into_iter().map(item).collect()
    }

    fn assign(&mut self, plan: Plan, ast::Assignment { target, value }: ast::Assignment) -> Result<Plan> {
        let ast::AssignmentTarget::ColumnName(name) = target else { return Err(not_spark_sql(target)) };
        let value = self.expr(value)?;
        forbid_piped_aggregates(std::slice::from_ref(&value))?;
        Ok(plan.then(Reshape::Assign(name_parts(name)?.join("."), value).into()))
    }
}
