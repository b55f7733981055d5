use ferro_scheduler::{ExecutorId, StageId};
use ferro_status::{Event, JobInfo, TaskInfo, Timestamp};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::rig::{Rig, columns, error, fields, job, stage};

fn retained(rig: &Rig, stage: u64) -> Vec<Value> {
    rig.api(&format!("/stages/{stage}/0/taskList?length=1000000")).as_array().unwrap().clone()
}

#[test]
fn totals_and_quantiles_cover_tasks_that_were_forgotten() {
    for (seed, limit, tolerance) in [(1, "100000", 0.0), (2, "300", 0.01), (3, "0", 0.01)] {
        let (rig, mut random) = (Rig::new(&[("spark.ui.retainedTasks", limit)]), StdRng::seed_from_u64(seed));
        let mut sizes: Vec<u64> = (0..5000).map(|_| 2_f64.powf(random.random_range(0.0..40.0)) as u64).collect();
        rig.start_job(job(0, &[&stage(0, 5000, &[])], &[]));
        rig.submit(0, 0, 5000);
        (0..).zip(&sizes).for_each(|(index, &size)| rig.run(rig.task(0, 0, index), size, None));
        sizes.sort_unstable();

        let totals = fields(&rig.api("/stages/0/0?details=false"), &["numCompleteTasks", "inputBytes"]);
        assert_eq!(totals, json!([5000, sizes.iter().sum::<u64>()]));
        let summary = rig.api("/stages/0/0/taskSummary?quantiles=0,0.1,0.25,0.5,0.75,0.99,1");
        let found = &summary["inputMetrics"]["bytesRead"];
        for (place, rank) in [0, 500, 1250, 2500, 3750, 4950, 4999].into_iter().enumerate() {
            let (found, exact) = (found[place].as_f64().unwrap(), sizes[rank] as f64);
            assert!((found - exact).abs() <= exact * tolerance, "seed {seed}, rank {rank}: {found} for {exact}");
        }
        assert_eq!(found[6], sizes[4999] as f64);
    }
}

#[test]
fn a_huge_stage_keeps_its_slowest_its_failures_and_an_even_sample_and_spares_small_stages() {
    let rig = Rig::new(&[("spark.ui.retainedTasks", "1000")]);
    rig.run_job(job(0, &[&stage(0, 50, &[])], &[]));
    rig.start_job(job(1, &[&stage(1, 20_000, &[])], &[]));
    rig.submit(1, 0, 20_000);
    rig.run(rig.task(1, 0, 0), 1, error("boom"));
    rig.run(TaskInfo { launched: Timestamp(0), ..rig.task(1, 0, 1) }, 1, None);
    (2..20_000).for_each(|index| rig.run(rig.task(1, 0, index), 1, None));

    assert_eq!(retained(&rig, 0).len(), 50);
    let indexes: Vec<_> = retained(&rig, 1).iter().map(|task| task["index"].as_u64().unwrap()).collect();
    assert!((750..=950).contains(&indexes.len()), "{}", indexes.len());
    assert_eq!(indexes[..2], [0, 1]);
    assert!(indexes.windows(2).all(|pair| pair[1] - pair[0] < 200), "{indexes:?}");
    assert_eq!(rig.json("/ui/data/stages/1")["timeline"]["isSample"], true);
}

#[test]
fn only_what_is_over_is_forgotten() {
    let limits = ["ui.retainedJobs", "ui.retainedStages", "ui.retainedDeadExecutors", "sql.ui.retainedExecutions"];
    let limits = limits.map(|name| format!("spark.{name}"));
    let rig = Rig::new(&limits.each_ref().map(|key| (key.as_str(), "2")));
    rig.start_job(job(0, &[&stage(0, 1, &[])], &[]));
    for id in 1..6 {
        rig.status.post(Event::QueryStarted { query: id, text: String::new(), plan: String::new() });
        rig.run_job(job(id, &[&stage(id, 3, &[])], &[]));
        rig.status.post(Event::QueryEnded { query: id, error: None });
        rig.add_executor(id as u32 + 1);
        rig.status.post(Event::ExecutorRemoved { executor: ExecutorId(id as u32 + 1), reason: String::new() });
    }
    assert_eq!(columns(&rig.api("/jobs"), &["jobId"]), json!([[5], [0]]));
    assert_eq!(columns(&rig.api("/stages"), &["stageId"]), json!([[5], [0]]));
    assert_eq!(columns(&rig.api("/sql"), &["id"]), json!([[4], [5]]));
    assert_eq!(columns(&rig.api("/allexecutors"), &["id"]), json!([["driver"], ["1"], ["5"], ["6"]]));
    assert_eq!(rig.metric(&["completed_tasks"]), 15);
}

#[test]
fn a_long_lineage_of_skipped_stages_does_not_push_out_those_that_ran() {
    let rig = Rig::new(&[("spark.ui.retainedStages", "2")]);
    let skipped: Vec<_> = (1..10).map(|id| stage(id, 1, &[])).collect();
    rig.run_job(job(0, &[&stage(0, 1, &[])], &[]));
    rig.run_job(job(1, &[&stage(10, 1, &[9])], &Vec::from_iter(&skipped)));
    assert_eq!(
        columns(&rig.api("/stages"), &["stageId", "status"]),
        json!([[10, "COMPLETE"], [9, "SKIPPED"], [8, "SKIPPED"], [0, "COMPLETE"]])
    );
    assert_eq!(rig.api("/jobs/1")["numSkippedStages"], 9);
}

#[test]
fn a_long_statement_is_cut_between_words() {
    let rig = Rig::new(&[]);
    rig.status.post(Event::QueryStarted { query: 0, text: "é, ".repeat(1 << 20), plan: String::new() });
    let text = rig.json("/ui/data/sql/0")["text"].as_str().unwrap().to_owned();
    assert!(text.len() < 17_000 && text.ends_with("é, … (4177921 more bytes)"), "{}", &text[text.len() - 40..]);
}

/// As after drops: any event may come at any time.
#[test]
fn events_in_any_order_leave_the_store_bounded_and_every_answer_well_formed() {
    for seed in 0..10 {
        let folder = tempfile::tempdir().unwrap();
        let log = [("spark.eventLog.enabled", "true"), ("spark.eventLog.dir", folder.path().to_str().unwrap())];
        let rig = Rig::new(&[log[0], log[1], ("spark.ui.retainedTasks", "20"), ("spark.ui.retainedStages", "6")]);
        let (mut random, mut ends) = (StdRng::seed_from_u64(seed), 0);
        for _ in 0..1000 {
            let (id, other, attempt) =
                (random.random_range(0..5), random.random_range(0..5), random.random_range(0..2));
            let executor = ExecutorId(attempt + 1);
            match random.random_range(0..14) {
                0 => rig.start_job(JobInfo {
                    query: Some(0),
                    ..job(id, &[&stage(other, 3, &[id])], &[&stage(id, 3, &[])])
                }),
                1 => rig.end_job(id, (attempt > 0).then_some("failed")),
                2 | 3 => rig.submit(id, attempt, 3),
                4 => rig.complete(id, attempt, None),
                5 => rig.status.post(Event::TaskStarted(rig.task(id, attempt, 0))),
                6 => {
                    rig.status.post(Event::QueryStarted { query: other % 2, text: String::new(), plan: String::new() })
                }
                7 => rig.status.post(Event::QueryEnded { query: other % 2, error: None }),
                8 => rig.status.post(Event::ExecutorExcludedForStage { executor, stage: StageId(id), attempt }),
                _ => {
                    rig.end(TaskInfo { executor, ..rig.task(id, attempt, other as u32) }, 1, None);
                    ends += 1;
                }
            }
        }
        rig.status.stop();
        assert_eq!(rig.metric(&["completed_tasks"]), ends, "seed {seed}");
        let stages = rig.api("/stages?details=true&withSummaries=true");
        let tasks = stages.as_array().unwrap().iter().flat_map(|stage| stage["tasks"].as_object().unwrap().values());
        assert!(tasks.filter(|task| task["status"] == "SUCCESS").count() <= 20, "seed {seed}");
        for path in ["jobs", "jobs/1", "stages", "sql", "sql/0", "executors", "pools", "settings"] {
            assert_eq!(rig.json(&format!("/ui/data/{path}"))["app"]["id"], "app-1");
        }
        assert_eq!(crate::event_log::events(folder.path()).last().unwrap()["Event"], "SparkListenerApplicationEnd");
    }
}
