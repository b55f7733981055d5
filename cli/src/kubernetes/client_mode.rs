//! The program runs here, against a driver in the cluster. Executors need no route to this machine.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use ferro_conf::Conf;
use ferro_conf::settings::application::APP_NAME;
use ferro_conf::settings::connect::PORT;
use ferro_conf::settings::submit::{SUBMITTER_PORT, SUBMITTER_TIMEOUT};
use ferro_crds::{SecretKey, State};
use ferro_protocol::Token;
use kube::ResourceExt;

use super::forward::Forward;
use super::parcel::Parcel;
use super::submitted::{Submitted, cause};
use super::{access, manifest};
use crate::location::LISTS;
use crate::program::Work;
use crate::signals::{Signals, unless_stopped};
use crate::submitter::{self, Line};
use crate::{Ending, Runtimes, entrance, python, script};

const TOKEN_KEY: &str = "token";
/// For an application whose command has vanished, and so cannot delete it.
const TIME_TO_LIVE_SECONDS: i64 = 5;
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);

pub async fn run(mut conf: Conf, work: Work, runtimes: Runtimes, mut signals: Signals) -> Result<Ending> {
    ensure!(conf.get(&SUBMITTER_TIMEOUT).0 >= SHORTEST_TIMEOUT, "{} must be 1s or more", SUBMITTER_TIMEOUT.key());
    ensure!(conf.get(&PORT) != 0, "{} may not be 0 on Kubernetes", PORT.key());
    let (token, mut parcel) = (Token::generate(), Parcel::default());
    parcel.add_entry(TOKEN_KEY, token.expose().into())?;
    conf.set(APP_NAME.key(), conf.get(&APP_NAME).unwrap_or_else(|| "ferro-sql".to_owned()))?;

    // The program sends its files itself.
    let mut for_driver = conf.clone();
    LISTS.iter().for_each(|list| for_driver.unset(list.key()));
    let main_file = format!("{}{}", submitter::SCHEME, sysinfo::System::host_name().unwrap_or_default());
    let mut application = manifest::build(for_driver, main_file, matches!(work, Work::Sql(_)), &mut parcel)?;
    let source = SecretKey { name: Parcel::name(&application.name_any()), key: TOKEN_KEY.to_owned() };
    application.spec.driver.pod.env_secret_key_refs.insert(ferro_protocol::CONNECT_TOKEN_VARIABLE.to_owned(), source);
    application.spec.time_to_live_seconds = Some(TIME_TO_LIVE_SECONDS);

    let client = unless_stopped!(signals, access::client(&conf));
    let application = Submitted::create(client, &application, parcel).await?;
    let ending = run_against(&application, &token, &conf, work, runtimes, &mut signals).await;
    application.delete().await;
    ending
}

async fn run_against(
    application: &Submitted,
    token: &Token,
    conf: &Conf,
    work: Work,
    runtimes: Runtimes,
    signals: &mut Signals,
) -> Result<Ending> {
    let status = unless_stopped!(signals, application.started());
    let pod = match &status.driver_info.pod_name {
        Some(pod) if status.application_state.state == State::Running => pod,
        _ => bail!(cause(status)),
    };
    let control = Forward::open(&application.pods, pod, conf.get(&SUBMITTER_PORT)).await?;
    let line = Line::new(&control.address.to_string(), token, conf)?;
    let running = async {
        unless_stopped!(signals, control.explain(line.reach()));
        let working = async {
            match work {
                Work::Sql(script) => script::run(line.clone(), script, runtimes, signals).await,
                Work::Python(program) => {
                    let connect = Forward::open(&application.pods, pod, conf.get(&PORT)).await?;
                    python::run(program, &entrance::url(connect.address, token, false), conf, false, signals).await
                }
            }
        };
        tokio::select! {
            ending = working => ending,
            lost = control.explain(line.keep_alive()) => lost,
        }
    };
    tokio::select! {
        ending = running => ending,
        ended = application.until(State::is_terminal) => {
            Err(anyhow!(cause(ended?))).context("the application has ended under its program")
        }
    }
}
