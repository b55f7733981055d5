//! What follows from the end of a task.

use super::Scheduler;
use crate::exclusion::Failure;
use crate::executors::Site;
use crate::outputs::MAX_REDUCE_PARTITIONS;
use crate::running::RunningTask;
use crate::stage::Kind;
use crate::{Action, BlockSize, EndReason, MapLocation, Notice, TaskId, TaskOutcome};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub(super) fn end_task(&mut self, id: TaskId, outcome: TaskOutcome<R>) {
        let Some(task) = self.running.remove(id) else { return };
        let reason = match (&outcome, task.killed) {
            (TaskOutcome::Result(_) | TaskOutcome::MapOutput { .. }, killed) => match killed {
                Some(reason) if !self.is_of_use(&task) => EndReason::Killed { reason },
                _ => EndReason::Success,
            },
            (TaskOutcome::FetchFailed { shuffle, executor, message }, _) => {
                EndReason::FetchFailed { shuffle: *shuffle, executor: *executor, message: message.clone() }
            }
            (TaskOutcome::Failed { error, .. }, _) => EndReason::Failed { error: error.clone() },
            (TaskOutcome::Killed, killed) => EndReason::Killed { reason: killed.unwrap_or("its executor stopped it") },
        };
        self.announce_end(&task, reason);
        self.act_on_end(&task, outcome);
    }

    pub(super) fn announce_end(&mut self, task: &RunningTask, reason: EndReason<R>) {
        let RunningTask { id: task, executor, stage, attempt_number: attempt, index, .. } = *task;
        self.notify(Notice::TaskEnded { task, executor, stage, attempt, index, reason });
    }

    /// A task that outlived its stage has been told to die, even if the stage is now active anew. So has one whose
    /// attempt was rolled back.
    fn is_owned(&self, task: &RunningTask) -> bool {
        self.stages.get(&task.stage).is_some_and(|stage| stage.attempts.contains(&task.attempt))
    }

    /// Whether its stage would take its success, and has no other for that partition.
    fn is_of_use(&self, task: &RunningTask) -> bool {
        let is_wanted = |kind: &Kind<P>| match kind {
            Kind::Result(_, delivery) => !delivery.delivered[task.index as usize],
            Kind::Map(shuffle) => self.shuffles.get(shuffle.id).is_some_and(|maps| maps.location(task.index).is_none()),
        };
        self.is_owned(task) && self.stages.get(&task.stage).is_some_and(|stage| is_wanted(&stage.kind))
    }

    /// For a task that is no longer among the running.
    pub(super) fn act_on_end(&mut self, task: &RunningTask, outcome: TaskOutcome<R>) {
        self.executors.free_slot(task.executor, self.clock.now());
        self.queue.count_running(task.pool, -1);
        if self.stages.get_mut(&task.stage).and_then(|stage| stage.live_set(task.attempt)).is_none() {
            self.announce_if_drained(task.attempt);
        }
        if !self.is_owned(task) {
            return;
        }
        let is_barrier = self.stages.get(&task.stage).is_some_and(|stage| stage.kind.lineage().barrier);
        match outcome {
            TaskOutcome::Result(result) => self.accept_result(task, result),
            TaskOutcome::MapOutput { blocks } => self.accept_map_output(task, &blocks),
            TaskOutcome::FetchFailed { shuffle, executor, message } => {
                self.recover_from_fetch_failure(task, shuffle, executor, &message);
            }
            TaskOutcome::Failed { error, retry: true } if is_barrier => {
                self.break_barrier(task.stage, task.index, None, Some(error));
            }
            TaskOutcome::Failed { error, retry } => {
                if let Some(site) = self.executors.get(task.executor).map(|executor| executor.site.clone()) {
                    self.count_failure(task, site, if retry { self.policy.task_failures } else { 1 }, "", Some(error));
                }
            }
            TaskOutcome::Killed => {}
        }
        if let Some(set) = self.stages.get_mut(&task.stage).and_then(|stage| stage.live_set(task.attempt)) {
            set.stop(task.index, &self.executors);
            if is_barrier && set.pending > 0 {
                self.break_barrier(task.stage, task.index, Some(task.executor), None);
            }
        }
        self.update_queue(task.stage);
    }

    fn accept_result(&mut self, task: &RunningTask, result: R) {
        let Some(Kind::Result(_, delivery)) = self.stages.get_mut(&task.stage).map(|stage| &mut stage.kind) else {
            return self.reject_report(task, "a result instead of a map output");
        };
        let (job, partition) = (delivery.job, delivery.deliver(task.index));
        self.actions.extend(partition.map(|partition| Action::PartitionDone { job, partition, result }));
        let was_last = delivery.is_complete();
        self.finish_task(task, was_last);
    }

    fn accept_map_output(&mut self, task: &RunningTask, blocks: &[BlockSize]) {
        let Some(Kind::Map(shuffle)) = self.stages.get(&task.stage).map(|stage| &stage.kind) else {
            return self.reject_report(task, "a map output instead of a result");
        };
        if blocks.iter().any(|block| block.partition >= MAX_REDUCE_PARTITIONS) {
            return self.reject_report(task, &format!("more than {MAX_REDUCE_PARTITIONS} shuffle partitions"));
        }
        // If the executor lost its outputs while the task ran, this one may be among them.
        if self.executors.has_outputs_from(task.executor, task.epoch)
            && let Some(outputs) = self.shuffles.get_mut(shuffle.id)
        {
            outputs.register(task.index, MapLocation { executor: task.executor, task: task.id }, blocks);
            let was_last = outputs.is_complete();
            self.finish_task(task, was_last);
        }
    }

    /// Whichever attempt ran the task, the live one need not.
    fn finish_task(&mut self, task: &RunningTask, was_last: bool) {
        if was_last {
            self.complete_stage(task.stage);
        } else if let Some(set) = self.stages.get_mut(&task.stage).and_then(|stage| stage.live.as_mut()) {
            let attempt = set.attempt.id;
            if self.policy.speculation.is_some() && attempt == task.attempt && task.killed.is_none() {
                set.runtimes.add(self.clock.now() - task.started, task.records_read);
            }
            if set.finish(task.index) {
                self.kill_copies(attempt, task.index);
            }
        }
    }

    fn reject_report(&mut self, task: &RunningTask, what: &str) {
        let RunningTask { index, stage, executor, .. } = *task;
        let reason = format!("Task {index} in stage {stage} on executor {executor} reported {what}.");
        self.abort_stage(stage, &reason, None);
    }

    /// Aborts the stage if the task has now failed `limit` times. A zombie's failure does not count.
    pub(super) fn count_failure(&mut self, task: &RunningTask, site: Site, limit: u32, suffix: &str, error: Option<R>) {
        let RunningTask { id, index, stage, executor, run, attempt_number: number, .. } = *task;
        let Some(set) = self.stages.get_mut(&stage).and_then(|stage| stage.live_set(task.attempt)) else { return };
        let place = format!("{} executor {executor}", site.node);
        let failure = Failure { site, task: (task.attempt, index), at: self.clock.now() };
        let Some((failures, bans)) = set.count_failure(failure, &self.policy, &self.executors) else { return };
        self.announce_bans(bans, Some((stage, number)));
        if failures >= limit {
            let reason = format!(
                "Task {index} in stage {stage}.{number} failed {failures} times, most recent failure: \
                 Lost task {index}.{run} in stage {stage}.{number} (TID {id}) ({}){suffix}",
                place.trim_start()
            );
            self.abort_stage(stage, &reason, error);
        }
    }
}
