//! A program that submits random jobs over a growing DAG, and knows their answers.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Weak};

use ferro_scheduler::{Event, JobId, JobOutcome, Preference, Shuffle, ShuffleId, Size, Stage};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::setup::Setup;
use crate::cluster::{Cluster, Lineage, Work, stage};

/// What a task computes. It depends on every input, and on their order.
pub fn compute(work: Work, partition: u32, inputs: &[u64]) -> u64 {
    let mut hasher = DefaultHasher::new();
    (work, partition, inputs).hash(&mut hasher);
    hasher.finish()
}

/// The outcome and the results of a job that goes well.
type Answer = (JobOutcome<u64>, BTreeMap<u32, u64>);

#[derive(Default)]
pub struct Program {
    /// What the program's variables refer to.
    held: Vec<Lineage>,
    unreleased: Vec<(ShuffleId, Weak<Shuffle<Work>>)>,
    /// By shuffle, then by map.
    outputs: Vec<Vec<u64>>,
    /// By job.
    answers: Vec<Answer>,
    cancelled: Vec<u64>,
    indeterminate: BTreeSet<u64>,
}

impl Program {
    pub fn submit(&mut self, cluster: &mut Cluster, setup: Setup, random: &mut impl Rng) {
        cluster.pool = ["a", "b"].get(random.random_range(0..3)).map(|name| name.to_string());
        for _ in 0..random.random_range(0..4) {
            let id = self.outputs.len() as u64;
            let mut stage = self.some_stage(Work::Map(id), random.random_range(1..6), random);
            if setup.has_indeterminate_stages && random.random_bool(0.3) {
                stage.determinate = false;
                self.indeterminate.insert(id);
            }
            let new = Arc::new(Shuffle { id: ShuffleId(id), stage });
            self.outputs.push(self.evaluate(&new.stage));
            self.unreleased.push((new.id, Arc::downgrade(&new)));
            self.held.push(new);
        }
        let job = self.answers.len() as u64;
        let answer = match self.held.choose(random) {
            Some(shuffle) if random.random() => {
                cluster.submit_map(job, shuffle);
                let maps = u64::from(shuffle.stage.tasks);
                let sizes = vec![Size::default(), Size { bytes: 10 * maps, rows: maps }];
                (JobOutcome::MapStageDone { sizes }, BTreeMap::new())
            }
            _ => {
                let stage = self.some_stage(Work::Reduce(job), random.random_range(1..8), random);
                let wanted = (0..).zip(self.evaluate(&stage)).filter(|_| random.random_bool(0.8));
                let results: BTreeMap<_, _> = wanted.collect();
                cluster.submit_partitions(job, stage, results.keys().copied().collect());
                (JobOutcome::Succeeded, results)
            }
        };
        self.answers.push(answer);
    }

    fn some_stage(&self, work: Work, tasks: u32, random: &mut impl Rng) -> Stage<Work> {
        let parents: Vec<_> = (0..random.random_range(0..4)).filter_map(|_| self.held.choose(random)).collect();
        let mut stage = stage(work, tasks, &parents);
        if let Some(shuffle) = self.held.choose(random).map(|held| held.id).filter(|_| random.random()) {
            let kinds =
                |map| [Preference::None, Preference::Cached { shuffle, map }, Preference::Output { shuffle, map }];
            stage.preferences = (0..tasks).map(|map| kinds(map)[random.random_range(0..3)]).collect();
        }
        stage
    }

    pub fn is_determinate(&self, work: Work) -> bool {
        !matches!(work, Work::Map(shuffle) if self.indeterminate.contains(&shuffle))
    }

    fn evaluate(&self, stage: &Stage<Work>) -> Vec<u64> {
        let parents = stage.parents.iter();
        let inputs: Vec<_> = parents.flat_map(|parent| &self.outputs[parent.id.0 as usize]).copied().collect();
        (0..stage.tasks).map(|partition| compute(stage.payload, partition, &inputs)).collect()
    }

    pub fn cancel(&mut self, cluster: &mut Cluster, random: &mut impl Rng) {
        let job = random.random_range(0..=self.answers.len() as u64);
        self.cancelled.push(job);
        cluster.cancel(job);
    }

    /// Lets go of a `share` of its shuffles, and releases those that no lineage refers to either.
    pub fn collect_garbage(&mut self, cluster: &mut Cluster, random: &mut impl Rng, share: f64) {
        self.held.retain(|_| !random.random_bool(share));
        for (shuffle, _) in self.unreleased.extract_if(.., |(_, lineage)| lineage.strong_count() == 0) {
            cluster.send(Event::ShuffleReleased { shuffle });
        }
    }

    pub fn is_done(&self, cluster: &Cluster) -> bool {
        cluster.outcomes.len() == self.answers.len()
    }

    pub fn check(&self, cluster: &Cluster, setup: Setup) {
        assert!(self.unreleased.is_empty(), "the scheduler holds on to lineage");
        for (job, (expected, results)) in (0..).zip(&self.answers) {
            let delivered = cluster.results.range((JobId(job), 0)..(JobId(job + 1), 0));
            assert!(delivered.clone().all(|((_, partition), result)| results.get(partition) == Some(result)));
            match cluster.outcome(job).unwrap() {
                JobOutcome::Cancelled => assert!(self.cancelled.contains(&job)),
                JobOutcome::Failed { message, .. } => {
                    let is_excused =
                        setup.may_abort || (setup.has_indeterminate_stages && message.contains("indeterminate"));
                    assert!(is_excused && message.starts_with("Job aborted due to stage failure"), "{message}");
                }
                outcome => assert_eq!((outcome, delivered.count()), (expected, results.len())),
            }
        }
    }
}
