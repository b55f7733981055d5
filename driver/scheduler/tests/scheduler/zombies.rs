//! Attempts that have failed or been replaced, and whose tasks still report.

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, shuffle};
use crate::recovery::after_a_shuffle;

#[test]
fn scenario_10_ten_fetch_failures_of_one_attempt_are_one_failure_and_one_resubmission() {
    let (mut cluster, input) = after_a_shuffle(5);
    cluster.submit(1, 10, &[&input]);
    (0..10).for_each(|partition| cluster.fail_fetch(&cluster.task(Reduce(1), partition), 0));
    assert_eq!(cluster.tasks(), [(Map(0), 0)]);
    cluster.finish(Map(0), 0);
    assert_eq!(cluster.task(Reduce(1), 9).stage.number, 1);
}

#[test]
fn a_second_loss_that_the_failed_attempt_reports_is_repaired_before_the_next() {
    let (mut cluster, input) = after_a_shuffle(2);
    cluster.submit(1, 2, &[&input]);
    cluster.fail_fetch(&cluster.task(Reduce(1), 0), 1);
    cluster.fail_fetch(&cluster.task(Reduce(1), 1), 0);
    assert_eq!(cluster.tasks(), [(Map(0), 1), (Map(0), 0)]);
}

#[test]
fn scenario_11_a_fetch_failure_from_an_older_attempt_is_ignored() {
    let (mut cluster, input) = after_a_shuffle(2);
    cluster.submit(1, 2, &[&input]);
    let zombie = cluster.task(Reduce(1), 1);
    cluster.fail_fetch(&cluster.task(Reduce(1), 0), 0);
    cluster.finish(Map(0), 0);
    cluster.fail_fetch(&zombie, 1);
    assert_eq!(cluster.finish_all(), [(Reduce(1), 0), (Reduce(1), 1)]);
    assert!(cluster.succeeded(1));
}

#[test]
fn a_zombie_launches_nothing_and_its_failures_do_not_count() {
    let mut cluster = Cluster::with_conf(&[2], &[("spark.task.maxFailures", "1")]);
    cluster.submit(0, 3, &[&shuffle(0, 1, &[])]);
    cluster.finish(Map(0), 0);
    cluster.fail_fetch(&cluster.task(Reduce(0), 0), 0);
    cluster.fail(Reduce(0), 1);
    assert_eq!((cluster.tasks(), cluster.outcome(0)), (vec![(Map(0), 0)], None));
}

#[test]
fn a_zombies_result_counts_and_is_delivered_once() {
    let (mut cluster, input) = after_a_shuffle(3);
    cluster.submit(1, 3, &[&input]);
    let zombies = [cluster.task(Reduce(1), 1), cluster.task(Reduce(1), 2)];
    cluster.fail_fetch(&cluster.task(Reduce(1), 0), 0);
    cluster.finish(Map(0), 0);
    cluster.succeed(&zombies[0]);
    cluster.finish(Reduce(1), 1);
    cluster.finish(Reduce(1), 0);
    assert_eq!(cluster.outcome(1), None);
    cluster.succeed(&zombies[1]);
    assert!(cluster.succeeded(1));
    assert!(cluster.task(Reduce(1), 2).killed);
}

#[test]
fn scenario_14_two_attempts_that_cover_a_map_stage_between_them_complete_it() {
    let (mut cluster, input) = after_a_shuffle(1);
    cluster.submit(1, 1, &[&shuffle(1, 2, &[&input])]);
    let zombie = cluster.task(Map(1), 1);
    cluster.fail_fetch(&cluster.task(Map(1), 0), 0);
    cluster.finish(Map(0), 0);
    cluster.succeed(&zombie);
    assert_eq!(cluster.tasks(), [(Map(1), 0)], "the new attempt has no need to launch the zombie's partition");
    cluster.finish(Map(1), 0);
    assert_eq!(cluster.task(Reduce(1), 0).stage.inputs[0].1[1].task, zombie.id);
}

#[test]
fn scenario_19_losing_a_spare_copy_of_a_map_output_reruns_nothing() {
    let (mut cluster, input) = after_a_shuffle(1);
    cluster.submit(1, 1, &[&shuffle(1, 2, &[&input])]);
    let zombie = cluster.task(Map(1), 1);
    cluster.fail_fetch(&cluster.task(Map(1), 0), 0);
    cluster.finish(Map(0), 0);
    cluster.add(2, 1);
    let spare = cluster.task(Map(1), 1);
    cluster.succeed(&zombie);
    cluster.succeed(&spare);
    cluster.lose(spare.executor, true);
    assert_eq!(cluster.finish_all(), [(Map(1), 0), (Reduce(1), 0)]);
}

#[test]
fn scenario_15_a_zombies_late_success_on_a_dead_executor_leaves_its_partition_to_the_live_attempt() {
    let (mut cluster, input) = after_a_shuffle(1);
    cluster.add(2, 1);
    cluster.submit(1, 1, &[&shuffle(1, 2, &[&input])]);
    let zombie = cluster.task(Map(1), 0);
    assert_eq!(zombie.executor.0, 2);
    cluster.fail_fetch(&cluster.task(Map(1), 1), 0);
    cluster.finish(Map(0), 0);
    cluster.lose(zombie.executor, true);
    cluster.succeed(&zombie);
    cluster.finish(Map(1), 1);
    assert_eq!((cluster.tasks(), cluster.task(Map(1), 0).stage.number), (vec![(Map(1), 0)], 1));
    assert_eq!(cluster.finish_all(), [(Map(1), 0), (Reduce(1), 0)]);
}
