//! From the places that tasks prefer to the executors and nodes that those are now.

use super::Scheduler;
use crate::stage::Kind;
use crate::task_set::Home;
use crate::{ExecutorId, Placement, Preference, ShuffleId};

impl<P: Clone, R: Clone> Scheduler<P, R> {
    /// By task, or empty.
    pub(super) fn homes(&self, kind: &Kind<P>) -> Vec<Option<Home>> {
        let preferences = &kind.lineage().preferences;
        let tasks = if preferences.is_empty() { 0 } else { kind.tasks() };
        (0..tasks).map(|index| self.home(preferences.get(kind.partition(index) as usize)?)).collect()
    }

    fn home(&self, preference: &Preference) -> Option<Home> {
        let mut holders = match preference {
            Preference::None => return None,
            Preference::Nodes(nodes) => return (!nodes.is_empty()).then(|| Home::Nodes(nodes.clone())),
            Preference::Cached { shuffle, map } | Preference::Output { shuffle, map } => {
                vec![self.shuffles.get(*shuffle)?.location(*map)?.executor]
            }
            Preference::Reduce { shuffle, partitions } => {
                self.shuffles.get(*shuffle).filter(|_| self.policy.reduce_locality)?.main_holders(partitions)
            }
        };
        holders.retain(|holder| self.executors.is_usable(*holder));
        let is_awaited = matches!(preference, Preference::Cached { .. });
        (!holders.is_empty()).then_some(Home::Executors { holders, is_awaited })
    }

    /// Due for the shuffles whose outputs are lost or moved, or on an executor that takes no more tasks.
    pub(super) fn refresh_homes(&mut self, has_changed: impl Fn(ShuffleId) -> bool) {
        let follows =
            |kind: &Kind<P>| kind.lineage().preferences.iter().filter_map(Preference::shuffle).any(&has_changed);
        let live = self.stages.iter().filter(|(_, stage)| stage.live.is_some() && follows(&stage.kind));
        for (id, homes) in live.map(|(id, stage)| (*id, self.homes(&stage.kind))).collect::<Vec<_>>() {
            if let Some(set) = self.stages.get_mut(&id).and_then(|stage| stage.live.as_mut()) {
                set.rehome(homes, &self.executors);
            }
        }
    }

    pub(super) fn place_executor(&mut self, id: ExecutorId, placement: &Placement) {
        if self.executors.get(id).is_none() {
            return;
        }
        let racked_node = self.executors.place(id, placement).then_some(placement.node.as_str());
        for set in self.stages.values_mut().filter_map(|stage| stage.live.as_mut()) {
            set.note_placement(id, racked_node, &self.executors);
        }
    }
}
