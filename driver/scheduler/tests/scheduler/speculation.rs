//! Second copies of slow tasks.

use ferro_scheduler::{Action, EndReason, Event, JobOutcome, Notice, TaskOutcome};

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, Work, shuffle};

const ON: (&str, &str) = ("spark.speculation", "true");
const HALF: (&str, &str) = ("spark.speculation.quantile", "0.5");

/// Task 0, on executor 0, is slow and has a copy on executor 2. Task 1 has finished, and task 2 runs on executor 1.
fn with_a_copy(work: Work) -> Cluster {
    let mut cluster = Cluster::with_conf(&[1, 1], &[ON, HALF]);
    match work {
        Map(id) => cluster.submit_map(0, &shuffle(id, 3, &[])),
        Reduce(job) => cluster.submit(job, 3, &[]),
    }
    cluster.pass(1);
    cluster.finish(work, 1);
    cluster.pass(3);
    cluster.add(2, 1);
    assert_eq!(cluster.tasks(), [(work, 0), (work, 2), (work, 0)]);
    cluster
}

#[test]
fn a_task_is_copied_once_after_three_times_the_median_and_only_if_speculation_is_on() {
    for (settings, runs) in [(&[ON][..], 2), (&[], 1)] {
        let mut cluster = Cluster::with_conf(&[4, 4, 4], settings);
        cluster.submit(0, 10, &[]);
        for (seconds, partitions) in [(1, 1..5), (1, 5..6), (3, 6..10)] {
            cluster.pass(seconds);
            partitions.for_each(|partition| cluster.finish(Reduce(0), partition));
        }
        cluster.pass(1);
        assert_eq!(cluster.tasks().len(), 1);
        cluster.pass(1);
        assert_eq!(cluster.tasks().len(), runs);
        cluster.pass(60);
        assert_eq!(cluster.tasks().len(), runs);
    }
}

#[test]
fn nothing_is_copied_below_the_quantile() {
    let mut cluster = Cluster::with_conf(&[8, 8], &[ON]);
    cluster.submit(0, 10, &[]);
    (0..8).for_each(|partition| cluster.finish(Reduce(0), partition));
    cluster.pass(60);
    assert_eq!(cluster.tasks().len(), 2);
}

#[test]
fn scenario_44_the_first_success_kills_the_other_run_whose_own_success_is_then_ignored() {
    let mut cluster = with_a_copy(Reduce(0));
    let winner = cluster.task(Reduce(0), 0);
    cluster.succeed(&winner);
    let loser = cluster.task(Reduce(0), 0);
    assert!(loser.killed);
    cluster.finish_all();
    assert_eq!(cluster.end_reason(loser.id), Some(&EndReason::Killed { reason: "another attempt succeeded" }));
    assert_eq!(cluster.results.values().next(), Some(&winner.id.0));
    cluster.assert_nothing_is_left();
}

#[test]
fn scenario_20_losing_the_executor_of_the_run_that_lost_reruns_nothing() {
    let mut cluster = with_a_copy(Map(0));
    cluster.finish(Map(0), 0);
    cluster.lose(cluster.task(Map(0), 0).executor, true);
    assert_eq!(cluster.finish_all(), [(Map(0), 2)]);
    assert!(matches!(cluster.outcome(0), Some(JobOutcome::MapStageDone { .. })));
}

#[test]
fn a_task_is_not_retried_while_its_other_run_goes_on() {
    let mut cluster = with_a_copy(Reduce(0));
    cluster.end(&cluster.task(Reduce(0), 0), TaskOutcome::Killed);
    assert_eq!(cluster.executors(), [0, 1]);
}

#[test]
fn scenario_45_a_lone_task_is_copied_after_the_fixed_threshold_but_never_to_its_own_node() {
    let mut cluster = Cluster::with_conf(&[2, 2], &[ON, ("spark.speculation.task.duration.threshold", "5s")]);
    cluster.submit(0, 1, &[]);
    cluster.pass(5);
    cluster.place(1, "node-0", "");
    cluster.pass(5);
    assert_eq!(cluster.executors(), [0]);
    cluster.add(2, 1);
    assert_eq!(cluster.executors(), [0, 2]);
}

#[test]
fn scenario_43_successes_of_an_older_attempt_give_no_median() {
    let mut cluster = Cluster::with_conf(&[4, 4], &[ON, HALF]);
    cluster.submit(0, 2, &[&shuffle(0, 1, &[])]);
    cluster.finish(Map(0), 0);
    let zombie = cluster.task(Reduce(0), 1);
    cluster.fail_fetch(&cluster.task(Reduce(0), 0), 0);
    cluster.finish(Map(0), 0);
    cluster.succeed(&zombie);
    cluster.pass(60);
    assert_eq!(cluster.tasks(), [(Reduce(0), 0), (Reduce(0), 1)]);
}

#[test]
fn scenario_08_a_leftover_copy_that_ends_after_its_job_is_announced_and_changes_nothing_else() {
    let mut cluster = with_a_copy(Reduce(0));
    assert!(matches!(cluster.log.last(), Some(Action::Launch { speculative: true, index: 0, attempt: 1, .. })));
    let [original, other, copy] = [0, 1, 2].map(|nth| cluster.running.values().nth(nth).unwrap().clone());
    [original, other].iter().for_each(|task| cluster.succeed(task));
    assert!(cluster.succeeded(0));
    let earlier = cluster.log.len();
    cluster.succeed(&copy);
    let news = &cluster.log[earlier..];
    assert!(matches!(news, [Action::Notice(Notice::TaskEnded { .. }), Action::StageAttemptEnded { .. }]), "{news:?}");
}

#[test]
fn scenario_46_a_task_that_cannot_finish_before_its_executor_goes_is_copied_early() {
    for (interval, runs) in [("5s", 2), ("15s", 1)] {
        let mut cluster =
            Cluster::with_conf(&[1, 1], &[ON, HALF, ("spark.executor.decommission.killInterval", interval)]);
        cluster.submit(0, 3, &[]);
        cluster.pass(10);
        (0..2).for_each(|partition| cluster.finish(Reduce(0), partition));
        cluster.decommission(0);
        cluster.pass(1);
        assert_eq!(cluster.tasks(), vec![(Reduce(0), 2); runs]);
    }
}

#[test]
fn a_slow_task_that_reads_as_fast_as_its_peers_is_spared_until_twice_the_threshold() {
    let off = ("spark.speculation.efficiency.enabled", "false");
    for (settings, rate, copied_at) in [(&[ON, HALF][..], 75, 7), (&[ON, HALF], 74, 4), (&[ON, HALF, off], 100, 4)] {
        let mut cluster = Cluster::with_conf(&[1, 1], settings);
        cluster.submit(0, 2, &[]);
        let [slow, quick] = [0, 1].map(|partition| cluster.task(Reduce(0), partition));
        cluster.pass(1);
        cluster.send(Event::TaskProgress { task: quick.id, records: 100 });
        cluster.succeed(&quick);
        for second in 2..=copied_at {
            assert_eq!(cluster.tasks().len(), 1, "{rate} records a second");
            cluster.send(Event::TaskProgress { task: slow.id, records: rate * second });
            cluster.pass(1);
        }
        assert_eq!(cluster.tasks().len(), 2, "{rate} records a second");
    }
}
