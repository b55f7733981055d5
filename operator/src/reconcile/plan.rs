//! What goes into one reconciliation, and what comes out.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use ferro_crds::SparkApplicationStatus;
use ferro_protocol::{ClusterState, Demand, Token};
use k8s_openapi::api::core::v1::Pod;

use super::{Event, Refusal};
use crate::{Application, Object, Write};

/// What is known of one application.
pub struct Observed {
    /// It may be out of date.
    pub application: Arc<Application>,
    /// They may be out of date, but a pod that [`super::expected_pods`] names is left out only if it does not exist.
    pub pods: Vec<Arc<Pod>>,
    /// The application's services, ingresses and budget. They may be out of date.
    pub attachments: Vec<Object>,
    /// The `spark-defaults.conf`, perhaps empty, of the ConfigMap that [`super::expected_config_map`] names, if it exists.
    pub spark_defaults: Option<String>,
    /// The UID of the pod that [`super::stalled_pod`] gives, and the latest warning among its events.
    pub pod_warning: Option<(String, String)>,
    /// Of the nodes that those pods and the recent exits name, the ones that exist.
    pub nodes: BTreeMap<String, NodeFacts>,
    /// The driver's latest word, if the operator has heard any since it started. It is not trusted.
    pub demand: Option<Demand>,
    /// Set while the latest attempt to create an object is a failed one.
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeFacts {
    /// Empty when the node has no such label.
    pub rack: String,
    pub zone: String,
    pub ready: bool,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// To be made in order, stopping at the first that fails. It is safe to stop after any of them.
    pub writes: Vec<Write>,
    /// The status that is among the writes.
    pub status: Option<SparkApplicationStatus>,
    /// To be published once that status has been written.
    pub events: Vec<Event>,
    /// The stream to hold open to the driver.
    pub link: Option<Link>,
    /// When to reconcile again, even if nothing changes.
    pub wake_after: Option<Duration>,
}

/// Where a driver is, and what to tell it.
#[derive(Debug)]
pub struct Link {
    pub address: SocketAddr,
    pub token: Token,
    pub state: ClusterState,
}
