//! Chooses how the rows of a join's sides meet: by broadcast, by shuffle, or in one task.

use datafusion::common::JoinType;
use datafusion::error::Result;
use datafusion::logical_expr::Expr;
use ferro_engine::logical::JoinHint;
use ferro_engine::plan::{Meeting, Partitioning};
use futures::try_join;

use super::shuffled::Hashed;
use super::{Condition, Side};

use crate::fragment::Fragment;
use crate::planner::Planner;

/// Whether the join emits left rows once it has seen every right row. Tasks that each hold the whole left side would
/// each emit their own copy, so such a side cannot be broadcast.
pub(super) fn waits_for_right(join_type: JoinType) -> bool {
    use JoinType::{Full, Left, LeftAnti, LeftMark, LeftSemi};
    matches!(join_type, Left | Full | LeftSemi | LeftAnti | LeftMark)
}

/// Whether a right row with no partner has no effect on the result.
fn ignores_unmatched_right(condition: &Condition) -> bool {
    use JoinType::{Full, Right, RightAnti, RightMark};
    !matches!(condition.join_type, Right | Full | RightAnti | RightMark) && !condition.nulls_match
}

impl Planner<'_> {
    pub(super) async fn join_sides(&self, left: Side<'_>, right: Side<'_>, condition: Condition) -> Result<Fragment> {
        let asks_to_be_sent =
            |side: &Side, join_type| side.hint == Some(JoinHint::Broadcast) && !waits_for_right(join_type);
        let left_is_smaller =
            match (asks_to_be_sent(&left, condition.join_type), asks_to_be_sent(&right, condition.join_type.swap())) {
                (left_asks, right_asks) if left_asks != right_asks => left_asks,
                _ => left.estimate.rows <= right.estimate.rows,
            };
        if !condition.keys.is_empty() && condition.not_in_keys.is_none() {
            return match left_is_smaller {
                true => self.join_by_keys(left, right, condition).await,
                false => self.join_by_keys(right, left, condition.swapped()).await,
            };
        }
        // With no keys, or for NOT IN, where one null matters to every row, some task must see a whole side.
        let (left, right) = try_join!(left.plan(self), right.plan(self))?;
        match condition.join_type {
            JoinType::Full => {
                let (left, right) = try_join!(self.gather(left), self.gather(right))?;
                self.join_operator(left, right, condition, Meeting::TaskByTask)
            }
            // DataFusion has this join only with the marked side as the build side.
            JoinType::LeftMark if condition.not_in_keys.is_some() => {
                let mut right = self.whole(right).await?;
                right.splits = right.splits.iter().cycle().take(left.splits.len()).cloned().collect();
                self.join_operator(left, right, condition, Meeting::TaskByTask)
            }
            join_type if waits_for_right(join_type) || (join_type == JoinType::Inner && !left_is_smaller) => {
                self.join_operator(self.whole(right).await?, left, condition.swapped(), Meeting::Broadcast)
            }
            _ => self.join_operator(self.whole(left).await?, right, condition, Meeting::Broadcast),
        }
    }

    /// `small` is expected to be the smaller side. It runs first, so that its size and keys can decide the rest.
    async fn join_by_keys(&self, small: Side<'_>, mut large: Side<'_>, condition: Condition) -> Result<Fragment> {
        let partitions = self.partitions_for(small.bytes() + large.bytes());
        let (small_keys, large_keys): (Vec<_>, Vec<_>) = condition.keys.iter().cloned().unzip();
        let most_bytes = match (small.hint, large.hint) {
            (Some(JoinHint::Broadcast), _) => f64::INFINITY,
            (Some(JoinHint::Shuffle), _) | (_, Some(JoinHint::Shuffle)) => 0.0,
            _ => self.limits.broadcast_bytes as f64,
        };
        // Not even a hint can make a table fit.
        let most_bytes = most_bytes.min(self.limits.shared_table_bytes as f64);
        let may_broadcast = |bytes: f64| bytes < most_bytes && !waits_for_right(condition.join_type);

        let small = small.plan(self).await?;
        let (small, hashed) = if may_broadcast(small.bytes()) {
            (self.measured(small).await?, None)
        } else {
            let hashed = self.hash(small, &small_keys, partitions).await?;
            (self.read(&hashed.stored, hashed.names.clone()), Some(hashed))
        };
        if ignores_unmatched_right(&condition) {
            for (key, target) in condition.keys.iter().filter_map(|(a, b)| a.try_as_col().zip(b.try_as_col())) {
                large.filter_by(target, &small, key);
            }
        }
        let large = large.plan(self).await?;
        if small.stored.as_ref().is_some_and(|stored| may_broadcast(stored.bytes as f64)) {
            return self.join_operator(self.whole(small).await?, large, condition, Meeting::Broadcast);
        }

        let (small, large) = match hashed {
            Some(hashed) => (hashed, self.hash(large, &large_keys, partitions).await?),
            None => try_join!(self.hash(small, &small_keys, partitions), self.hash(large, &large_keys, partitions))?,
        };
        self.join_shuffles(&small, &large, condition)
    }

    /// The same rows, from a finished stage.
    pub(crate) async fn measured(&self, fragment: Fragment) -> Result<Fragment> {
        let names = fragment.schema.clone();
        Ok(self.read(&self.store(fragment).await?, names))
    }

    /// A plain read of all of a finished stage.
    async fn whole(&self, fragment: Fragment) -> Result<Fragment> {
        let names = fragment.schema.clone();
        Ok(self.store(fragment).await?.read_all(names))
    }

    async fn hash(&self, fragment: Fragment, keys: &[Expr], partitions: u32) -> Result<Hashed> {
        let (keys, names) = (self.compile(keys, &fragment.schema)?, fragment.schema.clone());
        Ok(Hashed { stored: self.shuffle(fragment, Partitioning::Hash { keys, partitions }).await?, names })
    }
}
