//! The scheduler, and who waits for what it decides.

mod actions;
mod executors;
mod jobs;
mod notices;
mod results;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use ferro_conf::Conf;
use ferro_conf::settings::execution::BARRIER_SYNC_TIMEOUT;
use ferro_functions::Result;
use ferro_metrics::Registry;
use ferro_protocol::TaskMetrics;
use ferro_scheduler::{Event, ExecutorId, Gauges, Scheduler, StageId, TaskId};
use ferro_status::{Status, TaskInfo};
use parking_lot::Mutex;

use super::barrier::Gang;
use super::demand::Demands;
use super::instruments::Instruments;
use super::roster::Roster;
use super::{Payload, StageProgress, TaskResult, policies};
use crate::Deployment;
pub(crate) use jobs::Selection;

pub(super) struct State {
    scheduler: Scheduler<Payload, TaskResult>,
    /// What the scheduler was made with.
    conf: Conf,
    deployment: Deployment,
    started: Instant,
    pub roster: Roster,
    pub demands: Demands,
    status: Status,
    instruments: Instruments,
    jobs: jobs::Jobs,
    /// From a task's launch until the scheduler has told how it ended.
    tasks: HashMap<TaskId, Task>,
    /// By stage and number of the attempt, while it runs.
    stages: HashMap<(StageId, u32), Arc<Mutex<StageProgress>>>,
    /// By id of the attempt.
    gangs: HashMap<u64, Gang>,
    /// The executors that are being decommissioned.
    leaving: HashSet<ExecutorId>,
    pub accumulators: Vec<Bytes>,
    /// Local and remote.
    shuffle_bytes_read: (u64, u64),
}

struct Task {
    info: TaskInfo,
    attempt_id: u64,
    work: Payload,
    /// The parts of its result that have come before its report.
    early_batches: Vec<Bytes>,
    early_bytes: u64,
    /// These two come with its report.
    metrics: TaskMetrics,
    accumulators: Vec<Bytes>,
}

impl State {
    pub fn new(conf: &Conf, deployment: Deployment, status: Status, registry: &Registry) -> Result<Self> {
        let (scheduler, pools) = policies::scheduler(conf, deployment)?;
        let (jobs, tasks, stages, gangs, leaving, accumulators, shuffle_bytes_read) = Default::default();
        let state = Self {
            scheduler,
            conf: conf.clone(),
            deployment,
            started: Instant::now(),
            roster: Roster::new(conf),
            demands: Demands::new(),
            status,
            instruments: Instruments::new(registry),
            jobs,
            tasks,
            stages,
            gangs,
            leaving,
            accumulators,
            shuffle_bytes_read,
        };
        state.announce_scheduler(pools);
        Ok(state)
    }

    /// Only before the first job, when a scheduler knows nothing but its executors.
    pub fn replace_scheduler(&mut self, conf: &Conf) -> Result<()> {
        let (scheduler, pools) = policies::scheduler(conf, self.deployment)?;
        (self.scheduler, self.conf) = (scheduler, conf.clone());
        self.announce_scheduler(pools);
        self.roster.executors().into_iter().for_each(|executor| self.add(executor));
        Ok(())
    }

    fn announce_scheduler(&self, pools: Vec<ferro_conf::Pool>) {
        self.demands.want(self.scheduler.demand());
        self.status.post(ferro_status::Event::PoolsDefined(pools));
    }

    /// How many tasks can run at a time, once the executors that were asked for are there. With none, work is cut for
    /// two slots, as in Spark.
    pub fn slots(&self) -> usize {
        Some(self.roster.slots(self.demands.executors())).filter(|&slots| slots > 0).unwrap_or(2)
    }

    pub fn gauges(&self) -> Gauges {
        self.scheduler.gauges()
    }

    pub fn tick(&mut self) {
        self.apply(Event::Tick);
        self.demands.tick();
        let timeout = || self.conf.get(&BARRIER_SYNC_TIMEOUT).0;
        let expired: Vec<_> = self.gangs.values_mut().flat_map(|gang| gang.expire(timeout())).collect();
        self.answer(expired);
    }

    pub fn stop(&mut self) {
        self.cancel(Selection::All);
        let (local, remote) = self.shuffle_bytes_read;
        tracing::info!("shuffle read local_bytes={local} remote_bytes={remote}");
        self.demands.stop();
        self.roster.stop();
    }

    pub fn apply(&mut self, event: Event<Payload, TaskResult>) {
        let began = self.started.elapsed();
        let is_tick = matches!(event, Event::Tick);
        for action in self.scheduler.handle(event, began) {
            self.carry_out(action);
        }
        if !is_tick {
            self.instruments.event_time.record(self.started.elapsed().saturating_sub(began));
        }
        self.release_unwanted();
    }
}
