//! Spark's metrics configuration: `<instance>.sink.<name>.<option>`, in layers.

mod keys;
mod options;

use std::collections::BTreeSet;
use std::path::PathBuf;

use ferro_conf::settings::metrics;
use ferro_conf::{Conf, properties};
use parking_lot::Mutex;

pub(crate) use ferro_conf::text::expand;
pub(crate) use keys::{Instance, sinks_of};
pub(crate) use options::Options;

use crate::sinks::Plan;
use crate::{MetricsError, Process};

const PREFIX: &str = "spark.metrics.conf.";

/// Folds `metrics.properties` into the `spark.metrics.conf.*` settings, so that executors need no file, and checks the
/// sinks of both driver and executors.
pub fn load_properties(conf: &mut Conf) -> Result<(), MetricsError> {
    let mut pairs =
        match conf.get(&metrics::FILE).map(PathBuf::from).or_else(|| properties::default_file("metrics.properties")) {
            Some(path) => properties::read_file(&path)?,
            None => Vec::new(),
        };
    if let Some(text) = conf.get(&metrics::PROPERTIES) {
        pairs.extend(properties::parse(text.as_bytes(), metrics::PROPERTIES.key())?);
        conf.unset(metrics::PROPERTIES.key());
    }
    // Backwards, because the last of a key's lines wins, and a setting wins over them all.
    for (key, value) in pairs.into_iter().rev() {
        let setting = format!("{PREFIX}{}", key.strip_prefix(PREFIX).unwrap_or(&key));
        if conf.explicit(&setting).is_none() {
            conf.set(setting, value).map_err(|error| MetricsError::setting(&key, error.to_string()))?;
        }
    }

    let mut ignored = Plan::read(conf, &Process::driver("app"))?.ignored;
    ignored.extend(Plan::read(conf, &Process::executor("app", "1"))?.ignored);
    ignored.extend(keys::ignored_sources(conf)?);
    // A program that sets options of its own has its settings loaded again.
    static WARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    for class in ignored.into_iter().filter(|class| WARNED.lock().insert(class.clone())) {
        tracing::warn!("The metrics class {class} is ignored, because Ferro has no JVM");
    }
    Ok(())
}
