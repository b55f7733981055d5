//! The fields that Ferro does not honour. None is dropped silently: it is refused by name or, if it only tunes a JVM,
//! named in a warning.

use ferro_conf::settings::{self, application};
use ferro_crds::{ApplicationType, DeployMode, RestartType, SparkApplicationSpec};

use super::Role;

#[derive(Clone, Copy, PartialEq)]
enum Why {
    NotYet,
    NeedsJvm,
    Refused,
    OperatorSetsIt,
    OnlyTunesJvm,
}

/// One sentence for each reason why the spec cannot be run.
pub fn refusals(spec: &SparkApplicationSpec) -> Vec<String> {
    let sentence = |(field, why)| match why {
        Why::NotYet => Some(format!("Ferro does not support {field} yet.")),
        Why::NeedsJvm => Some(format!("{field} needs a JVM, and Ferro has none: it runs the types Python and SQL.")),
        Why::Refused => Some(format!("Ferro does not support {field}.")),
        Why::OperatorSetsIt => Some(format!("{field} is the operator's to set.")),
        Why::OnlyTunesJvm => None,
    };
    unhonoured(spec).into_iter().filter_map(sentence).collect()
}

/// The fields that are accepted, but do nothing.
pub fn ignored_fields(spec: &SparkApplicationSpec) -> Vec<String> {
    unhonoured(spec).into_iter().filter(|(_, why)| *why == Why::OnlyTunesJvm).map(|(field, _)| field).collect()
}

/// A field that is present, but asks for what happens anyway (`suspend: false`), is honoured.
fn unhonoured(spec: &SparkApplicationSpec) -> Vec<(String, Why)> {
    use Why::*;
    let kind = spec.application_type;
    let deps = spec.deps.clone().unwrap_or_default();
    let restart = spec.restart_policy.as_ref().and_then(|policy| policy.restart_type);

    let mut found = Vec::new();
    let mut check = |used: bool, field: &str, why: Why| found.extend(used.then(|| (format!("spec.{field}"), why)));
    check(!matches!(kind, ApplicationType::Python | ApplicationType::Sql), &format!("type {kind:?}"), NeedsJvm);
    check(spec.main_class.is_some(), "mainClass", NeedsJvm);
    check(!deps.jars.is_empty(), "deps.jars", NeedsJvm);
    check(!deps.packages.is_empty(), "deps.packages", NeedsJvm);
    check(!deps.exclude_packages.is_empty(), "deps.excludePackages", NeedsJvm);
    check(!deps.repositories.is_empty(), "deps.repositories", NeedsJvm);

    check(spec.mode.is_some_and(|mode| mode != DeployMode::Cluster), "mode other than cluster", Refused);
    check(spec.python_version.as_ref().is_some_and(|version| version != "3"), "pythonVersion other than 3", Refused);
    check(kind == ApplicationType::Sql && !spec.arguments.is_empty(), "arguments with type SQL", Refused);
    check(spec.proxy_user.is_some(), "proxyUser", Refused);
    check(spec.batch_scheduler.is_some(), "batchScheduler", Refused);
    check(spec.batch_scheduler_options.is_some(), "batchSchedulerOptions", Refused);

    check(restart.is_some_and(|restart| restart != RestartType::Never), "restartPolicy other than Never", NotYet);
    check(spec.failure_retries.is_some(), "failureRetries", NotYet);
    check(spec.retry_interval.is_some(), "retryInterval", NotYet);
    check(spec.suspend == Some(true), "suspend", NotYet);
    check(spec.time_to_live_seconds.is_some(), "timeToLiveSeconds", NotYet);
    check(spec.driver_pod_disruption_budget == Some(true), "driverPodDisruptionBudget", NotYet);
    check(!deps.files.is_empty(), "deps.files", NotYet);
    check(!deps.py_files.is_empty(), "deps.pyFiles", NotYet);
    check(!deps.archives.is_empty(), "deps.archives", NotYet);
    check(spec.spark_config_map.is_some(), "sparkConfigMap", NotYet);
    check(spec.hadoop_config_map.is_some(), "hadoopConfigMap", NotYet);
    check(spec.monitoring.is_some(), "monitoring", NotYet);
    check(spec.spark_ui_options.is_some(), "sparkUIOptions", NotYet);
    check(!spec.driver_ingress_options.is_empty(), "driverIngressOptions", NotYet);
    check(spec.driver.kubernetes_master.is_some(), "driver.kubernetesMaster", NotYet);
    check(spec.executor.delete_on_termination == Some(false), "executor.deleteOnTermination: false", NotYet);

    for role in Role::BOTH {
        let (pod, role) = (role.spec(spec), role.name());
        check(pod.template.is_some(), &format!("{role}.template"), NotYet);
        check(!pod.sidecars.is_empty(), &format!("{role}.sidecars"), NotYet);
        check(!pod.init_containers.is_empty(), &format!("{role}.initContainers"), NotYet);
        check(pod.java_options.is_some(), &format!("{role}.javaOptions"), OnlyTunesJvm);
    }
    for key in spec.spark_conf.keys() {
        if let Some(why) = unhonoured_setting(key) {
            check(true, &format!("sparkConf[{key}]"), why);
        }
    }
    found
}

/// Programs keep settings of their own, so an unknown key is no error. But these ask the cluster for something.
fn unhonoured_setting(key: &str) -> Option<Why> {
    match key {
        _ if key == application::APP_ID.key() || key == application::MASTER.key() => Some(Why::OperatorSetsIt),
        _ if settings::find(key).is_some() => None,
        "spark.jars" | "spark.jars.packages" => Some(Why::NeedsJvm),
        "spark.files" | "spark.archives" | "spark.submit.pyFiles" | "spark.executor.pyspark.memory" => {
            Some(Why::NotYet)
        }
        _ if key.starts_with("spark.kubernetes.") || key.starts_with("spark.executorEnv.") => Some(Why::NotYet),
        _ if key.starts_with("spark.") && key.ends_with("JavaOptions") => Some(Why::OnlyTunesJvm),
        _ => None,
    }
}
