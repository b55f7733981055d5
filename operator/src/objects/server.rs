//! What a `SparkConnect` server has, and a batch driver has not.

use ferro_conf::Setting;
use ferro_conf::settings::kubernetes::{CONNECT_TLS_SECRET, CONNECT_TOKEN_SECRET};
use k8s_openapi::api::core::v1::{Probe, ServicePort, TCPSocketAction};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::ResourceExt;
use kube::api::ObjectMeta;
use serde_json::json;

use super::metadata;
use super::ports::ui_port;
use crate::names::digest;
use crate::submission::Submission;
use crate::submission::identity::{REVISION_LABEL, is_reserved_label};
use crate::{Application, Kind, Object, Write};

pub const CONNECT_PORT: u16 = 15002;
pub const CONNECT_PORT_NAME: &str = "spark-connect-server";
pub const TLS_FOLDER: &str = "/etc/ferro/tls";
/// Each setting, and its file in [`TLS_FOLDER`].
pub const TLS_FILES: [(&str, &str); 2] =
    [("spark.ferro.connect.tls.certificateFile", "tls.crt"), ("spark.ferro.connect.tls.keyFile", "tls.key")];

/// The Secret that the setting names, or else the generated one.
pub fn secret(submission: &Submission, setting: &Setting<Option<String>>) -> String {
    submission.conf.get(setting).unwrap_or_else(|| generated_secret(submission))
}

fn generated_secret(submission: &Submission) -> String {
    format!("{}-credentials", submission.application.name_any())
}

/// The Secret outlasts the server's restarts, so that clients keep their token and their trust.
pub fn credentials(submission: &Submission) -> Option<Write> {
    let given = |setting| submission.conf.get::<Option<String>>(setting).is_some();
    if !submission.is_server() || (given(&CONNECT_TOKEN_SECRET) && given(&CONNECT_TLS_SECRET)) {
        return None;
    }
    let (service, namespace) = (service_name(submission.application), submission.application.namespace()?);
    let domains = ["", ".svc", ".svc.cluster.local"].map(|domain| format!("{service}.{namespace}{domain}"));
    let hosts = [service, "localhost".to_owned()].into_iter().chain(domains).collect();
    let metadata = metadata(submission, generated_secret(submission), submission.identity.lasting_labels());
    Some(Write::CreateCredentials(metadata.into(), hosts))
}

pub fn service_name(application: &Application) -> String {
    let given = application.server.as_ref().and_then(|server| server.service.as_ref()?.metadata.name.clone());
    given.unwrap_or_else(|| format!("{}-server", application.name_any()))
}

/// It keeps its address across the server's restarts, and is made again only when its own description changes.
pub fn service(submission: &Submission) -> Option<Object> {
    let given = submission.application.server.as_ref()?.service.clone().unwrap_or_default();
    let mut spec = given.spec.unwrap_or_default();
    spec.selector = Some(submission.identity.driver_selector());

    // The UI asks for no token, so it goes outside the cluster only if the manifest lists it.
    let internal = spec.type_.as_deref().is_none_or(|kind| kind == "ClusterIP");
    let ui = ui_port(submission).filter(|_| internal && spec.ports.is_none());
    let ports = spec.ports.get_or_insert_default();
    let port = |name: &str, port: u16| ServicePort { name: Some(name.into()), port: port.into(), ..Default::default() };
    let reaches_server = |port: &ServicePort| match &port.target_port {
        Some(IntOrString::Int(target)) => *target == i32::from(CONNECT_PORT),
        _ => port.port == i32::from(CONNECT_PORT) || port.name.as_deref() == Some(CONNECT_PORT_NAME),
    };
    if !ports.iter().any(reaches_server) {
        ports.push(ServicePort { app_protocol: Some("grpc".into()), ..port(CONNECT_PORT_NAME, CONNECT_PORT) });
    }
    ports.extend(ui.map(|ui| port("web-ui", ui)));

    let revision = digest(&json!([spec, given.metadata]).to_string(), 16);
    let mut labels = given.metadata.labels.unwrap_or_default();
    labels.retain(|key, _| !is_reserved_label(key));
    labels.extend(submission.identity.lasting_labels());
    labels.insert("sparkoperator.k8s.io/created-by-spark-operator".to_owned(), "true".to_owned());
    labels.insert(REVISION_LABEL.to_owned(), revision);
    let metadata = metadata(submission, service_name(submission.application), labels);
    let metadata = ObjectMeta { annotations: given.metadata.annotations, ..metadata };
    Some(Object { kind: Kind::Service, metadata, body: json!({ "spec": spec }) })
}

pub fn probe() -> Probe {
    let socket = TCPSocketAction { port: IntOrString::Int(CONNECT_PORT.into()), host: None };
    Probe { tcp_socket: Some(socket), period_seconds: Some(2), timeout_seconds: Some(2), ..Probe::default() }
}
