use ferro_conf::Pool;
use ferro_scheduler::ExecutorId;
use ferro_status::{Event, ExecutorGauges, JobInfo, TaskFailure, TaskInfo};
use serde_json::json;

use crate::rig::{Rig, columns, conf, error, fields, job, stage};

#[test]
fn retries_copies_and_kills_are_counted_as_spark_counts_them() {
    let rig = Rig::new(&[]);
    rig.start_job(job(0, &[&stage(0, 3, &[])], &[]));
    rig.submit(0, 0, 3);
    rig.run(rig.task(0, 0, 0), 1, error("boom"));
    rig.run(TaskInfo { attempt: 1, ..rig.task(0, 0, 0) }, 10, None);
    rig.run(TaskInfo { speculative: true, ..rig.task(0, 0, 0) }, 100, None);
    rig.run(rig.task(0, 0, 1), 0, Some(TaskFailure::Killed { reason: "preempted".to_owned() }));
    rig.status.post(Event::TaskStarted(rig.task(0, 0, 2)));

    let counts = ["numActiveTasks", "numFailedTasks", "numKilledTasks", "numCompletedIndices", "killedTasksSummary"];
    assert_eq!(fields(&rig.api("/jobs/0"), &counts), json!([1, 1, 1, 1, {"preempted": 1}]));
    let attempt = rig.api("/stages/0/0");
    assert_eq!(fields(&attempt, &counts), json!([1, 1, 1, 1, {"preempted": 1}]));
    assert_eq!(fields(&attempt, &["status", "numCompleteTasks", "inputBytes"]), json!(["ACTIVE", 2, 111]));
    assert_eq!(attempt["tasks"]["0"]["errorMessage"], "PythonException: boom");
    assert_eq!(fields(&rig.api("/executors")[1], &["activeTasks", "completedTasks", "totalTasks"]), json!([1, 2, 5]));
    assert_eq!(rig.json("/ui/data/stages/0")["operators"][0]["rows"], 2, "a copy's rows do not count twice");
}

#[test]
fn a_skipped_stage_keeps_its_record_and_counts_for_the_job_if_it_must_run_again() {
    let (rig, map, reduce) = (Rig::new(&[]), stage(0, 4, &[]), stage(1, 2, &[0]));
    let counts = ["numTasks", "numSkippedTasks", "numCompletedTasks", "numCompletedStages", "numFailedStages"];
    rig.run_job(job(0, &[&map], &[]));
    rig.start_job(job(1, &[&reduce], &[&map]));
    assert_eq!(fields(&rig.api("/jobs/1"), &counts), json!([6, 4, 0, 0, 0]));

    rig.submit(1, 0, 2);
    rig.complete(1, 0, Some("fetch failed"));
    for (id, tasks) in [(0, 1), (1, 2)] {
        rig.submit(id, 1, tasks);
        (0..tasks).for_each(|index| rig.run(rig.task(id, 1, index), 1, None));
        rig.complete(id, 1, None);
    }
    rig.end_job(1, None);
    assert_eq!(fields(&rig.api("/jobs/1"), &counts), json!([6, 0, 3, 2, 1]));
    assert_eq!(
        columns(&rig.api("/stages"), &["stageId", "attemptId", "status", "numCompleteTasks"]),
        json!([[1, 1, "COMPLETE", 2], [1, 0, "FAILED", 0], [0, 1, "COMPLETE", 1], [0, 0, "COMPLETE", 4]])
    );
    let tracker = rig.runtime.block_on(rig.status.tracker());
    assert_eq!(columns(&tracker["stages"], &["id", "attempt", "completed"]), json!([[0, 1, 1], [1, 1, 2]]));
    assert_eq!(columns(&tracker["jobs"], &["status", "stages"]), json!([["SUCCEEDED", [0]], ["SUCCEEDED", [0, 1]]]));
}

#[test]
fn jobs_share_a_running_stage_and_a_failed_job_skips_only_what_nobody_needs() {
    let (rig, map, shared, own) = (Rig::new(&[]), stage(0, 2, &[]), stage(1, 1, &[0]), stage(2, 1, &[1]));
    rig.start_job(job(0, &[&map, &shared, &own], &[]));
    rig.submit(0, 0, 2);
    rig.start_job(job(1, &[&map, &shared], &[]));
    rig.run(rig.task(0, 0, 0), 1, None);
    rig.end_job(0, Some("cancelled"));
    assert_eq!(columns(&rig.api("/stages"), &["status"]), json!([["SKIPPED"], ["PENDING"], ["ACTIVE"]]));
    assert_eq!(
        columns(&rig.api("/jobs"), &["status", "numCompletedTasks", "numActiveStages"]),
        json!([["RUNNING", 1, 1], ["FAILED", 1, 0]])
    );
    assert_eq!(
        [rig.metric(&["failed_jobs"]), rig.metric(&["skipped_stages"]), rig.metric(&["skipped_tasks"])],
        [1, 2, 2]
    );
}

#[test]
fn executors_show_their_peaks_exclusions_and_ends() {
    let (rig, executor) = (Rig::new(&[]), ExecutorId(1));
    (2..=4).for_each(|id| rig.add_executor(id));
    for storage_memory in [70, 30] {
        rig.status.post(Event::ExecutorMeasured {
            executor,
            gauges: ExecutorGauges { storage_memory, ..Default::default() },
        });
    }
    rig.status.post(Event::NodeExcluded { node: "node-2".to_owned(), excluded: true });
    rig.status.post(Event::ExecutorDecommissioned { executor: ExecutorId(3) });
    rig.status.post(Event::ExecutorRemoved { executor: ExecutorId(4), reason: "OOMKilled".to_owned() });
    let all = rig.api("/allexecutors");
    assert_eq!((&all[1]["memoryUsed"], &all[1]["peakMemoryMetrics"]["OffHeapStorageMemory"]), (&json!(30), &json!(70)));
    assert_eq!(fields(&all[4], &["isActive", "removeReason"]), json!([false, "OOMKilled"]));
    assert_eq!(
        columns(&rig.api("/executors"), &["id", "isExcluded"]),
        json!([["driver", false], ["1", false], ["2", true], ["3", false]])
    );
    let page = rig.json("/ui/data/executors");
    assert_eq!(columns(&page["executors"], &["status"]), json!([["ALIVE"], ["EXCLUDED"], ["LEAVING"], ["REMOVED"]]));
}

#[test]
fn pools_show_their_running_and_waiting_tasks() {
    let rig = Rig::new(&[("spark.scheduler.mode", "FAIR")]);
    rig.status.post(Event::PoolsDefined(vec![Pool { min_share: 3, ..Pool::named("etl") }]));
    rig.start_job(JobInfo { pool: Some("ad hoc".to_owned()), ..job(0, &[&stage(0, 5, &[])], &[]) });
    rig.submit(0, 0, 5);
    rig.run(rig.task(0, 0, 0), 1, None);
    rig.status.post(Event::TaskStarted(rig.task(0, 0, 1)));
    assert_eq!(
        columns(&rig.json("/ui/data/pools")["pools"], &["name", "minShare", "running", "waiting"]),
        json!([["ad hoc", 0, 1, 3], ["default", 0, 0, 0], ["etl", 3, 0, 0]])
    );
}

#[test]
fn the_name_can_change_until_the_first_job() {
    let rig = Rig::new(&[]);
    rig.status.configure(&conf(&[("spark.app.name", "Early")])).unwrap();
    rig.run_job(job(0, &[], &[]));
    rig.status.configure(&conf(&[("spark.app.name", "Late"), ("my.setting", "1")])).unwrap();
    assert_eq!(rig.api("")["name"], "Early");
    assert_eq!(rig.api("/environment")["sparkProperties"][0], json!(["my.setting", "1"]));
}
