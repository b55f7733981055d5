//! Folds a spec's typed fields into its settings.

use ferro_conf::Conf;
use ferro_conf::settings::{application, kubernetes, scheduling};
use ferro_crds::SparkApplicationSpec;

use super::Identity;

const MASTER: &str = "k8s://https://kubernetes.default.svc";

/// The settings that the pods are built from, and that the driver is given.
pub fn effective(spec: &SparkApplicationSpec, name: &str, identity: &Identity) -> Result<Conf, String> {
    let mut conf = Conf::default();
    let mut set = |field: &str, key: &str, value: Option<String>| match value {
        Some(_) if key.contains('=') => Err(format!("spec.{field}: the key '{key}' may not hold '='.")),
        Some(value) => conf.set(key, value).map_err(|error| format!("spec.{field}: {error}")),
        None => Ok(()),
    };

    set("sparkConf", application::APP_NAME.key(), Some(name.to_owned()))?;
    for (key, value) in &spec.spark_conf {
        set("sparkConf", key, Some(value.clone()))?;
    }
    for (key, value) in &spec.hadoop_conf {
        set("hadoopConf", &format!("spark.hadoop.{key}"), Some(value.clone()))?;
    }

    let (driver, executor) = (&spec.driver.pod, &spec.executor.pod);
    let number = |value: Option<i32>| value.map(|value| value.to_string());
    let dynamic = spec.dynamic_allocation.clone().unwrap_or_default();
    let grace = executor.termination_grace_period_seconds.map(|seconds| seconds.to_string());
    for (field, key, value) in [
        ("image", kubernetes::IMAGE.key(), spec.image.clone()),
        ("memoryOverheadFactor", kubernetes::MEMORY_OVERHEAD_FACTOR.key(), spec.memory_overhead_factor.clone()),
        ("driver.cores", application::DRIVER_CORES.key(), number(driver.cores)),
        ("driver.coreRequest", kubernetes::DRIVER_REQUEST_CORES.key(), driver.core_request.clone()),
        ("driver.coreLimit", kubernetes::DRIVER_LIMIT_CORES.key(), driver.core_limit.clone()),
        ("driver.memory", application::DRIVER_MEMORY.key(), driver.memory.clone()),
        ("driver.memoryOverhead", kubernetes::DRIVER_MEMORY_OVERHEAD.key(), driver.memory_overhead.clone()),
        ("executor.instances", application::EXECUTOR_INSTANCES.key(), number(spec.executor.instances)),
        ("executor.cores", application::EXECUTOR_CORES.key(), number(executor.cores)),
        ("executor.coreRequest", kubernetes::EXECUTOR_REQUEST_CORES.key(), executor.core_request.clone()),
        ("executor.coreLimit", kubernetes::EXECUTOR_LIMIT_CORES.key(), executor.core_limit.clone()),
        ("executor.memory", application::EXECUTOR_MEMORY.key(), executor.memory.clone()),
        ("executor.memoryOverhead", kubernetes::EXECUTOR_MEMORY_OVERHEAD.key(), executor.memory_overhead.clone()),
        ("executor.terminationGracePeriodSeconds", scheduling::DECOMMISSION_GRACE.key(), grace),
        ("dynamicAllocation.enabled", scheduling::DYNAMIC_ALLOCATION.key(), dynamic.enabled.map(|on| on.to_string())),
        ("dynamicAllocation.initialExecutors", scheduling::INITIAL_EXECUTORS.key(), number(dynamic.initial_executors)),
        ("dynamicAllocation.minExecutors", scheduling::MIN_EXECUTORS.key(), number(dynamic.min_executors)),
        ("dynamicAllocation.maxExecutors", scheduling::MAX_EXECUTORS.key(), number(dynamic.max_executors)),
        (
            "dynamicAllocation.shuffleTrackingEnabled",
            scheduling::SHUFFLE_TRACKING.key(),
            dynamic.shuffle_tracking_enabled.map(|on| on.to_string()),
        ),
        (
            "dynamicAllocation.shuffleTrackingTimeout",
            scheduling::SHUFFLE_TRACKING_TIMEOUT.key(),
            dynamic.shuffle_tracking_timeout.map(|millis| format!("{millis}ms")),
        ),
        ("sparkConf", application::APP_ID.key(), Some(identity.app_id())),
        ("sparkConf", application::MASTER.key(), Some(MASTER.to_owned())),
    ] {
        set(field, key, value)?;
    }

    // The driver is told the size of the executors even where that is the default, which differs in local mode.
    // Under dynamic allocation, though, a count that is set would raise the initial one.
    let instances = (!conf.get(&scheduling::DYNAMIC_ALLOCATION)).then(|| application::EXECUTOR_INSTANCES.key());
    for key in instances.into_iter().chain([application::EXECUTOR_CORES.key(), application::EXECUTOR_MEMORY.key()]) {
        let value = conf.effective(key).unwrap_or_default().to_owned();
        conf.set(key, value).map_err(|error| error.to_string())?;
    }

    if conf.get(&kubernetes::MEMORY_OVERHEAD_FACTOR).is_some_and(|factor| !factor.is_finite() || factor < 0.0) {
        return Err("memoryOverheadFactor must be a number, 0 or more.".to_owned());
    }
    Ok(conf)
}
