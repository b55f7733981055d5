//! Jobs, and how far each has come.

use std::sync::Arc;

use ferro_conf::settings::scheduling::MODE;
use ferro_conf::{Pool, SchedulingMode};
use ferro_scheduler::{JobId, StageId};

use super::retention::{clip, forget_oldest};
use super::{Stage, StageState, Store, Work, update};
use crate::{JobInfo, Timestamp};

/// Of a job or a query.
#[derive(Clone)]
pub(crate) enum Outcome {
    Running,
    Succeeded(Timestamp),
    Failed(Timestamp, String),
}

impl Outcome {
    pub(super) fn new(error: Option<&str>, time: Timestamp) -> Self {
        error.map_or(Self::Succeeded(time), |error| Self::Failed(time, clip(error)))
    }

    pub fn ended(&self) -> Option<Timestamp> {
        match *self {
            Self::Running => None,
            Self::Succeeded(time) | Self::Failed(time, _) => Some(time),
        }
    }

    pub fn error(&self) -> Option<&str> {
        if let Self::Failed(_, error) = self { Some(error) } else { None }
    }

    pub fn job_status(&self) -> &'static str {
        match self {
            Self::Running => "RUNNING",
            Self::Succeeded(_) => "SUCCEEDED",
            Self::Failed(..) => "FAILED",
        }
    }
}

#[derive(Clone)]
pub(crate) struct Job {
    pub id: JobId,
    pub name: String,
    pub description: Option<String>,
    pub group: Option<String>,
    pub tags: Vec<String>,
    pub pool: String,
    pub query: Option<u64>,
    pub submitted: Timestamp,
    pub outcome: Outcome,
    pub stages: Vec<JobStage>,
    pub failed_stages: u64,
    /// Tasks that succeeded, not counting a second copy.
    pub done: u64,
    pub work: Work,
}

/// A stage as one job sees it: what another job has computed is skipped.
#[derive(Clone)]
pub(crate) struct JobStage {
    pub id: StageId,
    pub tasks: u32,
    pub state: StageState,
}

impl Job {
    pub fn stage_ids(&self) -> Vec<u64> {
        self.stages.iter().map(|stage| stage.id.0).collect()
    }

    pub fn tasks(&self) -> u64 {
        self.stages.iter().map(|stage| u64::from(stage.tasks)).sum()
    }

    /// How many stages are in `state`, and how many tasks they have.
    pub fn count(&self, state: StageState) -> (u64, u64) {
        let stages = self.stages.iter().filter(|stage| stage.state == state);
        stages.fold((0, 0), |(stages, tasks), stage| (stages + 1, tasks + u64::from(stage.tasks)))
    }

    pub(super) fn set_state(&mut self, id: StageId, state: StageState) {
        if self.outcome.ended().is_none() {
            self.stages.iter_mut().filter(|stage| stage.id == id).for_each(|stage| stage.state = state);
            self.failed_stages += u64::from(state == StageState::Failed);
        }
    }
}

impl Store {
    pub(super) fn start_job(&mut self, info: &Arc<JobInfo>, time: Timestamp) {
        let pool = info.pool.as_deref().filter(|_| self.conf.get(&MODE) == SchedulingMode::Fair);
        let mut job = Job {
            id: info.id,
            name: clip(&info.name),
            description: info.description.as_deref().map(clip),
            group: info.group.clone(),
            tags: info.tags.clone(),
            pool: pool.unwrap_or(Pool::DEFAULT_NAME).to_owned(),
            query: info.query,
            submitted: time,
            outcome: Outcome::Running,
            stages: Vec::new(),
            failed_stages: 0,
            done: 0,
            work: Work::default(),
        };
        for (stage, skipped) in &info.stages {
            let state = if *skipped { self.list_skipped(stage, &job) } else { self.expect_stage(stage, &job) };
            job.stages.push(JobStage { id: stage.id, tasks: stage.tasks, state });
        }
        job.stages.sort_by_key(|stage| stage.id);
        self.add_to_query(info);
        self.jobs.insert(info.id, Arc::new(job));
        self.running_jobs.insert(info.id, info.clone());
        self.forget_jobs();
    }

    pub(super) fn end_job(&mut self, id: JobId, error: Option<&str>, time: Timestamp) {
        let (Some(_), Some(job)) = (self.running_jobs.remove(&id), self.jobs.get_mut(&id)) else { return };
        let job = Arc::make_mut(job);
        job.outcome = Outcome::new(error, time);
        let mut unneeded = Vec::new();
        for stage in job.stages.iter_mut().filter(|stage| stage.state == StageState::Pending) {
            stage.state = StageState::Skipped;
            unneeded.push(stage.id);
        }
        let (totals, (stages, tasks)) = (&mut self.totals, job.count(StageState::Skipped));
        *if error.is_some() { &mut totals.failed_jobs } else { &mut totals.succeeded_jobs } += 1;
        totals.skipped_stages += stages;
        totals.skipped_tasks += tasks;
        totals.last_job_millis = time.millis_since(job.submitted);
        if let Some(query) = job.query {
            update(&mut self.queries, &query, |query| query.jobs.extend([(id, job.outcome.job_status())]));
        }
        unneeded.into_iter().for_each(|stage| self.skip_stage(stage));
        self.forget_jobs();
    }

    fn forget_jobs(&mut self) {
        forget_oldest(&mut self.jobs, self.limits.jobs, |job| job.outcome.ended().is_some());
        self.forget_stages();
    }

    /// The attempts that ran, or will run, for `job`.
    pub fn attempts_of<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = &'a Arc<Stage>> {
        job.stages.iter().flat_map(|stage| self.attempts(stage.id)).filter(|stage| stage.jobs.contains(&job.id))
    }

    pub fn running_tasks_of(&self, job: &Job) -> usize {
        if job.outcome.ended().is_some() { 0 } else { self.attempts_of(job).map(|stage| stage.running.len()).sum() }
    }
}
