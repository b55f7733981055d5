//! Decides each row's reduce partition.

use arrow::array::RecordBatch;
use arrow::row::{OwnedRow, RowConverter};
use datafusion::common::cast::as_int64_array;
use datafusion::common::hash_utils::{RandomState, with_hashes};
use datafusion::error::Result;
use datafusion::physical_expr::PhysicalExprRef;

use crate::ipc;
use crate::plan::{Partitioning, evaluate};

/// The same in every process, and unlike the seeds of the hash tables that the rows go on to fill.
const SEED: RandomState = RandomState::with_seed(0x0046_6572_726F);

pub(super) enum Router {
    Keep(u32),
    Given { partitions: u32 },
    Hash { keys: Vec<PhysicalExprRef>, partitions: u32 },
    RoundRobin { next: u32, partitions: u32 },
    Range { keys: Vec<PhysicalExprRef>, converter: RowConverter, bounds: Vec<OwnedRow> },
}

impl Router {
    pub fn new(partitioning: &Partitioning, partition: u32) -> Result<Self> {
        Ok(match partitioning {
            Partitioning::Keep => Self::Keep(partition),
            Partitioning::Given { partitions } => Self::Given { partitions: (*partitions).max(1) },
            Partitioning::Hash { keys, partitions } => {
                Self::Hash { keys: keys.bind(partition)?, partitions: (*partitions).max(1) }
            }
            Partitioning::RoundRobin { partitions } => {
                Self::RoundRobin { next: partition, partitions: (*partitions).max(1) }
            }
            Partitioning::Range { order, bounds: encoded } => {
                let converter = order.converter()?;
                let mut bounds = Vec::new();
                for batch in ipc::decode(encoded.clone().into())? {
                    bounds.extend(converter.convert_columns(batch.columns())?.iter().map(|row| row.owned()));
                }
                Self::Range { keys: order.keys.bind(partition)?, converter, bounds }
            }
        })
    }

    pub fn partitions(&self) -> usize {
        match self {
            Self::Keep(partition) => *partition as usize + 1,
            Self::Given { partitions } | Self::Hash { partitions, .. } | Self::RoundRobin { partitions, .. } => {
                *partitions as usize
            }
            Self::Range { bounds, .. } => bounds.len() + 1,
        }
    }

    pub fn route(&mut self, batch: &RecordBatch) -> Result<Vec<u32>> {
        match self {
            Self::Keep(partition) => Ok(vec![*partition; batch.num_rows()]),
            Self::Given { partitions } => {
                let targets = as_int64_array(batch.column(0))?.values();
                Ok(targets.iter().map(|target| target.rem_euclid(i64::from(*partitions)) as u32).collect())
            }
            Self::Hash { keys, partitions } => with_hashes(&evaluate(keys, batch)?, &SEED, |hashes| {
                let scale = |hash: &u64| (hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) * u64::from(*partitions);
                Ok(hashes.iter().map(|hash| (scale(hash) >> 32) as u32).collect())
            }),
            Self::RoundRobin { next, partitions } => {
                let step = |_| {
                    let target = *next % *partitions;
                    *next = target + 1;
                    target
                };
                Ok((0..batch.num_rows()).map(step).collect())
            }
            Self::Range { keys, converter, bounds } => {
                let rows = converter.convert_columns(&evaluate(keys, batch)?)?;
                Ok(rows.iter().map(|row| bounds.partition_point(|bound| bound.row() < row) as u32).collect())
            }
        }
    }
}
