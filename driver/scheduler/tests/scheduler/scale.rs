//! Sizes at which recursion would overflow the stack, and quadratic work would not end.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ferro_conf::Conf;
use ferro_scheduler::{Action, Event, ExecutorId, JobId, JobOutcome, Placement, Scheduler, TaskOutcome};

use crate::cluster::{Cluster, Work, shuffle, stage};

#[test]
fn a_deep_lineage_of_diamonds_is_run_recovered_and_dropped() {
    const DEPTH: u64 = 5_000;
    let run = || {
        let mut tip = shuffle(0, 1, &[]);
        for level in 0..DEPTH {
            let sides = [1, 2].map(|side| shuffle(3 * level + side, 1, &[&tip]));
            tip = shuffle(3 * level + 3, 1, &[&sides[0], &sides[1]]);
        }
        let mut cluster = Cluster::new(&[]);
        for executor in 0..2 {
            cluster.add(executor, 1);
            cluster.submit(executor.into(), 1, &[&tip]);
            assert_eq!(cluster.finish_all().len() as u64, 3 * DEPTH + 2);
            cluster.lose(ExecutorId(executor), false);
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_thousand_executors_get_through_a_huge_stage() {
    let tasks = std::env::var("FERRO_SCALE_TASKS").map_or(100_000, |tasks| tasks.parse().unwrap());
    let mut scheduler = Scheduler::new(&Conf::default(), Vec::new());
    let mut handle = |event| scheduler.handle(event, Duration::ZERO);
    let mut actions = VecDeque::new();
    for executor in (0..1000).map(ExecutorId) {
        actions.extend(handle(Event::ExecutorAdded { executor, slots: 4, placement: Placement::default() }));
    }
    let started = Instant::now();
    let stage = Arc::new(stage(Work::Reduce(0), tasks, &[]));
    actions.extend(handle(Event::JobSubmitted { job: JobId(0), stage, partitions: (0..tasks).collect(), pool: None }));
    let (mut delivered, mut outcome) = (0, None);
    while let Some(action) = actions.pop_front() {
        match action {
            Action::Launch { task, .. } => {
                actions.extend(handle(Event::TaskEnded { task, outcome: TaskOutcome::Result(()) }));
            }
            Action::PartitionDone { .. } => delivered += 1,
            Action::JobEnded { outcome: end, .. } => outcome = Some(end),
            _ => {}
        }
    }
    println!("{:?} a task", started.elapsed() / tasks);
    assert_eq!((delivered, outcome), (tasks, Some(JobOutcome::Succeeded)));
    assert!(scheduler.is_empty());
}
