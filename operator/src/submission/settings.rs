//! Folds a spec's typed fields into its settings.

use ferro_conf::Conf;
use ferro_conf::settings::{application, kubernetes, metrics, scheduling};
use ferro_crds::SparkApplicationSpec;
use kube::ResourceExt;

use super::{Identity, Template};
use crate::{Application, Flavor};

const API_SERVER: &str = "https://kubernetes.default.svc";

/// A field's path below `spec`, the setting that it stands for, and its value.
type Field = (&'static str, &'static str, Option<String>);

/// The settings that the pods are built from, and that the driver is given.
pub fn effective(
    app: &Application,
    spec: &SparkApplicationSpec,
    executor_template: &Template,
    identity: &Identity,
) -> Result<Conf, String> {
    let mut conf = Conf::default();
    let mut set = |field: &str, key: &str, value: String| match key.contains('=') {
        true => Err(format!("spec.{field}: the key '{key}' may not hold '='.")),
        false => conf.set(key, value).map_err(|error| format!("spec.{field}: {error}")),
    };

    set("sparkConf", application::APP_NAME.key(), app.name_any())?;
    if app.flavor() == Flavor::Server {
        set("sparkConf", kubernetes::FAILURES_VALIDITY.key(), "1h".to_owned())?;
    }
    if let Some(seconds) = executor_template.pod.termination_grace_period_seconds {
        set("executor.template", scheduling::DECOMMISSION_GRACE.key(), seconds.to_string())?;
    }
    for (key, value) in &spec.spark_conf {
        set("sparkConf", key, value.clone())?;
    }
    for (key, value) in &spec.hadoop_conf {
        set("hadoopConf", &format!("spark.hadoop.{key}"), value.clone())?;
    }
    for (field, key, value) in role_fields(spec).into_iter().chain(other_fields(spec)) {
        value.map_or(Ok(()), |value| set(field, key, value))?;
    }
    set("sparkConf", application::APP_ID.key(), identity.app_id())?;
    let master = spec.driver.kubernetes_master.as_deref().unwrap_or(API_SERVER).trim_start_matches("k8s://");
    set("driver.kubernetesMaster", application::MASTER.key(), format!("k8s://{master}"))?;

    // The driver is told the size of the executors even where that is the default, which differs in local mode.
    // Under dynamic allocation, though, a count that is set would raise the initial one.
    let instances = (!conf.get(&scheduling::DYNAMIC_ALLOCATION)).then(|| application::EXECUTOR_INSTANCES.key());
    for key in instances.into_iter().chain([application::EXECUTOR_CORES.key(), application::EXECUTOR_MEMORY.key()]) {
        let value = conf.effective(key).unwrap_or_default().to_owned();
        conf.set(key, value).map_err(|error| error.to_string())?;
    }

    let factors = [
        &kubernetes::MEMORY_OVERHEAD_FACTOR,
        &kubernetes::DRIVER_OVERHEAD_FACTOR,
        &kubernetes::EXECUTOR_OVERHEAD_FACTOR,
    ];
    if factors.iter().filter_map(|factor| conf.get(factor)).any(|factor| !factor.is_finite() || factor < 0.0) {
        return Err("memoryOverheadFactor must be a number, 0 or more.".to_owned());
    }
    Ok(conf)
}

fn role_fields(spec: &SparkApplicationSpec) -> Vec<Field> {
    let (driver, executor) = (&spec.driver.pod, &spec.executor.pod);
    let memory = |size: &Option<String>| size.as_deref().map(whole_mebibytes);
    let grace = text(executor.termination_grace_period_seconds);
    vec![
        ("driver.podName", kubernetes::DRIVER_POD_NAME.key(), spec.driver.pod_name.clone()),
        ("driver.cores", application::DRIVER_CORES.key(), text(driver.cores)),
        ("driver.coreRequest", kubernetes::DRIVER_REQUEST_CORES.key(), driver.core_request.clone()),
        ("driver.coreLimit", kubernetes::DRIVER_LIMIT_CORES.key(), driver.core_limit.clone()),
        ("driver.memory", application::DRIVER_MEMORY.key(), memory(&driver.memory)),
        ("driver.memoryOverhead", kubernetes::DRIVER_MEMORY_OVERHEAD.key(), memory(&driver.memory_overhead)),
        ("executor.instances", application::EXECUTOR_INSTANCES.key(), text(spec.executor.instances)),
        ("executor.cores", application::EXECUTOR_CORES.key(), text(executor.cores)),
        ("executor.coreRequest", kubernetes::EXECUTOR_REQUEST_CORES.key(), executor.core_request.clone()),
        ("executor.coreLimit", kubernetes::EXECUTOR_LIMIT_CORES.key(), executor.core_limit.clone()),
        ("executor.memory", application::EXECUTOR_MEMORY.key(), memory(&executor.memory)),
        ("executor.memoryOverhead", kubernetes::EXECUTOR_MEMORY_OVERHEAD.key(), memory(&executor.memory_overhead)),
        ("executor.terminationGracePeriodSeconds", scheduling::DECOMMISSION_GRACE.key(), grace),
        ("executor.deleteOnTermination", kubernetes::DELETE_EXECUTORS.key(), text(spec.executor.delete_on_termination)),
    ]
}

fn other_fields(spec: &SparkApplicationSpec) -> Vec<Field> {
    let dynamic = spec.dynamic_allocation.clone().unwrap_or_default();
    let (tracking, timeout) = (text(dynamic.shuffle_tracking_enabled), text(dynamic.shuffle_tracking_timeout));
    let monitoring = spec.monitoring.as_ref();
    let properties = monitoring.and_then(|monitoring| monitoring.metrics_properties.clone());
    let properties_file = monitoring.and_then(|monitoring| monitoring.metrics_properties_file.clone());
    let port = text(monitoring.and_then(|monitoring| monitoring.prometheus.as_ref()?.port));
    let deps = spec.deps.clone().unwrap_or_default();
    let list = |field, key, items: Vec<String>| {
        let all = Vec::from_iter(spec.spark_conf.get(key).cloned().into_iter().chain(items));
        (field, key, (!all.is_empty()).then(|| all.join(",")))
    };
    vec![
        ("image", kubernetes::IMAGE.key(), spec.image.clone()),
        ("memoryOverheadFactor", kubernetes::MEMORY_OVERHEAD_FACTOR.key(), spec.memory_overhead_factor.clone()),
        ("dynamicAllocation.enabled", scheduling::DYNAMIC_ALLOCATION.key(), text(dynamic.enabled)),
        ("dynamicAllocation.initialExecutors", scheduling::INITIAL_EXECUTORS.key(), text(dynamic.initial_executors)),
        ("dynamicAllocation.minExecutors", scheduling::MIN_EXECUTORS.key(), text(dynamic.min_executors)),
        ("dynamicAllocation.maxExecutors", scheduling::MAX_EXECUTORS.key(), text(dynamic.max_executors)),
        ("dynamicAllocation.shuffleTrackingEnabled", scheduling::SHUFFLE_TRACKING.key(), tracking),
        ("dynamicAllocation.shuffleTrackingTimeout", scheduling::SHUFFLE_TRACKING_TIMEOUT.key(), timeout),
        ("monitoring.metricsProperties", metrics::PROPERTIES.key(), properties),
        ("monitoring.metricsPropertiesFile", metrics::FILE.key(), properties_file),
        ("monitoring.prometheus.port", metrics::PORT.key(), port),
        list("deps.files", application::FILES.key(), deps.files),
        list("deps.pyFiles", application::PY_FILES.key(), deps.py_files),
        list("deps.archives", application::ARCHIVES.key(), deps.archives),
    ]
}

fn text(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

/// Spells a Kubernetes quantity that has a fraction, such as 1.5Gi, as Spark would. Any other text stays as it is.
pub fn whole_mebibytes(size: &str) -> String {
    let bytes = || {
        let (number, unit) = size.split_at(size.find(|c: char| c.is_ascii_alphabetic())?);
        let (prefix, base) = unit.strip_suffix('i').map_or((unit, 1000f64), |prefix| (prefix, 1024f64));
        let (_, power) = ["K", "M", "G", "T", "P"].into_iter().zip(1..).find(|&(name, _)| name == prefix)?;
        number.contains('.').then_some(number.parse::<f64>().ok()? * base.powi(power))
    };
    bytes().map_or_else(|| size.to_owned(), |bytes| format!("{}m", (bytes / f64::from(1 << 20)).ceil()))
}
