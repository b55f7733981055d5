//! The services, ingresses and disruption budget that go with a driver.

use ferro_conf::settings::application::DRIVER_PORT;
use ferro_crds::ServiceOptions;
use kube::ResourceExt;
use kube::api::ObjectMeta;
use serde_json::json;

use super::ingress::{Url, ingress};
use super::ports::{DRIVER_PORT_NAME, ui_port};
use super::{metadata, server};
use crate::names::dns_label;
use crate::submission::Submission;
use crate::{Kind, Object};

/// The driver's own service comes first.
pub fn attachments(submission: &Submission) -> Vec<Object> {
    let mut objects = vec![driver_service(submission)];
    objects.extend(server::service(submission));
    if submission.spec.driver_pod_disruption_budget == Some(true) {
        objects.push(Object {
            kind: Kind::Budget,
            metadata: metadata(submission, submission.driver_pod.clone(), submission.identity.labels()),
            body: json!({"spec": {"minAvailable": 1, "selector": {"matchLabels": submission.identity.pod_labels(None)}}}),
        });
    }

    if let Some(Ui { service: name, port, target, ingress: route }) = Ui::of(submission) {
        let options = submission.spec.spark_ui_options.clone().unwrap_or_default();
        let options = ServiceOptions { service_port: Some(port), ..options };
        objects.push(service(submission, &name, &options, "spark-driver-ui-port", target.into()));
        objects.extend(route.map(|(route, url)| ingress(submission, route, &url, &name, &options)));
    }
    let application = submission.application.name_any();
    for extra in &submission.spec.driver_ingress_options {
        let (options, port) = (&extra.service, extra.service.service_port.unwrap_or_default());
        let name = dns_label(&application, &format!("driver-{port}"));
        objects.push(service(submission, &name, options, "driver-port", port));
        let url = Url::new(submission, extra.ingress_url_format.as_deref().unwrap_or_default(), options);
        let route = dns_label(&application, &format!("ing-{port}"));
        objects.extend(url.map(|url| ingress(submission, route, &url, &name, options)));
    }
    objects
}

/// Where an application's UI is served.
pub struct Ui {
    pub service: String,
    pub port: i32,
    target: u16,
    pub ingress: Option<(String, Url)>,
}

impl Ui {
    /// A server's UI is behind the server's own service.
    pub fn of(submission: &Submission) -> Option<Self> {
        let (given, name) = (&submission.spec.spark_ui_options, submission.application.name_any());
        let wanted = (submission.config.ui_service || given.is_some()) && !submission.is_server();
        let target = ui_port(submission).filter(|_| wanted)?;
        let options = given.clone().unwrap_or_default();
        let url = Url::new(submission, &submission.config.ingress.url_format, &options);
        Some(Self {
            service: dns_label(&name, "ui-svc"),
            port: options.service_port.unwrap_or(target.into()),
            target,
            ingress: url.map(|url| (dns_label(&name, "ui-ingress"), url)),
        })
    }
}

/// The service has a cluster address, so its name resolves before any pod exists. A headless one has no record until
/// the driver has an address, and a DNS cache would go on denying the name to early executors for up to 30 s.
fn driver_service(submission: &Submission) -> Object {
    let (driver, port) = (&submission.spec.driver, submission.conf.get(&DRIVER_PORT).into());
    let options = ServiceOptions {
        service_port: Some(port),
        service_labels: driver.service_labels.clone(),
        service_annotations: driver.service_annotations.clone(),
        ..ServiceOptions::default()
    };
    let mut service = service(submission, &submission.identity.service(), &options, DRIVER_PORT_NAME, port);
    service.body["spec"]["publishNotReadyAddresses"] = json!(true);
    service
}

fn service(submission: &Submission, name: &str, options: &ServiceOptions, port_name: &str, target: i32) -> Object {
    let identity = &submission.identity;
    let labels = options.service_labels.clone().into_iter().chain(identity.labels()).collect();
    let port_name = options.service_port_name.as_deref().unwrap_or(port_name);
    Object {
        kind: Kind::Service,
        metadata: ObjectMeta {
            annotations: Some(options.service_annotations.clone()),
            ..metadata(submission, name.to_owned(), labels)
        },
        body: json!({"spec": {
            "type": options.service_type.as_deref().unwrap_or("ClusterIP"),
            "selector": identity.pod_labels(None),
            "ports": [{"name": port_name, "port": options.service_port, "targetPort": target}],
        }}),
    }
}
