//! The command line.

use std::ffi::OsString;
use std::net::IpAddr;
use std::path::PathBuf;

use clap::Parser;

use crate::settings::Settings;

/// Runs Apache Spark applications, with no JVM.
#[derive(Parser)]
#[command(name = "ferro", version)]
pub enum Command {
    /// Run a PySpark program or a SQL script
    Submit {
        #[command(flatten)]
        settings: Settings,
        /// Delete an application on Kubernetes
        #[arg(long, value_name = "[NAMESPACE:]NAME", group = "task")]
        kill: Option<String>,
        /// Print the state of an application on Kubernetes
        #[arg(long, value_name = "[NAMESPACE:]NAME", group = "task")]
        status: Option<String>,
        /// APP.py or APP.sql, then the program's own arguments
        #[arg(value_name = "APP", group = "task", required_unless_present_any = ["kill", "status"], trailing_var_arg = true)]
        words: Vec<OsString>,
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
    /// Serve Spark Connect clients, and print the URL for them
    Serve {
        #[command(flatten)]
        settings: Settings,
        /// 15002 by default; 0 picks a free port
        #[arg(long)]
        port: Option<u16>,
        /// The address to listen on, 127.0.0.1 by default. Any but a loopback address needs TLS
        #[arg(long)]
        host: Option<IpAddr>,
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
        /// Serve Spark Connect clients, and run no program
        #[arg(long, conflicts_with_all = ["sql", "words"])]
        serve: bool,
        #[arg(value_name = "APP", required_unless_present = "serve", trailing_var_arg = true)]
        words: Vec<OsString>,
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
