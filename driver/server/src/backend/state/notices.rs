//! Keeps the books on what the scheduler says has happened, and tells the listeners.

use std::sync::Arc;

use ferro_scheduler::{EndReason, Exclusion, Notice, TaskId};
use ferro_status::Event;
use parking_lot::Mutex;

use super::{State, Task};
use crate::backend::{Payload, StageProgress, TaskResult, listeners};

impl State {
    pub(super) fn take_notice(&mut self, notice: Notice<Payload, TaskResult>) {
        if let Some(event) = self.event_for(notice) {
            self.status.post(event);
        }
    }

    fn event_for(&mut self, notice: Notice<Payload, TaskResult>) -> Option<Event> {
        Some(match notice {
            Notice::JobStarted { job, stages, .. } => {
                listeners::job_started(job, &self.jobs.active.get(&job)?.context, stages)
            }
            Notice::StageSubmitted { stage, attempt, tasks, job, .. } => {
                let progress = StageProgress { stage, tasks, running: 0, completed: 0, input_bytes: 0, done: false };
                let progress = Arc::new(Mutex::new(progress));
                self.jobs
                    .active
                    .get(&job)
                    .into_iter()
                    .for_each(|active| active.context.progress.lock().push(progress.clone()));
                self.stages.insert((stage, attempt), progress);
                self.demands.progress.tasks += u64::from(tasks);
                Event::StageSubmitted { stage, attempt, tasks }
            }
            Notice::StageCompleted { stage, attempt, failure } => {
                if let Some(progress) = self.stages.remove(&(stage, attempt)) {
                    let mut progress = progress.lock();
                    (progress.done, progress.running) = (true, 0);
                    self.demands.progress.tasks -= u64::from(progress.tasks - progress.completed);
                }
                Event::StageCompleted { stage, attempt, error: failure }
            }
            Notice::TaskEnded { task, reason, .. } => self.end_task(task, reason)?,
            Notice::TaskResubmitted { stage, attempt, .. } => {
                self.stages.get(&(stage, attempt))?.lock().tasks += 1;
                self.demands.progress.tasks += 1;
                return None;
            }
            Notice::SpeculativeTaskSubmitted { .. } => return None,
            Notice::ExecutorDecommissioning { executor } => {
                tracing::info!("executor {executor} is being decommissioned");
                self.leaving.insert(executor);
                Event::ExecutorDecommissioned { executor }
            }
            Notice::ExecutorRemoved { executor, reason } => {
                match self.leaving.remove(&executor) {
                    true => tracing::info!("executor {executor} has left: {reason}"),
                    false => tracing::warn!("lost executor {executor}: {reason}"),
                }
                Event::ExecutorRemoved { executor, reason }
            }
            Notice::Excluded { target, stage: None, failures } => {
                tracing::warn!("{target:?} is excluded after {failures} failures");
                self.instruments.excluded(&target, 1);
                listeners::exclusion(target, true)
            }
            Notice::Excluded { target: Exclusion::Executor(executor), stage: Some((stage, attempt)), .. } => {
                Event::ExecutorExcludedForStage { executor, stage, attempt }
            }
            Notice::Excluded { .. } => return None,
            Notice::Unexcluded { target } => {
                self.instruments.excluded(&target, -1);
                listeners::exclusion(target, false)
            }
            Notice::PoolCreated { name } => {
                tracing::warn!(
                    "the pool {name:?} is not defined, so it is FIFO with a weight of 1 and no minimum share"
                );
                return None;
            }
        })
    }

    fn end_task(&mut self, task: TaskId, reason: EndReason<TaskResult>) -> Option<Event> {
        let Task { info, attempt_id, work, metrics, accumulators, .. } = self.tasks.remove(&task)?;
        let succeeded = matches!(reason, EndReason::Success);
        if succeeded && work.succeeded.lock().insert(info.partition) {
            self.accumulators.extend(accumulators);
        }
        if let Some(answers) =
            self.gangs.get_mut(&attempt_id).filter(|_| succeeded).map(|gang| gang.leave(info.partition))
        {
            self.answer(answers);
        }
        if let Some(progress) = self.stages.get(&(info.stage, info.stage_attempt)) {
            let mut progress = progress.lock();
            let counts = succeeded && progress.completed < progress.tasks;
            progress.running = progress.running.saturating_sub(1);
            progress.completed += u32::from(counts);
            progress.input_bytes = progress.input_bytes.saturating_add(metrics.input_bytes);
            self.demands.progress.finished_tasks += u64::from(counts);
        }
        let (local, remote) = self.shuffle_bytes_read;
        self.shuffle_bytes_read =
            (local.saturating_add(metrics.shuffle_local_bytes), remote.saturating_add(metrics.shuffle_remote_bytes));
        Some(listeners::task_ended(info, reason, metrics))
    }
}
