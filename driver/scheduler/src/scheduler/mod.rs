//! The state machine. Each submodule holds one family of its transitions.

mod dag;
mod dispatch;
mod jobs;
mod membership;
mod recovery;
mod reports;

use std::collections::BTreeMap;
use std::time::Duration;

use ferro_conf::Conf;
use ferro_conf::settings::{application, scheduling};

use crate::clock::Clock;
use crate::executors::Executors;
use crate::ids::{Epoch, Sequence};
use crate::queue::Queue;
use crate::running::RunningTasks;
use crate::shuffles::Shuffles;
use crate::stage::ActiveStage;
use crate::{Action, Event, JobId, JobOutcome, StageId};

/// Decides what runs where. `P` is a stage's payload and `R` a task's result or error.
pub struct Scheduler<P, R> {
    limits: Limits,
    clock: Clock,
    epoch: Epoch,
    jobs: BTreeMap<JobId, jobs::Job>,
    stages: BTreeMap<StageId, ActiveStage<P>>,
    shuffles: Shuffles,
    queue: Queue,
    running: RunningTasks,
    executors: Executors,
    last_loss: Option<membership::Loss>,
    stage_ids: Sequence,
    attempt_ids: Sequence,
    task_ids: Sequence,
    /// The answer to the event in hand.
    actions: Vec<Action<P, R>>,
}

struct Limits {
    task_failures: u32,
    stage_attempts: u32,
    silence: Duration,
    wait_for_executor: Duration,
}

impl Limits {
    fn new(conf: &Conf) -> Self {
        Self {
            task_failures: conf.get(&scheduling::TASK_MAX_FAILURES).get(),
            stage_attempts: conf.get(&scheduling::STAGE_MAX_CONSECUTIVE_ATTEMPTS).get(),
            silence: application::network_timeout(conf),
            wait_for_executor: conf.get(&scheduling::NO_EXECUTOR_TIMEOUT).0,
        }
    }
}

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub fn new(conf: &Conf) -> Self {
        Self {
            limits: Limits::new(conf),
            clock: Clock::default(),
            epoch: Epoch::default(),
            jobs: BTreeMap::new(),
            stages: BTreeMap::new(),
            shuffles: Shuffles::default(),
            queue: Queue::default(),
            running: RunningTasks::default(),
            executors: Executors::default(),
            last_loss: None,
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
            Event::JobSubmitted { job, stage, partitions } => self.submit_job(job, stage, partitions),
            Event::MapStageSubmitted { job, shuffle } => self.submit_map_stage(job, &shuffle),
            Event::JobCancelled { job } => self.end_job(job, JobOutcome::Cancelled),
            Event::ShuffleReleased { shuffle } => self.release_shuffle(shuffle),
            Event::ExecutorAdded { executor, slots, placement } => self.add_executor(executor, slots, placement),
            Event::Heartbeat { executor } => self.hear_from(executor),
            Event::ExecutorLost { executor, reason, caused_by_application } => {
                self.lose_executor(executor, &reason, caused_by_application);
            }
            Event::TaskEnded { task, outcome } => self.end_task(task, outcome.into()),
            Event::Tick => {
                self.expire_silent_executors();
                self.fail_jobs_without_executors();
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
