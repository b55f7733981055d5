//! Joins. A tree of inner joins is put in order as a whole; every join then picks its strategy from measured sizes.

mod graph;
mod operator;
mod order;
mod shuffled;
mod side;
mod strategy;
mod tree;

use datafusion::common::{Column, JoinType, NullEquality};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, Join, LogicalPlan};

use crate::fragment::Fragment;
use crate::key_filter::Pushed;
use crate::planner::Planner;
use graph::Graph;
use side::Side;
pub(crate) use tree::Tree;

/// What a join of a left and a right side computes.
#[derive(Clone)]
struct Condition {
    join_type: JoinType,
    keys: Vec<(Expr, Expr)>,
    residual: Option<Expr>,
    nulls_match: bool,
    not_in_keys: Option<usize>,
    /// The column that a mark join adds.
    mark: Option<Column>,
}

impl Condition {
    fn inner(keys: Vec<(Expr, Expr)>, residual: Option<Expr>) -> Self {
        Self { join_type: JoinType::Inner, keys, residual, nulls_match: false, not_in_keys: None, mark: None }
    }

    /// The same join, for the sides the other way round.
    fn swapped(self) -> Self {
        let keys = self.keys.into_iter().map(|(left, right)| (right, left)).collect();
        Self { join_type: self.join_type.swap(), keys, ..self }
    }
}

impl Planner<'_> {
    pub async fn inner_joins(&self, plan: &LogicalPlan, tree: Tree<'_>, pushed: &[Pushed]) -> Result<Fragment> {
        let output = plan.schema().columns();
        self.join_in_order(Graph::new(tree, pushed), &output).await?.select_named(output)
    }

    pub async fn join(&self, plan: &LogicalPlan, join: &Join, pushed: Vec<Pushed>) -> Result<Fragment> {
        let output = plan.schema().columns();
        let is_mark = matches!(join.join_type, JoinType::LeftMark | JoinType::RightMark);
        let condition = Condition {
            join_type: join.join_type,
            keys: join.on.clone(),
            residual: join.filter.clone(),
            nulls_match: join.null_equality == NullEquality::NullEqualsNull,
            not_in_keys: join.null_aware.then_some(join.null_aware_value_keys),
            mark: output.last().filter(|_| is_mark).cloned(),
        };
        let (mut left, mut right) = (Side::new(&join.left), Side::new(&join.right));
        // Copies of a key change nothing on the side that is only searched, but each would be paired with every match.
        match join.join_type {
            _ if join.filter.is_some() => {}
            JoinType::LeftSemi | JoinType::LeftAnti | JoinType::LeftMark => right.thin_out(),
            JoinType::RightSemi | JoinType::RightAnti | JoinType::RightMark => left.thin_out(),
            _ => {}
        }
        // A filter rejects nulls, so an outer join's padded row goes the way of the row that it stands in for.
        for filter in pushed {
            [&mut left, &mut right]
                .into_iter()
                .filter(|side| side.has(&filter.column))
                .for_each(|side| side.push(filter.clone()));
        }
        self.join_sides(left, right, condition).await?.select_named(output)
    }
}
