//! The program runs in the driver's pod.

use anyhow::{Result, anyhow, bail};
use ferro_conf::Conf;
use ferro_conf::settings::submit::WAIT;
use ferro_crds::{SparkApplication, State};
use url::Url;

use super::parcel::Parcel;
use super::submitted::{OPERATOR_PATIENCE, Submitted, cause};
use super::{DRIVER_CONTAINER, access, log, manifest};
use crate::Ending;
use crate::location::{Location, rewrite_lists};
use crate::program::Named;
use crate::signals::{Signals, stopped_by, unless_stopped};

pub async fn run(conf: Conf, program: Named, mut signals: Signals) -> Result<Ending> {
    let (application, parcel) = pack(conf.clone(), program)?;
    let client = unless_stopped!(signals, access::client(&conf));
    let application = Submitted::create(client, &application, parcel).await?;
    eprintln!("ferro: submitted {}", application.id());
    tokio::select! {
        ending = async { if conf.get(&WAIT) { follow(&application).await } else { accepted(&application).await } } => ending,
        signal = signals.next() => {
            eprintln!("ferro: the application goes on; --kill {} ends it", application.id());
            Ok(stopped_by(signal.as_raw()))
        }
    }
}

fn pack(mut conf: Conf, program: Named) -> Result<(SparkApplication, Parcel)> {
    let mut parcel = Parcel::default();
    let mut place = |location| match location {
        Location::Here(path) => local_uri(parcel.ship(&path)?),
        Location::InPlace(path) => local_uri(path),
        Location::Web(url) => Ok(url.into()),
        Location::S3(location) => Ok(location.to_string()),
    };
    let main_file = place(program.location)?;
    rewrite_lists(&mut conf, |_, location| Ok(vec![place(location)?.replace(',', "%2C")]))?;
    let mut application = manifest::build(conf, main_file, program.is_sql, &mut parcel)?;
    for argument in program.arguments {
        let argument = argument.into_string().map_err(|text| anyhow!("the argument {text:?} is not UTF-8"))?;
        application.spec.arguments.push(argument);
    }
    Ok((application, parcel))
}

fn local_uri(path: impl AsRef<std::path::Path>) -> Result<String> {
    let url = Url::from_file_path(&path).map_err(|()| anyhow!("{} is not absolute", path.as_ref().display()))?;
    Ok(format!("local://{}", url.path()))
}

/// Gives the operator a moment to refuse the application.
async fn accepted(application: &Submitted) -> Result<Ending> {
    match tokio::time::timeout(OPERATOR_PATIENCE, application.until(|state| state != State::New)).await {
        Ok(Ok(status)) if status.application_state.state == State::Failed => bail!(cause(status)),
        Ok(Ok(_)) => {}
        _ => eprintln!("ferro: cannot tell whether an operator has accepted it"),
    }
    println!("{}", application.id());
    Ok(Ending::Success)
}

async fn follow(application: &Submitted) -> Result<Ending> {
    let pod = application.started().await?.driver_info.pod_name;
    let mut code = None;
    if let Some(pod) = pod {
        eprintln!("ferro: driver pod name: {pod}");
        log::follow(application, &pod).await;
        code = exit_code(application, &pod).await;
    }
    let status = application.until(State::is_terminal).await?;
    if status.application_state.state == State::Completed {
        eprintln!("ferro: {} has completed, exit code: 0", application.id());
        return Ok(Ending::Success);
    }
    let (code, message) = (code.filter(|&code| code != 0).unwrap_or(1), cause(status));
    eprintln!("ferro: {} has failed, exit code: {code}\n{message}", application.id());
    Ok(Ending::Failure { code, message })
}

async fn exit_code(application: &Submitted, pod: &str) -> Option<u8> {
    let containers = application.pods.get(pod).await.ok()?.status?.container_statuses?;
    let driver = containers.into_iter().find(|container| container.name == DRIVER_CONTAINER)?;
    driver.state?.terminated?.exit_code.try_into().ok()
}
