//! Dynamic allocation.

use ferro_scheduler::{Event, ExecutorId, ShuffleId};

use crate::cluster::Work::Reduce;
use crate::cluster::{Cluster, shuffle};
use crate::exclusion::ON;

pub const DYNAMIC: (&str, &str) = ("spark.dynamicAllocation.enabled", "true");
const SHUFFLE_TIMEOUT: (&str, &str) = ("spark.dynamicAllocation.shuffleTracking.timeout", "100s");

fn dynamic(slots: &[u32], settings: &[(&str, &str)]) -> Cluster {
    Cluster::with_conf(slots, &[&[DYNAMIC], settings].concat())
}

/// The demand after each of the next seconds.
fn demands<const SECONDS: usize>(cluster: &mut Cluster) -> [u32; SECONDS] {
    [(); SECONDS].map(|()| {
        cluster.pass(1);
        cluster.scheduler.demand().executors
    })
}

/// Executor 0 holds the output of shuffle 0, whose job has ended.
fn with_output(slots: &[u32], settings: &[(&str, &str)]) -> Cluster {
    let mut cluster = dynamic(slots, settings);
    cluster.submit_map(0, &shuffle(0, 1, &[]));
    cluster.finish_all();
    cluster
}

fn assert_goes_after(seconds: u32, mut cluster: Cluster) {
    cluster.pass(seconds - 1);
    assert_eq!(cluster.members(), [0]);
    cluster.pass(1);
    assert_eq!((cluster.members(), cluster.scheduler.demand().executors), (vec![], 0));
}

#[test]
fn the_demand_doubles_its_steps_from_zero_up_to_the_need_and_goes_back_to_zero() {
    let mut cluster = dynamic(&[], &[("spark.executor.cores", "2")]);
    assert_eq!(demands(&mut cluster), [0]);
    cluster.submit(0, 19, &[]);
    assert_eq!(demands(&mut cluster), [1, 3, 7, 10, 10]);
    cluster.add(0, 2);
    cluster.finish_all();
    assert_eq!(demands(&mut cluster), [0]);
    assert_goes_after(59, cluster);
}

#[test]
fn the_timeouts_the_ratio_and_the_limits_shape_the_demand() {
    let slow = [
        ("spark.dynamicAllocation.schedulerBacklogTimeout", "3"),
        ("spark.dynamicAllocation.sustainedSchedulerBacklogTimeout", "2"),
    ];
    let limits = [("spark.dynamicAllocation.minExecutors", "2"), ("spark.dynamicAllocation.maxExecutors", "4")];
    let ratio = [("spark.dynamicAllocation.executorAllocationRatio", "0.25")];
    for (settings, expected) in [(&slow[..], [0, 0, 1, 1, 3]), (&limits, [3, 4, 4, 4, 4]), (&ratio, [1, 3, 5, 5, 5])] {
        let mut cluster = dynamic(&[], settings);
        cluster.submit(0, 20, &[]);
        assert_eq!(demands(&mut cluster), expected);
    }
}

#[test]
fn the_initial_number_stands_until_an_executor_times_out_and_the_minimum_for_good() {
    let settings = [("spark.executor.instances", "3"), ("spark.dynamicAllocation.minExecutors", "1")];
    let mut cluster = dynamic(&[1, 1, 1], &settings);
    cluster.pass(58);
    assert_eq!(demands(&mut cluster), [3, 1]);
    cluster.pass(600);
    assert_eq!(cluster.members().len(), 1);
}

#[test]
fn an_executor_stays_for_its_shuffle_output_until_that_is_released() {
    let mut cluster = with_output(&[1, 1], &[]);
    cluster.pass(3600);
    cluster.send(Event::ShuffleReleased { shuffle: ShuffleId(0) });
    assert_goes_after(1, cluster);
}

#[test]
fn the_shuffle_timeout_runs_from_the_end_of_the_last_job_that_used_the_output() {
    let mut cluster = with_output(&[1, 1], &[SHUFFLE_TIMEOUT]);
    cluster.submit(1, 1, &[&shuffle(0, 1, &[])]);
    cluster.pass(1000);
    cluster.finish_all();
    cluster.lose(ExecutorId(1), false);
    assert_goes_after(100, cluster);
}

#[test]
fn a_cache_keeps_its_executor_for_its_own_timeout_or_until_it_is_dropped() {
    let cached = |settings: &[_]| {
        let mut cluster = with_output(&[1], &[&[SHUFFLE_TIMEOUT], settings].concat());
        cluster.send(Event::ShuffleCached { shuffle: ShuffleId(0), cached: true });
        cluster
    };
    assert_goes_after(300, cached(&[("spark.dynamicAllocation.cachedExecutorIdleTimeout", "5min")]));
    let mut cluster = cached(&[]);
    cluster.pass(3600);
    cluster.send(Event::ShuffleCached { shuffle: ShuffleId(0), cached: false });
    assert_goes_after(1, cluster);
}

#[test]
fn without_shuffle_tracking_an_idle_executor_hands_its_output_to_a_busy_one() {
    let mut cluster = with_output(&[1, 1], &[("spark.dynamicAllocation.shuffleTracking.enabled", "false")]);
    cluster.submit(1, 1, &[]);
    cluster.pass(60);
    assert_eq!((cluster.finish_moves(true), cluster.members()), (vec![1], vec![1]));
}

#[test]
fn a_signalled_executor_with_no_peer_gets_one_to_take_its_output() {
    let mut cluster = with_output(&[1], &[]);
    assert_eq!(demands(&mut cluster), [0]);
    cluster.decommission(0);
    assert_eq!(cluster.scheduler.demand().executors, 1);
}

#[test]
fn being_idle_at_zero_fails_nothing_but_a_job_that_gets_no_executor_fails_in_time() {
    let mut cluster = dynamic(&[1], &[]);
    cluster.pass(3600);
    cluster.submit(0, 1, &[]);
    cluster.pass(599);
    assert_eq!((cluster.outcome(0), cluster.scheduler.demand().executors), (None, 1));
    cluster.pass(1);
    assert!(cluster.failure(0).contains("no executor for 600s"));
    assert_eq!(demands(&mut cluster), [0]);
}

#[test]
fn scenario_41_a_task_excluded_from_every_busy_executor_asks_for_another_and_waits_two_minutes() {
    let mut cluster = dynamic(&[2], &[ON, ("spark.executor.cores", "2")]);
    cluster.submit(0, 2, &[]);
    cluster.fail(Reduce(0), 0);
    cluster.pass(120);
    assert_eq!((cluster.scheduler.demand().executors, cluster.outcome(0)), (2, None));
    cluster.pass(1);
    assert!(cluster.failure(0).contains("cannot run anywhere"));
}

#[test]
fn scenario_47_a_speculative_copy_counts_towards_the_need_only_until_it_ends() {
    let speculation = [("spark.speculation", "true"), ("spark.speculation.task.duration.threshold", "1s")];
    let mut cluster = dynamic(&[2], &[speculation[0], speculation[1], ("spark.executor.cores", "2")]);
    cluster.submit(0, 1, &[]);
    assert_eq!(demands(&mut cluster), [0, 0, 2]);
    cluster.add(1, 2);
    assert_eq!(cluster.finish_all().len(), 2);
    cluster.pass(60);
    assert_eq!((cluster.members(), cluster.scheduler.gauges().needed_executors), (vec![], 0));
}

#[test]
fn scenario_48_late_word_of_a_removed_executor_does_not_bring_it_back() {
    let mut cluster = dynamic(&[1], &[]);
    cluster.submit(0, 1, &[]);
    let task = cluster.task(Reduce(0), 0);
    cluster.lose(task.executor, false);
    cluster.send(Event::TaskProgress { task: task.id, records: 1 });
    cluster.place(0, "a", "");
    cluster.decommission(0);
    cluster.wait(100, &[0]);
    let gauges = cluster.scheduler.gauges();
    assert_eq!((gauges.executors, gauges.decommissioning_executors, gauges.running_tasks), (0, 0, 0));
}

#[test]
fn scenario_49_an_executor_that_expires_leaves_the_target_as_it_was() {
    let mut cluster = dynamic(&[1, 1], &[("spark.dynamicAllocation.initialExecutors", "2")]);
    cluster.submit(0, 2, &[]);
    cluster.wait(31, &[1]);
    assert_eq!((cluster.members(), cluster.scheduler.demand().executors), (vec![1], 2));
}
