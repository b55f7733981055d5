//! What each command does.

use anyhow::{Context, Result, ensure};
use ferro_conf::Conf;
use ferro_conf::settings::connect::{ADDRESS, PORT};
use ferro_conf::settings::submit::{DEPLOY_MODE, DeployMode};
use ferro_executor::Identity;
use ferro_server::{Clients, Deployment};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::application::{Application, application_token};
use crate::arguments::Command;
use crate::master::Master;
use crate::program::{Named, Work};
use crate::script::Script;
use crate::signals::{Signals, unless_stopped};
use crate::{Ending, Runtimes, entrance, kubernetes, parent, python, script, settings, submitter};

pub async fn run(command: Command, runtimes: Runtimes) -> Result<Ending> {
    let mut signals = Signals::catch()?;
    match command {
        Command::Submit { flags, kill: Some(id), .. } => {
            signals.cut_short(kubernetes::kill(&settings::gather(flags)?, &id)).await
        }
        Command::Submit { flags, status: Some(id), .. } => {
            signals.cut_short(kubernetes::print_status(&settings::gather(flags)?, &id)).await
        }
        Command::Submit { flags, words, .. } => {
            let mut conf = settings::gather(flags)?;
            let program = Named::parse(words, false, &mut conf)?;
            if kubernetes::is_master(&conf) && conf.get(&DEPLOY_MODE) == DeployMode::Cluster {
                return kubernetes::cluster_mode::run(conf, program, signals).await;
            }
            let work = unless_stopped!(signals, program.fetch(&conf));
            run_from_here(conf, work, runtimes, signals).await
        }
        Command::Sql { mut flags, text, file, init, define, database, .. } => {
            flags.conf.extend(define);
            let conf = settings::gather(flags)?;
            let is_client = conf.get(&DEPLOY_MODE) == DeployMode::Client;
            ensure!(is_client, "`ferro sql` has only the deploy mode client; `ferro submit` runs a script in either");
            let script = unless_stopped!(signals, Script::gather(init, database, file, text, &conf));
            run_from_here(conf, Work::Sql(script), runtimes, signals).await
        }
        Command::Session { .. } => {
            let conf = settings::gather(parent::flags()?)?;
            ensure!(conf.get(&DEPLOY_MODE) == DeployMode::Client, "a session has only the deploy mode client");
            run_from_here(conf, Work::Python(None), runtimes, signals).await
        }
        Command::Serve { flags, port, host } => {
            let mut conf = settings::gather(flags)?;
            ensure!(
                !kubernetes::is_master(&conf),
                "`ferro serve` runs on this machine; on Kubernetes, apply a SparkConnect"
            );
            settings::warn_of_ignored(&conf);
            port.map_or(Ok(()), |port| conf.set(PORT.key(), port.to_string()))?;
            host.map_or(Ok(()), |host| conf.set(ADDRESS.key(), host.to_string()))?;
            serve(Master::configure(&mut conf)?, conf, runtimes, signals).await
        }
        Command::Driver { flags, serve: is_server, sql, words, .. } => {
            let mut conf = settings::gather(flags)?;
            settings::warn_of_ignored(&conf);
            if is_server {
                return serve(Master::KUBERNETES, conf, runtimes, signals).await;
            }
            if words.first().is_some_and(is_at_submitter) {
                let application = Application::start(Master::KUBERNETES, conf.clone(), runtimes).await?;
                let served = submitter::serve(&application, &conf).await;
                return application.run(signals.cut_short(async { served?.await })).await;
            }
            let work = unless_stopped!(signals, Named::parse(words, sql, &mut conf)?.fetch(&conf));
            drive(Master::KUBERNETES, conf, work, runtimes, signals).await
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
        Command::MetricsBridge(mut options) => {
            options.listen = ferro_protocol::transport::in_either_family(options.listen);
            Ok(ferro_metrics::bridge::run(options).await.map(|()| Ending::Success)?)
        }
    }
}

fn is_at_submitter(program: &std::ffi::OsString) -> bool {
    program.to_string_lossy().starts_with(submitter::SCHEME)
}

/// The program runs on this machine, and the driver wherever the master says.
async fn run_from_here(mut conf: Conf, work: Work, runtimes: Runtimes, signals: Signals) -> Result<Ending> {
    settings::warn_of_ignored(&conf);
    match kubernetes::is_master(&conf) {
        true => kubernetes::client_mode::run(conf, work, runtimes, signals).await,
        false => drive(Master::configure(&mut conf)?, conf, work, runtimes, signals).await,
    }
}

/// This process is the driver.
async fn drive(master: Master, conf: Conf, work: Work, runtimes: Runtimes, mut signals: Signals) -> Result<Ending> {
    let in_pod = master.deployment == Deployment::Kubernetes;
    let application = Application::start(master, conf.clone(), runtimes).await?;
    match work {
        Work::Sql(script) => {
            let session = application.driver.session(Clients::OneProgram);
            let statements = script::run(session, script, application.runtimes.clone(), &mut signals);
            application.run(statements).await
        }
        Work::Python(program) => {
            let url = entrance::any_token().and_then(|token| {
                let entrance = entrance::for_program(0, token)?;
                let url = entrance::url_of(&entrance)?;
                application.serve_clients(Clients::OneProgram, entrance).map(|()| url)
            });
            application.run(async { python::run(program, &url?, &conf, in_pod, &mut signals).await }).await
        }
    }
}

async fn serve(master: Master, conf: Conf, runtimes: Runtimes, mut signals: Signals) -> Result<Ending> {
    let in_pod = master.deployment == Deployment::Kubernetes;
    let token = if in_pod { entrance::given_token()? } else { entrance::any_token()? };
    let entrance = entrance::for_server(&conf, in_pod, token)?;
    let (url, address) = (entrance::url_of(&entrance)?, entrance.listener.local_addr()?);
    for list in crate::location::LISTS.iter().filter(|list| conf.get(list).is_some()) {
        tracing::warn!("{} has no effect on a server: each client adds its own, with addArtifact", list.key());
    }
    let application = Application::start(master, conf, runtimes).await?;
    let serving = application.serve_clients(Clients::Many, entrance);
    let until_stopped = async {
        serving?;
        // A pod's log has more readers than its Secret.
        if in_pod {
            tracing::info!("serving Spark Connect on {address}")
        } else {
            println!("{url}")
        }
        signals.next().await;
        Ok(Ending::Success)
    };
    application.run(until_stopped).await
}
