//! Where map outputs are. They outlive the jobs that made them, until the shuffle is released.

use std::collections::BTreeMap;

use crate::ids::Sequence;
use crate::{BlockSize, ExecutorId, MapLocation, Shuffle, ShuffleId, Size, StageId};

/// Sizes are indexed by a number that executors report, so it needs a bound.
pub(crate) const MAX_REDUCE_PARTITIONS: u32 = 1 << 24;

#[derive(Clone, Copy)]
enum MapOutput {
    Unwritten,
    At(MapLocation),
    Lost,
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
}

impl Outputs {
    fn new(stage: StageId, maps: usize) -> Self {
        let (by_executor, sizes) = Default::default();
        Self { stage, attempts: 0, maps: vec![MapOutput::Unwritten; maps], missing: maps, by_executor, sizes }
    }

    pub fn is_complete(&self) -> bool {
        self.missing == 0
    }

    /// By map index.
    pub fn locations(&self) -> impl Iterator<Item = Option<MapLocation>> {
        self.maps.iter().map(|output| match output {
            MapOutput::At(location) => Some(*location),
            MapOutput::Unwritten | MapOutput::Lost => None,
        })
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
        let mut new_outputs = |new: &Shuffle<P>| Outputs::new(StageId(stage_ids.take()), new.stage.tasks as usize);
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

    /// Forgets every output on the executor, and says which maps of which shuffles those were.
    pub fn lose(&mut self, executor: ExecutorId) -> BTreeMap<ShuffleId, Vec<u32>> {
        self.0.iter_mut().filter_map(|(id, outputs)| Some((*id, outputs.lose(executor)?))).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
