//! Picking rows by their place.

use std::fmt;
use std::sync::Arc;

use datafusion::common::{DFSchemaRef, internal_datafusion_err};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};

/// What it keeps depends on every row that comes in, so no filter may move beneath it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Hash)]
pub struct Pick {
    pub input: Arc<LogicalPlan>,
    pub how: Picking,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash)]
pub enum Picking {
    /// All. The rows beneath have been picked by a random sequence, which a filter would shift.
    Drawn,
    Last(u64),
    /// Each row a random number of times. `mean` holds the bits of an `f64`.
    WithReplacement {
        mean: u64,
        seed: i64,
    },
}

impl UserDefinedLogicalNodeCore for Pick {
    fn name(&self) -> &str {
        "Pick"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        self.input.schema()
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Pick: {:?}", self.how)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self> {
        let input = inputs.pop().ok_or_else(|| internal_datafusion_err!("Pick has one input"))?;
        Ok(Self { input: Arc::new(input), how: self.how })
    }

    fn necessary_children_exprs(&self, output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![output_columns.to_vec()])
    }
}
