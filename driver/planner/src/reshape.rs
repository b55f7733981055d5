//! Generators, samples and tails.

use datafusion::error::Result;
use datafusion::logical_expr::UserDefinedLogicalNodeCore;
use ferro_engine::batch::{positional, types};
use ferro_engine::nodes::{Generate, Picking};
use ferro_engine::plan::Kind;

use crate::fragment::Fragment;
use crate::planner::Planner;

/// A guess.
pub(crate) const ELEMENTS_PER_ROW: f64 = 8.0;

pub(crate) fn generate(input: Fragment, node: &Generate) -> Result<Fragment> {
    let collection = input.schema.index_of_column(&node.collection)?;
    let carried: Vec<_> = (0..input.schema.fields().len()).filter(|column| *column != collection).map(Some).collect();
    let (kind, label) = (Kind::Generate { collection, how: node.how }, format!("Generate {}", node.collection));
    let generated = input.then(kind, positional(types(node.schema().as_arrow())), label).follow_clustering(&carried);
    Ok(Fragment { rows: generated.rows * ELEMENTS_PER_ROW, ..generated })
}

impl Planner<'_> {
    pub async fn pick(&self, input: Fragment, how: Picking) -> Result<Fragment> {
        match how {
            Picking::Drawn => Ok(input),
            Picking::WithReplacement { mean, seed } => {
                let mean = f64::from_bits(mean);
                let input = Fragment { rows: input.rows * mean, ..input };
                Ok(input.pipe(Kind::Resample { mean, seed }, format!("Sample {mean} with replacement")))
            }
            Picking::Last(wanted) => self.last_rows(input, wanted).await,
        }
    }

    /// Stores ever more of the last tasks' rows, until they are enough.
    async fn last_rows(&self, input: Fragment, wanted: u64) -> Result<Fragment> {
        let mut tasks = 1_usize;
        loop {
            let first = input.splits.len().saturating_sub(tasks);
            let stored = self.store(input.tasks_from(first)).await?;
            if stored.rows >= wanted || first == 0 {
                let kind = Kind::Limit { skip: stored.rows.saturating_sub(wanted) as usize, fetch: None };
                return Ok(stored.read_all(input.schema).pipe(kind, format!("Limit to the last {wanted}")));
            }
            tasks *= 8;
        }
    }
}
