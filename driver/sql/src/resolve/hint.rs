//! Hints, about partitions and joins.

use datafusion::common::ScalarValue;
use ferro_engine::logical::{self, Arrangement, JoinHint};
use ferro_functions::{Result, SparkError};
use itertools::Itertools;

use super::{Relation, Resolver};
use crate::tree::{Direction, Expr, Step};

impl Resolver<'_> {
    /// Spark itself only warns of a hint that it does not know.
    pub(super) fn hint(&self, input: Relation, name: &str, args: &[Expr]) -> Result<Relation> {
        let (partitions, keys) = match args {
            [Expr::Literal(ScalarValue::Int32(count), _), keys @ ..] => (*count, keys),
            keys => (None, keys),
        };
        let as_column = |key: &Expr| match key {
            Expr::Literal(ScalarValue::Utf8View(Some(name)), _) => crate::name::split(name).map(Expr::column),
            other => Ok(other.clone()),
        };
        let step = match (name.to_uppercase().as_str(), partitions, keys) {
            ("REPARTITION" | "REBALANCE", ..) => {
                Step::Repartition { partitions, keys: keys.iter().map(as_column).try_collect()? }
            }
            ("COALESCE", Some(partitions), []) => Step::Coalesce(partitions),
            ("COALESCE", ..) => {
                let message = "The hint COALESCE takes one argument, a number of partitions.";
                return Err(SparkError::analysis("INVALID_PARAMETER_VALUE.INTEGER", message));
            }
            ("REPARTITION_BY_RANGE", _, []) => Step::Repartition { partitions, keys: Vec::new() },
            ("REPARTITION_BY_RANGE", ..) => {
                let keys: Vec<_> =
                    keys.iter().map(|key| as_column(key).map(|key| (key, Direction::new(true, None)))).try_collect()?;
                return self.ranges(input, partitions, &keys);
            }
            _ if let Some(hint) = join_hint(name) => {
                return input.map_plan(|plan| Ok(logical::arrange(plan, Arrangement::JoinHint(hint))));
            }
            _ => return Ok(input),
        };
        self.step(input, &step)
    }
}

pub fn join_hint(name: &str) -> Option<JoinHint> {
    match name.to_uppercase().as_str() {
        "BROADCAST" | "BROADCASTJOIN" | "MAPJOIN" => Some(JoinHint::Broadcast),
        "MERGE" | "SHUFFLE_MERGE" | "MERGEJOIN" | "SHUFFLE_HASH" => Some(JoinHint::Shuffle),
        _ => None,
    }
}
