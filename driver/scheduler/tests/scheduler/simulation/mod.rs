//! Random DAGs on executors that crash, freeze and lose files, with reports that come late, twice or out of order.
//!
//! [`Cluster`](crate::cluster::Cluster) checks each action as it comes. The world adds that every job ends with the
//! right answer, and that nothing is left afterwards.

#![allow(clippy::unwrap_used, clippy::panic, reason = "test support")]

mod program;
mod world;

use ferro_scheduler::{Action, JobOutcome};
use world::World;

#[test]
fn every_job_ends_with_the_right_answer_whatever_fails() {
    let seeds = std::env::var("FERRO_SIMULATION_SEEDS").map_or(1000, |seeds| seeds.parse().unwrap());
    let (mut recoveries, mut retries, mut expiries, mut aborts) = (0, 0, 0, 0);
    for seed in 0..seeds {
        let log = std::panic::catch_unwind(|| World::run(seed)).unwrap_or_else(|_| panic!("seed {seed} failed"));
        for action in log {
            match action {
                Action::Launch { stage, .. } if stage.number > 0 => recoveries += 1,
                Action::Launch { attempt: 1.., .. } => retries += 1,
                Action::RemoveExecutor { .. } => expiries += 1,
                Action::JobEnded { outcome: JobOutcome::Failed { .. }, .. } => aborts += 1,
                _ => {}
            }
        }
    }
    let faults = [recoveries, retries, expiries, aborts];
    assert!(faults.iter().all(|count| *count > seeds / 10), "too few faults to prove anything: {faults:?}");
}

#[test]
fn the_same_events_give_the_same_actions() {
    for seed in 0..20 {
        assert_eq!(World::run(seed), World::run(seed), "seed {seed}");
    }
}
