//! Jobs, queries and the shuffles that they keep.

use std::collections::HashMap;
use std::sync::Arc;

use ferro_scheduler::{Event, JobId, JobOptions, JobOutcome, ShuffleId};
use serde::Deserialize;
use tokio::sync::mpsc::UnboundedSender;

use super::State;
use crate::backend::{JobContext, Payload, Progress, TaskResult};

#[derive(Default)]
pub(super) struct Jobs {
    pub active: HashMap<JobId, ActiveJob>,
    /// A query is a series of jobs, and may be cancelled between two of them.
    queries: HashMap<u64, Arc<JobContext>>,
    /// Released once no job runs.
    unwanted: Vec<ShuffleId>,
    next_job: u64,
    next_shuffle: u64,
}

pub(super) struct ActiveJob {
    pub context: Arc<JobContext>,
    /// It goes away only after it has cancelled the job.
    pub listener: UnboundedSender<Progress>,
}

/// Which jobs to cancel.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Selection {
    Group(String),
    Tag(String),
    All,
}

impl State {
    pub fn submit(
        &mut self,
        context: Arc<JobContext>,
        listener: UnboundedSender<Progress>,
        event: impl FnOnce(JobId, JobOptions) -> Event<Payload, TaskResult>,
    ) -> JobId {
        let job = JobId(self.jobs.next_job);
        self.jobs.next_job += 1;
        if let Some(reason) = context.cancelled.get().cloned() {
            let _ = listener.send(Progress::Ended(JobOutcome::Cancelled { reason }));
            return job;
        }
        let event = event(job, context.options.clone());
        self.jobs.active.insert(job, ActiveJob { context, listener });
        self.apply(event);
        job
    }

    pub fn cancel(&mut self, selection: Selection) {
        let chosen = |options: &JobOptions| match &selection {
            Selection::Group(group) => options.group.as_ref() == Some(group),
            Selection::Tag(tag) => options.tags.contains(tag),
            Selection::All => true,
        };
        for (id, query) in self.jobs.queries.iter().filter(|(_, query)| chosen(&query.options)) {
            query.cancelled.get_or_init(|| format!("Query {id} was cancelled"));
        }
        self.apply(match selection {
            Selection::Group(group) => Event::GroupCancelled { group, future_jobs: false },
            Selection::Tag(tag) => Event::TagCancelled { tag },
            Selection::All => Event::AllJobsCancelled,
        });
    }

    pub fn start_query(&mut self, query: u64, text: String, context: Arc<JobContext>) {
        self.jobs.queries.insert(query, context);
        self.status.post(ferro_status::Event::QueryStarted { query, text, plan: String::new() });
    }

    pub fn end_query(&mut self, query: u64, error: Option<String>) {
        self.jobs.queries.remove(&query);
        self.status.post(ferro_status::Event::QueryEnded { query, error });
    }

    pub fn new_shuffle(&mut self) -> ShuffleId {
        self.jobs.next_shuffle += 1;
        ShuffleId(self.jobs.next_shuffle - 1)
    }

    pub fn release(&mut self, shuffle: ShuffleId) {
        self.apply(Event::ShuffleReleased { shuffle });
        self.roster.forget_shuffle(shuffle);
    }

    pub fn release_when_idle(&mut self, shuffle: ShuffleId) {
        self.jobs.unwanted.push(shuffle);
        self.apply(Event::ShuffleCached { shuffle, cached: false });
    }

    pub(super) fn release_unwanted(&mut self) {
        if self.jobs.active.is_empty() {
            std::mem::take(&mut self.jobs.unwanted).into_iter().for_each(|shuffle| self.release(shuffle));
        }
    }
}
