//! The operators after `|>`, each of which is a step or two.

use ferro_functions::Result;
use sqlparser::ast::{self, PipeOperator};

use super::{Lowering, identifier_text, name_parts, not_spark_sql};
use crate::error::refuse;
use crate::tree::{Expr, GroupKeys, Pairing, Plan, Reshape, SetOperation, SetOperator, Source, Star, Step};

impl Lowering<'_> {
    pub(super) fn pipe(&mut self, mut plan: Plan, operator: PipeOperator) -> Result<Plan> {
        let step = match operator {
            PipeOperator::Where { expr } => Step::Filter(self.expr(expr)?),
            PipeOperator::Select { exprs } => Step::Select(self.items(exprs)?),
            PipeOperator::Extend { exprs } => {
                Step::Select([vec![Expr::Star(Star::default())], self.items(exprs)?].concat())
            }
            PipeOperator::Drop { columns } => {
                let except = columns.into_iter().map(identifier_text).collect::<Result<_>>()?;
                Step::Select(vec![Expr::Star(Star { except, ..Star::default() })])
            }
            PipeOperator::Set { assignments } => {
                return assignments.into_iter().try_fold(plan, |plan, assignment| self.assign(plan, assignment));
            }
            PipeOperator::As { alias } => Step::Alias(Some(identifier_text(alias)?)),
            PipeOperator::OrderBy { exprs } => Step::Sort { keys: self.sort_keys(exprs)?, global: true },
            PipeOperator::Limit { expr, offset } => {
                plan.steps.extend(self.optional(offset)?.map(Step::Offset));
                Step::Limit(self.expr(expr)?)
            }
            PipeOperator::TableSample { sample } => self.sample(*sample)?,
            PipeOperator::Aggregate { full_table_exprs, group_by_expr } => {
                let (keys, aggregates) = (self.named(group_by_expr)?, self.named(full_table_exprs)?);
                refuse([(
                    keys.iter().any(|key| matches!(key, Expr::Literal(..))),
                    "ordinals in a GROUP BY after a pipe",
                )])?;
                Step::Aggregate { items: [keys.clone(), aggregates].concat(), keys: GroupKeys::Listed(keys) }
            }
            PipeOperator::Join(join) => return self.join(plan, join),
            PipeOperator::Union { set_quantifier, queries } => {
                return self.combined(plan, SetOperator::Union, set_quantifier, queries);
            }
            PipeOperator::Intersect { set_quantifier, queries } => {
                return self.combined(plan, SetOperator::Intersect, set_quantifier, queries);
            }
            PipeOperator::Except { set_quantifier, queries } => {
                return self.combined(plan, SetOperator::Except, set_quantifier, queries);
            }
            other => return Err(not_spark_sql(other)),
        };
        Ok(plan.then(step))
    }

    fn items(&mut self, items: Vec<ast::SelectItem>) -> Result<Vec<Expr>> {
        items.into_iter().map(|item| self.select_item(item)).collect()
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
        Ok(plan.then(Reshape::Assign(name_parts(name)?.join("."), self.expr(value)?).into()))
    }

    fn combined(
        &mut self,
        left: Plan,
        operator: SetOperator,
        quantifier: ast::SetQuantifier,
        queries: Vec<ast::Query>,
    ) -> Result<Plan> {
        let all = quantifier == ast::SetQuantifier::All;
        queries.into_iter().try_fold(left, |left, right| {
            let operation =
                SetOperation { left, right: self.query(right)?, operator, all, pairing: Pairing::ByPosition };
            Ok(Source::Set(Box::new(operation)).into())
        })
    }
}
