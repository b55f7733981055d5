//! The master `k8s://`: a command line becomes a `SparkApplication`, and the operator does the rest.

mod access;
pub mod client_mode;
pub mod cluster_mode;
mod forward;
mod log;
mod manifest;
mod parcel;
mod submitted;

use anyhow::{Context, Result, ensure};
use ferro_conf::Conf;
use ferro_conf::settings::application::MASTER;
use ferro_conf::settings::submit::NAMESPACE;
use ferro_crds::SparkApplication;
use kube::api::DeleteParams;
use kube::{Api, ResourceExt};

use crate::Ending;

const SCHEME: &str = "k8s://";
const DRIVER_CONTAINER: &str = "spark-kubernetes-driver";

pub fn is_master(conf: &Conf) -> bool {
    conf.get(&MASTER).starts_with(SCHEME)
}

pub async fn kill(conf: &Conf, id: &str) -> Result<Ending> {
    let (applications, application) = find(conf, id).await?;
    let deleted = applications.delete(&application.name_any(), &DeleteParams::background()).await;
    deleted.map_err(plainly).with_context(|| format!("cannot delete {id}"))?;
    Ok(Ending::Success)
}

pub async fn print_status(conf: &Conf, id: &str) -> Result<Ending> {
    let state = find(conf, id).await?.1.status.unwrap_or_default().application_state;
    let name = serde_json::to_value(state.state)?;
    println!("{}", name.as_str().filter(|name| !name.is_empty()).unwrap_or("NEW"));
    state.error_message.inspect(|message| println!("{message}"));
    Ok(Ending::Success)
}

/// `id` is `[NAMESPACE:]NAME`. As in Spark, the name may be that of the driver's pod.
async fn find(conf: &Conf, id: &str) -> Result<(Api<SparkApplication>, SparkApplication)> {
    ensure!(is_master(conf), "--kill and --status need a k8s:// master");
    let mut conf = conf.clone();
    let name = match id.split_once(':') {
        Some((namespace, name)) => conf.set(NAMESPACE.key(), namespace).map(|()| name)?,
        None => id,
    };
    ensure!(is_name(name), "'{name}' is not the name of an application");
    let applications: Api<SparkApplication> = Api::default_namespaced(access::client(&conf).await?);
    for name in [name].into_iter().chain(name.strip_suffix("-driver")) {
        if let Some(found) = applications.get_opt(name).await.map_err(plainly).context("cannot ask Kubernetes")? {
            return Ok((applications, found));
        }
    }
    anyhow::bail!(
        "there is no SparkApplication {name} in the namespace {}",
        applications.namespace().unwrap_or_default()
    )
}

/// Whether `text` can be an object's name, and so a part of a URL.
fn is_name(text: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    text.starts_with(is_plain) && text.chars().all(|character| is_plain(character) || "-.".contains(character))
}

/// The API server's own words or else the root cause, which the library buries in repetitions.
fn plainly(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Api(status) => anyhow::anyhow!("{}", status.message.trim()),
        other => anyhow::anyhow!("{}", anyhow::Error::from(other).root_cause()),
    }
}
