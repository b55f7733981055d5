//! Statuses, names and counts that go wrong with size.

use std::collections::BTreeSet;

use ferro_crds::{ExecutorState, State};
use ferro_metrics::{Reading, Registry};
use ferro_operator::runtime::metrics::Metrics;
use ferro_operator::{Flavor, Kind};
use kube::runtime::reflector::store::Writer;
use kube::runtime::watcher::Event;
use serde_json::json;

use crate::world::{DRIVER, World, manifest};

fn metered(registry: &Registry) -> World {
    let mut world = World::new(manifest(json!({})));
    world.metrics = Some(Metrics::new(registry));
    world.settle();
    world
}

fn value(registry: &Registry, name: &str) -> f64 {
    let name = format!("operator.{}.", name.trim_start_matches("spark_"));
    let samples = registry.samples().into_iter().filter(|sample| sample.name.starts_with(&name));
    let values = samples.map(|sample| match sample.reading {
        Reading::Counter(count) => count as f64,
        Reading::Gauge(value) => value,
        _ => unreachable!("{name} is not a number"),
    });
    values.reduce(|sum, value| sum + value).unwrap()
}

#[test]
fn the_status_stays_small_and_lists_the_live_executors_after_fifty_thousand() {
    let mut world = World::running(json!({}));
    world.object["status"]["executorHistory"]["lastId"] = json!(49_700);
    let mut sizes = Vec::new();
    for _ in 0..150 {
        world.pods.retain(|name, _| name == DRIVER);
        world.settle();
        sizes.push(world.object["status"].to_string().len());
    }
    assert_eq!(world.executor_ids(), [49_999, 50_000]);
    assert!(world.executors().values().all(|name| world.status().executor_state[name] == ExecutorState::Pending));
    assert!(sizes[60] == sizes[149] && sizes[149] < 16 << 10, "{sizes:?}");
}

#[test]
fn executors_that_go_before_with_or_after_a_clean_exit_are_not_failed() {
    for steps_before_they_go in [None, Some(0), Some(1), Some(2)] {
        let registry = Registry::default();
        let mut world = metered(&registry);
        world.run_all_pods();
        if steps_before_they_go.is_none() {
            world.pods.retain(|name, _| name == DRIVER);
            world.settle();
        }
        world.exit(DRIVER, 0, "Completed", "");
        for _ in 0..steps_before_they_go.unwrap_or(0) {
            world.step(world.snapshot(), usize::MAX);
        }
        world.pods.retain(|name, _| name == DRIVER);
        world.settle();
        assert!(world.status().executor_state.values().all(|state| *state != ExecutorState::Failed));
        let counts =
            ["spark_executor_failure_count", "spark_executor_success_count", "spark_application_success_count"];
        assert_eq!(counts.map(|name| value(&registry, name)), [0.0, 2.0, 1.0]);
    }
}

#[test]
fn any_name_gives_valid_and_distinct_objects_or_a_clear_refusal() {
    let long = |length: usize, last: &str| "n".repeat(length - 1) + last;
    let mut services = BTreeSet::new();
    let names = ["a", "1st", "with.dots", "with-dots", &long(56, "a"), &long(63, "a"), &long(63, "b")];
    for name in names.into_iter().chain([&*long(64, "a"), &long(253, "a")]) {
        let mut world = World::new(manifest(json!({"metadata": {"name": name, "uid": name}})));
        world.settle();
        world.run_all_pods();
        if name.len() > 63 {
            assert_eq!(
                (world.state(), &*world.message()),
                (State::Failed, "metadata.name is longer than 63 characters.")
            );
            continue;
        }
        assert!(world.pods.contains_key(&format!("{name}-driver")) && world.executor_ids() == [1, 2]);
        for service in world.names(Kind::Service) {
            assert!(
                service.len() <= 63 && !service.contains('.') && service.starts_with(char::is_alphabetic),
                "{service}"
            );
            services.insert(service.to_owned());
        }
    }
    assert_eq!(services.len(), 2 * names.len());
    assert!(services.contains(&format!("{}-ui-svc", long(56, "a"))));
}

#[test]
fn a_submission_costs_four_writes_and_an_idle_application_none() {
    let mut world = World::new(manifest(json!({})));
    let writes = [0; 3].map(|_| world.step(world.snapshot(), usize::MAX));
    assert_eq!(writes, [3, 1, 0], "a status, a Secret and a pod, and then a status");
    world.run_all_pods();
    world.now += std::time::Duration::from_secs(86_400);
    assert_eq!(world.step(world.snapshot(), usize::MAX), 0);
}

#[test]
fn counters_start_at_zero_and_gauges_are_what_the_cache_holds() {
    let gauges =
        |registry| ["spark_application_running_count", "spark_executor_running_count"].map(|it| value(registry, it));
    let (first, restarted) = (Registry::default(), Registry::default());
    let mut world = metered(&first);
    world.run_all_pods();
    assert_eq!(["spark_application_count", "spark_application_submit_count"].map(|it| value(&first, it)), [1.0; 2]);

    let (mut cache, application) = (Writer::new(Flavor::Batch), (*world.snapshot().application).clone());
    cache.apply_watcher_event(&Event::Apply(application.clone()));
    Metrics::new(&restarted).watch(vec![cache.as_reader()]);
    assert_eq!((gauges(&restarted), value(&restarted, "spark_application_failure_count")), ([1.0, 2.0], 0.0));
    cache.apply_watcher_event(&Event::Delete(application));
    assert_eq!(gauges(&restarted), [0.0; 2]);
}
