//! Preferences of data sources, and of the reduce side.

use ferro_scheduler::{BlockSize, Preference, ShuffleId, TaskOutcome};

use crate::cluster::{Cluster, shuffle};
use crate::locality::{levels, submit};

fn on(nodes: &[&str]) -> Preference {
    Preference::Nodes(nodes.iter().map(|node| node.to_string()).collect())
}

/// Executors 0 to 3 hold 10, 20, 30 and 40% of reduce partition 1, and only executor 0 has any of partition `other`.
fn after_a_skewed_shuffle(maps: u32, other: u32, settings: &[(&str, &str)]) -> Cluster {
    let mut cluster = Cluster::with_conf(&[1; 4], settings);
    cluster.submit_map(0, &shuffle(0, maps, &[]));
    while let Some(task) = cluster.running.values().next().cloned() {
        let share = BlockSize { partition: 1, bytes: 10 * u64::from(task.executor.0 + 1), rows: 1 };
        let rest = BlockSize { partition: other, bytes: 1000, rows: 1 };
        let blocks = if task.executor.0 == 0 { vec![share, rest] } else { vec![share] };
        cluster.end(&task, TaskOutcome::MapOutput { blocks });
    }
    cluster
}

fn reduce(partitions: std::ops::Range<u32>) -> Preference {
    Preference::Reduce { shuffle: ShuffleId(0), partitions }
}

#[test]
fn scenario_35_a_reducer_prefers_the_holders_of_a_fifth_of_its_input_unless_the_shuffle_is_large() {
    let mut cluster = after_a_skewed_shuffle(4, 998, &[]);
    submit(&mut cluster, &vec![reduce(1..2); 4]);
    assert_eq!(cluster.executors(), [1, 2, 3, 0]);
    assert_eq!(levels(&cluster), ["PROCESS_LOCAL", "PROCESS_LOCAL", "PROCESS_LOCAL", "ANY"]);
    let off = [("spark.shuffle.reduceLocality.enabled", "false")];
    for (maps, other, settings) in [(1000, 0, &[][..]), (4, 999, &[]), (4, 0, &off)] {
        let mut cluster = after_a_skewed_shuffle(maps, other, settings);
        submit(&mut cluster, &[reduce(1..2)]);
        assert_eq!(levels(&cluster), ["NO_PREF"]);
    }
}

#[test]
fn a_reducer_of_several_partitions_goes_by_their_sum_and_one_with_no_input_prefers_nothing() {
    let mut cluster = after_a_skewed_shuffle(4, 2, &[]);
    submit(&mut cluster, &[reduce(7..u32::MAX), reduce(1..3), reduce(1..3)]);
    assert_eq!(levels(&cluster), ["PROCESS_LOCAL", "NO_PREF", "ANY"]);
    assert_eq!(cluster.executors()[0], 0);
}

#[test]
fn a_task_waits_for_any_of_its_sources_nodes_and_then_for_their_racks() {
    let mut cluster = Cluster::new(&[]);
    (0..).zip([("d", "west"), ("c", "east"), ("b", "east"), ("a", "east")]).for_each(|(executor, (node, rack))| {
        cluster.add_at(executor, 1, node, rack);
    });
    submit(&mut cluster, &vec![on(&["a", "b"]); 4]);
    for running in [2, 3] {
        cluster.pass(2);
        assert_eq!(cluster.tasks().len(), running);
        cluster.pass(1);
    }
    assert_eq!(levels(&cluster), ["NODE_LOCAL", "NODE_LOCAL", "RACK_LOCAL", "ANY"]);
}

#[test]
fn scenario_34_a_stage_at_any_goes_back_to_waiting_when_a_new_executor_opens_a_nearer_level() {
    let mut cluster = Cluster::new(&[1]);
    submit(&mut cluster, &vec![on(&["a"]); 3]);
    assert_eq!(levels(&cluster), ["ANY"], "a node that has no executor is not waited for");
    cluster.pass(10);
    cluster.add_at(1, 1, "a", "");
    cluster.add(2, 1);
    cluster.pass(2);
    assert_eq!(levels(&cluster), ["ANY", "NODE_LOCAL"]);
    cluster.pass(1);
    assert_eq!(levels(&cluster), ["ANY", "NODE_LOCAL", "ANY"]);
}

#[test]
fn the_demand_counts_the_pending_tasks_that_wait_for_each_node() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit_map(0, &shuffle(0, 1, &[]));
    cluster.finish_all();
    let cached = Preference::Cached { shuffle: ShuffleId(0), map: 0 };
    let output = Preference::Output { shuffle: ShuffleId(0), map: 0 };
    submit(&mut cluster, &[cached.clone(), cached, output, on(&["a", "b"]), on(&["a"]), on(&[])]);
    cluster.pass(1);
    let expected = [("a", 2), ("b", 1), ("node-0", 1)].map(|(node, tasks)| (node.to_owned(), tasks));
    assert_eq!(cluster.scheduler.demand().preferred_nodes, expected);
    cluster.add(1, 9);
    cluster.pass(10);
    assert_eq!(cluster.scheduler.demand().preferred_nodes, []);
}
