//! The command line.

use std::ffi::OsString;
use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Parser};
use ferro_conf::Conf;
use ferro_conf::settings::application;

/// Runs Apache Spark applications, with no JVM.
#[derive(Parser)]
#[command(name = "ferro", version)]
pub enum Command {
    /// Run a PySpark program or a SQL script
    Submit {
        #[command(flatten)]
        settings: Settings,
        #[command(flatten)]
        program: Program,
    },
    /// Run SQL, from standard input unless -e or -f is given
    Sql {
        #[command(flatten)]
        settings: Settings,
        /// Statements, separated by semicolons
        #[arg(short = 'e', value_name = "TEXT", allow_hyphen_values = true)]
        text: Option<String>,
        /// A file of statements
        #[arg(short = 'f', conflicts_with = "text")]
        file: Option<PathBuf>,
    },
    /// Serve Spark Connect clients on this machine, and print the URL for them
    Serve {
        #[command(flatten)]
        settings: Settings,
        /// 0 picks a free port
        #[arg(long, default_value_t = 15002)]
        port: u16,
    },
    /// Serve the metrics that applications send to Kafka, for Prometheus to scrape
    MetricsBridge(ferro_metrics::bridge::Options),
    /// What a driver's pod runs
    #[command(hide = true)]
    Driver {
        #[command(flatten)]
        settings: Settings,
        /// Where to write why the application failed
        #[arg(long)]
        termination_log: Option<PathBuf>,
        /// The program is SQL, whatever its name
        #[arg(long)]
        sql: bool,
        #[command(flatten)]
        program: Program,
    },
    /// What an executor's process runs
    #[command(hide = true)]
    Executor {
        /// HOST:PORT
        #[arg(long)]
        driver: String,
        #[arg(long)]
        id: u32,
        /// The address at which peers reach this executor
        #[arg(long)]
        host: IpAddr,
        #[arg(long, default_value = "localhost")]
        node: String,
    },
}

#[derive(Args)]
pub struct Program {
    /// APP.py or APP.sql, then the program's own arguments
    #[arg(value_name = "APP", required = true, trailing_var_arg = true)]
    pub words: Vec<OsString>,
}

#[derive(Args)]
pub struct Settings {
    /// local, local[N], local[*] (the default) or local-cluster[EXECUTORS,CORES,MiB]
    #[arg(long)]
    master: Option<String>,
    /// A Spark setting
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    conf: Vec<(String, String)>,
    /// The application's name
    #[arg(long)]
    name: Option<String>,
    /// Memory for the driver, such as 2g
    #[arg(long, value_name = "SIZE")]
    driver_memory: Option<String>,
    /// Memory for each executor, such as 2g
    #[arg(long, value_name = "SIZE")]
    executor_memory: Option<String>,
    /// Files for SparkFiles.get, separated by commas
    #[arg(long, value_name = "PATHS")]
    files: Option<String>,
    /// Python modules, or .zip or .egg files of them, separated by commas
    #[arg(long, value_name = "PATHS")]
    py_files: Option<String>,
}

impl Settings {
    /// As in spark-submit, a flag of its own wins over `--conf`.
    pub fn into_conf(self) -> Result<Conf> {
        let flags = [
            (application::MASTER.key(), self.master),
            (application::APP_NAME.key(), self.name),
            (application::DRIVER_MEMORY.key(), self.driver_memory),
            (application::EXECUTOR_MEMORY.key(), self.executor_memory),
            (application::FILES.key(), self.files),
            (application::PY_FILES.key(), self.py_files),
        ];
        let flags = flags.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        Ok(Conf::from_pairs(self.conf.into_iter().chain(flags))?)
    }
}

impl Command {
    /// A pod's log tells what happens; a terminal shows only what is wrong.
    pub fn default_log_filter(&self) -> &'static str {
        match self {
            Self::Driver { .. } | Self::MetricsBridge(_) => "warn,ferro=info",
            _ => "warn,ferro_metrics::report=info",
        }
    }

    pub fn termination_log(&self) -> Option<&PathBuf> {
        match self {
            Self::Driver { termination_log, .. } => termination_log.as_ref(),
            _ => None,
        }
    }
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}
