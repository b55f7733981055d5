//! The driver's pod and the executors' pods: a role's template, with the spec's fields applied over it.

use std::collections::BTreeMap;

use ferro_conf::settings::application::DRIVER_PORT;
use ferro_conf::settings::scheduling::DECOMMISSION_GRACE;
use ferro_crds::ApplicationType;
use k8s_openapi::api::core::v1::{LocalObjectReference, Pod, PodSpec};
use kube::ResourceExt;
use kube::api::ObjectMeta;

use super::container::{TERMINATION_LOG, main_container};
use super::environment::{NODE_NAME, POD_IP, verbatim};
use super::volumes::Storage;
use super::{Ui, appended, metadata, ports, server};
use crate::names::is_label_value;
use crate::submission::identity::is_reserved_label;
use crate::submission::{Role, Submission};

pub fn driver_pod(submission: &Submission) -> Pod {
    let spec = &submission.spec;
    let mut settings = BTreeMap::new();
    if submission.is_server() {
        settings.extend(server::TLS_FILES.map(|(key, file)| (key, format!("{}/{file}", server::TLS_FOLDER))));
    }
    let path = Ui::of(submission).and_then(|ui| ui.ingress).map(|(_, url)| url.path).filter(|path| !path.is_empty());
    settings.extend(path.map(|path| ("spark.ui.proxyBase", path)));
    settings.extend(submission.conf.iter().map(|(key, value)| (key, value.to_owned())));

    let mut arguments: Vec<_> = settings.iter().map(|(key, value)| format!("--conf={key}={value}")).collect();
    arguments.push(format!("--termination-log={TERMINATION_LOG}"));
    if submission.is_server() {
        arguments.push("--serve".to_owned());
    } else {
        arguments.extend((spec.application_type == ApplicationType::Sql).then(|| "--sql".to_owned()));
        arguments.extend(["--".to_owned(), spec.main_application_file.clone()]);
        arguments.extend(spec.arguments.iter().cloned());
    }
    pod(submission, None, arguments.iter().map(|argument| verbatim(argument)).collect())
}

pub fn executor_pod(submission: &Submission, id: u32) -> Pod {
    let arguments = vec![
        format!("--driver={}:{}", submission.identity.service(), submission.conf.get(&DRIVER_PORT)),
        format!("--id={id}"),
        format!("--host=$({POD_IP})"),
        format!("--node=$({NODE_NAME})"),
    ];
    pod(submission, Some(id), arguments)
}

/// The pod of that executor, or else of the driver.
fn pod(submission: &Submission, executor: Option<u32>, arguments: Vec<String>) -> Pod {
    let (role, name) = match executor {
        Some(id) => (Role::Executor, submission.executor_pod(id)),
        None => (Role::Driver, submission.driver_pod.clone()),
    };
    let (spec, template) = (&submission.spec, submission.template(role));
    let (own, base) = (role.spec(spec).clone(), template.pod.clone());
    let storage = Storage::new(submission, role);
    let main = main_container(submission, role, executor, arguments, &storage);

    let mut annotations = ports::prometheus_annotations(submission, role);
    annotations.insert("kubectl.kubernetes.io/default-container".to_owned(), role.container());
    annotations.extend(template.annotations.clone().into_iter().chain(own.annotations));
    let account = own.service_account.or(base.service_account_name).or(base.service_account);
    let pull_secrets =
        Vec::from_iter(spec.image_pull_secrets.iter().cloned().map(|name| LocalObjectReference { name }));
    let selector = base.node_selector.into_iter().flatten().chain(spec.node_selector.clone()).chain(own.node_selector);
    let host_network = own.host_network.or(base.host_network);
    let grace = match role {
        Role::Driver => own.termination_grace_period_seconds.or(base.termination_grace_period_seconds),
        // The driver plans an executor's decommissioning by the same setting.
        Role::Executor => submission.conf.get(&DECOMMISSION_GRACE).0.as_secs().try_into().ok(),
    };

    let spec = PodSpec {
        containers: [main].into_iter().chain(base.containers).chain(own.sidecars).collect(),
        init_containers: appended(base.init_containers, &own.init_containers),
        volumes: Some(storage.volumes),
        restart_policy: Some("Never".to_owned()),
        // Otherwise every pod would get variables for every other application's service.
        enable_service_links: base.enable_service_links.or(Some(false)),
        automount_service_account_token: base.automount_service_account_token.or(account.is_none().then_some(false)),
        service_account_name: account,
        service_account: None,
        security_context: own.pod_security_context.or(base.security_context),
        image_pull_secrets: appended(base.image_pull_secrets, &pull_secrets),
        node_selector: Some(selector.collect()),
        affinity: own.affinity.or(base.affinity),
        tolerations: appended(base.tolerations, &own.tolerations),
        scheduler_name: own.scheduler_name.or(base.scheduler_name),
        priority_class_name: own.priority_class_name.or(base.priority_class_name),
        host_network,
        dns_policy: base.dns_policy.or((host_network == Some(true)).then(|| "ClusterFirstWithHostNet".to_owned())),
        dns_config: own.dns_config.or(base.dns_config),
        host_aliases: appended(base.host_aliases, &own.host_aliases),
        share_process_namespace: own.share_process_namespace.or(base.share_process_namespace),
        termination_grace_period_seconds: grace,
        ..base
    };
    let metadata = metadata(submission, name, labels(submission, role, executor));
    Pod { metadata: ObjectMeta { annotations: Some(annotations), ..metadata }, spec: Some(spec), status: None }
}

fn labels(submission: &Submission, role: Role, executor: Option<u32>) -> BTreeMap<String, String> {
    let mut labels = submission.application.labels().clone();
    // Kueue would take a pod with these for a workload of its own.
    labels.retain(|key, _| !key.starts_with("kueue.x-k8s.io/"));
    labels.insert("spark-app-name".to_owned(), submission.application.name_any());
    let version = submission.spec.spark_version.clone().filter(|version| is_label_value(version));
    labels.extend(version.map(|version| ("spark-version".to_owned(), version)));
    labels.extend(submission.template(role).labels.clone());
    labels.extend(role.spec(&submission.spec).labels.clone());
    labels.retain(|key, _| !is_reserved_label(key));
    labels.extend(submission.identity.pod_labels(executor));
    labels
}
