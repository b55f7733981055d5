//! What really happens on the executors, which the scheduler learns late or never.

use std::collections::{BTreeMap, BTreeSet};

use ferro_scheduler::{Action, Event, ExecutorId, TaskId, TaskOutcome};
use rand::rngs::SmallRng;
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};

use super::audit::{EpochAudit, VersionAudit};
use super::program::Program;
use super::setup::Setup;
use crate::cluster::{Cluster, Work};

const STORMY_STEPS: u32 = 400;
const CALM_STEPS: u32 = 20_000;

/// What the scheduler hears when a task fails after a later attempt of its stage has launched.
#[derive(Clone, Copy, PartialEq)]
pub enum ZombieFailures {
    Reported,
    /// It hears that the task was killed.
    Hidden,
}

/// An executor that is really alive.
#[derive(Default)]
pub struct Machine {
    pub node: String,
    pub disk: BTreeMap<TaskId, u64>,
    pub is_signalled: bool,
}

pub struct World {
    pub setup: Setup,
    pub zombie_failures: ZombieFailures,
    pub versions: VersionAudit,
    pub epochs: EpochAudit,

    pub random: SmallRng,
    pub cluster: Cluster,
    pub program: Program,
    pub machines: BTreeMap<ExecutorId, Machine>,
    pub executors_started: u32,
    pub has_run: BTreeSet<TaskId>,

    pub in_flight: Vec<Event<Work, u64>>,
    /// How much of the cluster's log has been acted on.
    pub actions_seen: usize,
}

impl World {
    pub fn run(seed: u64, zombie_failures: ZombieFailures) -> Vec<Action<Work, u64>> {
        let mut random = SmallRng::seed_from_u64(seed);
        let setup = Setup::new(&mut random);
        let (versions, epochs, program, machines, has_run, in_flight) = Default::default();
        let mut world = Self {
            cluster: setup.cluster(&mut random),
            random,
            setup,
            zombie_failures,
            versions,
            epochs,
            program,
            machines,
            executors_started: 0,
            has_run,
            in_flight,
            actions_seen: 0,
        };
        (0..STORMY_STEPS).for_each(|_| world.stormy_step());
        world.calm_until("a job or a task hangs", |world| {
            world.program.is_done(&world.cluster) && world.cluster.ledger.is_balanced()
        });
        world.program.collect_garbage(&mut world.cluster, &mut world.random, 1.0);
        world.program.check(&world.cluster, setup);
        world.cluster.assert_nothing_is_left();
        world.calm_until("the executors do not come to rest", |world| {
            let (gauges, resting) = (world.cluster.scheduler.gauges(), setup.resting_executors);
            (world.cluster.scheduler.demand().executors, gauges.decommissioning_executors) == (resting, 0)
                && (gauges.executors <= resting || !setup.is_dynamic)
        });
        world.cluster.log
    }

    fn calm_until(&mut self, otherwise: &str, is_done: impl Fn(&Self) -> bool) {
        let mut steps = 0..CALM_STEPS;
        while !is_done(self) {
            assert!(steps.next().is_some(), "{otherwise}: {:?}", self.cluster.scheduler.gauges());
            self.calm_step();
        }
    }

    fn stormy_step(&mut self) {
        let is_rough = !self.setup.is_gentle;
        match self.random.random_range(0..200) {
            0..8 => self.program.submit(&mut self.cluster, self.setup, &mut self.random),
            8 => self.program.cancel(&mut self.cluster, &mut self.random),
            9..11 => self.program.collect_garbage(&mut self.cluster, &mut self.random, 0.3),
            11 => self.program.toggle_cache(&mut self.cluster, &mut self.random),
            12..15 => self.repeat_message(),
            15..17 => self.place_executor(),
            17..21 if self.random.random_bool(self.setup.signals) => self.signal(),
            21..23 => self.fail_move(),
            23 => self.report_progress(),
            24..26 if is_rough => self.crash(),
            26 if is_rough && self.random.random() => self.remove_node(),
            27..33 if is_rough && self.random.random_bool(self.setup.wipes) => self.wipe(),
            33..39 if is_rough => self.run_task(Some(TaskOutcome::Failed { error: 0, retry: true })),
            39..41 if is_rough => self.run_task(Some(TaskOutcome::Killed)),
            41..56 if is_rough && self.random.random_bool(self.setup.wipes) => self.copy_to_failing_disk(),
            _ => return self.calm_step(),
        }
        self.carry_out_actions();
    }

    fn calm_step(&mut self) {
        match self.random.random_range(0..22) {
            0 => self.tick(),
            1..3 => self.meet_demand(),
            3..5 => _ = self.copy_outputs(),
            5..13 => self.run_task(None),
            _ => self.deliver_message(),
        }
        self.carry_out_actions();
    }

    fn tick(&mut self) {
        self.cluster.wait(1, &self.machines.keys().map(|executor| executor.0).collect::<Vec<_>>());
        let (gauges, cluster) = (self.cluster.scheduler.gauges(), &self.cluster);
        let in_pools: u32 = gauges.pools.iter().map(|pool| pool.running_tasks).sum();
        let counted =
            [gauges.running_tasks, in_pools, gauges.executors, gauges.active_jobs].map(|count| count as usize);
        assert_eq!(
            counted,
            [cluster.running.len(), cluster.running.len(), cluster.slots.len(), cluster.ledger.jobs.len()]
        );
    }

    fn repeat_message(&mut self) {
        self.in_flight.extend(self.in_flight.iter().choose(&mut self.random).cloned());
    }

    fn deliver_message(&mut self) {
        let Some(index) = (0..self.in_flight.len()).choose(&mut self.random) else { return };
        // Word of a move tends to be late, so that much can happen meanwhile.
        if matches!(self.in_flight[index], Event::OutputsMoved { .. }) && self.random.random_bool(0.8) {
            return;
        }
        match self.in_flight.swap_remove(index) {
            Event::TaskEnded { task, outcome } if self.cluster.running.contains_key(&task) => {
                self.report(&self.cluster.running[&task].clone(), outcome);
            }
            event => self.cluster.send(event),
        }
    }
}
