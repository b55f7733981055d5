//! Partitions that can be computed without moving rows between tasks.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;

use super::{Kind, Operator, Split};

/// Keeps a shuffle, and the lineage that can compute it again, for as long as a copy exists.
pub type Lease = Arc<dyn Any + Send + Sync>;

/// By shuffle id.
pub type Leases = BTreeMap<u64, Lease>;

/// The common ground of RDDs and queries: either can start from the other's.
#[derive(Clone, Debug)]
pub struct Dataset {
    pub root: Operator,
    /// One for each partition.
    pub splits: Vec<Split>,
    /// The shuffles that `root` reads.
    pub parents: Leases,
}

impl Dataset {
    /// Adds an operator on top.
    pub fn then(self, kind: Kind, schema: &SchemaRef) -> Self {
        Self { root: Operator::new(kind, vec![self.root], schema), ..self }
    }
}
