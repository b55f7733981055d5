//! What a job computes, and from what.

use std::fmt;
use std::sync::Arc;

use crate::ShuffleId;

/// Tasks that run the same `payload`, one for each partition. A task that runs again gives the same output.
pub struct Stage<P> {
    pub payload: P,
    pub tasks: u32,
    /// The shuffles that the tasks read.
    pub parents: Vec<Arc<Shuffle<P>>>,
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
