//! Giving free slots to pending tasks.

use super::Scheduler;
use crate::queue::PoolId;
use crate::running::RunningTask;
use crate::task_set::{Assignment, Offer};
use crate::{Action, StageId, TaskId};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// Due after any change to a stage's pending tasks or jobs: the queue holds just the stages with a task to launch.
    pub(super) fn update_queue(&mut self, id: StageId) {
        let Some(stage) = self.stages.get_mut(&id) else { return };
        let running = stage.live.as_mut().and_then(|set| set.has_pending().then_some(set.running));
        match (running, stage.jobs.first().and_then(|oldest| self.jobs.get_key_value(oldest))) {
            (Some(running), Some((oldest, job))) => self.queue.place(id, job.pool, *oldest, running),
            _ => self.queue.remove(id),
        }
    }

    pub(super) fn dispatch(&mut self) {
        let mut declined = None;
        while self.executors.has_free_slot()
            && let Some(next) = self.queue.next(declined.as_ref())
        {
            if let Some(reason) = self.lost_input(next.stage()) {
                self.fail_attempt(next.stage(), &reason);
                // The parents that now run again may rank ahead of it.
                declined = None;
            } else if self.launch_one(next.stage(), next.pool()).is_none() {
                declined = Some(next);
            }
        }
    }

    fn lost_input(&self, id: StageId) -> Option<String> {
        self.stages.get(&id)?.live.as_ref()?.lost_input.clone()
    }

    fn launch_one(&mut self, id: StageId, pool: PoolId) -> Option<TaskId> {
        let stage = self.stages.get_mut(&id)?;
        let set = stage.live.as_mut()?;
        let (now, epoch, attempt) = (self.clock.now(), self.epoch, set.attempt.id);
        let offer = Offer { executors: &self.executors, excluded: &self.excluded, policy: &self.policy, now };
        let Assignment { index, executor, run, locality } = set.assign(&offer)?;
        let task = TaskId(self.task_ids.take());
        self.executors.occupy_slot(executor, task);
        self.running.insert(RunningTask {
            id: task,
            executor,
            stage: id,
            attempt,
            index,
            epoch,
            run,
            started: now,
            pool,
        });
        let (partition, stage) = (stage.kind.partition(index), set.attempt.clone());
        self.actions.push(Action::Launch { executor, task, attempt: run, partition, locality, stage });
        self.unschedulable_since.remove(&attempt);
        self.queue.count_running(pool, 1);
        self.update_queue(id);
        Some(task)
    }
}
