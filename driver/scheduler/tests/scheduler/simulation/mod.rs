//! Random DAGs on executors that crash, freeze and lose files, with reports that come late, twice or out of order.
//!
//! [`Cluster`](crate::cluster::Cluster) checks each action as it comes. The world adds that every job ends with the
//! right answer, and that nothing is left afterwards.

#![allow(clippy::unwrap_used, clippy::panic, reason = "test support")]

mod audit;
mod program;
mod setup;
mod world;

use std::collections::BTreeMap;

use ferro_scheduler::{Action, JobOutcome, Locality};
use world::{World, ZombieFailures};

#[test]
fn every_job_ends_with_the_right_answer_whatever_fails() {
    let seeds = std::env::var("FERRO_SIMULATION_SEEDS").map_or(1000, |seeds| seeds.parse().unwrap());
    let (mut recoveries, mut retries, mut expiries, mut aborts) = (0, 0, 0, 0);
    let mut levels = BTreeMap::<Locality, u64>::new();
    for seed in 0..seeds {
        let log = std::panic::catch_unwind(|| World::run(seed, ZombieFailures::Reported))
            .unwrap_or_else(|_| panic!("seed {seed} failed"));
        for action in log {
            if let Action::Launch { locality, .. } = action {
                *levels.entry(locality).or_insert(0) += 1;
            }
            match action {
                Action::Launch { stage, .. } if stage.number > 0 => recoveries += 1,
                Action::Launch { attempt: 1.., .. } => retries += 1,
                Action::RemoveExecutor { .. } => expiries += 1,
                Action::JobEnded { outcome: JobOutcome::Failed { .. }, .. } => aborts += 1,
                _ => {}
            }
        }
    }
    assert_eq!(levels.len(), 5, "a level of locality was never reached: {levels:?}");
    let faults = [recoveries, retries, expiries, aborts];
    assert!(faults.iter().all(|count| *count > seeds / 10), "too few faults to prove anything: {faults:?}");
}

#[test]
fn the_same_events_give_the_same_actions() {
    for seed in 0..20 {
        assert_eq!(
            World::run(seed, ZombieFailures::Reported),
            World::run(seed, ZombieFailures::Reported),
            "seed {seed}"
        );
    }
}

#[test]
fn it_makes_no_difference_how_the_tasks_of_a_replaced_attempt_fail() {
    for seed in 0..200 {
        let logs = [ZombieFailures::Reported, ZombieFailures::Hidden].map(|failures| World::run(seed, failures));
        assert!(logs[0] == logs[1], "seed {seed}");
    }
}
