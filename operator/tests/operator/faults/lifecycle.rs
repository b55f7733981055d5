//! Reruns that never come, or come twice.

use ferro_crds::State;
use ferro_operator::Kind;
use serde_json::json;

use crate::world::{DRIVER, World, manifest};

#[test]
fn a_rerun_starts_as_soon_as_a_finalizer_lets_the_old_objects_go() {
    for held in [DRIVER, "pi-ui-svc"] {
        let mut world = World::running(json!({"restartPolicy": {"type": "Always"}}));
        world.held.insert(held.to_owned());
        world.exit(DRIVER, 0, "Completed", "");
        world.settle();
        world.wait(3600);
        assert_eq!(world.state(), State::PendingRerun);
        assert!(world.message().ends_with(&format!("{held} to be deleted.")), "{}", world.message());

        world.pods.clear();
        world.objects.remove(&(Kind::Service, held.to_owned()));
        world.settle();
        assert_eq!((world.state(), world.status().execution_attempts), (State::Submitted, 2));
    }
}

#[test]
fn a_driver_that_is_stuck_terminating_on_a_lost_node_does_not_block_the_rerun() {
    let mut world = World::running(json!({"restartPolicy": {"type": "Always"}}));
    world.slow_deletes = true;
    world.start_deleting(DRIVER);
    world.settle();
    while let Some(wait) = world.wake_after.filter(|_| world.state() != State::Submitted) {
        world.wait(wait.as_secs());
    }
    assert_eq!((world.state(), world.status().execution_attempts, world.pods.len()), (State::Submitted, 2, 1));
}

/// A run that fails and one that completes, with the operator restarted after write number `stop_at`.
fn interrupted(stop_at: usize) -> (World, bool) {
    let policy = json!({"type": "OnFailure", "onFailureRetries": 5});
    let mut world = World::new(manifest(json!({"spec": {"restartPolicy": policy, "driverPodDisruptionBudget": true}})));
    let mut allowed = Some(stop_at);
    let mut settle = |world: &mut World| loop {
        let planned = world.step(world.snapshot(), allowed.unwrap_or(usize::MAX));
        if allowed.is_some_and(|allowed| allowed <= planned) {
            world.restart_operator();
        }
        allowed = allowed.and_then(|allowed| allowed.checked_sub(planned)).filter(|&left| left > 0);
        if planned == 0 {
            break;
        }
    };
    for exit_code in [1, 0] {
        for _ in 0..3 {
            settle(&mut world);
            world.pods.clone().keys().for_each(|name| world.run(name));
        }
        assert_eq!((world.executors().len(), world.objects.len()), (2, 4), "stopped after write {stop_at}");
        world.exit(DRIVER, exit_code, "Error", "");
        settle(&mut world);
        world.now += std::time::Duration::from_secs(5);
    }
    (world, allowed.is_none())
}

#[test]
fn stopping_the_operator_after_any_write_still_gives_one_driver_per_attempt_and_no_orphan() {
    let runs = (1..).map(interrupted).take_while(|(_, was_stopped)| *was_stopped).inspect(|(world, _)| {
        let status = world.status();
        assert_eq!((world.state(), status.submission_attempts, status.execution_attempts), (State::Completed, 2, 2));
        assert_eq!(world.created.iter().filter(|name| *name == DRIVER).count(), 2);
        assert_eq!((world.pods.len(), world.objects.len()), (1, 0));
    });
    assert!(runs.count() > 30);
}

#[test]
fn a_finished_application_does_not_run_again_when_its_pods_go() {
    let mut world = World::running(json!({}));
    world.exit(DRIVER, 0, "Completed", "");
    world.settle();
    world.pods.clear();
    world.restart_operator();
    assert!(world.plan(world.snapshot()).writes.is_empty());
    assert_eq!(world.state(), State::Completed);
}

#[test]
fn pods_that_the_cache_has_not_seen_for_a_minute_are_not_taken_for_lost() {
    let mut world = World::running(json!({}));
    world.wait(60);
    let mut lagging = world.snapshot();
    lagging.pods.clear();
    assert!(world.plan(lagging).writes.is_empty());
}

#[test]
fn two_retries_make_three_attempts_with_nothing_but_timers() {
    for refuse in [false, true] {
        let count = if refuse { "onSubmissionFailureRetries" } else { "onFailureRetries" };
        let mut world = World::new(manifest(json!({"spec": {"restartPolicy": {"type": "OnFailure", count: 2}}})));
        world.refuse_pods = refuse.then_some((422, "Invalid value"));
        world.settle();
        let mut waits = Vec::new();
        while world.state() != State::Failed {
            if world.state() == State::Submitted {
                world.exit(DRIVER, 1, "Error", "Invalid value");
                world.settle();
                continue;
            }
            assert_eq!(world.state(), if refuse { State::SubmissionFailed } else { State::Failing });
            waits.push(world.wake_after.unwrap().as_secs());
            world.wait(waits[waits.len() - 1]);
        }
        let status = world.status();
        assert_eq!((waits, status.submission_attempts), (vec![5, 10], 3));
        assert_eq!(status.execution_attempts, if refuse { 0 } else { 3 });
        assert!(world.message().ends_with("Invalid value"));
    }
}

#[test]
fn the_restart_delay_is_bounded_and_a_healthy_run_resets_it() {
    let mut world = World::submitted(json!({"restartPolicy": {"type": "Always"}}));
    let mut fail_after = |seconds| {
        if seconds > 0 {
            world.run_all_pods();
            world.wait(seconds);
        }
        world.exit(DRIVER, 1, "Error", "");
        world.settle();
        let wait = world.wake_after.unwrap().as_secs();
        world.wait(wait);
        wait
    };
    assert_eq!((0..1000).map(|_| fail_after(0)).max(), Some(300));
    assert_eq!([fail_after(60), fail_after(3600), fail_after(0)], [300, 5, 10]);
    assert_eq!((world.status().execution_attempts, world.objects.len()), (1004, 1));
}

#[test]
fn edits_in_any_state_end_with_one_driver_that_runs_the_last_spec() {
    let script: [fn(&mut World); 6] = [
        |_| {},
        |world| world.pods.clone().keys().for_each(|name| world.run(name)),
        |world| world.edit(json!({"suspend": true})),
        |world| world.edit(json!({"suspend": false})),
        |world| world.exit(DRIVER, 1, "Error", ""),
        |world| world.edit(json!({"image": "other"})),
    ];
    let mut visited = Vec::new();
    for (steps, operator_is_up) in (0..24).flat_map(|steps| [(steps, false), (steps, true)]) {
        let mut world = World::new(manifest(json!({})));
        for step in 0..steps {
            if step % 4 == 0 {
                script[step / 4](&mut world);
            }
            world.step(world.snapshot(), usize::MAX);
        }
        visited.push(world.state());
        for word in ["one", "two", "last"] {
            world.edit(json!({"arguments": [word], "suspend": false}));
            world.step(world.snapshot(), if operator_is_up { usize::MAX } else { 0 });
        }
        world.settle();
        world.run_all_pods();
        assert_eq!((world.state(), world.pods.len(), world.status().execution_attempts), (State::Running, 3, 1));
        assert!(world.pod_json(DRIVER).to_string().contains("\"last\"]"));
    }
    use State::*;
    for state in [New, Submitted, Running, Suspending, Suspended, Resuming, Failing, Failed, Invalidating, PendingRerun]
    {
        assert!(visited.contains(&state), "{state:?}");
    }
}

#[test]
fn an_application_that_is_deleted_during_its_submission_leaves_nothing_for_want_of_an_owner() {
    for writes in 0..4 {
        let mut world = World::new(manifest(json!({})));
        let view = world.snapshot();
        world.step(view, writes);
        let (view, before) = (world.snapshot(), (world.pods.len(), world.objects.len()));
        world.deleted = true;
        world.step(view, usize::MAX);
        assert_eq!((world.pods.len(), world.objects.len()), before);
    }
    let world = World::running(json!({"driverPodDisruptionBudget": true}));
    let objects = world.objects.values().map(|object| &object.metadata);
    for metadata in world.pods.values().map(|pod| &pod.metadata).chain(objects) {
        assert_eq!(Vec::from_iter(metadata.owner_references.iter().flatten().map(|owner| &*owner.uid)), ["uid-1"]);
    }
}

#[test]
fn no_executor_outlives_ten_suspensions_and_the_loss_of_the_driver() {
    let mut world = World::running(json!({"restartPolicy": {"type": "OnFailure", "onFailureRetries": 1}}));
    for _ in 0..10 {
        world.edit(json!({"suspend": true}));
        world.settle();
        assert_eq!((world.state(), world.pods.len(), world.objects.len()), (State::Suspended, 0, 0));
        world.edit(json!({"suspend": false}));
        world.settle();
        world.run_all_pods();
    }
    world.pods.remove(DRIVER);
    world.settle();
    assert!(world.pods.is_empty());
    world.wait(5);
    assert_eq!((world.state(), world.status().execution_attempts), (State::Submitted, 12), "the retry was not used up");
}
