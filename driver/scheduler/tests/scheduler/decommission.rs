//! Executors that are told to stop.

use ferro_scheduler::{EndReason, ExecutorId, TaskOutcome};

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, shuffle};
use crate::exclusion::{ON, after_two_failures};
use crate::recovery::after_a_shuffle;

#[test]
fn an_executor_with_nothing_on_it_retires_at_once() {
    let mut cluster = Cluster::new(&[1]);
    cluster.decommission(0);
    assert_eq!((cluster.members(), cluster.scheduler.gauges().exits.gracefully_decommissioned), (vec![], 1));
}

#[test]
fn scenario_21_outputs_that_have_moved_are_not_computed_again() {
    let mut cluster = Cluster::new(&[1, 1]);
    cluster.submit(0, 1, &[&shuffle(0, 4, &[])]);
    cluster.finish(Map(0), 0);
    cluster.decommission(0);
    cluster.finish(Map(0), 2);
    assert_eq!(cluster.executors(), [1], "it takes no new task");
    for _ in 0..2 {
        assert_eq!((cluster.members(), cluster.finish_moves(true)), (vec![0, 1], vec![1]));
    }
    assert_eq!(cluster.members(), [1]);
    assert_eq!(cluster.finish_all(), [(Map(0), 1), (Map(0), 3), (Reduce(0), 0)]);
}

#[test]
fn later_tasks_read_from_the_new_place_and_the_executor_stays_for_those_that_read_from_it() {
    let (mut cluster, input) = after_a_shuffle(1);
    cluster.decommission(0);
    cluster.submit(1, 2, &[&input]);
    let early = cluster.task(Reduce(1), 0);
    cluster.finish_moves(true);
    cluster.pass(5);
    assert_eq!(cluster.members(), [0, 1]);
    cluster.succeed(&early);
    let late = cluster.task(Reduce(1), 1);
    assert_eq!((late.stage.id, late.stage.revision), (early.stage.id, 1));
    assert!(late.sources().eq([ExecutorId(1); 2]));
    cluster.pass(1);
    assert_eq!((cluster.members(), cluster.finish_all()), (vec![1], vec![(Reduce(1), 1)]));
}

#[test]
fn outputs_are_spread_over_peers_but_not_to_a_node_that_is_emptying() {
    let mut cluster = Cluster::new(&[4]);
    cluster.submit_map(0, &shuffle(0, 4, &[]));
    cluster.finish_all();
    cluster.add_at(1, 1, "node-0", "");
    (2..4).for_each(|executor| cluster.add(executor, 1));
    cluster.decommission(0);
    assert!(cluster.moves.iter().all(|share| share.tasks.len() == 2));
    assert_eq!(cluster.finish_moves(true), [2, 3]);
}

#[test]
fn with_no_peer_it_waits_for_one_and_tries_another_if_that_fails_or_dies() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit_map(0, &shuffle(0, 1, &[]));
    cluster.finish_all();
    cluster.decommission(0);
    cluster.pass(10);
    cluster.add(1, 1);
    cluster.pass(1);
    assert_eq!(cluster.finish_moves(false), [1]);
    cluster.add(2, 1);
    cluster.pass(1);
    cluster.lose(ExecutorId(2), false);
    assert_eq!(cluster.finish_moves(true), [2]);
    cluster.pass(1);
    assert_eq!((cluster.finish_moves(true), cluster.members()), (vec![1], vec![1]));
}

#[test]
fn a_copy_is_not_trusted_if_its_receiver_lost_its_outputs_meanwhile() {
    let (mut cluster, input) = after_a_shuffle(1);
    cluster.decommission(0);
    cluster.submit(1, 1, &[&input]);
    cluster.fail_fetch(&cluster.task(Reduce(1), 0), 1);
    cluster.finish_moves(true);
    cluster.finish(Map(0), 1);
    assert!(cluster.task(Reduce(1), 0).sources().eq([0, 1].map(ExecutorId)));
}

#[test]
fn a_task_is_handed_back_five_seconds_before_the_end_and_nothing_counts_against_it() {
    let mut cluster = Cluster::with_conf(&[2], &[("spark.task.maxFailures", "1")]);
    cluster.submit(0, 2, &[]);
    cluster.add(1, 2);
    cluster.decommission(0);
    cluster.pass(24);
    assert_eq!(cluster.executors(), [0, 0]);
    cluster.pass(1);
    let killed = cluster.task(Reduce(0), 0);
    cluster.end(&killed, TaskOutcome::Killed);
    assert_eq!(
        cluster.end_reason(killed.id),
        Some(&EndReason::Killed { reason: "its executor is being decommissioned" })
    );
    cluster.pass(4);
    assert_eq!(cluster.executors(), [1]);
    cluster.pass(1);
    assert_eq!((cluster.executors(), cluster.scheduler.gauges().exits.decommission_unfinished), (vec![1, 1], 1));
}

#[test]
fn a_crash_while_it_is_decommissioned_is_no_tasks_fault() {
    let mut cluster = Cluster::with_conf(&[1, 1], &[("spark.task.maxFailures", "1")]);
    cluster.submit(0, 1, &[]);
    cluster.decommission(0);
    cluster.lose(ExecutorId(0), true);
    assert_eq!(cluster.executors(), [1]);
}

#[test]
fn scenario_17_attempts_that_fail_to_fetch_from_decommissioned_executors_do_not_count() {
    for is_ignored in [true, false] {
        let mut cluster =
            Cluster::with_conf(&[1], &[("spark.stage.ignoreDecommissionFetchFailure", &is_ignored.to_string())]);
        cluster.submit(0, 1, &[&shuffle(0, 1, &[])]);
        for executor in 0..if is_ignored { 6 } else { 4 } {
            cluster.finish(Map(0), 0);
            cluster.decommission(executor);
            cluster.add(executor + 1, 1);
            cluster.fail_fetch(&cluster.task(Reduce(0), 0), 0);
        }
        cluster.finish_all();
        assert_eq!(cluster.succeeded(0), is_ignored);
    }
}

#[test]
fn settings_turn_off_the_moves_or_all_of_it() {
    for (setting, waits_for_task) in
        [("spark.storage.decommission.enabled", true), ("spark.decommission.enabled", false)]
    {
        let mut cluster = Cluster::with_conf(&[1], &[(setting, "false")]);
        cluster.submit_map(0, &shuffle(0, 2, &[]));
        cluster.finish(Map(0), 0);
        cluster.add(1, 1);
        cluster.decommission(0);
        assert_eq!((cluster.members().contains(&0), cluster.moves.len()), (waits_for_task, 0));
    }
}

#[test]
fn an_excluded_executor_is_decommissioned_if_that_is_asked_for_and_its_replacement_need_not_wait() {
    let kill = ("spark.excludeOnFailure.killExcludedExecutors", "true");
    let gently = ("spark.excludeOnFailure.killExcludedExecutors.decommission", "true");
    let mut cluster = after_two_failures(&[ON, kill, gently, ("spark.executor.instances", "2")]);
    cluster.submit_map(1, &shuffle(0, 1, &[]));
    cluster.finish_all();
    cluster.pass(1);
    assert_eq!((cluster.members(), cluster.scheduler.demand().executors), (vec![0, 1], 3));
    cluster.finish_moves(true);
    assert_eq!((cluster.members(), cluster.scheduler.demand().executors), (vec![1], 2));
}
