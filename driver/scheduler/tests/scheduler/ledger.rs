//! A listener, who checks that whatever begins ends exactly once, and in an order that makes sense.

use std::collections::{BTreeMap, BTreeSet};

use ferro_scheduler::{Action, Exclusion, ExecutorId, JobId, Notice, StageId, TaskId};

use crate::cluster::Work;

#[derive(Default)]
pub struct Ledger {
    /// The stages that each active job lists.
    pub jobs: BTreeMap<JobId, Vec<StageId>>,
    pub decommissioning: BTreeSet<ExecutorId>,
    /// By stage, the number of the attempt that is open.
    attempts: BTreeMap<StageId, u32>,
    submitted: BTreeSet<(StageId, u32)>,
    tasks: BTreeMap<TaskId, (ExecutorId, StageId, u32, u32)>,
    latest_task: Option<TaskId>,
    removed: BTreeSet<ExecutorId>,
    excluded: BTreeSet<Exclusion>,
}

impl Ledger {
    pub fn record(&mut self, action: &Action<Work, u64>) {
        match action {
            Action::Launch { executor, task, index, stage, .. } => {
                assert!(self.latest_task.replace(*task) < Some(*task), "task id {task} was repeated");
                assert_eq!(self.attempts.get(&stage.stage), Some(&stage.number), "a launch outside an open attempt");
                assert!(!self.decommissioning.contains(executor), "executor {executor} takes no tasks");
                assert!(!self.excluded.contains(&Exclusion::Executor(*executor)), "executor {executor} is excluded");
                self.tasks.insert(*task, (*executor, stage.stage, stage.number, *index));
            }
            Action::JobEnded { job, .. } => {
                self.jobs.remove(job);
                assert!(self.attempts.keys().all(|stage| self.is_listed(stage)), "a stage outlives its jobs");
            }
            Action::Notice(notice) => self.note(notice),
            _ => {}
        }
    }

    fn is_listed(&self, stage: &StageId) -> bool {
        self.jobs.values().any(|stages| stages.contains(stage))
    }

    fn note(&mut self, notice: &Notice<Work, u64>) {
        match notice {
            Notice::JobStarted { job, stages, .. } => {
                assert!(stages.iter().all(|stage| stage.parents.iter().all(|parent| *parent < stage.id)));
                assert!(self.jobs.insert(*job, stages.iter().map(|stage| stage.id).collect()).is_none());
            }
            Notice::StageSubmitted { stage, attempt, tasks, job, .. } => {
                assert!(self.jobs[job].contains(stage) && *tasks > 0);
                assert!(self.submitted.insert((*stage, *attempt)), "attempt {stage}.{attempt} was repeated");
                assert_eq!(self.attempts.insert(*stage, *attempt), None, "stage {stage} has two live attempts");
            }
            Notice::StageCompleted { stage, attempt, .. } => assert_eq!(self.attempts.remove(stage), Some(*attempt)),
            Notice::TaskEnded { task, executor, stage, attempt, index, .. } => {
                assert_eq!(self.tasks.remove(task), Some((*executor, *stage, *attempt, *index)), "task {task}");
            }
            Notice::TaskResubmitted { stage, attempt, .. }
            | Notice::SpeculativeTaskSubmitted { stage, attempt, .. } => {
                assert_eq!(self.attempts.get(stage), Some(attempt));
            }
            Notice::ExecutorDecommissioning { executor } => assert!(self.decommissioning.insert(*executor)),
            Notice::ExecutorRemoved { executor, .. } => {
                assert!(self.removed.insert(*executor), "executor {executor} was removed twice");
                assert!(self.tasks.values().all(|(on, ..)| on != executor), "a task outlives executor {executor}");
            }
            Notice::Excluded { target, stage: None, .. } => assert!(self.excluded.insert(target.clone())),
            Notice::Unexcluded { target } => assert!(self.excluded.remove(target)),
            Notice::Excluded { .. } | Notice::PoolCreated { .. } => {}
        }
    }

    pub fn is_balanced(&self) -> bool {
        self.jobs.is_empty() && self.attempts.is_empty() && self.tasks.is_empty()
    }
}
