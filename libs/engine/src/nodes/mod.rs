//! Logical nodes that make or drop rows in ways that DataFusion's do not.

mod generate;
mod pick;
mod recursion;

use std::sync::Arc;

use datafusion::logical_expr::{Extension, LogicalPlan, UserDefinedLogicalNode};

pub use generate::{Generate, Spreading};
pub use pick::{Pick, Picking};
pub use recursion::Recursion;

pub fn into_plan(node: impl UserDefinedLogicalNode + 'static) -> LogicalPlan {
    LogicalPlan::Extension(Extension { node: Arc::new(node) })
}

/// The node at the top of `plan`, if it is a `T`.
pub fn as_node<T: 'static>(plan: &LogicalPlan) -> Option<&T> {
    let LogicalPlan::Extension(extension) = plan else { return None };
    extension.node.as_any().downcast_ref()
}
