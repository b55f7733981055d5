//! A program that submits random jobs over a growing DAG, and knows their answers.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Weak};

use ferro_scheduler::{Event, JobId, JobOptions, JobOutcome, Preference, Shuffle, ShuffleId, Size, Stage};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::machines::PLACES;
use super::setup::{MOST_EXECUTORS, Setup};
use crate::cluster::{Cluster, Lineage, Work, stage};

/// Of pools, groups and tags.
pub const NAMES: [&str; 2] = ["a", "b"];

/// What a task computes. It depends on every input, and on their order.
pub fn compute(work: Work, partition: u32, inputs: &[u64]) -> u64 {
    let mut hasher = DefaultHasher::new();
    (work, partition, inputs).hash(&mut hasher);
    hasher.finish()
}

pub struct Job {
    pub options: JobOptions,
    pub is_cancelled: bool,
    /// The outcome and the results if it goes well.
    outcome: JobOutcome<u64>,
    results: BTreeMap<u32, u64>,
}

#[derive(Clone, Copy)]
pub struct Traits {
    pub is_indeterminate: bool,
    pub barrier_tasks: Option<u32>,
}

#[derive(Default)]
pub struct Program {
    /// What the program's variables refer to.
    held: Vec<Lineage>,
    unreleased: Vec<(ShuffleId, Weak<Shuffle<Work>>)>,
    /// By shuffle, then by map.
    outputs: Vec<Vec<u64>>,
    traits: BTreeMap<Work, Traits>,
    pub jobs: Vec<Job>,
    pub doomed_groups: BTreeSet<String>,
}

impl Program {
    pub fn submit(&mut self, cluster: &mut Cluster, setup: Setup, random: &mut impl Rng) {
        let mut name = || NAMES.get(random.random_range(0..4)).map(|name| name.to_string());
        cluster.options = JobOptions { pool: name(), group: name(), tags: name().into_iter().chain(name()).collect() };
        for _ in 0..random.random_range(0..4) {
            let id = self.outputs.len() as u64;
            let stage = self.some_stage(Work::Map(id), random.random_range(1..6), setup, random);
            let new = Arc::new(Shuffle { id: ShuffleId(id), stage });
            self.outputs.push(self.evaluate(&new.stage));
            self.unreleased.push((new.id, Arc::downgrade(&new)));
            self.held.push(new);
        }
        let job = self.jobs.len() as u64;
        let (outcome, results) = match self.held.choose(random) {
            Some(shuffle) if random.random() => {
                cluster.submit_map(job, shuffle);
                let maps = u64::from(shuffle.stage.tasks);
                let sizes = vec![Size::default(), Size { bytes: 10 * maps, rows: maps }];
                (JobOutcome::MapStageDone { sizes }, BTreeMap::new())
            }
            _ => {
                let stage = self.some_stage(Work::Reduce(job), random.random_range(1..8), setup, random);
                let wanted = (0..).zip(self.evaluate(&stage)).filter(|_| stage.barrier || random.random_bool(0.8));
                let results: BTreeMap<_, _> = wanted.collect();
                cluster.submit_partitions(job, stage, results.keys().copied().collect());
                (JobOutcome::Succeeded, results)
            }
        };
        let is_cancelled = cluster.options.group.as_ref().is_some_and(|group| self.doomed_groups.contains(group));
        self.jobs.push(Job { options: cluster.options.clone(), is_cancelled, outcome, results });
    }

    fn some_stage(&mut self, work: Work, tasks: u32, setup: Setup, random: &mut impl Rng) -> Stage<Work> {
        let parents: Vec<_> = (0..random.random_range(0..4)).filter_map(|_| self.held.choose(random)).collect();
        let mut stage = stage(work, tasks, &parents);
        stage.determinate = !(setup.has_indeterminate_stages && random.random_bool(0.3));
        stage.barrier = setup.has_barriers && tasks <= MOST_EXECUTORS && random.random_bool(0.3);
        if let Some(shuffle) = self.held.choose(random).map(|held| held.id).filter(|_| random.random()) {
            let preference = |map| match random.random_range(0..5) {
                0 => Preference::None,
                1 => Preference::Cached { shuffle, map },
                2 => Preference::Output { shuffle, map },
                3 => Preference::Reduce { shuffle, partitions: 0..map + 1 },
                _ => Preference::Nodes(PLACES.choose_multiple(random, 2).map(|(node, _)| node.to_string()).collect()),
            };
            stage.preferences = (0..tasks).map(preference).collect();
        }
        let (is_indeterminate, barrier_tasks) = (!stage.determinate, stage.barrier.then_some(tasks));

        self.traits.insert(work, Traits { is_indeterminate, barrier_tasks });
        stage
    }

    pub fn traits(&self, work: Work) -> Traits {
        self.traits[&work]
    }

    fn evaluate(&self, stage: &Stage<Work>) -> Vec<u64> {
        let parents = stage.parents.iter();
        let inputs: Vec<_> = parents.flat_map(|parent| &self.outputs[parent.id.0 as usize]).copied().collect();
        (0..stage.tasks).map(|partition| compute(stage.payload, partition, &inputs)).collect()
    }

    pub fn toggle_cache(&self, cluster: &mut Cluster, random: &mut impl Rng) {
        let Some(shuffle) = self.held.choose(random).map(|held| held.id) else { return };
        cluster.send(Event::ShuffleCached { shuffle, cached: random.random_bool(0.8) });
    }

    /// Lets go of a `share` of its shuffles, and releases those that no lineage refers to either.
    pub fn collect_garbage(&mut self, cluster: &mut Cluster, random: &mut impl Rng, share: f64) {
        self.held.retain(|_| !random.random_bool(share));
        for (shuffle, _) in self.unreleased.extract_if(.., |(_, lineage)| lineage.strong_count() == 0) {
            cluster.send(Event::ShuffleReleased { shuffle });
        }
    }

    pub fn is_done(&self, cluster: &Cluster) -> bool {
        cluster.outcomes.len() == self.jobs.len()
    }

    pub fn check(&self, cluster: &Cluster, setup: Setup) {
        assert!(self.unreleased.is_empty(), "the scheduler holds on to lineage");
        for (id, job) in (0..).zip(&self.jobs) {
            let delivered = cluster.results.range((JobId(id), 0)..(JobId(id + 1), 0));
            assert!(delivered.clone().all(|((_, partition), result)| job.results.get(partition) == Some(result)));
            let outcome = cluster.outcome(id).unwrap();
            assert_eq!(matches!(outcome, JobOutcome::Cancelled { .. }), job.is_cancelled, "job {id}");
            match outcome {
                JobOutcome::Cancelled { .. } => {}
                JobOutcome::Failed { message, .. } => {
                    let is_excused = setup.may_abort
                        || (setup.has_indeterminate_stages && message.contains("indeterminate"))
                        || (setup.has_barriers && message.contains("failed barrier ResultStage"));
                    assert!(is_excused && !setup.is_gentle, "{message}");
                    assert!(message.starts_with("Job aborted due to stage failure"), "{message}");
                }
                outcome => assert_eq!((outcome, delivered.count()), (&job.outcome, job.results.len())),
            }
        }
    }
}
