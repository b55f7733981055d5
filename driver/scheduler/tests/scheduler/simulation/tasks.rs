//! Tasks run and report, and the scheduler's actions take effect.

use std::collections::BTreeMap;

use ferro_scheduler::{Action, Event, MapLocation, StageAttempt, TaskId, TaskOutcome};
use rand::Rng;
use rand::seq::IteratorRandom;

use super::program::compute;
use super::world::{World, ZombieFailures};
use crate::cluster::{Outcome, Task, Work};

impl World {
    pub fn run_task(&mut self, mishap: Option<Outcome>) {
        let can_run = |task: &&Task| self.machines.contains_key(&task.executor) && !self.has_run.contains(&task.id);
        let Some(task) = self.cluster.running.values().filter(can_run).choose(&mut self.random).cloned() else {
            return;
        };
        self.has_run.insert(task.id);
        let outcome = match mishap {
            Some(outcome) => outcome,
            // The other half of the time, the kill comes too late.
            None if task.killed && self.random.random() => TaskOutcome::Killed,
            None => self.execute(&task),
        };
        self.in_flight.push(Event::TaskEnded { task: task.id, outcome });
    }

    fn execute(&mut self, task: &Task) -> Outcome {
        let mut inputs = Vec::new();
        for (shuffle, locations) in &task.stage.inputs {
            for MapLocation { executor, task } in locations {
                let Some(value) = self.machines.get(executor).and_then(|machine| machine.disk.get(task)) else {
                    assert!(!self.setup.is_gentle, "decommissioning took the output of task {task}");
                    return TaskOutcome::FetchFailed { shuffle: *shuffle, executor: *executor, message: "gone".into() };
                };
                inputs.push(*value);
            }
        }
        let value = compute(task.stage.payload, task.partition, &inputs);
        self.write(MapLocation { executor: task.executor, task: task.id }, value);
        self.versions.note_success(task, !self.program.traits(task.stage.payload).is_indeterminate);
        task.success(value)
    }

    pub fn report_progress(&mut self) {
        let Some(task) = self.cluster.running.keys().copied().choose(&mut self.random) else { return };
        self.in_flight.push(Event::TaskProgress { task, records: self.random.random_range(0..100) });
    }

    fn is_replaced(&self, task: &Task) -> bool {
        let is_later = |other: &StageAttempt<Work>| other.stage == task.stage.stage && other.id > task.stage.id;
        self.cluster.log.iter().any(|action| matches!(action, Action::Launch { stage, .. } if is_later(stage)))
    }

    pub fn report(&mut self, task: &Task, outcome: Outcome) {
        let is_hidden = self.zombie_failures == ZombieFailures::Hidden
            && matches!(outcome, TaskOutcome::Failed { .. } | TaskOutcome::FetchFailed { .. })
            && self.is_replaced(task);
        let delivered = self.cluster.results.len();
        self.cluster.end(task, if is_hidden { TaskOutcome::Killed } else { outcome });
        if let Work::Reduce(job) = task.stage.payload
            && self.cluster.results.len() > delivered
        {
            self.versions.note_delivery(job, task.id);
        }
    }

    pub fn carry_out_actions(&mut self) {
        let mut barrier_launches = BTreeMap::new();
        while let Some(action) = self.cluster.log.get(self.actions_seen) {
            self.actions_seen += 1;
            match *action {
                Action::Launch { task, partition, ref stage, .. } => {
                    let (stage, traits) = (stage.clone(), self.program.traits(stage.payload));
                    if let Some(tasks) = traits.barrier_tasks {
                        *barrier_launches.entry(stage.id).or_insert(i64::from(tasks)) -= 1;
                    }
                    self.audit_rerun(task, stage.payload, partition);
                    self.epochs.note_reader(task, &stage);
                }

                // Answers carry no number, so a connection must not repeat one after the same has been asked again.
                Action::MoveOutputs { shuffle, ref tasks, from, to } => {
                    let asked = (&shuffle, tasks, &from, &to);
                    self.in_flight.retain(|event| match event {
                        Event::OutputsMoved { shuffle, tasks, from, to, .. } => (shuffle, tasks, from, to) != asked,
                        _ => true,
                    });
                }
                Action::RemoveExecutor { executor, ref reason } => {
                    let has_expired_alive = self.machines.remove(&executor).is_some() && reason.contains("heartbeat");
                    assert!(!self.setup.is_gentle && !has_expired_alive, "executor {executor}: {reason}");
                }
                Action::Retire { executor } => _ = self.machines.remove(&executor),
                _ => {}
            }
        }
        assert!(barrier_launches.values().all(|missing| *missing == 0), "part of a barrier stage was launched");
    }

    fn audit_rerun(&mut self, rerun: TaskId, work: Work, partition: u32) {
        let Some((reader, executor)) = self.epochs.take_recomputed(work, partition) else { return };
        assert!(!self.setup.is_gentle, "decommissioning made {work:?} {partition} run again");
        // Otherwise the rerun has another explanation.
        if !self.setup.has_indeterminate_stages
            && self.program.traits(work).barrier_tasks.is_none()
            && self.cluster.slots.contains_key(&executor)
            && !self.cluster.ledger.decommissioning.contains(&executor)
        {
            self.epochs.note_write_off(executor, reader, rerun);
        }
    }
}
