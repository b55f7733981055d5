//! The order in which stages are offered free slots: first in, first out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use crate::{JobId, StageId};

/// A stage's place: by the oldest job that needs it, then by its own id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    job: JobId,
    pub stage: StageId,
}

/// The stages that have tasks to launch.
#[derive(Default)]
pub(crate) struct Queue {
    order: BTreeSet<Rank>,
    ranks: BTreeMap<StageId, Rank>,
}

impl Queue {
    /// Adds the stage, or moves it.
    pub fn place(&mut self, stage: StageId, job: JobId) {
        let rank = Rank { job, stage };
        if let Some(old) = self.ranks.insert(stage, rank) {
            self.order.remove(&old);
        }
        self.order.insert(rank);
    }

    pub fn remove(&mut self, stage: StageId) {
        if let Some(rank) = self.ranks.remove(&stage) {
            self.order.remove(&rank);
        }
    }

    /// The first stage behind the one that `declined` the free slots, or the very first.
    pub fn next(&self, declined: Option<Rank>) -> Option<Rank> {
        self.order.range((declined.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded)).next().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.ranks.is_empty()
    }
}
