//! Attempts of stages.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferro_scheduler::{ExecutorId, JobId, StageId, TaskId};

use super::measures::Distributions;
use super::retention::{TaskList, clip};
use super::{Job, Store, Work, update};
use crate::{StageInfo, TaskInfo, Timestamp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StageState {
    Pending,
    Active,
    Complete,
    Failed,
    Skipped,
}

impl StageState {
    pub const ALL: [Self; 5] = [Self::Pending, Self::Active, Self::Complete, Self::Failed, Self::Skipped];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "PENDING",
            Self::Active => "ACTIVE",
            Self::Complete => "COMPLETE",
            Self::Failed => "FAILED",
            Self::Skipped => "SKIPPED",
        }
    }
}

#[derive(Clone)]
pub(crate) struct Stage {
    pub info: Arc<StageInfo>,
    pub attempt: u32,
    pub state: StageState,
    pub tasks: u32,
    pub jobs: Vec<JobId>,
    /// These three are its first job's.
    pub pool: String,
    pub description: Option<String>,
    pub query: Option<u64>,
    pub submitted: Option<Timestamp>,
    pub first_launch: Option<Timestamp>,
    pub completed: Option<Timestamp>,
    pub error: Option<String>,
    pub excluded: Vec<ExecutorId>,
    pub running: BTreeMap<TaskId, TaskInfo>,
    /// Tasks that succeeded, not counting a second copy.
    pub done: u32,
    /// A bit for each index that is done, while the attempt is active.
    pub(super) done_bits: Vec<u64>,
    pub work: Work,
    pub by_executor: BTreeMap<ExecutorId, Work>,
    /// Tasks that ended, by `Locality as usize`.
    pub by_locality: [u64; 5],
    /// Rows and nanoseconds of each operator.
    pub operators: Vec<(u64, u64)>,
    pub(super) distributions: Distributions,
    pub(super) finished: TaskList,
}

impl Stage {
    fn pending(info: &Arc<StageInfo>, attempt: u32, job: &Job) -> Self {
        Self {
            info: info.clone(),
            attempt,
            state: StageState::Pending,
            tasks: info.tasks,
            jobs: vec![job.id],
            pool: job.pool.clone(),
            description: job.description.clone(),
            query: job.query,
            submitted: None,
            first_launch: None,
            completed: None,
            error: None,
            excluded: Vec::new(),
            running: BTreeMap::new(),
            done: 0,
            done_bits: Vec::new(),
            work: Work::default(),
            by_executor: BTreeMap::new(),
            by_locality: [0; 5],
            operators: vec![(0, 0); info.operators.len()],
            distributions: Distributions::default(),
            finished: TaskList::default(),
        }
    }

    pub fn is_over(&self) -> bool {
        !matches!(self.state, StageState::Pending | StageState::Active)
    }
}

impl Store {
    pub fn attempts(&self, id: StageId) -> impl DoubleEndedIterator<Item = &Arc<Stage>> {
        self.stages.range((id, 0)..=(id, u32::MAX)).map(|(_, stage)| stage)
    }

    pub fn latest_attempt(&self, id: StageId) -> Option<&Arc<Stage>> {
        self.attempts(id).next_back()
    }

    /// Lets `job` join the attempt that is under way, or adds a pending one.
    pub(super) fn expect_stage(&mut self, info: &Arc<StageInfo>, job: &Job) -> StageState {
        let latest = self.latest_attempt(info.id).map(|stage| (stage.attempt, stage.state));
        let attempt = match latest {
            Some((attempt, state @ (StageState::Pending | StageState::Active))) => {
                update(&mut self.stages, &(info.id, attempt), |stage| stage.jobs.push(job.id));
                return state;
            }
            Some((attempt, _)) => attempt.saturating_add(1),
            None => 0,
        };
        self.stages.insert((info.id, attempt), Arc::new(Stage::pending(info, attempt, job)));
        StageState::Pending
    }

    /// A skipped stage has an id of its own, unless it ran for a job that is still running.
    pub(super) fn list_skipped(&mut self, info: &Arc<StageInfo>, job: &Job) -> StageState {
        let state = StageState::Skipped;
        if self.latest_attempt(info.id).is_none() {
            self.stages.insert((info.id, 0), Arc::new(Stage { state, ..Stage::pending(info, 0, job) }));
        }
        state
    }

    /// Gives up on a pending stage, unless another job waits for it.
    pub(super) fn skip_stage(&mut self, id: StageId) {
        let Some(stage) = self.latest_attempt(id) else { return };
        if stage.state == StageState::Pending && !stage.jobs.iter().any(|job| self.running_jobs.contains_key(job)) {
            let key = (id, stage.attempt);
            update(&mut self.stages, &key, |stage| stage.state = StageState::Skipped);
        }
    }

    pub(super) fn submit_stage(&mut self, id: StageId, attempt: u32, tasks: u32, time: Timestamp) {
        let mut users = self.running_jobs.values().filter_map(|job| {
            let (info, _) = job.stages.iter().find(|(stage, _)| stage.id == id)?;
            Some((self.jobs.get(&job.id)?, info))
        });
        let Some((first, info)) = users.next() else { return };
        let mut stage = Stage::pending(info, attempt, first);
        stage.jobs.extend(users.map(|(job, _)| job.id));
        (stage.state, stage.tasks, stage.submitted) = (StageState::Active, tasks, Some(time));
        for job in &stage.jobs {
            update(&mut self.jobs, job, |job| job.set_state(id, StageState::Active));
        }
        // The number of a pending attempt was only a guess.
        if let Some(guess) = self.latest_attempt(id).filter(|it| it.state == StageState::Pending).map(|it| it.attempt) {
            self.stages.remove(&(id, guess));
        }
        let replaced = self.stages.insert((id, attempt), Arc::new(stage));
        self.retained_tasks -= replaced.map_or(0, |stage| stage.finished.len());
        self.forget_stages();
    }

    pub(super) fn complete_stage(&mut self, id: StageId, attempt: u32, error: Option<&str>, time: Timestamp) {
        let Some(stage) = self.stages.get_mut(&(id, attempt)).filter(|stage| !stage.is_over()) else { return };
        let stage = Arc::make_mut(stage);
        stage.state = if error.is_some() { StageState::Failed } else { StageState::Complete };
        (stage.completed, stage.error, stage.done_bits) = (Some(time), error.map(clip), Vec::new());
        if self.incomplete {
            // Their ends may have been dropped.
            stage.running.clear();
        }
        *if error.is_some() { &mut self.totals.failed_stages } else { &mut self.totals.completed_stages } += 1;
        for job in &stage.jobs {
            update(&mut self.jobs, job, |job| job.set_state(id, stage.state));
        }
        self.forget_stages();
    }
}
