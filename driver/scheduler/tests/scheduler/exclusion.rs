//! Keeping tasks away from where they fail.

use ferro_scheduler::{Exclusion, ExecutorId, Notice, StageId};

use crate::cluster::Work::Reduce;
use crate::cluster::{Cluster, shuffle};

pub const ON: (&str, &str) = ("spark.excludeOnFailure.enabled", "true");

/// Tasks 0 and 1 of job 0 fail on executor 0, and are retried on executor 1.
pub fn after_two_failures(settings: &[(&str, &str)]) -> Cluster {
    let mut cluster = Cluster::with_conf(&[2], settings);
    cluster.submit(0, 2, &[]);
    cluster.add(1, 2);
    (0..2).for_each(|partition| cluster.fail(Reduce(0), partition));
    cluster
}

#[test]
fn by_default_a_retry_waits_for_another_node_and_settles_for_another_executor() {
    let mut cluster = Cluster::new(&[1, 1, 1]);
    cluster.place(2, "node-0", "");
    cluster.submit(0, 2, &[]);
    cluster.fail(Reduce(0), 0);
    assert_eq!(cluster.tasks(), [(Reduce(0), 1)]);
    cluster.finish(Reduce(0), 1);
    assert_eq!(cluster.executors(), [1]);
    cluster.fail(Reduce(0), 0);
    assert_eq!(cluster.executors(), [2]);
}

#[test]
fn two_failures_of_a_task_on_a_node_exclude_the_node_for_that_task() {
    let mut cluster = Cluster::with_conf(&[1, 1, 1], &[("spark.blacklist.enabled", "true")]);
    (0..3).for_each(|executor| cluster.place(executor, "a", ""));
    cluster.submit(0, 1, &[]);
    (0..2).for_each(|_| cluster.fail(Reduce(0), 0));
    assert_eq!(cluster.tasks(), []);
    cluster.add(3, 1);
    assert_eq!(cluster.executors(), [3]);
}

#[test]
fn two_failed_tasks_exclude_an_executor_and_two_executors_their_node_for_that_stage_only() {
    let mut cluster = Cluster::with_conf(&[2, 2], &[ON]);
    (0..2).for_each(|executor| cluster.place(executor, "a", ""));
    cluster.submit(0, 20, &[]);
    while let Some((work, partition)) = cluster.tasks().first().copied() {
        cluster.fail(work, partition);
    }
    // It takes one task before its node is known.
    cluster.add(2, 1);
    cluster.place(2, "a", "");
    cluster.finish_all();
    assert_eq!(cluster.results.len(), 1);
    cluster.submit(1, 5, &[]);
    assert_eq!(cluster.tasks().len(), 5);
}

#[test]
fn scenario_42_failures_in_a_stage_that_succeeds_exclude_the_executor_for_an_hour() {
    let mut cluster = after_two_failures(&[ON]);
    cluster.finish_all();
    cluster.submit(1, 4, &[]);
    cluster.pass(3599);
    assert_eq!(cluster.executors(), [1, 1]);
    cluster.pass(1);
    assert_eq!(cluster.executors(), [1, 1, 0, 0]);
}

#[test]
fn scenario_42_failures_in_a_stage_that_does_not_succeed_are_not_held_against_the_executor() {
    let mut cluster = after_two_failures(&[ON]);
    cluster.cancel(0);
    cluster.finish_all();
    cluster.submit(1, 4, &[]);
    assert_eq!(cluster.tasks().len(), 4);
}

#[test]
fn exclusion_for_the_application_can_be_turned_off_alone() {
    let mut cluster = after_two_failures(&[ON, ("spark.excludeOnFailure.application.enabled", "false")]);
    cluster.finish_all();
    cluster.submit(1, 4, &[]);
    assert_eq!(cluster.tasks().len(), 4);
}

#[test]
fn a_dead_executor_counts_towards_excluding_its_node_for_the_application() {
    let mut cluster = after_two_failures(&[ON]);
    cluster.finish_all();
    cluster.lose(ExecutorId(0), false);
    cluster.place(1, "node-0", "");
    cluster.submit(1, 2, &[]);
    cluster.add(2, 2);
    (0..2).for_each(|partition| cluster.fail(Reduce(1), partition));
    cluster.finish_all();
    cluster.add(3, 2);
    cluster.place(3, "node-0", "");
    cluster.submit(2, 4, &[]);
    assert_eq!(cluster.executors(), [2, 2]);
}

#[test]
fn an_excluded_executor_is_removed_if_that_is_asked_for() {
    let mut cluster = after_two_failures(&[ON, ("spark.excludeOnFailure.killExcludedExecutors", "true")]);
    cluster.finish_all();
    cluster.pass(1);
    assert_eq!(cluster.slots, [(ExecutorId(1), 2)].into());
}

#[test]
fn one_fetch_failure_excludes_its_source_if_that_is_asked_for() {
    let settings = [ON, ("spark.excludeOnFailure.application.fetchFailure.enabled", "true")];
    let (mut cluster, input) = (Cluster::with_conf(&[1, 1], &settings), shuffle(0, 1, &[]));
    cluster.submit_map(0, &input);
    cluster.finish_all();
    cluster.submit(1, 1, &[&input]);
    cluster.fail_fetch(&cluster.task(Reduce(1), 0), 0);
    assert_eq!(cluster.executors(), [1]);
}

#[test]
fn scenario_40_a_task_excluded_everywhere_has_one_idle_executor_replaced_and_waits_two_minutes() {
    for is_replaced in [false, true] {
        let mut cluster = Cluster::with_conf(&[1, 1], &[ON]);
        cluster.submit(0, 1, &[]);
        (0..2).for_each(|_| cluster.fail(Reduce(0), 0));
        cluster.pass(120);
        assert_eq!((cluster.slots.len(), cluster.outcome(0)), (1, None));
        if is_replaced {
            cluster.add(2, 1);
        }
        cluster.pass(1);
        cluster.finish_all();
        assert_eq!(cluster.succeeded(0), is_replaced);
        cluster.assert_nothing_is_left();
    }
}

#[test]
fn a_task_excluded_everywhere_aborts_its_job_at_once_if_no_executor_is_idle() {
    let mut cluster = Cluster::with_conf(&[2], &[ON]);
    cluster.submit(0, 2, &[]);
    cluster.fail(Reduce(0), 0);
    cluster.pass(1);
    assert!(cluster.failure(0).contains("Task 0 in stage 0 cannot run anywhere"));
}

#[test]
fn listeners_and_the_operator_hear_of_an_exclusion_and_its_end_and_the_node_takes_no_executor() {
    let mut cluster = after_two_failures(&[ON, ("spark.excludeOnFailure.application.maxFailedExecutorsPerNode", "1")]);
    cluster.finish_all();
    cluster.pass(1);
    cluster.add_at(2, 1, "node-0", "");
    assert_eq!((cluster.scheduler.demand().excluded_nodes, cluster.members()), (vec!["node-0".into()], vec![0, 1]));
    cluster.pass(3600);
    assert!(cluster.scheduler.demand().excluded_nodes.is_empty());
    let (executor, node) = (Exclusion::Executor(ExecutorId(0)), Exclusion::Node("node-0".into()));
    let heard =
        cluster.notices().filter(|notice| matches!(notice, Notice::Excluded { .. } | Notice::Unexcluded { .. }));
    let expected = [
        Notice::Excluded { target: executor.clone(), stage: Some((StageId(0), 0)), failures: 2 },
        Notice::Excluded { target: executor.clone(), stage: None, failures: 2 },
        Notice::Excluded { target: node.clone(), stage: None, failures: 1 },
        Notice::Unexcluded { target: executor },
        Notice::Unexcluded { target: node },
    ];
    assert_eq!(heard.cloned().collect::<Vec<_>>(), expected);
}

#[test]
fn the_oldest_setting_turns_exclusion_on_and_times_it_unless_the_new_one_is_set() {
    let old = ("spark.scheduler.executorTaskBlacklistTime", "5000");
    for (settings, at_first) in [(&[old][..], 2), (&[old, ("spark.blacklist.enabled", "false")], 4)] {
        let mut cluster = after_two_failures(settings);
        cluster.finish_all();
        cluster.submit(1, 4, &[]);
        assert_eq!(cluster.tasks().len(), at_first);
        cluster.pass(5);
        assert_eq!(cluster.tasks().len(), 4);
    }
}
