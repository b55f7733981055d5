//! The executors that have gone, and why.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::ExecutorId;
use crate::executors::Site;
use crate::running::RunningTask;

/// Reports that name an executor come soon after its end, so only the latest departures are of any use.
const REMEMBERED: usize = 1000;

/// Why an attempt failed. The loss of `executor` is part of the story, if it is lost by the time that is told.
#[derive(Clone)]
pub(crate) struct Cause {
    pub text: String,
    pub executor: Option<ExecutorId>,
}

/// An executor that is gone for a reason that is not known yet.
pub(crate) struct Unexplained {
    pub since: Duration,
    pub site: Site,
    /// What it ran.
    pub tasks: Vec<RunningTask>,
}

struct Departure {
    description: String,
    was_decommissioned: bool,
}

#[derive(Default)]
pub(crate) struct Departures {
    pub unexplained: BTreeMap<ExecutorId, Unexplained>,
    recent: BTreeMap<ExecutorId, Departure>,
    /// When the latest one went, and which.
    pub latest: Option<(Duration, ExecutorId)>,
}

impl Departures {
    pub fn add(&mut self, site: Site, was_decommissioned: bool, now: Duration) {
        let executor = site.executor;
        if self.recent.len() >= REMEMBERED {
            self.recent.extract_if(.., |id, _| !self.unexplained.contains_key(id)).next();
        }
        self.recent.insert(executor, Departure { description: lost(executor), was_decommissioned });
        self.unexplained.insert(executor, Unexplained { since: now, site, tasks: Vec::new() });
        self.latest = Some((now, executor));
    }

    /// Only the first reason counts.
    pub fn explain(&mut self, executor: ExecutorId, reason: &str) -> Option<Unexplained> {
        let unexplained = self.unexplained.remove(&executor)?;
        self.recent.entry(executor).and_modify(|gone| gone.description = format!("{}: {reason}", lost(executor)));
        Some(unexplained)
    }

    pub fn was_decommissioned(&self, executor: ExecutorId) -> bool {
        self.recent.get(&executor).is_some_and(|departure| departure.was_decommissioned)
    }

    pub fn describe(&self, Cause { text, executor }: &Cause) -> String {
        match executor.and_then(|executor| self.recent.get(&executor)) {
            Some(departure) => format!("{}. {}", text.trim_end_matches('.'), departure.description),
            None => text.clone(),
        }
    }
}

fn lost(executor: ExecutorId) -> String {
    format!("Executor {executor} was lost")
}
