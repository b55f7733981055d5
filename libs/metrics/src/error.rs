//! What can stop the metrics system, or the bridge, from starting.

use std::io;
use std::net::SocketAddr;

/// No message holds the value of a Kafka client's option, which may be a password.
#[derive(Debug, thiserror::Error)]
pub enum MetricsError {
    #[error(transparent)]
    Unreadable(#[from] ferro_conf::properties::Unreadable),
    #[error("The metrics setting \"{key}\" is invalid: {problem}")]
    Setting { key: String, problem: String },
    #[error("The metrics sink \"{name}\" cannot start: {cause}")]
    Sink { name: String, cause: io::Error },
    #[error("Cannot listen on {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("The metrics bridge cannot run: {0}")]
    Bridge(io::Error),
}

impl MetricsError {
    pub(crate) fn setting(key: &str, problem: impl Into<String>) -> Self {
        Self::Setting { key: key.to_owned(), problem: problem.into() }
    }
}
