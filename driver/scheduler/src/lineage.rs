//! What a job computes, and from what.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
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
    /// Whether the tasks must all run at the same time, and so succeed or fail together.
    pub barrier: bool,
    /// By partition, or empty.
    pub preferences: Vec<Preference>,
}

/// Where a task would best run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Preference {
    None,
    /// On the executor that holds this map output. Waited for.
    Cached {
        shuffle: ShuffleId,
        map: u32,
    },
    /// The same, followed when a slot is free there, but never waited for.
    Output {
        shuffle: ShuffleId,
        map: u32,
    },
    /// On an executor that holds a fifth or more of the bytes of these reduce partitions. Never waited for.
    Reduce {
        shuffle: ShuffleId,
        partitions: Range<u32>,
    },
    /// On one of these nodes, as a data source asks. Waited for.
    Nodes(Arc<[String]>),
}

impl Preference {
    pub(crate) fn shuffle(&self) -> Option<ShuffleId> {
        match self {
            Self::Cached { shuffle, .. } | Self::Output { shuffle, .. } | Self::Reduce { shuffle, .. } => {
                Some(*shuffle)
            }
            Self::None | Self::Nodes(_) => None,
        }
    }
}

/// The output of a map stage, and the way to compute it again.
#[derive(Debug)]
pub struct Shuffle<P> {
    pub id: ShuffleId,
    pub stage: Stage<P>,
}

// Iterative programs build lineage that is deeper than the call stack, so none of these may recurse.

/// These shuffles and all that they are computed from, once each, parents first.
pub(crate) fn ancestry<P>(shuffles: &[Arc<Shuffle<P>>]) -> Vec<&Shuffle<P>> {
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    let mut path = vec![(None, shuffles.iter())];
    while let Some((child, parents)) = path.last_mut() {
        if let Some(parent) = parents.find(|parent| seen.insert(parent.id)) {
            path.push((Some(&**parent), parent.stage.parents.iter()));
        } else {
            found.extend(*child);
            path.pop();
        }
    }
    found
}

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
