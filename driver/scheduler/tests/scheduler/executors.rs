//! Spreading tasks, heartbeats, and having no executor.

use std::time::Duration;

use ferro_scheduler::{Action, Event, ExecutorId};

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, shuffle};

fn removed(cluster: &Cluster) -> Vec<(u32, &str)> {
    let removals = cluster.log.iter().filter_map(|action| match action {
        Action::RemoveExecutor { executor, reason } => Some((executor.0, reason.as_str())),
        _ => None,
    });
    removals.collect()
}

#[test]
fn tasks_go_to_the_least_busy_executor() {
    let mut cluster = Cluster::new(&[4, 4]);
    cluster.submit(0, 4, &[]);
    cluster.add(2, 4);
    cluster.submit(1, 3, &[]);
    assert_eq!(cluster.running.values().map(|task| task.executor.0).collect::<Vec<_>>(), [0, 1, 0, 1, 2, 2, 0]);
}

#[test]
fn idle_executors_take_turns() {
    let mut cluster = Cluster::new(&[4, 4]);
    for (job, executor) in [(0, 0), (1, 1), (2, 0)] {
        cluster.submit(job, 1, &[]);
        assert_eq!(cluster.task(Reduce(job), 0).executor, ExecutorId(executor));
        cluster.finish_all();
    }
}

#[test]
fn registering_twice_adds_no_slots() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit(0, 2, &[]);
    cluster.add(0, 1);
    assert_eq!(cluster.tasks(), [(Reduce(0), 0)]);
}

#[test]
fn an_executor_without_slots_is_turned_away() {
    assert_eq!(removed(&Cluster::new(&[0])), [(0, "It has no task slot: its 0 cores are fewer than spark.task.cpus")]);
}

#[test]
fn an_executor_that_misses_three_heartbeats_is_removed_and_its_task_moves() {
    let mut cluster = Cluster::new(&[1, 1]);
    cluster.submit(0, 1, &[]);
    cluster.wait(30, &[1]);
    assert_eq!(removed(&cluster), []);
    cluster.wait(1, &[1]);
    assert_eq!(cluster.task(Reduce(0), 0).executor, ExecutorId(1));
    // A heartbeat that comes too late does not bring it back.
    cluster.wait(60, &[0, 1]);
    assert_eq!(removed(&cluster), [(0, "Executor heartbeat timed out after 30000 ms")]);
}

#[test]
fn the_network_timeout_sets_the_limit_but_not_below_two_heartbeats() {
    for (timeout, seconds) in [("2min", 120), ("1", 20)] {
        let mut cluster = Cluster::with_conf(&[1], &[("spark.network.timeout", timeout)]);
        cluster.wait(seconds, &[]);
        assert_eq!(removed(&cluster), []);
        cluster.wait(1, &[]);
        assert_eq!(removed(&cluster).len(), 1);
    }
}

#[test]
fn a_pause_of_the_driver_is_not_held_against_executors() {
    let mut cluster = Cluster::new(&[1]);
    cluster.now += Duration::from_secs(3600);
    cluster.send(Event::Tick);
    assert_eq!(removed(&cluster), []);
}

#[test]
fn a_job_fails_after_ten_minutes_if_no_executor_ever_comes() {
    let mut cluster = Cluster::new(&[]);
    cluster.wait(100, &[]);
    cluster.submit(0, 1, &[]);
    cluster.wait(599, &[]);
    assert_eq!(cluster.outcome(0), None);
    cluster.wait(1, &[]);
    let message = "Job aborted because it has had no executor for 600s (spark.ferro.scheduler.noExecutorTimeout). \
                   None has registered: check that executors can start and reach the driver.";
    assert_eq!(cluster.failure(0), message);
    cluster.assert_nothing_is_left();
}

#[test]
fn the_wait_for_an_executor_starts_when_the_last_one_goes() {
    let mut cluster = Cluster::with_conf(&[1], &[("spark.ferro.scheduler.noExecutorTimeout", "20s")]);
    cluster.submit(0, 1, &[]);
    cluster.wait(100, &[0]);
    cluster.lose(ExecutorId(0), true);
    cluster.wait(19, &[]);
    assert_eq!(cluster.outcome(0), None);
    cluster.wait(1, &[]);
    assert!(cluster.failure(0).ends_with("Executor 0 was lost: OOMKilled"));
}

#[test]
fn a_task_takes_as_many_cores_as_it_is_set_to() {
    let mut cluster = Cluster::with_conf(&[5, 1], &[("spark.task.cpus", "2"), ("spark.executor.cores", "5")]);
    cluster.submit(0, 9, &[]);
    assert_eq!((cluster.executors(), cluster.members()), (vec![0, 0], vec![0]));
}

#[test]
fn a_removed_node_takes_its_executors_and_their_outputs_but_no_task_is_blamed() {
    let mut cluster = Cluster::with_conf(&[1, 1, 1], &[("spark.task.maxFailures", "1")]);
    cluster.place(1, "node-0", "");
    cluster.place(2, "", "");
    cluster.submit_map(0, &shuffle(0, 3, &[]));
    cluster.finish(Map(0), 0);
    ["node-0", ""].into_iter().for_each(|node| cluster.send(Event::NodeRemoved { node: node.into() }));
    assert_eq!(removed(&cluster), [0, 1].map(|executor| (executor, "Its node node-0 was removed")));
    let mut finished: Vec<_> = cluster.finish_all().into_iter().map(|(_, partition)| partition).collect();
    finished.sort_unstable();
    assert_eq!(finished, [0, 1, 2]);
}
