use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ferro_metrics::Registry;
use ferro_scheduler::{ExecutorId, ShuffleId, StageId};
use ferro_status::{Event, JobInfo, Operator, StageInfo, Status, TaskFailure};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::rig::{Rig, columns, conf, job, stage};

fn settings<'a>(folder: &'a TempDir, more: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    [&[("spark.eventLog.enabled", "true"), ("spark.eventLog.dir", folder.path().to_str().unwrap())], more].concat()
}

fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut files: Vec<_> = entries.flat_map(|entry| files(&entry.unwrap().path())).collect();
    files.sort();
    files
}

fn names(folder: &TempDir) -> Vec<String> {
    files(folder.path()).iter().map(|file| file.strip_prefix(folder).unwrap().display().to_string()).collect()
}

fn lines(folder: &Path) -> Vec<String> {
    let read = |file: PathBuf| {
        let bytes = fs::read(&file).unwrap();
        let bytes =
            if file.extension().is_some_and(|it| it == "zstd") { zstd::decode_all(&*bytes).unwrap() } else { bytes };
        String::from_utf8(bytes).unwrap().lines().map(str::to_owned).collect::<Vec<_>>()
    };
    files(folder)
        .into_iter()
        .flat_map(read)
        .inspect(|line| assert!(line.starts_with("{\"Event\":\""), "{line}"))
        .collect()
}

pub fn events(folder: &Path) -> Vec<Value> {
    lines(folder).iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn of_class(folder: &TempDir, class: &str) -> Value {
    events(folder.path()).into_iter().filter(|event| event["Event"].as_str().unwrap().ends_with(class)).collect()
}

#[test]
fn by_default_it_rolls_is_compressed_and_is_closed_to_others() {
    let folder = tempdir().unwrap();
    let rig = Rig::new(&settings(&folder, &[("spark.app.id", "My app:1.x")]));
    rig.run_query("SELECT 1");
    rig.status.stop();
    let log = "eventlog_v2_my-app-1_x";
    assert_eq!(names(&folder), [format!("{log}/appstatus_my-app-1_x"), format!("{log}/events_1_my-app-1_x.zstd")]);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&folder.path().join(log)), mode(&files(folder.path())[1])], [0o770, 0o660]);
    assert_eq!(columns(&of_class(&folder, "JobStart"), &["Stage IDs"]), json!([[[0]], [[1]]]));
    assert_eq!(of_class(&folder, "TaskEnd")[2]["Task Metrics"]["Input Metrics"]["Bytes Read"], 3);
    let root = &of_class(&folder, "AdaptiveExecutionUpdate")[0]["sparkPlanInfo"]["children"][0];
    assert_eq!(root["children"][0]["children"][0]["children"][0]["nodeName"], "Stage 0");
}

#[test]
fn every_way_for_a_task_or_an_executor_to_go_wrong_has_sparks_name() {
    let (folder, executor, text) = (tempdir().unwrap(), ExecutorId(1), || "why".to_owned());
    let rig = Rig::new(&settings(&folder, &[]));
    rig.start_job(job(0, &[&stage(0, 1, &[])], &[]));
    rig.submit(0, 0, 1);
    for failure in [
        TaskFailure::Error { class: text(), message: text() },
        TaskFailure::FetchFailed { shuffle: ShuffleId(3), executor, message: text() },
        TaskFailure::ExecutorLost { reason: text(), caused_by_application: false },
        TaskFailure::Killed { reason: text() },
    ] {
        rig.run(rig.task(0, 0, 0), 1, Some(failure));
    }
    rig.status.post(Event::ExecutorExcludedForStage { executor, stage: StageId(0), attempt: 0 });
    for excluded in [true, false] {
        rig.status.post(Event::ExecutorExcluded { executor, excluded });
        rig.status.post(Event::NodeExcluded { node: "node-1".to_owned(), excluded });
    }
    rig.status.post(Event::ExecutorRemoved { executor, reason: text() });
    rig.status.stop();
    let describe = |end: &Value| json!([end["Task End Reason"]["Reason"], end["Task Info"]["Failed"]]);
    assert_eq!(
        Value::from_iter(of_class(&folder, "TaskEnd").as_array().unwrap().iter().map(describe)),
        json!([
            ["ExceptionFailure", true],
            ["FetchFailed", true],
            ["ExecutorLostFailure", true],
            ["TaskKilled", false]
        ])
    );
    for class in ["ExecutorExcludedForStage", "ExecutorExcluded", "ExecutorUnexcluded"] {
        assert_eq!(columns(&of_class(&folder, class), &["executorId"]), json!([["1"]]));
    }
    assert_eq!(columns(&of_class(&folder, "NodeUnexcluded"), &["hostId"]), json!([["node-1"]]));
    assert_eq!(columns(&of_class(&folder, "ExecutorRemoved"), &["Removed Reason"]), json!([["why"]]));
}

#[test]
fn it_rolls_between_lines_and_loses_none() {
    let folder = tempdir().unwrap();
    let more = [("spark.eventLog.compress", "false"), ("spark.eventLog.rolling.maxFileSize", "2m")];
    let rig = Rig::new(&settings(&folder, &more));
    rig.run_job(job(0, &[&stage(0, 4000, &[])], &[]));
    rig.status.stop();
    assert_eq!(names(&folder)[1..], [1, 2, 3].map(|index| format!("eventlog_v2_app-1/events_{index}_app-1")));
    assert_eq!(of_class(&folder, "TaskEnd").as_array().unwrap().len(), 4000);
}

#[test]
fn a_program_can_turn_it_on_and_what_is_cut_short_is_ended() {
    let (folder, rig) = (tempdir().unwrap(), Rig::new(&[]));
    let url = format!("file://{}", folder.path().display());
    let more =
        [("spark.app.name", "Renamed"), ("spark.eventLog.rolling.enabled", "false"), ("spark.eventLog.dir", &url)];
    rig.status.configure(&conf(&settings(&folder, &more))).unwrap();
    assert!(names(&folder).is_empty());
    rig.start_job(job(0, &[&stage(0, 1, &[])], &[]));
    rig.submit(0, 0, 1);
    let is_flushed = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        fs::metadata(folder.path().join("app-1.zstd.inprogress")).is_ok_and(|file| file.len() > 0)
    };
    assert!((0..6000).any(is_flushed));
    rig.status.stop();
    assert_eq!(names(&folder), ["app-1.zstd"]);
    assert_eq!(columns(&of_class(&folder, "ApplicationStart"), &["App Name"]), json!([["Renamed"]]));
    assert_eq!(columns(&of_class(&folder, "ExecutorAdded"), &["Executor ID"]), json!([["driver"], ["1"]]));
    assert_eq!(of_class(&folder, "JobEnd")[0]["Job Result"]["Result"], "JobFailed");
    assert_eq!(of_class(&folder, "StageCompleted")[0]["Stage Info"]["Failure Reason"], "The application ended.");
}

#[test]
fn a_plan_of_any_depth_is_written_within_the_parsers_limit() {
    let folder = tempdir().unwrap();
    let rig = Rig::new(&settings(&folder, &[]));
    let operator = |depth| Operator { depth, name: "Project".to_owned(), detail: String::new(), reads: Vec::new() };
    let deep = StageInfo { operators: (0..5000).map(operator).collect(), ..Arc::into_inner(stage(0, 1, &[])).unwrap() };
    rig.status.post(Event::QueryStarted { query: 0, text: String::new(), plan: String::new() });
    rig.run_job(JobInfo { query: Some(0), ..job(0, &[&Arc::new(deep)], &[]) });
    rig.status.stop();
    let plan = lines(folder.path()).into_iter().find(|line| line.contains("AdaptiveExecutionUpdate")).unwrap();
    assert_eq!(plan.matches("\"nodeName\":\"Project\"").count(), 150);
    assert_eq!(rig.api("/sql/0")["nodes"].as_array().unwrap().len(), 5000);
}

#[test]
fn a_log_that_cannot_be_written_stops_start_up() {
    let folder = tempdir().unwrap();
    let start = |more: &[_]| Status::start(&conf(&settings(&folder, more)), &Registry::default()).map(|it| it.stop());
    let missing = folder.path().join("missing");
    for (setting, expected) in [
        (("spark.eventLog.dir", missing.to_str().unwrap()), "missing: No such file or directory"),
        (("spark.eventLog.dir", "hdfs://bucket/logs"), "other file systems are not supported"),
        (("spark.eventLog.compression.codec", "lz4"), "zstd or none"),
        (("spark.eventLog.rolling.maxFileSize", "1m"), "at least 2m"),
    ] {
        let error = start(&[setting]).unwrap_err().to_string();
        assert!(error.contains(setting.0) && error.contains(expected), "{error}");
    }
    start(&[]).unwrap();
    assert!(start(&[]).unwrap_err().to_string().contains("spark.eventLog.overwrite"));
    start(&[("spark.eventLog.overwrite", "true")]).unwrap();
    assert_eq!(of_class(&folder, "ApplicationEnd").as_array().unwrap().len(), 1);
}
