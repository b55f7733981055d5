//! The program cancels jobs in every way, and sees that exactly the right ones end.

use ferro_scheduler::{Action, Event, JobId, JobOutcome, StageId};
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::program::{NAMES, Program};
use crate::cluster::Cluster;

impl Program {
    pub fn cancel(&mut self, cluster: &mut Cluster, random: &mut impl Rng) {
        let name = NAMES.choose(random).unwrap().to_string();
        let event = match random.random_range(0..10) {
            0..3 => Event::JobCancelled { job: JobId(random.random_range(0..=self.jobs.len() as u64)) },
            3..5 => Event::GroupCancelled { group: name, future_jobs: random.random_bool(0.3) },
            5..7 => Event::TagCancelled { tag: name },
            7 => Event::AllJobsCancelled,
            _ => {
                let listed = cluster.ledger.jobs.values().flatten().copied();
                Event::StageCancelled { stage: listed.choose(random).unwrap_or(StageId(0)) }
            }
        };
        let jobs = (0..).map(JobId).zip(&self.jobs).filter(|(id, _)| !cluster.outcomes.contains_key(id));
        let targets = jobs.filter(|(id, job)| match &event {
            Event::JobCancelled { job } => job == id,
            Event::GroupCancelled { group, .. } => job.options.group.as_ref() == Some(group),
            Event::TagCancelled { tag } => job.options.tags.contains(tag),
            Event::StageCancelled { stage } => cluster.ledger.jobs.get(id).is_some_and(|listed| listed.contains(stage)),
            _ => true,
        });
        let targets: Vec<_> = targets.map(|(id, _)| id).collect();
        if let Event::GroupCancelled { group, future_jobs: true } = &event {
            self.doomed_groups.insert(group.clone());
        }
        let earlier = cluster.log.len();
        cluster.send(event);
        let ended = cluster.log[earlier..].iter().filter_map(|action| match action {
            Action::JobEnded { job, outcome: JobOutcome::Cancelled { .. } } => Some(*job),
            _ => None,
        });
        let mut ended: Vec<_> = ended.collect();
        ended.sort_unstable();
        assert_eq!(ended, targets);
        targets.iter().for_each(|job| self.jobs[job.0 as usize].is_cancelled = true);
    }
}
