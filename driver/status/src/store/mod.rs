//! What is known of the application, within the bounds of `spark.ui.retained*`.
//!
//! Everything big is behind an `Arc` and copied on write. So a reader takes a snapshot in microseconds, and however
//! long it then works, the listener does not wait and no event is dropped.

mod executors;
mod jobs;
mod measures;
mod queries;
mod retention;
mod sketch;
mod stages;
mod tasks;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::Arc;

use ferro_conf::settings::application::{APP_ID, APP_NAME};
use ferro_conf::{Conf, Pool};
use ferro_scheduler::{ExecutorId, JobId, StageId};
use parking_lot::{Mutex, MutexGuard};

pub(crate) use self::executors::{Executor, executor_name};
pub(crate) use self::jobs::{Job, Outcome};
pub(crate) use self::measures::{Measure, quantile_of};
pub(crate) use self::queries::{Query, QueryStage};
use self::retention::Limits;
pub(crate) use self::stages::{Stage, StageState};
pub(crate) use self::tasks::{Task, Work};
use crate::bus::{Listener, Posted};
use crate::redaction::Redactor;
use crate::{DRIVER_EXECUTOR, Event, JobInfo, Timestamp};

#[derive(Clone)]
pub(crate) struct Store {
    pub id: String,
    pub name: String,
    pub user: String,
    pub started: Timestamp,
    pub conf: Arc<Conf>,
    pub redactor: Arc<Redactor>,
    pub pools: Vec<Pool>,
    pub executors: BTreeMap<ExecutorId, Arc<Executor>>,
    pub excluded_nodes: BTreeSet<String>,
    pub jobs: BTreeMap<JobId, Arc<Job>>,
    pub running_jobs: BTreeMap<JobId, Arc<JobInfo>>,
    /// By id and attempt.
    pub stages: BTreeMap<(StageId, u32), Arc<Stage>>,
    pub queries: BTreeMap<u64, Arc<Query>>,
    pub totals: Totals,
    /// Whether events were ever dropped on the way here.
    pub incomplete: bool,
    /// Without this, only the sums of finished tasks are kept.
    pub keeps_tasks: bool,
    work_has_begun: bool,
    retained_tasks: usize,
    limits: Limits,
}

/// Since the application began, whatever was forgotten since.
#[derive(Clone, Default)]
pub(crate) struct Totals {
    pub succeeded_jobs: u64,
    pub failed_jobs: u64,
    pub last_job_millis: u64,
    pub completed_stages: u64,
    pub failed_stages: u64,
    pub skipped_stages: u64,
    pub skipped_tasks: u64,
    pub tasks: Work,
    pub exclusions: u64,
    pub ended_exclusions: u64,
}

impl Store {
    pub fn new(conf: &Arc<Conf>, started: Timestamp) -> Self {
        let mut store = Self {
            id: conf.get(&APP_ID).unwrap_or_default(),
            name: String::new(),
            user: ["SPARK_USER", "USER"].into_iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default(),
            started,
            conf: conf.clone(),
            redactor: Arc::default(),
            pools: Vec::new(),
            executors: BTreeMap::from([(DRIVER_EXECUTOR, Arc::new(Executor::driver(conf, started)))]),
            excluded_nodes: BTreeSet::new(),
            jobs: BTreeMap::new(),
            running_jobs: BTreeMap::new(),
            stages: BTreeMap::new(),
            queries: BTreeMap::new(),
            totals: Totals::default(),
            incomplete: false,
            keeps_tasks: true,
            work_has_begun: false,
            retained_tasks: 0,
            limits: Limits::default(),
        };
        store.configure(conf);
        store
    }

    fn configure(&mut self, conf: &Arc<Conf>) {
        // `Status` refuses settings with a bad pattern.
        let Ok(redactor) = Redactor::new(conf) else { return };
        (self.conf, self.redactor, self.limits) = (conf.clone(), Arc::new(redactor), Limits::new(conf));
        if !self.work_has_begun {
            self.name = conf.get(&APP_NAME).unwrap_or_else(|| self.id.clone());
        }
    }

    pub fn apply(&mut self, &Posted { time, ref event }: &Posted) {
        self.work_has_begun |= event.begins_work();
        match *event {
            Event::Configured(ref conf) => self.configure(conf),
            Event::PoolsDefined(ref pools) => self.pools.clone_from(pools),
            Event::ExecutorAdded(ref info) => self.add_executor(info, time),
            Event::ExecutorPlaced { executor, ref placement } => {
                update(&mut self.executors, &executor, |executor| executor.info.placement = placement.clone());
            }
            Event::ExecutorMeasured { executor, gauges } => {
                update(&mut self.executors, &executor, |executor| executor.measure(gauges));
            }
            Event::ExecutorExcluded { executor, excluded } => self.exclude_executor(executor, excluded),
            Event::NodeExcluded { ref node, excluded: true } => drop(self.excluded_nodes.insert(node.clone())),
            Event::NodeExcluded { ref node, excluded: false } => drop(self.excluded_nodes.remove(node)),
            Event::ExecutorExcludedForStage { executor, stage, attempt } => {
                update(&mut self.stages, &(stage, attempt), |stage| stage.excluded.push(executor));
            }
            Event::ExecutorDecommissioned { executor } => {
                update(&mut self.executors, &executor, |executor| executor.decommissioned = true);
            }
            Event::ExecutorRemoved { executor, ref reason } => self.remove_executor(executor, reason, time),
            Event::QueryStarted { query, ref text, ref plan } => self.start_query(query, text, plan, time),
            Event::QueryEnded { query, ref error } => self.end_query(query, error.as_deref(), time),
            Event::JobStarted(ref info) => self.start_job(info, time),
            Event::JobEnded { job, ref error } => self.end_job(job, error.as_deref(), time),
            Event::StageSubmitted { stage, attempt, tasks } => self.submit_stage(stage, attempt, tasks, time),
            Event::StageCompleted { stage, attempt, ref error } => {
                self.complete_stage(stage, attempt, error.as_deref(), time);
            }
            Event::TaskStarted(ref task) => self.start_task(task),
            Event::TaskEnded(ref end) => self.end_task(end, time),
        }
    }
}

/// Changes an entry, if it is there, without touching any snapshot's.
fn update<K: Ord, V: Clone>(map: &mut BTreeMap<K, Arc<V>>, key: &K, change: impl FnOnce(&mut V)) {
    if let Some(value) = map.get_mut(key) {
        change(Arc::make_mut(value));
    }
}

#[derive(Clone)]
pub(crate) struct SharedStore(Arc<Mutex<Store>>);

impl SharedStore {
    pub fn new(store: Store) -> Self {
        Self(Arc::new(Mutex::new(store)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Store> {
        self.0.lock()
    }

    pub fn snapshot(&self) -> Store {
        self.lock().clone()
    }
}

impl Listener for SharedStore {
    fn handle(&mut self, posted: &Arc<Posted>) -> ControlFlow<()> {
        self.lock().apply(posted);
        ControlFlow::Continue(())
    }

    fn missed_events(&mut self) {
        self.lock().incomplete = true;
    }
}
