//! The `ferro` command.

mod allocator;
mod application;
mod arguments;
mod commands;
mod entrance;
mod flags;
mod help;
mod kubernetes;
mod local_cluster;
mod location;
mod master;
mod parent;
mod program;
mod python;
mod script;
mod settings;
mod shell;
mod signals;
mod submitter;

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use ferro_executor::DEEP_STACK_BYTES;
use tokio::runtime::{Builder, Handle, Runtime};
use tracing_subscriber::EnvFilter;

use arguments::Command;

/// The runtimes beside the main one, which carries heartbeats, scheduling and signals and must stay responsive.
#[derive(Clone)]
struct Runtimes {
    /// Resolves and plans.
    queries: Handle,
    /// Does the tasks' input and output, and serves shuffle blocks.
    workers: Handle,
}

/// How a command ended, if it could be started at all.
enum Ending {
    Success,
    /// The user has been told why. The message is for the application's status.
    Failure {
        code: u8,
        message: String,
    },
}

fn main() -> ExitCode {
    let command = Command::parse();
    let filter = EnvFilter::try_from_env("FERRO_LOG").unwrap_or_else(|_| command.default_log_filter().into());
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(std::io::stderr);
    log.with_ansi(std::io::stderr().is_terminal()).init();

    let termination_log = command.termination_log().cloned();
    let ending = run(command).unwrap_or_else(|error| {
        eprintln!("ferro: {error:#}");
        Ending::Failure { code: 1, message: format!("{error:#}") }
    });
    let Ending::Failure { code, mut message } = ending else { return ExitCode::SUCCESS };
    ferro_status::Redactor::default().text(&mut message);
    // Kubernetes keeps only the last 4 KiB, and the start says more.
    message.truncate(message.floor_char_boundary(3000));
    if let Some(Err(error)) = termination_log.map(|path| std::fs::write(path, message)) {
        eprintln!("ferro: cannot write the termination log: {error}");
    }
    ExitCode::from(code)
}

fn run(command: Command) -> Result<Ending> {
    let deep =
        |name| Builder::new_multi_thread().thread_name(name).thread_stack_size(DEEP_STACK_BYTES).enable_all().build();
    let (main, queries, workers) =
        (Builder::new_current_thread().enable_all().build()?, deep("query")?, deep("worker")?);
    workers.spawn(allocator::release_freed_memory());
    let runtimes = Runtimes { queries: queries.handle().clone(), workers: workers.handle().clone() };
    let ending = main.block_on(async {
        signals::survive_file_size_limit()?;
        commands::run(command, runtimes).await
    });
    [main, queries, workers].into_iter().for_each(Runtime::shutdown_background);
    ending
}
