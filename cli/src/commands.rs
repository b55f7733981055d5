//! What each command does.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ferro_conf::Conf;
use ferro_conf::settings::application::APP_NAME;
use ferro_executor::Identity;
use ferro_server::Clients;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::application::{Application, application_token};
use crate::arguments::{Command, Program, Settings};
use crate::master::Master;
use crate::signals::Signals;
use crate::{Ending, Runtimes, python, script};

pub async fn run(command: Command, runtimes: Runtimes) -> Result<Ending> {
    let mut signals = Signals::catch()?;
    match command {
        Command::Submit { settings, program } => {
            let (master, conf) = on_this_machine(settings)?;
            submit(master, conf, program, false, runtimes, signals).await
        }
        Command::Driver { settings, sql, program, termination_log: _ } => {
            submit(Master::KUBERNETES, settings.into_conf()?, program, sql, runtimes, signals).await
        }
        Command::Sql { settings, text, file } => {
            let text = file.as_deref().map(script::read).transpose()?.or(text);
            let (master, conf) = on_this_machine(settings)?;
            run_sql(Application::start(master, conf, runtimes).await?, text, signals).await
        }
        Command::Serve { settings, port } => {
            let (master, conf) = on_this_machine(settings)?;
            let application = Application::start(master, conf, runtimes).await?;
            let url = application.serve_clients(Clients::Many, port);
            let until_stopped = async {
                println!("{}", url?);
                signals.next().await;
                Ok(Ending::Success)
            };
            application.run(until_stopped).await
        }
        Command::Executor { driver, id, host, node } => {
            let listener = TcpListener::bind((host, 0)).await.with_context(|| format!("cannot listen on {host}"))?;
            let (token, notice) = (application_token()?, CancellationToken::new());
            let identity =
                Identity { id, node, token, listener: Some(listener), registry: None, notice: notice.clone() };
            tokio::select! {
                served = ferro_executor::run_remote(&driver, identity, runtimes.workers) => served.map(|()| Ending::Success),
                ending = signals.give_notice(notice) => Ok(ending),
            }
        }
        Command::MetricsBridge(options) => Ok(ferro_metrics::bridge::run(options).await.map(|()| Ending::Success)?),
    }
}

fn on_this_machine(settings: Settings) -> Result<(Master, Conf)> {
    let mut conf = settings.into_conf()?;
    Ok((Master::configure(&mut conf)?, conf))
}

async fn submit(
    master: Master,
    mut conf: Conf,
    program: Program,
    is_sql: bool,
    runtimes: Runtimes,
    signals: Signals,
) -> Result<Ending> {
    let mut words = program.words.into_iter();
    let (path, arguments) = (locate(words.next().unwrap_or_default())?, words.collect::<Vec<_>>());
    if conf.get(&APP_NAME).is_none() {
        conf.set(APP_NAME.key(), path.file_name().unwrap_or_default().to_string_lossy())?;
    }
    let has_extension = |wanted: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
    if is_sql || has_extension("sql") {
        ensure!(arguments.is_empty(), "a SQL script takes no arguments");
        let text = script::read(&path)?;
        return run_sql(Application::start(master, conf, runtimes).await?, Some(text), signals).await;
    }
    ensure!(!has_extension("jar") && !has_extension("r"), "cannot run {}: Ferro runs Python and SQL", path.display());
    let application = Application::start(master, conf.clone(), runtimes).await?;
    let url = application.serve_clients(Clients::OneProgram, 0);
    application.run(async { python::run(path, arguments, url?, &conf, signals).await }).await
}

/// Reads standard input when there is no `text`.
async fn run_sql(application: Application, text: Option<String>, signals: Signals) -> Result<Ending> {
    let session = application.driver.session(Clients::OneProgram);
    let statements = AbortOnDropHandle::new(application.runtimes.queries.spawn(async move {
        match text {
            Some(text) => script::run(&session, &text).await,
            None => script::run_standard_input(&session).await,
        }
    }));
    application.run(signals.cut_short(async { statements.await? })).await
}

/// The program that a path, a `local://` URI or a `file://` URI names.
fn locate(name: OsString) -> Result<PathBuf> {
    let path = match name.to_str().and_then(|name| name.split_once("://")) {
        Some(("local" | "file", path)) => Path::new(path),
        Some((scheme, _)) => bail!("Ferro does not support programs on {scheme}:// yet"),
        None => Path::new(&name),
    };
    std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(path.to_owned())
}
