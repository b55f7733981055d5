//! Random DAGs on executors that crash, freeze, lose files, are decommissioned and scale, with reports that come late,
//! twice or out of order.
//!
//! [`Cluster`](crate::cluster::Cluster) checks each action as it comes. The world adds that every job ends with the
//! right answer, that nothing is left afterwards, and the checks of [`audit`].

#![allow(clippy::unwrap_used, clippy::panic, reason = "test support")]

mod audit;
mod cancel;
mod machines;
mod program;
mod setup;
mod tasks;
mod world;

use std::collections::BTreeMap;

use ferro_scheduler::{Action, JobOutcome, Locality, Notice};
use world::{World, ZombieFailures};

use crate::cluster::Work;

/// What the runs must reach often, or they prove nothing.
type Sight = (&'static str, fn(&Action<Work, u64>) -> bool);

macro_rules! sights {
    ($($name:literal: $pattern:pat $(if $guard:expr)?,)*) => {
        [$(($name, |action| matches!(action, $pattern $(if $guard)?))),*]
    };
}

const SIGHTS: &[Sight] = &sights! {
    "process-local launch": Action::Launch { locality: Locality::ProcessLocal, .. },
    "node-local launch": Action::Launch { locality: Locality::NodeLocal, .. },
    "rack-local launch": Action::Launch { locality: Locality::RackLocal, .. },
    "remote launch": Action::Launch { locality: Locality::Any, .. },
    "recovery": Action::Launch { stage, .. } if stage.number > 0,
    "retry": Action::Launch { attempt: 1.., speculative: false, .. },
    "speculative copy": Action::Launch { speculative: true, .. },
    "launch on moved input": Action::Launch { stage, .. } if stage.revision > 0,

    "expiry": Action::RemoveExecutor { reason, .. } if reason.contains("heartbeat"),
    "removed node": Action::RemoveExecutor { reason, .. } if reason.contains("was removed"),
    "overdue decommissioning": Action::RemoveExecutor { reason, .. } if reason.contains("grace period"),
    "loss without a reason": Action::Notice(Notice::ExecutorRemoved { reason, .. }) if reason.contains("no reason"),
    "idle executor": Action::Notice(Notice::ExecutorRemoved { reason, .. }) if reason == "It was idle",
    "exclusion": Action::Notice(Notice::Excluded { stage: None, .. }),
    "broken barrier": Action::Notice(Notice::StageCompleted { failure: Some(why), .. }) if why.contains("barrier"),
    "rollback": Action::Notice(Notice::StageCompleted { failure: Some(why), .. }) if why.contains("indeterminate"),
    "abort": Action::JobEnded { outcome: JobOutcome::Failed { .. }, .. },
    "cancellation": Action::JobEnded { outcome: JobOutcome::Cancelled { .. }, .. },
    "success": Action::JobEnded { outcome: JobOutcome::Succeeded, .. },
};

/// The log, apart from how tasks ended.
fn decisions(log: &[Action<Work, u64>]) -> impl Iterator<Item = &Action<Work, u64>> {
    log.iter().filter(|action| !matches!(action, Action::Notice(Notice::TaskEnded { .. })))
}

fn run(seed: u64) -> Vec<Action<Work, u64>> {
    let log = World::run(seed, ZombieFailures::Reported);
    if seed.is_multiple_of(4) {
        let other = World::run(seed, ZombieFailures::Hidden);
        assert!(decisions(&log).eq(decisions(&other)), "it mattered how the tasks of a replaced attempt failed");
    }
    log
}

#[test]
fn every_job_ends_with_the_right_answer_whatever_fails() {
    let number = |name, default| std::env::var(name).map_or(default, |number| number.parse().unwrap());
    let (first, seeds) = (number("FERRO_SIMULATION_FIRST_SEED", 0), number("FERRO_SIMULATION_SEEDS", 3000));
    let mut seen: BTreeMap<_, _> = SIGHTS.iter().map(|(name, _)| (name, 0)).collect();
    for seed in first..first + seeds {
        let log = std::panic::catch_unwind(|| run(seed)).unwrap_or_else(|_| panic!("seed {seed} failed"));
        for (name, is_sight) in SIGHTS {
            *seen.get_mut(name).unwrap() += u64::from(log.iter().any(is_sight));
        }
    }
    println!("of {seeds} seeds, so many reached each of these: {seen:#?}");
    assert!(seen.values().all(|count| *count >= seeds / 100), "too little happened to prove anything");
}

#[test]
fn the_same_events_give_the_same_actions() {
    for seed in 0..20 {
        let logs = [(); 2].map(|()| World::run(seed, ZombieFailures::Reported));
        assert_eq!(logs[0], logs[1], "seed {seed}");
    }
}
