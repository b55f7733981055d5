//! The logical rewrites, which are DataFusion's but for early aggregation and those that Python functions need.

use std::sync::{Arc, LazyLock};

use datafusion::config::ConfigOptions;
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::{Optimizer, OptimizerContext, OptimizerRule};
use ferro_functions::Result;

use crate::eager::aggregate_early;
use crate::positional::{StopAtPositional, project_sort_keys};
use crate::python::{PushFiltersToPython, extract_calls, pin_filters};
use crate::swelling::StopBeforeSwelling;

type Rule = Arc<dyn OptimizerRule + Send + Sync>;

const LEFT_OUT: &[&str] = &[
    // These two serve DataFusion's own file readers.
    "extract_leaf_expressions",
    "push_down_leaf_projections",
    // A union's order of rows is visible to users.
    "unions_to_filter",
];

static OPTIMIZER: LazyLock<Optimizer> = LazyLock::new(|| {
    let push_filters: Rule =
        Arc::new(StopBeforeSwelling { rule: Arc::new(PushFiltersToPython::default()), projections: 1 });
    let rules = Optimizer::new().rules.into_iter().filter(|rule| !LEFT_OUT.contains(&rule.name()));
    let adapt = |rule: Rule| -> Rule {
        match rule.name() {
            "push_down_filter" => Arc::new(StopAtPositional(push_filters.clone())),
            "eliminate_outer_join" => Arc::new(StopBeforeSwelling { rule, projections: usize::MAX }),
            "push_down_limit" => Arc::new(StopAtPositional(rule)),
            _ => rule,
        }
    };
    Optimizer::with_rules(rules.map(adapt).collect())
});

static OPTIONS: LazyLock<Arc<ConfigOptions>> = LazyLock::new(Arc::default);

/// The resolver has inserted every cast, so there is no analysis to run first.
pub(crate) fn optimize(plan: LogicalPlan) -> Result<LogicalPlan> {
    let context = OptimizerContext::new_with_config_options(OPTIONS.clone());
    let plan = OPTIMIZER.optimize(pin_filters(project_sort_keys(plan)?)?, &context, |_, _| {})?;
    Ok(aggregate_early(extract_calls(plan)?)?)
}
