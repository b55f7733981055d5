//! Failures that never reach the status. `fields`, `executors` and `lifecycle` have more of them.

use ferro_crds::State;
use ferro_operator::Kind;
use serde_json::{Value, json};

use crate::world::{DRIVER, World, manifest};

fn fail_to_pull(world: &mut World, pod: &str) {
    world.schedule(pod, "node-1");
    world.set_container(pod, "Pending", json!({"waiting": {"reason": "ErrImagePull", "message": "no such tag"}}));
    world.settle();
}

fn unscheduled(reason: &str) -> Value {
    json!({"status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": reason, "message": "why"}]}})
}

#[test]
fn a_driver_image_that_cannot_be_pulled_is_reported_and_then_fails_the_application() {
    let mut world = World::submitted(json!({}));
    fail_to_pull(&mut world, DRIVER);
    let cause = "The driver cannot start: ErrImagePull: no such tag";
    assert_eq!((world.state(), &*world.message()), (State::Submitted, cause));
    assert!(world.events.iter().any(|event| event.warning && event.note == cause));

    world.wait(world.wake_after.unwrap().as_secs());
    let message =
        format!("The driver did not start within 1800 s (spark.ferro.kubernetes.driver.startTimeout). {cause}");
    assert_eq!((world.state(), world.message(), world.executors().len()), (State::Failed, message, 0));
}

#[test]
fn an_executor_image_that_cannot_be_pulled_fails_the_application_only_if_no_executor_runs() {
    for (one_runs, end) in [(true, State::Running), (false, State::Failed)] {
        let mut world = World::submitted(json!({}));
        world.run(DRIVER);
        world.settle();
        let (first, second) = (world.executor(1), world.executor(2));
        if one_runs {
            world.run(&second);
        }
        fail_to_pull(&mut world, &first);
        world.wait(599);
        assert_eq!(world.state(), State::Running);
        world.wait(1);
        assert_eq!(world.state(), end);
        assert!(world.message().ends_with("An executor cannot start: ErrImagePull: no such tag"));
    }
}

#[test]
fn an_unschedulable_driver_times_out_but_not_while_a_queue_gates_it_or_with_no_limit() {
    let mut world = World::submitted(json!({}));
    world.change(DRIVER, unscheduled("SchedulingGated"));
    world.wait(86_400);
    world.change(DRIVER, unscheduled("Unschedulable"));
    world.settle();
    assert_eq!((world.state(), &*world.message()), (State::Submitted, "The driver cannot start: Unschedulable: why"));
    world.wait(1800);
    assert_eq!((world.state(), world.pods.len()), (State::Failed, 0));

    let mut patient = World::submitted(json!({"sparkConf": {"spark.ferro.kubernetes.driver.startTimeout": "0"}}));
    patient.wait(86_400);
    assert_eq!(patient.state(), State::Submitted);
}

#[test]
fn a_volume_that_cannot_be_mounted_and_a_node_that_is_down_are_reported() {
    let mut world = World::submitted(json!({}));
    world.pod_warning = Some("FailedMount: no such Secret".to_owned());
    world.schedule(DRIVER, "node-1");
    let main = json!({"name": "spark-kubernetes-driver", "state": {"waiting": {"reason": "ContainerCreating"}}});
    world.change(DRIVER, json!({"status": {"containerStatuses": [main]}}));
    world.settle();
    assert_eq!(world.message(), "");
    world.wait(world.wake_after.unwrap().as_secs());
    assert_eq!(world.message(), "The driver cannot start: FailedMount: no such Secret");

    world.run(DRIVER);
    world.nodes.get_mut("node-1").unwrap().ready = false;
    world.settle();
    assert_eq!((world.state(), &*world.message()), (State::Running, "The driver's node node-1 is not ready."));
}

#[test]
fn time_for_which_the_operator_was_down_does_not_count_against_pods_that_it_had_not_made() {
    let mut world = World::new(manifest(json!({"spec": {"executor": {"instances": 1}}})));
    world.step(world.snapshot(), 1);
    world.wait(86_400);
    world.run_all_pods();
    world.exit(&world.executor(1), 1, "Error", "");
    world.settle();
    world.wait(86_400);
    assert_eq!((world.state(), world.executor_ids()), (State::Running, vec![2]));
}

#[test]
fn the_main_container_decides_and_an_endless_sidecar_is_stopped() {
    for (code, end) in [(0, State::Completed), (1, State::Failed)] {
        let mut world = World::running(json!({}));
        world.set_container(DRIVER, "Running", json!({"terminated": {"exitCode": code}}));
        world.settle();
        assert_eq!((world.state(), world.status().termination_time.unwrap().0), (end, world.now));
        assert_eq!(world.pod_json(DRIVER)["spec"]["activeDeadlineSeconds"], 1);
    }
}

#[test]
fn a_failed_init_container_is_named() {
    let mut world = World::submitted(json!({}));
    let init = json!([{"name": "fetch", "state": {"terminated": {"exitCode": 2}}}]);
    world.change(DRIVER, json!({"status": {"phase": "Failed", "initContainerStatuses": init}}));
    world.settle();
    assert_eq!(world.message(), "The driver was lost: its init container fetch failed: Error (exit code 2)");
}

#[test]
fn drivers_that_leave_no_room_for_executors_time_out_and_so_do_those_that_get_none() {
    for driver_fits in [true, false] {
        let mut world = World::new(manifest(json!({})));
        if driver_fits {
            world.settle();
            world.run(DRIVER);
        }
        world.refuse_pods = Some((403, "exceeded quota: pods"));
        world.settle();
        while let Some(wait) = world.wake_after {
            assert!(world.message().ends_with("exceeded quota: pods"));
            world.wait(wait.as_secs());
        }
        assert_eq!(world.state(), State::Failed);
        assert!(world.message().contains("startTimeout") && world.message().ends_with("exceeded quota: pods"));
    }
}

/// The simulated API server checks that no pod refers to a missing object.
#[test]
fn any_one_create_may_fail() {
    for successes in 0..7 {
        let mut world = World::new(manifest(json!({"spec": {"driverPodDisruptionBudget": true}})));
        world.outage_after = Some(successes);
        for _ in 0..3 {
            world.wait(1);
            world.run_all_pods();
        }
        assert_eq!(world.outage_after, None);
        assert_eq!((world.state(), world.pods.len(), world.objects.len()), (State::Running, 3, 4));
        assert_eq!((world.message().as_str(), world.status().executor_history.failures), ("", 0));
    }
}

#[test]
fn a_service_that_bears_the_uis_name_is_reported_and_left_alone_while_the_application_runs() {
    let mut world = World::submitted(json!({}));
    let mut foreign = World::running(json!({})).object(Kind::Service, "pi-ui-svc").clone();
    (foreign.metadata.owner_references, foreign.metadata.labels) = (None, None);
    world.objects.insert((Kind::Service, "pi-ui-svc".to_owned()), foreign.clone());
    world.run_all_pods();
    world.pods.remove(&world.executor(1));
    world.settle();
    assert_eq!((world.state(), world.executor_ids()), (State::Running, vec![2, 3]));
    assert!(world.message().contains("already exists"));

    world.exit(DRIVER, 0, "Completed", "");
    world.settle();
    assert_eq!(Vec::from_iter(world.objects.values()), [&foreign]);
}

#[test]
fn spark_defaults_shape_the_pods_and_spark_conf_overrides_them() {
    let mut world = World::submitted(json!({"sparkConfigMap": "conf", "sparkConf": {"spark.executor.cores": "3"}}));
    assert!(world.pods.is_empty() && world.message().contains("ConfigMap conf"));

    let text = "# sizes\r\nspark.executor.memory   2g  \r\nspark.executor.cores=2\r\nspark.hadoop.password secret\r\n";
    world.spark_defaults = Some(text.to_owned());
    world.wait(world.wake_after.unwrap().as_secs());
    // The run keeps the settings that it began with.
    world.spark_defaults = None;
    world.run_all_pods();
    let container = &world.pod_json(&world.executor(1))["spec"]["containers"][0];
    assert_eq!(container["resources"]["requests"], json!({"cpu": "3", "memory": "2867Mi"}));
    let driver = world.pod_json(DRIVER)["spec"].take();
    assert_eq!(
        crate::pods::variable(&driver, "SPARK_CONF_DIR"),
        &driver["containers"][0]["volumeMounts"][0]["mountPath"]
    );
    assert!(!world.object.to_string().contains("secret"));
}
