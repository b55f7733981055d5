//! A scheduler whose tasks all succeed as soon as they are the oldest.

#![allow(clippy::unwrap_used, reason = "benchmark")]

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use ferro_conf::Conf;
use ferro_scheduler::{
    Action, BlockSize, Event, ExecutorId, JobId, JobOptions, JobOutcome, Notice, Placement, Preference, Scheduler,
    Shuffle, ShuffleId, Size, Stage, TaskOutcome,
};

/// At 200,000 tasks a second, a tick comes with this many.
const TASKS_PER_TICK: u32 = 20_000;

pub struct Bench {
    pub scheduler: Scheduler<(), ()>,
    shuffle: Option<Arc<Shuffle<()>>>,
    now: Duration,
}

fn stage(tasks: u32) -> Stage<()> {
    Stage { payload: (), tasks, parents: Vec::new(), determinate: true, barrier: false, preferences: Vec::new() }
}

impl Bench {
    /// Each executor has 4 slots, and there are 4 executors on a node.
    pub fn new(settings: &[(&str, &str)], executors: u32) -> Self {
        let mut scheduler = Scheduler::new(&Conf::from_pairs(settings.to_vec()).unwrap(), Vec::new());
        for id in 0..executors {
            let (node, rack) = (format!("node-{}", id / 4), format!("rack-{}", id / 100));
            let placement = Placement { node, rack, ..Placement::default() };
            let event = Event::ExecutorAdded { executor: ExecutorId(id), cores: 4, placement };
            assert_eq!(scheduler.handle(event, Duration::ZERO), []);
        }
        Self { scheduler, shuffle: None, now: Duration::ZERO }
    }

    /// Returns how many tasks listeners saw end. The stage reads the shuffle, if one has been run.
    pub fn run_stage(&mut self, tasks: u32, preferences: Vec<Preference>) -> u32 {
        let mut stage = stage(tasks);
        (stage.parents, stage.preferences) = (Vec::from_iter(self.shuffle.clone()), preferences);
        let (stage, partitions) = (Arc::new(stage), (0..tasks).collect());
        let job = Event::JobSubmitted { job: JobId(0), stage, partitions, options: JobOptions::default() };
        let (ended, outcome) = self.run(job, &TaskOutcome::Result(()));
        assert_eq!(outcome, Some(JobOutcome::Succeeded));
        ended
    }

    /// Runs `size` maps that each write a block for each of `size` reduce partitions.
    pub fn run_dense_shuffle(&mut self, size: u32) -> Vec<Size> {
        let shuffle = self.shuffle.insert(Arc::new(Shuffle { id: ShuffleId(0), stage: stage(size) })).clone();
        let blocks = (0..size).map(|partition| BlockSize { partition, bytes: 100, rows: 1 }).collect();
        let job = Event::MapStageSubmitted { job: JobId(0), shuffle, options: JobOptions::default() };
        match self.run(job, &TaskOutcome::MapOutput { blocks }) {
            (_, Some(JobOutcome::MapStageDone { sizes })) => sizes,
            _ => Vec::new(),
        }
    }

    fn run(&mut self, job: Event<(), ()>, success: &TaskOutcome<()>) -> (u32, Option<JobOutcome<()>>) {
        let (mut events, mut launched) = (vec![job], VecDeque::new());
        let (mut ended, mut outcome) = (0, None);
        let report = |task| Event::TaskEnded { task, outcome: success.clone() };
        while let Some(event) = events.pop().or_else(|| launched.pop_front().map(report)) {
            for action in self.scheduler.handle(event, self.now) {
                match action {
                    Action::Launch { task, .. } => launched.push_back(task),
                    Action::JobEnded { outcome: end, .. } => outcome = Some(end),
                    Action::Notice(Notice::TaskEnded { .. }) => {
                        ended += 1;
                        if ended % TASKS_PER_TICK == 0 {
                            self.now += Duration::from_millis(100);
                            events.push(Event::Tick);
                        }
                    }
                    _ => {}
                }
            }
        }
        (ended, outcome)
    }
}
