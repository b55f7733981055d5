//! Executors come, fall silent and go.

use std::time::Duration;

use ferro_conf::settings::scheduling::NO_EXECUTOR_TIMEOUT;

use super::Scheduler;
use super::reports::End;
use crate::{Action, ExecutorId, JobOutcome, Placement, TaskOutcome};

pub(super) struct Loss {
    at: Duration,
    description: String,
}

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub(super) fn add_executor(&mut self, executor: ExecutorId, slots: u32, placement: Placement) {
        match (self.executors.get(executor), slots) {
            (Some(_), _) => {}
            (None, 0) => self.actions.push(Action::RemoveExecutor { executor, reason: "It has no task slot".into() }),
            (None, _) => self.executors.add(executor, slots, placement, self.clock.now(), self.epoch),
        }
    }

    pub(super) fn place_executor(&mut self, id: ExecutorId, placement: Placement) {
        let Some(executor) = self.executors.get_mut(id) else { return };
        if (&executor.site.node, &executor.rack) != (&placement.node, &placement.rack) {
            (executor.site.node, executor.rack) = (placement.node, placement.rack);
            for set in self.stages.values_mut().filter_map(|stage| stage.live.as_mut()) {
                set.relist_tasks_of(id, &self.executors);
            }
        }
    }

    /// Gives up on an executor that may still be alive.
    pub(super) fn remove_executor(&mut self, executor: ExecutorId, reason: &str, caused_by_application: bool) {
        self.actions.push(Action::RemoveExecutor { executor, reason: reason.to_owned() });
        self.lose_executor(executor, reason, caused_by_application);
    }

    pub(super) fn hear_from(&mut self, executor: ExecutorId) {
        if let Some(executor) = self.executors.get_mut(executor) {
            executor.last_heard = self.clock.now();
        }
    }

    pub(super) fn lose_executor(&mut self, executor: ExecutorId, reason: &str, caused_by_application: bool) {
        if self.executors.get(executor).is_none() {
            return;
        }
        let description = format!("Executor {executor} was lost: {reason}");
        self.lose_outputs(executor, &description);
        let crash = format!(
            "ExecutorLostFailure (executor {executor} exited caused by one of the running tasks) Reason: {reason}"
        );
        let earlier_actions = self.actions.len();
        for task in self.running.on_executor(executor) {
            let end = if caused_by_application { End::Crashed(crash.clone()) } else { TaskOutcome::Killed.into() };
            self.end_task(task, end);
        }
        // If one of those tasks aborted a stage, the others here need no killing.
        let is_needless = |action: &mut _| matches!(action, Action::Kill { executor: on, .. } if *on == executor);
        self.actions.extract_if(earlier_actions.., is_needless).for_each(drop);
        self.executors.remove(executor);
        self.last_loss = Some(Loss { at: self.clock.now(), description });
    }

    pub(super) fn expire_silent_executors(&mut self) {
        for executor in self.executors.silent_for(self.policy.silence, self.clock.now()) {
            let reason = format!("Executor heartbeat timed out after {} ms", self.policy.silence.as_millis());
            self.remove_executor(executor, &reason, true);
        }
    }

    pub(super) fn fail_jobs_without_executors(&mut self) {
        if !self.executors.is_empty() {
            return;
        }
        let (since, cause) = match &self.last_loss {
            Some(loss) => (loss.at, loss.description.clone()),
            None => {
                (Duration::ZERO, "None has registered: check that executors can start and reach the driver.".into())
            }
        };
        let (now, limit) = (self.clock.now(), self.policy.wait_for_executor);
        let starved = self.jobs.iter().filter(|(_, job)| now.saturating_sub(job.submitted.max(since)) >= limit);
        for job in starved.map(|(id, _)| *id).collect::<Vec<_>>() {
            let setting = NO_EXECUTOR_TIMEOUT.key();
            let message = format!("Job aborted because it has had no executor for {limit:?} ({setting}). {cause}");
            self.end_job(job, JobOutcome::Failed { message, error: None });
        }
    }
}
