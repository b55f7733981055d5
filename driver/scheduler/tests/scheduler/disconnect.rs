//! A connection that closes before it is known why.

use ferro_scheduler::{EndReason, ExecutorId, Notice, TaskId};

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, shuffle};

/// The job's one task may not fail even once, and has moved from executor 0 to executor 1.
fn disconnected() -> Cluster {
    let mut cluster = Cluster::with_conf(&[1, 1], &[("spark.task.maxFailures", "1")]);
    cluster.submit(0, 1, &[]);
    cluster.disconnect(0);
    assert_eq!((cluster.executors(), cluster.outcome(0)), (vec![1], None));
    cluster
}

#[test]
fn a_reason_that_blames_the_application_counts_and_is_shown() {
    let mut cluster = disconnected();
    cluster.pass(9);
    cluster.lose(ExecutorId(0), true);
    let cause = "ExecutorLostFailure (executor 0 exited caused by one of the running tasks) Reason: OOMKilled";
    assert!(cluster.failure(0).ends_with(&format!("(node-0 executor 0): {cause}")));
}

#[test]
fn another_reason_does_not_count_and_listeners_hear_only_the_first() {
    let mut cluster = disconnected();
    [false, true].into_iter().for_each(|is_blamed| cluster.lose(ExecutorId(0), is_blamed));
    cluster.pass(60);
    cluster.finish_all();
    assert!(cluster.succeeded(0));
    let reason = EndReason::ExecutorLost { reason: "deleted".into(), caused_by_application: false };
    assert_eq!(cluster.end_reason(TaskId(0)), Some(&reason));
    let removed = Notice::ExecutorRemoved { executor: ExecutorId(0), reason: "deleted".into() };
    assert!(cluster.notices().any(|notice| *notice == removed));
}

#[test]
fn with_no_reason_after_ten_seconds_it_counts() {
    let mut cluster = disconnected();
    cluster.pass(10);
    assert!(cluster.failure(0).ends_with("Reason: Its connection closed, and no reason came"));
}

#[test]
fn blame_that_comes_after_the_retry_has_succeeded_is_harmless() {
    let mut cluster = disconnected();
    cluster.finish_all();
    cluster.lose(ExecutorId(0), true);
    assert!(cluster.succeeded(0));
    cluster.assert_nothing_is_left();
}

#[test]
fn a_task_that_is_blamed_while_it_is_pending_still_runs() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 1, &[]);
    cluster.disconnect(0);
    cluster.lose(ExecutorId(0), true);
    cluster.add(1, 1);
    assert_eq!(cluster.finish_all(), [(Reduce(0), 0)]);
}

#[test]
fn a_stage_that_has_lost_its_input_once_too_often_waits_for_the_reason_to_fail_with() {
    let mut cluster = Cluster::with_conf(&[1], &[("spark.stage.maxConsecutiveAttempts", "1")]);
    cluster.submit(0, 1, &[&shuffle(0, 1, &[])]);
    cluster.finish(Map(0), 0);
    cluster.add(1, 1);
    cluster.disconnect(0);
    assert_eq!((cluster.outcome(0), cluster.tasks()), (None, vec![]));
    cluster.lose(ExecutorId(0), true);
    assert!(cluster.failure(0).ends_with("Shuffle output is missing. Executor 0 was lost: OOMKilled"));
}
