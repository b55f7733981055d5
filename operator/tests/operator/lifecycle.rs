//! An application from start to end.

use ferro_crds::{ExecutorState, State};
use ferro_operator::{Application, Key, Kind};
use serde_json::json;

use crate::world::{DRIVER, World, manifest};

#[test]
fn a_good_run_passes_through_the_states_and_leaves_only_the_drivers_log() {
    let mut world = World::submitted(json!({}));
    assert_eq!(world.state(), State::Submitted);
    assert_eq!(world.created, [DRIVER]);
    assert_eq!(world.status().driver_info.pod_name.unwrap(), DRIVER);

    world.run_all_pods();
    assert_eq!(world.state(), State::Running);
    assert_eq!(Vec::from_iter(world.status().executor_state.into_values()), [ExecutorState::Running; 2]);
    assert_eq!((world.conditions(), world.status().running_executors), (vec!["Running".to_owned()], 2));

    world.wait(5);
    world.exit(DRIVER, 0, "Completed", "");
    world.settle();
    let status = world.status();
    assert_eq!((world.state(), status.submission_attempts, status.execution_attempts), (State::Completed, 1, 1));
    assert_eq!(status.termination_time.unwrap().0, world.now);
    assert_eq!(Vec::from_iter(status.executor_state.into_values()), [ExecutorState::Completed; 2]);
    assert_eq!(world.states, [State::Submitted, State::Running, State::Succeeding, State::Completed]);
    assert_eq!(world.conditions(), ["Completed", "Finished"]);
    assert_eq!((status.observed_generation, status.running_executors), (Some(1), 0));
    assert_eq!(Vec::from_iter(world.pods.keys()), [DRIVER]);
    assert!(world.objects.is_empty() && world.link.is_none());
    assert_eq!(
        world.reasons().join(" "),
        "SparkApplicationAdded SparkApplicationSubmitted SparkDriverRunning SparkExecutorPending SparkExecutorPending \
         SparkExecutorRunning SparkExecutorRunning SparkDriverCompleted SparkApplicationCompleted"
    );
}

#[test]
fn the_status_says_why_the_driver_ended() {
    let fails_with = |message: &str, end: &dyn Fn(&mut World)| {
        let mut world = World::running(json!({}));
        end(&mut world);
        world.settle();
        assert_eq!((world.state(), world.message().as_str()), (State::Failed, message));
        assert!(world.executors().is_empty() && world.status().termination_time.is_some());
        assert_eq!(world.events.last().unwrap().note, message);
    };
    fails_with("ValueError: no", &|world| world.exit(DRIVER, 1, "Error", "ValueError: no\n"));
    fails_with("driver container failed with ExitCode: 3, Reason: Error", &|world| world.exit(DRIVER, 3, "Error", ""));
    fails_with("driver container failed with ExitCode: 137, Reason: OOMKilled\nlast line", &|world| {
        world.exit(DRIVER, 137, "OOMKilled", "last line")
    });
    fails_with("The driver was lost: the pod was deleted", &|world| drop(world.pods.remove(DRIVER)));
    fails_with("The driver was lost: the pod was deleted", &|world| world.start_deleting(DRIVER));
    fails_with("The driver was lost: Evicted: no disk", &|world| {
        let status = json!({"phase": "Failed", "reason": "Evicted", "message": "no disk", "containerStatuses": []});
        world.change(DRIVER, json!({ "status": status }));
    });
}

#[test]
fn a_long_message_is_whole_in_the_status_and_cut_in_the_event() {
    let mut world = World::running(json!({}));
    world.exit(DRIVER, 1, "Error", &"é".repeat(2000));
    world.settle();
    assert_eq!(world.message(), "é".repeat(2000));
    assert!(world.events.last().unwrap().note.len() <= 1024);
}

#[test]
fn a_stale_view_of_the_driver_does_not_cost_its_log() {
    let mut world = World::running(json!({}));
    let earlier_pods = world.pods.clone();
    world.exit(DRIVER, 0, "Completed", "");
    world.settle();
    let mut lagging = world.snapshot();
    lagging.pods = earlier_pods;
    world.step(lagging, usize::MAX);
    assert!(world.pods.contains_key(DRIVER));
}

#[test]
fn the_driver_waits_for_the_pod_of_a_deleted_namesake_to_go() {
    let mut world = World::new(manifest(json!({"metadata": {"uid": "uid-2"}})));
    let mut earlier = World::running(json!({}));
    earlier.exit(DRIVER, 0, "Completed", "");
    world.pods = earlier.pods;
    world.settle();
    assert_eq!(world.state(), State::Submitted);
    assert!(world.message().contains("already exists"));

    world.pods.clear();
    world.wait(1);
    assert_eq!((world.created.as_slice(), world.message().as_str()), ([DRIVER.to_owned()].as_slice(), ""));
}

#[test]
fn a_full_quota_shows_in_the_status_and_is_waited_out() {
    let mut world = World::new(manifest(json!({})));
    world.refuse_pods = Some((403, "exceeded quota: cpu"));
    world.settle();
    for seconds in [1, 2, 4] {
        assert_eq!((world.state(), world.wake_after.unwrap().as_secs()), (State::Submitted, seconds));
        assert!(world.message().contains("exceeded quota: cpu"));
        world.wait(seconds);
    }
    assert_eq!(world.reasons(), ["SparkApplicationAdded", "SparkApplicationWaiting"]);

    world.refuse_pods = None;
    world.wait(8);
    world.run_all_pods();
    assert_eq!((world.state(), world.message().as_str()), (State::Running, ""));
}

#[test]
fn a_pod_that_kubernetes_will_never_take_fails_the_application() {
    for refusal in [(422, "spec.containers[0].resources: Invalid value"), (403, "violates PodSecurity \"restricted\"")]
    {
        let mut world = World::new(manifest(json!({})));
        world.refuse_pods = Some(refusal);
        world.settle();
        assert_eq!(world.state(), State::Failed);
        assert!(world.message().contains(refusal.1));
    }
}

#[test]
fn a_malformed_object_breaks_no_list_and_fails_by_itself() {
    let malformed = manifest(json!({"spec": {"executor": {"instances": "many"}}}));
    let bare = json!({"metadata": {"name": "bare", "uid": "uid-3", "resourceVersion": "0"}});
    let list = json!([malformed, bare, manifest(json!({"status": 7})), manifest(json!({}))]);
    let list: Vec<Application> = serde_json::from_value(list).unwrap();
    assert!(list[3].spec.is_ok());

    for (object, message) in [(malformed, "many"), (bare, "no spec")] {
        let mut world = World::new(object);
        world.settle();
        assert_eq!((world.state(), world.created.len()), (State::Failed, 0));
        assert!(world.message().contains(message), "{}", world.message());
    }
}

#[test]
fn what_is_not_this_operators_to_run_is_left_alone() {
    for patch in [
        json!({"status": {"applicationState": {"state": "RUNNING"}, "submissionID": "another operator's"}}),
        json!({"status": {"applicationState": {"state": "PENDING_RERUN"}}}),
        json!({"status": {"applicationState": {"state": "DANCING"}}}),
        json!({"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}}),
    ] {
        let world = World::new(manifest(patch));
        assert!(world.plan(world.snapshot()).writes.is_empty());
    }
}

#[test]
fn an_application_whose_driver_another_operator_has_just_created_is_left_alone() {
    let mut world = World::new(manifest(json!({})));
    world.pods = World::submitted(json!({})).pods;
    assert!(world.plan(world.snapshot()).writes.is_empty());
}

#[test]
fn a_pod_in_another_namespace_cannot_pass_for_the_driver() {
    let mut world = World::running(json!({}));
    world.change(DRIVER, json!({"metadata": {"namespace": "elsewhere"}}));
    world.settle();
    assert_eq!((world.state(), world.link.is_none()), (State::Failed, true));
}

#[test]
fn the_token_depends_on_the_operators_key_and_on_the_application() {
    let token = |uid: &str, key: u8| {
        let mut world = World::new(manifest(json!({"metadata": {"uid": uid}})));
        world.config.key = Key::new(&[key; 32]).unwrap();
        world.settle();
        world.run_all_pods();
        let delivered = world.object(Kind::Secret, world.names(Kind::Secret)[0]).body["stringData"]["token"].clone();
        assert_eq!(delivered, world.link.unwrap().token.expose());
        delivered
    };
    assert_eq!(token("a", 1), token("a", 1));
    assert_ne!(token("a", 1), token("b", 1));
    assert_ne!(token("a", 1), token("a", 2));
    assert!(Key::new(b"short").is_err());
}
