//! Keeps as many executors as the driver wants and the spec allows.

use std::collections::BTreeSet;
use std::time::Duration;

use ferro_conf::settings::application::EXECUTOR_INSTANCES;
use ferro_conf::settings::kubernetes::MAX_EXECUTOR_FAILURES;
use ferro_crds::{ExecutorExit, ExecutorState, SparkApplicationStatus};
use ferro_protocol::{ClusterState, Placement};
use kube::ResourceExt;

use super::event::shortened;
use super::pod_state::{End, PodState, cause, last_words, node_of, pod_state};
use super::{Draft, Event, Outcome, Write, back_off, delete};
use crate::objects;
use crate::submission::{Identity, Role, Submission};

/// Long enough to learn that the driver has ended, when that is why its executors did.
const FIRST_BACK_OFF: Duration = Duration::from_secs(3);
/// These three keep the status small, however many executors are asked for or lost.
const MAX_PENDING: usize = 100;
const MAX_RECENT_EXITS: usize = 100;
const MAX_REASON_BYTES: usize = 300;

pub(super) fn maintain(draft: &mut Draft, submission: &Submission) -> Result<(), Outcome> {
    let instances = submission.conf.get(&EXECUTOR_INSTANCES);
    let wanted = draft.observed.demand.as_ref().map_or(instances, |demand| demand.executors.min(instances));
    let mut executors = Executors { draft, submission, identity: submission.identity, instances };

    for id in live(&executors.draft.status, submission.identity) {
        executors.follow(id)?;
    }
    executors.resize(wanted as usize)?;
    executors.delete_ended_pods();
    executors.forget_old_exits();
    Ok(())
}

/// The executors that the status has as pending or running.
pub(super) fn live(status: &SparkApplicationStatus, identity: &Identity) -> BTreeSet<u32> {
    let live = status.executor_state.iter().filter(|(_, state)| state.is_live());
    live.filter_map(|(pod, _)| identity.executor_id(pod)).collect()
}

pub(super) fn cluster_state(draft: &Draft, identity: &Identity) -> ClusterState {
    let placement = |executor| {
        let node = node_of(draft.pod(&identity.executor_pod(executor))?)?;
        let labels = draft.observed.node_labels.get(node);
        let label = |key| labels.and_then(|labels| labels.get(key)).cloned().unwrap_or_default();
        let (rack, zone) = (label(&draft.config.rack_label), label(&draft.config.zone_label));
        Some(Placement { executor, node: node.to_owned(), rack, zone })
    };
    let exit = |exit: &ExecutorExit| ferro_protocol::ExecutorExit {
        executor: exit.id,
        reason: exit.reason.clone(),
        caused_by_application: exit.caused_by_application,
    };
    ClusterState {
        placements: live(&draft.status, identity).into_iter().filter_map(placement).collect(),
        exits: draft.status.executor_history.recent_exits.iter().map(exit).collect(),
    }
}

struct Executors<'a, 'b> {
    draft: &'a mut Draft<'b>,
    submission: &'a Submission<'a>,
    identity: &'a Identity,
    instances: u32,
}

impl Executors<'_, '_> {
    /// Brings a live executor's entry up to date with its pod.
    fn follow(&mut self, id: u32) -> Result<(), Outcome> {
        let observed = self.draft.observed;
        let name = self.identity.executor_pod(id);
        let pod = self.draft.pod(&name);
        if pod.is_none() && observed.refusal.as_ref().is_some_and(|refusal| refusal.unmade.contains(&name)) {
            self.draft.status.executor_state.remove(&name);
            return Ok(());
        }

        match pod_state(pod, Role::Executor) {
            PodState::Ended(End::Succeeded) => {
                self.end(id, ExecutorState::Completed, "it stopped", false);
                self.hold_off(FIRST_BACK_OFF);
            }
            PodState::Ended(End::TakenAway(why)) => self.end(id, ExecutorState::Unknown, &why, false),
            PodState::Ended(End::Rejected(why)) => self.fail(id, &why, false)?,
            PodState::Ended(End::Crashed(exit)) => {
                // The end of a killed process's log says nothing of why it was killed.
                let line = last_words(exit).and_then(|words| words.lines().last()).filter(|_| exit.exit_code != 137);
                self.fail(id, &line.map_or_else(|| cause(exit), |line| format!("{}: {line}", cause(exit))), true)?;
            }
            // It counts as a failure, or a driver could have pods made and deleted without end.
            _ if observed.demand.as_ref().is_some_and(|demand| demand.remove.contains(&id)) => {
                self.fail(id, "the driver lost contact with it", false)?;
            }
            PodState::Running => self.set(id, ExecutorState::Running, "is running"),
            PodState::Pending => {}
        }
        Ok(())
    }

    /// Running executors hold shuffle blocks, so a fall in demand takes away only those that have not started.
    fn resize(&mut self, wanted: usize) -> Result<(), Outcome> {
        let live = live(&self.draft.status, self.identity);
        let states = &self.draft.status.executor_state;
        let is_pending = |id: &u32| states.get(&self.identity.executor_pod(*id)) == Some(&ExecutorState::Pending);
        let pending: Vec<u32> = live.iter().copied().filter(is_pending).collect();

        for &id in pending.iter().rev().take(live.len().saturating_sub(wanted)) {
            self.end(id, ExecutorState::Completed, "it was no longer needed", false);
            // Or a driver could have pods made and deleted as fast as it can change its mind.
            self.hold_off(FIRST_BACK_OFF);
        }

        let missing = wanted.saturating_sub(live.len()).min(MAX_PENDING.saturating_sub(pending.len()));
        let back_off_until = self.draft.status.executor_history.back_off_until.clone();
        if missing > 0 && self.draft.may_create()? && back_off_until.is_none_or(|time| self.draft.reached(time.0)) {
            (0..missing).try_for_each(|_| self.start())?;
        }
        Ok(())
    }

    /// An id's pod is created only by the plan that puts the id on record. If that plan is cut short, the executor
    /// counts as deleted and another id is taken: from outside, it cannot be told from one that ran and was deleted.
    fn start(&mut self) -> Result<(), Outcome> {
        let history = &mut self.draft.status.executor_history;
        let id = history.last_id.checked_add(1).ok_or_else(|| Outcome::Failed("Executor ids have run out.".into()))?;
        history.last_id = id;
        self.set(id, ExecutorState::Pending, "is pending");
        let pod = objects::executor_pod(self.draft.config, self.submission, id);
        self.draft.plan.writes.push(Write::CreatePod(pod.into()));
        Ok(())
    }

    fn fail(&mut self, id: u32, reason: &str, caused_by_application: bool) -> Result<(), Outcome> {
        self.end(id, ExecutorState::Failed, reason, caused_by_application);
        let earlier = self.draft.status.executor_history.failures;
        let failures = earlier.saturating_add(1);
        self.draft.status.executor_history.failures = failures;
        // The wait doubles once for each full set of executors, so that one bad moment costs a large application little.
        self.hold_off(back_off(FIRST_BACK_OFF, earlier / self.instances.max(1)));

        let limit = self.submission.conf.get(&MAX_EXECUTOR_FAILURES).unwrap_or(self.instances.saturating_mul(2).max(3));
        if failures <= limit {
            return Ok(());
        }
        Err(Outcome::Failed(format!(
            "Too many executors failed: {failures}, where {} allows {limit}. The last was executor {id}: {reason}",
            MAX_EXECUTOR_FAILURES.key()
        )))
    }

    fn end(&mut self, id: u32, state: ExecutorState, reason: &str, caused_by_application: bool) {
        self.set(id, state, &format!("has ended: {reason}"));
        let exit = ExecutorExit { id, reason: shortened(reason, MAX_REASON_BYTES), caused_by_application };
        self.draft.status.executor_history.recent_exits.push(exit);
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
        let history = &mut self.draft.status.executor_history;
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
