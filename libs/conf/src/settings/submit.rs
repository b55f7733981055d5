//! What `ferro submit` and `ferro sql` read when the master is `k8s://`.

use crate::setting::settings;
use crate::{Seconds, Value};

settings! {
    /// Where the program runs: `client`, on the machine that submits it, or `cluster`, in the driver's pod.
    DEPLOY_MODE: DeployMode = "spark.submit.deployMode", "client";
    /// The application's namespace. The default is that of the kubeconfig's context.
    NAMESPACE: Option<String> = "spark.kubernetes.namespace", "";
    /// The kubeconfig's context. The default is one whose server is the master, preferably the current one.
    CONTEXT: Option<String> = "spark.kubernetes.context", "";
    /// In cluster mode, whether to follow the application to its end.
    WAIT: bool = "spark.kubernetes.submission.waitAppCompletion", "true";
    /// In client mode, how long the driver lasts without a sign of life from the command that submitted it.
    SUBMITTER_TIMEOUT: Seconds = "spark.ferro.submitter.timeout", "30s";
    /// In client mode, the port on the loopback address of the driver's pod that takes those signs.
    SUBMITTER_PORT: u16 = "spark.ferro.submitter.port", "15003";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeployMode {
    Client,
    Cluster,
}

impl Value for DeployMode {
    fn parse(text: &str) -> Result<Self, String> {
        match text.trim() {
            "client" => Ok(Self::Client),
            "cluster" => Ok(Self::Cluster),
            _ => Err("client or cluster".to_owned()),
        }
    }
}
