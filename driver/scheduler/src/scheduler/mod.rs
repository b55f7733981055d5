//! The state machine. Each submodule holds one family of its transitions.

mod dag;
mod dispatch;
mod health;
mod jobs;
mod membership;
mod recovery;
mod reports;
mod rollback;
mod stragglers;

use std::collections::BTreeMap;
use std::time::Duration;

use ferro_conf::settings::scheduling;
use ferro_conf::{Conf, Pool};

use crate::clock::Clock;
use crate::exclusion::Exclusions;
use crate::executors::Executors;
use crate::ids::{Epoch, Sequence};
use crate::policy::Policy;
use crate::queue::Queue;
use crate::running::RunningTasks;
use crate::shuffles::Shuffles;
use crate::stage::ActiveStage;
use crate::{Action, Event, JobId, JobOutcome, StageId};

/// Decides what runs where. `P` is a stage's payload and `R` a task's result or error.
pub struct Scheduler<P, R> {
    policy: Policy,
    clock: Clock,
    epoch: Epoch,
    jobs: BTreeMap<JobId, jobs::Job>,
    stages: BTreeMap<StageId, ActiveStage<P>>,
    shuffles: Shuffles,
    queue: Queue,
    running: RunningTasks,
    executors: Executors,
    last_loss: Option<membership::Loss>,
    excluded: Exclusions,
    /// By attempt: since when it has waited for an executor that it may use.
    unschedulable_since: BTreeMap<u64, Duration>,
    next_speculation: Duration,
    stage_ids: Sequence,
    attempt_ids: Sequence,
    task_ids: Sequence,
    /// The answer to the event in hand.
    actions: Vec<Action<P, R>>,
}

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// Says what is wrong with settings that cannot work together. Due at start-up.
    pub fn check(conf: &Conf) -> Result<(), String> {
        Policy::new(conf).check()
    }

    /// `pools` are those of the allocation file, and empty if there is none.
    pub fn new(conf: &Conf, pools: Vec<Pool>) -> Self {
        Self {
            policy: Policy::new(conf),
            clock: Clock::default(),
            epoch: Epoch::default(),
            jobs: BTreeMap::new(),
            stages: BTreeMap::new(),
            shuffles: Shuffles::default(),
            queue: Queue::new(conf.get(&scheduling::MODE), pools),
            running: RunningTasks::default(),
            executors: Executors::default(),
            last_loss: None,
            excluded: Exclusions::default(),
            unschedulable_since: BTreeMap::new(),
            next_speculation: Duration::ZERO,
            stage_ids: Sequence::default(),
            attempt_ids: Sequence::default(),
            task_ids: Sequence::default(),
            actions: Vec::new(),
        }
    }

    /// Takes in one event. `now` is the time since any fixed moment.
    #[must_use]
    pub fn handle(&mut self, event: Event<P, R>, now: Duration) -> Vec<Action<P, R>> {
        self.clock.observe(now);
        match event {
            Event::JobSubmitted { job, .. } | Event::MapStageSubmitted { job, .. } if self.jobs.contains_key(&job) => {}
            Event::JobSubmitted { job, stage, partitions, pool } => {
                self.submit_job(job, stage, partitions, pool.as_deref())
            }
            Event::MapStageSubmitted { job, shuffle, pool } => self.submit_map_stage(job, &shuffle, pool.as_deref()),
            Event::JobCancelled { job } => self.end_job(job, JobOutcome::Cancelled),
            Event::ShuffleReleased { shuffle } => self.release_shuffle(shuffle),
            Event::ExecutorAdded { executor, slots, placement } => self.add_executor(executor, slots, placement),
            Event::ExecutorPlaced { executor, placement } => self.place_executor(executor, placement),
            Event::Heartbeat { executor } => self.hear_from(executor),
            Event::ExecutorLost { executor, reason, caused_by_application } => {
                self.lose_executor(executor, &reason, caused_by_application);
            }
            Event::TaskEnded { task, outcome } => self.end_task(task, outcome.into()),
            Event::Tick => {
                self.expire_silent_executors();
                self.fail_jobs_without_executors();
                self.review_exclusions();
                self.review_unschedulable_stages();
                self.find_stragglers();
            }
        }
        self.dispatch();
        std::mem::take(&mut self.actions)
    }

    /// Whether nothing is left of any job, stage, shuffle or task.
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
            && self.stages.is_empty()
            && self.shuffles.is_empty()
            && self.queue.is_empty()
            && self.running.is_empty()
    }
}
