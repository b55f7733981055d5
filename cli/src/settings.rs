//! Lays flags, files and the environment over each other, as spark-submit does.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ferro_conf::settings::{application, submit};
use ferro_conf::{Conf, core_site, properties};

use crate::flags::Flags;
use crate::{kubernetes, location};

pub const DEFAULTS_FILE: &str = "spark-defaults.conf";
const ENVIRONMENT_FILE: &str = "spark-env.sh";
const DEFAULT_FILE_SYSTEM: &str = "spark.hadoop.fs.defaultFS";

/// Settings, and where an error should say that they came from.
type Layer = (Vec<(String, String)>, Option<String>);

pub fn gather(flags: Flags) -> Result<Conf> {
    flags.refused.check()?;
    // Only the value that wins is checked.
    let mut winners = BTreeMap::new();
    for (pairs, origin) in layers(&flags)? {
        winners.extend(pairs.into_iter().map(|(key, value)| (key, (value, origin.clone()))));
    }
    let mut conf = Conf::default();
    for (key, (value, origin)) in winners {
        match origin {
            Some(origin) => conf.set(key, value).context(origin)?,
            None => conf.set(key, value)?,
        }
    }
    location::expand_lists(&mut conf)?;
    if flags.verbose {
        shown(&conf)?.iter().for_each(|(key, value)| eprintln!("{key}={value}"));
    }
    Ok(conf)
}

/// The weakest first.
fn layers(flags: &Flags) -> Result<Vec<Layer>> {
    let variables = [
        ("MASTER", application::MASTER.key()),
        ("DEPLOY_MODE", submit::DEPLOY_MODE.key()),
        ("SPARK_DRIVER_MEMORY", application::DRIVER_MEMORY.key()),
        ("SPARK_EXECUTOR_MEMORY", application::EXECUTOR_MEMORY.key()),
        ("SPARK_EXECUTOR_CORES", application::EXECUTOR_CORES.key()),
    ];
    let mut layers = Vec::from_iter(variables.into_iter().filter_map(|(name, key)| {
        let value = std::env::var(name).ok().filter(|value| !value.is_empty())?;
        Some((vec![(key.to_owned(), value)], Some(format!("${name}"))))
    }));
    if let Some(file) = core_site::find() {
        layers.push((core_site::read_file(&file)?, Some(file.display().to_string())));
    }
    let wants_defaults = flags.properties_file.is_none() || flags.load_spark_defaults;
    let defaults = wants_defaults.then(|| properties::default_file(DEFAULTS_FILE)).flatten();
    for file in defaults.iter().chain(&flags.properties_file).chain(&flags.extra_properties_file) {
        layers.push((properties::read_file(file)?, Some(file.display().to_string())));
    }
    layers.push((flags.conf.iter().cloned().chain(flags.settings()).collect(), None));
    Ok(layers)
}

/// Due once for each application, before the master has added its own settings.
pub fn warn_of_ignored(conf: &Conf) {
    if let Some(sentence) = ferro_conf::ignored(conf, kubernetes::is_master(conf)) {
        tracing::warn!("{sentence}");
    }
    if conf.explicit(DEFAULT_FILE_SYSTEM).is_some_and(|url| !url.starts_with("file:")) {
        tracing::warn!("{DEFAULT_FILE_SYSTEM} has no effect: a path with no scheme is a local one");
    }
    if let Some(file) = properties::default_file(ENVIRONMENT_FILE) {
        tracing::warn!("Ferro does not run {}: export its variables yourself", file.display());
    }
}

/// The settings as the UI shows them, with secrets hidden.
pub fn shown(conf: &Conf) -> Result<BTreeMap<String, String>> {
    let redactor = ferro_status::Redactor::new(conf)?;
    let mut shown = BTreeMap::from_iter(redactor.settings(conf).map(|(key, value)| (key.to_owned(), value.to_owned())));
    shown.values_mut().for_each(|value| redactor.text(value));
    Ok(shown)
}
