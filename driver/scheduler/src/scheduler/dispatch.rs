//! Giving free slots to pending tasks.

use super::Scheduler;
use crate::running::RunningTask;
use crate::{Action, StageId, TaskId};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// Due after any change to a stage's pending tasks or jobs: the queue holds just the stages with a task to launch.
    pub(super) fn update_queue(&mut self, id: StageId) {
        let Some(stage) = self.stages.get_mut(&id) else { return };
        match (stage.live.as_mut().is_some_and(|set| set.has_pending()), stage.jobs.first()) {
            (true, Some(oldest)) => self.queue.place(id, *oldest),
            _ => self.queue.remove(id),
        }
    }

    pub(super) fn dispatch(&mut self) {
        let mut declined = None;
        while self.executors.has_free_slot()
            && let Some(next) = self.queue.next(declined)
        {
            if let Some(reason) = self.lost_input(next.stage) {
                self.fail_attempt(next.stage, &reason);
                // The parents that now run again may rank ahead of it.
                declined = None;
            } else if self.launch_one(next.stage).is_none() {
                declined = Some(next);
            }
        }
    }

    fn lost_input(&self, id: StageId) -> Option<String> {
        self.stages.get(&id)?.live.as_ref()?.lost_input.clone()
    }

    fn launch_one(&mut self, id: StageId) -> Option<TaskId> {
        let stage = self.stages.get_mut(&id)?;
        let set = stage.live.as_mut()?;
        let (index, executor) = set.assign(&self.executors)?;
        let task = TaskId(self.task_ids.take());
        self.executors.occupy_slot(executor, task);
        let attempt = set.attempt.id;
        self.running.insert(RunningTask { id: task, executor, stage: id, attempt, index, epoch: self.epoch });
        self.actions.push(Action::Launch {
            executor,
            task,
            attempt: set.earlier_runs(index),
            partition: stage.kind.partition(index),
            stage: set.attempt.clone(),
        });
        if !set.has_pending() {
            self.queue.remove(id);
        }
        Some(task)
    }
}
