//! Compiled expressions.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{DFSchema, ScalarValue, internal_datafusion_err};
use datafusion::error::Result;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::physical_expr::expressions::{Column, lit};
use datafusion::physical_expr::{PhysicalExpr, PhysicalExprRef, ScalarFunctionExpr, create_physical_expr};

use crate::batch::{assemble, column_name, positional, types};
use crate::logical::PARTITION_ID;

/// Expressions over one positional schema.
#[derive(Clone, Debug)]
pub struct Expressions {
    pub(super) input: SchemaRef,
    pub(super) list: Vec<PhysicalExprRef>,
}

impl Expressions {
    pub fn none(input: &SchemaRef) -> Self {
        Self { input: input.clone(), list: Vec::new() }
    }

    pub fn columns(input: &SchemaRef, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { input: input.clone(), list: columns.into_iter().map(column).collect() }
    }

    pub fn compile(exprs: &[Expr], input: &DFSchema) -> Result<Self> {
        let (properties, context) = (ExecutionProps::new(), PhysicalPlanningContext::default());
        let compile = |expr| renumber(create_physical_expr(expr, input, &properties, &context)?, &Some);
        Ok(Self { input: positional(types(input.as_arrow())), list: exprs.iter().map(compile).collect::<Result<_>>()? })
    }

    /// Adds `other`, whose column `n` is column `columns[n]` here.
    pub fn extend(&mut self, other: Self, columns: &[usize]) -> Result<()> {
        for expr in other.list {
            self.list.push(renumber(expr, &|index| columns.get(index).copied())?);
        }
        Ok(())
    }

    pub fn input(&self) -> &SchemaRef {
        &self.input
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Which column each expression is, if it is just a column.
    pub fn sources(&self) -> Vec<Option<usize>> {
        self.list.iter().map(|expr| expr.downcast_ref::<Column>().map(Column::index)).collect()
    }

    pub fn types(&self) -> Result<Vec<DataType>> {
        self.list.iter().map(|expr| expr.data_type(&self.input)).collect()
    }

    /// The values of expressions that read no column.
    pub fn constants(&self) -> Result<Vec<ScalarValue>> {
        let one_row = assemble(&self.input, Vec::new(), 1)?;
        evaluate(&self.bind(0)?, &one_row)?.iter().map(|array| ScalarValue::try_from_array(array, 0)).collect()
    }

    /// The values of expressions that do not depend on their task.
    pub fn over(&self, batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
        evaluate(&self.list, batch)
    }

    /// The expressions as the task of this partition evaluates them.
    pub(crate) fn bind(&self, partition: u32) -> Result<Vec<PhysicalExprRef>> {
        let bind = |expr: PhysicalExprRef| {
            Ok(match expr.downcast_ref::<ScalarFunctionExpr>() {
                Some(call) if call.name() == PARTITION_ID => Transformed::yes(lit(partition as i32)),
                Some(call) if let Some(fresh) = ferro_functions::for_task(call.fun(), partition) => {
                    let (field, options) = (call.return_field(&self.input)?, Arc::new(call.config_options().clone()));
                    Transformed::yes(Arc::new(ScalarFunctionExpr::new(
                        call.name(),
                        fresh.into(),
                        call.args().to_vec(),
                        field,
                        options,
                    )) as _)
                }
                _ => ferro_functions::short_circuit(expr, &self.input)?,
            })
        };
        self.list.iter().map(|expr| expr.clone().transform_up(bind).data()).collect()
    }
}

fn column(index: usize) -> PhysicalExprRef {
    Arc::new(Column::new(&column_name(index), index))
}

/// Moves each column reference to `position(index)`.
pub(crate) fn renumber(expr: PhysicalExprRef, position: &dyn Fn(usize) -> Option<usize>) -> Result<PhysicalExprRef> {
    expr.transform_up(|expr| match expr.downcast_ref::<Column>() {
        Some(old) => {
            let index = position(old.index()).ok_or_else(|| internal_datafusion_err!("{old} is out of reach"))?;
            Ok(Transformed::yes(column(index)))
        }
        None => Ok(Transformed::no(expr)),
    })
    .data()
}

pub(crate) fn evaluate(exprs: &[PhysicalExprRef], batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
    exprs.iter().map(|expr| expr.evaluate(batch)?.into_array(batch.num_rows())).collect()
}
