//! The metrics system. Sinks are configured under `spark.metrics.conf.`, which the metrics crate checks.

use std::time::Duration;

use crate::setting::settings;

settings! {
    /// The [metrics configuration](metrics.md) file, which only the driver reads. The default is `metrics.properties` in
    /// `SPARK_CONF_DIR`, or else in `SPARK_HOME/conf`.
    FILE: Option<String> = "spark.metrics.conf", "";
    /// The text of a `metrics.properties`. Its keys win over the file's.
    PROPERTIES: Option<String> = "spark.ferro.metrics.properties", "";
    /// The first part of each metric's name, in which references such as `${spark.app.name}` expand. The default is the
    /// application's id.
    NAMESPACE: Option<String> = "spark.metrics.namespace", "";
    /// The port on which executors, and the driver, serve `/metrics`. By default the driver uses the UI's port, and an
    /// executor 4040 on Kubernetes and any free loopback port elsewhere.
    PORT: Option<u16> = "spark.ferro.metrics.port", "";
    /// How long a process that is ending waits for its sinks to deliver the last report.
    STOP_TIMEOUT: Duration = "spark.ferro.metrics.stopTimeout", "1s";
    /// Whether the driver counts jobs, stages and tasks in the `appStatus` source.
    APP_STATUS_SOURCE: bool = "spark.metrics.appStatusSource.enabled", "true";
    /// Whether each process reports its memory in the `ExecutorMetrics` source.
    EXECUTOR_METRICS_SOURCE: bool = "spark.metrics.executorMetricsSource.enabled", "true";
}
