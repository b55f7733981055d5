//! What really happens on the executors, which the scheduler learns late or never.

use std::collections::{BTreeMap, BTreeSet};

use ferro_scheduler::{Action, Event, ExecutorId, TaskId, TaskOutcome};
use rand::rngs::SmallRng;
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};

use super::audit::Audit;
use super::program::{Program, compute};
use super::setup::Setup;
use crate::cluster::{Cluster, Outcome, Task, Work};

const STORMY_STEPS: u32 = 400;
const CALM_STEPS: u32 = 20_000;

/// What the scheduler hears when a task fails after a later attempt of its stage has launched.
#[derive(Clone, Copy, PartialEq)]
pub enum ZombieFailures {
    Reported,
    /// It hears that the task was killed.
    Hidden,
}

pub struct World {
    setup: Setup,
    zombie_failures: ZombieFailures,
    audit: Audit,
    random: SmallRng,
    cluster: Cluster,
    program: Program,
    /// The executors that are really alive, and the outputs that each holds.
    disks: BTreeMap<ExecutorId, BTreeMap<TaskId, u64>>,
    executors_started: u32,
    has_run: BTreeSet<TaskId>,
    in_flight: Vec<Event<Work, u64>>,
}

impl World {
    pub fn run(seed: u64, zombie_failures: ZombieFailures) -> Vec<Action<Work, u64>> {
        let mut random = SmallRng::seed_from_u64(seed);
        let setup = Setup::new(&mut random);
        let mut world = Self {
            cluster: setup.cluster(&mut random),
            random,
            setup,
            zombie_failures,
            audit: Audit::default(),
            program: Program::default(),
            disks: BTreeMap::new(),
            executors_started: 0,
            has_run: BTreeSet::new(),
            in_flight: Vec::new(),
        };
        (0..STORMY_STEPS).for_each(|_| world.stormy_step());
        let mut steps = 0..CALM_STEPS;
        while !(world.program.is_done(&world.cluster) && world.cluster.running.is_empty()) {
            assert!(steps.next().is_some(), "a job hangs");
            world.calm_step();
        }
        world.program.collect_garbage(&mut world.cluster, &mut world.random, 1.0);
        world.program.check(&world.cluster, setup);
        if !setup.has_indeterminate_stages {
            world.audit.check_epochs(&world.cluster.log);
        }
        world.cluster.assert_nothing_is_left();
        world.cluster.log
    }

    fn stormy_step(&mut self) {
        match self.random.random_range(0..100) {
            0..4 => self.program.submit(&mut self.cluster, self.setup, &mut self.random),
            4 => self.program.cancel(&mut self.cluster, &mut self.random),
            5 => self.program.collect_garbage(&mut self.cluster, &mut self.random, 0.3),
            6 => self.crash(),
            7 => self.disks.values_mut().choose(&mut self.random).into_iter().for_each(BTreeMap::clear),
            8 => self.repeat_message(),
            9..12 => self.run_task(Some(TaskOutcome::Failed { error: 0, retry: true })),
            12 => self.run_task(Some(TaskOutcome::Killed)),
            13 => self.place_executor(),
            _ => self.calm_step(),
        }
    }

    fn calm_step(&mut self) {
        match self.random.random_range(0..20) {
            0 => self.tick(),
            1 if self.disks.len() < 4 => self.start_executor(),
            1..10 => self.run_task(None),
            _ => self.deliver_message(),
        }
    }

    fn tick(&mut self) {
        self.cluster.wait(1, &self.disks.keys().map(|executor| executor.0).collect::<Vec<_>>());
        let removed = self.disks.extract_if(.., |alive, _| !self.cluster.slots.contains_key(alive)).count();
        assert!(removed == 0 || self.setup.excludes, "a healthy executor expired");
    }

    fn place_executor(&mut self) {
        let Some(executor) = self.disks.keys().choose(&mut self.random) else { return };
        let (node, rack) = [("a", "east"), ("b", "east"), ("c", "west")][self.random.random_range(0..3)];
        self.cluster.place(executor.0, node, rack);
    }

    fn start_executor(&mut self) {
        self.disks.insert(ExecutorId(self.executors_started), BTreeMap::new());
        self.cluster.add(self.executors_started, self.random.random_range(1..4));
        self.executors_started += 1;
    }

    /// Half the time nobody tells the scheduler, which then has only the silence to go by.
    fn crash(&mut self) {
        let Some(executor) = self.disks.keys().copied().choose(&mut self.random) else { return };
        self.disks.remove(&executor);
        if self.random.random() {
            let caused_by_application = self.random.random();
            self.in_flight.push(Event::ExecutorLost { executor, reason: "crashed".into(), caused_by_application });
        }
    }

    fn run_task(&mut self, mishap: Option<Outcome>) {
        let can_run = |task: &&Task| self.disks.contains_key(&task.executor) && !self.has_run.contains(&task.id);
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
            for location in locations {
                let executor = location.executor;
                match self.disks.get(&executor).and_then(|disk| disk.get(&location.task)) {
                    Some(value) => inputs.push(*value),
                    None => return TaskOutcome::FetchFailed { shuffle: *shuffle, executor, message: "gone".into() },
                }
            }
        }
        let value = compute(task.stage.payload, task.partition, &inputs);
        self.disks.get_mut(&task.executor).unwrap().insert(task.id, value);
        self.audit.note_success(task, self.program.is_determinate(task.stage.payload));
        task.success(value)
    }

    fn repeat_message(&mut self) {
        self.in_flight.extend(self.in_flight.iter().choose(&mut self.random).cloned());
    }

    fn deliver_message(&mut self) {
        let Some(index) = (0..self.in_flight.len()).choose(&mut self.random) else { return };
        match self.in_flight.swap_remove(index) {
            Event::TaskEnded { task, outcome } if self.cluster.running.contains_key(&task) => {
                self.report(&self.cluster.running[&task].clone(), outcome);
            }
            event => self.cluster.send(event),
        }
    }

    fn report(&mut self, task: &Task, outcome: Outcome) {
        let mut launches = self.cluster.log.iter().rev().filter_map(|action| match action {
            Action::Launch { task, stage, .. } => Some((*task, stage)),
            _ => None,
        });
        self.audit.note_report(task.id, launches.clone().next().unwrap().0);
        let is_hidden = self.zombie_failures == ZombieFailures::Hidden
            && matches!(outcome, TaskOutcome::Failed { .. } | TaskOutcome::FetchFailed { .. })
            && launches.any(|(_, later)| later.stage == task.stage.stage && later.id > task.stage.id);
        let delivered = self.cluster.results.len();
        self.cluster.end(task, if is_hidden { TaskOutcome::Killed } else { outcome });
        if let Work::Reduce(job) = task.stage.payload
            && self.cluster.results.len() > delivered
        {
            self.audit.note_delivery(job, task.id);
        }
    }
}
