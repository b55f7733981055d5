//! Turns settings into a `SparkApplication`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ferro_conf::settings::application::{APP_NAME, MASTER};
use ferro_conf::settings::{metrics, submit};
use ferro_conf::{Conf, properties};
use ferro_crds::{ApplicationType, SparkApplication, SparkApplicationSpec, parse_yaml};
use serde_json::Value;

use super::access;
use super::parcel::{self, FOLDER, Parcel};
use crate::location::Location;
use crate::settings::{DEFAULTS_FILE, shown};

const METRICS_FILE: &str = "metrics.properties";
/// Leaves room for what is appended in the names of pods and services.
const LONGEST_STEM: usize = 30;
/// The operator acts on these, so they must be in the manifest, whatever they hold.
const FOR_OPERATOR: [&str; 4] =
    ["spark.app.name", "spark.kubernetes.", "spark.executorEnv.", "spark.ferro.kubernetes."];

/// Adds to `parcel` the settings that the manifest should not show.
pub fn build(mut conf: Conf, main_file: String, is_sql: bool, parcel: &mut Parcel) -> Result<SparkApplication> {
    let application_type = if is_sql { ApplicationType::Sql } else { ApplicationType::Python };
    let mut spec = SparkApplicationSpec { application_type, main_application_file: main_file, ..Default::default() };
    spec.mode = Some(ferro_crds::DeployMode::Cluster);
    spec.driver.pod.template = take_template(&mut conf, "driver")?;
    spec.executor.pod.template = take_template(&mut conf, "executor")?;
    let mut has_conf_folder = ship_metrics_file(&mut conf, parcel)?;

    let (name, shown) = (unique_name(&conf.get(&APP_NAME).unwrap_or_default()), shown(&conf)?);
    let is_public = |(key, value): &(&str, &str)| {
        FOR_OPERATOR.iter().any(|start| key.starts_with(start)) || shown.get(*key).is_some_and(|shown| shown == value)
    };
    let (public, secret): (Vec<_>, Vec<_>) = conf.iter().filter(|(key, _)| !is_for_command(key)).partition(is_public);
    spec.spark_conf = public.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
    if !secret.is_empty() {
        parcel.add_file(format!("conf/{DEFAULTS_FILE}"), properties::write(secret).into_bytes())?;
        has_conf_folder = true;
    }
    spec.driver.pod.env_vars.extend(has_conf_folder.then(|| ("SPARK_CONF_DIR".into(), format!("{FOLDER}/conf"))));
    if let Some((volume, mount)) = parcel.volume(&name) {
        spec.volumes.push(volume);
        spec.driver.pod.volume_mounts.push(mount);
    }
    Ok(SparkApplication::new(&name, spec))
}

fn is_for_command(key: &str) -> bool {
    [MASTER.key(), submit::NAMESPACE.key(), submit::CONTEXT.key(), submit::WAIT.key()].contains(&key)
        || access::is_credential(key)
}

/// A file that is named, but is not on this machine, is taken to be in the driver's pod.
fn ship_metrics_file(conf: &mut Conf, parcel: &mut Parcel) -> Result<bool> {
    let file = conf.get(&metrics::FILE).map(PathBuf::from).or_else(|| properties::default_file(METRICS_FILE));
    let Some(file) = file.filter(|file| file.exists()) else { return Ok(false) };
    let shipped = parcel::read(&file).and_then(|contents| parcel.add_file(format!("conf/{METRICS_FILE}"), contents));
    shipped.with_context(|| format!("cannot ship {}", file.display()))?;
    conf.unset(metrics::FILE.key());
    Ok(true)
}

/// As in Spark, the main container is the one that a setting names, or else the first.
fn take_template(conf: &mut Conf, role: &str) -> Result<Option<Value>> {
    let [file, container] = ["podTemplateFile", "podTemplateContainerName"].map(|name| {
        let key = format!("spark.kubernetes.{role}.{name}");
        conf.explicit(&key).map(str::to_owned).inspect(|_| conf.unset(&key))
    });
    let Some(file) = file else { return Ok(None) };
    let read = || {
        let location = Location::parse(file.as_ref())?;
        ensure!(!matches!(location, Location::Web(_) | Location::S3(_)), "it must be a file on this machine");
        let mut template = parse_yaml(&String::from_utf8(parcel::read(location.path())?)?)?;
        ensure!(template.is_object(), "it does not describe a pod");
        let containers = template.pointer_mut("/spec/containers").and_then(Value::as_array_mut);
        let mut containers = containers.into_iter().flatten().filter_map(Value::as_object_mut);
        let main = containers
            .find(|found| container.is_none() || found.get("name").and_then(Value::as_str) == container.as_deref());
        ensure!(
            main.is_some() || container.is_none(),
            "it has no container {}",
            container.as_deref().unwrap_or_default()
        );
        main.map(|main| main.insert("name".into(), format!("spark-kubernetes-{role}").into()));
        Ok(Some(template))
    };
    read().with_context(|| format!("cannot use the pod template {file}"))
}

/// A DNS label that starts with a letter.
fn unique_name(application: &str) -> String {
    let lower = application.to_ascii_lowercase();
    let words = lower.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut stem = Vec::from_iter(words).join("-");
    if !stem.starts_with(|character: char| character.is_ascii_lowercase()) {
        stem.insert_str(0, "spark-");
    }
    stem.truncate(LONGEST_STEM);
    format!("{}-{:08x}", stem.trim_end_matches('-'), uuid::Uuid::new_v4().as_fields().0)
}
