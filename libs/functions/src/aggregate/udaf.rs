//! Ferro's own aggregates, as one DataFusion UDAF.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::Result;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::{AggregateOrderSensitivity, format_state_name};
use datafusion::logical_expr::{Accumulator, AggregateUDFImpl, GroupsAccumulator, Signature};
use serde::{Deserialize, Serialize};

use super::adapters::{Distinct, OneGroup};
use super::moments::{Moments, Statistic};
use super::sum;
use crate::kernel::UNCHECKED;
use crate::{CastMode, SparkType};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Aggregate {
    Sum { result: SparkType, mode: CastMode },
    Spread(Statistic),
}

impl Aggregate {
    pub(super) fn grouped(&self) -> Box<dyn GroupsAccumulator> {
        match self {
            Self::Sum { result, mode } => sum::accumulator(result, *mode),
            Self::Spread(statistic) => Box::new(Moments::new(*statistic)),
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
            Self::Spread(statistic) => statistic.name(),
        }
    }

    fn signature(&self) -> &Signature {
        &UNCHECKED
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(match self {
            Self::Sum { result, .. } => result.to_arrow(),
            Self::Spread(_) => DataType::Float64,
        })
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let columns = match self {
            _ if args.is_distinct => {
                vec![("values", DataType::new_list(args.input_fields[0].data_type().clone(), true))]
            }
            Self::Sum { result, mode } => sum::state_columns(result, *mode),
            Self::Spread(_) => ["count", "mean", "squares"].map(|name| (name, DataType::Float64)).into(),
        };
        let field = |(name, data_type)| Arc::new(Field::new(format_state_name(args.name, name), data_type, true));
        Ok(columns.into_iter().map(field).collect())
    }

    fn accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        let input = args.expr_fields[0].data_type();
        Ok(match args.is_distinct {
            true => Box::new(Distinct::new(self.clone(), input)?),
            false => Box::new(OneGroup::new(self, input)),
        })
    }

    fn groups_accumulator_supported(&self, args: AccumulatorArgs) -> bool {
        !args.is_distinct
    }

    fn groups_accumulator_supported_for_types(&self, _: &[DataType], is_distinct: bool) -> Option<bool> {
        Some(!is_distinct)
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(self.grouped())
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }
}
