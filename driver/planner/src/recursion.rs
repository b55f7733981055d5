//! Recursive queries: each round is a stage, whose stored rows the next round reads.

use datafusion::common::tree_node::Transformed;
use datafusion::datasource::provider_as_source;
use datafusion::error::Result;
use datafusion::logical_expr::{LogicalPlan, TableScan};
use ferro_engine::nodes::Recursion;
use ferro_engine::source;
use ferro_functions::{ErrorKind, SparkError};

use crate::fragment::Fragment;
use crate::planner::Planner;

impl Planner<'_> {
    pub async fn recursion(&self, node: &Recursion) -> Result<Fragment> {
        let max_levels = node.max_levels.or(self.limits.recursion_levels);
        let mut round = self.measured(self.plan(&node.anchor, Vec::new()).await?).await?;
        let (schema, mut rounds, mut rows) = (round.root.schema.0.clone(), Vec::new(), 0);
        while round.rows > 0.0 {
            rounds.push(round.clone());
            rows += round.rows as u64;
            if let Some(most) = max_levels.filter(|most| rounds.len() as u64 > *most) {
                return Err(exceeded("LEVEL", most, "MAX RECURSION LEVEL or spark.sql.cteRecursionLevelLimit").into());
            }
            if node.wanted.is_some_and(|wanted| rows >= wanted) {
                break;
            }
            if let Some(most) = self.limits.recursion_rows.filter(|most| rows > *most) {
                return Err(exceeded("ROW", most, "spark.sql.cteRecursionRowLimit").into());
            }
            round = self.measured(self.query(&step_after(node, round)?).await?).await?;
            // Nothing runs under `explain`, so nothing would end the loop.
            if self.cluster.is_none() {
                rounds.push(round.clone());
                break;
            }
        }
        Ok(if rounds.is_empty() { round } else { Fragment::union(rounds, schema) })
    }
}

fn step_after(node: &Recursion, round: Fragment) -> Result<LogicalPlan> {
    let rows = provider_as_source(source::computed(round.into_dataset()));
    let read_rows = |plan: LogicalPlan| match plan {
        LogicalPlan::TableScan(scan) if scan.table_name == node.table => {
            Ok(Transformed::yes(LogicalPlan::TableScan(TableScan { source: rows.clone(), ..scan })))
        }
        other => Ok(Transformed::no(other)),
    };
    Ok(LogicalPlan::clone(&node.step).transform_up_with_subqueries(read_rows)?.data)
}

fn exceeded(measure: &str, most: u64, setting: &str) -> SparkError {
    let message =
        format!("A recursive query went past its {} limit of {most}. Raise {setting}.", measure.to_lowercase());
    SparkError::new(ErrorKind::Spark, format!("RECURSION_{measure}_LIMIT_EXCEEDED"), message)
}
