//! What follows from the end of a task.

use super::Scheduler;
use crate::running::RunningTask;
use crate::shuffles::MAX_REDUCE_PARTITIONS;
use crate::stage::Kind;
use crate::{Action, BlockSize, MapLocation, TaskId, TaskOutcome};

pub(super) enum End<R> {
    Reported(TaskOutcome<R>),
    /// It went down with its executor, and may be to blame.
    Crashed(String),
}

impl<R> From<TaskOutcome<R>> for End<R> {
    fn from(outcome: TaskOutcome<R>) -> Self {
        Self::Reported(outcome)
    }
}

impl<P: Clone, R: Clone> Scheduler<P, R> {
    pub(super) fn end_task(&mut self, id: TaskId, end: End<R>) {
        let Some(task) = self.running.remove(id) else { return };
        self.executors.free_slot(task.executor);
        self.queue.count_running(task.pool, -1);
        if self.stages.get_mut(&task.stage).and_then(|stage| stage.live_set(task.attempt)).is_none() {
            self.announce_if_drained(task.attempt);
        }
        // A task that outlived its stage has been told to die, even if the stage is now active anew. So has one
        // whose attempt was rolled back.
        let attempts = self.stages.get(&task.stage).map(|stage| stage.attempts.as_slice()).unwrap_or_default();
        if !attempts.iter().any(|attempt| attempt.id == task.attempt) {
            return;
        }
        match end {
            End::Reported(TaskOutcome::Result(result)) => self.accept_result(task, result),
            End::Reported(TaskOutcome::MapOutput { blocks }) => self.accept_map_output(task, &blocks),
            End::Reported(TaskOutcome::FetchFailed { shuffle, executor, message }) => {
                self.recover_from_fetch_failure(task, shuffle, executor, &message);
            }
            End::Reported(TaskOutcome::Failed { error, retry }) => {
                self.count_failure(task, if retry { self.policy.task_failures } else { 1 }, "", Some(error));
            }
            End::Reported(TaskOutcome::Killed) => {}
            End::Crashed(cause) => self.count_failure(task, self.policy.task_failures, &format!(": {cause}"), None),
        }
        if let Some(set) = self.stages.get_mut(&task.stage).and_then(|stage| stage.live_set(task.attempt)) {
            set.stop(task.index, &self.executors);
        }
        self.update_queue(task.stage);
    }

    fn accept_result(&mut self, task: RunningTask, result: R) {
        let Some(Kind::Result(_, delivery)) = self.stages.get_mut(&task.stage).map(|stage| &mut stage.kind) else {
            return self.reject_report(task, "a result instead of a map output");
        };
        let (job, partition) = (delivery.job, delivery.deliver(task.index));
        self.actions.extend(partition.map(|partition| Action::PartitionDone { job, partition, result }));
        let was_last = delivery.is_complete();
        self.finish_task(task, was_last);
    }

    fn accept_map_output(&mut self, task: RunningTask, blocks: &[BlockSize]) {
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
    fn finish_task(&mut self, task: RunningTask, was_last: bool) {
        if was_last {
            self.complete_stage(task.stage);
        } else if let Some(set) = self.stages.get_mut(&task.stage).and_then(|stage| stage.live.as_mut()) {
            let attempt = set.attempt.id;
            let is_timed = self.policy.speculation.is_some() && attempt == task.attempt;
            if set.finish(task.index, is_timed.then(|| self.clock.now() - task.started)) {
                self.kill_copies(attempt, task);
            }
        }
    }

    fn reject_report(&mut self, task: RunningTask, what: &str) {
        let RunningTask { index, stage, executor, .. } = task;
        self.abort_stage(
            stage,
            &format!("Task {index} in stage {stage} on executor {executor} reported {what}."),
            None,
        );
    }

    /// Aborts the stage if the task has now failed `limit` times. A zombie's failure does not count.
    fn count_failure(&mut self, task: RunningTask, limit: u32, suffix: &str, error: Option<R>) {
        let RunningTask { id, index, stage, executor, run, .. } = task;
        let Some(set) = self.stages.get_mut(&stage).and_then(|stage| stage.live_set(task.attempt)) else { return };
        let Some(site) = self.executors.get(executor).map(|executor| &executor.site) else { return };
        let failures = set.count_failure(index, site.clone(), &self.policy, self.clock.now());
        let Some(failures) = failures.filter(|failures| *failures >= limit) else { return };
        let (attempt, place) = (set.attempt.number, format!("{} executor {executor}", site.node));
        let reason = format!(
            "Task {index} in stage {stage}.{attempt} failed {failures} times, most recent failure: \
             Lost task {index}.{run} in stage {stage}.{attempt} (TID {id}) ({}){suffix}",
            place.trim_start()
        );
        self.abort_stage(stage, &reason, error);
    }
}
