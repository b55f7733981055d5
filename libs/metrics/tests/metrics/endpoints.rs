use std::time::Duration;

use ferro_metrics::{Registry, Unit, process_router};
use serde_json::{Value, json};

use crate::{assert_has_lines, conf, demo, driver, get};

#[tokio::test]
async fn metrics_has_labels_types_and_base_units() {
    let system = driver("spark.app.name=say \"hi\"\\", &demo());
    let (_, text) = get(system.router(), "/metrics").await;
    let labels = r#"application_id="app-1",application_name="say \"hi\"\\",executor_id="driver""#;
    assert_has_lines(
        &text.replace(labels, "…"),
        &[
            "# HELP ferro_demo_read_bytes_total Read.",
            "# TYPE ferro_demo_read_bytes_total counter",
            "ferro_demo_read_bytes_total{…} 7.0",
            "# TYPE ferro_demo_pool_size gauge",
            "ferro_demo_pool_size{…,pool=\"a b\"} -3.0",
            "# TYPE ferro_demo_wait_time_seconds histogram",
            "ferro_demo_wait_time_seconds_sum{…} 0.005",
            "ferro_demo_wait_time_seconds_count{…} 2",
            "ferro_demo_wait_time_seconds_bucket{…,le=\"0.0003\"} 0",
            "ferro_demo_wait_time_seconds_bucket{…,le=\"0.001\"} 1",
            "ferro_demo_wait_time_seconds_bucket{…,le=\"0.01\"} 2",
            "ferro_demo_rows_bucket{…,le=\"100\"} 1",
            "# TYPE ferro_process_cpu_seconds_total counter",
        ],
    );
}

#[tokio::test]
async fn series_are_named_by_rule_or_as_declared() {
    let registry = Registry::default();
    let source = registry.source("DAGScheduler");
    source.metric("disk.diskSpaceUsed_MB", "Disk.").unit(Unit::Mebibytes).gauge().set(2);
    source.metric("jvmGCTime", "Time.").unit(Unit::Milliseconds).counter().add(1500);
    source.metric("slots.total", "Slots.").gauge().set(4);
    source.metric("allJobs", "Jobs.").monotonic().gauge().set(5);
    source.metric("ended", "Ends.").exposed_as("spark_end_count").counter().inc();
    source
        .metric("start", "Starts.")
        .exposed_as("spark_start")
        .buckets(&[30.0])
        .timer()
        .record(Duration::from_secs(31));
    let (_, text) = get(process_router(&registry), "/metrics").await;
    assert_has_lines(
        &text,
        &[
            "ferro_dag_scheduler_disk_disk_space_used_bytes 2097152.0",
            "ferro_dag_scheduler_jvm_gc_time_seconds_total 1.5",
            "ferro_dag_scheduler_total_slots 4.0",
            "ferro_dag_scheduler_all_jobs_total 5.0",
            "spark_end_count 1.0",
            "spark_start_bucket{le=\"30\"} 0",
            "spark_start_bucket{le=\"+Inf\"} 1",
        ],
    );
}

#[tokio::test]
async fn the_json_servlet_is_on_by_default_and_follows_the_namespace() {
    let system = driver("spark.app.name=etl\nspark.metrics.namespace=${spark.app.name}-${unknown}", &demo());
    let json: Value = serde_json::from_str(&get(system.router(), "/metrics/json/").await.1).unwrap();
    let name = |metric| format!("etl-${{unknown}}.driver.{metric}");
    assert_eq!(json["counters"][name("demo.bytesRead")], json!({"count": 7}));
    assert_eq!(json["gauges"][name("demo.pool.a b.size")], json!({"value": -3}));
    assert_eq!(json["histograms"][name("demo.rows")]["p99"], 40);
    let timer = &json["timers"][name("demo.waitTime")];
    assert_eq!(
        [&timer["min"], &timer["mean"], &timer["p99"], &timer["stddev"]],
        [&json!(1), &json!(2.5), &json!(4), &json!(1.5)]
    );
    assert!(timer["mean_rate"].as_f64() > Some(0.0));
    for metric in ["JVMCPU.jvmCpuTime", "ExecutorMetrics.ProcessTreeJVMRSSMemory"] {
        assert!(json["gauges"][name(metric)]["value"].as_u64() > Some(100_000), "{metric}");
    }
}

#[tokio::test]
async fn a_servlet_may_have_the_path_that_on_a_driver_is_the_uis() {
    let sink = "*.sink.prometheusServlet.class=@PrometheusServlet";
    let system = driver(&format!("{sink}\n*.sink.prometheusServlet.path=/metrics/executors/prometheus/"), &demo());
    assert!(get(system.router(), "/metrics/executors/prometheus/").await.1.starts_with("metrics_"));
}

#[tokio::test]
async fn a_router_follows_new_settings_and_the_prometheus_servlet_has_sparks_names() {
    let system = driver("", &demo());
    let ui = axum::Router::new().route("/metrics/executors/prometheus", axum::routing::get(async || "the UI's"));
    let router = system.router().merge(ui);
    assert_eq!(get(router.clone(), "/metrics/prometheus").await.0, 404);
    assert_eq!(get(router.clone(), "/metrics/executors/prometheus").await.1, "the UI's");

    system.reconfigure(&conf("*.sink.prometheusServlet.class=@PrometheusServlet\n*.sink.servlet.class=")).unwrap();
    system.reconfigure(&conf("*.sink.x.class=@Nothing")).unwrap_err();
    assert_eq!(get(router.clone(), "/metrics/json").await.0, 404);
    assert_has_lines(
        &get(router, "/metrics/prometheus").await.1,
        &[
            "metrics_app_1_driver_demo_bytesRead_Count{type=\"counters\"} 7",
            "metrics_app_1_driver_demo_pool_a_b_size_Number{type=\"gauges\"} -3",
            "metrics_app_1_driver_demo_pool_a_b_size_Value{type=\"gauges\"} -3",
            "metrics_app_1_driver_demo_rows_999thPercentile{type=\"histograms\"} 40",
            "metrics_app_1_driver_demo_waitTime_Max{type=\"timers\"} 4000000",
        ],
    );
}
