//! Adds pods, and takes back those that are not needed.

use ferro_conf::settings::application::EXECUTOR_CORES;
use ferro_conf::settings::kubernetes::EXECUTOR_START_TIMEOUT;
use ferro_crds::{ExecutorState, State};

use super::steering::Steering;
use super::{Executors, live};
use crate::reconcile::pod_state::is_gated;
use crate::reconcile::{Outcome, node_of};
use crate::{Write, objects};

/// Spares the cluster's scheduler, and keeps the status small, when many executors are asked for.
const MAX_PENDING: usize = 100;

impl Executors<'_, '_> {
    /// Running executors hold shuffle blocks, so a fall in demand takes away only those that have not started.
    pub(super) fn resize(&mut self) -> Result<(), Outcome> {
        let demand = self.draft.observed.demand.as_ref();
        let started_any = self.history().last_id > 0;
        let Some(wanted) = self.submission.allocation.wanted(demand, started_any) else { return Ok(()) };
        let mut steering = Steering::new(demand, self.submission.conf.get(&EXECUTOR_CORES));

        // A pod's affinity cannot be changed, so one that was barred from every node would wait for ever.
        for id in self.pending() {
            let pod = self.draft.pod(&self.submission.executor_pod(id));
            if demand.is_some() && pod.is_some_and(|pod| node_of(pod).is_none() && !steering.is_current(pod)) {
                self.withdraw(id);
            }
        }
        let surplus = self.staying().len().saturating_sub(wanted as usize);
        self.pending().into_iter().rev().take(surplus).for_each(|id| self.withdraw(id));

        let staying = self.staying();
        let missing = (wanted as usize).saturating_sub(staying.len());
        let missing = missing.min(MAX_PENDING.saturating_sub(self.pending().len()));
        let back_off_until = self.history().back_off_until.clone();
        let refusal = self.draft.refusal().filter(|refusal| refusal.stopped_pods());
        if missing > 0
            && self.draft.may_create(refusal)?
            && back_off_until.is_none_or(|time| self.draft.reached(time.0))
        {
            // Time that the operator itself has lost is not held against the run.
            if refusal.is_none() && self.draft.state() == State::Running && staying.is_empty() {
                self.draft.status.waiting_since = None;
            }
            let pods = staying.into_iter().filter_map(|id| self.draft.pod(&self.submission.executor_pod(id)));
            pods.filter_map(node_of).for_each(|node| steering.count_executor_on(node));
            (0..missing).try_for_each(|_| self.start(&mut steering))?;
        }
        Ok(())
    }

    /// Says what holds pending executors up, and ends a run that has had none for too long.
    pub(super) fn check_start(&mut self) -> Result<(), Outcome> {
        let pending = self.pending();
        let pods = Vec::from_iter(pending.iter().filter_map(|&id| self.draft.pod(&self.submission.executor_pod(id))));
        if let Some(why) = pods.iter().find_map(|pod| self.draft.hindrance(pod)) {
            self.draft.waiting(&format!("An executor cannot start: {why}"));
        }
        let wanted = self.submission.allocation.wanted(self.draft.observed.demand.as_ref(), true);
        let Some(wanted) = wanted.filter(|_| self.draft.state() == State::Running) else { return Ok(()) };
        if wanted == 0 || self.staying().len() > pending.len() || pods.iter().any(|pod| is_gated(pod)) {
            self.draft.status.waiting_since = None;
            return Ok(());
        }
        self.draft.check_deadline("No executor started", &self.submission.conf, &EXECUTOR_START_TIMEOUT)
    }

    fn staying(&self) -> Vec<u32> {
        live(&self.draft.status, self.submission).into_iter().filter(|&id| self.departure(id).is_none()).collect()
    }

    fn pending(&self) -> Vec<u32> {
        let state = |id| self.draft.status.executor_state.get(&self.submission.executor_pod(id));
        self.staying().into_iter().filter(|&id| state(id) == Some(&ExecutorState::Pending)).collect()
    }

    /// An id's pod is created only by the plan that puts the id on record. If that plan is cut short, the executor
    /// counts as deleted and another id is taken: from outside, it cannot be told from one that ran and was deleted.
    fn start(&mut self, steering: &mut Steering) -> Result<(), Outcome> {
        let history = self.history();
        let id = history.last_id.checked_add(1).ok_or_else(|| Outcome::Failed("Executor ids have run out.".into()))?;
        history.last_id = id;
        self.set(id, ExecutorState::Pending, "is pending");
        let mut pod = objects::executor_pod(self.submission, id);
        steering.steer(&mut pod);
        self.draft.plan.writes.push(Write::CreatePod(pod.into()));
        Ok(())
    }
}
