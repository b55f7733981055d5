//! Where one shuffle's map outputs are, and how large.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::{BlockSize, ExecutorId, MapLocation, Size, TaskId};

/// Sizes are indexed by a number that executors report, so it needs a bound.
pub(crate) const MAX_REDUCE_PARTITIONS: u32 = 1 << 24;

/// Only with fewer maps than this, and fewer reduce partitions, is the size of each block kept.
const SMALL_SHUFFLE: usize = 1000;

#[derive(Clone, Copy)]
enum MapOutput {
    Unwritten,
    At(MapLocation),
    Lost,
}

/// Unless the shuffle is small, its memory grows with maps plus reduce partitions, not with their product.
pub(crate) struct Outputs {
    maps: Vec<MapOutput>,
    missing: usize,
    by_executor: BTreeMap<ExecutorId, Vec<u32>>,
    sizes: Vec<Size>,
    /// Bytes by map, then by reduce partition.
    blocks: Option<Vec<Box<[f32]>>>,
    /// Whether it has been complete, so that something may have been computed from it.
    pub was_readable: bool,
}

impl Outputs {
    pub fn new(maps: usize) -> Self {
        let (by_executor, sizes, was_readable) = Default::default();
        let blocks = (maps < SMALL_SHUFFLE).then(|| vec![Box::default(); maps]);
        Self { maps: vec![MapOutput::Unwritten; maps], missing: maps, by_executor, sizes, blocks, was_readable }
    }

    /// Leaves it as if none of the maps had run.
    pub fn discard(&mut self) {
        *self = Self::new(self.maps.len());
    }

    pub fn is_complete(&self) -> bool {
        self.missing == 0
    }

    pub fn location(&self, map: u32) -> Option<MapLocation> {
        match self.maps.get(map as usize)? {
            MapOutput::At(location) => Some(*location),
            MapOutput::Unwritten | MapOutput::Lost => None,
        }
    }

    /// By map index.
    pub fn locations(&self) -> impl Iterator<Item = Option<MapLocation>> {
        (0..self.maps.len() as u32).map(|map| self.location(map))
    }

    pub fn sizes(&self) -> &[Size] {
        &self.sizes
    }

    pub fn is_held_by(&self, executor: ExecutorId) -> bool {
        self.by_executor.contains_key(&executor)
    }

    /// The tasks whose output the executor holds.
    pub fn held_by(&self, executor: ExecutorId) -> Vec<TaskId> {
        let maps = self.by_executor.get(&executor).into_iter().flatten();
        maps.filter_map(|map| self.location(*map)).map(|location| location.task).collect()
    }

    /// The executors that hold at least a fifth of the bytes of these reduce partitions, if the shuffle is small.
    pub fn main_holders(&self, partitions: &Range<u32>) -> Vec<ExecutorId> {
        let Some(blocks) = &self.blocks else { return Vec::new() };
        let of_map = |map: &u32| blocks[*map as usize].iter().skip(partitions.start as usize).take(partitions.len());
        let bytes = |maps: &[u32]| maps.iter().flat_map(of_map).map(|bytes| f64::from(*bytes)).sum::<f64>();
        let held: Vec<_> = self.by_executor.iter().map(|(executor, maps)| (*executor, bytes(maps))).collect();
        let total: f64 = held.iter().map(|(_, bytes)| bytes).sum();
        held.into_iter().filter(|(_, bytes)| *bytes > 0.0 && bytes * 5.0 >= total).map(|(holder, _)| holder).collect()
    }

    /// Of two copies of an output the first stays, since readers may have been told of it.
    pub fn register(&mut self, map: u32, location: MapLocation, blocks: &[BlockSize]) {
        let Some(output @ (MapOutput::Unwritten | MapOutput::Lost)) = self.maps.get_mut(map as usize) else { return };
        // A rerun writes the same rows, which the sizes already include.
        if let MapOutput::Unwritten = std::mem::replace(output, MapOutput::At(location)) {
            self.add_sizes(map, blocks);
        }
        self.missing -= 1;
        self.was_readable |= self.is_complete();
        self.by_executor.entry(location.executor).or_default().push(map);
    }

    fn add_sizes(&mut self, map: u32, blocks: &[BlockSize]) {
        let partitions = blocks.iter().map(|block| block.partition as usize + 1).max().unwrap_or(0);
        self.sizes.resize(self.sizes.len().max(partitions), Size::default());
        for block in blocks {
            let size = &mut self.sizes[block.partition as usize];
            size.bytes = size.bytes.saturating_add(block.bytes);
            size.rows = size.rows.saturating_add(block.rows);
        }
        self.blocks.take_if(|_| partitions >= SMALL_SHUFFLE);
        if let Some(by_map) = &mut self.blocks {
            let mut bytes = vec![0.0; partitions];
            blocks.iter().for_each(|block| bytes[block.partition as usize] += block.bytes as f32);
            by_map[map as usize] = bytes.into();
        }
    }

    /// Returns the maps that have moved: those of `tasks` that were still at `from`.
    pub fn relocate(&mut self, tasks: &[TaskId], from: ExecutorId, to: ExecutorId) -> Vec<u32> {
        let tasks = BTreeSet::from_iter(tasks);
        let held = self.by_executor.remove(&from).unwrap_or_default();
        let mut moved = Vec::new();
        for map in held {
            let MapOutput::At(location) = &mut self.maps[map as usize] else { continue };
            if tasks.contains(&location.task) {
                location.executor = to;
                moved.push(map);
            }
            self.by_executor.entry(location.executor).or_default().push(map);
        }
        moved
    }

    pub fn lose(&mut self, executor: ExecutorId) -> Option<Vec<u32>> {
        let maps = self.by_executor.remove(&executor)?;
        maps.iter().for_each(|map| self.maps[*map as usize] = MapOutput::Lost);
        self.missing += maps.len();
        Some(maps)
    }
}
