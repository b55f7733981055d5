//! Join order, physical planning, stage cutting and re-planning between stages.
//!
//! Planning and running are one walk over the optimized plan. Operators pile up in a [`fragment::Fragment`] until rows
//! must move between tasks; the fragment then runs as a stage, and the walk goes on from its measured size.
//!
//! ```text
//! LogicalPlan ─> optimize ─> walk ──fragment──> Cluster::shuffle ──sizes──> walk ─> ... ─> the result stage
//! ```

mod aggregate;
mod arrange;
mod barrier;
mod cache;
mod cluster;
mod eager;
mod estimate;
mod exchange;
mod explain;
mod files;
mod fragment;
mod join;
mod key_filter;
mod optimize;
mod order;
mod planner;
mod positional;
mod python;
mod recursion;
mod reshape;
mod selectivity;
mod source;
mod subquery;
mod swelling;
mod window;
mod write;

use datafusion::logical_expr::LogicalPlan;
use ferro_conf::Conf;
use ferro_engine::plan::Dataset;
use ferro_functions::Result;

pub use arrange::checked_task_count;
pub use cluster::{Cluster, Shuffled, Size, Stage};
use planner::Planner;
pub use write::write;

/// Runs every stage of `plan` but the last, and returns that one. Its tasks give the result, in order.
pub async fn run(plan: LogicalPlan, cluster: &dyn Cluster, conf: &Conf) -> Result<Dataset> {
    let planner = Planner::new(Some(cluster), cluster.slots(), conf);
    Ok(planner.query(&optimize::optimize(plan)?).await?.into_dataset())
}

/// The stages that `plan` would have if every estimate were right. Nothing runs.
pub async fn explain(plan: LogicalPlan, slots: usize, conf: &Conf) -> Result<String> {
    let planner = Planner::new(None, slots, conf);
    let result = planner.query(&optimize::optimize(plan)?).await?;
    Ok(explain::render(&result, &planner.explained.lock()))
}
