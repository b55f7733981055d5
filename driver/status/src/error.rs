//! Why the status system cannot start.

use std::io;
use std::net::SocketAddr;

#[derive(Debug, thiserror::Error)]
pub enum StatusError {
    #[error(transparent)]
    Setting(#[from] ferro_conf::ConfError),
    #[error("The event log cannot be written to {path}: {cause}. See spark.eventLog.dir.")]
    EventLog { path: String, cause: io::Error },
    #[error("The event log {0} exists already. Set spark.eventLog.overwrite to replace it.")]
    EventLogExists(String),
    #[error("The web UI cannot listen on {address}: {cause}. See spark.ui.port and spark.port.maxRetries.")]
    Port { address: SocketAddr, cause: io::Error },
    #[error("A listener's thread cannot start: {0}")]
    Thread(io::Error),
}

impl StatusError {
    pub(crate) fn setting(key: &str, value: &str, expected: impl Into<String>) -> Self {
        ferro_conf::ConfError::Invalid { key: key.to_owned(), value: value.to_owned(), expected: expected.into() }
            .into()
    }
}
