//! Keeps filters above the Python nodes that make rows of their own.

use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::push_down_filter::PushDownFilter;
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use ferro_functions::python::PythonNode;

/// DataFusion's rule moves a condition that reads no column, such as a subquery's, beneath any extension node. But a
/// Python function may give rows when it is given none.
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
        let mut beneath = &plan;
        while let LogicalPlan::Filter(filter) = beneath {
            beneath = &filter.input;
        }
        match beneath {
            LogicalPlan::Extension(extension) if extension.node.as_any().is::<PythonNode>() => {
                Ok(Transformed::no(plan))
            }
            _ => self.0.rewrite(plan, config),
        }
    }
}
