//! Grouped and global aggregates.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use datafusion::logical_expr::AggregateUDF;
use datafusion::physical_expr::PhysicalExprRef;
use datafusion::physical_expr::aggregate::AggregateExprBuilder;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, PhysicalGroupBy};
use datafusion::physical_plan::empty::EmptyExec;
use serde::{Deserialize, Serialize};

use super::Expressions;
use crate::batch::{column_name, positional, types};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aggregation {
    pub phase: Phase,
    /// In every phase, keys and values refer to the rows before any aggregation.
    pub keys: Expressions,
    /// What the calls read.
    pub values: Expressions,
    pub calls: Vec<AggregateCall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// Rows to keys and intermediate states.
    Partial,
    /// Those states to values.
    Final,
    /// Rows to values, when each group is whole in one task.
    Complete,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AggregateCall {
    #[serde(with = "super::codec::aggregate_function")]
    pub function: Arc<AggregateUDF>,
    /// Places among the aggregation's values.
    pub arguments: Vec<usize>,
    pub filter: Option<usize>,
    pub distinct: bool,
    pub ignore_nulls: bool,
}

impl Aggregation {
    pub fn schema(&self, input: &SchemaRef) -> Result<SchemaRef> {
        Ok(positional(types(&self.over(Arc::new(EmptyExec::new(input.clone())), 0)?.schema())))
    }

    pub(crate) fn over(&self, input: Arc<dyn ExecutionPlan>, partition: u32) -> Result<AggregateExec> {
        let (mode, keys) = match self.phase {
            Phase::Partial => (AggregateMode::Partial, self.keys.bind(partition)?),
            Phase::Complete => (AggregateMode::Single, self.keys.bind(partition)?),
            Phase::Final => {
                let column = |index| Arc::new(Column::new(&column_name(index), index)) as PhysicalExprRef;
                (AggregateMode::Final, (0..self.keys.len()).map(column).collect())
            }
        };
        let keys = keys.into_iter().enumerate().map(|(index, key)| (key, column_name(index))).collect();
        let (values, mut calls, mut filters) = (self.values.bind(partition)?, Vec::new(), Vec::new());
        let value = |&place: &usize| values[place].clone();
        for (index, call) in self.calls.iter().enumerate() {
            let builder = AggregateExprBuilder::new(call.function.clone(), call.arguments.iter().map(value).collect())
                .schema(self.keys.input().clone())
                .alias(format!("a{index}"))
                .with_distinct(call.distinct)
                .with_ignore_nulls(call.ignore_nulls);
            calls.push(Arc::new(builder.build()?));
            filters.push(call.filter.as_ref().map(value).filter(|_| self.phase != Phase::Final));
        }
        AggregateExec::try_new(
            mode,
            PhysicalGroupBy::new_single(keys),
            calls,
            filters,
            input,
            self.keys.input().clone(),
        )
    }
}
