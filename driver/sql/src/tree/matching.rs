//! Joins that give each left row its best matches. They are lateral joins of a sorted limit.

use ferro_functions::{Result, SparkError};

use super::{Direction, Expr, Join, JoinCondition, JoinKind, Plan, Reshape, SortKeys, Source, Star, Step};

const RANK: &str = "\0rank";
const MOST_MATCHES: i32 = 100_000;

/// The `count` right rows with the smallest `rank`, or the largest. A row whose rank is null is no match.
pub struct Nearest {
    pub rank: Expr,
    pub smallest: bool,
    pub count: i32,
}

impl Nearest {
    /// Spark says that a `NEAREST BY` join may give nulls in every column.
    pub fn nullable_join(self, left: Plan, right: Plan, kind: JoinKind) -> Result<Plan> {
        Ok(self.join(left, right, kind)?.then(Reshape::Nullable.into()))
    }

    pub fn join(self, left: Plan, right: Plan, kind: JoinKind) -> Result<Plan> {
        let invalid = |reason: &str, problem: &str| {
            Err(SparkError::analysis(format!("NEAREST_BY_JOIN.{reason}"), format!("The join is invalid: {problem}.")))
        };
        if !matches!(kind, JoinKind::Inner | JoinKind::Left) {
            return invalid("UNSUPPORTED_JOIN_TYPE", "it must be INNER or LEFT OUTER");
        }
        if !(1..=MOST_MATCHES).contains(&self.count) {
            return invalid("NUM_RESULTS_OUT_OF_RANGE", "it must ask for 1 to 100000 matches");
        }
        let rank = Expr::column(vec![RANK.to_owned()]);
        let order = SortKeys::Listed(vec![(rank.clone(), Direction::new(self.smallest, None))]);
        let right = right
            .then(Step::Select(vec![Expr::Star(Star::default()), self.rank.alias(RANK)]))
            .then(Step::Filter(Expr::call("isnotnull", [rank])))
            .then(Step::Sort { keys: order, global: true })
            .then(Step::Limit(Expr::int(self.count)))
            .then(Step::Drop { names: vec![RANK.to_owned()], columns: Vec::new() })
            .then(Reshape::Nullable.into());
        Ok(Source::Join(Box::new(Join { left, right, kind, condition: JoinCondition::None, lateral: true })).into())
    }
}
