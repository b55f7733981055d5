//! Spark's events for the application, its executors, jobs and stages.

use std::collections::BTreeMap;

use ferro_conf::settings::application::{EXECUTOR_CORES, EXECUTOR_MEMORY};
use ferro_scheduler::{ExecutorId, StageId};
use serde_json::{Value, json};

use super::{Record, sql};
use crate::bus::Posted;
use crate::store::{Executor, Job, Stage, Store, executor_name};
use crate::{Event, SPARK_VERSION};

pub(super) fn header(store: &Store) -> Vec<Record> {
    let request = |name, amount| json!({"Resource Name": name, "Amount": amount, "Discovery Script": "", "Vendor": ""});
    let profile = json!({
        "Resource Profile Id": 0,
        "Executor Resource Requests": {
            "cores": request("cores", u64::from(store.conf.get(&EXECUTOR_CORES).get())),
            "memory": request("memory", store.conf.get(&EXECUTOR_MEMORY).0 >> 20),
        },
        "Task Resource Requests": {"cpus": {"Resource Name": "cpus", "Amount": 1.0}},
    });
    let start =
        json!({"App Name": store.name, "App ID": store.id, "Timestamp": store.started.millis(), "User": store.user});
    let mut records = vec![
        ("SparkListenerLogStart", json!({"Spark Version": SPARK_VERSION})),
        ("SparkListenerResourceProfileAdded", profile),
        environment(store),
        ("SparkListenerApplicationStart", start),
    ];
    for executor in store.executors.values() {
        records.extend(executor_added(executor));
        records.extend(
            executor.removed.as_ref().map(|(time, why)| executor_removed(executor.info.id, why, time.millis())),
        );
    }
    records
}

/// The records that need the store as it was before the event.
pub(super) fn before(store: &Store, posted: &Posted) -> Vec<Record> {
    let time = posted.time.millis();
    match &posted.event {
        Event::StageCompleted { stage, attempt, error } => {
            let Some(stage) = store.stages.get(&(*stage, *attempt)) else { return Vec::new() };
            let mut info = stage_info(stage, |_| true);
            info["Completion Time"] = time.into();
            info["Failure Reason"] = error.as_deref().into();
            vec![("SparkListenerStageCompleted", json!({"Stage Info": info}))]
        }
        Event::QueryEnded { query, error } => {
            store.queries.get(query).map_or_else(Vec::new, |query| sql::end(query, error.as_deref(), time))
        }
        _ => Vec::new(),
    }
}

/// The records that need the store as it is after the event.
pub(super) fn after(store: &Store, posted: &Posted) -> Vec<Record> {
    let time = posted.time.millis();
    let record = match &posted.event {
        Event::Configured(_) => Some(environment(store)),
        Event::ExecutorAdded(info) => {
            return store.executors.get(&info.id).map_or_else(Vec::new, |it| executor_added(it));
        }
        Event::ExecutorRemoved { executor, reason } => Some(executor_removed(*executor, reason, time)),
        Event::QueryStarted { query, .. } => store.queries.get(query).map(|query| sql::start(query)),
        Event::JobStarted(info) => store.jobs.get(&info.id).map(|job| job_start(store, job)),
        Event::JobEnded { job, error } => {
            let failure =
                |message| json!({"Result": "JobFailed", "Exception": {"Message": message, "Stack Trace": []}});
            let result = error.as_ref().map_or_else(|| json!({"Result": "JobSucceeded"}), failure);
            Some(("SparkListenerJobEnd", json!({"Job ID": job.0, "Completion Time": time, "Job Result": result})))
        }
        Event::StageSubmitted { stage, attempt, .. } => store.stages.get(&(*stage, *attempt)).map(|stage| {
            let properties = properties([
                ("spark.scheduler.pool", Some(stage.pool.clone())),
                ("spark.job.description", stage.description.clone()),
            ]);
            (
                "SparkListenerStageSubmitted",
                json!({"Stage Info": stage_info(stage, |_| true), "Properties": properties}),
            )
        }),
        event => exclusion(event, time),
    };
    record.into_iter().collect()
}

fn environment(store: &Store) -> Record {
    let settings: BTreeMap<_, _> = store.redactor.settings(&store.conf).collect();
    let fields = json!({
        "JVM Information": {"Java Version": crate::runtime_name(), "Java Home": "", "Scala Version": ""},
        "Spark Properties": settings,
        "Hadoop Properties": {}, "System Properties": {}, "Metrics Properties": {}, "Classpath Entries": {},
    });
    ("SparkListenerEnvironmentUpdate", fields)
}

pub(super) fn block_manager(executor: &Executor) -> Value {
    let (host, port) = executor.endpoint();
    json!({"Executor ID": executor.name, "Host": host, "Port": port})
}

fn executor_added(executor: &Executor) -> Vec<Record> {
    let (time, info) = (executor.added.millis(), &executor.info);
    let added = json!({
        "Timestamp": time, "Executor ID": executor.name,
        "Executor Info": {"Host": executor.host(), "Total Cores": info.cores, "Log Urls": {}, "Resource Profile Id": 0},
    });
    let store = json!({
        "Block Manager ID": block_manager(executor), "Timestamp": time,
        "Maximum Memory": info.memory, "Maximum Onheap Memory": 0, "Maximum Offheap Memory": info.memory,
    });
    vec![("SparkListenerExecutorAdded", added), ("SparkListenerBlockManagerAdded", store)]
}

fn executor_removed(executor: ExecutorId, reason: &str, time: u64) -> Record {
    let fields = json!({"Timestamp": time, "Executor ID": executor_name(executor), "Removed Reason": reason});
    ("SparkListenerExecutorRemoved", fields)
}

fn exclusion(event: &Event, time: u64) -> Option<Record> {
    let of_executor = |executor| json!({"time": time, "executorId": executor_name(executor)});
    Some(match *event {
        Event::ExecutorExcluded { executor, excluded: true } => {
            ("org.apache.spark.scheduler.SparkListenerExecutorExcluded", of_executor(executor))
        }
        Event::ExecutorExcluded { executor, excluded: false } => {
            ("org.apache.spark.scheduler.SparkListenerExecutorUnexcluded", of_executor(executor))
        }
        Event::NodeExcluded { ref node, excluded: true } => {
            ("org.apache.spark.scheduler.SparkListenerNodeExcluded", json!({"time": time, "hostId": node}))
        }
        Event::NodeExcluded { ref node, excluded: false } => {
            ("org.apache.spark.scheduler.SparkListenerNodeUnexcluded", json!({"time": time, "hostId": node}))
        }
        Event::ExecutorExcludedForStage { executor, stage, attempt } => (
            "org.apache.spark.scheduler.SparkListenerExecutorExcludedForStage",
            json!({"time": time, "executorId": executor_name(executor), "stageId": stage.0, "stageAttemptId": attempt}),
        ),
        _ => return None,
    })
}

/// A stage that has already run under its id is left out, or the History Server would replace it with an empty one.
fn job_start(store: &Store, job: &Job) -> Record {
    let stages = job.stages.iter().filter_map(|stage| Some((stage.id, store.latest_attempt(stage.id)?)));
    let stages: BTreeMap<_, _> = stages.filter(|(_, stage)| stage.completed.is_none()).collect();
    let infos = stages.values().map(|stage| stage_info(stage, |parent| stages.contains_key(&parent)));
    let properties = properties([
        ("spark.job.description", job.description.clone()),
        ("spark.jobGroup.id", job.group.clone()),
        ("spark.job.tags", Some(job.tags.join(",")).filter(|tags| !tags.is_empty())),
        ("spark.scheduler.pool", Some(job.pool.clone())),
        ("spark.sql.execution.id", job.query.map(|query| query.to_string())),
    ]);
    let fields = json!({
        "Job ID": job.id.0, "Submission Time": job.submitted.millis(), "Stage Infos": Value::from_iter(infos),
        "Stage IDs": Value::from_iter(stages.keys().map(|id| id.0)), "Properties": properties,
    });
    ("SparkListenerJobStart", fields)
}

fn properties<const N: usize>(pairs: [(&str, Option<String>); N]) -> Value {
    pairs.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// The History Server draws a job from its RDDs, so each stage stands as one.
fn stage_info(stage: &Stage, is_listed: impl Fn(StageId) -> bool) -> Value {
    let info = &stage.info;
    let parents = Value::from_iter(info.parents.iter().filter(|&&parent| is_listed(parent)).map(|parent| parent.0));
    let rdd = json!({
        "RDD ID": info.id.0, "Name": info.operators.first().map_or("Stage", |root| &root.name), "Callsite": info.name,
        "Parent IDs": parents, "Barrier": info.barrier, "Number of Partitions": info.tasks,
        "Storage Level": {"Use Disk": false, "Use Memory": false, "Deserialized": false, "Replication": 1},
        "Number of Cached Partitions": 0, "Memory Size": 0, "Disk Size": 0,
    });
    json!({
        "Stage ID": info.id.0, "Stage Attempt ID": stage.attempt, "Stage Name": info.name,
        "Number of Tasks": stage.tasks, "RDD Info": [rdd], "Parent IDs": parents, "Details": info.outline(),
        "Submission Time": stage.submitted.map(|time| time.millis()), "Accumulables": [], "Resource Profile Id": 0,
    })
}
