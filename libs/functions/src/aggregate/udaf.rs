//! Ferro's own aggregates, as one DataFusion UDAF.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::Result;
use datafusion::logical_expr::expr::AggregateFunctionParams;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{Accumulator, AggregateUDFImpl, GroupsAccumulator, Signature};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::adapters::{Grouped, OneGroup};
use super::cardinality::Cardinality;
use super::collector::Collector;
use super::sketch::Sketch;
use super::statistics::Statistic;
use super::sum;
use super::summary::Summary;
use crate::kernel::UNCHECKED;
use crate::{CastMode, SparkType};

/// Each takes one column, and skips its nulls. Several arguments come as a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Aggregate {
    Sum { result: SparkType, mode: CastMode },
    Statistic(Statistic),
    Cardinality { bits: u32 },
    Collected { summary: Summary, result: SparkType },
    Sketched { sketch: Sketch, result: SparkType },
}

impl Aggregate {
    pub(crate) fn grouped(&self, input: &DataType) -> Box<dyn Grouped> {
        match self {
            Self::Sum { result, mode } => sum::accumulator(result, *mode),
            Self::Statistic(statistic) => statistic.accumulator().0,
            Self::Cardinality { bits } => Cardinality::boxed(*bits),
            Self::Collected { summary, .. } => Collector::boxed(summary.clone(), false, input),
            Self::Sketched { sketch, .. } => sketch.accumulator(input),
        }
    }

    pub(crate) fn grouped_as(&self, input: &DataType, is_distinct: bool) -> Box<dyn Grouped> {
        match (is_distinct, self) {
            (false, _) => self.grouped(input),
            (true, Self::Collected { summary, .. }) => Collector::boxed(summary.clone(), true, input),
            (true, _) => Collector::boxed(Summary::Then(Box::new(self.clone())), true, input),
        }
    }

    pub(crate) fn result(&self) -> SparkType {
        match self {
            Self::Sum { result, .. } | Self::Collected { result, .. } | Self::Sketched { result, .. } => result.clone(),
            Self::Statistic(_) => SparkType::Double,
            Self::Cardinality { .. } => SparkType::Long,
        }
    }
}

impl AggregateUDFImpl for Aggregate {
    /// Not `sum`: the optimizer takes a function of that name for its own, and rewrites it as such.
    fn name(&self) -> &str {
        match self {
            Self::Sum { mode: CastMode::Ansi, .. } => "checked_sum",
            Self::Sum { mode: CastMode::Legacy, .. } => "legacy_sum",
            Self::Sum { mode: CastMode::Try, .. } => "try_sum",
            Self::Statistic(_) => "statistic",
            Self::Cardinality { .. } => "approx_count_distinct",
            Self::Collected { .. } => "collect",
            // In a correlated subquery with no rows, Spark has an empty table for these, and null for other sketches.
            Self::Sketched { sketch: Sketch::Bitmap(_) | Sketch::CountMin(_), .. } => "table",
            Self::Sketched { .. } => "sketch",
        }
    }

    /// DataFusion tells columns apart by this name, so it must show all that a result depends on.
    fn schema_name(&self, params: &AggregateFunctionParams) -> Result<String> {
        let args = params.args.iter().chain(params.filter.as_deref()).join(", ");
        Ok(format!("{self:?}({}{args})", if params.distinct { "DISTINCT " } else { "" }))
    }

    fn signature(&self) -> &Signature {
        &UNCHECKED
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.result().to_arrow())
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let types = match self {
            Self::Sum { result, mode } if !args.is_distinct => sum::state_types(result, *mode),
            Self::Statistic(statistic) if !args.is_distinct => vec![DataType::Float64; statistic.accumulator().1],
            Self::Cardinality { .. } => vec![DataType::Binary],
            Self::Sketched { .. } if !args.is_distinct => {
                vec![DataType::Binary, args.input_fields[0].data_type().clone()]
            }
            _ => vec![DataType::new_list(args.input_fields[0].data_type().clone(), true)],
        };
        let field = |(part, data_type)| Arc::new(Field::new(format!("{}[{part}]", args.name), data_type, true));
        Ok(types.into_iter().enumerate().map(field).collect())
    }

    fn accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        let input = args.expr_fields[0].data_type();
        Ok(Box::new(OneGroup::new(self.grouped_as(input, args.is_distinct), input)))
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn groups_accumulator_supported_for_types(&self, _: &[DataType], _: bool) -> Option<bool> {
        Some(true)
    }

    fn create_groups_accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(self.grouped_as(args.expr_fields[0].data_type(), args.is_distinct))
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }
}
