//! The sides of a tree of inner joins, with what its conditions imply for each.

use datafusion::common::Column;
use datafusion::logical_expr::utils::{conjunction, disjunction, split_binary, split_conjunction};
use datafusion::logical_expr::{Expr, Operator};
use itertools::Itertools;

use super::{Side, Tree};
use crate::key_filter::Pushed;

pub(super) struct Graph<'p> {
    pub sides: Vec<Side<'p>>,
    /// Sets of columns that must all be equal.
    pub classes: Vec<Vec<Column>>,
    /// The other conditions.
    pub predicates: Vec<Expr>,
}

impl<'p> Graph<'p> {
    pub fn new(Tree { tables, equal, predicates }: Tree<'p>, pushed: &[Pushed]) -> Self {
        let mut graph = Self { sides: tables.into_iter().map(Side::new).collect(), classes: Vec::new(), predicates };
        equal.iter().for_each(|(left, right)| graph.equate(left, right));
        graph.derive_filters(pushed);
        graph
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

/// `(a1 AND b1) OR (a2 AND b2)` implies `a1 OR a2` for the side that has the `a`s.
fn implied(predicate: &Expr, side: &Side) -> Option<Expr> {
    let own = |branch| {
        let parts = split_conjunction(branch).into_iter().filter(|part| side.covers(part) && !part.is_volatile());
        conjunction(parts.cloned())
    };
    disjunction(split_binary(predicate, Operator::Or).into_iter().map(own).collect::<Option<Vec<_>>>()?)
}
