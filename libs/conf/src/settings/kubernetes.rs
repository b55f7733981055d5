//! Settings that the operator reads when it builds pods.

use crate::setting::settings;
use crate::{ByteSize, Memory, Seconds};

settings! {
    /// The image of driver and executor pods. The default is the one that the Helm chart names.
    IMAGE: Option<String> = "spark.kubernetes.container.image", "";
    /// The CPU request of the driver's pod, as a Kubernetes quantity. The default is `spark.driver.cores`.
    DRIVER_REQUEST_CORES: Option<String> = "spark.kubernetes.driver.request.cores", "";
    /// The CPU limit of the driver's pod.
    DRIVER_LIMIT_CORES: Option<String> = "spark.kubernetes.driver.limit.cores", "";
    /// The CPU request of an executor's pod, as a Kubernetes quantity. The default is `spark.executor.cores`.
    EXECUTOR_REQUEST_CORES: Option<String> = "spark.kubernetes.executor.request.cores", "";
    /// The CPU limit of an executor's pod.
    EXECUTOR_LIMIT_CORES: Option<String> = "spark.kubernetes.executor.limit.cores", "";
    /// Memory that the driver's pod gets on top of `spark.driver.memory`.
    DRIVER_MEMORY_OVERHEAD: Option<Memory> = "spark.driver.memoryOverhead", "";
    /// Memory that an executor's pod gets on top of `spark.executor.memory`.
    EXECUTOR_MEMORY_OVERHEAD: Option<Memory> = "spark.executor.memoryOverhead", "";
    /// Where no overhead is given, it is this share of the memory, and at least 384 MiB. The default is 0.4 for Python
    /// and 0.1 for SQL.
    MEMORY_OVERHEAD_FACTOR: Option<f64> = "spark.kubernetes.memoryOverheadFactor", "";
    /// The same share, for the driver alone.
    DRIVER_OVERHEAD_FACTOR: Option<f64> = "spark.driver.memoryOverheadFactor", "";
    /// The same share, for executors alone.
    EXECUTOR_OVERHEAD_FACTOR: Option<f64> = "spark.executor.memoryOverheadFactor", "";
    /// Memory that an executor's pod gets for Python, on top of the overhead.
    PYSPARK_MEMORY: Memory = "spark.executor.pyspark.memory", "0";
    /// Whether an executor's pod also gets `spark.memory.offHeap.size`.
    OFF_HEAP: bool = "spark.memory.offHeap.enabled", "false";
    /// More memory for an executor's pod. It does not raise the executor's own budget.
    OFF_HEAP_SIZE: ByteSize = "spark.memory.offHeap.size", "0";
    /// The name of the driver's pod. The default is the application's name and `-driver`.
    DRIVER_POD_NAME: Option<String> = "spark.kubernetes.driver.pod.name", "";
    /// What comes before `-exec-ID` in the names of executors' pods.
    EXECUTOR_POD_PREFIX: Option<String> = "spark.kubernetes.executor.podNamePrefix", "";
    /// Whether the pods of ended executors are deleted.
    DELETE_EXECUTORS: bool = "spark.kubernetes.executor.deleteOnTermination", "true";
    /// How many executor pods may fail; one more fails the run. Deleted, preempted and retired pods do not count. The
    /// default is twice the number of executors, and at least 3.
    MAX_EXECUTOR_FAILURES: Option<u32> = "spark.executor.maxNumFailures", "";
    /// After this long with no failure of an executor, the earlier ones are forgotten. The default is never, but an
    /// hour for a `SparkConnect` server.
    FAILURES_VALIDITY: Option<std::time::Duration> = "spark.executor.failuresValidityInterval", "";
    /// How long the driver may take to start before the run fails; 0 for no limit.
    DRIVER_START_TIMEOUT: Seconds = "spark.ferro.kubernetes.driver.startTimeout", "30min";
    /// How long a run may want executors and have none running before it fails; 0 for no limit.
    EXECUTOR_START_TIMEOUT: Seconds = "spark.ferro.kubernetes.executor.startTimeout", "10min";
    /// A Secret whose entry `token` a `SparkConnect` server demands of its clients. By default one is generated.
    CONNECT_TOKEN_SECRET: Option<String> = "spark.ferro.kubernetes.connect.tokenSecret", "";
    /// A Secret with a `SparkConnect` server's `tls.crt` and `tls.key`. By default they are generated.
    CONNECT_TLS_SECRET: Option<String> = "spark.ferro.kubernetes.connect.tlsSecret", "";
}
