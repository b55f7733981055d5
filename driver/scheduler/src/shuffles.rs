//! The shuffles that jobs have named. They outlive those jobs, until they are released.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::ids::Sequence;
use crate::outputs::Outputs;
use crate::{ExecutorId, Shuffle, ShuffleId};

struct Tracked {
    outputs: Outputs,
    /// The shuffles that it is computed from.
    parents: Vec<ShuffleId>,
    /// Higher than its parents'.
    rank: u64,
    /// When the latest job that listed it ended.
    last_used: Duration,
}

/// A shuffle of which some executor has outputs.
pub(crate) struct Holding<'a> {
    pub shuffle: ShuffleId,
    pub outputs: &'a Outputs,
    pub is_cache: bool,
    pub last_used: Duration,
}

#[derive(Default)]
pub(crate) struct Shuffles {
    tracked: BTreeMap<ShuffleId, Tracked>,
    caches: BTreeSet<ShuffleId>,
    ranks: Sequence,
}

impl Shuffles {
    /// Due for a shuffle's parents first.
    pub fn track<P>(&mut self, shuffle: &Shuffle<P>) -> &Outputs {
        let new = || Tracked {
            outputs: Outputs::new(shuffle.stage.tasks as usize),
            parents: shuffle.stage.parents.iter().map(|parent| parent.id).collect(),
            rank: self.ranks.take(),
            last_used: Duration::ZERO,
        };
        &self.tracked.entry(shuffle.id).or_insert_with(new).outputs
    }

    pub fn get(&self, id: ShuffleId) -> Option<&Outputs> {
        self.tracked.get(&id).map(|tracked| &tracked.outputs)
    }

    pub fn get_mut(&mut self, id: ShuffleId) -> Option<&mut Outputs> {
        self.tracked.get_mut(&id).map(|tracked| &mut tracked.outputs)
    }

    pub fn remove(&mut self, id: ShuffleId) {
        self.tracked.remove(&id);
        self.caches.remove(&id);
    }

    pub fn mark_cached(&mut self, id: ShuffleId, cached: bool) {
        _ = if cached { self.caches.insert(id) } else { self.caches.remove(&id) };
    }

    pub fn note_use(&mut self, id: ShuffleId, now: Duration) {
        self.tracked.entry(id).and_modify(|tracked| tracked.last_used = now);
    }

    /// The newest first, as that is the likeliest to be needed.
    pub fn held_by(&self, executor: ExecutorId) -> impl Iterator<Item = Holding<'_>> {
        let held = self.tracked.iter().rev().filter(move |(_, tracked)| tracked.outputs.is_held_by(executor));
        held.map(|(id, Tracked { outputs, last_used, .. })| Holding {
            shuffle: *id,
            outputs,
            is_cache: self.caches.contains(id),
            last_used: *last_used,
        })
    }

    /// The shuffle, and every one that may hold something computed from its present output.
    pub fn with_derived(&self, root: ShuffleId) -> BTreeSet<ShuffleId> {
        let mut found = BTreeSet::from([root]);
        if self.get(root).is_some_and(|outputs| outputs.was_readable) {
            let mut shuffles: Vec<_> = self.tracked.iter().collect();
            shuffles.sort_unstable_by_key(|(_, tracked)| tracked.rank);
            for (id, tracked) in shuffles {
                if tracked.parents.iter().any(|parent| found.contains(parent)) {
                    found.insert(*id);
                }
            }
        }
        found
    }

    pub fn discard_outputs(&mut self, id: ShuffleId) {
        self.get_mut(id).into_iter().for_each(Outputs::discard);
    }

    /// Forgets every output on the executor, and says which maps of which shuffles those were.
    pub fn lose(&mut self, executor: ExecutorId) -> BTreeMap<ShuffleId, Vec<u32>> {
        self.tracked.iter_mut().filter_map(|(id, tracked)| Some((*id, tracked.outputs.lose(executor)?))).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.tracked.is_empty() && self.caches.is_empty()
    }
}
