//! A tree of inner joins, flattened into its relations and what connects them.

use datafusion::common::{Column, JoinType, NullEquality};
use datafusion::logical_expr::utils::{conjunction, disjunction, split_binary, split_conjunction};
use datafusion::logical_expr::{Expr, Join, LogicalPlan, Operator};
use itertools::Itertools;

use super::Side;
use crate::key_filter::Pushed;

pub(super) struct Graph<'p> {
    pub sides: Vec<Side<'p>>,
    /// Sets of columns that must all be equal.
    pub classes: Vec<Vec<Column>>,
    /// The other conditions.
    pub predicates: Vec<Expr>,
}

impl<'p> Graph<'p> {
    /// Unless `plan` is another kind of join.
    pub fn of(plan: &'p LogicalPlan, pushed: &[Pushed]) -> Option<Self> {
        as_inner_join(plan)?;
        let mut graph = Self { sides: Vec::new(), classes: Vec::new(), predicates: Vec::new() };
        graph.add(plan);
        // A column that a projection dropped may share its name with one from elsewhere.
        if !graph.sides.iter().flat_map(|side| side.schema().columns()).all_unique() {
            return None;
        }
        graph.derive_filters(pushed);
        Some(graph)
    }

    #[recursive::recursive]
    fn add(&mut self, plan: &'p LogicalPlan) {
        let Some(join) = as_inner_join(plan) else { return self.sides.push(Side::new(plan)) };
        self.add(&join.left);
        self.add(&join.right);
        for (left, right) in &join.on {
            match (left, right) {
                (Expr::Column(left), Expr::Column(right)) => self.equate(left, right),
                _ => self.predicates.push(left.clone().eq(right.clone())),
            }
        }
        self.predicates.extend(join.filter.iter().flat_map(split_conjunction).cloned());
    }

    fn equate(&mut self, left: &Column, right: &Column) {
        let touched = self.classes.extract_if(.., |class| class.contains(left) || class.contains(right));
        let merged = touched.flatten().chain([left.clone(), right.clone()]).unique().collect();
        self.classes.push(merged);
    }

    /// Gives each relation what follows for it alone.
    fn derive_filters(&mut self, pushed: &[Pushed]) {
        for side in &mut self.sides {
            for predicate in &self.predicates {
                implied(predicate, side).into_iter().for_each(|implied| side.require(implied));
            }
        }
        for class in &self.classes {
            let keys = self.sides.iter().flat_map(|side| members(class, side).map(|key| side.estimate.values(key)));
            let keys = keys.collect_vec();
            for side in &mut self.sides {
                let own = members(class, side).collect_vec();
                for column in &own {
                    side.estimate.shrink_domain(column, side.estimate.values(column).domain_beside(&keys));
                }
                own.iter()
                    .tuple_windows()
                    .for_each(|(&a, &b)| side.require(Expr::from(a.clone()).eq(b.clone().into())));
            }
        }
        for filter in pushed {
            let class = self.classes.iter().find(|class| class.contains(&filter.column));
            for side in &mut self.sides {
                let column = members(class.map_or(std::slice::from_ref(&filter.column), Vec::as_slice), side).next();
                column.into_iter().for_each(|column| side.push(filter.on(column)));
            }
        }
    }
}

/// The columns of `class` that `side` has.
pub(super) fn members<'c>(class: &'c [Column], side: &Side) -> impl Iterator<Item = &'c Column> + use<'c> {
    class.iter().filter(|column| side.has(column)).collect_vec().into_iter()
}

/// Looks through projections that only drop columns.
fn as_inner_join(plan: &LogicalPlan) -> Option<&Join> {
    match plan {
        LogicalPlan::Join(join) if join.join_type == JoinType::Inner => {
            (join.null_equality == NullEquality::NullEqualsNothing).then_some(join)
        }
        LogicalPlan::Projection(projection) if projection.expr.iter().all(|expr| matches!(expr, Expr::Column(_))) => {
            as_inner_join(&projection.input)
        }
        _ => None,
    }
}

/// `(a1 AND b1) OR (a2 AND b2)` implies `a1 OR a2` for the side that has the `a`s.
fn implied(predicate: &Expr, side: &Side) -> Option<Expr> {
    let own = |branch| {
        let parts = split_conjunction(branch).into_iter().filter(|part| side.covers(part) && !part.is_volatile());
        conjunction(parts.cloned())
    };
    disjunction(split_binary(predicate, Operator::Or).into_iter().map(own).collect::<Option<Vec<_>>>()?)
}
