//! Cancelling by stage, group and tag, and everything at once.

use ferro_scheduler::{Event, JobOptions, JobOutcome, StageId};

use crate::barrier::submit_barrier;
use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, shuffle};

fn reasons(cluster: &Cluster) -> Vec<&str> {
    let reasons = cluster.outcomes.values().filter_map(|outcome| match outcome {
        JobOutcome::Cancelled { reason } => Some(reason.as_str()),
        _ => None,
    });
    reasons.collect()
}

fn submit_in(cluster: &mut Cluster, job: u64, group: &str, tags: &[&str]) {
    let tags = tags.iter().map(|tag| tag.to_string()).collect();
    cluster.options = JobOptions { pool: None, group: Some(group.into()), tags };
    cluster.submit(job, 1, &[]);
}

#[test]
fn cancelling_a_stage_cancels_every_job_that_lists_it() {
    let (mut cluster, shared) = (Cluster::new(&[4]), shuffle(0, 1, &[]));
    cluster.submit(0, 1, &[&shared]);
    cluster.submit(1, 1, &[]);
    cluster.submit_map(2, &shuffle(1, 1, &[&shared]));
    [99, 0].into_iter().for_each(|stage| cluster.send(Event::StageCancelled { stage: StageId(stage) }));
    assert_eq!(reasons(&cluster), [0, 2].map(|job| format!("Job {job} cancelled because Stage 0 was cancelled")));
    assert_eq!(cluster.tasks(), [(Reduce(1), 0)]);
}

#[test]
fn cancelling_a_group_or_a_tag_spares_other_jobs_and_later_ones() {
    let mut cluster = Cluster::new(&[9]);
    submit_in(&mut cluster, 0, "a", &[]);
    submit_in(&mut cluster, 1, "b", &["x", "y"]);
    submit_in(&mut cluster, 2, "y", &["a"]);
    cluster.send(Event::GroupCancelled { group: "a".into(), future_jobs: false });
    cluster.send(Event::TagCancelled { tag: "y".into() });
    submit_in(&mut cluster, 3, "a", &["y"]);
    let expected = ["Job 0 cancelled part of cancelled job group a", "Job 1 cancelled part of cancelled job tags y"];
    assert_eq!((reasons(&cluster), cluster.tasks()), (expected.into(), vec![(Reduce(2), 0), (Reduce(3), 0)]));
}

#[test]
fn groups_cancelled_with_their_future_jobs_are_remembered_up_to_a_limit() {
    let mut cluster = Cluster::with_conf(&[9], &[("spark.scheduler.numCancelledJobGroupsToTrack", "2")]);
    for group in ["a", "b", "c", "c"] {
        cluster.send(Event::GroupCancelled { group: group.into(), future_jobs: true });
    }
    (0..).zip(["a", "b", "c"]).for_each(|(job, group)| submit_in(&mut cluster, job, group, &[]));
    cluster.submit_map(3, &shuffle(0, 1, &[]));
    assert_eq!((reasons(&cluster).len(), cluster.tasks()), (3, vec![(Reduce(0), 0)]));
}

#[test]
fn cancelling_everything_tells_every_job_whether_it_runs_shares_a_stage_or_waits() {
    let (mut cluster, shared) = (Cluster::new(&[1]), shuffle(0, 1, &[]));
    (0..2).for_each(|job| cluster.submit(job, 1, &[&shared]));
    submit_barrier(&mut cluster, 2, 5, &[]);
    cluster.send(Event::AllJobsCancelled);
    assert_eq!(
        reasons(&cluster),
        [0, 1, 2].map(|job| format!("Job {job} cancelled as part of cancellation of all jobs"))
    );
    assert!(cluster.task(Map(0), 0).killed);
}
