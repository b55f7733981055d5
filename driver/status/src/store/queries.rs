//! SQL queries. Each is planned while it runs, so it gains its stages one by one.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use ferro_scheduler::{JobId, ShuffleId, StageId};

use super::retention::{clip, forget_oldest};
use super::tasks::add_operators;
use super::{Outcome, Store, update};
use crate::{JobInfo, StageInfo, TaskEnd, Timestamp};

#[derive(Clone)]
pub(crate) struct Query {
    pub id: u64,
    pub text: String,
    pub logical_plan: String,
    /// Of its first job that has one.
    pub description: Option<String>,
    pub started: Timestamp,
    pub outcome: Outcome,
    /// Each with its status.
    pub jobs: BTreeMap<JobId, &'static str>,
    /// Those that it ran. They outlast the store's own record of them.
    pub stages: BTreeMap<StageId, QueryStage>,
    writers: BTreeMap<ShuffleId, StageId>,
}

#[derive(Clone)]
pub(crate) struct QueryStage {
    pub info: Arc<StageInfo>,
    /// The number, within the query, of its first operator.
    pub first_node: usize,
    /// Rows and nanoseconds of each operator.
    pub operators: Vec<(u64, u64)>,
}

impl QueryStage {
    /// The place of each operator's parent.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let mut path = Vec::new();
        let parent_of = |(place, operator): (usize, &crate::Operator)| {
            path.truncate(operator.depth as usize);
            let parent = path.last().copied();
            path.push(place);
            parent
        };
        self.info.operators.iter().enumerate().map(parent_of).collect()
    }
}

impl Query {
    pub(super) fn add_task(&mut self, end: &TaskEnd) {
        if let Some(stage) = self.stages.get_mut(&end.task.stage) {
            add_operators(&mut stage.operators, &end.operators);
        }
    }

    /// None if another query wrote it, as with a cached table.
    pub fn writer(&self, shuffle: ShuffleId) -> Option<&QueryStage> {
        self.stages.get(self.writers.get(&shuffle)?)
    }

    /// The stages, last first, and then the logical plan.
    pub fn plan_text(&self) -> String {
        let mut text = "== Physical Plan ==\n".to_owned();
        for stage in self.stages.values().rev() {
            let _ = writeln!(text, "Stage {}", stage.info.id);
            for operator in stage.info.operators.iter() {
                let writers = operator.reads.iter().filter_map(|&shuffle| self.writer(shuffle));
                let sources: String = writers.map(|writer| format!(" <- stage {}", writer.info.id)).collect();
                let _ = writeln!(text, "  {}{sources}", operator.line());
            }
        }
        if !self.logical_plan.is_empty() {
            let _ = write!(text, "\n== Optimized Logical Plan ==\n{}", self.logical_plan);
        }
        text
    }
}

impl Store {
    pub(super) fn start_query(&mut self, id: u64, text: &str, plan: &str, started: Timestamp) {
        let query = Query {
            id,
            text: clip(text),
            logical_plan: clip(plan),
            description: None,
            started,
            outcome: Outcome::Running,
            jobs: BTreeMap::new(),
            stages: BTreeMap::new(),
            writers: BTreeMap::new(),
        };
        self.queries.insert(id, Arc::new(query));
        self.forget_queries();
    }

    pub(super) fn end_query(&mut self, id: u64, error: Option<&str>, time: Timestamp) {
        update(&mut self.queries, &id, |query| query.outcome = Outcome::new(error, time));
        self.forget_queries();
    }

    fn forget_queries(&mut self) {
        forget_oldest(&mut self.queries, self.limits.queries, |query| query.outcome.ended().is_some());
    }

    pub(super) fn add_to_query(&mut self, job: &JobInfo) {
        let Some(id) = job.query else { return };
        update(&mut self.queries, &id, |query| {
            query.jobs.insert(job.id, Outcome::Running.job_status());
            query.description = query.description.take().or_else(|| job.description.as_deref().map(clip));
            let mut nodes = query.stages.values().map(|stage| stage.operators.len()).sum();
            for (info, _) in job.stages.iter().filter(|(_, skipped)| !skipped) {
                query.writers.extend(info.writes.map(|shuffle| (shuffle, info.id)));
                query.stages.entry(info.id).or_insert_with(|| {
                    let (first_node, count) = (nodes, info.operators.len());
                    nodes += count;
                    QueryStage { info: info.clone(), first_node, operators: vec![(0, 0); count] }
                });
            }
        });
    }
}
