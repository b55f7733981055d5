//! The plan node behind grouping sets and sliding time windows.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use arrow::datatypes::Fields;
use datafusion::common::{DFSchema, DFSchemaRef, internal_datafusion_err};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, UserDefinedLogicalNodeCore};
use itertools::Itertools;

/// Gives each row once for each list, with the list's values as further columns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expand {
    pub input: Arc<LogicalPlan>,
    pub lists: Vec<Vec<Expr>>,
    added: Fields,
    schema: DFSchemaRef,
}

impl Expand {
    pub fn plan(input: LogicalPlan, added: Fields, lists: Vec<Vec<Expr>>) -> Result<LogicalPlan> {
        Ok(LogicalPlan::Extension(Extension { node: Arc::new(Self::new(input, added, lists)?) }))
    }

    /// The same copies, of other rows.
    pub fn over(&self, input: LogicalPlan) -> Result<LogicalPlan> {
        Self::plan(input, self.added.clone(), self.lists.clone())
    }

    fn new(input: LogicalPlan, added: Fields, lists: Vec<Vec<Expr>>) -> Result<Self> {
        let own = DFSchema::from_unqualified_fields(added.clone(), std::collections::HashMap::<String, String>::new())?;
        // What determines a column in the input may not do so here.
        let schema = input
            .schema()
            .join(&own)?
            .with_functional_dependencies(datafusion::common::FunctionalDependencies::empty())?;
        Ok(Self { input: Arc::new(input), lists, added, schema: Arc::new(schema) })
    }
}

impl PartialOrd for Expand {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (&self.input, &self.lists, &self.added).partial_cmp(&(&other.input, &other.lists, &other.added))
    }
}

impl UserDefinedLogicalNodeCore for Expand {
    fn name(&self) -> &str {
        "Expand"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        self.lists.concat()
    }

    fn fmt_for_explain(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let lists = self.lists.iter().map(|list| format!("[{}]", list.iter().join(", "))).join(", ");
        write!(formatter, "Expand {lists}")
    }

    fn with_exprs_and_inputs(&self, exprs: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self> {
        let input = inputs.pop().ok_or_else(|| internal_datafusion_err!("Expand has one input"))?;
        Self::new(input, self.added.clone(), exprs.chunks(self.added.len().max(1)).map(<[_]>::to_vec).collect())
    }

    fn necessary_children_exprs(&self, output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        let passed = self.input.schema().fields().len();
        Some(vec![output_columns.iter().copied().filter(|&column| column < passed).collect()])
    }
}
