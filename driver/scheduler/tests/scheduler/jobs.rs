//! Stages, their order, sharing and cancellation, when nothing fails.

use ferro_scheduler::{Event, JobId, JobOutcome, MapLocation, ShuffleId, Size, StageId, TaskOutcome};

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, shuffle, stage};

#[test]
fn a_job_delivers_each_partition_that_it_asks_for_once() {
    let mut cluster = Cluster::new(&[4]);
    cluster.submit_partitions(0, stage(Reduce(0), 10, &[]), vec![7, 2, 7]);
    assert_eq!(cluster.finish_all(), [(Reduce(0), 2), (Reduce(0), 7)]);
    assert_eq!(cluster.results, [((JobId(0), 2), 0), ((JobId(0), 7), 1)].into());
    assert!(cluster.succeeded(0));
    cluster.assert_nothing_is_left();
}

#[test]
fn a_job_with_no_partitions_succeeds_without_running_its_parents() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 0, &[&shuffle(0, 1, &[])]);
    assert!(cluster.succeeded(0));
    cluster.assert_nothing_is_left();
}

#[test]
fn a_partition_out_of_range_fails_the_job() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit_partitions(0, stage(Reduce(0), 2, &[]), vec![0, 2]);
    assert_eq!(cluster.failure(0), "Job 0 asks for partition 2 of a stage that has 2.");
    cluster.assert_nothing_is_left();
}

#[test]
fn a_job_id_that_is_in_use_is_ignored() {
    let mut cluster = Cluster::new(&[4]);
    cluster.submit(0, 1, &[]);
    cluster.submit(0, 3, &[]);
    assert_eq!(cluster.finish_all(), [(Reduce(0), 0)]);
}

#[test]
fn independent_parents_run_together_and_their_child_waits_for_both() {
    let mut cluster = Cluster::new(&[4]);
    cluster.submit(0, 1, &[&shuffle(0, 1, &[]), &shuffle(1, 1, &[])]);
    assert_eq!(cluster.tasks(), [(Map(0), 0), (Map(1), 0)]);
    cluster.finish(Map(1), 0);
    assert_eq!(cluster.tasks(), [(Map(0), 0)]);
    cluster.finish(Map(0), 0);
    assert_eq!(cluster.tasks(), [(Reduce(0), 0)]);
}

#[test]
fn a_reader_is_told_the_outputs_in_map_order() {
    let mut cluster = Cluster::new(&[1, 1]);
    cluster.submit(0, 1, &[&shuffle(5, 2, &[])]);
    let maps = [cluster.task(Map(5), 0), cluster.task(Map(5), 1)];
    maps.iter().rev().for_each(|map| cluster.succeed(map));
    let locations = maps.map(|map| MapLocation { executor: map.executor, task: map.id });
    assert_eq!(cluster.task(Reduce(0), 0).stage.inputs, [(ShuffleId(5), locations.to_vec())]);
}

#[test]
fn scenario_01_two_paths_to_one_shuffle_give_one_stage_with_the_lowest_id() {
    let mut cluster = Cluster::new(&[4]);
    let root = shuffle(0, 1, &[]);
    cluster.submit(0, 1, &[&shuffle(1, 1, &[&root]), &shuffle(2, 1, &[&root])]);
    assert_eq!(cluster.task(Map(0), 0).stage.stage, StageId(0));
    assert_eq!(cluster.finish_all(), [(Map(0), 0), (Map(1), 0), (Map(2), 0), (Reduce(0), 0)]);
}

#[test]
fn a_finished_shuffle_is_reused_until_it_is_released() {
    let mut cluster = Cluster::new(&[4]);
    let input = shuffle(0, 2, &[]);
    cluster.submit(0, 1, &[&input]);
    cluster.finish_all();
    cluster.submit(1, 1, &[&input]);
    assert_eq!(cluster.finish_all(), [(Reduce(1), 0)]);
    assert!(!cluster.scheduler.is_empty());
    cluster.send(Event::ShuffleReleased { shuffle: input.id });
    cluster.assert_nothing_is_left();
    assert_eq!(std::sync::Arc::strong_count(&input), 1);
}

#[test]
fn releasing_a_shuffle_too_early_fails_its_job_rather_than_hanging_it() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 1, &[&shuffle(0, 2, &[])]);
    cluster.send(Event::ShuffleReleased { shuffle: ShuffleId(0) });
    assert!(cluster.failure(0).ends_with("Shuffle 0 was released while it was computed."));
    cluster.finish_all();
    cluster.assert_nothing_is_left();
}

#[test]
fn a_map_stage_job_reports_sizes_and_is_done_at_once_the_second_time() {
    let mut cluster = Cluster::new(&[4]);
    let input = shuffle(0, 3, &[]);
    cluster.submit_map(0, &input);
    cluster.finish_all();
    cluster.submit_map(1, &input);
    let done = JobOutcome::MapStageDone { sizes: vec![Size::default(), Size { bytes: 30, rows: 3 }] };
    assert_eq!([cluster.outcome(0), cluster.outcome(1)], [Some(&done); 2]);
}

#[test]
fn a_shuffle_with_no_maps_is_complete() {
    let mut cluster = Cluster::new(&[1]);
    let empty = shuffle(0, 0, &[]);
    cluster.submit_map(0, &empty);
    assert_eq!(cluster.outcome(0), Some(&JobOutcome::MapStageDone { sizes: vec![] }));
    cluster.submit(1, 1, &[&empty]);
    assert_eq!(cluster.task(Reduce(1), 0).stage.inputs, [(empty.id, vec![])]);
}

#[test]
fn an_older_job_gets_slots_first_even_for_a_stage_that_started_later() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 2, &[&shuffle(0, 1, &[])]);
    cluster.submit(1, 1, &[]);
    assert_eq!(cluster.finish_all(), [(Map(0), 0), (Reduce(0), 0), (Reduce(0), 1), (Reduce(1), 0)]);
}

#[test]
fn a_younger_job_gets_the_slots_that_an_older_one_leaves() {
    let mut cluster = Cluster::new(&[2]);
    cluster.submit(0, 1, &[]);
    cluster.submit(1, 2, &[]);
    assert_eq!(cluster.tasks(), [(Reduce(0), 0), (Reduce(1), 0)]);
}

#[test]
fn scenario_07_a_shared_stage_outlives_a_cancelled_job_and_takes_the_other_jobs_rank() {
    let mut cluster = Cluster::new(&[1]);
    let shared = shuffle(1, 1, &[&shuffle(0, 2, &[])]);
    cluster.submit(0, 1, &[&shared]);
    cluster.submit(1, 1, &[]);
    cluster.submit(2, 1, &[&shared]);
    cluster.cancel(0);
    assert_eq!(cluster.outcome(0), Some(&JobOutcome::Cancelled { reason: "Job 0 cancelled".into() }));
    assert_eq!(cluster.tasks(), [(Map(0), 0)]);
    assert_eq!(cluster.finish_all(), [(Map(0), 0), (Reduce(1), 0), (Map(0), 1), (Map(1), 0), (Reduce(2), 0)]);
}

#[test]
fn a_cancelled_jobs_tasks_are_killed_and_hold_their_slots_until_they_end() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 2, &[]);
    cluster.submit(1, 1, &[]);
    cluster.cancel(0);
    assert_eq!(cluster.tasks(), []);
    cluster.end(&cluster.task(Reduce(0), 0), TaskOutcome::Killed);
    assert_eq!(cluster.finish_all(), [(Reduce(1), 0)]);
    cluster.assert_nothing_is_left();
}

#[test]
fn a_job_that_ended_hears_nothing_of_its_leftover_tasks() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 1, &[]);
    cluster.cancel(0);
    cluster.finish_all();
    cluster.cancel(0);
    assert!(cluster.results.is_empty());
    cluster.assert_nothing_is_left();
}

#[test]
fn a_later_job_keeps_a_cancelled_stages_finished_outputs_but_not_its_killed_tasks() {
    let mut cluster = Cluster::new(&[2]);
    let input = shuffle(0, 2, &[]);
    cluster.submit_map(0, &input);
    cluster.finish(Map(0), 0);
    let killed = cluster.task(Map(0), 1);
    cluster.cancel(0);
    cluster.submit_map(1, &input);
    cluster.succeed(&killed);
    assert_eq!(cluster.outcome(1), None);
    assert_eq!(cluster.finish_all(), [(Map(0), 1)]);
    assert!(matches!(cluster.outcome(1), Some(JobOutcome::MapStageDone { .. })));
}
