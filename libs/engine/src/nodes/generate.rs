//! `explode` and its kin.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use arrow::datatypes::FieldRef;
use datafusion::common::{Column, DFSchema, DFSchemaRef, internal_datafusion_err};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};
use serde::{Deserialize, Serialize};

/// How an array or a map becomes rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spreading {
    /// Whether one that is null or empty gives a row of nulls.
    pub outer: bool,
    /// Whether each element's position comes before it.
    pub positions: bool,
    /// Whether each element is a struct or a map's entry, whose fields become columns.
    pub fields: bool,
}

/// Repeats each row for the elements of one of its columns. That column goes, and the generated ones come last.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Generate {
    pub input: Arc<LogicalPlan>,
    pub collection: Column,
    pub how: Spreading,
    generated: Vec<FieldRef>,
    schema: DFSchemaRef,
}

impl Generate {
    pub fn new(input: LogicalPlan, collection: Column, how: Spreading, generated: Vec<FieldRef>) -> Result<Self> {
        let carried = input.schema().iter().filter(|(_, field)| *field.name() != collection.name);
        let carried = carried.map(|(table, field)| (table.cloned(), field.clone()));
        let fields = carried.chain(generated.iter().map(|field| (None, field.clone()))).collect();
        let schema = Arc::new(DFSchema::new_with_metadata(fields, HashMap::new())?);
        Ok(Self { input: Arc::new(input), collection, how, generated, schema })
    }
}

impl PartialOrd for Generate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.input.partial_cmp(&other.input).filter(|order| order.is_ne() || self == other)
    }
}

impl UserDefinedLogicalNodeCore for Generate {
    fn name(&self) -> &str {
        "Generate"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        vec![Expr::Column(self.collection.clone())]
    }

    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        self.generated.iter().map(|field| field.name().clone()).collect()
    }

    fn fmt_for_explain(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Generate: {}", self.collection)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self> {
        let input = inputs.pop().ok_or_else(|| internal_datafusion_err!("Generate has one input"))?;
        Self::new(input, self.collection.clone(), self.how, self.generated.clone())
    }

    fn necessary_children_exprs(&self, output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        let source =
            |&output: &usize| self.input.schema().index_of_column_by_name(None, self.schema.field(output).name());
        Some(vec![output_columns.iter().filter_map(source).collect()])
    }
}
