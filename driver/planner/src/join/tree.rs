//! A tree of inner joins, flattened into its tables and what connects them.

use datafusion::common::{Column, JoinType, NullEquality};
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{Expr, Join, LogicalPlan};
use itertools::Itertools;

#[derive(Default)]
pub(crate) struct Tree<'p> {
    pub tables: Vec<&'p LogicalPlan>,
    /// Each pair is of two tables.
    pub equal: Vec<(Column, Column)>,
    /// The other conditions.
    pub predicates: Vec<Expr>,
}

impl<'p> Tree<'p> {
    /// If `plan` is an inner join, or only drops columns of one.
    pub fn of(plan: &'p LogicalPlan) -> Option<Self> {
        as_inner_join(plan)?;
        let mut tree = Self::default();
        tree.add(plan);
        // A column that a projection dropped may share its name with one from elsewhere.
        tree.tables.iter().flat_map(|table| table.schema().columns()).all_unique().then_some(tree)
    }

    #[recursive::recursive]
    fn add(&mut self, plan: &'p LogicalPlan) {
        let Some(join) = as_inner_join(plan) else { return self.tables.push(plan) };
        self.add(&join.left);
        self.add(&join.right);
        for (left, right) in &join.on {
            match (left, right) {
                (Expr::Column(left), Expr::Column(right)) => self.equal.push((left.clone(), right.clone())),
                _ => self.predicates.push(left.clone().eq(right.clone())),
            }
        }
        self.predicates.extend(join.filter.iter().flat_map(split_conjunction).cloned());
    }
}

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
