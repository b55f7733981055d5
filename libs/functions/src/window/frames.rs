//! Which rows each row sees, and how to summarize them without reading every frame in full.

use std::ops::Range;

use arrow::array::{ArrayRef, make_comparator};
use arrow::compute::SortOptions;

use super::call::Edge;
use crate::{Result, SparkError};

/// Each row's frame. Neither end ever moves back from one row to the next.
pub(crate) type Frames = [Range<usize>];

/// Whole partitions, one after the other, each in the window's order.
pub struct Partitions {
    pub partitions: Vec<Range<usize>>,
    /// The runs of rows of one partition that tie in the order.
    pub peers: Vec<Range<usize>>,
    /// The direction of the first sort key.
    pub direction: SortOptions,
}

impl Partitions {
    pub(super) fn rows(&self) -> usize {
        self.peers.first().zip(self.peers.last()).map_or(0, |(first, last)| last.end - first.start)
    }

    /// A value for each row, from its index, its peers and its partition.
    pub(super) fn map<T>(&self, mut value: impl FnMut(usize, &Range<usize>, &Range<usize>) -> T) -> Vec<T> {
        let (mut values, mut partition) = (Vec::with_capacity(self.rows()), 0);
        for peers in &self.peers {
            partition += usize::from(peers.start == self.partitions[partition].end);
            values.extend(peers.clone().map(|row| value(row, peers, &self.partitions[partition])));
        }
        values
    }

    /// `limits` are the arguments that the edges take.
    pub(super) fn frames(&self, edges: [Edge; 2], limits: &[ArrayRef]) -> Result<Vec<Range<usize>>> {
        let mut limits = limits.chunks_exact(2).rev();
        let ends = self.edge(edges[1], None, &mut limits)?;
        let starts = self.edge(edges[0], Some(&ends), &mut limits)?;
        Ok(starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect())
    }

    /// Given the `ends`, it finds the starts. Those never pass them, even where a limit has wrapped around.
    fn edge<'a>(
        &self,
        edge: Edge,
        ends: Option<&[usize]>,
        limits: &mut impl Iterator<Item = &'a [ArrayRef]>,
    ) -> Result<Vec<usize>> {
        let is_end = ends.is_none();
        let side = |range: &Range<usize>| if is_end { range.end } else { range.start };
        Ok(match edge {
            Edge::Partition => self.map(|_, _, partition| side(partition)),
            Edge::Peers => self.map(|_, peers, _| side(peers)),
            Edge::Rows(offset) => self.map(|row, _, partition| {
                let position = (row + usize::from(is_end)).saturating_add_signed(offset as isize);
                position.clamp(partition.start, partition.end)
            }),
            Edge::Value => {
                let pair = limits.next().ok_or_else(|| SparkError::internal("A frame lacks its limits."))?;
                let (compare, mut position) = (make_comparator(&pair[0], &pair[1], self.direction)?, 0);
                let is_passed = |key, row| if is_end { compare(key, row).is_le() } else { compare(key, row).is_lt() };
                self.map(|row, _, partition| {
                    position = partition.start.max(position);
                    while position < ends.map_or(partition.end, |ends| ends[row]) && is_passed(position, row) {
                        position += 1;
                    }
                    position
                })
            }
        })
    }
}

/// Gives `emit` the summary of each frame, in time that does not depend on the frames' widths.
///
/// A frame is cut in two at a pivot. The rows after it are added as they come. Those before it were summarized from
/// each possible start when the pivot was set. A frame that only grows, or has at most `in_order` rows, is instead
/// summed from its first row to its last, which rounds floating-point numbers as Spark does.
pub(crate) fn fold<S: Clone>(
    frames: &Frames,
    in_order: usize,
    empty: S,
    add: impl Fn(&mut S, usize),
    merge: impl Fn(&S, &S) -> S,
    mut emit: impl FnMut(&S),
) {
    let (mut before, mut after, mut pivot, mut end) = (Vec::new(), empty.clone(), 0, 0);
    for frame in frames {
        if frame.start > pivot {
            after = empty.clone();
            before.clear();
            pivot = if frame.len() <= in_order || frame.start >= end { frame.start } else { frame.end };
            end = pivot;
            for row in (frame.start..pivot).rev() {
                let mut own = empty.clone();
                add(&mut own, row);
                before.push(merge(&own, before.last().unwrap_or(&empty)));
            }
        }
        (end..frame.end).for_each(|row| add(&mut after, row));
        end = frame.end;
        match pivot - frame.start {
            0 => emit(&after),
            rows => emit(&merge(&before[rows - 1], &after)),
        }
    }
}
