//! The mistakes that a schema cannot catch.

use std::collections::BTreeSet;

use ferro_conf::settings::application::DRIVER_PORT;
use kube::ResourceExt;

use super::identity::is_reserved_label;
use super::{Role, Submission};
use crate::names::{MAX_LABEL_LENGTH, is_dns_label, is_object_name};
use crate::objects;

/// One sentence for each.
pub fn find(submission: &Submission) -> Vec<String> {
    let mut found = Vec::new();
    let mut check = |wrong: bool, sentence: &dyn Fn() -> String| found.extend(wrong.then(sentence));
    let (spec, application) = (&submission.spec, submission.application);

    let too_long = application.name_any().len() > MAX_LABEL_LENGTH;
    check(too_long, &|| format!("metadata.name is longer than {MAX_LABEL_LENGTH} characters."));
    // The API server would refuse these too, but they go into a URL first.
    for (field, name) in [
        ("driver.podName", Some(&submission.driver_pod)),
        ("sparkConf[spark.kubernetes.executor.podNamePrefix]", Some(&submission.executor_pod(u32::MAX))),
        ("sparkConfigMap", spec.spark_config_map.as_ref()),
    ] {
        let Some(name) = name.filter(|_| !too_long) else { continue };
        check(!is_object_name(name), &|| format!("spec.{field} gives '{name}', which is not a valid name."));
    }
    check(submission.conf.get(&DRIVER_PORT) == 0, &|| format!("{} may not be 0.", DRIVER_PORT.key()));

    let ports = BTreeSet::from_iter(spec.driver_ingress_options.iter().map(|options| options.service.service_port));
    check(ports.contains(&None) || ports.len() < spec.driver_ingress_options.len(), &|| {
        "Each of spec.driverIngressOptions needs a servicePort of its own.".to_owned()
    });

    if let Some(service) = application.server.as_ref().and_then(|server| server.service.as_ref()) {
        let elsewhere = service.metadata.namespace.is_some() && service.namespace() != application.namespace();
        check(elsewhere, &|| "spec.server.service must be in the server's own namespace.".to_owned());
        check(service.metadata.name.as_ref().is_some_and(|name| !is_dns_label(name)), &|| {
            "spec.server.service has a name that is not valid for a service.".to_owned()
        });
        // Either would let a manifest draw in, or point at, traffic that is not its own.
        let external = service.spec.as_ref().is_some_and(|it| it.external_ips.is_some() || it.external_name.is_some());
        check(external, &|| "spec.server.service may not set externalIPs or externalName.".to_owned());
    }

    for role in Role::BOTH {
        let (pod, role_name) = (role.spec(spec), role.name());
        for name in objects::undeclared_volumes(submission, role) {
            check(true, &|| format!("spec.{role_name}.volumeMounts names '{name}', which is not in spec.volumes."));
        }
        let variables = pod.env.iter().map(|variable| &variable.name);
        for name in variables.chain(pod.env_vars.keys()).chain(pod.env_secret_key_refs.keys()) {
            check(objects::RESERVED_VARIABLES.contains(&name.as_str()), &|| {
                format!("spec.{role_name} sets the variable {name}, which is the operator's to set.")
            });
        }
        for label in pod.labels.keys().filter(|label| is_reserved_label(label)) {
            check(true, &|| format!("spec.{role_name}.labels sets {label}, which is the operator's to set."));
        }
    }
    found
}
