//! A container's environment variables.

use ferro_conf::settings::application::{DRIVER_PORT, EXECUTOR_CORES, EXECUTOR_MEMORY};
use ferro_conf::settings::kubernetes::CONNECT_TOKEN_SECRET;
use ferro_crds::SecretType;
use ferro_protocol::{CONNECT_TOKEN_VARIABLE, TOKEN_VARIABLE};
use k8s_openapi::api::core::v1::{EnvVar, EnvVarSource, ObjectFieldSelector, SecretKeySelector};

use super::volumes::{HADOOP_CONF_FOLDER, SPARK_CONF_FOLDER};
use super::{TOKEN_KEY, server};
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
    let pod = role.spec(&submission.spec);

    let mut own = submission.template(role).main.env.clone().unwrap_or_default();
    own.retain(|variable| !RESERVED_VARIABLES.contains(&variable.name.as_str()));
    own.extend(pod.env_vars.iter().map(|(name, value)| text(name, value)));
    own.extend(pod.env_secret_key_refs.iter().map(|(name, source)| from_secret(name, &source.name, &source.key)));
    // This list is Kubernetes' own, where `$(NAME)` is how one variable is built from another.
    own.extend(pod.env.iter().cloned());

    let mut variables = sparks_own(submission, scratch, executor);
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

/// What Spark's pods have. A manifest may set these otherwise.
fn sparks_own(submission: &Submission, scratch: &[String], executor: Option<u32>) -> Vec<EnvVar> {
    let (spec, conf, identity) = (&submission.spec, &submission.conf, &submission.identity);
    let mut variables = vec![
        text("SPARK_USER", "spark"),
        text("SPARK_APPLICATION_ID", &identity.app_id()),
        text("SPARK_LOCAL_DIRS", &scratch.join(",")),
    ];
    variables.extend(spec.spark_config_map.as_ref().map(|_| text("SPARK_CONF_DIR", SPARK_CONF_FOLDER)));
    variables.extend(spec.hadoop_config_map.as_ref().map(|_| text("HADOOP_CONF_DIR", HADOOP_CONF_FOLDER)));
    match executor {
        Some(id) => variables.extend([
            text("SPARK_DRIVER_URL", &format!("spark://{}:{}", identity.service(), conf.get(&DRIVER_PORT))),
            text("SPARK_EXECUTOR_ID", &id.to_string()),
            text("SPARK_EXECUTOR_CORES", &conf.get(&EXECUTOR_CORES).to_string()),
            text("SPARK_EXECUTOR_MEMORY", &format!("{}m", conf.get(&EXECUTOR_MEMORY).0 >> 20)),
            from_field("SPARK_EXECUTOR_POD_IP", "status.podIP"),
            from_field("SPARK_EXECUTOR_POD_NAME", "metadata.name"),
        ]),
        None => variables.push(from_field("SPARK_DRIVER_BIND_ADDRESS", "status.podIP")),
    }
    if submission.is_server() && executor.is_none() {
        let secret = server::secret(submission, &CONNECT_TOKEN_SECRET);
        variables.push(from_secret(CONNECT_TOKEN_VARIABLE, &secret, TOKEN_KEY));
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
