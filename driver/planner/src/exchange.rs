//! Cuts stages: runs a fragment into a shuffle, and starts new fragments from what was measured.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::common::DFSchemaRef;
use datafusion::error::Result;
use ferro_engine::plan::{Blocks, Expressions, Kind, Lease, Partitioning, Split};

use crate::fragment::Fragment;
use crate::planner::Planner;
use crate::{Shuffled, Size, Stage, explain};

/// Less than this is not worth a task of its own.
const MIN_TASK_BYTES: u64 = 256 << 10;
const CACHED_BYTES: u64 = 4 << 20;
/// Reduce partitions are cut this much finer than tasks, in case the estimate was low.
const PARTITIONS_PER_TASK: f64 = 4.0;

/// A finished shuffle.
#[derive(Clone)]
pub(crate) struct Stored {
    pub id: u64,
    pub sizes: Arc<[Size]>,
    pub rows: u64,
    pub bytes: u64,
    /// The tasks that wrote it.
    pub maps: u32,
    columns: SchemaRef,
    kept: bool,
    pub lease: Lease,
}

impl Stored {
    /// A task for each range of partitions.
    pub fn read(&self, ranges: impl IntoIterator<Item = Range<u32>>, names: DFSchemaRef) -> Fragment {
        let splits = ranges
            .into_iter()
            .map(|partitions| Split::Blocks(Blocks { partitions, kept: self.kept, ..Blocks::ALL }))
            .collect();
        let (kind, label) = (Kind::ShuffleRead { shuffle: self.id }, format!("Read stage {}", self.id));
        let fragment = Fragment::leaf(kind, self.columns.clone(), label, splits, self.rows as f64);
        Fragment {
            parents: [(self.id, self.lease.clone())].into(),
            stored: Some(self.clone()),
            ..fragment.named(names)
        }
    }

    pub fn size_of(&self, partitions: &Range<u32>) -> Size {
        let sizes = self.sizes.iter().take(partitions.end as usize).skip(partitions.start as usize);
        sizes.fold(Size::default(), |sum, size| Size { rows: sum.rows + size.rows, bytes: sum.bytes + size.bytes })
    }

    pub fn read_all(&self, names: DFSchemaRef) -> Fragment {
        self.read([Blocks::ALL.partitions], names)
    }
}

impl Planner<'_> {
    pub async fn shuffle(&self, fragment: Fragment, partitioning: Partitioning) -> Result<Stored> {
        let columns = fragment.root.schema.0.clone();
        let (kept, maps) = (matches!(partitioning, Partitioning::Keep), fragment.splits.len() as u32);
        let Shuffled { id, sizes, lease } = match self.cluster {
            None => explain::pretend(&fragment, &partitioning, &mut self.explained.lock()),
            Some(cluster) => {
                let stage = Stage::new(fragment.into_dataset(), Some(partitioning))?;
                let shuffled =
                    self.stages.lock().entry((stage.plan.clone(), stage.splits.clone())).or_default().clone();
                shuffled.get_or_try_init(|| cluster.shuffle(stage)).await?.clone()
            }
        };
        let (rows, bytes) = (sizes.iter().map(|size| size.rows).sum(), sizes.iter().map(|size| size.bytes).sum());
        Ok(Stored { id, sizes: sizes.into(), rows, bytes, maps, columns, kept, lease })
    }

    /// Runs the fragment and keeps its rows, in order, where they are.
    pub async fn store(&self, fragment: Fragment) -> Result<Stored> {
        match &fragment.stored {
            Some(stored) => Ok(stored.clone()),
            None => self.shuffle(fragment, Partitioning::Keep).await,
        }
    }

    /// All rows in one task, in order.
    pub async fn gather(&self, fragment: Fragment) -> Result<Fragment> {
        if fragment.splits.len() == 1 {
            return Ok(fragment);
        }
        let names = fragment.schema.clone();
        Ok(self.store(fragment).await?.read_all(names))
    }

    /// Brings the rows to the driver. There are none under `explain`.
    pub async fn collect(&self, fragment: Fragment) -> Result<Vec<RecordBatch>> {
        match self.cluster {
            Some(cluster) => Ok(cluster.collect(Stage::new(fragment.into_dataset(), None)?).await?),
            None => {
                explain::describe(&fragment, "to the driver", &mut self.explained.lock());
                Ok(Vec::new())
            }
        }
    }

    /// Brings rows with equal keys together, and applies `work` to them. Where there are several tasks, each does that
    /// in pieces of whole keys, which stay in the cache.
    pub async fn by_keys(
        &self,
        fragment: Fragment,
        keys: Expressions,
        work: impl FnOnce(Fragment) -> Result<Fragment>,
    ) -> Result<Fragment> {
        let piece_bytes = CACHED_BYTES.min(self.limits.partition_bytes);
        let fine = (fragment.bytes() / piece_bytes as f64).min(self.limits.shuffle_partitions.into()) as u32;
        let (names, partitions) = (fragment.schema.clone(), self.partitions_for(fragment.bytes()).max(fine));
        let stored = self.shuffle(fragment, Partitioning::Hash { keys, partitions }).await?;
        let tasks = self.task_ranges(&[&stored]);
        let (count, pieces) =
            (tasks.len(), if tasks.len() > 1 { self.ranges_within(&[&stored], piece_bytes) } else { tasks });
        Ok(work(stored.read(pieces, names))?.in_tasks(count, String::new()))
    }

    /// Reads a shuffle with as many tasks as its size deserves.
    pub fn read(&self, stored: &Stored, names: DFSchemaRef) -> Fragment {
        stored.read(self.task_ranges(&[stored]), names)
    }

    pub fn partitions_for(&self, bytes: f64) -> u32 {
        let tasks = (bytes / self.limits.partition_bytes as f64).max(self.slots as f64);
        ((tasks * PARTITIONS_PER_TASK) as u32).min(self.limits.shuffle_partitions)
    }

    /// How many tasks should share this much: none too small or too large, and whole waves of them.
    pub fn tasks_for(&self, bytes: u64, most_per_task: u64) -> u64 {
        let (slots, needed) = (self.slots as u64, bytes.div_ceil(most_per_task));
        needed.max(1).next_multiple_of(slots).min(bytes / MIN_TASK_BYTES).max(needed).max(1)
    }

    /// Groups neighbouring partitions into tasks of about equal size. The shuffles are partitioned alike.
    pub fn task_ranges(&self, shuffles: &[&Stored]) -> Vec<Range<u32>> {
        self.ranges_within(shuffles, self.limits.partition_bytes)
    }

    fn ranges_within(&self, shuffles: &[&Stored], most_bytes: u64) -> Vec<Range<u32>> {
        let partitions = shuffles.iter().map(|stored| stored.sizes.len()).max().unwrap_or(0);
        let size = |index| {
            shuffles.iter().filter_map(|stored| stored.sizes.get(index)).map(|size: &Size| size.bytes).sum::<u64>()
        };
        let total: u64 = shuffles.iter().map(|stored| stored.bytes).sum();
        let share = total.div_ceil(self.tasks_for(total, most_bytes)).max(1);
        let (mut ranges, mut start, mut before, mut task) = (Vec::new(), 0, 0, 0);
        for index in 0..partitions {
            // A partition goes to the task whose share holds its middle.
            let owner = (before + size(index) / 2).min(total.saturating_sub(1)) / share;
            if owner > task && before > 0 {
                ranges.push(start..index as u32);
                start = index as u32;
            }
            (before, task) = (before + size(index), owner);
        }
        ranges.push(start..u32::MAX);
        ranges
    }
}
