//! Checks that need a run's history. They go by what really happened, not by the scheduler's own rules.

use std::collections::BTreeMap;

use ferro_scheduler::{ExecutorId, MapLocation, StageAttempt, TaskId};

use crate::cluster::{Task, Work};

/// For each indeterminate map that something was computed from, which run of it that was.
type Versions = BTreeMap<(u64, u32), TaskId>;

fn merge(into: &mut Versions, versions: &Versions) {
    for (map, run) in versions {
        assert_eq!(into.entry(*map).or_insert(*run), run, "two runs of the indeterminate map {map:?} were mixed");
    }
}

/// No two versions of an output meet.
#[derive(Default)]
pub struct VersionAudit {
    by_task: BTreeMap<TaskId, Versions>,
    by_job: BTreeMap<u64, Versions>,
}

impl VersionAudit {
    pub fn note_success(&mut self, task: &Task, determinate: bool) {
        let mut versions = Versions::new();
        for input in task.stage.inputs.iter().flat_map(|(_, locations)| locations) {
            merge(&mut versions, &self.by_task[&input.task]);
        }
        if let (Work::Map(shuffle), false) = (task.stage.payload, determinate) {
            versions.insert((shuffle, task.partition), task.id);
        }
        self.by_task.insert(task.id, versions);
    }

    pub fn note_delivery(&mut self, job: u64, task: TaskId) {
        merge(self.by_job.entry(job).or_default(), &self.by_task[&task]);
    }
}

#[derive(Default)]
struct Disk {
    wipes: u32,
    /// How often the scheduler has been seen to give up its outputs, and the launch that showed the latest time.
    write_offs: u32,
    latest_write_off: Option<TaskId>,
    /// How many wipes came before each output.
    written_after: BTreeMap<TaskId, u32>,
}

/// One wipe of a disk costs its outputs once at most, and what it destroyed is not read after that.
///
/// A determinate map that runs again after it has been read shows that the scheduler wrote off the disk it was on.
#[derive(Default)]
pub struct EpochAudit {
    disks: BTreeMap<ExecutorId, Disk>,
    /// By shuffle and map: the latest launch that was told of the output, and where that was.
    read: BTreeMap<(u64, u32), (TaskId, ExecutorId)>,
}

impl EpochAudit {
    pub fn note_wipe(&mut self, executor: ExecutorId) {
        self.disks.entry(executor).or_default().wipes += 1;
    }

    pub fn note_write(&mut self, MapLocation { executor, task }: MapLocation) {
        let disk = self.disks.entry(executor).or_default();
        disk.written_after.insert(task, disk.wipes);
    }

    /// If this computes an output again: the latest launch that was told of the old one, and where that was.
    pub fn take_recomputed(&mut self, work: Work, partition: u32) -> Option<(TaskId, ExecutorId)> {
        let Work::Map(shuffle) = work else { return None };
        self.read.remove(&(shuffle, partition))
    }

    /// Launch `rerun` shows a write-off of `executor` that came after launch `reader`.
    pub fn note_write_off(&mut self, executor: ExecutorId, reader: TaskId, rerun: TaskId) {
        let disk = self.disks.entry(executor).or_default();
        if Some(reader) >= disk.latest_write_off {
            (disk.write_offs, disk.latest_write_off) = (disk.write_offs + 1, Some(rerun));
            assert!(disk.write_offs <= disk.wipes, "the intact outputs of executor {executor} were written off");
        }
    }

    pub fn note_reader(&mut self, reader: TaskId, stage: &StageAttempt<Work>) {
        for (shuffle, locations) in &stage.inputs {
            for (map, input) in (0..).zip(locations) {
                let disk = &self.disks[&input.executor];
                assert!(disk.written_after[&input.task] >= disk.write_offs, "{input:?} predates a known loss");
                self.read.insert((shuffle.0, map), (reader, input.executor));
            }
        }
    }
}
