//! A status system with its server, and short ways to tell it things.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ferro_conf::Conf;
use ferro_metrics::Registry;
use ferro_scheduler::{ExecutorId, JobId, Locality, Placement, ShuffleId, StageId, TaskId};
use ferro_status::{
    Event, ExecutorInfo, JobInfo, Operator, StageInfo, Status, TaskEnd, TaskFailure, TaskInfo, TaskMetrics, Timestamp,
};
use serde_json::Value;
use tokio::runtime::Runtime;

pub const CAPACITY: &str = "spark.scheduler.listenerbus.eventqueue.capacity";

pub struct Rig {
    pub status: Status,
    pub address: SocketAddr,
    pub runtime: Runtime,
    next_task: AtomicU64,
}

/// The queues are so long that a slow machine drops nothing.
pub fn conf(settings: &[(&str, &str)]) -> Conf {
    let own = [("spark.app.id", "app-1"), ("spark.app.name", "Test"), ("spark.ui.port", "0"), (CAPACITY, "10000000")];
    Conf::from_pairs(own.iter().chain(settings).copied()).unwrap()
}

pub fn runtime() -> Runtime {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
}

/// The status code, the head and the body.
pub fn http(address: SocketAddr, method: &str, path: &str, host: &str) -> (u16, String, String) {
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(format!("{method} {path} HTTP/1.0\r\nHost: {host}\r\n\r\n").as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), head.to_owned(), body.to_owned())
}

/// Stage `n` writes shuffle `n`. Its two operators are a filter over a read of its parents.
pub fn stage(id: u64, tasks: u32, parents: &[u64]) -> Arc<StageInfo> {
    let operator =
        |depth, name: &str, reads| Operator { depth, name: name.to_owned(), detail: "a > 1".to_owned(), reads };
    let reads = parents.iter().map(|&parent| ShuffleId(parent)).collect();
    Arc::new(StageInfo {
        id: StageId(id),
        name: format!("map at app.py:{id}"),
        tasks,
        parents: parents.iter().map(|&parent| StageId(parent)).collect(),
        writes: Some(ShuffleId(id)),
        barrier: false,
        operators: [operator(0, "Filter", Vec::new()), operator(1, "Read", reads)].into(),
    })
}

pub fn job(id: u64, needed: &[&Arc<StageInfo>], skipped: &[&Arc<StageInfo>]) -> JobInfo {
    let stages = skipped.iter().map(|&stage| (stage.clone(), true)).chain(needed.iter().map(|&it| (it.clone(), false)));
    let name = "collect at app.py:9".to_owned();
    let (description, group, tags, pool, query) = Default::default();
    JobInfo { id: JobId(id), name, description, group, tags, pool, query, stages: stages.collect() }
}

pub fn error(message: &str) -> Option<TaskFailure> {
    Some(TaskFailure::Error { class: "PythonException".to_owned(), message: message.to_owned() })
}

/// The named fields of each of `items`.
pub fn columns(items: &Value, names: &[&str]) -> Value {
    items.as_array().unwrap().iter().map(|item| fields(item, names)).collect()
}

pub fn fields(item: &Value, names: &[&str]) -> Value {
    names.iter().map(|name| item[name].clone()).collect()
}

impl Rig {
    /// Has executor 1.
    pub fn new(settings: &[(&str, &str)]) -> Self {
        let (registry, runtime) = (Registry::default(), runtime());
        let status = Status::start(&conf(settings), &registry).unwrap();
        let serve = async { status.serve(ferro_metrics::process_router(&registry), Ipv4Addr::LOCALHOST.into()) };
        let address = runtime.block_on(serve).unwrap().unwrap();
        let rig = Self { status, address, runtime, next_task: AtomicU64::new(0) };
        rig.add_executor(1);
        rig
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        let (code, _, body) = http(self.address, "GET", path, "localhost");
        (code, body)
    }

    pub fn json(&self, path: &str) -> Value {
        let (code, body) = self.get(path);
        assert_eq!(code, 200, "{path}: {body}");
        serde_json::from_str(&body).unwrap()
    }

    pub fn api(&self, path: &str) -> Value {
        self.json(&format!("/api/v1/applications/app-1{path}"))
    }

    /// The value of the one series on `/metrics` that has all these words.
    pub fn metric(&self, words: &[&str]) -> u64 {
        self.api("/executors");
        let text = self.get("/metrics").1;
        let lines = text.lines().filter(|line| !line.starts_with('#') && words.iter().all(|word| line.contains(word)));
        let [line] = lines.collect::<Vec<_>>()[..] else { panic!("no one series has {words:?} in {text}") };
        line.rsplit(' ').next().unwrap().parse::<f64>().unwrap() as u64
    }

    pub fn add_executor(&self, id: u32) {
        let placement = Placement { node: format!("node-{id}"), rack: "r1".to_owned(), zone: String::new() };
        let info =
            ExecutorInfo { id: ExecutorId(id), address: "127.0.0.1:7".to_owned(), cores: 2, memory: 1000, placement };
        self.status.post(Event::ExecutorAdded(Box::new(info)));
    }

    pub fn start_job(&self, job: JobInfo) {
        self.status.post(Event::JobStarted(Arc::new(job)));
    }

    pub fn end_job(&self, id: u64, error: Option<&str>) {
        self.status.post(Event::JobEnded { job: JobId(id), error: error.map(str::to_owned) });
    }

    pub fn submit(&self, stage: u64, attempt: u32, tasks: u32) {
        self.status.post(Event::StageSubmitted { stage: StageId(stage), attempt, tasks });
    }

    pub fn complete(&self, stage: u64, attempt: u32, error: Option<&str>) {
        self.status.post(Event::StageCompleted { stage: StageId(stage), attempt, error: error.map(str::to_owned) });
    }

    /// A task that is not yet launched.
    pub fn task(&self, stage: u64, stage_attempt: u32, index: u32) -> TaskInfo {
        TaskInfo {
            id: TaskId(self.next_task.fetch_add(1, Ordering::Relaxed)),
            stage: StageId(stage),
            stage_attempt,
            index,
            attempt: 0,
            partition: index,
            executor: ExecutorId(1),
            locality: Locality::NodeLocal,
            speculative: false,
            launched: Timestamp::now(),
        }
    }

    /// The task reads `bytes`, runs for as many milliseconds, and its filter keeps 2 of 5 rows.
    pub fn end(&self, task: TaskInfo, bytes: u64, failure: Option<TaskFailure>) {
        let metrics = TaskMetrics { input_bytes: bytes, run_nanos: bytes * 1_000_000, ..TaskMetrics::default() };
        let operators = vec![(2, 1_000_000), (5, 3_000_000)];
        self.status.post(Event::TaskEnded(TaskEnd { task, failure: failure.map(Arc::new), metrics, operators }));
    }

    pub fn run(&self, task: TaskInfo, bytes: u64, failure: Option<TaskFailure>) {
        self.status.post(Event::TaskStarted(task));
        self.end(task, bytes, failure);
    }

    /// Task `n` reads `n + 1` bytes.
    pub fn run_stage(&self, stage: &StageInfo) {
        self.submit(stage.id.0, 0, stage.tasks);
        (0..stage.tasks).for_each(|index| self.run(self.task(stage.id.0, 0, index), u64::from(index) + 1, None));
        self.complete(stage.id.0, 0, None);
    }

    pub fn run_job(&self, job: JobInfo) {
        let (id, stages) = (job.id.0, job.stages.clone());
        self.start_job(job);
        stages.iter().filter(|(_, skipped)| !skipped).for_each(|(stage, _)| self.run_stage(stage));
        self.end_job(id, None);
    }

    /// Query 7 runs stage 0 as one job, and then stage 1, which reads it, as another.
    pub fn run_query(&self, text: &str) {
        let (map, result) = (stage(0, 3, &[]), stage(1, 1, &[0]));
        self.status.post(Event::QueryStarted { query: 7, text: text.to_owned(), plan: format!("Scan {text}") });
        self.run_job(JobInfo { query: Some(7), ..job(0, &[&map], &[]) });
        self.run_job(JobInfo { query: Some(7), ..job(1, &[&result], &[&map]) });
        self.status.post(Event::QueryEnded { query: 7, error: None });
    }
}
