//! Running tasks near their data.

use ferro_scheduler::{Action, ExecutorId, Preference, ShuffleId};

use crate::cluster::Work::Reduce;
use crate::cluster::{Cluster, shuffle, stage};

const CACHED: Preference = Preference::Cached { shuffle: ShuffleId(0), map: 0 };
const OUTPUT: Preference = Preference::Output { shuffle: ShuffleId(0), map: 0 };

/// Executors of one slot, on these nodes and racks. The first has the data.
fn with_data(places: &[(&str, &str)], settings: &[(&str, &str)]) -> Cluster {
    let mut cluster = Cluster::with_conf(&vec![1; places.len()], settings);
    (0..).zip(places).for_each(|(executor, (node, rack))| cluster.place(executor, node, rack));
    cluster.submit_map(0, &shuffle(0, 1, &[]));
    cluster.finish_all();
    cluster
}

const EVERY_LEVEL: &[(&str, &str)] = &[("a", "east"), ("c", "west"), ("b", "east"), ("a", "east")];
const UNKNOWN_PLACES: &[(&str, &str)] = &[("", ""), ("", "")];

pub fn submit(cluster: &mut Cluster, preferences: &[Preference]) {
    let mut stage = stage(Reduce(1), preferences.len() as u32, &[]);
    stage.preferences = preferences.to_vec();
    cluster.submit_partitions(1, stage, (0..preferences.len() as u32).collect());
}

pub fn levels(cluster: &Cluster) -> Vec<String> {
    cluster.running.values().map(|task| task.locality.to_string()).collect()
}

#[test]
fn tasks_wait_three_seconds_at_each_level_before_they_go_farther() {
    let mut cluster = with_data(EVERY_LEVEL, &[]);
    submit(&mut cluster, &[CACHED; 4]);
    for running in 1..4 {
        cluster.pass(2);
        assert_eq!(cluster.tasks().len(), running);
        cluster.pass(1);
    }
    assert_eq!(levels(&cluster), ["PROCESS_LOCAL", "NODE_LOCAL", "RACK_LOCAL", "ANY"]);
    assert_eq!(cluster.executors(), [0, 3, 2, 1]);
}

#[test]
fn each_level_can_have_its_own_wait() {
    let mut cluster = with_data(EVERY_LEVEL, &[("spark.locality.wait", "0"), ("spark.locality.wait.rack", "1h")]);
    submit(&mut cluster, &[CACHED; 4]);
    cluster.pass(60);
    assert_eq!(levels(&cluster), ["PROCESS_LOCAL", "NODE_LOCAL", "RACK_LOCAL"]);
}

#[test]
fn shuffle_output_is_followed_but_never_waited_for() {
    let mut cluster = with_data(EVERY_LEVEL, &[]);
    submit(&mut cluster, &[OUTPUT; 4]);
    assert_eq!(levels(&cluster), ["PROCESS_LOCAL", "NODE_LOCAL", "RACK_LOCAL", "ANY"]);
}

#[test]
fn tasks_without_a_preference_and_younger_jobs_pass_those_that_wait() {
    let mut cluster = with_data(EVERY_LEVEL, &[]);
    let unknown = Preference::Cached { shuffle: ShuffleId(0), map: 99 };
    submit(&mut cluster, &[Preference::None, CACHED, CACHED, unknown]);
    cluster.submit(2, 1, &[]);
    assert_eq!(cluster.tasks(), [(Reduce(1), 1), (Reduce(1), 0), (Reduce(1), 3), (Reduce(2), 0)]);
    assert_eq!(levels(&cluster), ["PROCESS_LOCAL", "NO_PREF", "NO_PREF", "NO_PREF"]);
}

#[test]
fn scenario_33_local_launches_do_not_restart_the_wait_while_another_executor_is_idle() {
    let mut cluster = with_data(UNKNOWN_PLACES, &[]);
    submit(&mut cluster, &[CACHED; 10]);
    for partition in 0..3 {
        cluster.finish(Reduce(1), partition);
        assert_eq!(cluster.executors(), [0]);
        cluster.pass(1);
    }
    assert_eq!(cluster.executors(), [0, 1]);
}

#[test]
fn a_local_launch_restarts_the_wait_when_no_slot_is_left_idle() {
    let mut cluster = with_data(&[("", "")], &[]);
    submit(&mut cluster, &[CACHED; 10]);
    cluster.pass(10);
    cluster.finish(Reduce(1), 0);
    cluster.pass(1);
    cluster.add(1, 1);
    assert_eq!(cluster.executors(), [0]);
    cluster.pass(2);
    assert_eq!(cluster.executors(), [0, 1]);
}

#[test]
fn a_placement_that_comes_late_opens_a_nearer_level() {
    let mut cluster = with_data(UNKNOWN_PLACES, &[("spark.locality.wait.process", "2s")]);
    submit(&mut cluster, &[CACHED; 2]);
    [0, 1].into_iter().for_each(|executor| cluster.place(executor, "a", ""));
    cluster.pass(2);
    assert_eq!(levels(&cluster), ["PROCESS_LOCAL", "NODE_LOCAL"]);
}

#[test]
fn nothing_waits_for_an_executor_that_is_lost() {
    let mut cluster = with_data(EVERY_LEVEL, &[]);
    submit(&mut cluster, &[CACHED; 3]);
    cluster.lose(ExecutorId(0), false);
    assert_eq!(levels(&cluster), ["NO_PREF"; 3]);
}

#[test]
fn preferences_go_by_partition_when_a_job_asks_for_only_some() {
    let mut cluster = with_data(UNKNOWN_PLACES, &[]);
    let mut stage = stage(Reduce(1), 2, &[]);
    stage.preferences = vec![Preference::None, CACHED];
    cluster.submit_partitions(1, stage, vec![1]);
    assert!(matches!(cluster.log.last(), Some(Action::Launch { executor: ExecutorId(0), partition: 1, .. })));
}

#[test]
fn scenario_32_once_the_process_local_tasks_have_launched_the_others_start_without_waiting() {
    let mut cluster = with_data(EVERY_LEVEL, &[]);
    submit(&mut cluster, &[Preference::Nodes(["c".to_owned()].into()), CACHED, Preference::None]);
    assert_eq!(levels(&cluster), ["PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF"]);
}

#[test]
fn with_the_legacy_reset_local_launches_keep_an_idle_executor_waiting() {
    let mut cluster = with_data(UNKNOWN_PLACES, &[("spark.locality.wait.legacyResetOnTaskLaunch", "true")]);
    submit(&mut cluster, &[CACHED; 10]);
    for partition in 0..5 {
        cluster.pass(2);
        cluster.finish(Reduce(1), partition);
        assert_eq!(cluster.executors(), [0]);
    }
    cluster.pass(3);
    assert_eq!(cluster.executors(), [0, 1]);
}

#[test]
fn nothing_waits_for_an_executor_that_is_decommissioned_and_tasks_follow_their_cache_when_it_moves() {
    let mut cluster = with_data(UNKNOWN_PLACES, &[]);
    cluster.decommission(0);
    submit(&mut cluster, &[CACHED; 3]);
    assert_eq!(levels(&cluster), ["NO_PREF"]);
    cluster.finish_moves(true);
    cluster.add(2, 1);
    cluster.finish(Reduce(1), 0);
    assert_eq!((levels(&cluster), cluster.executors()), (vec!["PROCESS_LOCAL".into()], vec![1]));
}
