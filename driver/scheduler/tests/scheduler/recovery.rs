//! Map outputs that are lost.

use ferro_scheduler::{Event, ExecutorId, JobOutcome, Size};

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, Lineage, shuffle};

/// Two executors, each with the output of the map of its own number, from a job that has ended.
pub fn after_a_shuffle(slots: u32) -> (Cluster, Lineage) {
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
fn scenario_06_recovery_stops_at_a_complete_cache() {
    let (mut cluster, first) = after_a_shuffle(1);
    let second = shuffle(1, 1, &[&first]);
    cluster.send(Event::ShuffleCached { shuffle: second.id, cached: true });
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
fn scenario_18_a_running_map_stage_redoes_a_lost_executors_maps_in_the_same_attempt_and_uncounted() {
    let mut cluster = Cluster::with_conf(&[1, 1], &[("spark.task.maxFailures", "1")]);
    cluster.submit(0, 1, &[&shuffle(0, 2, &[])]);
    cluster.finish(Map(0), 0);
    cluster.lose(ExecutorId(0), true);
    cluster.finish(Map(0), 1);
    assert_eq!(cluster.task(Map(0), 0).stage.number, 0);
    assert_eq!(cluster.finish_all(), [(Map(0), 0), (Reduce(0), 0)]);
}

#[test]
fn scenario_13_a_map_success_from_a_lost_executor_is_not_registered() {
    let mut cluster = Cluster::new(&[1, 1]);
    cluster.submit(0, 1, &[&shuffle(0, 1, &[])]);
    let late = cluster.task(Map(0), 0);
    cluster.lose(late.executor, true);
    cluster.succeed(&late);
    assert_eq!(cluster.finish_all(), [(Map(0), 0), (Reduce(0), 0)]);
}

#[test]
fn scenario_13_a_map_success_from_before_its_executor_lost_its_outputs_is_not_registered() {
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
fn scenario_12_four_failed_attempts_abort_the_job_and_the_next_job_starts_afresh() {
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
    assert!(
        cluster
            .failure(0)
            .ends_with("Most recent failure reason: Shuffle output is missing. Executor 3 was lost: OOMKilled")
    );
}

#[test]
fn scenario_16_one_fetch_failure_unregisters_every_output_of_its_source() {
    let (mut cluster, input) = after_a_shuffle(1);
    let other = shuffle(1, 2, &[]);
    cluster.submit_map(1, &other);
    cluster.finish_all();
    cluster.submit(2, 1, &[&input]);
    cluster.fail_fetch(&cluster.task(Reduce(2), 0), 1);
    cluster.finish_all();
    cluster.submit_map(3, &other);
    assert_eq!(cluster.finish_all(), [(Map(1), 1)]);
}

#[test]
fn a_stage_that_keeps_being_needed_again_stops_at_its_limit_of_attempts() {
    let limits = [("spark.stage.maxAttempts", "3"), ("spark.stage.maxConsecutiveAttempts", "2")];
    let (mut cluster, input) = (Cluster::with_conf(&[9], &limits), shuffle(0, 1, &[]));
    (0..3).for_each(|job| cluster.submit(job, 1, &[&input]));
    cluster.finish(Map(0), 0);
    for job in 3..6 {
        cluster.submit(job, 1, &[&input]);
        cluster.fail_fetch(&cluster.task(Reduce(job), 0), 0);
        if job < 5 {
            cluster.finish(Map(0), 0);
        }
    }
    assert!(
        cluster
            .failure(5)
            .contains("ShuffleMapStage 0 has been resubmitted for the maximum allowable number of times: 3")
    );
}
