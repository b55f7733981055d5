//! Keeps as many executors as the driver wants and the spec allows.
//!
//! ```text
//! pending ──> running ──> leaving ──> ended
//! ```
//!
//! An executor is leaving once its pod is terminating or the driver has dismissed it. It is replaced then, but it has
//! not ended until its container has: it may still be handing its blocks to its peers.

mod exits;
mod report;
mod scaling;
mod steering;

use std::collections::BTreeSet;
use std::time::Duration;

use ferro_conf::settings::kubernetes::DELETE_EXECUTORS;
use ferro_crds::{ExecutorHistory, ExecutorState, SparkApplicationStatus};
use kube::ResourceExt;

pub(super) use report::cluster_state;

use super::{Draft, Event, Outcome, cleanup};
use crate::submission::Submission;

/// Long enough to learn that the driver has ended, when that is why its executors did.
const FIRST_BACK_OFF: Duration = Duration::from_secs(3);
/// Keeps the status small, however many executors are lost.
const MAX_RECENT_EXITS: usize = 100;

pub(super) fn maintain(draft: &mut Draft, submission: &Submission) -> Result<(), Outcome> {
    let mut executors = Executors { draft, submission };
    for id in live(&executors.draft.status, submission) {
        executors.follow(id)?;
    }
    executors.resize()?;
    executors.forget_old_exits();
    executors.retire_ended_pods();
    executors.check_start()
}

/// The executors that the status has as pending or running, whether or not they are leaving.
pub(super) fn live(status: &SparkApplicationStatus, submission: &Submission) -> BTreeSet<u32> {
    let live = status.executor_state.iter().filter(|(_, state)| state.is_live());
    live.filter_map(|(pod, _)| submission.executor_id(pod)).collect()
}

struct Executors<'a, 'b> {
    draft: &'a mut Draft<'b>,
    submission: &'a Submission<'a>,
}

impl Executors<'_, '_> {
    fn history(&mut self) -> &mut ExecutorHistory {
        &mut self.draft.status.executor_history
    }

    fn set(&mut self, id: u32, state: ExecutorState, news: &str) {
        let name = self.submission.executor_pod(id);
        if self.draft.status.executor_state.insert(name.clone(), state) == Some(state) {
            return;
        }
        let note = format!("Executor {name} {news}");
        let event = match state {
            ExecutorState::Pending => Event::normal("SparkExecutorPending", &note),
            ExecutorState::Running => Event::normal("SparkExecutorRunning", &note),
            ExecutorState::Completed => Event::normal("SparkExecutorCompleted", &note),
            ExecutorState::Failed => Event::warning("SparkExecutorFailed", &note),
            ExecutorState::Unknown => Event::warning("SparkExecutorUnknown", &note),
        };
        self.draft.announce(event.about(&name));
    }

    fn hold_off(&mut self, wait: Duration) {
        let until = Some(self.draft.time_after(wait));
        let history = self.history();
        history.back_off_until = history.back_off_until.take().max(until);
    }

    /// A pod that is kept for its log stays only while the status lists it.
    fn retire_ended_pods(&mut self) {
        let (draft, keep) = (&self.draft, !self.submission.conf.get(&DELETE_EXECUTORS));
        let pods = draft.owned_pods().filter(|pod| draft.identity.made(&pod.metadata));
        let writes = pods.filter(|pod| self.submission.executor_id(&pod.name_any()).is_some()).filter_map(|pod| {
            let state = draft.status.executor_state.get(&pod.name_any());
            state.is_none_or(|state| !state.is_live()).then(|| cleanup::retire(pod, keep && state.is_some()))?
        });
        let writes = Vec::from_iter(writes);
        // Before the creates, since they may need the room in a quota.
        self.draft.plan.writes.splice(0..0, writes);
    }

    fn forget_old_exits(&mut self) {
        let exits = &mut self.draft.status.executor_history.recent_exits;
        for exit in exits.drain(..exits.len().saturating_sub(MAX_RECENT_EXITS)) {
            self.draft.status.executor_state.remove(&self.submission.executor_pod(exit.id));
        }
    }
}
