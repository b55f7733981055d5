//! An ingress to one of a driver's services.

use std::fmt;

use ferro_crds::ServiceOptions;
use k8s_openapi::api::networking::v1::IngressTLS;
use kube::ResourceExt;
use kube::api::ObjectMeta;
use serde_json::json;

use super::metadata;
use crate::submission::Submission;
use crate::{Kind, Object};

pub struct Url {
    secure: bool,
    host: String,
    /// Empty, or with a slash at its start and none at its end.
    pub path: String,
}

impl Url {
    /// `None` for an empty format.
    pub fn new(submission: &Submission, format: &str, options: &ServiceOptions) -> Option<Self> {
        let application = submission.application;
        let url = format
            .replace(' ', "")
            .replace("{{$appName}}", &application.name_any())
            .replace("{{$appNamespace}}", &application.namespace().unwrap_or_default())
            .replace("{{$appId}}", &submission.identity.app_id());
        let (scheme, rest) = url.split_once("://").unwrap_or(("http", &url));
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let secure = scheme == "https" || !tls(submission, options).is_empty();
        (!url.is_empty()).then(|| Self { secure, host: host.to_owned(), path: path.trim_end_matches('/').to_owned() })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}://{}{}/", if self.secure { "https" } else { "http" }, self.host, self.path)
    }
}

pub fn ingress(submission: &Submission, name: String, url: &Url, service: &str, options: &ServiceOptions) -> Object {
    let defaults = &submission.config.ingress;
    let mut annotations = defaults.annotations.clone();
    // The driver serves at its root, so the path is taken off again, in the way of ingress-nginx.
    let path = if url.path.is_empty() {
        "/".to_owned()
    } else {
        annotations.insert("nginx.ingress.kubernetes.io/rewrite-target".to_owned(), "/$2".to_owned());
        format!("{}(/|$)(.*)", url.path)
    };
    annotations.extend(options.ingress_annotations.clone());

    let backend = json!({"service": {"name": service, "port": {"number": options.service_port}}});
    let paths = json!([{"path": path, "pathType": "ImplementationSpecific", "backend": backend}]);
    let host = url.host.split(':').next();
    Object {
        kind: Kind::Ingress,
        metadata: ObjectMeta {
            annotations: Some(annotations),
            ..metadata(submission, name, submission.identity.labels())
        },
        body: json!({"spec": {
            "ingressClassName": Some(&defaults.ingress_class_name).filter(|class| !class.is_empty()),
            "tls": tls(submission, options),
            "rules": [{"host": host, "http": {"paths": paths}}],
        }}),
    }
}

fn tls<'a>(submission: &'a Submission, options: &'a ServiceOptions) -> &'a [IngressTLS] {
    if options.ingress_tls.is_empty() { &submission.config.ingress.tls } else { &options.ingress_tls }
}
