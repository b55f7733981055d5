//! What a job computes, and from what.

use std::fmt;
use std::sync::Arc;

use crate::ShuffleId;

/// Tasks that run the same `payload`, one for each partition.
pub struct Stage<P> {
    pub payload: P,
    pub tasks: u32,
    /// The shuffles that the tasks read.
    pub parents: Vec<Arc<Shuffle<P>>>,
    /// Whether a task that runs again on the same input gives the same output. It matters only for a map stage.
    pub determinate: bool,
    /// By partition, or empty.
    pub preferences: Vec<Preference>,
}

/// Where a task would best run: on the executor that holds this map output when the stage starts, if one does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preference {
    None,
    /// Waited for.
    Cached {
        shuffle: ShuffleId,
        map: u32,
    },
    /// Followed when a slot is free there, but never waited for.
    Output {
        shuffle: ShuffleId,
        map: u32,
    },
}

/// The output of a map stage, and the way to compute it again.
#[derive(Debug)]
pub struct Shuffle<P> {
    pub id: ShuffleId,
    pub stage: Stage<P>,
}

// Iterative programs build lineage that is deeper than the call stack, so neither of these may recurse.

impl<P> Drop for Stage<P> {
    fn drop(&mut self) {
        while let Some(parent) = self.parents.pop() {
            if let Some(mut orphan) = Arc::into_inner(parent) {
                self.parents.append(&mut orphan.stage.parents);
            }
        }
    }
}

impl<P> fmt::Debug for Stage<P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parents: Vec<_> = self.parents.iter().map(|parent| parent.id).collect();
        formatter.debug_struct("Stage").field("tasks", &self.tasks).field("parents", &parents).finish_non_exhaustive()
    }
}
