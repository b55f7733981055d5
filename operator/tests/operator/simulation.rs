//! Random histories, with stale caches, interrupted plans and a driver that asks for anything.

use std::collections::BTreeSet;
use std::time::Duration;

use ferro_crds::{SparkApplicationStatus, State};
use ferro_protocol::Demand;
use kube::ResourceExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use serde_json::json;

use crate::world::{DRIVER, Snapshot, World, manifest};

const INSTANCES: usize = 3;

#[test]
fn every_history_keeps_the_invariants_and_comes_to_rest() {
    let seeds = std::env::var("FERRO_SEEDS").map_or(120, |seeds| seeds.parse().unwrap());
    let ends = Vec::from_iter((0..seeds).map(|seed| {
        println!("seed {seed}");
        simulate(StdRng::seed_from_u64(seed))
    }));
    for state in [State::Running, State::Completed, State::Failed, State::Suspended] {
        assert!(ends.contains(&state), "no history ended as {state:?}");
    }
}

fn simulate(mut random: StdRng) -> State {
    let policy = json!({"type": (["Never", "OnFailure", "Always"].choose(&mut random)), "onFailureRetries": 1});
    let spec = json!({"executor": {"instances": INSTANCES}, "restartPolicy": policy, "arguments": ["first"]});
    let mut world = World::new(manifest(json!({ "spec": spec })));
    world.slow_deletes = random.random_bool(0.5);
    let (mut history, mut pods) = (Vec::new(), BTreeSet::new());
    for _ in 0..150 {
        history.push(world.snapshot());
        let (before, created) = (world.status(), world.created.len());
        if random.random_bool(0.45) {
            disturb(&mut world, &mut random);
        } else {
            let lag = if random.random_bool(0.7) { 1 } else { 20 };
            let mut any = || history[history.len().saturating_sub(lag)..].choose(&mut random).unwrap().clone();
            let view = Snapshot { application: any().application, pods: any().pods, attachments: any().attachments };
            world.step(view, random.random_range(1..10));
        }
        for name in &world.created[created..] {
            assert!(pods.insert((world.status().submission_id, name.clone())), "{name} was created twice");
        }
        check_invariants(&world, &before);
    }

    (world.refuse_pods, world.demand) = (None, None);
    for _ in 0..4 {
        world.reap();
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
    let victim = pod.clone().filter(|name| name != DRIVER || (on_record && random.random_bool(0.3)));

    match (random.random_range(0..14), pod, victim) {
        (0..4, Some(pod), _) => world.run(&pod),
        (4, _, Some(victim)) => world.exit(&victim, 0, "Completed", ""),
        (5, _, Some(victim)) => world.exit(&victim, 1, "Error", "crashed"),
        (6, _, Some(victim)) if random.random_bool(0.5) => world.start_deleting(&victim),
        (6, _, Some(victim)) => drop(world.pods.remove(&victim)),
        (7, ..) => world.restart_operator(),
        (8, ..) => world.refuse_pods = random.random_bool(0.3).then_some((403, "exceeded quota")),
        (9, ..) => {
            let (executors, remove) = (*[0, 2, 3, u32::MAX].choose(random).unwrap(), vec![random.random_range(0..12)]);
            world.demand = Some(Demand { executors, remove, ..Demand::default() });
        }
        (10, ..) if random.random_bool(0.3) => world.edit(json!({"suspend": random.random_bool(0.4)})),
        (10, ..) if random.random_bool(0.2) => world.edit(json!({"arguments": [random.random::<u32>().to_string()]})),
        (11, ..) => world.reap(),
        _ => world.now += Duration::from_millis(random.random_range(0..5000)),
    }
}

fn check_invariants(world: &World, before: &SparkApplicationStatus) {
    let status = world.status();
    let live = status.executor_state.values().filter(|state| state.is_live()).count();
    assert!(live <= INSTANCES + status.executor_history.leaving.len());
    assert!(status.execution_attempts <= status.submission_attempts);
    assert!(status.submission_serial >= before.submission_serial);
    if before.application_state.state.is_terminal() && status.spec_digest == before.spec_digest {
        assert_eq!(status.application_state, before.application_state, "an outcome is final");
    }
    for (pod, state) in before.executor_state.iter().filter(|(_, state)| !state.is_live()) {
        assert!(status.executor_state.get(pod).is_none_or(|now| now == state), "an executor's end is final");
    }
}

fn check_rest(world: &World) {
    let running = world.pods.keys().filter(|name| world.pod_json(name)["status"]["phase"] == "Running").count();
    let submission = world.status().submission_id;
    assert!(
        world.pods.values().all(|pod| pod.labels().get("sparkoperator.k8s.io/submission-id") == submission.as_ref())
    );
    match world.state() {
        State::Running => {
            assert_eq!((running, world.pods.len(), &*world.message()), (1 + INSTANCES, running, ""));
            assert_eq!(world.objects.len(), 3, "a Secret and two services");
            let arguments = world.pod_json(DRIVER)["spec"]["containers"][0]["args"].take();
            assert_eq!(arguments.as_array().unwrap().last(), Some(&world.object["spec"]["arguments"][0]));
        }
        State::Completed | State::Failed => {
            assert_eq!((running, world.executors().len(), world.objects.len()), (0, 0, 0));
            assert_eq!(world.message().is_empty(), world.state() == State::Completed);
        }
        State::Suspended => {
            assert_eq!((world.pods.len(), world.objects.len(), &world.object["spec"]["suspend"]), (0, 0, &json!(true)));
        }
        other => panic!("the application is stuck in {other:?}"),
    }
}
