//! A role's pod template, which the schema leaves unchecked.

use std::collections::BTreeMap;

use ferro_crds::SparkApplicationSpec;
use k8s_openapi::api::core::v1::{Container, PodSpec};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Role;

#[derive(Clone, Default)]
pub struct Template {
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub main: Container,
    /// Without the main container.
    pub pod: PodSpec,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Written {
    metadata: Metadata,
    spec: PodSpec,
}

/// A template has no say in a pod's name, namespace or owners.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Metadata {
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
}

impl Template {
    pub fn read(spec: &SparkApplicationSpec, role: Role, warnings: &mut Vec<String>) -> Result<Self, String> {
        let Some(given) = &role.spec(spec).template else { return Ok(Self::default()) };
        let field = format!("spec.{}.template", role.name());
        let written = Written::deserialize(given).map_err(|error| format!("{field} is malformed: {error}."))?;

        let mut unread = Vec::new();
        find_unread(&field, given, &json!(written), &mut unread);
        unread.retain(|path| !path.ends_with("template.apiVersion") && !path.ends_with("template.kind"));
        if !unread.is_empty() {
            warnings.push(format!("These are not fields that a template can set: {}.", unread.join(", ")));
        }

        let Written { metadata: Metadata { labels, annotations }, spec: mut pod } = written;
        let is_main = |container: &Container| container.name == role.container() || container.name == role.name();
        let main = pod.containers.iter().position(is_main).map(|index| pod.containers.remove(index));
        if main.as_ref().is_some_and(|main| main.command.is_some() || main.args.is_some()) {
            warnings.push(format!("The main container's command and args in {field} are replaced by Ferro's."));
        }
        Ok(Self { labels, annotations, main: main.unwrap_or_default(), pod })
    }
}

fn find_unread(path: &str, given: &Value, read: &Value, unread: &mut Vec<String>) {
    match given {
        Value::Null => {}
        _ if read.is_null() => unread.push(path.to_owned()),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| find_unread(&format!("{path}.{name}"), field, &read[name], unread));
        }
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(at, item)| find_unread(&format!("{path}[{at}]"), item, &read[at], unread));
        }
        _ => {}
    }
}
