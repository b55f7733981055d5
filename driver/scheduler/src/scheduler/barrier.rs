//! Barrier stages, whose tasks all run at the same time or not at all.

use std::time::Duration;

use ferro_conf::settings::scheduling::DYNAMIC_ALLOCATION;

use super::Scheduler;
use super::submission::Goal;
use crate::departures::Cause;
use crate::queue::PoolId;
use crate::{ExecutorId, JobId, JobOptions, StageId, TaskId};

/// A job that does not start until there are `size` slots.
pub(super) struct HeldJob<P> {
    goal: Goal<P>,
    pub options: JobOptions,
    size: u32,
    since: Duration,
}

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// The tasks of the largest barrier stage that has to run, which are 0 if there is none.
    pub(super) fn barrier_size(&self, goal: &Goal<P>) -> Result<u32, String> {
        let maps = self.survey(goal).into_iter().filter(|(shuffle, runs)| *runs && shuffle.stage.barrier);
        let mut size = maps.map(|(shuffle, _)| shuffle.stage.tasks).max().unwrap_or(0);
        if let Goal::Results(stage, partitions) = goal
            && stage.barrier
        {
            let (wanted, all) = (partitions.len() as u32, stage.tasks);
            if (1..all).contains(&wanted) {
                return Err(format!(
                    "Barrier execution mode does not allow a job on {wanted} of a barrier stage's {all} partitions, \
                     as take() and first() run. Use collect()."
                ));
            }
            size = size.max(wanted);
        }
        if size > 0 && self.policy.allocation.is_some() {
            let setting = DYNAMIC_ALLOCATION.key();
            return Err(format!("Barrier execution mode does not support dynamic allocation. Turn off {setting}."));
        }
        Ok(size)
    }

    pub(super) fn hold_for_slots(&mut self, job: JobId, goal: Goal<P>, options: JobOptions, size: u32) {
        self.held_jobs.insert(job, HeldJob { goal, options, size, since: self.clock.now() });
        self.review_held_jobs();
    }

    fn barrier_slots(&self) -> u32 {
        let open = self.executors.usable().filter(|executor| !self.excluded.bars(&executor.site));
        open.fold(0, |slots, executor| slots.saturating_add(executor.slots))
    }

    /// Why to give up on a stage of `size` tasks that has lacked slots `since` then, once all the checks have failed.
    fn lack_of_slots(&self, size: u32, since: Duration) -> Option<String> {
        let limit = self.policy.barrier_check_interval.saturating_mul(self.policy.barrier_check_failures);
        (self.clock.now() - since >= limit).then(|| {
            format!(
                "Barrier execution mode needs {size} slots at once, and after {limit:?} the cluster has {}. Add \
                 executors, or repartition the stage's input to fewer partitions.",
                self.barrier_slots()
            )
        })
    }

    pub(super) fn review_held_jobs(&mut self) {
        if self.held_jobs.is_empty() {
            return;
        }
        let slots = self.barrier_slots();
        for (job, held) in std::mem::take(&mut self.held_jobs) {
            if held.size <= slots {
                self.start_job(job, held.goal, held.options);
            } else if let Some(message) = self.lack_of_slots(held.size, held.since) {
                self.refuse(job, message);
            } else {
                self.held_jobs.insert(job, held);
            }
        }
    }

    /// The cluster may shrink after a job has passed its check.
    pub(super) fn review_barrier_stages(&mut self) {
        let barriers = self.stages.iter().filter(|(_, stage)| stage.kind.lineage().barrier);
        for id in barriers.map(|(id, _)| *id).collect::<Vec<_>>() {
            let (slots, now) = (self.barrier_slots(), self.clock.now());
            let Some(set) = self.stages.get_mut(&id).and_then(|stage| stage.live.as_mut()) else { continue };
            set.cramped_since = (set.pending > slots).then(|| set.cramped_since.unwrap_or(now));
            let (size, since) = (set.size, set.cramped_since);
            if let Some(reason) = since.and_then(|since| self.lack_of_slots(size, since)) {
                self.abort_stage(id, &reason, None);
            }
        }
    }

    /// Launches all `size` tasks, or none.
    pub(super) fn launch_together(&mut self, id: StageId, pool: PoolId, size: u32) -> bool {
        let open = self.executors.with_free_slot().filter(|executor| !self.excluded.bars(&executor.site));
        if open.map(|executor| u64::from(executor.free_slots())).sum::<u64>() < size.into() {
            return false;
        }
        let first = self.task_ids.peek();
        let assignments: Vec<_> = (first..).map_while(|task| self.assign(id, TaskId(task))).collect();
        if assignments.len() == size as usize {
            assignments.into_iter().for_each(|assignment| self.launch(id, pool, assignment));
            return true;
        }
        assignments.iter().for_each(|assignment| self.executors.free_slot(assignment.executor, self.clock.now()));
        if let Some(set) = self.stages.get_mut(&id).and_then(|stage| stage.live.as_mut()) {
            set.withdraw(&assignments, &self.executors);
        }
        false
    }

    /// No task of a barrier stage runs again alone. `executor` is named if it, and not the task, may be at fault.
    pub(super) fn break_barrier(&mut self, id: StageId, index: u32, executor: Option<ExecutorId>, error: Option<R>) {
        let text = format!("Stage failed because barrier task {index} of stage {id} finished unsuccessfully");
        self.fail_attempt(id, Cause { text, executor }, error);
    }
}
