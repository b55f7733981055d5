//! spark-submit's flags.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use ferro_conf::settings::{application, submit};

#[derive(Args, Default)]
#[command(next_help_heading = "spark-submit's flags")]
pub struct Flags {
    /// local, local[N], local[N,FAILURES], local[*] (the default), local-cluster[EXECUTORS,CORES,MiB] or k8s://[URL]
    #[arg(long)]
    master: Option<String>,
    /// On Kubernetes, where the program runs: client (here, the default) or cluster (in the driver's pod)
    #[arg(long, value_name = "MODE")]
    deploy_mode: Option<String>,
    /// A Spark setting. May be repeated
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub conf: Vec<(String, String)>,
    /// Settings, in place of spark-defaults.conf
    #[arg(long, value_name = "FILE")]
    pub properties_file: Option<PathBuf>,
    /// More settings, over those of the other files. May be repeated
    #[arg(long, value_name = "FILE")]
    pub extra_properties_file: Vec<PathBuf>,
    /// Read spark-defaults.conf too, below --properties-file
    #[arg(long)]
    pub load_spark_defaults: bool,
    /// The application's name
    #[arg(long)]
    name: Option<String>,
    /// Memory for the driver, such as 2g, on Kubernetes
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
    /// Accepted with a warning, since there is no JVM to tune
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    driver_java_options: Option<String>,
    /// Print the settings, without their secrets
    #[arg(short, long)]
    pub verbose: bool,
    #[command(flatten)]
    pub refused: Refused,
}

impl Flags {
    /// The settings that have flags of their own.
    pub fn settings(&self) -> impl Iterator<Item = (String, String)> {
        let flags = [
            (application::MASTER.key(), &self.master),
            (submit::DEPLOY_MODE.key(), &self.deploy_mode),
            (application::APP_NAME.key(), &self.name),
            (application::DRIVER_MEMORY.key(), &self.driver_memory),
            (application::DRIVER_CORES.key(), &self.driver_cores),
            (application::EXECUTOR_MEMORY.key(), &self.executor_memory),
            (application::EXECUTOR_CORES.key(), &self.executor_cores),
            (application::EXECUTOR_INSTANCES.key(), &self.num_executors),
            (application::FILES.key(), &self.files),
            (application::PY_FILES.key(), &self.py_files),
            (application::ARCHIVES.key(), &self.archives),
            ("spark.driver.extraJavaOptions", &self.driver_java_options),
        ];
        flags.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value.clone()?)))
    }
}

/// Declares the flags of spark-submit that Ferro knows only in order to say why it refuses them.
macro_rules! refused {
    ($($($flag:ident $(($($option:tt)+))?),+ => $why:literal;)+) => {
        #[derive(Args, Default)]
        pub struct Refused {
            $($(#[arg(long, hide = true, num_args = 0..=1, $($($option)+)?)] $flag: Option<Option<String>>,)+)+
        }

        impl Refused {
            pub fn check(&self) -> Result<()> {
                $($(if self.$flag.is_some() {
                    bail!("cannot use {}: {}", typed(stringify!($flag)), $why);
                })+)+
                Ok(())
            }

            pub fn help() -> String {
                [$(format!("  {}\n      {}\n", [$(typed(stringify!($flag))),+].join(", "), $why)),+].concat()
            }
        }
    };
}

refused! {
    class, jars, packages, exclude_packages, repositories, driver_class_path, driver_default_class_path,
    driver_library_path => "Ferro has no JVM; it runs Python and SQL";
    proxy_user, principal, keytab => "Ferro does not support Hadoop's users or Kerberos";
    queue, total_executor_cores => "it is for cluster managers other than Kubernetes";
    supervise(require_equals = true) => "on Kubernetes, give a SparkApplication a restartPolicy";
    remote => "for a server that runs already, set SPARK_REMOTE and run the program with python";
}

fn typed(field: &str) -> String {
    format!("--{}", field.replace('_', "-"))
}

pub fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}
