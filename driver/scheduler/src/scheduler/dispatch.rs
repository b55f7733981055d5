//! Giving free slots to pending tasks.

use super::Scheduler;
use crate::queue::PoolId;
use crate::running::RunningTask;
use crate::task_set::{Assignment, Offer};
use crate::{Action, StageId, TaskId};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// Due after any change to a stage's pending tasks or jobs: the queue holds just the stages with a task to launch.
    pub(super) fn update_queue(&mut self, id: StageId) {
        let Some(stage) = self.stages.get(&id) else { return };
        let running = stage.live.as_ref().filter(|set| set.pending + set.pending_copies() > 0).map(|set| set.running);
        match (running, stage.jobs.first().and_then(|oldest| self.jobs.get_key_value(oldest))) {
            (Some(running), Some((oldest, job))) => self.queue.place(id, job.pool, *oldest, running),
            _ => self.queue.remove(id),
        }
    }

    pub(super) fn dispatch(&mut self) {
        let mut declined = None;
        while self.executors.has_free_slot()
            && let Some(next) = self.queue.next(declined.as_ref())
            && let Some(stage) = self.stages.get(&next.stage())
            && let Some(set) = &stage.live
        {
            let (id, pool) = (next.stage(), next.pool());
            if let Some(cause) = set.lost_input.clone() {
                self.fail_attempt(id, cause, None);
                // The parents that now run again may rank ahead of it.
                declined = None;
            } else if set.is_barrier {
                if !self.launch_together(id, pool, set.size) {
                    declined = Some(next);
                }
            } else if let Some(assignment) = self.assign(id, TaskId(self.task_ids.peek())) {
                self.launch(id, pool, assignment);
            } else {
                declined = Some(next);
            }
        }
    }

    /// Takes a slot for one of the stage's tasks, which is to be known as `task`.
    pub(super) fn assign(&mut self, id: StageId, task: TaskId) -> Option<Assignment> {
        let (executors, now) = (&self.executors, self.clock.now());
        let offer = Offer { executors, excluded: &self.excluded, policy: &self.policy, now };
        let assignment = self.stages.get_mut(&id)?.live.as_mut()?.assign(&offer)?;
        self.executors.occupy_slot(assignment.executor, task);
        Some(assignment)
    }

    pub(super) fn launch(&mut self, id: StageId, pool: PoolId, assignment: Assignment) {
        let Some((stage, Some(set))) = self.stages.get(&id).map(|stage| (stage, &stage.live)) else { return };
        let Assignment { index, executor, run, locality, speculative } = assignment;
        let task = TaskId(self.task_ids.take());
        self.running.insert(RunningTask {
            id: task,
            executor,
            stage: id,
            attempt: set.attempt.id,
            attempt_number: set.attempt.number,
            index,
            epoch: self.epoch,
            run,
            started: self.clock.now(),
            pool,
            sources: set.sources.clone(),
            records_read: 0,
            killed: None,
        });
        self.unschedulable_since.remove(&set.attempt.id);
        let (partition, stage) = (stage.kind.partition(index), set.attempt.clone());
        self.actions.push(Action::Launch {
            executor,
            task,
            attempt: run,
            index,
            partition,
            locality,
            speculative,
            stage,
        });
        self.queue.count_running(pool, 1);
        self.update_queue(id);
    }
}
