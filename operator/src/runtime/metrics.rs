//! The operator's metrics: its own, and those of kubeflow's operator under their names.
//!
//! Gauges are read from the caches at each scrape, so they cannot drift. Counters follow the status writes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ferro_crds::{ExecutorState, SparkApplicationStatus, State};
use ferro_metrics::{Counter, Family, Registry, Source, Timer};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use kube::runtime::reflector::Store;
use parking_lot::Mutex;
use serde_json::json;

use crate::reconcile::{between, managed};
use crate::{Application, Flavor};

const UNKNOWN: &str = "Unknown";
/// The label's values come from manifests, so those past this many are counted together.
const MAX_TYPES: usize = 32;
const SUBMIT_BUCKETS: &[f64] = &[0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0];
const START_BUCKETS: &[f64] = &[30.0, 60.0, 90.0, 120.0, 150.0, 180.0, 210.0, 240.0, 270.0, 300.0];

pub struct Metrics {
    pub(super) reconcile_time: Timer,
    pub(super) reconcile_errors: Counter,
    executors_created: Counter,
    ended: Family<Counter>,
    added: Family<Counter>,
    submitted: Family<Counter>,
    failed_submissions: Family<Counter>,
    /// In each of these three, success comes first and failure second.
    outcomes: [Family<Counter>; 2],
    run_times: [Family<Timer>; 2],
    executor_outcomes: [Family<Counter>; 2],
    /// In each of these two, a summary and a histogram.
    submit_latency: [Family<Timer>; 2],
    start_latency: [Family<Timer>; 2],
    view: Arc<View>,
}

#[derive(Default)]
struct View {
    stores: Mutex<Vec<Store<Application>>>,
    types: Mutex<BTreeSet<String>>,
}

/// Declares a metric under kubeflow's name, with kubeflow's default label.
macro_rules! kubeflow {
    ($source:expr, $name:literal, $help:literal) => {
        $source.metric(concat!($name, ".{app_type}"), $help).exposed_as(concat!("spark_", $name))
    };
}

impl Metrics {
    pub fn new(registry: &Registry) -> Self {
        let source = registry.source("operator");
        // Each series exists from the start, at 0.
        let counters = |declaration: ferro_metrics::Declaration| {
            let family = declaration.counters();
            family.with(&[UNKNOWN]);
            family
        };
        let timers = |declaration: ferro_metrics::Declaration, buckets| {
            let family = declaration.buckets(buckets).timers();
            family.with(&[UNKNOWN]);
            family
        };
        let metrics = Self {
            reconcile_time: source.metric("reconcileTime", "Time to reconcile one resource.").timer(),
            reconcile_errors: source.metric("reconcileErrors", "Reconciliations that failed.").counter(),
            executors_created: source.metric("executorsCreated", "Executors that were asked for.").counter(),
            ended: source.metric("applicationsEnded.{state}", "Applications that have ended.").counters(),
            added: counters(kubeflow!(source, "application_count", "Applications taken up.")),
            submitted: counters(kubeflow!(source, "application_submit_count", "Drivers created.")),
            failed_submissions: counters(kubeflow!(source, "application_failed_submission_count", "Drivers refused.")),
            outcomes: [
                counters(kubeflow!(source, "application_success_count", "Applications completed.")),
                counters(kubeflow!(source, "application_failure_count", "Applications failed.")),
            ],
            run_times: [
                timers(kubeflow!(source, "application_success_execution_time_seconds", "Time to complete."), &[]),
                timers(kubeflow!(source, "application_failure_execution_time_seconds", "Time to fail."), &[]),
            ],
            executor_outcomes: [
                counters(kubeflow!(source, "executor_success_count", "Executors completed.")),
                counters(kubeflow!(source, "executor_failure_count", "Executors failed.")),
            ],
            submit_latency: [
                timers(kubeflow!(source, "application_submit_latency_seconds", "Creation to driver pod."), &[]),
                timers(
                    kubeflow!(source, "application_submit_latency_seconds_histogram", "Creation to driver pod."),
                    SUBMIT_BUCKETS,
                ),
            ],
            start_latency: [
                timers(kubeflow!(source, "application_start_latency_seconds", "Creation to RUNNING."), &[]),
                timers(
                    kubeflow!(source, "application_start_latency_seconds_histogram", "Creation to RUNNING."),
                    START_BUCKETS,
                ),
            ],
            view: Arc::default(),
        };
        [State::Completed, State::Failed].into_iter().for_each(|state| drop(metrics.ended.with(&[&spelled(state)])));
        declare_gauges(&source, &metrics.view);
        metrics
    }

    /// From now on, the gauges count the applications in these caches.
    pub fn watch(&self, stores: Vec<Store<Application>>) {
        *self.view.stores.lock() = stores;
    }

    /// Counts what `after`, which has just been written over the application's status, adds to it.
    pub fn record(&self, application: &Application, after: &SparkApplicationStatus, now: Timestamp) {
        let Ok(before) = &application.status else { return };
        self.executors_created
            .add(after.executor_history.last_id.saturating_sub(before.executor_history.last_id).into());
        if application.flavor() == Flavor::Server {
            return;
        }
        let kind = &[&*self.view.app_type(application)];
        let elapsed = |from: Option<Time>| from.map(|from| between(from.0, now)).unwrap_or_default();
        let latency = |timers: &[Family<Timer>; 2]| {
            let timers = timers.iter().filter(|_| after.submission_serial == 1);
            timers.for_each(|timer| timer.with(kind).record(elapsed(application.creation_timestamp())));
        };

        self.added.with(kind).add((before.application_state.state == State::New).into());
        if after.execution_attempts > before.execution_attempts {
            self.submitted.with(kind).inc();
            latency(&self.submit_latency);
        }
        match after.application_state.state {
            state if state == before.application_state.state => {}
            State::Running => latency(&self.start_latency),
            State::SubmissionFailed => self.failed_submissions.with(kind).inc(),
            state @ (State::Completed | State::Failed) => {
                let failed = usize::from(state == State::Failed);
                self.ended.with(&[&spelled(state)]).inc();
                self.outcomes[failed].with(kind).inc();
                self.run_times[failed].with(kind).record(elapsed(after.last_submission_attempt_time.clone()));
            }
            _ => {}
        }
        for (counter, end) in self.executor_outcomes.iter().zip([ExecutorState::Completed, ExecutorState::Failed]) {
            let news =
                after.executor_state.iter().filter(|&(pod, state)| before.executor_state.get(pod) != Some(state));
            counter.with(kind).add(news.filter(|(_, state)| **state == end).count() as u64);
        }
    }
}

fn declare_gauges(source: &Source, view: &Arc<View>) {
    let by_type = |amount: fn(&SparkApplicationStatus) -> i32| {
        let view = view.clone();
        move || view.sum(UNKNOWN, |application, status| (view.app_type(application), amount(status)))
    };
    kubeflow!(source, "application_running_count", "Applications that are running.")
        .gauges_with(by_type(|status| (status.application_state.state == State::Running).into()));
    kubeflow!(source, "executor_running_count", "Executors that are running.")
        .gauges_with(by_type(|status| status.running_executors));
    let view = view.clone();
    source
        .metric("applications.{state}", "Applications in each state.")
        .gauges_with(move || view.sum("RUNNING", |_, status| (spelled(status.application_state.state), 1)));
}

impl View {
    /// Sums by label over this operator's applications. The label `always` is there even when it counts nothing.
    fn sum(
        &self,
        always: &str,
        share: impl Fn(&Application, &SparkApplicationStatus) -> (String, i32),
    ) -> Vec<(Vec<String>, f64)> {
        let mut sums = BTreeMap::from([(always.to_owned(), 0.0)]);
        let applications = Vec::from_iter(self.stores.lock().iter().flat_map(Store::state));
        for (label, amount) in applications.iter().filter_map(|it| Some(share(it, managed(it)?))) {
            *sums.entry(label).or_default() += f64::from(amount);
        }
        sums.into_iter().map(|(label, sum)| (vec![label], sum)).collect()
    }

    fn app_type(&self, application: &Application) -> String {
        let (given, mut types) =
            (application.labels().get("app_type").map_or(UNKNOWN, String::as_str), self.types.lock());
        if given != UNKNOWN && types.len() < MAX_TYPES {
            types.insert(given.to_owned());
        }
        if given == UNKNOWN || types.contains(given) { given } else { "Other" }.to_owned()
    }
}

fn spelled(state: State) -> String {
    json!(state).as_str().filter(|name| !name.is_empty()).unwrap_or("NEW").to_owned()
}
