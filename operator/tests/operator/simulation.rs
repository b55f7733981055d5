//! Random histories, with stale caches, interrupted plans and a driver that asks for anything.

use std::time::Duration;

use ferro_crds::{SparkApplicationStatus, State};
use ferro_protocol::Demand;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use serde_json::json;

use crate::world::{DRIVER, Snapshot, World, manifest};

const INSTANCES: usize = 3;

#[test]
fn every_history_keeps_the_invariants_and_comes_to_rest() {
    let ends = Vec::from_iter((0..150).map(|seed| {
        println!("seed {seed}");
        simulate(StdRng::seed_from_u64(seed))
    }));
    for state in [State::Running, State::Completed, State::Failed] {
        assert!(ends.contains(&state), "no history ended as {state:?}");
    }
}

fn simulate(mut random: StdRng) -> State {
    let mut world = World::new(manifest(json!({"spec": {"executor": {"instances": INSTANCES}}})));
    let mut history = Vec::new();
    for _ in 0..150 {
        history.push(world.snapshot());
        let before = world.status();
        if random.random_bool(0.5) {
            disturb(&mut world, &mut random);
        } else {
            let lag = if random.random_bool(0.7) { 1 } else { 20 };
            let recent = &history[history.len().saturating_sub(lag)..];
            let view = Snapshot {
                application: recent.choose(&mut random).unwrap().application.clone(),
                pods: recent.choose(&mut random).unwrap().pods.clone(),
            };
            world.step(view, random.random_range(1..8));
        }
        check_invariants(&world, &before);
    }

    world.refuse_pods = None;
    world.demand = None;
    world.pods.retain(|_, pod| pod.metadata.deletion_timestamp.is_none());
    for _ in 0..3 {
        world.wait(60);
        world.run_all_pods();
    }
    check_rest(&world);
    world.state()
}

fn disturb(world: &mut World, random: &mut StdRng) {
    let phase = |world: &World, name: &str| world.pod_json(name)["status"]["phase"].as_str().map(str::to_owned);
    let live = world.pods.keys().filter(|name| phase(world, name).is_none_or(|phase| phase == "Running"));
    let pod = live.choose(random).cloned();
    // A driver that vanishes before it is on record cannot be told from one that was never created.
    let on_record = world.status().driver_info.pod_name.is_some();
    let victim = pod.clone().filter(|name| name != DRIVER || (on_record && random.random_bool(0.15)));

    match (random.random_range(0..12), pod, victim) {
        (0..4, Some(pod), _) => world.run(&pod),
        (4, _, Some(victim)) => world.exit(&victim, 0, "Completed", ""),
        (5, _, Some(victim)) => world.exit(&victim, 1, "Error", "crashed"),
        (6, _, Some(victim)) if random.random_bool(0.5) => world.start_deleting(&victim),
        (6, _, Some(victim)) => drop(world.pods.remove(&victim)),
        (7, ..) => world.restart_operator(),
        (8, ..) => world.refuse_pods = random.random_bool(0.3).then_some((403, "exceeded quota")),
        (9, ..) => {
            let executors = *[0, 2, 3, u32::MAX].choose(random).unwrap();
            world.demand = Some(Demand { executors, remove: vec![random.random_range(0..12)], ..Demand::default() });
        }
        _ => world.now += Duration::from_millis(random.random_range(0..5000)),
    }
}

fn check_invariants(world: &World, before: &SparkApplicationStatus) {
    let status = world.status();
    world.assert_no_pod_was_created_twice();
    assert!(
        status.executor_state.values().filter(|state| state.is_live()).count()
            <= INSTANCES + status.executor_history.leaving.len()
    );
    assert!(world.executor_ids().iter().all(|&id| id <= status.executor_history.last_id));
    assert!(status.submission_attempts <= 1 && status.execution_attempts <= 1);
    assert!(progress(before.application_state.state) <= progress(world.state()));
    if progress(before.application_state.state) >= progress(State::Failing) {
        assert_eq!(status.application_state.error_message, before.application_state.error_message);
    }
    for (pod, state) in before.executor_state.iter().filter(|(_, state)| !state.is_live()) {
        assert_eq!(status.executor_state.get(pod), Some(state), "an executor's end is final");
    }
}

fn progress(state: State) -> u8 {
    match state {
        State::New => 0,
        State::Submitted => 1,
        State::Running => 2,
        State::Succeeding | State::Failing => 3,
        State::Completed | State::Failed => 4,
        other => panic!("the operator wrote {other:?}"),
    }
}

fn check_rest(world: &World) {
    let running = world.pods.keys().filter(|name| world.pod_json(name)["status"]["phase"] == "Running").count();
    match world.state() {
        State::Running => assert_eq!((running, world.pods.len(), &*world.message()), (1 + INSTANCES, running, "")),
        State::Completed | State::Failed => {
            assert_eq!((running, world.executors().len(), world.services.len()), (0, 0, 0));
            assert_eq!(world.message().is_empty(), world.state() == State::Completed);
        }
        other => panic!("the application is stuck in {other:?}"),
    }
}
