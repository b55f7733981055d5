//! What goes into one reconciliation, and what comes out.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use ferro_crds::SparkApplicationStatus;
use ferro_protocol::{ClusterState, Demand, Token};
use k8s_openapi::api::core::v1::{Pod, Secret, Service};

use super::{Event, Refusal};
use crate::Application;

/// What is known of one application.
pub struct Observed {
    /// It may be out of date.
    pub application: Arc<Application>,
    /// They may be out of date, but a pod that [`super::expected_pods`] names is left out only if it does not exist.
    pub pods: Vec<Arc<Pod>>,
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
    /// The stream to hold open to the driver.
    pub link: Option<Link>,
    /// When to reconcile again, even if nothing changes.
    pub wake_after: Option<Duration>,
}

#[derive(Debug)]
pub enum Write {
    /// Must fail if the application has changed since it was observed. The events follow only if it succeeds.
    Status(Box<SparkApplicationStatus>, Vec<Event>),
    /// It is no failure if it exists: the name is this submission's alone.
    CreateSecret(Box<Secret>),
    /// Likewise.
    CreateService(Box<Service>),
    CreatePod(Box<Pod>),
    /// It is no failure if it is gone, or if it no longer has the resource version given.
    DeletePod {
        name: String,
        resource_version: Option<String>,
    },
    /// It is no failure if it is gone.
    DeleteService(String),
}

impl Write {
    pub fn creates(&self) -> bool {
        matches!(self, Self::CreateSecret(_) | Self::CreateService(_) | Self::CreatePod(_))
    }
}

/// Where a driver is, and what to tell it.
#[derive(Debug)]
pub struct Link {
    pub address: SocketAddr,
    pub token: Token,
    pub state: ClusterState,
}
