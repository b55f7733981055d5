//! Joins two shuffles task by task, as their measured sizes allow: a skewed share is split, and a build side that would
//! not fit in memory is sorted and merged.

use std::ops::Range;

use datafusion::common::DFSchemaRef;
use datafusion::error::Result;
use datafusion::logical_expr::Expr;
use ferro_engine::plan::{Meeting, Split};
use itertools::Itertools;

use super::Condition;
use super::strategy::waits_for_right;
use crate::Size;
use crate::exchange::Stored;
use crate::fragment::Fragment;
use crate::planner::Planner;

/// A hash table's bytes for each row, beside two copies of the rows while it is built.
const TABLE_BYTES_PER_ROW: u64 = 40;
/// A share under this part of the advisory partition size is not worth splitting.
const SMALLEST_SKEW: u64 = 8;

/// A side of a join, hashed by its keys.
pub(super) struct Hashed {
    pub stored: Stored,
    pub names: DFSchemaRef,
}

impl Hashed {
    fn read(&self, ranges: &[Range<u32>], keys: impl Iterator<Item = Expr>) -> Fragment {
        let fragment = self.stored.read(ranges.iter().cloned(), self.names.clone());
        Fragment { clustered_by: keys.map(|key| fragment.position(&key)).collect(), ..fragment }
    }

    /// The memory that the largest task needs to build its hash table of this side.
    fn largest_table(&self, ranges: &[Range<u32>]) -> u64 {
        let table = |Size { rows, bytes }| 2 * bytes + TABLE_BYTES_PER_ROW * rows;
        ranges.iter().map(|range| table(self.stored.size_of(range))).max().unwrap_or(0)
    }
}

impl Planner<'_> {
    pub(super) fn join_shuffles(&self, left: &Hashed, right: &Hashed, condition: Condition) -> Result<Fragment> {
        let ranges = self.task_ranges(&[&left.stored, &right.stored]);
        let cost = |side: &Hashed| (side.largest_table(&ranges) > self.limits.table_bytes, side.stored.rows);
        let (build, probe, condition) =
            if cost(left) <= cost(right) { (left, right, condition) } else { (right, left, condition.swapped()) };
        let meeting = if cost(build).0 { Meeting::Merged } else { Meeting::TaskByTask };

        let (total, limit) = (probe.stored.bytes, self.limits.partition_bytes);
        let shares = self.tasks_for(total, limit).min(probe.stored.sizes.len().max(1) as u64);
        let fair = (total / shares).max(limit / SMALLEST_SKEW).max(1);
        let parts = |range: &Range<u32>| {
            // Every part meets all of the build side's share, so that side must emit no rows of its own.
            let (own, met) = (probe.stored.size_of(range).bytes, build.stored.size_of(range).bytes);
            let is_skewed = own >= fair * 3 / 2 && !waits_for_right(condition.join_type);
            if is_skewed { own.div_ceil(fair.max(met)).min(probe.stored.maps.into()).max(1) as u32 } else { 1 }
        };
        let stripes =
            ranges.iter().map(parts).flat_map(|parts| (0..parts).map(move |part| (part, parts))).collect_vec();
        let tasks =
            ranges.iter().flat_map(|range| std::iter::repeat_n(range.clone(), parts(range) as usize)).collect_vec();
        let mut build = build.read(&tasks, condition.keys.iter().map(|(key, _)| key.clone()));
        let mut probe = probe.read(&tasks, condition.keys.iter().map(|(_, key)| key.clone()));
        if tasks.len() > ranges.len() {
            for (split, stripe) in probe.splits.iter_mut().zip(stripes) {
                if let Split::Blocks(blocks) = split {
                    blocks.stripe = stripe;
                }
            }
            (build.clustered_by, probe.clustered_by) = (None, None);
        }
        self.join_operator(build, probe, condition, meeting)
    }
}
