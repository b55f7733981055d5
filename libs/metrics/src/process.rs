//! Which process is reporting.

use ferro_conf::Conf;
use ferro_conf::settings::{application, metrics};

use crate::config::{Instance, expand};

pub(crate) const APPLICATION_LABEL: &str = "application_id";
pub(crate) const NAME_LABEL: &str = "application_name";
pub(crate) const EXECUTOR_LABEL: &str = "executor_id";

/// A driver or an executor of an application.
#[derive(Clone, Debug)]
pub struct Process {
    pub(crate) instance: Instance,
    pub(crate) app_id: String,
    pub(crate) executor_id: String,
}

/// How a process's metrics are told from those of others.
#[derive(Clone, Debug, Default)]
pub(crate) struct Naming {
    /// `<namespace>.<executor id>`
    pub prefix: String,
    /// The same as on Spark's `/metrics/executors/prometheus`.
    pub labels: Vec<(String, String)>,
}

impl Process {
    pub fn driver(app_id: &str) -> Self {
        Self { instance: Instance::Driver, app_id: app_id.to_owned(), executor_id: "driver".to_owned() }
    }

    pub fn executor(app_id: &str, executor_id: &str) -> Self {
        Self { instance: Instance::Executor, app_id: app_id.to_owned(), executor_id: executor_id.to_owned() }
    }

    /// Expands the references in a setting's value.
    pub(crate) fn expand(&self, text: &str, conf: &Conf) -> String {
        expand(text, |name| match name {
            "spark.app.id" => Some(self.app_id.clone()),
            "spark.executor.id" => Some(self.executor_id.clone()),
            _ => match name.strip_prefix("env:") {
                Some(variable) => std::env::var(variable).ok(),
                None => conf.effective(name).map(str::to_owned),
            },
        })
    }

    pub(crate) fn naming(&self, conf: &Conf) -> Naming {
        Naming { prefix: self.prefix(conf), labels: self.labels(conf) }
    }

    fn prefix(&self, conf: &Conf) -> String {
        let namespace = conf.get(&metrics::NAMESPACE).map(|text| self.expand(&text, conf));
        format!("{}.{}", namespace.as_ref().unwrap_or(&self.app_id), self.executor_id)
    }

    fn labels(&self, conf: &Conf) -> Vec<(String, String)> {
        let name = conf.get(&application::APP_NAME).unwrap_or_else(|| self.app_id.clone());
        vec![
            (APPLICATION_LABEL.to_owned(), self.app_id.clone()),
            (NAME_LABEL.to_owned(), name),
            (EXECUTOR_LABEL.to_owned(), self.executor_id.clone()),
        ]
    }
}
