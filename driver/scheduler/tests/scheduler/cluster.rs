//! A scheduler with a caller around it, who checks every action against what [`Action`] promises.

#![allow(clippy::unwrap_used, clippy::panic, reason = "test support")]

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use ferro_conf::{Conf, Pool};
use ferro_scheduler::{
    Action, BlockSize, Event, ExecutorId, JobId, JobOptions, JobOutcome, Locality, Scheduler, Shuffle, ShuffleId,
    Stage, StageAttempt, TaskId, TaskOutcome,
};

use crate::ledger::Ledger;

/// The payload: which shuffle a stage writes, or which job's result it computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
        barrier: false,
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
    pub fn sources(&self) -> impl Iterator<Item = ExecutorId> {
        self.stage.inputs.iter().flat_map(|(_, locations)| locations).map(|location| location.executor)
    }

    /// A map task writes one row of 10 bytes for reduce partition 1.
    pub fn success(&self, result: u64) -> Outcome {
        match self.stage.payload {
            Work::Map(_) => TaskOutcome::MapOutput { blocks: vec![BlockSize { partition: 1, bytes: 10, rows: 1 }] },
            Work::Reduce(_) => TaskOutcome::Result(result),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    pub shuffle: ShuffleId,
    pub tasks: Vec<TaskId>,
    pub from: ExecutorId,
    pub to: ExecutorId,
}

pub struct Cluster {
    pub scheduler: Scheduler<Work, u64>,
    pub now: Duration,
    /// Those of the next jobs.
    pub options: JobOptions,
    /// Every action so far.
    pub log: Vec<Action<Work, u64>>,
    pub slots: BTreeMap<ExecutorId, u32>,
    pub running: BTreeMap<TaskId, Task>,
    pub results: BTreeMap<(JobId, u32), u64>,
    pub outcomes: BTreeMap<JobId, JobOutcome<u64>>,
    /// Those that have not been answered.
    pub moves: Vec<Move>,
    pub ledger: Ledger,
    /// Whether each attempt that launched a task has ended.
    attempts: BTreeMap<u64, bool>,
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
            options: JobOptions::default(),
            log: Vec::new(),
            slots: BTreeMap::new(),
            running: BTreeMap::new(),
            results: BTreeMap::new(),
            outcomes: BTreeMap::new(),
            attempts: BTreeMap::new(),
            moves: Vec::new(),
            ledger: Ledger::default(),
        };
        (0..).zip(slots).for_each(|(executor, slots)| cluster.add(executor, *slots));
        cluster
    }

    pub fn send(&mut self, event: Event<Work, u64>) {
        match &event {
            Event::ExecutorAdded { executor, cores, .. } => _ = self.slots.entry(*executor).or_insert(*cores),
            Event::ExecutorLost { executor, .. } | Event::ExecutorDisconnected { executor } => self.forget(*executor),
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
        self.ledger.record(action);
        match *action {
            Action::Launch { executor, task: id, attempt, partition, locality, ref stage, .. } => {
                assert!(!*self.attempts.entry(stage.id).or_default(), "attempt {} had ended", stage.id);
                let task = Task { id, executor, partition, attempt, stage: stage.clone(), locality, killed: false };
                assert!(task.sources().all(|source| self.slots.contains_key(&source)), "an input is known to be lost");
                self.running.insert(id, task);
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
            Action::JobEnded { job, ref outcome } => {
                assert_eq!(self.outcomes.insert(job, outcome.clone()), None, "ended twice")
            }
            Action::StageAttemptEnded { id } => {
                assert_eq!(self.attempts.insert(id, true), Some(false));
                assert!(self.running.values().all(|task| task.stage.id != id), "attempt {id} still runs");
            }
            Action::RemoveExecutor { executor, .. } => self.forget(executor),
            Action::MoveOutputs { shuffle, ref tasks, from, to } => {
                assert!(self.ledger.decommissioning.contains(&from) && !self.ledger.decommissioning.contains(&to));
                assert!(self.slots.contains_key(&from) && self.slots.contains_key(&to) && !tasks.is_empty());
                self.moves.push(Move { shuffle, tasks: tasks.clone(), from, to });
            }
            Action::Retire { executor } => {
                let needs = |task: &Task| task.executor == executor || task.sources().any(|source| source == executor);
                assert!(!self.running.values().any(needs), "a task still needs executor {executor}");
                self.forget(executor);
            }
            Action::Demand(_) | Action::Notice(_) => {}
        }
    }

    pub fn assert_nothing_is_left(&self) {
        assert!(self.scheduler.is_empty(), "the scheduler holds on to something");
        assert!(self.attempts.values().all(|ended| *ended), "an attempt was never declared ended");
        assert!(self.ledger.is_balanced(), "listeners never heard of an end");
    }
}
