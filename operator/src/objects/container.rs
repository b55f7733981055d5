//! The container that runs Ferro.

use ferro_conf::settings::kubernetes::IMAGE;
use k8s_openapi::DeepMerge;
use k8s_openapi::api::core::v1::{Capabilities, Container, SeccompProfile, SecurityContext};

use super::volumes::Storage;
use super::{appended, environment, ports, resources, server};
use crate::submission::{Role, Submission};

pub const TERMINATION_LOG: &str = "/dev/termination-log";

pub fn main_container(
    submission: &Submission,
    role: Role,
    executor: Option<u32>,
    arguments: Vec<String>,
    storage: &Storage,
) -> Container {
    let (own, base) = (role.spec(&submission.spec), submission.template(role).main.clone());
    let image =
        own.image.clone().filter(|image| !image.is_empty()).or_else(|| submission.conf.get(&IMAGE)).or(base.image);
    let serves = submission.is_server() && role == Role::Driver;
    Container {
        name: role.container(),
        image: Some(image.unwrap_or_else(|| submission.config.default_image.clone())),
        image_pull_policy: submission.spec.image_pull_policy.clone().or(base.image_pull_policy),
        command: Some(vec!["ferro".to_owned(), role.name().to_owned()]),
        args: Some(arguments),
        env: Some(environment::variables(submission, role, &storage.scratch, executor)),
        env_from: appended(base.env_from, &own.env_from),
        ports: Some(ports::container_ports(submission, role)),
        resources: Some(resources::requirements(submission, role)),
        volume_mounts: Some(storage.mounts.clone()),
        lifecycle: own.lifecycle.clone().or(base.lifecycle),
        readiness_probe: base.readiness_probe.or(serves.then(server::probe)),
        security_context: Some(security(submission, role)),
        termination_message_path: Some(TERMINATION_LOG.to_owned()),
        termination_message_policy: Some("FallbackToLogsOnError".to_owned()),
        ..base
    }
}

/// What the restricted Pod Security level demands, unless the manifest differs. It is set on this container and not on
/// the pod, since a sidecar's image may need to run as root.
fn security(submission: &Submission, role: Role) -> SecurityContext {
    let (own, template) = (role.spec(&submission.spec), submission.template(role));
    let given = own.security_context.clone().or_else(|| template.main.security_context.clone()).unwrap_or_default();
    let pod = own.pod_security_context.clone().or_else(|| template.pod.security_context.clone()).unwrap_or_default();
    let default_profile = SeccompProfile { type_: "RuntimeDefault".to_owned(), localhost_profile: None };
    let mut context = SecurityContext {
        run_as_non_root: pod.run_as_non_root.or(Some(given.run_as_user.or(pod.run_as_user) != Some(0))),
        seccomp_profile: pod.seccomp_profile.is_none().then_some(default_profile),
        allow_privilege_escalation: Some(given.privileged == Some(true)),
        capabilities: Some(Capabilities { add: None, drop: Some(vec!["ALL".to_owned()]) }),
        ..SecurityContext::default()
    };
    context.merge_from(given);
    context
}
