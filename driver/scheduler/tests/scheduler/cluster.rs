//! A scheduler with a caller around it, who checks every action against what [`Action`] promises.

#![allow(clippy::unwrap_used, clippy::panic, reason = "test support")]

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use ferro_conf::{Conf, Pool};
use ferro_scheduler::{
    Action, BlockSize, Event, ExecutorId, JobId, JobOutcome, Locality, Placement, Scheduler, Shuffle, ShuffleId, Stage,
    StageAttempt, TaskId, TaskOutcome,
};

/// The payload: which shuffle a stage writes, or which job's result it computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    Map(u64),
    Reduce(u64),
}

pub type Lineage = Arc<Shuffle<Work>>;
pub type Outcome = TaskOutcome<u64>;

pub fn stage(payload: Work, tasks: u32, parents: &[&Lineage]) -> Stage<Work> {
    Stage {
        payload,
        tasks,
        parents: parents.iter().copied().cloned().collect(),
        determinate: true,
        preferences: Vec::new(),
    }
}

pub fn shuffle(id: u64, tasks: u32, parents: &[&Lineage]) -> Lineage {
    Arc::new(Shuffle { id: ShuffleId(id), stage: stage(Work::Map(id), tasks, parents) })
}

#[derive(Clone, Debug)]
pub struct Task {
    pub id: TaskId,
    pub executor: ExecutorId,
    pub partition: u32,
    pub attempt: u32,
    pub stage: Arc<StageAttempt<Work>>,
    pub locality: Locality,
    pub killed: bool,
}

impl Task {
    /// A map task writes one row of 10 bytes for reduce partition 1.
    pub fn success(&self, result: u64) -> Outcome {
        match self.stage.payload {
            Work::Map(_) => TaskOutcome::MapOutput { blocks: vec![BlockSize { partition: 1, bytes: 10, rows: 1 }] },
            Work::Reduce(_) => TaskOutcome::Result(result),
        }
    }
}

pub struct Cluster {
    pub scheduler: Scheduler<Work, u64>,
    pub now: Duration,
    /// The pool that the next jobs name.
    pub pool: Option<String>,
    /// Every action so far.
    pub log: Vec<Action<Work, u64>>,
    pub slots: BTreeMap<ExecutorId, u32>,
    pub running: BTreeMap<TaskId, Task>,
    pub results: BTreeMap<(JobId, u32), u64>,
    pub outcomes: BTreeMap<JobId, JobOutcome<u64>>,
    /// Whether each attempt that launched a task has ended.
    attempts: BTreeMap<u64, bool>,
    launched: BTreeSet<TaskId>,
}

impl Cluster {
    /// Executors 0, 1, ... have these numbers of slots.
    pub fn new(slots: &[u32]) -> Self {
        Self::with_conf(slots, &[])
    }

    pub fn with_conf(slots: &[u32], settings: &[(&str, &str)]) -> Self {
        Self::with_pools(slots, settings, Vec::new())
    }

    pub fn with_pools(slots: &[u32], settings: &[(&str, &str)], pools: Vec<Pool>) -> Self {
        let mut cluster = Self {
            scheduler: Scheduler::new(&Conf::from_pairs(settings.iter().copied()).unwrap(), pools),
            now: Duration::ZERO,
            pool: None,
            log: Vec::new(),
            slots: BTreeMap::new(),
            running: BTreeMap::new(),
            results: BTreeMap::new(),
            outcomes: BTreeMap::new(),
            attempts: BTreeMap::new(),
            launched: BTreeSet::new(),
        };
        (0..).zip(slots).for_each(|(executor, slots)| cluster.add(executor, *slots));
        cluster
    }

    pub fn send(&mut self, event: Event<Work, u64>) {
        match &event {
            Event::ExecutorAdded { executor, slots, .. } => _ = self.slots.entry(*executor).or_insert(*slots),
            Event::ExecutorLost { executor, .. } => self.forget(*executor),
            Event::TaskEnded { task, .. } => _ = self.running.remove(task),
            _ => {}
        }
        let actions = self.scheduler.handle(event, self.now);
        actions.iter().for_each(|action| self.carry_out(action));
        self.log.extend(actions);
    }

    fn forget(&mut self, executor: ExecutorId) {
        self.slots.remove(&executor);
        self.running.retain(|_, task| task.executor != executor);
    }

    fn carry_out(&mut self, action: &Action<Work, u64>) {
        match action.clone() {
            Action::Launch { executor, task: id, attempt, partition, locality, stage } => {
                assert!(self.launched.insert(id), "task id {id} was repeated");
                assert!(!*self.attempts.entry(stage.id).or_default(), "attempt {} had ended", stage.id);
                let mut inputs = stage.inputs.iter().flat_map(|(_, locations)| locations);
                assert!(inputs.all(|input| self.slots.contains_key(&input.executor)), "an input is known to be lost");
                self.running.insert(id, Task { id, executor, partition, attempt, stage, locality, killed: false });
                let busy = self.running.values().filter(|task| task.executor == executor).count();
                assert!(busy <= self.slots[&executor] as usize, "executor {executor} is over-committed");
            }
            Action::Kill { executor, task } => {
                let task = self.running.get_mut(&task).unwrap();
                assert_eq!((task.executor, std::mem::replace(&mut task.killed, true)), (executor, false));
            }
            Action::PartitionDone { job, partition, result } => {
                assert!(!self.outcomes.contains_key(&job), "job {job} had ended");
                assert_eq!(self.results.insert((job, partition), result), None, "delivered twice");
            }
            Action::JobEnded { job, outcome } => assert_eq!(self.outcomes.insert(job, outcome), None, "ended twice"),
            Action::StageAttemptEnded { id } => {
                assert_eq!(self.attempts.insert(id, true), Some(false));
                assert!(self.running.values().all(|task| task.stage.id != id), "attempt {id} still runs");
            }
            Action::RemoveExecutor { executor, .. } => self.forget(executor),
        }
    }

    pub fn add(&mut self, executor: u32, slots: u32) {
        let placement = Placement { node: format!("node-{executor}"), ..Placement::default() };
        self.send(Event::ExecutorAdded { executor: ExecutorId(executor), slots, placement });
    }

    pub fn place(&mut self, executor: u32, node: &str, rack: &str) {
        let placement = Placement { node: node.into(), rack: rack.into(), ..Placement::default() };
        self.send(Event::ExecutorPlaced { executor: ExecutorId(executor), placement });
    }

    pub fn lose(&mut self, executor: ExecutorId, caused_by_application: bool) {
        let reason = if caused_by_application { "OOMKilled" } else { "deleted" }.to_owned();
        self.send(Event::ExecutorLost { executor, reason, caused_by_application });
    }

    pub fn submit(&mut self, job: u64, tasks: u32, parents: &[&Lineage]) {
        self.submit_partitions(job, stage(Work::Reduce(job), tasks, parents), (0..tasks).collect());
    }

    pub fn submit_partitions(&mut self, job: u64, stage: Stage<Work>, partitions: Vec<u32>) {
        self.send(Event::JobSubmitted { job: JobId(job), stage: Arc::new(stage), partitions, pool: self.pool.clone() });
    }

    pub fn submit_map(&mut self, job: u64, shuffle: &Lineage) {
        self.send(Event::MapStageSubmitted { job: JobId(job), shuffle: shuffle.clone(), pool: self.pool.clone() });
    }

    pub fn cancel(&mut self, job: u64) {
        self.send(Event::JobCancelled { job: JobId(job) });
    }

    pub fn end(&mut self, task: &Task, outcome: Outcome) {
        self.send(Event::TaskEnded { task: task.id, outcome });
    }

    pub fn succeed(&mut self, task: &Task) {
        self.end(task, task.success(task.id.0));
    }

    /// The latest run of the partition succeeds.
    pub fn finish(&mut self, work: Work, partition: u32) {
        self.succeed(&self.task(work, partition));
    }

    /// The latest run of the partition fails with the error 7.
    pub fn fail(&mut self, work: Work, partition: u32) {
        self.end(&self.task(work, partition), TaskOutcome::Failed { error: 7, retry: true });
    }

    /// The task cannot fetch this map's output of its first input.
    pub fn fail_fetch(&mut self, task: &Task, map: usize) {
        let (shuffle, locations) = &task.stage.inputs[0];
        let (shuffle, executor) = (*shuffle, locations[map].executor);
        self.end(task, TaskOutcome::FetchFailed { shuffle, executor, message: "connection refused".into() });
    }

    /// Lets the oldest task succeed until none runs, and says which did.
    pub fn finish_all(&mut self) -> Vec<(Work, u32)> {
        let mut finished = Vec::new();
        while let Some(task) = self.running.values().next().cloned() {
            self.succeed(&task);
            finished.push((task.stage.payload, task.partition));
        }
        finished
    }

    /// Ticks once a second, while these executors send heartbeats.
    pub fn wait(&mut self, seconds: u32, beating: &[u32]) {
        for _ in 0..seconds {
            self.now += Duration::from_secs(1);
            beating.iter().for_each(|executor| self.send(Event::Heartbeat { executor: ExecutorId(*executor) }));
            self.send(Event::Tick);
        }
    }

    /// Ticks once a second, while every executor sends heartbeats.
    pub fn pass(&mut self, seconds: u32) {
        self.wait(seconds, &self.slots.keys().map(|executor| executor.0).collect::<Vec<_>>());
    }

    /// The executor of each of [`Self::tasks`].
    pub fn executors(&self) -> Vec<u32> {
        self.running.values().filter(|task| !task.killed).map(|task| task.executor.0).collect()
    }

    /// The latest run of the partition.
    pub fn task(&self, work: Work, partition: u32) -> Task {
        let found = self.running.values().rfind(|task| (task.stage.payload, task.partition) == (work, partition));
        found.unwrap_or_else(|| panic!("{work:?} {partition} is not among {:?}", self.tasks())).clone()
    }

    /// What runs and has not been told to die, oldest first.
    pub fn tasks(&self) -> Vec<(Work, u32)> {
        self.running.values().filter(|task| !task.killed).map(|task| (task.stage.payload, task.partition)).collect()
    }

    pub fn outcome(&self, job: u64) -> Option<&JobOutcome<u64>> {
        self.outcomes.get(&JobId(job))
    }

    pub fn succeeded(&self, job: u64) -> bool {
        self.outcome(job) == Some(&JobOutcome::Succeeded)
    }

    pub fn failure(&self, job: u64) -> &str {
        match self.outcome(job) {
            Some(JobOutcome::Failed { message, .. }) => message,
            other => panic!("job {job} has not failed: {other:?}"),
        }
    }

    pub fn assert_nothing_is_left(&self) {
        assert!(self.scheduler.is_empty(), "the scheduler holds on to something");
        assert!(self.attempts.values().all(|ended| *ended), "an attempt was never declared ended");
    }
}
