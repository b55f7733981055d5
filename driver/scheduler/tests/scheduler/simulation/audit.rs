//! Checks that need a run's history: that stale output is never read, and that no two versions of an output meet.

use std::collections::BTreeMap;

use ferro_scheduler::{Action, ExecutorId, MapLocation, TaskId};

use crate::cluster::{Task, Work};

/// For each indeterminate map that something was computed from, which run of it that was.
type Versions = BTreeMap<(u64, u32), TaskId>;

fn merge(into: &mut Versions, versions: &Versions) {
    for (map, run) in versions {
        assert_eq!(into.entry(*map).or_insert(*run), run, "two runs of the indeterminate map {map:?} were mixed");
    }
}

#[derive(Default)]
pub struct Audit {
    by_task: BTreeMap<TaskId, Versions>,
    by_job: BTreeMap<u64, Versions>,
    /// For each task that was reported: the latest launch at that time.
    reported_after: BTreeMap<TaskId, TaskId>,
}

impl Audit {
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

    pub fn note_report(&mut self, task: TaskId, latest_launch: TaskId) {
        self.reported_after.entry(task).or_insert(latest_launch);
    }

    pub fn note_delivery(&mut self, job: u64, task: TaskId) {
        merge(self.by_job.entry(job).or_default(), &self.by_task[&task]);
    }

    /// With only determinate stages, a map that runs again shows that its executor's outputs were given up, some time
    /// after it was reported. Whatever was launched there before that report must not be read from then on.
    pub fn check_epochs(&self, log: &[Action<Work, u64>]) {
        let mut read = BTreeMap::<(u64, u32), MapLocation>::new();
        let mut stale_up_to = BTreeMap::<ExecutorId, TaskId>::new();
        for action in log {
            let Action::Launch { stage, partition, .. } = action else { continue };
            if let Work::Map(shuffle) = stage.payload
                && let Some(lost) = read.remove(&(shuffle, *partition))
            {
                let bound = stale_up_to.entry(lost.executor).or_insert(lost.task);
                *bound = self.reported_after[&lost.task].max(*bound);
            }
            for (shuffle, locations) in &stage.inputs {
                for (map, input) in (0..).zip(locations) {
                    assert!(Some(&input.task) > stale_up_to.get(&input.executor), "{input:?} predates a loss");
                    read.insert((shuffle.0, map), *input);
                }
            }
        }
    }
}
