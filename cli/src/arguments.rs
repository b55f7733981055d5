//! The command line.

use std::ffi::OsString;
use std::net::IpAddr;
use std::path::PathBuf;

use clap::Parser;

use crate::flags::{Flags, key_and_value};
use crate::help;

/// Runs Apache Spark applications, with no JVM.
#[derive(Parser)]
#[command(name = "ferro", version, propagate_version = true, args_override_self = true, after_help = help::EXAMPLES)]
pub enum Command {
    /// Run a PySpark program or a SQL script
    #[command(after_help = help::of_applications())]
    Submit {
        /// Delete an application on Kubernetes
        #[arg(long, value_name = "[NAMESPACE:]NAME", group = "task")]
        kill: Option<String>,
        /// Print the state of an application on Kubernetes
        #[arg(long, value_name = "[NAMESPACE:]NAME", group = "task")]
        status: Option<String>,
        /// APP.py or APP.sql, then the program's own arguments
        #[arg(value_name = "APP", group = "task", required_unless_present_any = ["kill", "status"], trailing_var_arg = true)]
        words: Vec<OsString>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Run SQL, from standard input unless -e or -f is given
    #[command(after_help = help::of_applications())]
    Sql {
        /// Statements, separated by semicolons
        #[arg(short = 'e', value_name = "TEXT", allow_hyphen_values = true)]
        text: Option<String>,
        /// A file of statements
        #[arg(short = 'f', conflicts_with = "text")]
        file: Option<PathBuf>,
        /// A file of statements to run first. May be repeated
        #[arg(short = 'i', value_name = "FILE")]
        init: Vec<PathBuf>,
        /// What ${KEY} stands for in statements. May be repeated
        #[arg(short, long, visible_aliases = ["hivevar", "hiveconf"], value_name = "KEY=VALUE", value_parser = key_and_value)]
        define: Vec<(String, String)>,
        /// The database to use, which -i must create unless it is `default`
        #[arg(long, value_name = "NAME")]
        database: Option<String>,
        /// Accepted: a script prints nothing but its rows in any case
        #[arg(short = 'S', long = "silent")]
        _silent: bool,
        #[command(flatten)]
        flags: Flags,
    },
    /// Serve Spark Connect clients, and print the URL for them
    #[command(after_help = help::of_applications())]
    Serve {
        /// 15002 by default; 0 picks a free port
        #[arg(long)]
        port: Option<u16>,
        /// The address to listen on, 127.0.0.1 by default. Any but a loopback address needs TLS
        #[arg(long)]
        host: Option<IpAddr>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Serve the metrics that applications send to Kafka, for Prometheus to scrape
    MetricsBridge(ferro_metrics::bridge::Options),
    /// What a driver's pod runs
    #[command(hide = true)]
    Driver {
        #[command(flatten)]
        flags: Flags,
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
    /// What `ferro_spark.session()` runs
    #[command(hide = true)]
    Session {
        /// Where to write why the session could not start
        #[arg(long)]
        termination_log: Option<PathBuf>,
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
            Self::Driver { termination_log, .. } | Self::Session { termination_log } => termination_log.as_ref(),
            _ => None,
        }
    }
}
