//! Moving the outputs of a decommissioned executor to its peers.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Scheduler;
use crate::drain::{Drain, Move, Trigger};
use crate::shuffles::Holding;
use crate::{Action, ExecutorId, ShuffleId, StageAttempt, TaskId};

/// Enough to spread the data and to fill the sender's link.
const MOST_RECEIVERS: usize = 8;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// The best of the executors that can take outputs: first by failed moves, then by whether their node is emptying.
    fn receivers(&self, drain: &Drain) -> Vec<ExecutorId> {
        let signalled = self.drains.iter().filter(|(_, drain)| drain.trigger == Trigger::Signal);
        let emptying: BTreeSet<_> = signalled.filter_map(|(id, _)| Some(&self.executors.get(*id)?.site.node)).collect();
        let peers = self.executors.usable().map(|peer| &peer.site).filter(|site| !self.excluded.bars(site));
        let flaws =
            peers.map(|site| ((drain.failures.get(&site.executor), emptying.contains(&site.node)), site.executor));
        let flaws: Vec<_> = flaws.collect();
        let least = flaws.iter().map(|(flaw, _)| flaw).min();
        flaws.iter().filter(|(flaw, _)| Some(flaw) == least).map(|(_, peer)| *peer).collect()
    }

    /// Starts moving what is not under way, and says whether the executor must stay for its outputs.
    pub(super) fn move_outputs(&mut self, from: ExecutorId) -> bool {
        let (Some(rule), Some(drain)) = (&self.policy.drain, self.drains.get(&from)) else { return false };
        let receivers = self.receivers(drain);
        // No executor is started just to take over what an idle one has outstayed its timeouts with.
        let is_abandoned = |shuffle| {
            drain.trigger == Trigger::Idleness && receivers.is_empty() && self.listings.stage(shuffle).is_none()
        };
        let is_kept = |held: &Holding| {
            !is_abandoned(held.shuffle) && if held.is_cache { rule.moves_caches } else { rule.moves_shuffles }
        };
        let kept: Vec<_> = self.shuffles.held_by(from).filter(is_kept).collect();
        let Some(drain) = self.drains.get_mut(&from) else { return false };
        drain.lacks_peer = receivers.is_empty() && !kept.is_empty();
        if receivers.is_empty() || self.clock.now() < drain.paused_until {
            return !kept.is_empty();
        }
        for Holding { shuffle, outputs, .. } in &kept {
            if drain.is_moving(*shuffle) {
                continue;
            }
            let tasks = outputs.held_by(from);
            for share in tasks.chunks(tasks.len().div_ceil(receivers.len().min(MOST_RECEIVERS)).max(1)) {
                let to = receivers[self.move_turns.take() as usize % receivers.len()];
                drain.moves.insert((*shuffle, to), Move { tasks: share.to_vec(), epoch: self.epoch });
                self.actions.push(Action::MoveOutputs { shuffle: *shuffle, tasks: share.to_vec(), from, to });
            }
        }
        !kept.is_empty()
    }

    pub(super) fn finish_move(
        &mut self,
        shuffle: ShuffleId,
        tasks: &[TaskId],
        from: ExecutorId,
        to: ExecutorId,
        ok: bool,
    ) {
        let Some(drain) = self.drains.get_mut(&from) else { return };
        let key = (shuffle, to);
        let Some((_, asked)) = drain.moves.extract_if(key..=key, |_, asked| asked.tasks == tasks).next() else {
            return;
        };
        // If the receiver lost its outputs meanwhile, the copies may be among them.
        if ok && self.executors.has_outputs_from(to, asked.epoch) {
            let moved = self.shuffles.get_mut(shuffle).map(|outputs| outputs.relocate(tasks, from, to));
            self.redirect_readers(shuffle, &moved.unwrap_or_default(), to);
            self.refresh_homes(|preferred| preferred == shuffle);
        } else {
            *drain.failures.entry(to).or_default() += 1;
            drain.paused_until = self.clock.now() + PAUSE_AFTER_FAILURE;
        }
        // Many answers come in a row, and only the last can let the executor go.
        if self.drains.get(&from).is_some_and(|drain| drain.moves.is_empty()) {
            self.review_drain(from);
        }
    }

    fn redirect_readers(&mut self, shuffle: ShuffleId, maps: &[u32], to: ExecutorId) {
        for set in self.stages.values_mut().filter_map(|stage| stage.live.as_mut()) {
            let old = &set.attempt;
            if maps.is_empty() || set.lost_input.is_some() || old.inputs.iter().all(|(input, _)| *input != shuffle) {
                continue;
            }
            let mut inputs = old.inputs.clone();
            for (_, locations) in inputs.iter_mut().filter(|(input, _)| *input == shuffle) {
                maps.iter().for_each(|map| locations[*map as usize].executor = to);
            }
            set.revise(StageAttempt { revision: old.revision + 1, payload: old.payload.clone(), inputs, ..**old });
        }
    }
}
