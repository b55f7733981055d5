//! A container's environment variables.

use ferro_crds::SecretType;
use ferro_protocol::TOKEN_VARIABLE;
use k8s_openapi::api::core::v1::{EnvVar, EnvVarSource, ObjectFieldSelector, SecretKeySelector};

use super::TOKEN_KEY;
use crate::submission::{Role, Submission};

pub const POD_IP: &str = "FERRO_POD_IP";
pub const NODE_NAME: &str = "FERRO_NODE_NAME";

/// Variables that a manifest may not set.
pub const RESERVED_VARIABLES: [&str; 3] = [TOKEN_VARIABLE, POD_IP, NODE_NAME];

/// Spells `text` so that Kubernetes, which expands `$(NAME)` and `$$` in arguments and variables, gives it back as is.
pub fn verbatim(text: &str) -> String {
    text.replace('$', "$$")
}

pub fn variables(submission: &Submission, role: Role, scratch: &[String], executor: Option<u32>) -> Vec<EnvVar> {
    let pod = role.spec(submission.spec);

    let mut own = Vec::new();
    own.extend(pod.env_vars.iter().map(|(name, value)| text(name, value)));
    own.extend(pod.env_secret_key_refs.iter().map(|(name, source)| from_secret(name, &source.name, &source.key)));
    // This list is Kubernetes' own, where `$(NAME)` is how one variable is built from another.
    own.extend(pod.env.iter().cloned());

    let mut variables =
        vec![text("SPARK_APPLICATION_ID", &submission.identity.app_id()), text("SPARK_LOCAL_DIRS", &scratch.join(","))];
    variables.extend(executor.map(|id| text("SPARK_EXECUTOR_ID", &id.to_string())));
    variables.extend(pod.secrets.iter().filter_map(|secret| {
        let (name, file) = match secret.secret_type? {
            SecretType::Generic => return None,
            SecretType::GcpServiceAccount => ("GOOGLE_APPLICATION_CREDENTIALS", "key.json"),
            SecretType::HadoopDelegationToken => ("HADOOP_TOKEN_FILE_LOCATION", "hadoop.token"),
        };
        Some(text(name, &format!("{}/{file}", secret.path.trim_end_matches('/'))))
    }));
    variables.retain(|variable| own.iter().all(|other| other.name != variable.name));

    variables.extend(own);
    variables.push(from_secret(TOKEN_VARIABLE, &submission.identity.secret(), TOKEN_KEY));
    if role == Role::Executor {
        variables.extend([from_field(POD_IP, "status.podIP"), from_field(NODE_NAME, "spec.nodeName")]);
    }
    variables
}

fn text(name: &str, value: &str) -> EnvVar {
    EnvVar { name: name.to_owned(), value: Some(verbatim(value)), value_from: None }
}

fn from_secret(name: &str, secret: &str, key: &str) -> EnvVar {
    let selector = SecretKeySelector { name: secret.to_owned(), key: key.to_owned(), optional: None };
    from_source(name, EnvVarSource { secret_key_ref: Some(selector), ..EnvVarSource::default() })
}

fn from_field(name: &str, path: &str) -> EnvVar {
    let selector = ObjectFieldSelector { field_path: path.to_owned(), api_version: None };
    from_source(name, EnvVarSource { field_ref: Some(selector), ..EnvVarSource::default() })
}

fn from_source(name: &str, source: EnvVarSource) -> EnvVar {
    EnvVar { name: name.to_owned(), value: None, value_from: Some(source) }
}
