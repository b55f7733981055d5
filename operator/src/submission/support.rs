//! The fields that Ferro does not honour. None is dropped silently: it is refused by name or, if it can do no
//! harm, named in a warning.

use ferro_conf::settings::{self, application};
use ferro_crds::{ApplicationType, DeployMode, RestartType, SparkApplicationSpec};

use super::Role;
use crate::Config;

#[derive(Clone, Copy, PartialEq)]
enum Why {
    NeedsJvm,
    Refused,
    OperatorSetsIt,
    OnlyTunesJvm,
    /// It has no effect, for this reason.
    Idle(&'static str),
}

/// Sentences that name what is accepted but does nothing; or else one sentence for each reason to refuse the spec.
/// `other_settings` are the keys of `sparkConf` that have not been turned into fields.
pub fn judge(config: &Config, spec: &SparkApplicationSpec, other_settings: &[String]) -> Result<Vec<String>, String> {
    let (mut refusals, mut warnings, mut tuning) = (Vec::new(), Vec::new(), Vec::new());
    let settings = other_settings.iter();
    let settings = settings.filter_map(|key| Some((format!("spec.sparkConf[{key}]"), unhonoured_setting(key)?)));
    for (field, why) in unhonoured(config, spec).into_iter().chain(settings) {
        match why {
            Why::NeedsJvm => {
                refusals.push(format!("{field} needs a JVM, and Ferro has none: it runs the types Python and SQL."))
            }
            Why::Refused => refusals.push(format!("Ferro does not support {field}.")),
            Why::OperatorSetsIt => refusals.push(format!("{field} is the operator's to set.")),
            Why::OnlyTunesJvm => tuning.push(field),
            Why::Idle(reason) => warnings.push(format!("{field} has no effect: {reason}.")),
        }
    }
    if !tuning.is_empty() {
        warnings.insert(0, format!("Ferro has no JVM, so these have no effect: {}.", tuning.join(", ")));
    }
    if refusals.is_empty() { Ok(warnings) } else { Err(refusals.join(" ")) }
}

/// A field that is present, but asks for what happens anyway (`mode: cluster`), is honoured.
fn unhonoured(config: &Config, spec: &SparkApplicationSpec) -> Vec<(String, Why)> {
    use Why::*;
    let kind = spec.application_type;
    let deps = spec.deps.clone().unwrap_or_default();
    let restart = spec.restart_policy.as_ref().and_then(|policy| policy.restart_type);

    let given = |field: &Option<String>| field.as_ref().is_some_and(|text| !text.is_empty());

    let mut found = Vec::new();
    let mut check = |used: bool, field: &str, why: Why| found.extend(used.then(|| (format!("spec.{field}"), why)));
    check(!matches!(kind, ApplicationType::Python | ApplicationType::Sql), &format!("type {kind:?}"), NeedsJvm);
    check(given(&spec.main_class), "mainClass", OnlyTunesJvm);
    check(!deps.jars.is_empty(), "deps.jars", NeedsJvm);
    check(!deps.packages.is_empty(), "deps.packages", NeedsJvm);
    check(!deps.exclude_packages.is_empty(), "deps.excludePackages", NeedsJvm);
    check(!deps.repositories.is_empty(), "deps.repositories", NeedsJvm);

    check(spec.mode.is_some_and(|mode| mode != DeployMode::Cluster), "mode other than cluster", Refused);
    check(spec.python_version.as_ref().is_some_and(|version| version != "3"), "pythonVersion other than 3", Refused);
    check(kind == ApplicationType::Sql && !spec.arguments.is_empty(), "arguments with type SQL", Refused);
    check(given(&spec.proxy_user), "proxyUser", Refused);
    check(given(&spec.batch_scheduler), "batchScheduler", Refused);
    check(spec.batch_scheduler_options.is_some(), "batchSchedulerOptions", Refused);

    let never_restarts = restart.is_none_or(|restart| restart == RestartType::Never);
    let no_policy = Idle("restartPolicy.type is Never");
    check(never_restarts && spec.failure_retries.is_some(), "failureRetries", no_policy);
    check(never_restarts && spec.retry_interval.is_some(), "retryInterval", no_policy);

    let ui = spec.spark_ui_options.clone().unwrap_or_default();
    let (no_url, no_ingress) = (config.ingress.url_format.is_empty(), Idle("the chart sets no uiIngress.urlFormat"));
    check(no_url && !ui.ingress_annotations.is_empty(), "sparkUIOptions.ingressAnnotations", no_ingress);
    check(no_url && !ui.ingress_tls.is_empty(), "sparkUIOptions.ingressTLS", no_ingress);

    if let Some(exporter) = spec.monitoring.as_ref().and_then(|monitoring| monitoring.prometheus.as_ref()) {
        check(exporter.jmx_exporter_jar.is_some(), "monitoring.prometheus.jmxExporterJar", OnlyTunesJvm);
        check(exporter.config_file.is_some(), "monitoring.prometheus.configFile", OnlyTunesJvm);
        check(exporter.configuration.is_some(), "monitoring.prometheus.configuration", OnlyTunesJvm);
    }
    for role in Role::BOTH {
        check(role.spec(spec).java_options.is_some(), &format!("{}.javaOptions", role.name()), OnlyTunesJvm);
    }
    found
}

/// Programs keep settings of their own, so an unknown key is no error. But these ask the cluster for something.
fn unhonoured_setting(key: &str) -> Option<Why> {
    const SPARKS_OWN_CLIENT: [&str; 5] = ["allocation.", "submission.", "file.upload.", "appKill", "report.interval"];
    match (key, key.strip_prefix("spark.kubernetes.")) {
        _ if key == application::APP_ID.key() || key == application::MASTER.key() => Some(Why::OperatorSetsIt),
        ("spark.jars" | "spark.jars.packages", _) => Some(Why::NeedsJvm),
        (_, Some(rest)) if SPARKS_OWN_CLIENT.iter().any(|start| rest.starts_with(start)) => {
            Some(Why::Idle("it tunes Spark's own Kubernetes client"))
        }
        _ if settings::find(key).is_some() => None,
        (_, Some(_)) => Some(Why::Refused),
        _ if key.starts_with("spark.") && key.ends_with("JavaOptions") => Some(Why::OnlyTunesJvm),
        _ => None,
    }
}
