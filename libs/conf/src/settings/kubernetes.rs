//! Settings that the operator reads when it builds pods.

use crate::Memory;
use crate::setting::settings;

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
    /// How many executor pods may fail; one more fails the application. Deleted and preempted pods do not count. The
    /// default is twice `spark.executor.instances`, and at least 3.
    MAX_EXECUTOR_FAILURES: Option<u32> = "spark.executor.maxNumFailures", "";
}
