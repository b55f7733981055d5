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

use ferro_crds::{ExecutorHistory, ExecutorState, SparkApplicationStatus};
use kube::ResourceExt;

pub(super) use report::cluster_state;

use super::{Draft, Event, Outcome, delete};
use crate::submission::{Identity, Submission};

/// Long enough to learn that the driver has ended, when that is why its executors did.
const FIRST_BACK_OFF: Duration = Duration::from_secs(3);
/// Keeps the status small, however many executors are lost.
const MAX_RECENT_EXITS: usize = 100;

pub(super) fn maintain(draft: &mut Draft, submission: &Submission) -> Result<(), Outcome> {
    let mut executors = Executors { draft, submission, identity: submission.identity };
    for id in live(&executors.draft.status, submission.identity) {
        executors.follow(id)?;
    }
    executors.resize()?;
    executors.delete_ended_pods();
    executors.forget_old_exits();
    Ok(())
}

/// The executors that the status has as pending or running, whether or not they are leaving.
pub(super) fn live(status: &SparkApplicationStatus, identity: &Identity) -> BTreeSet<u32> {
    let live = status.executor_state.iter().filter(|(_, state)| state.is_live());
    live.filter_map(|(pod, _)| identity.executor_id(pod)).collect()
}

struct Executors<'a, 'b> {
    draft: &'a mut Draft<'b>,
    submission: &'a Submission<'a>,
    identity: &'a Identity,
}

impl Executors<'_, '_> {
    fn history(&mut self) -> &mut ExecutorHistory {
        &mut self.draft.status.executor_history
    }

    fn set(&mut self, id: u32, state: ExecutorState, news: &str) {
        let name = self.identity.executor_pod(id);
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
        self.draft.events.push(event.about(&name));
    }

    fn hold_off(&mut self, wait: Duration) {
        let until = Some(self.draft.time_after(wait));
        let history = self.history();
        history.back_off_until = history.back_off_until.take().max(until);
    }

    fn delete_ended_pods(&mut self) {
        let live = live(&self.draft.status, self.identity);
        let ended = self.draft.pods().filter(|pod| {
            let id = self.identity.executor_id(&pod.name_any());
            id.is_some_and(|id| !live.contains(&id)) && pod.metadata.deletion_timestamp.is_none()
        });
        // Before the creates, since they may need the room in a quota.
        self.draft.plan.writes.splice(0..0, ended.map(delete));
    }

    fn forget_old_exits(&mut self) {
        let exits = &mut self.draft.status.executor_history.recent_exits;
        for exit in exits.drain(..exits.len().saturating_sub(MAX_RECENT_EXITS)) {
            self.draft.status.executor_state.remove(&self.identity.executor_pod(exit.id));
        }
    }
}
