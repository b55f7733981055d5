//! Uncorrelated scalar subqueries: each runs first, and its value goes into the plan as a literal.

use arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, Subquery, lit};
use ferro_engine::plan::Kind;
use ferro_functions::{SparkError, too_many_rows};
use futures::future::try_join_all;
use itertools::Itertools;

use crate::planner::Planner;

impl Planner<'_> {
    pub async fn run_subqueries(&self, plan: &LogicalPlan) -> Result<()> {
        let mut found = Vec::new();
        let mut note = |expr: &Expr| {
            match expr {
                Expr::ScalarSubquery(subquery) if subquery.outer_ref_columns.is_empty() => found.push(subquery.clone()),
                Expr::ScalarSubquery(_) | Expr::InSubquery(_) | Expr::Exists(_) | Expr::OuterReferenceColumn(..) => {
                    return Err(SparkError::unsupported("a subquery of this form in this place").into());
                }
                _ => {}
            }
            Ok(TreeNodeRecursion::Continue)
        };
        plan.apply(|node| node.apply_expressions(|expr| expr.apply(&mut note)))?;
        try_join_all(found.into_iter().unique().map(|subquery| self.run_subquery(subquery))).await?;
        Ok(())
    }

    async fn run_subquery(&self, subquery: Subquery) -> Result<()> {
        let enough_to_tell = Kind::Limit { skip: 0, fetch: Some(2) };
        let fragment = self.query(&subquery.subquery).await?.pipe(enough_to_tell, String::new());
        let null = ScalarValue::try_new_null(fragment.root.schema.field(0).data_type())?;
        let batches = self.collect(fragment).await?;
        if batches.iter().map(RecordBatch::num_rows).sum::<usize>() > 1 {
            return Err(too_many_rows().into());
        }
        let row = batches.iter().find(|batch| batch.num_rows() == 1);
        let value = row.map_or(Ok(null), |batch| ScalarValue::try_from_array(batch.column(0), 0))?;
        self.subqueries.lock().insert(subquery, value);
        Ok(())
    }

    pub fn with_subquery_values(&self, expr: &Expr) -> Result<Expr> {
        let values = self.subqueries.lock();
        if values.is_empty() {
            return Ok(expr.clone());
        }
        let substitute = |expr: Expr| match &expr {
            Expr::ScalarSubquery(subquery) if let Some(value) = values.get(subquery) => {
                Ok(Transformed::yes(lit(value.clone())))
            }
            _ => Ok(Transformed::no(expr)),
        };
        expr.clone().transform_up(substitute).data()
    }
}
