//! A filter that moves beneath a projection gets a copy of a column's expression wherever it names that column. Through
//! a run of projections that each use a column twice, it would double again and again.

use std::sync::Arc;

use datafusion::common::HashMap;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

/// How many nodes the second and later copies may add in one step.
const MOST_COPIED_NODES: usize = 1_000;

#[derive(Debug)]
pub(crate) struct StopBeforeSwelling {
    pub rule: Arc<dyn OptimizerRule + Send + Sync>,
    /// How many the rule takes a filter through in one step.
    pub projections: usize,
}

impl OptimizerRule for StopBeforeSwelling {
    fn name(&self) -> &str {
        self.rule.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.rule.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        if would_swell(&plan, self.projections)? { Ok(Transformed::no(plan)) } else { self.rule.rewrite(plan, config) }
    }
}

/// A run of filters counts as one, since that is how it moves.
fn would_swell(mut plan: &LogicalPlan, projections: usize) -> Result<bool> {
    let (mut uses, mut copied) = (HashMap::new(), 0);
    while let LogicalPlan::Filter(filter) = plan {
        filter.predicate.add_column_ref_counts(&mut uses);
        plan = &filter.input;
    }
    for _ in 0..projections {
        let (LogicalPlan::Projection(projection), false) = (plan, uses.is_empty()) else { break };
        for (column, count) in std::mem::take(&mut uses) {
            let Some(position) = projection.schema.maybe_index_of_column(column) else { continue };
            projection.expr[position].apply(|node| {
                match node {
                    Expr::Column(read) => *uses.entry(read).or_default() += count,
                    Expr::Alias(_) => {}
                    _ => copied += count - 1,
                }
                Ok(TreeNodeRecursion::Continue)
            })?;
        }
        if copied > MOST_COPIED_NODES {
            return Ok(true);
        }
        plan = &projection.input;
    }
    Ok(false)
}
