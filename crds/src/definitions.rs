//! The CustomResourceDefinitions, as the types give them.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::PodSpec;
use k8s_openapi::api::networking::v1::IngressTLS;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::CustomResourceExt;
use serde_json::{Map, Value, json};

use crate::{ScheduledSparkApplication, SparkApplication, SparkConnect, rules};

pub fn definitions() -> [Value; 3] {
    // With the descriptions of Kubernetes' own types, a definition would be too big for `kubectl apply`.
    let mut borrowed = BTreeSet::new();
    visit_objects(&mut schemars::schema_for!((PodSpec, IngressTLS, Condition)).to_value(), &mut |schema| {
        borrowed.extend(description(schema).map(str::to_owned));
    });

    [
        (SparkApplication::crd(), rules::short_name()),
        (ScheduledSparkApplication::crd(), rules::short_name()),
        (SparkConnect::crd(), rules::server_name()),
    ]
    .map(|(definition, name_rule)| {
        let mut definition = json!(definition);
        visit_objects(&mut definition, &mut |schema| {
            if description(schema).is_some_and(|text| borrowed.contains(text)) {
                schema.remove("description");
            }
            // Serde's defaults are all "nothing". The API server would write each of them into every stored object.
            if schema.contains_key("type") {
                schema.remove("default");
            }
        });
        visit_objects(&mut definition, &mut add_defaults);
        definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["x-kubernetes-validations"] = name_rule;
        definition.sort_all_objects();
        definition
    })
}

/// The fields of `wanted` that the definition `installed` lacks, and that the API server would therefore drop.
pub fn missing_fields(wanted: &Value, installed: &Value) -> Vec<String> {
    let version = &wanted["spec"]["versions"][0];
    let mut versions = installed["spec"]["versions"].as_array().into_iter().flatten();
    let installed = versions.find(|other| other["name"] == version["name"]).unwrap_or(&Value::Null);
    let mut missing = Vec::new();
    compare("", &version["schema"]["openAPIV3Schema"], &installed["schema"]["openAPIV3Schema"], &mut missing);
    missing
}

fn compare(path: &str, wanted: &Value, installed: &Value, missing: &mut Vec<String>) {
    if let Some(items) = wanted.get("items") {
        compare(path, items, &installed["items"], missing);
    }
    for (name, field) in wanted["properties"].as_object().into_iter().flatten() {
        let path = format!("{path}.{name}");
        match installed["properties"].get(name) {
            Some(found) => compare(&path, field, found, missing),
            None => missing.push(path),
        }
    }
}

/// Other tools read these back. Cores, memory and instances have no default here, since they yield to `sparkConf`.
fn add_defaults(fields: &mut Map<String, Value>) {
    if fields.contains_key("mainApplicationFile") {
        fields["mode"]["default"] = json!("cluster");
        fields["restartPolicy"]["default"] = json!({});
        fields["restartPolicy"]["properties"]["type"]["default"] = json!("Never");
    }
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
