//! The driver's pod and the executors' pods.

use std::collections::BTreeMap;

use ferro_conf::settings::application::DRIVER_PORT;
use ferro_conf::settings::kubernetes::IMAGE;
use ferro_conf::settings::scheduling::DECOMMISSION_GRACE;
use ferro_crds::{ApplicationType, RoleSpec};
use k8s_openapi::DeepMerge;
use k8s_openapi::api::core::v1::{
    Capabilities, Container, ContainerPort, LocalObjectReference, Pod, PodSecurityContext, PodSpec, SeccompProfile,
    SecurityContext,
};
use kube::ResourceExt;
use kube::api::ObjectMeta;

use super::environment::{self, NODE_NAME, POD_IP, verbatim};
use super::volumes::Storage;
use super::{DRIVER_PORT_NAME, metadata, resources};
use crate::Config;
use crate::submission::{Role, Submission};

const TERMINATION_LOG: &str = "/dev/termination-log";

pub fn driver_pod(config: &Config, submission: &Submission) -> Pod {
    let spec = submission.spec;
    let mut arguments: Vec<_> = submission.conf.iter().map(|(key, value)| format!("--conf={key}={value}")).collect();
    arguments.push(format!("--termination-log={TERMINATION_LOG}"));
    arguments.extend((spec.application_type == ApplicationType::Sql).then(|| "--sql".to_owned()));
    arguments.extend(["--".to_owned(), spec.main_application_file.clone()]);
    arguments.extend(spec.arguments.iter().cloned());
    pod(config, submission, None, arguments.iter().map(|argument| verbatim(argument)).collect())
}

pub fn executor_pod(config: &Config, submission: &Submission, id: u32) -> Pod {
    let arguments = vec![
        format!("--driver={}:{}", submission.identity.service(), submission.conf.get(&DRIVER_PORT)),
        format!("--id={id}"),
        format!("--host=$({POD_IP})"),
        format!("--node=$({NODE_NAME})"),
    ];
    pod(config, submission, Some(id), arguments)
}

/// The pod of that executor, or else of the driver.
fn pod(config: &Config, submission: &Submission, executor: Option<u32>, arguments: Vec<String>) -> Pod {
    let (role, name) = match executor {
        Some(id) => (Role::Executor, submission.identity.executor_pod(id)),
        None => (Role::Driver, submission.driver_pod.clone()),
    };
    let (spec, own) = (submission.spec, role.spec(submission.spec));
    let storage = Storage::new(submission, role);

    let mut ports = own.ports.clone();
    if role == Role::Driver {
        let container_port = submission.conf.get(&DRIVER_PORT).into();
        ports.push(ContainerPort { name: Some(DRIVER_PORT_NAME.to_owned()), container_port, ..Default::default() });
    }
    let image = own.image.clone().or_else(|| submission.conf.get(&IMAGE));
    let container = Container {
        name: role.container(),
        image: Some(image.unwrap_or_else(|| config.default_image.clone())),
        image_pull_policy: spec.image_pull_policy.clone(),
        command: Some(vec!["ferro".to_owned(), role.name().to_owned()]),
        args: Some(arguments),
        env: Some(environment::variables(submission, role, &storage.scratch, executor)),
        env_from: Some(own.env_from.clone()),
        ports: Some(ports),
        resources: Some(resources::requirements(submission, role)),
        volume_mounts: Some(storage.mounts),
        lifecycle: own.lifecycle.clone(),
        security_context: Some(container_security(own)),
        termination_message_path: Some(TERMINATION_LOG.to_owned()),
        termination_message_policy: Some("FallbackToLogsOnError".to_owned()),
        ..Container::default()
    };

    let pull_secrets = spec.image_pull_secrets.iter().map(|name| LocalObjectReference { name: name.clone() });
    Pod {
        metadata: ObjectMeta {
            annotations: Some(own.annotations.clone()),
            ..metadata(submission, name, labels(submission, role, executor))
        },
        spec: Some(PodSpec {
            containers: vec![container],
            volumes: Some(storage.volumes),
            restart_policy: Some("Never".to_owned()),
            // Otherwise every pod would get variables for every other application's service.
            enable_service_links: Some(false),
            service_account_name: own.service_account.clone(),
            automount_service_account_token: own.service_account.is_none().then_some(false),
            security_context: Some(pod_security(own)),
            image_pull_secrets: Some(pull_secrets.collect()),
            node_selector: Some(spec.node_selector.clone().into_iter().chain(own.node_selector.clone()).collect()),
            affinity: own.affinity.clone(),
            tolerations: Some(own.tolerations.clone()),
            scheduler_name: own.scheduler_name.clone(),
            priority_class_name: own.priority_class_name.clone(),
            host_network: own.host_network,
            dns_policy: (own.host_network == Some(true)).then(|| "ClusterFirstWithHostNet".to_owned()),
            dns_config: own.dns_config.clone(),
            host_aliases: Some(own.host_aliases.clone()),
            share_process_namespace: own.share_process_namespace,
            termination_grace_period_seconds: match role {
                Role::Driver => own.termination_grace_period_seconds,
                // The driver plans an executor's decommissioning by the same setting.
                Role::Executor => submission.conf.get(&DECOMMISSION_GRACE).0.as_secs().try_into().ok(),
            },
            ..PodSpec::default()
        }),
        status: None,
    }
}

fn labels(submission: &Submission, role: Role, executor: Option<u32>) -> BTreeMap<String, String> {
    let mut labels = submission.application.labels().clone();
    // Kueue would take a pod with these for a workload of its own.
    labels.retain(|key, _| !key.starts_with("kueue.x-k8s.io/"));
    labels.insert("spark-app-name".to_owned(), submission.application.name_any());
    labels.extend(submission.spec.spark_version.clone().map(|version| ("spark-version".to_owned(), version)));
    labels.extend(role.spec(submission.spec).labels.clone());
    labels.extend(submission.identity.pod_labels(role, executor));
    labels
}

/// This and [`container_security`] give what the restricted Pod Security level demands, unless the manifest differs.
fn pod_security(own: &RoleSpec) -> PodSecurityContext {
    let container_user = own.security_context.as_ref().and_then(|context| context.run_as_user);
    let user = container_user.or_else(|| own.pod_security_context.as_ref()?.run_as_user);
    let mut context = PodSecurityContext {
        run_as_non_root: Some(user != Some(0)),
        seccomp_profile: Some(SeccompProfile { type_: "RuntimeDefault".to_owned(), localhost_profile: None }),
        ..PodSecurityContext::default()
    };
    context.merge_from(own.pod_security_context.clone().unwrap_or_default());
    context
}

fn container_security(own: &RoleSpec) -> SecurityContext {
    let given = own.security_context.clone().unwrap_or_default();
    let mut context = SecurityContext {
        allow_privilege_escalation: Some(given.privileged == Some(true)),
        capabilities: Some(Capabilities { add: None, drop: Some(vec!["ALL".to_owned()]) }),
        ..SecurityContext::default()
    };
    context.merge_from(given);
    context
}
