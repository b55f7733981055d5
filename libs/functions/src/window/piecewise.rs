//! Computes a call for a partition that does not fit in memory, a piece at a time.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, BooleanArray, UInt32Array};
use arrow::compute::kernels::numeric::add;
use arrow::compute::{SortOptions, cast, concat, take};

use super::Partitions;
use super::call::{Edge, Operation, WindowCall};
use crate::{Result, SparkError};

pub struct Piecewise {
    call: WindowCall,
    way: Way,
    /// The result of the last row so far.
    carried: Option<ArrayRef>,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// Goes by the rows' places alone.
    Ranked,
    /// Sees at most so many rows before and after the current one and its peers.
    Near(usize, usize),
    /// The last result stands in for all the rows before the piece.
    Running,
    /// The same, but every row gets the final result, which a first pass has found.
    Whole,
}

/// Consecutive rows of a partition.
pub struct Piece<'a> {
    /// The rows that are wanted. The others are their neighbours.
    pub wanted: Range<usize>,
    pub peers: &'a [Range<usize>],
    /// How many rows of the partition come before all of these.
    pub skipped: usize,
    pub partition_rows: usize,
}

impl WindowCall {
    /// Unless the call needs its whole partition at once.
    pub fn piecewise(&self) -> Option<Piecewise> {
        use Operation::*;
        let near = |first: i64, last: i64| Way::Near(first.min(0).unsigned_abs() as usize, last.max(0) as usize);
        let offset = |edge| match edge {
            Edge::Rows(offset) => Some(i64::from(offset)),
            Edge::Peers => Some(0),
            Edge::Partition | Edge::Value => None,
        };
        let way = match (&self.operation, self.edges) {
            (RowNumber | Rank | DenseRank | PercentRank | CumulativeShare | Tile(_), _) => Way::Ranked,
            (Feed(_), _) => return None,
            (&Shift { offset, ignore_nulls }, _) => (!ignore_nulls).then(|| near(offset, offset))?,
            (_, [Edge::Partition, Edge::Partition]) if self.can_resume() => Way::Whole,
            (_, [Edge::Partition, Edge::Rows(0) | Edge::Peers]) if self.can_resume() => Way::Running,
            (_, [start, end]) => near(offset(start)?, offset(end)?),
        };
        Some(Piecewise { call: self.clone(), way, carried: None })
    }

    fn can_resume(&self) -> bool {
        match &self.operation {
            Operation::Count | Operation::Extreme { .. } | Operation::BitAnd | Operation::BitOr | Operation::BitXor => {
                true
            }
            Operation::Nth { skipped, .. } => *skipped == 0 && !self.is_filtered,
            Operation::Aggregate { aggregate, is_distinct } => !is_distinct && aggregate.adds_own_results(),
            _ => false,
        }
    }
}

impl Piecewise {
    /// How many neighbours it must see before and after a piece.
    pub fn reach(&self) -> (usize, usize) {
        if let Way::Near(before, after) = self.way { (before, after) } else { (0, 0) }
    }

    /// Whether a piece must not end between rows that tie.
    pub fn needs_whole_peers(&self) -> bool {
        match self.call.operation {
            Operation::RowNumber | Operation::Tile(_) | Operation::Shift { .. } => false,
            _ => self.way == Way::Ranked || self.call.edges.contains(&Edge::Peers),
        }
    }

    /// The first pass, which must see every row.
    pub fn preview(&mut self, args: impl FnOnce() -> Result<Vec<ArrayRef>>, rows: usize) -> Result<()> {
        if self.way == Way::Whole {
            self.resume(args()?, std::iter::once(0..rows).collect())?;
        }
        Ok(())
    }

    /// The second pass. The pieces come in order, and none is empty.
    pub fn evaluate(&mut self, args: &[ArrayRef], piece: &Piece) -> Result<ArrayRef> {
        let Range { start, end } = piece.wanted;
        let peers_from = |first: usize| {
            let clipped = piece.peers.iter().map(|peers| peers.start.max(start)..peers.end.min(end));
            clipped
                .filter(|peers| !peers.is_empty())
                .map(|peers| peers.start - start + first..peers.end - start + first)
                .collect()
        };
        match self.way {
            Way::Near(..) => {
                let rows = piece.peers.last().map_or(0, |last| last.end);
                Ok(self.call.evaluate(args, &one_partition(rows, piece.peers.to_vec()))?.slice(start, end - start))
            }
            Way::Ranked => {
                let ranks = self
                    .call
                    .evaluate(args, &one_partition(piece.partition_rows, peers_from(piece.skipped + start)))?;
                if self.call.operation == Operation::DenseRank { self.count_on(ranks) } else { Ok(ranks) }
            }
            Way::Running => self.resume(args.iter().map(|arg| arg.slice(start, end - start)).collect(), peers_from(0)),
            Way::Whole => {
                let result =
                    self.carried.as_ref().ok_or_else(|| SparkError::internal("A window had no first pass."))?;
                Ok(take(result, &UInt32Array::from_value(0, end - start), None)?)
            }
        }
    }

    fn count_on(&mut self, counts: ArrayRef) -> Result<ArrayRef> {
        let counts = match &self.carried {
            Some(earlier) => add(&counts, &arrow::array::Scalar::new(earlier))?,
            None => counts,
        };
        Ok(self.carry(counts))
    }

    fn carry(&mut self, results: ArrayRef) -> ArrayRef {
        self.carried = Some(results.slice(results.len() - 1, 1));
        results
    }

    fn resume(&mut self, mut args: Vec<ArrayRef>, mut peers: Vec<Range<usize>>) -> Result<ArrayRef> {
        let rows = args[0].len();
        let earlier = self.carried.as_ref().filter(|_| self.call.operation != Operation::Count);
        let Some(earlier) = earlier else {
            let results = self.call.evaluate(&args, &one_partition(rows, peers))?;
            return self.count_on(results);
        };
        args[0] = concat(&[earlier, &cast(&args[0], earlier.data_type())?])?;
        if self.call.is_filtered {
            args[1] = concat(&[&BooleanArray::from(vec![true]), &args[1]])?;
        }
        peers = std::iter::once(0..1).chain(peers.iter().map(|peers| peers.start + 1..peers.end + 1)).collect();
        let results = self.call.evaluate(&args, &one_partition(rows + 1, peers))?;
        Ok(self.carry(results.slice(1, rows)))
    }
}

fn one_partition(rows: usize, peers: Vec<Range<usize>>) -> Partitions {
    Partitions { partitions: std::iter::once(0..rows).collect(), peers, direction: SortOptions::default() }
}
