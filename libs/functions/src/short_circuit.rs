//! Spark computes an operand only for the rows in which those before it are not null, so `a + 1 / b` does not fail where
//! `a` is null. Here whole columns are computed, and an operand that fails is tried again without those rows.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, new_null_array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{FieldRef, Schema, SchemaRef};
use datafusion::common::tree_node::Transformed;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{ColumnarValue, Operator};
use datafusion::physical_expr::expressions::{BinaryExpr, Column, Literal};
use datafusion::physical_expr::{PhysicalExpr, PhysicalExprRef, ScalarFunctionExpr};
use itertools::Itertools;

/// Of these, the divisor is computed first.
const DIVISIONS: [&str; 4] = ["divide", "integral_divide", "remainder", "positive_modulo"];

/// Makes `expr` skip an operand as Spark does, if it is null whenever an operand is and a later one can fail.
pub fn short_circuit(expr: PhysicalExprRef, input: &Schema) -> Result<Transformed<PhysicalExprRef>> {
    use Operator::*;
    let (call, binary) = (expr.downcast_ref::<ScalarFunctionExpr>(), expr.downcast_ref::<BinaryExpr>());
    let is_strict = call.is_some_and(|call| call.fun().is_strict())
        || binary.is_some_and(|binary| !matches!(binary.op(), And | Or | IsDistinctFrom | IsNotDistinctFrom));
    let mut operands = expr.children().into_iter().cloned().collect_vec();
    let is_null =
        |operand: &PhysicalExprRef| operand.downcast_ref::<Literal>().is_some_and(|known| known.value().is_null());
    if is_strict && operands.iter().any(is_null) {
        return Ok(Transformed::yes(Arc::new(Literal::new(ScalarValue::try_new_null(&expr.data_type(input)?)?))));
    }
    let mut order = (0..operands.len()).filter(|&at| operands[at].downcast_ref::<Literal>().is_none()).collect_vec();
    if call.is_some_and(|call| DIVISIONS.contains(&call.name().trim_start_matches("try_"))) {
        order.reverse();
    }
    if !is_strict || order.iter().skip(1).all(|&at| operands[at].downcast_ref::<Column>().is_some()) {
        return Ok(Transformed::no(expr));
    }
    let (mut computed, mut fields) = (Vec::new(), Vec::new());
    for (place, at) in order.into_iter().enumerate() {
        let field = operands[at].return_field(input)?.as_ref().clone().with_name("operand").with_nullable(true);
        computed.push(std::mem::replace(&mut operands[at], Arc::new(Column::new(field.name(), place))));
        fields.push(field);
    }
    let (result, schema) = (expr.return_field(input)?, Arc::new(Schema::new(fields)));
    let operation = expr.with_new_children(operands)?;
    Ok(Transformed::yes(Arc::new(ShortCircuit { operands: computed, schema, operation, result })))
}

#[derive(Clone, Debug, Eq)]
struct ShortCircuit {
    /// In the order in which Spark computes them.
    operands: Vec<PhysicalExprRef>,
    schema: SchemaRef,
    /// It reads the operands as columns.
    operation: PhysicalExprRef,
    result: FieldRef,
}

impl PhysicalExpr for ShortCircuit {
    fn return_field(&self, _: &Schema) -> Result<FieldRef> {
        Ok(self.result.clone())
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        let mut columns: Vec<ArrayRef> = Vec::with_capacity(self.operands.len());
        for operand in &self.operands {
            let value = operand.evaluate(batch).or_else(|error| {
                let union = |all: Option<_>, column: &ArrayRef| {
                    NullBuffer::union(all.as_ref(), column.logical_nulls().as_ref())
                };
                match columns.iter().fold(None, union).filter(|present| present.null_count() > 0) {
                    Some(present) if present.null_count() == present.len() => {
                        Ok(new_null_array(self.schema.field(columns.len()).data_type(), present.len()).into())
                    }
                    Some(present) => operand.evaluate_selection(batch, &present.into_inner().into()),
                    None => Err(error),
                }
            });
            columns.push(value?.into_array(batch.num_rows())?);
        }
        self.operation.evaluate(&RecordBatch::try_new(self.schema.clone(), columns)?)
    }

    fn children(&self) -> Vec<&PhysicalExprRef> {
        self.operands.iter().collect()
    }

    fn with_new_children(self: Arc<Self>, operands: Vec<PhysicalExprRef>) -> Result<PhysicalExprRef> {
        Ok(Arc::new(Self { operands, ..Arc::unwrap_or_clone(self) }))
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for ShortCircuit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of ({})", self.operation, self.operands.iter().format(", "))
    }
}

impl PartialEq for ShortCircuit {
    fn eq(&self, other: &Self) -> bool {
        self.operands == other.operands && self.operation.eq(&other.operation)
    }
}

impl Hash for ShortCircuit {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.operands, &self.operation).hash(state);
    }
}
