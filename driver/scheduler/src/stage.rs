//! A stage that some job needs and that has tasks left to finish.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::departures::Cause;
use crate::task_set::TaskSet;
use crate::{JobId, Shuffle, Stage, StageId};

pub(crate) struct ActiveStage<P> {
    pub kind: Kind<P>,
    /// Never empty. While the stage waits, its parents' stages have these jobs too.
    pub jobs: BTreeSet<JobId>,
    /// The stages to look at again when this one is complete.
    pub children: BTreeSet<StageId>,
    /// The attempt that launches tasks. There is none while the stage waits for its parents.
    pub live: Option<TaskSet<P>>,
    /// Ids, oldest first. All but the live one are zombies: they launch nothing, but their tasks' successes count.
    pub attempts: Vec<u64>,
    /// How many attempts a result stage has had, with those that were disowned. A map stage's listing counts.
    pub result_attempts: u32,
    /// How many attempts found their input lost, or lost a barrier task.
    pub failed_attempts: u32,
    /// The stage aborts with this as soon as it is known why the executor that it names was lost.
    pub verdict: Option<Cause>,
}

pub(crate) enum Kind<P> {
    Map(Arc<Shuffle<P>>),
    Result(Arc<Stage<P>>, Delivery),
}

impl<P> ActiveStage<P> {
    pub fn new(kind: Kind<P>) -> Self {
        let (jobs, children, attempts) = Default::default();
        Self { kind, jobs, children, live: None, attempts, result_attempts: 0, failed_attempts: 0, verdict: None }
    }

    /// The live task set, if it is that of `attempt`.
    pub fn live_set(&mut self, attempt: u64) -> Option<&mut TaskSet<P>> {
        self.live.as_mut().filter(|set| set.attempt.id == attempt)
    }
}

impl<P> Kind<P> {
    pub fn lineage(&self) -> &Stage<P> {
        match self {
            Self::Map(shuffle) => &shuffle.stage,
            Self::Result(stage, _) => stage,
        }
    }

    pub fn tasks(&self) -> u32 {
        match self {
            Self::Map(shuffle) => shuffle.stage.tasks,
            Self::Result(_, delivery) => delivery.partitions.len() as u32,
        }
    }

    /// The partition that the task at `index` computes.
    pub fn partition(&self, index: u32) -> u32 {
        match self {
            Self::Map(_) => index,
            Self::Result(_, delivery) => delivery.partitions[index as usize],
        }
    }

    /// As Spark calls it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Map(_) => "ShuffleMapStage",
            Self::Result(..) => "ResultStage",
        }
    }
}

/// Which of the partitions that a job asked for it has received, by task index.
pub(crate) struct Delivery {
    pub job: JobId,
    pub delivered: Vec<bool>,
    partitions: Vec<u32>,
    remaining: usize,
}

impl Delivery {
    pub fn new(job: JobId, partitions: Vec<u32>) -> Self {
        Self { job, delivered: vec![false; partitions.len()], remaining: partitions.len(), partitions }
    }

    /// The task's partition, unless that has been delivered before.
    pub fn deliver(&mut self, index: u32) -> Option<u32> {
        if std::mem::replace(&mut self.delivered[index as usize], true) {
            return None;
        }
        self.remaining -= 1;
        Some(self.partitions[index as usize])
    }

    pub fn is_complete(&self) -> bool {
        self.remaining == 0
    }
}
