//! What is computed over a window, as one DataFusion window function.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, internal_err};
use datafusion::logical_expr::expr::WindowFunction;
use datafusion::logical_expr::function::{PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion::logical_expr::{
    AggregateUDFImpl, Expr, PartitionEvaluator, Signature, SortExpr, WindowFunctionDefinition, WindowUDF, WindowUDFImpl,
};
use serde::{Deserialize, Serialize};

use crate::SparkType;
use crate::aggregate::Aggregate;
use crate::kernel::UNCHECKED;
use crate::python::PythonCall;

/// Its arguments are those of the operation, then the `FILTER` condition, then two for each [`Edge::Value`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WindowCall {
    pub(super) operation: Operation,
    pub(super) result: SparkType,
    pub(super) is_filtered: bool,
    pub(super) edges: [Edge; 2],
    pub(super) name: String,
    /// The function that a feed is for, until the planner parts the two.
    #[serde(skip)]
    pub(super) python: Option<PythonCall>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Operation {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumulativeShare,
    Tile(usize),
    /// Takes the value and its default.
    Shift {
        offset: i64,
        ignore_nulls: bool,
    },
    Nth {
        skipped: usize,
        from_end: bool,
        ignore_nulls: bool,
    },
    Count,
    Extreme {
        largest: bool,
    },
    BitAnd,
    BitOr,
    BitXor,
    /// Takes structs of this type; see [`super::feed`].
    Feed(SparkType),
    Aggregate {
        aggregate: Aggregate,
        is_distinct: bool,
    },
}

/// Where a frame begins or ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Edge {
    Partition,
    /// So many rows after the current one.
    Rows(i32),
    /// With the rows that tie with the current one.
    Peers,
    /// Takes the sort key, and the value of it at which the frame begins or ends.
    Value,
}

impl WindowCall {
    pub(super) fn new(operation: Operation, result: &SparkType) -> Self {
        let name = match &operation {
            Operation::Aggregate { aggregate, .. } => aggregate.name().to_owned(),
            other => format!("{other:?}"),
        };
        Self { operation, result: result.clone(), is_filtered: false, edges: [Edge::Partition; 2], name, python: None }
    }

    /// The call that a window expression makes.
    pub fn of(function: &WindowFunction) -> Option<&Self> {
        match &function.fun {
            WindowFunctionDefinition::WindowUDF(function) => function.inner().downcast_ref(),
            WindowFunctionDefinition::AggregateUDF(_) => None,
        }
    }

    pub(super) fn into_expr(self, args: Vec<Expr>, partition: Vec<Expr>, order: Vec<SortExpr>) -> Expr {
        let mut function = WindowFunction::new(Arc::new(WindowUDF::from(self)), args);
        (function.params.partition_by, function.params.order_by) = (partition, order);
        function.into()
    }
}

impl WindowUDFImpl for WindowCall {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &UNCHECKED
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn field(&self, args: WindowUDFFieldArgs) -> Result<FieldRef> {
        Ok(Arc::new(Field::new(args.name(), self.result.to_arrow(), true)))
    }

    fn partition_evaluator(&self, _: PartitionEvaluatorArgs) -> Result<Box<dyn PartitionEvaluator>> {
        internal_err!("windows are computed by Ferro's own operator")
    }
}
