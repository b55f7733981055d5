//! Executors start, are signalled, copy outputs, lose files and die.

use ferro_scheduler::{Event, ExecutorId, MapLocation};
use rand::Rng;
use rand::seq::IteratorRandom;

use super::world::{Machine, World};
use crate::cluster::Move;

pub const PLACES: [(&str, &str); 3] = [("a", "east"), ("b", "east"), ("c", "west")];

impl World {
    fn some_executor(&mut self) -> Option<ExecutorId> {
        self.machines.keys().copied().choose(&mut self.random)
    }

    /// Nothing else starts an executor, so a demand that is too low makes a job hang.
    pub fn meet_demand(&mut self) {
        let demand = self.cluster.scheduler.demand();
        if self.machines.values().filter(|machine| !machine.is_signalled).count() >= demand.executors as usize {
            return;
        }
        let (id, own_node) = (self.executors_started, format!("node-{}", self.executors_started));
        let (node, rack) = PLACES.get(self.random.random_range(0..5)).copied().unwrap_or((&own_node, ""));
        self.machines.insert(ExecutorId(id), Machine { node: node.into(), ..Machine::default() });
        self.cluster.add_at(id, self.random.random_range(1..4), node, rack);
        self.executors_started += 1;
    }

    pub fn place_executor(&mut self) {
        let Some((executor, machine)) = self.machines.iter_mut().choose(&mut self.random) else { return };
        let (node, rack) = PLACES[self.random.random_range(0..3)];
        machine.node = node.into();
        self.cluster.place(executor.0, node, rack);
    }

    pub fn signal(&mut self) {
        let Some((executor, machine)) = self.machines.iter_mut().choose(&mut self.random) else { return };
        machine.is_signalled = true;
        self.in_flight.push(Event::ExecutorDecommissioned { executor: *executor });
    }

    pub fn wipe(&mut self) {
        let Some(executor) = self.some_executor() else { return };
        self.wipe_disk(executor);
    }

    /// The worst moment: its disk fails when it has copied outputs, and the scheduler is yet to hear of them.
    pub fn copy_to_failing_disk(&mut self) {
        self.copy_outputs().into_iter().for_each(|receiver| self.wipe_disk(receiver));
    }

    fn wipe_disk(&mut self, executor: ExecutorId) {
        self.machines.entry(executor).and_modify(|machine| machine.disk.clear());
        self.epochs.note_wipe(executor);
    }

    /// The scheduler hears of the closed connection, of the reason, of both in either order, or only the silence.
    pub fn crash(&mut self) {
        let Some(executor) = self.some_executor() else { return };
        self.machines.remove(&executor);
        self.epochs.note_wipe(executor);
        let lost =
            Event::ExecutorLost { executor, reason: "crashed".into(), caused_by_application: self.random.random() };
        let news = [Event::ExecutorDisconnected { executor }, lost];
        self.in_flight.extend(news.into_iter().filter(|_| self.random.random_bool(0.6)));
    }

    pub fn remove_node(&mut self) {
        let node = PLACES[self.random.random_range(0..3)].0;
        for (executor, _) in self.machines.extract_if(.., |_, machine| machine.node == node) {
            self.epochs.note_wipe(executor);
        }
        self.in_flight.push(Event::NodeRemoved { node: node.into() });
    }

    /// One whose receiver is dead is never answered.
    fn some_move(&mut self) -> Option<Move> {
        let index = (0..self.cluster.moves.len()).choose(&mut self.random)?;
        Some(self.cluster.moves.swap_remove(index)).filter(|asked| self.machines.contains_key(&asked.to))
    }

    pub fn fail_move(&mut self) {
        let Some(Move { shuffle, tasks, from, to }) = self.some_move() else { return };
        self.in_flight.push(Event::OutputsMoved { shuffle, tasks, from, to, ok: false });
    }

    /// Returns the receiver.
    pub fn copy_outputs(&mut self) -> Option<ExecutorId> {
        let Move { shuffle, tasks, from, to } = self.some_move()?;
        let read = |task| Some((*self.machines.get(&from)?.disk.get(task)?, *task));
        let copies: Option<Vec<_>> = tasks.iter().map(read).collect();
        for (value, task) in copies.iter().flatten() {
            self.write(MapLocation { executor: to, task: *task }, *value);
        }
        self.in_flight.push(Event::OutputsMoved { shuffle, tasks, from, to, ok: copies.is_some() });
        Some(to)
    }

    pub fn write(&mut self, location: MapLocation, value: u64) {
        self.machines.get_mut(&location.executor).unwrap().disk.insert(location.task, value);
        self.epochs.note_write(location);
    }
}
