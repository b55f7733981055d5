//! What Spark's plans can say about partitions and DataFusion's cannot.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::common::{DFSchemaRef, internal_datafusion_err, internal_err};
use datafusion::error::Result;
use datafusion::logical_expr::{
    Expr, Extension, LogicalPlan, ScalarUDF, SortExpr, UserDefinedLogicalNodeCore, Volatility, create_udf,
};
use itertools::Itertools;

/// Changes where rows are, or their order, but not the rows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Hash)]
pub struct Arrange {
    pub input: Arc<LogicalPlan>,
    pub how: Arrangement,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Hash)]
pub enum Arrangement {
    /// Round robin when there are no keys.
    Repartition {
        partitions: Option<usize>,
        keys: Vec<Expr>,
    },
    Coalesce {
        partitions: usize,
    },
    /// Each row goes to the partition that its `id`, a long, names.
    ById {
        partitions: usize,
        id: Expr,
    },
    Ranges {
        partitions: Option<usize>,
        order: Vec<SortExpr>,
    },
    /// Moves nothing, but tells a join above how to.
    JoinHint(JoinHint),
    SortWithinPartitions {
        order: Vec<SortExpr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash)]
pub enum JoinHint {
    Broadcast,
    Shuffle,
}

pub fn repartition(input: LogicalPlan, partitions: Option<usize>, keys: Vec<Expr>) -> LogicalPlan {
    arrange(input, Arrangement::Repartition { partitions, keys })
}

pub fn coalesce(input: LogicalPlan, partitions: usize) -> LogicalPlan {
    arrange(input, Arrangement::Coalesce { partitions })
}

pub fn sort_within_partitions(input: LogicalPlan, order: Vec<SortExpr>) -> LogicalPlan {
    arrange(input, Arrangement::SortWithinPartitions { order })
}

pub fn arrange(input: LogicalPlan, how: Arrangement) -> LogicalPlan {
    LogicalPlan::Extension(Extension { node: Arc::new(Arrange { input: Arc::new(input), how }) })
}

pub const PARTITION_ID: &str = "spark_partition_id";

/// `spark_partition_id()`. Each task replaces the call with its own number.
pub fn partition_id() -> Expr {
    partition_id_function().call(Vec::new())
}

pub(crate) fn partition_id_function() -> ScalarUDF {
    let unbound = |_: &[_]| internal_err!("{PARTITION_ID} was evaluated outside a task");
    create_udf(PARTITION_ID, Vec::new(), DataType::Int32, Volatility::Volatile, Arc::new(unbound))
}

impl UserDefinedLogicalNodeCore for Arrange {
    fn name(&self) -> &str {
        "Arrange"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        self.input.schema()
    }

    fn expressions(&self) -> Vec<Expr> {
        match &self.how {
            Arrangement::Repartition { keys, .. } => keys.clone(),
            Arrangement::ById { id, .. } => vec![id.clone()],
            Arrangement::Coalesce { .. } | Arrangement::JoinHint(_) => Vec::new(),
            Arrangement::SortWithinPartitions { order } | Arrangement::Ranges { order, .. } => {
                order.iter().map(|key| key.expr.clone()).collect()
            }
        }
    }

    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        HashSet::new()
    }

    fn fmt_for_explain(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.how {
            Arrangement::Repartition { keys, .. } => write!(formatter, "Repartition: {}", keys.iter().join(", ")),
            Arrangement::Ranges { order, .. } => write!(formatter, "Ranges: {}", order.iter().join(", ")),
            Arrangement::ById { id, .. } => write!(formatter, "ById: {id}"),
            Arrangement::JoinHint(hint) => write!(formatter, "JoinHint: {hint:?}"),
            Arrangement::Coalesce { partitions } => write!(formatter, "Coalesce: {partitions}"),
            Arrangement::SortWithinPartitions { order } => {
                write!(formatter, "SortWithinPartitions: {}", order.iter().join(", "))
            }
        }
    }

    fn with_exprs_and_inputs(&self, exprs: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self> {
        let input = inputs.pop().ok_or_else(|| internal_datafusion_err!("Arrange has one input"))?;
        let how = match &self.how {
            &Arrangement::Repartition { partitions, .. } => Arrangement::Repartition { partitions, keys: exprs },
            Arrangement::Coalesce { .. } | Arrangement::JoinHint(_) => self.how.clone(),
            &Arrangement::ById { partitions, .. } => {
                Arrangement::ById { partitions, id: exprs.into_iter().next().unwrap_or_default() }
            }
            Arrangement::Ranges { partitions, order } => Arrangement::Ranges {
                partitions: *partitions,
                order: order.iter().zip(exprs).map(|(key, expr)| key.with_expr(expr)).collect(),
            },
            Arrangement::SortWithinPartitions { order } => Arrangement::SortWithinPartitions {
                order: order.iter().zip(exprs).map(|(key, expr)| key.with_expr(expr)).collect(),
            },
        };
        Ok(Self { input: Arc::new(input), how })
    }

    fn necessary_children_exprs(&self, output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![output_columns.to_vec()])
    }
}
