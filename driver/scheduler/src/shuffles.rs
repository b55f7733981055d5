//! Where map outputs are. They outlive the jobs that made them, until the shuffle is released.

use std::collections::{BTreeMap, BTreeSet};

use crate::ids::Sequence;
use crate::task_set::Home;
use crate::{BlockSize, ExecutorId, MapLocation, Preference, Shuffle, ShuffleId, Size, StageId};

/// Sizes are indexed by a number that executors report, so it needs a bound.
pub(crate) const MAX_REDUCE_PARTITIONS: u32 = 1 << 24;

#[derive(Clone, Copy)]
enum MapOutput {
    Unwritten,
    At(MapLocation),
    Lost,
}

impl MapOutput {
    fn location(&self) -> Option<MapLocation> {
        match self {
            Self::At(location) => Some(*location),
            Self::Unwritten | Self::Lost => None,
        }
    }
}

/// One shuffle's outputs. Its memory grows with maps plus reduce partitions, not with their product.
pub(crate) struct Outputs {
    pub stage: StageId,
    /// How many attempts its stage has had.
    pub attempts: u32,
    maps: Vec<MapOutput>,
    missing: usize,
    by_executor: BTreeMap<ExecutorId, Vec<u32>>,
    sizes: Vec<Size>,
    /// The shuffles that it is computed from.
    parents: Vec<ShuffleId>,
    /// Whether it has been complete, so that something may have been computed from it.
    was_readable: bool,
}

impl Outputs {
    fn new<P>(stage: StageId, shuffle: &Shuffle<P>) -> Self {
        let (maps, parents) =
            (shuffle.stage.tasks as usize, shuffle.stage.parents.iter().map(|parent| parent.id).collect());
        let (by_executor, sizes) = Default::default();
        Self {
            stage,
            attempts: 0,
            maps: vec![MapOutput::Unwritten; maps],
            missing: maps,
            by_executor,
            sizes,
            parents,
            was_readable: false,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.missing == 0
    }

    /// By map index.
    pub fn locations(&self) -> impl Iterator<Item = Option<MapLocation>> {
        self.maps.iter().map(MapOutput::location)
    }

    pub fn sizes(&self) -> &[Size] {
        &self.sizes
    }

    /// Of two copies of an output the first stays, since readers may have been told of it.
    pub fn register(&mut self, map: u32, location: MapLocation, blocks: &[BlockSize]) {
        let Some(output @ (MapOutput::Unwritten | MapOutput::Lost)) = self.maps.get_mut(map as usize) else { return };
        // A rerun writes the same rows, which the sizes already include.
        if let MapOutput::Unwritten = std::mem::replace(output, MapOutput::At(location)) {
            blocks.iter().for_each(|block| self.add_size(block));
        }
        self.missing -= 1;
        self.was_readable |= self.is_complete();
        self.by_executor.entry(location.executor).or_default().push(map);
    }

    fn add_size(&mut self, block: &BlockSize) {
        let partition = block.partition as usize;
        if self.sizes.len() <= partition {
            self.sizes.resize(partition + 1, Size::default());
        }
        let size = &mut self.sizes[partition];
        size.bytes = size.bytes.saturating_add(block.bytes);
        size.rows = size.rows.saturating_add(block.rows);
    }

    fn lose(&mut self, executor: ExecutorId) -> Option<Vec<u32>> {
        let maps = self.by_executor.remove(&executor)?;
        maps.iter().for_each(|map| self.maps[*map as usize] = MapOutput::Lost);
        self.missing += maps.len();
        Some(maps)
    }
}

#[derive(Default)]
pub(crate) struct Shuffles(BTreeMap<ShuffleId, Outputs>);

impl Shuffles {
    /// The shuffle's outputs. If it is new, it and its new ancestors get their stage ids, parents first.
    pub fn track<P>(&mut self, shuffle: &Shuffle<P>, stage_ids: &mut Sequence) -> &Outputs {
        let mut new_outputs = |new: &Shuffle<P>| Outputs::new(StageId(stage_ids.take()), new);
        let mut path = Vec::new();
        if !self.0.contains_key(&shuffle.id) {
            path.push((shuffle, shuffle.stage.parents.iter()));
        }
        while let Some((child, parents)) = path.last_mut() {
            if let Some(parent) = parents.find(|parent| !self.0.contains_key(&parent.id)) {
                path.push((parent, parent.stage.parents.iter()));
            } else {
                self.0.insert(child.id, new_outputs(child));
                path.pop();
            }
        }
        self.0.entry(shuffle.id).or_insert_with(|| new_outputs(shuffle))
    }

    pub fn get(&self, id: ShuffleId) -> Option<&Outputs> {
        self.0.get(&id)
    }

    pub fn get_mut(&mut self, id: ShuffleId) -> Option<&mut Outputs> {
        self.0.get_mut(&id)
    }

    pub fn remove(&mut self, id: ShuffleId) -> Option<Outputs> {
        self.0.remove(&id)
    }

    /// Where the output that a task prefers is now.
    pub fn home(&self, preference: Preference) -> Option<Home> {
        let (Preference::Cached { shuffle, map } | Preference::Output { shuffle, map }) = preference else {
            return None;
        };
        let executor = self.get(shuffle)?.maps.get(map as usize)?.location()?.executor;
        Some(Home { executor, is_awaited: matches!(preference, Preference::Cached { .. }) })
    }

    /// The shuffle, and every one that may hold something computed from its present output.
    pub fn with_derived(&self, root: ShuffleId) -> BTreeSet<ShuffleId> {
        let mut found = BTreeSet::from([root]);
        if self.get(root).is_some_and(|outputs| outputs.was_readable) {
            // Stage ids put parents before their children.
            let mut shuffles: Vec<_> = self.0.iter().collect();
            shuffles.sort_unstable_by_key(|(_, outputs)| outputs.stage);
            for (id, outputs) in shuffles {
                if outputs.parents.iter().any(|parent| found.contains(parent)) {
                    found.insert(*id);
                }
            }
        }
        found
    }

    /// Leaves the shuffle as if none of its maps had run.
    pub fn discard_outputs(&mut self, id: ShuffleId) {
        let Some(outputs) = self.get_mut(id) else { return };
        outputs.maps.fill(MapOutput::Unwritten);
        outputs.missing = outputs.maps.len();
        (outputs.by_executor, outputs.sizes, outputs.was_readable) = Default::default();
    }

    /// Forgets every output on the executor, and says which maps of which shuffles those were.
    pub fn lose(&mut self, executor: ExecutorId) -> BTreeMap<ShuffleId, Vec<u32>> {
        self.0.iter_mut().filter_map(|(id, outputs)| Some((*id, outputs.lose(executor)?))).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
