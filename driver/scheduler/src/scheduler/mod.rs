//! The state machine. Each submodule holds one family of its transitions.

mod barrier;
mod cancel;
mod dag;
mod decommission;
mod dispatch;
mod health;
mod homes;
mod jobs;
mod membership;
mod migration;
mod recovery;
mod reports;
mod rollback;
mod scaling;
mod stragglers;
mod submission;

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use ferro_conf::settings::scheduling;
use ferro_conf::{Conf, Pool};
use membership::Exit;
use submission::Goal;

use crate::allocation::Target;
use crate::clock::Clock;
use crate::departures::Departures;
use crate::drain::{Drain, Trigger};
use crate::exclusion::Exclusions;
use crate::executors::Executors;
use crate::ids::{Epoch, Sequence};
use crate::listings::Listings;
use crate::policy::Policy;
use crate::queue::Queue;
use crate::running::RunningTasks;
use crate::shuffles::Shuffles;
use crate::stage::ActiveStage;
use crate::{Action, Demand, Event, ExecutorId, Exits, JobId, Notice, StageId};

/// Decides what runs where. `P` is a stage's payload and `R` a task's result or error.
pub struct Scheduler<P, R> {
    policy: Policy,
    clock: Clock,
    epoch: Epoch,
    jobs: BTreeMap<JobId, jobs::Job>,
    held_jobs: BTreeMap<JobId, barrier::HeldJob<P>>,
    jobs_submitted: u64,
    /// Oldest first.
    cancelled_groups: VecDeque<String>,
    listings: Listings,
    stages: BTreeMap<StageId, ActiveStage<P>>,
    shuffles: Shuffles,
    queue: Queue,
    running: RunningTasks,
    executors: Executors,
    drains: BTreeMap<ExecutorId, Drain>,
    /// Whose turn it is to receive outputs.
    move_turns: Sequence,
    departures: Departures,
    exits: Exits,
    target: Target,
    demand: Demand,
    next_demand: Duration,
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
            held_jobs: BTreeMap::new(),
            jobs_submitted: 0,
            cancelled_groups: VecDeque::new(),
            listings: Listings::default(),
            stages: BTreeMap::new(),
            shuffles: Shuffles::default(),
            queue: Queue::new(conf.get(&scheduling::MODE), pools),
            running: RunningTasks::default(),
            executors: Executors::default(),
            drains: BTreeMap::new(),
            move_turns: Sequence::default(),
            departures: Departures::default(),
            exits: Exits::default(),
            target: Target::new(conf),
            demand: Demand { executors: scheduling::initial_executors(conf), ..Demand::default() },
            next_demand: Duration::ZERO,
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
        let (is_tick, drains) = (matches!(event, Event::Tick), self.drains.len());
        self.take_in(event);
        self.dispatch();
        if let Some(rule) = &self.policy.allocation {
            self.target.note_backlog(rule, self.queue.has_backlog(), self.clock.now());
        }
        if is_tick || self.drains.len() != drains {
            self.announce_demand();
        }
        std::mem::take(&mut self.actions)
    }

    fn take_in(&mut self, event: Event<P, R>) {
        match event {
            Event::JobSubmitted { job, stage, partitions, options } => {
                self.submit(job, Goal::results(stage, partitions), options);
            }
            Event::MapStageSubmitted { job, shuffle, options } => self.submit(job, Goal::Outputs(shuffle), options),
            Event::JobCancelled { job } => self.cancel_job(job),
            Event::StageCancelled { stage } => self.cancel_stage(stage),
            Event::GroupCancelled { group, future_jobs } => self.cancel_group(group, future_jobs),
            Event::TagCancelled { tag } => self.cancel_tag(&tag),
            Event::AllJobsCancelled => self.cancel_all(),
            Event::ShuffleCached { shuffle, cached } => self.shuffles.mark_cached(shuffle, cached),
            Event::ShuffleReleased { shuffle } => self.release_shuffle(shuffle),
            Event::ExecutorAdded { executor, cores, placement } => self.add_executor(executor, cores, placement),
            Event::ExecutorPlaced { executor, placement } => self.place_executor(executor, &placement),
            Event::Heartbeat { executor } => self.hear_from(executor),
            Event::ExecutorDecommissioned { executor } => {
                self.decommission(executor, Trigger::Signal);
                self.review_drain(executor);
            }
            Event::ExecutorDisconnected { executor } => self.disconnect(executor),
            Event::ExecutorLost { executor, reason, caused_by_application } => {
                self.disconnect(executor);
                self.explain_loss(executor, &reason, caused_by_application, Exit::Unexpected);
            }
            Event::NodeRemoved { node } => self.remove_node(&node),
            Event::OutputsMoved { shuffle, tasks, from, to, ok } => self.finish_move(shuffle, &tasks, from, to, ok),
            Event::TaskProgress { task, records } => self.running.note_progress(task, records),

            Event::TaskEnded { task, outcome } => self.end_task(task, outcome),
            Event::Tick => {
                self.expire_executors();
                self.fail_jobs_without_executors();
                self.review_exclusions();
                self.review_held_jobs();
                self.review_barrier_stages();
                self.review_unschedulable_stages();
                self.find_stragglers();
                self.review_allocation();
                self.review_drains();
            }
        }
    }

    fn notify(&mut self, notice: Notice<P, R>) {
        self.actions.push(Action::Notice(notice));
    }

    /// Whether nothing is left of any job, stage, shuffle or task.
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
            && self.held_jobs.is_empty()
            && self.listings.is_empty()
            && self.stages.is_empty()
            && self.shuffles.is_empty()
            && self.queue.is_empty()
            && self.running.is_empty()
            && self.unschedulable_since.is_empty()
            && self.departures.unexplained.values().all(|gone| gone.tasks.is_empty())
            && self.drains.values().all(|drain| drain.moves.is_empty())
    }
}
