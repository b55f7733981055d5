use std::time::Duration;

use ferro_metrics::bridge::{Record, Refusal, Store};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::assert_has_lines;

const NOW: u64 = 1_800_000_000;

fn store(max_size: u64) -> Store {
    Store::new(Duration::from_mins(5), max_size)
}

fn counter(application: &str, count: u64) -> Value {
    let labels = json!({"application_id": application, "executor_id": "1"});
    json!({"name": "ferro_tasks", "help": "Tasks.", "labels": labels, "value": {"counter": count}})
}

fn take(store: &mut Store, series: &Value, timestamp: u64, now: u64) -> Result<(), Refusal> {
    let (payload, series) = (json!({"name": "n", "timestamp": timestamp, "value": 0}).to_string(), series.to_string());
    store.take(Record { payload: payload.as_bytes(), typed: true, series: Some(series.as_bytes()) }, now)
}

fn samples(store: &mut Store, now: u64) -> Vec<String> {
    let text = store.exposition(now).unwrap().replace(",executor_id=\"1\"", "").replace("application_id=", "");
    text.lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect()
}

#[test]
fn the_newest_value_is_served_as_a_counter_until_it_expires() {
    let mut store = store(1 << 20);
    for (application, count, timestamp) in
        [("a", 1, NOW - 9), ("a", 3, NOW - 1), ("a", 2, NOW - 5), ("b", 4, u64::MAX), ("old", 5, NOW - 300)]
    {
        take(&mut store, &counter(application, count), timestamp, NOW).unwrap();
    }
    assert_has_lines(&store.exposition(NOW).unwrap(), &["# TYPE ferro_tasks_total counter"]);
    assert_eq!(samples(&mut store, NOW), ["ferro_tasks_total{\"a\"} 3.0", "ferro_tasks_total{\"b\"} 4.0"]);
    assert_eq!(samples(&mut store, NOW + 299), ["ferro_tasks_total{\"b\"} 4.0"]);
    assert_eq!((store.exposition(NOW + 300).unwrap(), store.size()), (String::new(), 0));
}

#[test]
fn an_application_that_is_renamed_keeps_one_series() {
    let mut store = store(1 << 20);
    for name in ["app.py", "etl"] {
        let mut series = counter("a", 1);
        series["labels"]["application_name"] = name.into();
        take(&mut store, &series, NOW, NOW).unwrap();
    }
    assert_eq!(samples(&mut store, NOW), ["ferro_tasks_total{\"a\",application_name=\"etl\"} 1.0"]);
}

#[test]
fn a_record_without_headers_is_a_gauge_from_spark_and_a_derived_number_is_passed_over() {
    let mut store = store(1 << 20);
    for (name, typed) in [("app-7.1.DAGScheduler.job.allJobs", false), ("app-7.1.demo.waitTime.p99", true)] {
        let payload = json!({"name": name, "timestamp": NOW, "value": 2}).to_string();
        store.take(Record { payload: payload.as_bytes(), typed, series: None }, NOW).unwrap();
    }
    assert_eq!(samples(&mut store, NOW), ["spark_dag_scheduler_job_all_jobs_value{\"app-7\"} 2.0"]);
}

#[test]
fn a_series_that_would_spoil_the_page_is_refused() {
    let mut store = store(1 << 20);
    take(&mut store, &counter("a", 1), NOW, NOW).unwrap();
    let histogram = |buckets: Value, above: u64| json!({"histogram": {"sum": 0, "buckets": buckets, "above": above}});
    let with_label = |label: &str| json!({"application_id": "b", "executor_id": "1", label: "x"});
    for (field, value, expected) in [
        ("name", json!("up"), Refusal::Malformed),
        ("name", json!("ferro_x 1\nup"), Refusal::Malformed),
        ("name", json!("ferro_tasks_total"), Refusal::Malformed),
        ("name", json!("ferro_bridge_connected"), Refusal::Malformed),
        ("help", json!("x".repeat(9000)), Refusal::Malformed),
        ("help", json!(" "), Refusal::Malformed),
        ("labels", json!({"application_id": "", "executor_id": "1"}), Refusal::Malformed),
        ("labels", with_label("__name__"), Refusal::Malformed),
        ("labels", with_label("le"), Refusal::Malformed),
        ("labels", with_label("a=\"1\",b"), Refusal::Malformed),
        ("value", json!({"counter": -1}), Refusal::Malformed),
        ("value", json!({"untyped": 1}), Refusal::Malformed),
        ("value", histogram(json!([[1, 1], [1, 1]]), 0), Refusal::Malformed),
        ("value", histogram(json!([[1, 1]]), u64::MAX), Refusal::Malformed),
        ("value", json!({"gauge": 1}), Refusal::Conflict),
    ] {
        let mut series = counter("b", 1);
        series[field] = value;
        assert_eq!(take(&mut store, &series, NOW, NOW), Err(expected), "{series}");
    }
    assert_eq!(samples(&mut store, NOW), ["ferro_tasks_total{\"a\"} 1.0"]);
}

#[test]
fn a_full_store_updates_what_it_has_and_takes_more_once_that_expires() {
    let mut store = store(20_000);
    let held = (0..1000).filter(|n| take(&mut store, &counter(&n.to_string(), 1), NOW, NOW).is_ok()).count();
    assert!((10..30).contains(&held) && store.size() <= 20_000, "{held}");
    assert_eq!(take(&mut store, &counter("new", 1), NOW, NOW), Err(Refusal::Full));
    take(&mut store, &counter("0", 2), NOW + 1, NOW + 1).unwrap();
    take(&mut store, &counter("new", 1), NOW + 300, NOW + 300).unwrap();
    assert_eq!(samples(&mut store, NOW + 300), ["ferro_tasks_total{\"0\"} 2.0", "ferro_tasks_total{\"new\"} 1.0"]);
}

#[test]
fn damaged_records_keep_the_page_well_formed_and_within_the_budget() {
    let sample = regex::Regex::new(r#"^ferro_\w*\{(\w+="([^"\\]|\\["\\n])*",?)+\} [-\d.e+]+$"#).unwrap();
    let mut histogram = counter("a\"\n\\", 1);
    (histogram["name"], histogram["value"]) =
        (json!("ferro_wait"), json!({"histogram": {"sum": 1, "buckets": [[1, 2], [30, 4]], "above": 5}}));
    let (mut random, mut store, mut served) = (StdRng::seed_from_u64(1), store(100_000), 0);
    for now in NOW..NOW + 200 {
        for series in [counter("a", 12), histogram.clone()].iter().cycle().take(50) {
            let (payload, mut series) =
                (json!({"name": "n", "timestamp": now, "value": 0}).to_string(), series.to_string().into_bytes());
            let at = random.random_range(0..series.len());
            series[at] = random.random();
            store.take(Record { payload: payload.as_bytes(), typed: true, series: Some(&series) }, now).ok();
        }
        if now % 20 == 0 {
            let text = store.exposition(now).unwrap();
            assert!(text.len() as u64 <= store.size() && store.size() <= 100_000);
            for line in text.split_terminator('\n').filter(|line| !line.starts_with("# ")) {
                assert!(sample.is_match(line), "{line:?}");
                served += 1;
            }
        }
    }
    assert!(served > 100, "{served}");
}
