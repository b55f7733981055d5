//! Aggregates that can be computed in two rounds: over parts of a group, and then over those results.

use std::sync::Arc;

use datafusion::logical_expr::AggregateUDF;
use datafusion::logical_expr::expr::AggregateFunction;

use super::Aggregate;
use crate::{CastMode, SparkType};

impl Aggregate {
    /// A sum that overflowed to null would be taken for one without values.
    pub(crate) fn adds_own_results(&self) -> bool {
        match self {
            Self::Sum { result, mode: CastMode::Legacy } => !result.is_decimal(),
            other => matches!(other, Self::Sum { mode: CastMode::Ansi, .. }),
        }
    }
}

/// The function of the second round, for a group that has at least one part.
pub fn merger(call: &AggregateFunction) -> Option<Arc<AggregateUDF>> {
    if call.params.distinct || !call.params.order_by.is_empty() {
        return None;
    }
    match (call.func.inner().downcast_ref(), call.func.name()) {
        (Some(own), _) => Aggregate::adds_own_results(own).then(|| call.func.clone()),
        (None, "count") => Some(Arc::new(Aggregate::Sum { result: SparkType::Long, mode: CastMode::Ansi }.into())),
        (None, "min" | "max" | "bool_and" | "bool_or") => Some(call.func.clone()),
        _ => None,
    }
}
