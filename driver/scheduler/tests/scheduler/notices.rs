//! What listeners hear, and the gauges.

use ferro_scheduler::{Action, ExecutorId, Notice};

use crate::cluster::Work::{Map, Reduce};
use crate::cluster::{Cluster, shuffle};
use crate::recovery::after_a_shuffle;

/// What listeners have heard since the log was last cleared.
fn story(cluster: &Cluster) -> Vec<String> {
    let line = |action: &Action<_, _>| match action {
        Action::Notice(Notice::JobStarted { job, stages, .. }) => {
            let stages: Vec<_> = stages.iter().map(|stage| (stage.id.0, stage.skipped)).collect();
            Some(format!("job {job} lists {stages:?}"))
        }
        Action::Notice(Notice::StageSubmitted { stage, attempt, tasks, .. }) => {
            Some(format!("stage {stage}.{attempt} starts {tasks}"))
        }
        Action::Notice(Notice::StageCompleted { stage, attempt, failure }) => {
            Some(format!("stage {stage}.{attempt} {}", if failure.is_some() { "fails" } else { "ends" }))
        }
        Action::Launch { index, .. } => Some(format!("task {index} starts")),
        Action::Notice(Notice::TaskEnded { index, .. }) => Some(format!("task {index} ends")),
        Action::Notice(Notice::TaskResubmitted { index, .. }) => Some(format!("task {index} is resubmitted")),
        Action::JobEnded { job, .. } => Some(format!("job {job} ends")),
        _ => None,
    };
    cluster.log.iter().filter_map(line).collect()
}

#[test]
fn scenario_04_a_finished_shuffle_gets_a_new_stage_id_and_is_skipped() {
    let (mut cluster, input) = after_a_shuffle(1);
    cluster.log.clear();
    cluster.submit(1, 1, &[&input]);
    cluster.finish_all();
    let expected = "job 1 lists [(1, true), (2, false)]; stage 2.0 starts 1; task 0 starts; task 0 ends; \
                    stage 2.0 ends; job 1 ends";
    assert_eq!(story(&cluster).join("; "), expected);
}

#[test]
fn scenario_05_a_skipped_stage_reruns_only_its_lost_maps_as_attempt_one() {
    let (mut cluster, input) = after_a_shuffle(1);
    cluster.submit(1, 1, &[&input]);
    cluster.log.clear();
    cluster.fail_fetch(&cluster.task(Reduce(1), 0), 1);
    cluster.finish(Map(0), 1);
    let expected = "task 0 ends; stage 2.0 fails; stage 1.1 starts 1; task 1 starts; task 1 ends; stage 1.1 ends; \
                    stage 2.1 starts 1; task 0 starts";
    assert_eq!(story(&cluster).join("; "), expected);
}

#[test]
fn what_lies_behind_a_complete_shuffle_is_skipped_and_concurrent_jobs_share_ids() {
    let (mut cluster, first) = after_a_shuffle(1);
    let second = shuffle(1, 1, &[&first]);
    cluster.submit_map(1, &second);
    cluster.finish_all();
    cluster.lose(ExecutorId(1), false);
    cluster.log.clear();
    cluster.submit(2, 1, &[&second]);
    cluster.submit_map(3, &second);
    cluster.submit(4, 0, &[&second]);
    let jobs: Vec<_> = story(&cluster).into_iter().filter(|line| line.starts_with("job")).collect();
    let expected = "job 2 lists [(3, true), (4, true), (5, false)]; job 3 lists [(3, true), (4, true)]; job 3 ends; \
                    job 4 lists []; job 4 ends";
    assert_eq!(jobs.join("; "), expected);
}

#[test]
fn a_lost_executors_tasks_end_and_its_finished_maps_are_resubmitted() {
    let mut cluster = Cluster::new(&[1]);
    cluster.submit_map(0, &shuffle(0, 2, &[]));
    cluster.finish(Map(0), 0);
    cluster.log.clear();
    cluster.lose(ExecutorId(0), true);
    assert_eq!(story(&cluster), ["task 0 is resubmitted", "task 1 ends"]);
}

#[test]
fn gauges_count_jobs_stages_tasks_and_pools() {
    let mut cluster = Cluster::with_conf(&[2], &[("spark.scheduler.mode", "FAIR")]);
    cluster.submit(0, 1, &[&shuffle(0, 1, &[])]);
    cluster.finish(Map(0), 0);
    cluster.fail_fetch(&cluster.task(Reduce(0), 0), 0);
    cluster.options.pool = Some("new".into());
    cluster.submit(1, 1, &[&shuffle(1, 5, &[])]);
    cluster.submit(2, 0, &[]);
    let gauges = cluster.scheduler.gauges();
    assert_eq!((gauges.all_jobs, gauges.active_jobs), (3, 2));
    assert_eq!((gauges.running_stages, gauges.waiting_stages, gauges.failed_stages), (2, 1, 1));
    assert_eq!((gauges.running_tasks, gauges.pending_tasks), (2, 4));
    let pools: Vec<_> = gauges.pools.iter().map(|gauge| (gauge.pool.name.as_str(), gauge.running_tasks)).collect();
    assert_eq!(pools, [("default", 1), ("new", 1)]);
    assert_eq!(cluster.notices().filter(|notice| matches!(notice, Notice::PoolCreated { .. })).count(), 1);
}
