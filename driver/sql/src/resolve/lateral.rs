//! Joins whose right side uses the columns of their left.

use datafusion::logical_expr::JoinType;
use datafusion::logical_expr::utils::conjunction;
use ferro_functions::{ErrorKind, Result, SparkError};

use super::domain::{Domain, is_row_by_row};
use super::expr::Reach;
use super::generator::{is_generator, is_variant_explode};
use super::join::{padded, side_by_side};
use super::{Relation, Resolver, build};
use crate::cache::Caches;
use crate::error::refuse;
use crate::tree::{InlineCall, Join, JoinCondition, JoinKind, Source, Step};

fn check(join: &Join) -> Result<()> {
    let (condition, what) = match (join.kind, &join.condition) {
        (_, JoinCondition::Natural) => ("INCOMPATIBLE_JOIN_TYPES", "NATURAL"),
        (_, JoinCondition::Using(_)) => ("UNSUPPORTED_FEATURE.LATERAL_JOIN_USING", "with USING"),
        (JoinKind::Inner | JoinKind::Left, _) => return Ok(()),
        _ => ("INVALID_LATERAL_JOIN_TYPE", "other than INNER, CROSS or LEFT OUTER"),
    };
    Err(SparkError::new(ErrorKind::Parse, condition, format!("A LATERAL join cannot be {what}.")))
}

impl Resolver<'_> {
    pub(super) fn lateral_join(&self, join: &Join) -> Result<Relation> {
        check(join)?;
        let left = self.plan(&join.left)?;
        let only_named = join.right.steps.iter().all(|step| matches!(step, Step::Frame(_) | Step::Alias(_)));
        let (python, names) = match &join.right.source {
            Source::PythonTable(call) => (Some(call.clone()), None),
            Source::Function { name, args, names } => (self.registered(name, args, true), names.as_deref()),
            _ => (None, None),
        };
        if let Some(call) = python.filter(|_| only_named) {
            return self.lateral_python(join, left, &call, names);
        }
        let outer = self.names(&left.scope, Reach::Input);
        let right = Resolver { outer: Some(&outer), ..*self }.plan(&join.right)?;
        let condition = match &join.condition {
            JoinCondition::On(condition) => Some(self.join_condition(join, &left.scope, &right.scope, condition)?),
            _ => None,
        };
        let generates = |name: &str| is_generator(name) || is_variant_explode(name);
        if only_named
            && condition.is_some()
            && matches!(&join.right.source, Source::Function { name, .. } if generates(name))
        {
            super::placement::require_comparable_arguments(&right.plan, &left.scope)?;
        }
        let scope = side_by_side(&left.scope, &padded(right.scope, join.kind == JoinKind::Left));
        // Spark keeps no row for an empty collection, even in a left join, unless the join has a condition.
        let is_bare_generator = only_named
            && condition.is_none()
            && matches!(&join.right.source, Source::Function { name, .. } if is_generator(name))
            && !right.plan.all_out_ref_exprs().is_empty();
        let is_inner = join.kind == JoinKind::Inner || is_bare_generator;
        let plan = if is_inner && is_row_by_row(&right.plan) {
            Domain::every_row(self, left.plan).evaluate(right.plan)?
        } else {
            let domain = Domain::distinct(self, &left.plan, &right.plan)?;
            let (rows, link) = (domain.evaluate(right.plan)?, domain.link());
            if !is_inner {
                let condition = conjunction(link.into_iter().chain(condition.map(|condition| condition.expr)));
                let ([left, rows], condition) = self.hoist_subqueries(
                    [left.plan, rows],
                    condition.unwrap_or_else(|| datafusion::logical_expr::lit(true)),
                )?;
                return Ok(Relation { plan: build::join(left, rows, JoinType::Left, Some(condition))?, scope });
            }
            build::join(left.plan, rows, JoinType::Inner, link)?
        };
        condition.into_iter().try_fold(Relation { plan, scope }, |joined, condition| self.keep_rows(joined, condition))
    }

    fn lateral_python(
        &self,
        join: &Join,
        left: Relation,
        call: &InlineCall,
        names: Option<&[String]>,
    ) -> Result<Relation> {
        refuse([(join.kind != JoinKind::Inner, "outer LATERAL joins with a Python table function")])?;
        let uncached = Resolver { caches: &Caches::default(), ..*self };
        let right = self.python_table(&left, call, names, false)?;
        let right = join.right.steps.iter().try_fold(right, |right, step| uncached.step(right, step))?;
        let joined = Relation { plan: right.plan, scope: side_by_side(&left.scope, &right.scope) };
        let JoinCondition::On(condition) = &join.condition else { return Ok(joined) };
        self.keep_rows(joined, self.join_condition(join, &left.scope, &right.scope, condition)?)
    }
}
