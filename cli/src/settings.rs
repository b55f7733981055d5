//! spark-submit's flags, and the files of settings below them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use ferro_conf::settings::{application, submit};
use ferro_conf::{Conf, core_site, properties};

use crate::location;

pub const DEFAULTS_FILE: &str = "spark-defaults.conf";
const DEFAULT_FILE_SYSTEM: &str = "spark.hadoop.fs.defaultFS";

#[derive(Args)]
pub struct Settings {
    /// local, local[N], local[*] (the default), local-cluster[EXECUTORS,CORES,MiB] or k8s://URL
    #[arg(long)]
    master: Option<String>,
    /// On Kubernetes, where the program runs: client (here, the default) or cluster (in the driver's pod)
    #[arg(long, value_name = "MODE")]
    deploy_mode: Option<String>,
    /// A Spark setting
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    conf: Vec<(String, String)>,
    /// Settings, in place of $SPARK_CONF_DIR/spark-defaults.conf
    #[arg(long, value_name = "FILE")]
    properties_file: Option<PathBuf>,
    /// Read spark-defaults.conf too, below --properties-file
    #[arg(long)]
    load_spark_defaults: bool,
    /// The application's name
    #[arg(long)]
    name: Option<String>,
    /// Memory for the driver, such as 2g
    #[arg(long, value_name = "SIZE")]
    driver_memory: Option<String>,
    /// CPUs for the driver, on Kubernetes
    #[arg(long, value_name = "N")]
    driver_cores: Option<String>,
    /// Memory for each executor, such as 2g
    #[arg(long, value_name = "SIZE")]
    executor_memory: Option<String>,
    /// Tasks at a time for each executor, on Kubernetes
    #[arg(long, value_name = "N")]
    executor_cores: Option<String>,
    /// How many executors, on Kubernetes
    #[arg(long, value_name = "N")]
    num_executors: Option<String>,
    /// Files for SparkFiles.get, separated by commas
    #[arg(long, value_name = "PATHS")]
    files: Option<String>,
    /// Python modules, or .zip or .egg files of them, separated by commas
    #[arg(long, value_name = "PATHS")]
    py_files: Option<String>,
    /// Archives to unpack for SparkFiles.get, separated by commas
    #[arg(long, value_name = "PATHS")]
    archives: Option<String>,
    /// Print the settings, without their secrets
    #[arg(short, long)]
    verbose: bool,
    #[arg(long, hide = true, allow_hyphen_values = true)]
    driver_java_options: Option<String>,
    #[command(flatten)]
    refused: Refused,
}

/// Declares the flags of spark-submit that Ferro knows only in order to say why it refuses them.
macro_rules! refused {
    ($($($flag:ident),+ => $why:literal;)+) => {
        #[derive(Args)]
        struct Refused {
            $($(#[arg(long, hide = true)] $flag: Option<String>,)+)+
        }

        impl Refused {
            fn check(&self) -> Result<()> {
                $($(if self.$flag.is_some() {
                    bail!("cannot use --{}: {}", stringify!($flag).replace('_', "-"), $why);
                })+)+
                Ok(())
            }
        }
    };
}

refused! {
    class, jars, packages, exclude_packages, repositories, driver_class_path, driver_library_path
        => "Ferro has no JVM; it runs Python and SQL";
    proxy_user, principal, keytab => "Ferro does not support Hadoop's users or Kerberos";
    queue, total_executor_cores => "it is for cluster managers other than Kubernetes";
}

impl Settings {
    /// As in spark-submit, a flag of its own wins over `--conf`, and that over a file.
    pub fn into_conf(self) -> Result<Conf> {
        self.refused.check()?;
        let wants_defaults = self.properties_file.is_none() || self.load_spark_defaults;
        let defaults = wants_defaults.then(|| properties::default_file(DEFAULTS_FILE)).flatten();
        let files = Vec::from_iter(defaults.into_iter().chain(self.properties_file));
        let flags = [
            (application::MASTER.key(), self.master),
            (submit::DEPLOY_MODE.key(), self.deploy_mode),
            (application::APP_NAME.key(), self.name),
            (application::DRIVER_MEMORY.key(), self.driver_memory),
            (application::DRIVER_CORES.key(), self.driver_cores),
            (application::EXECUTOR_MEMORY.key(), self.executor_memory),
            (application::EXECUTOR_CORES.key(), self.executor_cores),
            (application::EXECUTOR_INSTANCES.key(), self.num_executors),
            (application::FILES.key(), self.files),
            (application::PY_FILES.key(), self.py_files),
            (application::ARCHIVES.key(), self.archives),
            ("spark.driver.extraJavaOptions", self.driver_java_options),
        ];
        let flags = flags.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));

        // Only the value that wins is checked.
        let (mut winners, core_site) = (BTreeMap::new(), core_site::find());
        if let Some(file) = &core_site {
            winners.extend(core_site::read_file(file)?.into_iter().map(|(key, value)| (key, (value, Some(file)))));
        }
        for file in &files {
            winners.extend(properties::read_file(file)?.into_iter().map(|(key, value)| (key, (value, Some(file)))));
        }
        winners.extend(self.conf.into_iter().chain(flags).map(|(key, value)| (key, (value, None))));
        let mut conf = Conf::default();
        for (key, (value, file)) in winners {
            match file {
                Some(file) => conf.set(key, value).with_context(|| file.display().to_string())?,
                None => conf.set(key, value)?,
            }
        }
        if conf.explicit(DEFAULT_FILE_SYSTEM).is_some_and(|url| !url.starts_with("file:")) {
            tracing::warn!("{DEFAULT_FILE_SYSTEM} has no effect: a path with no scheme is a local one");
        }
        location::expand_lists(&mut conf)?;
        if self.verbose {
            shown(&conf)?.iter().for_each(|(key, value)| eprintln!("{key}={value}"));
        }
        Ok(conf)
    }
}

/// The settings as the UI shows them, with secrets hidden.
pub fn shown(conf: &Conf) -> Result<BTreeMap<String, String>> {
    let redactor = ferro_status::Redactor::new(conf)?;
    let mut shown = BTreeMap::from_iter(redactor.settings(conf).map(|(key, value)| (key.to_owned(), value.to_owned())));
    shown.values_mut().for_each(|value| redactor.text(value));
    Ok(shown)
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}
