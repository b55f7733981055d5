//! The application's processes and their resources.

use std::num::NonZeroU32;

use crate::rules::share;
use crate::setting::settings;
use crate::{Memory, Seconds};

settings! {
    /// The application's name.
    APP_NAME: Option<String> = "spark.app.name", "";
    /// The application's id. The operator sets it; elsewhere the driver makes one up.
    APP_ID: Option<String> = "spark.app.id", "";
    /// Where executors run: `local`, `local[N]`, `local[*]`, `local-cluster[EXECUTORS,CORES,MiB]` or `k8s://URL`.
    MASTER: String = "spark.master", "local[*]";
    /// The CPUs that the driver's pod asks for.
    DRIVER_CORES: NonZeroU32 = "spark.driver.cores", "1";
    /// The memory of the driver's pod, before overhead.
    DRIVER_MEMORY: Memory = "spark.driver.memory", "1g";
    /// The port on which a driver on Kubernetes listens for its executors and the operator.
    DRIVER_PORT: u16 = "spark.driver.port", "7078";
    /// How many executors an application on Kubernetes has.
    EXECUTOR_INSTANCES: u32 = "spark.executor.instances", "1";
    /// How many tasks an executor runs at a time.
    EXECUTOR_CORES: NonZeroU32 = "spark.executor.cores", "1";
    /// An executor's memory, before overhead. In local mode the default is the machine's memory.
    EXECUTOR_MEMORY: Memory = "spark.executor.memory", "1g";
    /// The share of an executor's memory that operators, shuffle blocks and broadcasts may hold.
    MEMORY_FRACTION: f64 = "spark.memory.fraction", "0.6", share;
    /// The folder for scratch files; of a list, the first. `SPARK_LOCAL_DIRS` wins over it; the default is the system's
    /// temporary folder.
    LOCAL_DIR: Option<String> = "spark.local.dir", "";
    /// The Python that runs the program and its functions. It wins over `PYSPARK_PYTHON` and `PYSPARK_DRIVER_PYTHON`.
    PYTHON: Option<String> = "spark.pyspark.python", "";
    /// The Python that runs the program, if that is another.
    DRIVER_PYTHON: Option<String> = "spark.pyspark.driver.python", "";
    /// How many partitions an RDD has when the program does not say. The default is the number of task slots.
    DEFAULT_PARALLELISM: Option<NonZeroU32> = "spark.default.parallelism", "";
    /// How much memory a Python worker uses for an RDD's grouping or sorting before it spills to disk.
    PYTHON_WORKER_MEMORY: Memory = "spark.python.worker.memory", "512m";
    /// Files for `SparkFiles.get`, separated by commas.
    FILES: Option<String> = "spark.files", "";
    /// Python modules and archives of them for the program and its functions, separated by commas.
    PY_FILES: Option<String> = "spark.submit.pyFiles", "";
    /// Zip or tar archives to unpack for `SparkFiles.get`, separated by commas. `#name` after one names its folder.
    ARCHIVES: Option<String> = "spark.archives", "";
    /// How long the download of a program or one of its files may be silent before it fails.
    FETCH_TIMEOUT: Seconds = "spark.files.fetchTimeout", "60s";
    /// How often an executor tells the driver that it is alive.
    HEARTBEAT_INTERVAL: std::time::Duration = "spark.executor.heartbeatInterval", "10s";
    /// How long a silent executor lasts before it counts as lost. The default is three heartbeat intervals.
    NETWORK_TIMEOUT: Option<Seconds> = "spark.network.timeout", "";
}

/// How long a silent peer is waited for. Anything under two heartbeat intervals would remove healthy executors.
pub fn network_timeout(conf: &crate::Conf) -> std::time::Duration {
    let heartbeat = conf.get(&HEARTBEAT_INTERVAL);
    conf.get(&NETWORK_TIMEOUT).map_or(heartbeat * 3, |timeout| timeout.0.max(heartbeat * 2))
}

/// The bytes that an executor's operators, shuffle blocks and broadcasts may hold.
pub fn memory_budget(conf: &crate::Conf) -> u64 {
    (conf.get(&EXECUTOR_MEMORY).0 as f64 * conf.get(&MEMORY_FRACTION)) as u64
}
