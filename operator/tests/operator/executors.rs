//! Starting, replacing and giving up on executors, and what the driver is told of them.

use ferro_crds::{ExecutorState, State};
use ferro_protocol::{Demand, Placement, Progress};
use serde_json::json;

use crate::world::{DRIVER, World};

#[test]
fn executors_start_as_soon_as_the_driver_has_a_node() {
    let mut world = World::submitted(json!({}));
    assert!(world.executors().is_empty());
    world.schedule(DRIVER, "node-1");
    world.settle();
    assert_eq!((world.state(), world.executor_ids()), (State::Submitted, vec![1, 2]));
}

#[test]
fn the_driver_is_told_where_each_scheduled_executor_is() {
    let mut world = World::submitted(json!({"executor": {"instances": 3}, "sparkConf": {"spark.driver.port": "9000"}}));
    world.run(DRIVER);
    world.settle();
    world.schedule(&world.executor(1), "node-1");
    world.schedule(&world.executor(3), "node-2");
    world.settle();

    let link = world.link.unwrap();
    assert_eq!(link.address.to_string(), "10.0.0.9:9000");
    let labelled = Placement { executor: 1, node: "node-1".into(), rack: "rack-a".into(), zone: "zone-b".into() };
    let unlabelled = Placement { executor: 3, node: "node-2".into(), ..Placement::default() };
    assert_eq!(link.state.placements, [labelled, unlabelled]);
}

#[test]
fn an_executor_that_is_taken_away_is_replaced_at_once_and_is_no_failure() {
    let mut world = World::running(json!({"executor": {"instances": 3}}));
    world.pods.remove(&world.executor(1));
    world.start_deleting(&world.executor(2));
    let preempted = json!([{"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet"}]);
    world.exit(&world.executor(3), 143, "Error", "");
    world.change(&world.executor(3), json!({"status": {"conditions": preempted}}));
    world.settle();

    assert_eq!(world.executor_ids(), [2, 4, 5, 6]);
    assert_eq!(world.status().executor_history.failures, 0);
    let deleted = "the pod was deleted";
    assert_eq!(world.exits(), [(1, deleted, false), (3, "TerminationByKubelet", false)]);
}

#[test]
fn ids_do_not_repeat_when_the_newest_executor_goes_while_the_operator_is_down() {
    let mut world = World::running(json!({}));
    world.restart_operator();
    world.pods.remove(&world.executor(2));
    world.settle();
    assert_eq!(world.executor_ids(), [1, 3]);
}

#[test]
fn crashing_executors_are_replaced_ever_more_slowly_and_then_fail_the_application() {
    let mut world = World::running(json!({"executor": {"instances": 1}}));
    for (id, back_off) in [(1, 3), (2, 6), (3, 12)] {
        world.exit(&world.executor(id), 137, "OOMKilled", "some log line");
        world.settle();
        assert_eq!(world.exits().last().unwrap(), &(id, "OOMKilled (exit code 137)", true));
        assert_eq!(world.wake_after.unwrap().as_secs(), back_off);
        world.restart_operator();
        world.wait(back_off - 1);
        assert!(world.executors().is_empty());
        world.wait(1);
    }
    world.exit(&world.executor(4), 1, "Error", "starting\nno space left on device\n");
    world.settle();

    assert_eq!(world.state(), State::Failed);
    assert_eq!(
        world.message(),
        "Too many executors failed: 4, where spark.executor.maxNumFailures allows 3. \
         The last was executor 4: Error (exit code 1): no space left on device"
    );
    assert_eq!(Vec::from_iter(world.pods.keys()), [DRIVER], "its log is kept");
    assert_eq!(world.pod_json(DRIVER)["spec"]["activeDeadlineSeconds"], 1);
}

#[test]
fn an_executor_that_its_node_rejects_counts_against_the_limit() {
    // It may stop cleanly within the grace that it gets.
    for (code, reason) in [(137, "Error"), (0, "Completed")] {
        let mut world = World::running(json!({"sparkConf": {"spark.executor.maxNumFailures": "0"}}));
        world.exit(&world.executor(1), code, reason, "");
        world.change(
            &world.executor(1),
            json!({"status": {"phase": "Failed", "reason": "Evicted", "message": "emptyDir is over its limit"}}),
        );
        world.settle();
        assert!(world.message().ends_with("executor 1: Evicted: emptyDir is over its limit"), "{}", world.message());
    }
}

#[test]
fn executors_that_stop_just_before_the_driver_are_neither_replaced_nor_failed() {
    let mut world = World::running(json!({}));
    world.exit(&world.executor(1), 0, "Completed", "");
    world.wait(1);
    world.pods.remove(&world.executor(2));
    world.exit(DRIVER, 0, "Completed", "");
    world.wait(1);
    assert_eq!((world.state(), world.created.len()), (State::Completed, 3));
    assert_eq!(Vec::from_iter(world.status().executor_state.into_values()), [ExecutorState::Completed; 2]);
}

#[test]
fn demand_is_clamped_to_the_spec_and_to_this_applications_executors() {
    let mut world = World::running(json!({}));
    world.demand = Some(Demand { executors: u32::MAX, remove: vec![0, 3, u32::MAX], ..Demand::default() });
    assert!(world.plan(world.snapshot()).writes.is_empty());
}

#[test]
fn a_fall_in_demand_takes_only_executors_that_have_not_started() {
    let mut world = World::submitted(json!({}));
    world.run(DRIVER);
    world.settle();
    world.run(&world.executor(2));
    world.demand = Some(Demand::default());
    world.settle();
    assert_eq!(world.executor_ids(), [2]);
}

#[test]
fn executors_that_a_quota_refuses_are_retried_and_are_no_failures() {
    let mut world = World::submitted(json!({}));
    world.refuse_pods = Some((403, "exceeded quota: memory"));
    world.run_all_pods();
    assert!(world.message().contains("exceeded quota: memory"));
    assert!(world.status().executor_state.is_empty() && world.exits().is_empty());

    world.refuse_pods = None;
    world.wait(1);
    assert_eq!((world.state(), world.executors().len(), world.message().as_str()), (State::Running, 2, ""));
}

#[test]
fn the_status_stays_small_however_many_executors_there_have_been() {
    let mut world = World::submitted(json!({"executor": {"instances": 5_000}}));
    world.run(DRIVER);
    for _ in 0..5 {
        world.pods.retain(|name, _| name == DRIVER);
        world.settle();
    }
    let status = world.status();
    assert_eq!((status.executor_history.last_id, status.executor_state.len()), (500, 200));
    assert!(world.executors().values().all(|name| status.executor_state[name] == ExecutorState::Pending));
}

#[test]
fn ended_executors_can_be_kept_for_their_logs_but_none_goes_on_running() {
    let mut world = World::running(json!({"executor": {"deleteOnTermination": false}}));
    world.exit(&world.executor(1), 1, "Error", "");
    world.settle();
    world.wait(3);
    assert_eq!(world.executor_ids(), [1, 2, 3]);
    world.exit(DRIVER, 0, "Completed", "");
    world.settle();
    assert_eq!(world.executor_ids(), [1, 2]);
    assert_eq!(world.pod_json(&world.executor(2))["spec"]["activeDeadlineSeconds"], 1);
}

#[test]
fn failures_are_forgotten_after_a_quiet_interval() {
    let settings = json!({"spark.executor.maxNumFailures": "1", "spark.executor.failuresValidityInterval": "10min"});
    let mut world = World::running(json!({"executor": {"instances": 1}, "sparkConf": settings}));
    for (id, quiet, state) in [(1, 598, State::Running), (2, 597, State::Running), (3, 0, State::Failed)] {
        world.exit(&world.executor(id), 1, "Error", "");
        world.settle();
        world.wait(3);
        world.run_all_pods();
        world.wait(quiet);
        assert_eq!(world.state(), state);
    }
}

#[test]
fn progress_is_written_at_most_every_five_seconds_and_at_the_end() {
    let mut world = World::running(json!({}));
    let mut report = |finished_tasks, seconds, exit| {
        let progress = Some(Progress { tasks: 9, finished_tasks });
        world.demand = Some(Demand { executors: 2, progress, ..Demand::default() });
        if exit {
            world.exit(DRIVER, 0, "Completed", "");
        }
        world.wait(seconds);
        world.status().progress.unwrap().summary
    };
    let shown = [report(1, 0, false), report(2, 4, false), report(3, 1, false), report(u64::MAX, 0, true)];
    assert_eq!(shown, ["1/9", "1/9", "3/9", "9/9"]);
}
