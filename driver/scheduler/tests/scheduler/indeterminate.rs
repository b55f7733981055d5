//! Stages whose output differs from run to run.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferro_scheduler::{ExecutorId, Shuffle, ShuffleId};

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, Lineage, shuffle, stage};

fn indeterminate(id: u64, tasks: u32, parents: &[&Lineage]) -> Lineage {
    let mut stage = stage(Map(id), tasks, parents);
    stage.determinate = false;
    Arc::new(Shuffle { id: ShuffleId(id), stage })
}

/// Two executors, each with the output of the map of its own number.
fn after_an_indeterminate_shuffle(slots: u32) -> (Cluster, Lineage) {
    let (mut cluster, input) = (Cluster::new(&[slots, slots]), indeterminate(0, 2, &[]));
    cluster.submit_map(0, &input);
    cluster.finish_all();
    (cluster, input)
}

#[test]
fn an_indeterminate_shuffle_that_loses_one_output_reruns_whole_with_the_same_sizes() {
    let (mut cluster, input) = after_an_indeterminate_shuffle(1);
    cluster.lose(ExecutorId(1), false);
    cluster.submit_map(1, &input);
    assert_eq!(cluster.finish_all(), [(Map(0), 0), (Map(0), 1)]);
    assert_eq!(cluster.outcome(1), cluster.outcome(0));
}

#[test]
fn finished_shuffles_of_other_jobs_are_kept_until_their_indeterminate_source_reruns() {
    let (mut cluster, input) = after_an_indeterminate_shuffle(1);
    let last = shuffle(2, 1, &[&shuffle(1, 1, &[&input])]);
    cluster.add(2, 1);
    cluster.submit_map(1, &last);
    cluster.finish_all();
    cluster.lose(ExecutorId(1), false);
    cluster.submit(2, 1, &[&last]);
    assert_eq!(cluster.finish_all(), [(Reduce(2), 0)]);
    cluster.submit_map(3, &input);
    cluster.finish_all();
    cluster.submit(4, 1, &[&last]);
    assert_eq!(cluster.finish_all(), [(Map(1), 0), (Map(2), 0), (Reduce(4), 0)]);
}

#[test]
fn a_half_finished_map_stage_starts_over_with_its_indeterminate_parent() {
    let (mut cluster, input) = after_an_indeterminate_shuffle(1);
    cluster.submit_map(1, &shuffle(1, 2, &[&input]));
    cluster.finish(Map(1), 0);
    cluster.fail_fetch(&cluster.task(Map(1), 1), 1);
    assert_eq!(cluster.finish_all(), [(Map(0), 0), (Map(0), 1), (Map(1), 0), (Map(1), 1)]);
}

#[test]
fn scenario_24_a_success_of_an_indeterminate_stages_older_attempt_is_ignored() {
    let mut cluster = Cluster::new(&[3]);
    cluster.submit_map(0, &indeterminate(1, 2, &[&shuffle(0, 1, &[])]));
    cluster.finish(Map(0), 0);
    cluster.add(1, 1);
    cluster.fail(Map(1), 1);
    let old = cluster.task(Map(1), 1);
    cluster.fail_fetch(&cluster.task(Map(1), 0), 0);
    cluster.finish(Map(0), 0);
    cluster.succeed(&old);
    cluster.finish(Map(1), 0);
    assert_eq!((cluster.outcome(0), cluster.tasks()), (None, vec![(Map(1), 1)]));
}

#[test]
fn a_result_from_the_old_output_is_not_delivered_once_the_rerun_has_begun() {
    let (mut cluster, input) = after_an_indeterminate_shuffle(2);
    cluster.submit(1, 2, &[&input]);
    let old = cluster.task(Reduce(1), 1);
    cluster.fail_fetch(&cluster.task(Reduce(1), 0), 0);
    cluster.succeed(&old);
    assert!(cluster.results.is_empty());
    cluster.finish_all();
    assert!(cluster.succeeded(1));
}

#[test]
fn scenario_25_a_job_that_has_delivered_from_the_old_output_fails_and_spares_the_other_readers() {
    let (mut cluster, input) = after_an_indeterminate_shuffle(2);
    for job in [1, 2] {
        cluster.submit(job, 2, &[&input]);
        cluster.finish(Reduce(job), 0);
    }
    cluster.fail_fetch(&cluster.task(Reduce(1), 1), 0);
    assert!(cluster.failure(1).contains("Shuffle 0 lost output and is indeterminate"));
    assert_eq!(cluster.finish_all(), [(Reduce(2), 1)]);
    assert!(cluster.succeeded(2));
}

#[test]
fn a_rerun_for_one_job_fails_another_that_has_delivered_from_the_old_output() {
    let (mut cluster, input) = after_an_indeterminate_shuffle(2);
    cluster.submit(1, 2, &[&input]);
    cluster.finish(Reduce(1), 0);
    cluster.submit(2, 1, &[&input]);
    cluster.fail_fetch(&cluster.task(Reduce(2), 0), 0);
    cluster.finish_all();
    assert!(cluster.failure(1).contains("has already delivered results from the old data"));
    assert!(cluster.succeeded(2));
}

#[test]
fn scenario_22_a_repartition_that_loses_an_executor_midway_never_mixes_two_deals_of_its_rows() {
    let (mut cluster, dealt) = after_an_indeterminate_shuffle(1);
    cluster.submit(1, 1, &[&shuffle(1, 4, &[&dealt])]);
    cluster.finish(Map(1), 0);
    cluster.lose(ExecutorId(1), true);
    let mut deals = BTreeMap::new();
    while cluster.tasks() != [(Reduce(1), 0)] {
        let task = cluster.running.values().next().unwrap().clone();
        deals.insert(task.id, task.stage.inputs.clone());
        cluster.succeed(&task);
    }
    let read = cluster.task(Reduce(1), 0).stage.inputs[0].1.clone();
    assert!(read.len() == 4 && read.iter().all(|map| deals.get(&map.task) == Some(&deals[&read[0].task])));
}

#[test]
fn scenario_23_a_chain_of_indeterminate_stages_reruns_whole_when_the_first_loses_one_output() {
    let (mut cluster, first) = after_an_indeterminate_shuffle(1);
    cluster.submit_map(1, &indeterminate(2, 2, &[&indeterminate(1, 2, &[&first])]));
    [(1, 0), (1, 1), (2, 0)].into_iter().for_each(|(shuffle, map)| cluster.finish(Map(shuffle), map));
    cluster.fail_fetch(&cluster.task(Map(2), 1), 0);
    assert_eq!(cluster.finish_all(), [0, 1, 2].map(|shuffle| [(Map(shuffle), 0), (Map(shuffle), 1)]).concat());
}
