//! Tasks that fail.

use ferro_scheduler::{BlockSize, ExecutorId, JobOutcome, Size, TaskOutcome};

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, shuffle};

#[test]
fn the_fourth_failure_of_a_task_aborts_the_job_and_kills_its_other_tasks() {
    let mut cluster = Cluster::new(&[2]);
    cluster.submit(0, 2, &[]);
    for attempt in 0..4 {
        assert_eq!(cluster.task(Reduce(0), 1).attempt, attempt);
        cluster.fail(Reduce(0), 1);
    }
    let message = "Job aborted due to stage failure: Task 1 in stage 0.0 failed 4 times, most recent failure: \
                   Lost task 1.3 in stage 0.0 (TID 4) (node-0 executor 0)";
    assert_eq!(cluster.outcome(0), Some(&JobOutcome::Failed { message: message.into(), error: Some(7) }));
    assert!(cluster.task(Reduce(0), 0).killed);
}

#[test]
fn failures_are_counted_for_each_task_apart() {
    let mut cluster = Cluster::with_conf(&[3], &[("spark.task.maxFailures", "2")]);
    cluster.submit(0, 3, &[]);
    (0..3).for_each(|partition| cluster.fail(Reduce(0), partition));
    assert_eq!(cluster.outcome(0), None);
    cluster.fail(Reduce(0), 2);
    assert!(cluster.failure(0).contains("Task 2 in stage 0.0 failed 2 times"));
}

#[test]
fn an_error_that_would_come_back_is_not_retried() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 1, &[]);
    cluster.end(&cluster.task(Reduce(0), 0), TaskOutcome::Failed { error: 9, retry: false });
    assert!(matches!(cluster.outcome(0), Some(JobOutcome::Failed { error: Some(9), .. })));
    cluster.assert_nothing_is_left();
}

#[test]
fn scenario_07_an_aborted_stage_fails_every_job_that_shares_it_and_no_other() {
    let mut cluster = Cluster::with_conf(&[1], &[("spark.task.maxFailures", "1")]);
    let shared = shuffle(0, 1, &[]);
    cluster.submit(0, 1, &[&shared]);
    cluster.submit(1, 1, &[&shuffle(1, 1, &[&shared])]);
    cluster.submit(2, 1, &[]);
    cluster.fail(Map(0), 0);
    assert_eq!(cluster.failure(0), cluster.failure(1));
    assert_eq!(cluster.finish_all(), [(Reduce(2), 0)]);
}

#[test]
fn a_retry_waits_for_another_executor_and_lets_other_work_pass() {
    let mut cluster = Cluster::new(&[1, 1]);
    cluster.submit(0, 3, &[]);
    cluster.submit(1, 1, &[]);
    cluster.fail(Reduce(0), 0);
    cluster.finish(Reduce(0), 2);
    cluster.finish(Reduce(1), 0);
    assert_eq!(cluster.tasks(), [(Reduce(0), 1)]);
    cluster.finish(Reduce(0), 1);
    assert_eq!(cluster.task(Reduce(0), 0).executor, ExecutorId(1));
}

#[test]
fn a_retry_goes_before_tasks_that_have_not_run() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 2, &[]);
    cluster.fail(Reduce(0), 0);
    assert_eq!(cluster.finish_all(), [(Reduce(0), 0), (Reduce(0), 1)]);
}

#[test]
fn a_task_that_failed_everywhere_returns_to_where_it_failed_longest_ago() {
    let mut cluster = Cluster::new(&[1, 1]);
    cluster.submit(0, 1, &[]);
    for executor in [0, 1, 0, 1] {
        assert_eq!(cluster.task(Reduce(0), 0).executor, ExecutorId(executor));
        cluster.fail(Reduce(0), 0);
    }
}

#[test]
fn a_waiting_retry_takes_the_executor_it_avoided_once_that_is_the_only_one() {
    let mut cluster = Cluster::new(&[2, 1]);
    cluster.submit(0, 2, &[]);
    cluster.fail(Reduce(0), 0);
    assert_eq!(cluster.tasks(), [(Reduce(0), 1)]);
    cluster.lose(ExecutorId(1), false);
    assert_eq!(cluster.tasks(), [(Reduce(0), 0), (Reduce(0), 1)]);
}

#[test]
fn scenario_36_a_kill_or_a_deleted_pod_is_not_the_tasks_failure() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 1, &[]);
    (0..3).for_each(|_| cluster.fail(Reduce(0), 0));
    cluster.end(&cluster.task(Reduce(0), 0), TaskOutcome::Killed);
    cluster.end(&cluster.task(Reduce(0), 0), TaskOutcome::Killed);
    cluster.lose(ExecutorId(0), false);
    cluster.add(1, 1);
    cluster.fail(Reduce(0), 0);
    assert!(cluster.failure(0).contains("failed 4 times, most recent failure: Lost task 0.6"));
}

#[test]
fn a_task_that_keeps_killing_its_executor_aborts_the_job_with_the_reason() {
    let mut cluster = Cluster::new(&[]);
    cluster.submit(0, 2, &[]);
    for executor in 0..4 {
        cluster.add(executor, 2);
        cluster.lose(ExecutorId(executor), true);
    }
    let cause = "ExecutorLostFailure (executor 3 exited caused by one of the running tasks) Reason: OOMKilled";
    assert!(cluster.failure(0).ends_with(cause));
    cluster.assert_nothing_is_left();
}

#[test]
fn a_second_report_of_one_task_is_ignored() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 1, &[]);
    let first = cluster.task(Reduce(0), 0);
    cluster.fail(Reduce(0), 0);
    let actions = cluster.log.len();
    cluster.succeed(&first);
    assert_eq!(cluster.log.len(), actions);
}

#[test]
fn a_report_that_makes_no_sense_aborts_the_stage() {
    let absurd = BlockSize { partition: u32::MAX, bytes: 1, rows: 1 };
    let mut cluster = Cluster::new(&[3]);
    cluster.submit(0, 1, &[]);
    cluster.submit_map(1, &shuffle(1, 1, &[]));
    cluster.submit_map(2, &shuffle(2, 1, &[]));
    cluster.end(&cluster.task(Reduce(0), 0), TaskOutcome::MapOutput { blocks: vec![] });
    cluster.end(&cluster.task(Map(1), 0), TaskOutcome::Result(0));
    cluster.end(&cluster.task(Map(2), 0), TaskOutcome::MapOutput { blocks: vec![absurd] });
    assert!(cluster.failure(0).ends_with("on executor 0 reported a map output instead of a result."));
    assert!(cluster.failure(1).ends_with("reported a result instead of a map output."));
    assert!(cluster.failure(2).ends_with("reported more than 16777216 shuffle partitions."));
}

#[test]
fn reported_sizes_cannot_overflow() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit_map(0, &shuffle(0, 1, &[]));
    let huge = BlockSize { partition: 0, bytes: u64::MAX, rows: u64::MAX };
    cluster.end(&cluster.task(Map(0), 0), TaskOutcome::MapOutput { blocks: vec![huge, huge] });
    let sizes = vec![Size { bytes: u64::MAX, rows: u64::MAX }];
    assert_eq!(cluster.outcome(0), Some(&JobOutcome::MapStageDone { sizes }));
}

#[test]
fn scenario_38_a_success_that_comes_after_its_executor_was_lost_changes_nothing() {
    let mut cluster = Cluster::new(&[1, 1]);
    cluster.submit(0, 1, &[]);
    let late = cluster.task(Reduce(0), 0);
    cluster.lose(late.executor, true);
    let before = (cluster.log.len(), cluster.scheduler.gauges());
    cluster.succeed(&late);
    assert_eq!((cluster.log.len(), cluster.scheduler.gauges()), before);
}
