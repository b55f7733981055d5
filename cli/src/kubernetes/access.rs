//! Finds the API server, and the credentials for it.

use anyhow::{Context, Result, bail, ensure};
use ferro_conf::Conf;
use ferro_conf::settings::application::MASTER;
use ferro_conf::settings::submit::{CONTEXT, NAMESPACE};
use kube::config::{AuthInfo, KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use url::Url;

use super::{SCHEME, is_name, plainly};

const PREFIX: &str = "spark.kubernetes.authenticate.";
const CREDENTIALS: [&str; 5] = ["oauthToken", "oauthTokenFile", "caCertFile", "clientCertFile", "clientKeyFile"];
const OWN_CLUSTER: [&str; 3] = ["kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"];

/// Its default namespace is the application's.
pub async fn client(conf: &Conf) -> Result<Client> {
    let master = conf.get(&MASTER);
    let mut config = match master.trim_start_matches(SCHEME) {
        "" if conf.get(&CONTEXT).is_none() => Config::infer().await.context("cannot find a cluster")?,
        "" => from_context(conf.get(&CONTEXT)).await?,
        server => {
            for_server(&parse(server).with_context(|| format!("cannot use the master '{master}'"))?, conf).await?
        }
    };
    let [token, token_file, authority, client_certificate, client_key] = credentials(conf);
    if [&token, &token_file, &client_certificate, &client_key].iter().any(|given| given.is_some()) {
        let token = token.map(Into::into);
        config.auth_info = AuthInfo { token, token_file, client_certificate, client_key, ..AuthInfo::default() };
    }
    config.root_cert_file = authority.map(Into::into).or(config.root_cert_file);
    config.default_namespace = conf.get(&NAMESPACE).unwrap_or(config.default_namespace);
    ensure!(is_name(&config.default_namespace), "'{}' is not the name of a namespace", config.default_namespace);
    Client::try_from(config).map_err(plainly).context("cannot use the credentials for Kubernetes")
}

/// Whether this setting holds the command's own credentials, which the application must not get.
pub fn is_credential(key: &str) -> bool {
    key.strip_prefix(PREFIX).is_some_and(|rest| CREDENTIALS.contains(&rest.trim_start_matches("submission.")))
}

/// Spark spells these with `submission.` in cluster mode, and without in client mode.
fn credentials(conf: &Conf) -> [Option<String>; 5] {
    let given = |key: String| conf.explicit(&key).map(str::to_owned);
    CREDENTIALS.map(|name| given(format!("{PREFIX}submission.{name}")).or_else(|| given(format!("{PREFIX}{name}"))))
}

/// A context's credentials go only to that context's server, unless the user pairs the two.
async fn for_server(server: &Url, conf: &Conf) -> Result<Config> {
    let cluster_url = server.as_str().parse()?;
    if let Some(context) = conf.get(&CONTEXT) {
        let mut config = from_context(Some(context)).await?;
        config.cluster_url = cluster_url;
        return Ok(config);
    }
    let contexts = Kubeconfig::read().map(contexts);
    if let Some((name, _)) = contexts.iter().flatten().find(|(_, known)| known == server) {
        return from_context(Some(name.clone())).await;
    }
    let is_named = server.host_str().is_some_and(|host| OWN_CLUSTER.contains(&host));
    let is_meant = |own: &Config| is_named || parse(&own.cluster_url.to_string()).is_ok_and(|url| url == *server);
    if let Some(own) = Config::incluster().ok().filter(is_meant) {
        return Ok(own);
    }
    // Plain HTTP is `kubectl proxy`, which brings its own.
    if server.scheme() == "http" || credentials(conf).iter().any(Option::is_some) {
        return Ok(Config::new(cluster_url));
    }
    let contexts = contexts.with_context(|| format!("there are no credentials for {server}"))?;
    let known = Vec::from_iter(contexts.iter().map(|(name, url)| format!("{name} ({url})"))).join(", ");
    bail!(
        "no context of the kubeconfig has the server {server}. It has [{known}]. Give one of those servers, \
         or {SCHEME} alone for the current context, or set {}",
        CONTEXT.key()
    )
}

async fn from_context(context: Option<String>) -> Result<Config> {
    let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
    Config::from_kubeconfig(&options).await.context("cannot use the kubeconfig")
}

/// Each context's name and server, the current one first.
fn contexts(mut file: Kubeconfig) -> Vec<(String, Url)> {
    file.contexts.sort_by_key(|context| Some(&context.name) != file.current_context.as_ref());
    let server_of = |name: &str| {
        let cluster = file.clusters.iter().find(|cluster| cluster.name == name)?.cluster.as_ref()?;
        parse(cluster.server.as_ref()?).ok()
    };
    file.contexts
        .iter()
        .filter_map(|named| Some((named.name.clone(), server_of(&named.context.as_ref()?.cluster)?)))
        .collect()
}

/// As in Spark, the default scheme is https.
fn parse(server: &str) -> Result<Url> {
    let (server, scheme) = (server.trim_end_matches('/'), if server.contains("://") { "" } else { "https://" });
    let url = Url::parse(&format!("{scheme}{server}"))?;
    ensure!(["http", "https"].contains(&url.scheme()), "an API server's URL starts with https:// or http://");
    Ok(url)
}
