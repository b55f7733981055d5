//! Map outputs that are lost.

use ferro_scheduler::{ExecutorId, JobOutcome, Size};

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, Lineage, shuffle};

/// Two executors, each with the output of the map of its own number, from a job that has ended.
fn after_a_shuffle(slots: u32) -> (Cluster, Lineage) {
    let (mut cluster, input) = (Cluster::new(&[slots, slots]), shuffle(0, 2, &[]));
    cluster.submit_map(0, &input);
    cluster.finish_all();
    (cluster, input)
}

#[test]
fn a_fetch_failure_reruns_only_the_lost_maps_and_the_unfinished_readers() {
    let (mut cluster, input) = after_a_shuffle(1);
    cluster.submit(1, 2, &[&input]);
    cluster.finish(Reduce(1), 0);
    cluster.fail_fetch(&cluster.task(Reduce(1), 1), 0);
    assert_eq!(cluster.task(Map(0), 0).stage.number, 1);
    assert_eq!(cluster.finish_all(), [(Map(0), 0), (Reduce(1), 1)]);
    assert!(cluster.succeeded(1));
}

#[test]
fn recovery_reaches_through_shuffles_whose_jobs_have_ended() {
    let (mut cluster, first) = after_a_shuffle(1);
    let second = shuffle(1, 2, &[&first]);
    cluster.submit_map(1, &second);
    cluster.finish_all();
    cluster.lose(ExecutorId(1), false);
    assert_eq!(cluster.tasks(), [], "nothing needs the lost outputs yet");
    cluster.submit(2, 1, &[&second]);
    assert_eq!(cluster.finish_all(), [(Map(0), 1), (Map(1), 1), (Reduce(2), 0)]);
}

#[test]
fn recovery_stops_at_a_complete_shuffle() {
    let (mut cluster, first) = after_a_shuffle(1);
    let second = shuffle(1, 1, &[&first]);
    cluster.submit_map(1, &second);
    cluster.finish_all();
    cluster.lose(ExecutorId(1), false);
    cluster.submit(2, 1, &[&second]);
    assert_eq!(cluster.finish_all(), [(Reduce(2), 0)]);
}

#[test]
fn a_rerun_does_not_add_to_the_sizes() {
    let (mut cluster, input) = after_a_shuffle(1);
    cluster.lose(ExecutorId(0), false);
    cluster.submit_map(1, &input);
    assert_eq!(cluster.finish_all(), [(Map(0), 0)]);
    let sizes = vec![Size::default(), Size { bytes: 20, rows: 2 }];
    assert_eq!(cluster.outcome(1), Some(&JobOutcome::MapStageDone { sizes }));
}

#[test]
fn a_running_map_stage_redoes_a_lost_executors_maps_in_the_same_attempt_and_uncounted() {
    let mut cluster = Cluster::with_conf(&[1, 1], &[("spark.task.maxFailures", "1")]);
    cluster.submit(0, 1, &[&shuffle(0, 2, &[])]);
    cluster.finish(Map(0), 0);
    cluster.lose(ExecutorId(0), true);
    cluster.finish(Map(0), 1);
    assert_eq!(cluster.task(Map(0), 0).stage.number, 0);
    assert_eq!(cluster.finish_all(), [(Map(0), 0), (Reduce(0), 0)]);
}

#[test]
fn a_map_success_from_a_lost_executor_is_not_registered() {
    let mut cluster = Cluster::new(&[1, 1]);
    cluster.submit(0, 1, &[&shuffle(0, 1, &[])]);
    let late = cluster.task(Map(0), 0);
    cluster.lose(late.executor, true);
    cluster.succeed(&late);
    assert_eq!(cluster.finish_all(), [(Map(0), 0), (Reduce(0), 0)]);
}

#[test]
fn a_map_success_from_before_its_executor_lost_its_outputs_is_not_registered() {
    let (mut cluster, input) = after_a_shuffle(2);
    cluster.submit_map(1, &shuffle(1, 1, &[]));
    cluster.submit(2, 1, &[&input]);
    let late = cluster.task(Map(1), 0);
    cluster.fail_fetch(&cluster.task(Reduce(2), 0), late.executor.0 as usize);
    cluster.succeed(&late);
    assert_eq!(cluster.outcome(1), None);
    assert_eq!(cluster.task(Map(1), 0).attempt, 1);
}

#[test]
fn another_stages_late_fetch_failure_spares_what_the_executor_has_rebuilt() {
    let mut cluster = Cluster::new(&[3]);
    let input = shuffle(0, 1, &[]);
    cluster.submit(0, 1, &[&input]);
    cluster.submit(1, 1, &[&input]);
    cluster.finish(Map(0), 0);
    cluster.fail_fetch(&cluster.task(Reduce(0), 0), 0);
    cluster.finish(Map(0), 0);
    cluster.fail_fetch(&cluster.task(Reduce(1), 0), 0);
    assert_eq!(cluster.finish_all(), [(Reduce(0), 0), (Reduce(1), 0)]);
}

#[test]
fn ten_fetch_failures_of_one_attempt_are_one_failure_and_one_resubmission() {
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
fn a_fetch_failure_from_an_older_attempt_is_ignored() {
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
fn two_attempts_that_cover_a_map_stage_between_them_complete_it() {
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
fn losing_a_spare_copy_of_a_map_output_reruns_nothing() {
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
fn tasks_that_already_run_may_finish_after_their_input_is_lost() {
    let (mut cluster, input) = after_a_shuffle(1);
    cluster.submit(1, 1, &[&input]);
    cluster.lose(ExecutorId(1), false);
    assert_eq!(cluster.finish_all(), [(Reduce(1), 0)]);
    assert!(cluster.succeeded(1));
}

#[test]
fn no_task_is_launched_to_read_from_an_executor_that_is_known_to_be_lost() {
    let (mut cluster, input) = after_a_shuffle(1);
    cluster.submit(1, 3, &[&input]);
    cluster.lose(ExecutorId(1), false);
    assert_eq!(cluster.finish_all(), [(Reduce(1), 0), (Map(0), 1), (Reduce(1), 1), (Reduce(1), 2)]);
}

#[test]
fn an_attempt_that_launched_nothing_does_not_count_as_failed() {
    let mut cluster = Cluster::with_conf(&[1], &[("spark.stage.maxConsecutiveAttempts", "1")]);
    let input = shuffle(0, 1, &[]);
    cluster.submit_map(0, &input);
    cluster.submit(1, 1, &[]);
    cluster.submit(2, 1, &[&input]);
    cluster.finish(Map(0), 0);
    cluster.lose(ExecutorId(0), false);
    cluster.add(1, 1);
    assert_eq!(cluster.finish_all(), [(Reduce(1), 0), (Map(0), 0), (Reduce(2), 0)]);
}

#[test]
fn four_failed_attempts_abort_the_job_and_the_next_job_starts_afresh() {
    let mut cluster = Cluster::new(&[1]);
    let input = shuffle(0, 1, &[]);
    for (job, failures) in [(0, 4), (1, 3)] {
        cluster.submit(job, 1, &[&input]);
        for _ in 0..failures {
            cluster.finish(Map(0), 0);
            cluster.fail_fetch(&cluster.task(Reduce(job), 0), 0);
        }
        cluster.finish_all();
    }
    let message = "Job aborted due to stage failure: ResultStage 1 has failed the maximum allowable number of times: \
                   4. Most recent failure reason: Failed to fetch shuffle 0 from executor 0: connection refused";
    assert_eq!(cluster.failure(0), message);
    assert!(cluster.succeeded(1));
}

#[test]
fn a_reader_that_keeps_killing_the_executor_with_its_input_does_not_loop_for_ever() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 1, &[&shuffle(0, 1, &[])]);
    for executor in 0..4 {
        cluster.finish(Map(0), 0);
        cluster.lose(ExecutorId(executor), true);
        cluster.add(executor + 1, 1);
    }
    assert!(cluster.failure(0).ends_with("Most recent failure reason: Executor 3 was lost: OOMKilled"));
}
