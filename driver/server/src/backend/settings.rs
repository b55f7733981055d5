//! Takes in the settings that a program makes for its whole application, after the driver has started.

use ferro_conf::Conf;
use ferro_conf::settings::application::{APP_ID, APP_NAME, MASTER};
use ferro_conf::settings::execution::BARRIER_SYNC_TIMEOUT;
use ferro_conf::settings::{is_for_scheduler, metrics};
use ferro_functions::Result;

use super::Backend;
use super::policies::invalid;

pub(super) struct Settings {
    /// As the program has left them so far.
    conf: Conf,
    /// What the scheduler and the metrics system go by, until the first job settles that.
    unsettled: Option<Conf>,
}

impl Settings {
    pub fn new(conf: &Conf) -> Self {
        Self { conf: conf.clone(), unsettled: Some(conf.clone()) }
    }
}

impl Backend {
    pub fn configure(&self, pairs: impl IntoIterator<Item = (String, String)>) -> Result<()> {
        let mut settings = self.settings.lock();
        let mut conf = settings.conf.clone();
        for (key, value) in pairs {
            if [APP_ID.key(), MASTER.key()].contains(&key.as_str()) || conf.explicit(&key) == Some(&value) {
                continue;
            }
            if settings.unsettled.is_some() || !(is_for_backend(&key) || is_for_metrics(&key)) {
                conf.set(key, value).map_err(invalid)?;
            } else if conf.effective(&key) != Some(&value) {
                tracing::warn!("{key} has no effect once a job has run");
            }
        }
        if conf != settings.conf {
            if differ(&conf, &settings.conf, is_for_backend) {
                self.state.lock().replace_scheduler(&conf)?;
            }
            self.monitoring.status.configure(&conf).map_err(invalid)?;
            settings.conf = conf;
        }
        Ok(())
    }

    /// What the program's sessions have set, all together.
    pub fn conf(&self) -> Conf {
        self.settings.lock().conf.clone()
    }

    /// Due before each job. A sink's options may come one at a time, so the metrics system takes them only now.
    pub fn settle(&self) -> Result<()> {
        let mut settings = self.settings.lock();
        if settings.unsettled.as_ref().is_some_and(|first| differ(first, &settings.conf, is_seen_by_sinks)) {
            let mut conf = settings.conf.clone();
            ferro_metrics::load_properties(&mut conf).map_err(invalid)?;
            self.monitoring.metrics.reconfigure(&conf).map_err(invalid)?;
            self.state.lock().roster.reconfigure(conf.iter().filter(|(key, _)| is_seen_by_sinks(key)));
        }
        if settings.unsettled.is_some() {
            self.monitoring.status.settle().map_err(invalid)?;
        }
        settings.unsettled = None;
        Ok(())
    }
}

fn is_for_backend(key: &str) -> bool {
    is_for_scheduler(key) || key == BARRIER_SYNC_TIMEOUT.key()
}

fn is_for_metrics(key: &str) -> bool {
    key.starts_with("spark.metrics.") || key == metrics::PROPERTIES.key()
}

/// Metrics may be named or labelled after the application.
fn is_seen_by_sinks(key: &str) -> bool {
    is_for_metrics(key) || key == APP_NAME.key()
}

fn differ(one: &Conf, other: &Conf, among: fn(&str) -> bool) -> bool {
    one.iter().filter(|(key, _)| among(key)).ne(other.iter().filter(|(key, _)| among(key)))
}
