//! Generates the CustomResourceDefinition's YAML.

use std::collections::BTreeSet;
use std::error::Error;

use k8s_openapi::api::core::v1::PodSpec;
use k8s_openapi::api::networking::v1::IngressTLS;
use kube::CustomResourceExt;
use serde_json::{Map, Value};

use crate::SparkApplication;

const HEADER: &str = "# Generated from the types in crds/src by `make generate`.\n";

/// The definition of `SparkApplication`, as it is in `crds/` and in the chart.
pub fn definition_yaml() -> Result<String, Box<dyn Error>> {
    // With the descriptions of Kubernetes' own types, the definition would be too big for `kubectl apply`.
    let mut borrowed = BTreeSet::new();
    visit_objects(&mut schemars::schema_for!((PodSpec, IngressTLS)).to_value(), &mut |schema| {
        borrowed.extend(description(schema).map(str::to_owned));
    });

    let mut definition = serde_json::to_value(SparkApplication::crd())?;
    visit_objects(&mut definition, &mut |schema| {
        if description(schema).is_some_and(|text| borrowed.contains(text)) {
            schema.remove("description");
        }
        // Serde's defaults are all "nothing". The API server would write each of them into every stored object.
        if schema.contains_key("type") {
            schema.remove("default");
        }
    });
    definition.sort_all_objects();
    Ok(HEADER.to_owned() + &serde_yaml::to_string(&definition)?)
}

fn description(schema: &Map<String, Value>) -> Option<&str> {
    schema.get("description")?.as_str()
}

fn visit_objects(value: &mut Value, visit: &mut impl FnMut(&mut Map<String, Value>)) {
    match value {
        Value::Object(object) => {
            visit(object);
            object.values_mut().for_each(|child| visit_objects(child, visit));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| visit_objects(item, visit)),
        _ => {}
    }
}
