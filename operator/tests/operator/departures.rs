//! Executors that are drained, dismissed or lost with their node.

use ferro_crds::ExecutorState;
use serde_json::json;

use crate::world::{DRIVER, World};

fn evict(world: &mut World, id: u32) {
    let evicted = json!([{"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"}]);
    world.change(&world.executor(id), json!({"status": {"conditions": evicted}}));
    world.start_deleting(&world.executor(id));
    world.settle();
}

#[test]
fn a_terminating_executor_is_replaced_at_once_but_is_no_exit_until_it_ends() {
    let clean: fn(&mut World) = |world| world.exit(&world.executor(1), 0, "Completed", "");
    let killed: fn(&mut World) = |world| world.exit(&world.executor(1), 137, "Error", "");
    let gone: fn(&mut World) = |world| drop(world.pods.remove(&world.executor(1)));
    let silent: fn(&mut World) = |world| world.wait(world.wake_after.unwrap().as_secs());
    for end in [clean, killed, gone, silent] {
        let mut world = World::running(json!({}));
        evict(&mut world, 1);
        world.wait(29);
        assert_eq!((world.executor_ids(), world.exits()), (vec![1, 2, 3], vec![]));
        assert_eq!(world.link.as_ref().unwrap().state.placements[0].executor, 1);

        end(&mut world);
        world.settle();
        assert_eq!(world.exits(), [(1, "the pod was evicted", false)]);
        let history = world.status().executor_history;
        assert_eq!((history.failures, history.last_id, history.leaving), (0, 3, vec![]));
    }
}

#[test]
fn a_crash_keeps_its_reason_although_the_driver_noticed_first() {
    let mut world = World::running(json!({}));
    world.want(2, &[1]);
    assert_eq!((world.executor_ids(), world.exits()), (vec![1, 2, 3], vec![]));
    world.exit(&world.executor(1), 137, "OOMKilled", "");
    world.wait(2);
    assert_eq!(world.exits(), [(1, "OOMKilled (exit code 137)", true)]);
}

#[test]
fn a_silent_executor_that_the_driver_gives_up_on_is_deleted() {
    let mut world = World::running(json!({}));
    world.want(2, &[1, 1]);
    world.wait(world.wake_after.unwrap().as_secs());
    assert_eq!((world.executor_ids(), world.exits()), (vec![2, 3], vec![(1, "the driver gave up on it", false)]));
    assert_eq!(world.status().executor_history.failures, 0);
}

#[test]
fn a_node_that_is_not_ready_loses_its_pending_executors_and_those_that_the_driver_cannot_hear() {
    let mut world = World::submitted(json!({}));
    world.run(DRIVER);
    world.settle();
    [1, 2].into_iter().for_each(|id| world.schedule(&world.executor(id), "node-2"));
    world.run(&world.executor(1));
    world.nodes.get_mut("node-2").unwrap().ready = false;
    world.settle();
    assert_eq!(world.executor_ids(), [1, 3]);

    world.want(2, &[1]);
    assert_eq!(world.exits(), [2, 1].map(|id| (id, "its node node-2 was lost", false)));
    assert!(world.link.unwrap().state.removed_nodes.is_empty());
}

#[test]
fn a_node_that_is_removed_ends_its_executors_and_is_reported() {
    let mut world = World::running(json!({}));
    let pod = world.executor(2);
    world.schedule(&pod, "node-2");
    world.nodes.remove("node-2");
    world.settle();
    assert_eq!((world.executor_ids(), world.status().executor_state[&pod]), (vec![1, 3], ExecutorState::Unknown));
    assert_eq!(world.link.unwrap().state.removed_nodes, ["node-2"]);
}

#[test]
fn the_pods_and_the_driver_agree_on_the_grace_period() {
    let key = "spark.kubernetes.executor.terminationGracePeriodSeconds";
    for (spec, seconds) in [
        (json!({"sparkConf": {key: "90"}}), 90),
        (json!({"sparkConf": {key: "90"}, "executor": {"terminationGracePeriodSeconds": 7}}), 7),
    ] {
        let world = World::running(spec);
        assert_eq!(world.pod_json(&world.executor(1))["spec"]["terminationGracePeriodSeconds"], seconds);
        assert!(world.pod_json(DRIVER).to_string().contains(&format!("--conf={key}={seconds}\"")));
    }
}
