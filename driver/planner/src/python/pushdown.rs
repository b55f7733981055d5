//! Keeps filters above the nodes that make rows of their own.

use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::push_down_filter::PushDownFilter;
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use ferro_engine::nodes::{Generate, Pick, Recursion};
use ferro_functions::python::PythonNode;

/// DataFusion's rule moves a condition that reads no column, such as a subquery's, beneath any extension node. But a
/// Python function may give rows when it is given none, and a random condition must see each generated row.
#[derive(Debug, Default)]
pub(crate) struct PushFiltersToPython(PushDownFilter);

impl OptimizerRule for PushFiltersToPython {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.0.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let (mut beneath, mut is_random) = (&plan, false);
        while let LogicalPlan::Filter(filter) = beneath {
            (beneath, is_random) = (&filter.input, is_random || filter.predicate.is_volatile());
        }
        if let LogicalPlan::Extension(extension) = beneath {
            let node = extension.node.as_any();
            if node.is::<PythonNode>()
                || node.is::<Pick>()
                || node.is::<Recursion>()
                || (is_random && node.is::<Generate>())
            {
                return Ok(Transformed::no(plan));
            }
        }
        self.0.rewrite(plan, config)
    }
}
