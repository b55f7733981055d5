//! The ports on which a pod listens.

use std::collections::BTreeMap;

use ferro_conf::settings::{application, metrics, status};
use k8s_openapi::api::core::v1::ContainerPort;

use super::server::{CONNECT_PORT, CONNECT_PORT_NAME};
use crate::submission::{Role, Submission};

pub const DRIVER_PORT_NAME: &str = "driver-rpc-port";
const EXECUTOR_METRICS_PORT: u16 = 4040;

/// `None` if the UI is off, or on a port that cannot be foreseen.
pub fn ui_port(submission: &Submission) -> Option<u16> {
    Some(submission.conf.get(&status::UI_PORT)).filter(|&port| port != 0 && submission.conf.get(&status::UI))
}

/// The manifest's own, and then those of Ferro's that clash with none of them.
pub fn container_ports(submission: &Submission, role: Role) -> Vec<ContainerPort> {
    let monitoring = submission.spec.monitoring.as_ref();
    let metrics_name = monitoring.and_then(|monitoring| monitoring.prometheus.as_ref()?.port_name.as_deref());
    let mut own = Vec::new();
    if role == Role::Driver {
        own.push((DRIVER_PORT_NAME, Some(submission.conf.get(&application::DRIVER_PORT))));
        own.push(("spark-ui", ui_port(submission)));
        // A container's port has a shorter name than a service's.
        own.push((CONNECT_PORT_NAME.trim_end_matches("-server"), submission.is_server().then_some(CONNECT_PORT)));
    }
    own.push((metrics_name.unwrap_or("metrics"), metrics_port(submission, role)));

    let given = submission.template(role).main.ports.iter().flatten().chain(&role.spec(&submission.spec).ports);
    let mut ports: Vec<ContainerPort> = given.cloned().collect();
    for (name, port) in own.into_iter().filter_map(|(name, port)| Some((Some(name.to_owned()), i32::from(port?)))) {
        if ports.iter().all(|other| other.name != name && other.container_port != port) {
            ports.push(ContainerPort { name, container_port: port, ..ContainerPort::default() });
        }
    }
    ports
}

pub fn prometheus_annotations(submission: &Submission, role: Role) -> BTreeMap<String, String> {
    let Some(port) = metrics_port(submission, role) else { return BTreeMap::new() };
    let annotations = [("scrape", "true".to_owned()), ("port", port.to_string()), ("path", "/metrics".to_owned())];
    annotations.map(|(name, value)| (format!("prometheus.io/{name}"), value)).into()
}

/// `None` if the pod is not to be scraped.
fn metrics_port(submission: &Submission, role: Role) -> Option<u16> {
    let monitoring = submission.spec.monitoring.as_ref();
    let on_host = role.spec(&submission.spec).host_network.or(submission.template(role).pod.host_network) == Some(true);
    let (exposed, default) = match role {
        Role::Driver => (monitoring.is_none_or(|it| it.expose_driver_metrics), submission.conf.get(&status::UI_PORT)),
        // On the host's network, a declared port would keep a second executor off the node.
        Role::Executor => (monitoring.map_or(!on_host, |it| it.expose_executor_metrics), EXECUTOR_METRICS_PORT),
    };
    Some(submission.conf.get(&metrics::PORT).unwrap_or(default)).filter(|&port| exposed && port != 0)
}
