use serde_json::json;

use crate::rig::{Rig, columns, error, fields, job, stage};

#[test]
fn lists_are_filtered_sorted_and_paged() {
    let rig = Rig::new(&[]);
    rig.run_job(job(0, &[&stage(0, 70, &[])], &[]));
    rig.start_job(job(1, &[&stage(1, 1, &[]), &stage(2, 1, &[1])], &[]));
    rig.submit(1, 0, 1);
    rig.run(rig.task(1, 0, 0), 1, error("boom"));
    for (path, field, expected) in [
        ("/jobs?status=running", "jobId", json!([[1]])),
        ("/jobs/?status=SUCCEEDED&status=running", "jobId", json!([[1], [0]])),
        ("/stages?status=pending&status=complete", "stageId", json!([[2], [0]])),
        ("/stages/0/0/taskList?offset=68", "index", json!([[68], [69]])),
        ("/stages/0/0/taskList?sortBy=-runtime&offset=1&length=2", "index", json!([[68], [67]])),
        ("/stages/0/0/taskList?status=failed", "index", json!([])),
        ("/stages/1/0/taskList?status=failed", "taskId", json!([[70]])),
    ] {
        assert_eq!(columns(&rig.api(path), &[field]), expected, "{path}");
    }
    assert_eq!(rig.api("/stages/0/0/taskList").as_array().unwrap().len(), 20);
    assert_eq!(rig.api("/stages/0?taskStatus=failed")[0]["tasks"], json!({}));
    let summarized = rig.api("/stages/0/0?withSummaries=true&quantiles=0,0.5,1&details=false");
    assert_eq!(summarized["taskMetricsDistributions"]["executorRunTime"], json!([1.0, 36.0, 70.0]));
    assert_eq!(summarized["executorMetricsDistributions"]["succeededTasks"], json!([70.0, 70.0, 70.0]));
    assert!(summarized.get("tasks").is_none());
    let page = &rig.json("/ui/data/stages/0/0?sort=input&offset=999")["tasks"];
    assert_eq!((&page["total"], &page["offset"], &page["rows"][0]["index"]), (&json!(70), &json!(50), &json!(19)));
}

#[test]
fn applications_are_filtered_by_status_and_date() {
    let rig = Rig::new(&[]);
    let count = |query| rig.json(&format!("/api/v1/applications?{query}")).as_array().unwrap().len();
    assert_eq!(["", "status=running", "minDate=2015-02-10", "maxDate=2999-02-03T16:42:40.000GMT"].map(count), [1; 4]);
    assert_eq!(["status=completed", "limit=0", "maxDate=2015-02-10", "maxEndDate=2015-02-10"].map(count), [0; 4]);
}

#[test]
fn a_bad_request_is_told_its_fault() {
    let rig = Rig::new(&[]);
    rig.start_job(job(0, &[&stage(0, 1, &[])], &[]));
    for (path, code, text) in [
        ("/other/jobs", 404, "no such app: other"),
        ("/app-1/jobs/99", 404, "unknown job: 99"),
        ("/app-1/jobs/-1", 404, "unknown job: -1"),
        ("/app-1/stages/99", 404, "unknown stage: 99"),
        ("/app-1/stages/0/7", 404, "unknown attempt for stage 0: 7"),
        ("/app-1/stages/0/0/taskSummary", 404, "No tasks reported metrics for 0 / 0 yet."),
        ("/app-1/sql/9", 404, "unknown query execution id: 9"),
        ("/app-1/storage/rdd", 404, "does not support listing cached RDDs"),
        ("/app-1/jobs?status=x", 400, "\"status\". Expected one of RUNNING"),
        ("/app-1/stages?details=maybe", 400, "\"details\". Expected true or false"),
        ("/app-1/stages/0/0/taskSummary?quantiles=NaN", 400, "numbers from 0 to 1"),
        ("/app-1/stages/0/0/taskList?length=-1", 400, "\"length\""),
        ("/app-1/stages/0/0/taskList?sortBy=x", 400, "\"sortBy\""),
        ("?minDate=yesterday", 400, "a date such as"),
    ] {
        let (found, body) = rig.get(&format!("/api/v1/applications{path}"));
        assert!(found == code && body.contains(text), "{path}: {found} {body}");
    }
}

#[test]
fn a_query_joins_its_stages_into_one_plan_with_rows_and_time() {
    let rig = Rig::new(&[("spark.ui.retainedStages", "0")]);
    rig.run_query("SELECT 1");
    let query = rig.api("/sql/7");
    assert_eq!(fields(&query, &["status", "description", "successJobIds"]), json!(["COMPLETED", "SELECT 1", [0, 1]]));
    assert_eq!(columns(&query["edges"], &["fromId", "toId"]), json!([[1, 0], [3, 2], [0, 3]]));
    assert_eq!(columns(&query["nodes"][1]["metrics"], &["value"]), json!([["15"], ["9 ms"]]));
    let plan = query["planDescription"].as_str().unwrap();
    assert!(plan.contains("Stage 1\n  Filter a > 1\n    Read a > 1 <- stage 0\nStage 0\n"), "{plan}");
    assert_eq!(
        columns(&rig.api("/sql?details=false&planDescription=false"), &["nodes", "planDescription"]),
        json!([[[], ""]])
    );
}

#[test]
fn prometheus_gets_sparks_series_with_escaped_labels() {
    let rig = Rig::new(&[("spark.app.name", "a \"b\"\n\\")]);
    rig.run_job(job(0, &[&stage(0, 3, &[])], &[]));
    let text = rig.get("/metrics/executors/prometheus/").1;
    let labels = r#"{application_id="app-1", application_name="a \"b\"\n\\", executor_id="1"}"#;
    assert!(text.starts_with("spark_info{version=\"4."), "{text}");
    for (series, value) in [("completedTasks_total", 3), ("totalInputBytes_bytes_total", 6), ("maxMemory_bytes", 1000)]
    {
        assert!(text.contains(&format!("\nmetrics_executor_{series}{labels} {value}\n")), "{series} in {text}");
    }
    assert_eq!(Rig::new(&[("spark.ui.prometheus.enabled", "false")]).get("/metrics/executors/prometheus").0, 404);
}
