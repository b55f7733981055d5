//! Suspending, editing and expiring an application.

use ferro_crds::State::*;
use serde_json::json;

use crate::world::{DRIVER, World};

fn completed(spec: serde_json::Value) -> World {
    let mut world = World::running(spec);
    world.exit(DRIVER, 0, "Completed", "");
    world.settle();
    world
}

#[test]
fn a_queue_admits_a_suspended_application_and_its_additions_reach_the_pods() {
    let mut world = World::submitted(json!({"suspend": true}));
    assert_eq!((world.conditions(), world.created.len()), (vec!["Suspended".to_owned()], 0));

    let main = json!([{"name": "spark-kubernetes-driver"}]);
    let template = json!({"spec": {"schedulingGates": [{"name": "kueue.x-k8s.io/topology"}], "containers": main}});
    world.edit(json!({"suspend": false, "driver": {"nodeSelector": {"flavor": "spot"}, "template": template}}));
    world.settle();
    assert_eq!(world.states, [Suspended, Resuming, Submitted]);
    let pod = &world.pod_json(DRIVER)["spec"];
    assert_eq!(
        (&pod["nodeSelector"]["flavor"], &pod["schedulingGates"]),
        (&json!("spot"), &template["spec"]["schedulingGates"])
    );
    assert_eq!(pod["containers"].as_array().unwrap().len(), 1);
}

#[test]
fn an_application_is_suspended_only_once_its_pods_have_gone() {
    let mut world = World::running(json!({}));
    world.slow_deletes = true;
    world.edit(json!({"suspend": true}));
    world.settle();
    assert_eq!(world.state(), Suspending);
    world.reap();
    world.settle();
    assert_eq!((world.state(), world.status().execution_attempts, world.message().as_str()), (Suspended, 1, ""));
}

#[test]
fn an_edit_runs_an_ended_application_again_under_a_new_id() {
    let mut world = completed(json!({}));
    let first = world.status();
    world.edit(json!({"arguments": ["again"]}));
    world.settle();
    let second = world.status();
    assert!(world.states.ends_with(&[Completed, Invalidating, PendingRerun, Submitted]));
    assert_eq!((second.submission_attempts, second.observed_generation, second.termination_time), (1, Some(2), None));
    assert_ne!(first.submission_id, second.submission_id);
}

#[test]
fn some_edits_cause_no_rerun() {
    for mut world in [World::running(json!({})), completed(json!({}))] {
        let state = world.state();
        world.edit(json!({"timeToLiveSeconds": 99, "suspend": state == Completed, "deps": {}, "image": null}));
        world.settle();
        // A default that a newer definition brings changes the spec, but not its generation.
        world.object["spec"]["mode"] = json!("cluster");
        world.settle();
        assert_eq!((world.state(), world.created.len(), world.status().observed_generation), (state, 3, Some(2)));
    }
}

#[test]
fn only_an_ended_application_is_deleted_after_its_time_to_live() {
    let mut world = World::running(json!({"timeToLiveSeconds": 30}));
    world.wait(100);
    world.exit(DRIVER, 1, "Error", "");
    world.settle();
    assert_eq!(world.wake_after.unwrap().as_secs(), 30);
    world.wait(29);
    assert!(!world.deleted);
    world.wait(1);
    assert!(world.deleted && completed(json!({"timeToLiveSeconds": -1})).deleted);
    assert!(!completed(json!({"timeToLiveSeconds": i64::MAX})).deleted);
}

#[test]
fn the_older_retry_fields_stand_in_for_the_policys() {
    let mut world =
        World::running(json!({"restartPolicy": {"type": "OnFailure"}, "failureRetries": 1, "retryInterval": 7}));
    world.exit(DRIVER, 1, "Error", "");
    world.settle();
    assert_eq!((world.state(), world.wake_after.unwrap().as_secs()), (Failing, 7));
}
