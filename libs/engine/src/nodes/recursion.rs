//! Recursive common table expressions.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use arrow::datatypes::Field;
use datafusion::common::{DFSchema, DFSchemaRef, TableReference, internal_err};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};

/// The rows of `anchor`, then those that `step` makes of the last ones, until it makes none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recursion {
    pub anchor: Arc<LogicalPlan>,
    pub step: Arc<LogicalPlan>,
    /// The scan in `step` that stands for the last round's rows.
    pub table: TableReference,
    pub max_levels: Option<u64>,
    /// A `LIMIT` above needs no more rows than these.
    pub wanted: Option<u64>,
    schema: DFSchemaRef,
}

impl Recursion {
    pub fn new(anchor: LogicalPlan, step: LogicalPlan, table: TableReference, max_levels: Option<u64>) -> Result<Self> {
        let fields = anchor.schema().fields().iter().map(|field| Field::clone(field).with_nullable(true));
        let schema = Arc::new(DFSchema::from_unqualified_fields(fields.collect(), HashMap::new())?);
        Ok(Self { anchor: Arc::new(anchor), step: Arc::new(step), table, max_levels, wanted: None, schema })
    }
}

impl PartialOrd for Recursion {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.table.partial_cmp(&other.table).filter(|order| order.is_ne() || self == other)
    }
}

impl UserDefinedLogicalNodeCore for Recursion {
    fn name(&self) -> &str {
        "Recursion"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.anchor, &self.step]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Recursion: {}", self.table)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        let Ok([anchor, step]) = <[_; 2]>::try_from(inputs) else { return internal_err!("Recursion has two inputs") };
        Ok(Self { anchor: Arc::new(anchor), step: Arc::new(step), ..self.clone() })
    }

    fn necessary_children_exprs(&self, _: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![(0..self.anchor.schema().fields().len()).collect(); 2])
    }
}
