//! FAIR scheduling.

#![allow(clippy::unwrap_used, reason = "test support")]

use ferro_conf::Pool;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use crate::cluster::Work::Reduce;
use crate::cluster::{Cluster, Task};

const FAIR: &[(&str, &str)] = &[("spark.scheduler.mode", "fair")];

fn pool(name: &str, min_share: u32, weight: u32) -> Pool {
    Pool { min_share, weight: weight.try_into().unwrap(), ..Pool::named(name) }
}

/// Jobs 0 and 1, each of many tasks, wait in the named pools when the slots come.
fn saturated(settings: &[(&str, &str)], pools: Vec<Pool>, names: [Option<&str>; 2], slots: u32) -> Cluster {
    let mut cluster = Cluster::with_pools(&[], settings, pools);
    for (job, name) in (0..).zip(names) {
        cluster.options.pool = name.map(str::to_owned);
        cluster.submit(job, 1000, &[]);
    }
    cluster.add(0, slots);
    cluster
}

fn shares(cluster: &Cluster) -> [usize; 2] {
    [0, 1].map(|job| cluster.tasks().iter().filter(|(work, _)| *work == Reduce(job)).count())
}

fn assert_shares_hold(mut cluster: Cluster, expected: [usize; 2]) {
    for _ in 0..200 {
        assert_eq!(shares(&cluster), expected);
        cluster.succeed(&cluster.running.values().next().unwrap().clone());
    }
}

const A_AND_B: [Option<&str>; 2] = [Some("a"), Some("b")];

#[test]
fn pools_of_weight_three_and_one_share_the_slots_three_to_one() {
    assert_shares_hold(saturated(FAIR, vec![pool("a", 0, 1), pool("b", 0, 3)], A_AND_B, 16), [4, 12]);
}

#[test]
fn a_minimum_share_is_served_before_any_weight() {
    for (slots, expected) in [(4, [0, 4]), (16, [10, 6])] {
        assert_shares_hold(saturated(FAIR, vec![pool("a", 0, 100), pool("b", 6, 1)], A_AND_B, slots), expected);
    }
}

#[test]
fn scenario_29_pools_equally_far_below_their_minimum_are_ordered_by_weight_and_then_by_name() {
    let pools = || vec![pool("a", 2, 1), pool("b", 4, 9)];
    assert_eq!([1, 3, 4].map(|slots| shares(&saturated(FAIR, pools(), A_AND_B, slots))), [[1, 0], [1, 2], [1, 3]]);
}

#[test]
fn scenario_31_jobs_in_the_default_pool_share_it_only_if_there_is_no_file() {
    assert_shares_hold(saturated(FAIR, vec![], [None, None], 4), [2, 2]);
    assert_shares_hold(saturated(FAIR, vec![pool("a", 0, 1)], [None, None], 4), [4, 0]);
}

#[test]
fn an_unknown_pool_is_fifo_with_weight_one() {
    assert_shares_hold(saturated(FAIR, vec![pool("a", 0, 3)], A_AND_B, 4), [3, 1]);
    assert_shares_hold(saturated(FAIR, vec![], [Some("new"); 2], 4), [4, 0]);
}

#[test]
fn fifo_scheduling_ignores_pools() {
    assert_shares_hold(saturated(&[], vec![pool("b", 4, 9)], A_AND_B, 4), [4, 0]);
}

#[test]
fn a_late_pool_preempts_nothing_but_gets_the_slots_that_come_free() {
    let mut cluster = Cluster::with_conf(&[4], FAIR);
    cluster.submit(0, 100, &[]);
    cluster.options.pool = Some("late".into());
    cluster.submit(1, 100, &[]);
    assert_eq!(shares(&cluster), [4, 0]);
    (0..2).for_each(|partition| cluster.finish(Reduce(0), partition));
    assert_eq!(shares(&cluster), [2, 2]);
}

#[test]
fn scenario_30_a_pool_with_a_blank_weight_and_an_unknown_mode_is_fifo_with_weight_one() {
    let xml = "<a><pool name='a'><weight/><schedulingMode>ODD</schedulingMode></pool></a>";
    let pools = || Pool::parse_all(xml).unwrap().0;
    assert_shares_hold(saturated(FAIR, pools(), A_AND_B, 4), [2, 2]);
    assert_shares_hold(saturated(FAIR, pools(), [Some("a"); 2], 4), [4, 0]);
}

#[test]
fn weights_of_three_and_one_give_slot_time_within_a_tenth_of_that_when_tasks_differ_in_length() {
    for (seed, slots) in (0..).zip([8, 12, 30, 64]) {
        let mut random = SmallRng::seed_from_u64(seed);
        let mut cluster = saturated(FAIR, vec![pool("a", 0, 3), pool("b", 0, 1)], A_AND_B, slots);
        let mut slot_time = [0.0; 2];
        for _ in 0..800 {
            let [a, b] = shares(&cluster);
            slot_time = [slot_time[0] + a as f64, slot_time[1] + b as f64];
            // Pool a's tasks are a quarter as long.
            let tasks: Vec<_> = cluster.running.values().cloned().collect();
            let speed = |task: &Task| if task.stage.payload == Reduce(0) { 4 } else { 1 };
            cluster.succeed(tasks.choose_weighted(&mut random, speed).unwrap());
        }
        assert!((2.7..=3.3).contains(&(slot_time[0] / slot_time[1])), "{slot_time:?} of {slots} slots");
    }
}
