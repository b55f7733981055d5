//! Who may commit a partition's output.

use ferro_scheduler::{ExecutorId, TaskOutcome};

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, Task, shuffle};
use crate::recovery::after_a_shuffle;

/// The first runs of partition 1 in attempts 0 and 1 of a stage.
fn with_rivals() -> (Cluster, Task, Task) {
    let (mut cluster, input) = after_a_shuffle(2);
    cluster.submit(1, 2, &[&input]);
    let zombie = cluster.task(Reduce(1), 1);
    cluster.fail_fetch(&cluster.task(Reduce(1), 0), 0);
    cluster.finish(Map(0), 0);
    let rival = cluster.task(Reduce(1), 1);
    assert_eq!((zombie.attempt, rival.attempt, rival.stage.number), (0, 0, 1));
    (cluster, zombie, rival)
}

#[test]
fn scenario_50_a_task_that_was_reported_failed_is_denied_and_its_retry_is_allowed() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 1, &[]);
    let failed = cluster.task(Reduce(0), 0);
    cluster.fail(Reduce(0), 0);
    assert!(!cluster.may_commit(&failed));
    assert!(cluster.may_commit(&cluster.task(Reduce(0), 0)));
}

#[test]
fn scenario_51_of_the_same_run_in_two_attempts_of_a_stage_only_the_first_to_ask_is_allowed() {
    let (mut cluster, zombie, rival) = with_rivals();
    assert_eq!([&zombie, &rival, &zombie].map(|task| cluster.may_commit(task)), [true, false, false]);
    assert!(cluster.may_commit(&cluster.task(Reduce(1), 0)));
}

#[test]
fn the_holders_failure_frees_the_partition_and_its_success_does_not() {
    for (outcome, is_freed) in [(TaskOutcome::Killed, true), (TaskOutcome::Result(0), false)] {
        let (mut cluster, holder, rival) = with_rivals();
        assert!(cluster.may_commit(&holder));
        cluster.end(&holder, outcome);
        assert_eq!(cluster.may_commit(&rival), is_freed);
    }
}

#[test]
fn a_task_of_a_stage_that_has_ended_is_denied() {
    let (mut cluster, _, rival) = with_rivals();
    cluster.cancel(1);
    assert!(!cluster.may_commit(&rival));
}

#[test]
fn a_map_task_whose_output_is_lost_may_commit_again() {
    let mut cluster = Cluster::new(&[2]);
    cluster.submit_map(0, &shuffle(0, 2, &[]));
    assert!(cluster.may_commit(&cluster.task(Map(0), 0)));
    cluster.finish(Map(0), 0);
    cluster.lose(ExecutorId(0), false);
    cluster.add(1, 2);
    assert!(cluster.may_commit(&cluster.task(Map(0), 0)));
}
