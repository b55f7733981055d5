//! Executors come, fall silent and go.

use std::time::Duration;

use ferro_conf::settings::scheduling::{NO_EXECUTOR_TIMEOUT, TASK_CPUS};

use super::Scheduler;
use crate::departures::{Cause, Unexplained};
use crate::executors::Site;
use crate::{Action, EndReason, ExecutorId, JobOutcome, Notice, Placement, TaskOutcome};

/// How an executor came to go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    Retired,
    Removed,
    Unexpected,
}

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub(super) fn add_executor(&mut self, executor: ExecutorId, cores: u32, placement: Placement) {
        if self.executors.get(executor).is_some() {
            return;
        }
        self.blame_unexplained(executor);
        let (site, slots) = (Site { executor, node: placement.node.clone() }, cores / self.policy.task_cpus);
        let reason = if slots == 0 {
            format!("It has no task slot: its {cores} cores are fewer than {}", TASK_CPUS.key())
        } else if self.excluded.bars(&site) {
            "It or its node is excluded after failures".to_owned()
        } else {
            self.executors.add(site, slots, self.clock.now(), self.epoch);
            self.place_executor(executor, &placement);
            return self.review_held_jobs();
        };
        self.actions.push(Action::RemoveExecutor { executor, reason });
    }

    pub(super) fn hear_from(&mut self, executor: ExecutorId) {
        if let Some(executor) = self.executors.get_mut(executor) {
            executor.last_heard = self.clock.now();
        }
    }

    /// Gives up on an executor that may still be alive.
    pub(super) fn remove_executor(&mut self, executor: ExecutorId, reason: &str, caused_by_application: bool) {
        self.actions.push(Action::RemoveExecutor { executor, reason: reason.to_owned() });
        self.disconnect(executor);
        self.explain_loss(executor, reason, caused_by_application, Exit::Removed);
    }

    pub(super) fn remove_node(&mut self, node: &str) {
        let reason = format!("Its node {node} was removed");
        let is_there = |site: &&Site| !node.is_empty() && site.node == node;
        let gone = self.departures.unexplained.values().map(|gone| &gone.site).filter(is_there);
        for executor in gone.map(|site| site.executor).collect::<Vec<_>>() {
            self.explain_loss(executor, &reason, false, Exit::Unexpected);
        }
        let live = self.executors.iter().map(|executor| &executor.site).filter(is_there);
        for executor in live.map(|site| site.executor).collect::<Vec<_>>() {
            self.remove_executor(executor, &reason, false);
        }
    }

    /// The part of a loss that need not wait for its reason: the outputs are gone, and the tasks are pending again.
    pub(super) fn disconnect(&mut self, executor: ExecutorId) {
        let Some(gone) = self.executors.remove(executor) else { return };
        self.departures.add(gone.site, self.drains.remove(&executor).is_some(), self.clock.now());
        self.drains.values_mut().for_each(|drain| drain.moves.retain(|(_, to), _| *to != executor));
        let earlier_actions = self.actions.len();
        self.lose_outputs(executor, &Cause { text: "Shuffle output is missing".into(), executor: Some(executor) });
        for id in self.running.on_executor(executor) {
            let Some(task) = self.running.remove(id) else { continue };
            self.act_on_end(&task, TaskOutcome::Killed);
            self.departures.unexplained.entry(executor).and_modify(|gone| gone.tasks.push(task));
        }
        // If that has ended an attempt, its other tasks here need no killing.
        let is_needless = |action: &mut _| matches!(action, Action::Kill { executor: on, .. } if *on == executor);
        self.actions.extract_if(earlier_actions.., is_needless).for_each(drop);
    }

    /// The rest of it: the blame, and everything that shows the reason.
    pub(super) fn explain_loss(&mut self, executor: ExecutorId, reason: &str, caused_by_application: bool, exit: Exit) {
        let Some(Unexplained { site, tasks, .. }) = self.departures.explain(executor, reason) else { return };
        let was_decommissioned = self.departures.was_decommissioned(executor);
        let caused_by_application = caused_by_application && !was_decommissioned;
        *match exit {
            Exit::Retired if was_decommissioned => &mut self.exits.gracefully_decommissioned,
            _ if was_decommissioned => &mut self.exits.decommission_unfinished,
            Exit::Retired | Exit::Removed => &mut self.exits.killed_by_driver,
            Exit::Unexpected => &mut self.exits.unexpected,
        } += 1;
        for task in &tasks {
            self.announce_end(task, EndReason::ExecutorLost { reason: reason.to_owned(), caused_by_application });
        }
        self.notify(Notice::ExecutorRemoved { executor, reason: reason.to_owned() });
        let crash = format!(
            ": ExecutorLostFailure (executor {executor} exited caused by one of the running tasks) Reason: {reason}"
        );
        for task in tasks.iter().filter(|_| caused_by_application) {
            self.count_failure(task, site.clone(), self.policy.task_failures, &crash, None);
        }
        let verdicts = self.stages.iter().filter_map(|(id, stage)| Some((*id, stage.verdict.clone()?)));
        for (id, verdict) in verdicts.filter(|(_, verdict)| verdict.executor == Some(executor)).collect::<Vec<_>>() {
            self.abort_stage(id, &self.departures.describe(&verdict), None);
        }
    }

    fn blame_unexplained(&mut self, executor: ExecutorId) {
        self.explain_loss(executor, "Its connection closed, and no reason came", true, Exit::Unexpected);
    }

    pub(super) fn expire_executors(&mut self) {
        let now = self.clock.now();
        for executor in self.executors.silent_for(self.policy.silence, now) {
            let reason = format!("Executor heartbeat timed out after {} ms", self.policy.silence.as_millis());
            self.remove_executor(executor, &reason, true);
        }
        let overdue = self.departures.unexplained.iter();
        let overdue = overdue.filter(|(_, gone)| now - gone.since >= self.policy.wait_for_reason);
        for executor in overdue.map(|(executor, _)| *executor).collect::<Vec<_>>() {
            self.blame_unexplained(executor);
        }
    }

    pub(super) fn fail_jobs_without_executors(&mut self) {
        if !self.executors.is_empty() {
            return;
        }
        let (since, last) = self.departures.latest.map_or((Duration::ZERO, None), |(at, last)| (at, Some(last)));
        let (now, limit) = (self.clock.now(), self.policy.wait_for_executor);
        let starved = self.jobs.iter().filter(|(_, job)| now.saturating_sub(job.submitted.max(since)) >= limit);
        for job in starved.map(|(id, _)| *id).collect::<Vec<_>>() {
            let text = format!(
                "Job aborted because it has had no executor for {limit:?} ({}). None has registered{}: check that \
                 executors can start and reach the driver.",
                NO_EXECUTOR_TIMEOUT.key(),
                if last.is_some() { " since the last one went" } else { "" }
            );
            let message = self.departures.describe(&Cause { text, executor: last });
            self.end_job(job, JobOutcome::Failed { message, error: None });
        }
    }
}
