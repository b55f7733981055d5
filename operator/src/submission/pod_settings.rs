//! Turns the settings by which `spark-submit` describes pods into the fields that mean the same. Fields win.

use std::collections::BTreeMap;

use ferro_crds::{MountedSecret, RoleSpec, SecretKey, SparkApplicationSpec};

use super::Role;

/// Returns the keys of `sparkConf` that are not such settings.
pub fn turn_into_fields(spec: &mut SparkApplicationSpec, namespace: &str) -> Result<Vec<String>, String> {
    let mut others = Vec::new();
    for (key, value) in spec.spark_conf.clone() {
        if key == "spark.kubernetes.namespace" && value != namespace {
            return Err(format!("spec.sparkConf[{key}] must be the application's own namespace, {namespace}."));
        }
        if for_application(spec, &key, &value).is_none() {
            others.push(key);
        }
    }
    Ok(others)
}

fn for_application(spec: &mut SparkApplicationSpec, key: &str, value: &str) -> Option<()> {
    let entry = |prefix: &str, map: &mut BTreeMap<String, String>| add_entry(map, key, prefix, value);
    match key {
        "spark.kubernetes.namespace" => Some(()),
        "spark.kubernetes.container.image.pullPolicy" => fill(&mut spec.image_pull_policy, value),
        "spark.kubernetes.container.image.pullSecrets" => {
            spec.image_pull_secrets.extend(value.split(',').map(|name| name.trim().to_owned()));
            Some(())
        }
        "spark.kubernetes.authenticate.driver.serviceAccountName" => fill(&mut spec.driver.pod.service_account, value),
        "spark.kubernetes.authenticate.executor.serviceAccountName" => {
            fill(&mut spec.executor.pod.service_account, value)
        }
        // Keys come in order, so a role's own setting has been seen.
        "spark.kubernetes.scheduler.name" => {
            Role::BOTH.into_iter().try_for_each(|role| fill(&mut role.spec_mut(spec).scheduler_name, value))
        }
        _ => entry("spark.kubernetes.node.selector.", &mut spec.node_selector)
            .or_else(|| entry("spark.kubernetes.driverEnv.", &mut spec.driver.pod.env_vars))
            .or_else(|| entry("spark.executorEnv.", &mut spec.executor.pod.env_vars))
            .or_else(|| entry("spark.kubernetes.driver.service.label.", &mut spec.driver.service_labels))
            .or_else(|| entry("spark.kubernetes.driver.service.annotation.", &mut spec.driver.service_annotations))
            .or_else(|| for_role(&mut spec.driver.pod, key.strip_prefix("spark.kubernetes.driver.")?, value))
            .or_else(|| for_role(&mut spec.executor.pod, key.strip_prefix("spark.kubernetes.executor.")?, value)),
    }
}

fn for_role(pod: &mut RoleSpec, key: &str, value: &str) -> Option<()> {
    match (key, key.split_once('.')?) {
        ("container.image", _) => fill(&mut pod.image, value),
        ("scheduler.name", _) => fill(&mut pod.scheduler_name, value),
        (_, ("secrets", name)) => {
            pod.secrets.push(MountedSecret { name: name.to_owned(), path: value.to_owned(), secret_type: None });
            Some(())
        }
        (_, ("secretKeyRef", variable)) => {
            let (name, key) = value.split_once(':')?;
            let source = SecretKey { name: name.to_owned(), key: key.to_owned() };
            pod.env_secret_key_refs.entry(variable.to_owned()).or_insert(source);
            Some(())
        }
        _ => add_entry(&mut pod.labels, key, "label.", value)
            .or_else(|| add_entry(&mut pod.annotations, key, "annotation.", value))
            .or_else(|| add_entry(&mut pod.node_selector, key, "node.selector.", value)),
    }
}

fn fill(field: &mut Option<String>, value: &str) -> Option<()> {
    field.get_or_insert_with(|| value.to_owned());
    Some(())
}

fn add_entry(map: &mut BTreeMap<String, String>, key: &str, prefix: &str, value: &str) -> Option<()> {
    map.entry(key.strip_prefix(prefix)?.to_owned()).or_insert_with(|| value.to_owned());
    Some(())
}
