//! Stages whose tasks all run at the same time.

use std::sync::Arc;

use ferro_scheduler::{ExecutorId, JobOutcome, Preference, Shuffle, ShuffleId, Stage, TaskOutcome};

use crate::allocation::DYNAMIC;
use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, Lineage, Work, shuffle, stage};

fn barrier(work: Work, tasks: u32, parents: &[&Lineage]) -> Stage<Work> {
    let mut stage = stage(work, tasks, parents);
    stage.barrier = true;
    stage
}

fn barrier_shuffle(id: u64, tasks: u32, parents: &[&Lineage]) -> Lineage {
    Arc::new(Shuffle { id: ShuffleId(id), stage: barrier(Map(id), tasks, parents) })
}

pub fn submit_barrier(cluster: &mut Cluster, job: u64, tasks: u32, parents: &[&Lineage]) {
    cluster.submit_partitions(job, barrier(Reduce(job), tasks, parents), (0..tasks).collect());
}

#[test]
fn scenario_26_a_job_that_lacks_slots_fails_after_ten_minutes_unless_one_appears() {
    for appears in [false, true] {
        let mut cluster = Cluster::new(&[2, 1]);
        cluster.submit(0, 1, &[&barrier_shuffle(1, 4, &[&shuffle(0, 1, &[])])]);
        cluster.pass(599);
        assert_eq!((cluster.outcome(0), cluster.notices().count()), (None, 0));
        if appears {
            cluster.add(2, 1);
        }
        cluster.pass(1);
        cluster.finish_all();
        assert!(if appears { cluster.succeeded(0) } else { cluster.failure(0).contains("needs 4 slots at once") });
    }
}

#[test]
fn scenario_27_no_task_launches_until_locality_lets_all_be_placed_and_the_slots_stay_free() {
    for legacy_reset in ["false", "true"] {
        let mut cluster = Cluster::with_conf(&[1, 1], &[("spark.locality.wait.legacyResetOnTaskLaunch", legacy_reset)]);
        let mut stage = barrier(Reduce(0), 2, &[]);
        stage.preferences = vec![Preference::Nodes(["node-0".to_owned()].into()); 2];
        cluster.submit_partitions(0, stage, vec![0, 1]);
        cluster.submit(1, 2, &[]);
        assert_eq!(cluster.finish_all(), [(Reduce(1), 0), (Reduce(1), 1)]);
        cluster.pass(2);
        assert_eq!(cluster.tasks(), []);
        cluster.pass(1);
        assert_eq!((cluster.executors(), cluster.task(Reduce(0), 0).attempt), (vec![0, 1], 0));
    }
}

#[test]
fn scenario_28_two_failures_in_one_attempt_give_one_retry_of_every_task() {
    let mut cluster = Cluster::with_conf(&[4], &[("spark.stage.maxConsecutiveAttempts", "2")]);
    cluster.submit_map(0, &barrier_shuffle(0, 4, &[]));
    cluster.finish(Map(0), 0);
    (1..3).for_each(|partition| cluster.fail(Map(0), partition));
    assert_eq!(cluster.tasks(), [], "the last task has been told to die, but holds its slot");
    cluster.finish(Map(0), 3);
    assert_eq!((cluster.tasks().len(), cluster.task(Map(0), 0).stage.number), (4, 1));
    cluster.fail(Map(0), 0);
    assert!(cluster.failure(0).contains("ShuffleMapStage 0 has failed the maximum allowable number of times: 2"));
}

#[test]
fn a_result_stage_aborts_at_the_first_task_that_does_not_succeed() {
    let fetch = TaskOutcome::FetchFailed { shuffle: ShuffleId(0), executor: ExecutorId(0), message: String::new() };
    let failed = TaskOutcome::Failed { error: 7, retry: true };
    for (outcome, expected) in [(failed, Some(7)), (TaskOutcome::Killed, None), (fetch, None)] {
        let mut cluster = Cluster::new(&[2]);
        submit_barrier(&mut cluster, 0, 2, &[&shuffle(0, 1, &[])]);
        cluster.finish(Map(0), 0);
        cluster.end(&cluster.task(Reduce(0), 0), outcome);
        assert!(cluster.failure(0).contains("Could not recover from a failed barrier ResultStage"));
        assert!(matches!(cluster.outcome(0), Some(JobOutcome::Failed { error, .. }) if *error == expected));
        assert_eq!(cluster.tasks(), []);
    }
}

#[test]
fn a_map_stage_that_loses_one_output_reruns_whole_whether_or_not_it_had_finished() {
    for finished in [1, 2] {
        let (mut cluster, input) = (Cluster::new(&[1, 1, 2]), barrier_shuffle(0, 2, &[]));
        cluster.submit_map(0, &input);
        (0..finished).for_each(|partition| cluster.finish(Map(0), partition));
        cluster.lose(ExecutorId(0), false);
        cluster.submit_map(1, &input);
        assert_eq!(cluster.tasks(), [(Map(0), 0), (Map(0), 1)]);
    }
}

#[test]
fn a_map_stage_that_cannot_fetch_loses_its_own_outputs() {
    let mut cluster = Cluster::new(&[1, 1, 1]);
    cluster.submit_map(0, &barrier_shuffle(1, 2, &[&shuffle(0, 1, &[])]));
    cluster.finish(Map(0), 0);
    cluster.finish(Map(1), 0);
    cluster.fail_fetch(&cluster.task(Map(1), 1), 0);
    assert_eq!(cluster.finish_all(), [(Map(0), 0), (Map(1), 0), (Map(1), 1)]);
}

#[test]
fn a_stage_for_which_the_cluster_has_become_too_small_fails_rather_than_hangs() {
    let mut cluster = Cluster::new(&[1, 1]);
    cluster.submit_map(0, &barrier_shuffle(0, 2, &[]));
    cluster.lose(ExecutorId(1), false);
    cluster.finish_all();
    cluster.pass(601);
    assert!(cluster.failure(0).contains("needs 2 slots at once, and after 600s the cluster has 1"));
}

#[test]
fn no_task_gets_a_speculative_copy() {
    let mut cluster =
        Cluster::with_conf(&[1, 1], &[("spark.speculation", "true"), ("spark.speculation.quantile", "0")]);
    submit_barrier(&mut cluster, 0, 2, &[]);
    cluster.finish(Reduce(0), 0);
    cluster.pass(60);
    assert_eq!(cluster.launches(), 2);
}

#[test]
fn a_job_on_some_partitions_or_under_dynamic_allocation_is_refused() {
    let mut cluster = Cluster::with_conf(&[4], &[DYNAMIC]);
    cluster.submit_partitions(0, barrier(Reduce(0), 2, &[]), vec![0]);
    cluster.submit(1, 1, &[&barrier_shuffle(0, 1, &[])]);
    assert!(cluster.failure(0).contains("a job on 1 of a barrier stage's 2 partitions"));
    assert!(cluster.failure(1).contains("does not support dynamic allocation"));
    cluster.assert_nothing_is_left();
}
