//! `ScheduledSparkApplication`, on a simulated clock.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use ferro_operator::{Write, schedule};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use crate::world::merge;

struct Clock {
    now: Timestamp,
    object: Value,
    runs: BTreeMap<String, Value>,
    /// The time of day at which each run was made.
    started: Vec<String>,
    /// The operator stops once after this many writes.
    stop_after: Option<usize>,
}

impl Clock {
    fn new(mut spec: Value) -> Self {
        spec["template"] = json!({"type": "Python", "mainApplicationFile": "/a.py", "driver": {}, "executor": {}});
        let metadata = json!({"name": "nightly", "namespace": "jobs", "uid": "uid-1", "labels": {"team": "a"}});
        let (now, object) = ("2030-03-30T00:00:30Z".parse().unwrap(), json!({"metadata": metadata, "spec": spec}));
        Self { now, object, runs: BTreeMap::new(), started: Vec::new(), stop_after: None }
    }

    /// Moves on only by the timers that the operator sets.
    fn pass(&mut self, minutes: u64) {
        let end = self.now + Duration::from_secs(minutes * 60);
        while let Some(next) = self.settle().map(|wait| self.now + wait).filter(|&next| next <= end) {
            self.now = next;
        }
        self.now = end;
    }

    fn settle(&mut self) -> Option<Duration> {
        for _ in 0..5 {
            let runs =
                Vec::from_iter(self.runs.values().map(|run| Arc::new(serde_json::from_value(run.clone()).unwrap())));
            let plan = schedule::reconcile(&serde_json::from_value(self.object.clone()).unwrap(), &runs, self.now);
            if plan.writes.is_empty() {
                return plan.wake_after;
            }
            let limit = self.stop_after.unwrap_or(usize::MAX);
            self.stop_after = self.stop_after.and_then(|left| left.checked_sub(plan.writes.len()));
            plan.writes.into_iter().take(limit).for_each(|write| self.apply(write));
        }
        unreachable!("the operator never stops writing")
    }

    fn apply(&mut self, write: Write) {
        match write {
            Write::Status(status) => self.object["status"] = status,
            Write::Create(run) if self.runs.contains_key(run.name()) => {}
            Write::Create(run) => {
                self.runs.insert(run.name().to_owned(), json!({"metadata": run.metadata, "spec": run.body["spec"]}));
                self.runs.get_mut(run.name()).unwrap()["metadata"]["creationTimestamp"] = json!(self.now);
                self.started.push(self.now.strftime("%d %H:%M").to_string());
            }
            Write::Delete(deletion) => drop(self.runs.remove(&deletion.name)),
            other => unreachable!("{other:?}"),
        }
    }

    fn end_runs(&mut self, state: &str) {
        for run in self.runs.values_mut().filter(|run| run.get("status").is_none()) {
            run["status"] = json!({"applicationState": {"state": state}});
        }
    }

    fn edit(&mut self, patch: Value) {
        merge(&mut self.object["spec"], patch);
    }
}

#[test]
fn each_tick_makes_one_run_wherever_the_operator_stops() {
    for (stop_after, policy) in (0..14).flat_map(|writes| [(writes, Value::Null), (writes, json!("Replace"))]) {
        let mut clock = Clock::new(json!({"schedule": "*/20 * * * *", "concurrencyPolicy": policy}));
        clock.stop_after = Some(stop_after);
        clock.pass(60);
        assert_eq!(clock.started, ["30 00:20", "30 00:40", "30 01:00"]);
        assert_eq!(clock.runs.len(), if policy.is_null() { 3 } else { 1 });

        let run = &clock.runs[clock.object["status"]["lastRunName"].as_str().unwrap()];
        assert_eq!(
            (&run["metadata"]["name"], &run["spec"]),
            (&json!("nightly-1901062800000000000"), &clock.object["spec"]["template"])
        );
        assert_eq!(
            run["metadata"]["labels"],
            json!({"team": "a", "sparkoperator.k8s.io/scheduled-app-name": "nightly"})
        );
    }
}

#[test]
fn a_schedule_that_is_mended_or_changed_fires_on_time() {
    for (mistake, reason) in [
        (json!({"schedule": "61 * * * *"}), "'61 * * * *' is invalid"),
        (json!({"schedule": "* * * * * *"}), "is invalid"),
        (json!({"schedule": "0 0 30 2 *"}), "never comes"),
        (json!({"schedule": "@every -5m"}), "a second or more"),
        (json!({"schedule": "@daily", "timeZone": "Mars/Olympus"}), "'Mars/Olympus'"),
    ] {
        let mut clock = Clock::new(mistake);
        clock.pass(0);
        let status = &clock.object["status"];
        assert!(
            status["scheduleState"] == "FailedValidation" && status["reason"].as_str().unwrap().contains(reason),
            "{status}"
        );

        clock.edit(json!({"schedule": "@yearly", "timeZone": "Local"}));
        clock.pass(0);
        assert_eq!(
            (&clock.object["status"]["scheduleState"], &clock.object["status"]["reason"]),
            (&json!("Scheduled"), &Value::Null)
        );
        clock.edit(json!({"schedule": "@every 1h30m"}));
        clock.pass(200);
        assert_eq!(clock.started, ["30 01:30", "30 03:00"]);
    }
}

#[test]
fn time_zones_are_followed_into_summer_time() {
    let by_field = json!({"schedule": "0 6 * * ?", "timeZone": "Europe/Berlin"});
    for spec in [by_field, json!({"schedule": "CRON_TZ=Europe/Berlin 0 6 * * *", "timeZone": "Asia/Tokyo"})] {
        let mut clock = Clock::new(spec);
        clock.pass(48 * 60);
        assert_eq!(clock.started, ["30 05:00", "31 04:00"]);
    }
}

#[test]
fn ticks_that_pass_during_a_suspension_make_one_run() {
    let mut clock = Clock::new(json!({"schedule": "0/10 * * * *", "suspend": true}));
    clock.pass(35);
    clock.edit(json!({"suspend": false}));
    clock.pass(5);
    assert_eq!(clock.started, ["30 00:35", "30 00:40"]);
}

#[test]
fn forbid_skips_a_tick_and_says_so() {
    let mut clock = Clock::new(json!({"schedule": "@hourly", "concurrencyPolicy": "Forbid"}));
    clock.pass(130);
    assert!(clock.object["status"]["reason"].as_str().unwrap().contains("was skipped"));
    clock.end_runs("FAILED");
    clock.pass(60);
    assert_eq!(clock.started, ["30 01:00", "30 03:00"]);
}

#[test]
fn only_the_newest_ended_runs_are_kept_under_names_that_fit() {
    let mut clock = Clock::new(json!({"schedule": "@hourly", "successfulRunHistoryLimit": 2}));
    clock.object["metadata"]["name"] = json!("n".repeat(63));
    for state in ["COMPLETED", "FAILED", "COMPLETED", "FAILED", "COMPLETED"] {
        clock.pass(60);
        clock.end_runs(state);
    }
    clock.pass(0);
    let status = &clock.object["status"];
    let kept = ["pastSuccessfulRunNames", "pastFailedRunNames"].map(|list| status[list].as_array().unwrap().len());
    assert_eq!((kept, clock.runs.len()), ([2, 1], 3));
    assert_eq!(status["pastSuccessfulRunNames"][0], status["lastRunName"]);
    assert!(clock.runs.keys().all(|name| name.len() == 63));
}
