//! Joins.

use datafusion::logical_expr::JoinType;
use ferro_functions::{Result, SparkError, SparkType, Typed};
use itertools::Itertools;

use super::expr::Reach;
use super::lookup::find;
use super::rows::{MISPLACED_AGGREGATE, forbid_aggregates};
use super::scope::{Column, Frame, Scope};
use super::{Relation, Resolver, build};
use crate::name::quoted;
use crate::tree::{Expr, Join, JoinCondition, JoinKind};

impl Resolver<'_> {
    pub(super) fn join(&self, join: &Join) -> Result<Relation> {
        let (left, right) = (self.plan(&join.left)?, self.plan(&join.right)?);
        let keys = match &join.condition {
            JoinCondition::None | JoinCondition::On(_) => Vec::new(),
            JoinCondition::Using(names) => names.clone(),
            JoinCondition::Natural => {
                let shared =
                    left.scope.columns.iter().filter(|column| right.scope.named(&column.name).next().is_some());
                shared.map(|column| column.name.to_string()).collect()
            }
        };
        let condition = match &join.condition {
            JoinCondition::On(condition) => Some(self.join_condition(join, &left.scope, &right.scope, condition)?),
            _ => {
                let pairs = key_pairs(&keys, &left.scope, &right.scope)?;
                self.combine("and", pairs.iter().map(|(l, r)| self.apply("=", [l.value(), r.value()])).try_collect()?)?
            }
        };
        let (join_type, left_optional, right_optional) = match join.kind {
            JoinKind::Inner => (JoinType::Inner, false, false),
            JoinKind::Left => (JoinType::Left, false, true),
            JoinKind::Right => (JoinType::Right, true, false),
            JoinKind::Full => (JoinType::Full, true, true),
            JoinKind::Semi => (JoinType::LeftSemi, false, false),
            JoinKind::Anti => (JoinType::LeftAnti, false, false),
        };
        let is_correlated = |side: &Relation| self.outer.is_some() && !side.plan.all_out_ref_exprs().is_empty();
        if (left_optional && is_correlated(&left)) || (right_optional && is_correlated(&right)) {
            let problem = "the optional side of an outer join cannot use columns of the outer query";
            return Err(super::unnest::unsupported_subquery("ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED", problem));
        }
        let (left_scope, right_scope) = (padded(left.scope, left_optional), padded(right.scope, right_optional));
        let pairs = key_pairs(&keys, &left_scope, &right_scope)?;
        let scope = match join.kind {
            JoinKind::Semi | JoinKind::Anti => side_by_side(&left_scope, &Scope::default()),
            _ => side_by_side(&left_scope, &right_scope),
        };
        let joined = match condition {
            // DataFusion turns subqueries into joins only where they are in a filter.
            Some(condition) if build::needs_join(&condition.expr) && join.kind != JoinKind::Inner => {
                let ([left, right], condition) = self.hoist_subqueries([left.plan, right.plan], condition.expr)?;
                Relation { plan: build::join(left, right, join_type, Some(condition))?, scope }
            }
            Some(condition) if build::needs_join(&condition.expr) => {
                let plan = build::join(left.plan, right.plan, join_type, None)?;
                self.keep_rows(Relation { plan, scope }, condition)?
            }
            _ => Relation { plan: build::join(left.plan, right.plan, join_type, condition.map(|c| c.expr))?, scope },
        };
        self.merge_keys(joined, &pairs, join.kind)
    }

    pub(super) fn join_condition(&self, join: &Join, left: &Scope, right: &Scope, condition: &Expr) -> Result<Typed> {
        // In `df.join(df.filter(...), df.x > 0)`, `df` means the side that is `df` itself.
        let mut scope = side_by_side(left, right);
        let (left_id, right_id) = (join.left.frame_id(), join.right.frame_id());
        let unshadowed = |side: &Scope, other: Option<i64>| -> Vec<Frame> {
            side.frames.iter().filter(|frame| left_id == right_id || Some(frame.id) != other).cloned().collect()
        };
        scope.frames = [unshadowed(left, right_id), unshadowed(right, left_id)].concat();
        let condition = self.names(&scope, Reach::Input).value(condition)?;
        forbid_aggregates(&condition, MISPLACED_AGGREGATE)?;
        if condition.data_type != SparkType::Boolean {
            let (name, data_type) = (&condition.name, condition.data_type.sql());
            let message =
                format!("The join condition \"{name}\" has the invalid type \"{data_type}\", expected \"BOOLEAN\".");
            return Err(SparkError::analysis("JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE", message));
        }
        super::placement::check_join_condition(&condition, join.lateral)?;
        Ok(condition)
    }

    /// After `USING`, each pair of keys is one column, and those come first.
    fn merge_keys(
        &self,
        Relation { plan, scope }: Relation,
        pairs: &[(Column, Column)],
        kind: JoinKind,
    ) -> Result<Relation> {
        let (mut merged, mut hidden, mut computed) = (Vec::new(), Vec::new(), Vec::new());
        for (left, right) in pairs.iter().cloned() {
            match kind {
                JoinKind::Semi | JoinKind::Anti => merged.push(left),
                JoinKind::Inner | JoinKind::Left | JoinKind::Right => {
                    let (kept, other) = if kind == JoinKind::Right { (right, left) } else { (left, right) };
                    merged.push(kept);
                    hidden.push(other);
                }
                JoinKind::Full => {
                    let value = self.apply("coalesce", [left.value(), right.value()])?.named(&*left.name);
                    let column = self.new_column(&value);
                    computed.push((column.field.clone(), value.expr));
                    merged.push(column);
                    hidden.extend([left, right]);
                }
            }
        }
        let is_key = |column: &&Column| pairs.iter().any(|(left, right)| [left.id, right.id].contains(&column.id));
        merged.extend(scope.columns.iter().filter(|column| !is_key(column)).cloned());
        hidden.extend(scope.hidden);
        let plan = if computed.is_empty() { plan } else { build::extend(plan, computed)? };
        Ok(Relation { plan, scope: Scope { hidden, ..Scope::new(merged, scope.frames) } })
    }
}

/// The scope of a side whose rows an outer join may replace by nulls.
pub fn padded(scope: Scope, optional: bool) -> Scope {
    let pad = |column: &Column| Column { nullable: column.nullable || optional, ..column.clone() };
    Scope { hidden: scope.hidden.iter().map(pad).collect(), ..Scope::new(scope.columns.iter().map(pad), scope.frames) }
}

pub fn side_by_side(left: &Scope, right: &Scope) -> Scope {
    let columns = left.columns.iter().chain(&*right.columns).cloned();
    let frames = [&left.frames[..], &right.frames].concat();
    Scope { hidden: [&left.hidden[..], &right.hidden].concat(), ..Scope::new(columns, frames) }
}

fn key_pairs(names: &[String], left: &Scope, right: &Scope) -> Result<Vec<(Column, Column)>> {
    let key = |name: &String, scope: &Scope, side: &str| {
        let found = find(&scope.columns, std::slice::from_ref(name))?;
        found.map(|found| found.column.clone()).ok_or_else(|| {
            let (name, columns) =
                (quoted([name]), scope.columns.iter().map(|column| quoted([&column.name])).join(", "));
            let message = format!("USING column {name} is not on the {side} side of the join, which has [{columns}].");
            SparkError::analysis("UNRESOLVED_USING_COLUMN_FOR_JOIN", message)
        })
    };
    names.iter().map(|name| Ok((key(name, left, "left")?, key(name, right, "right")?))).collect()
}
