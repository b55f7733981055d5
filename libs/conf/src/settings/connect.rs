//! A server for Spark Connect clients: `ferro serve`, or a `SparkConnect`.

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::time::Duration;

use crate::Value;
use crate::setting::settings;

settings! {
    /// The address that the server listens on. The default is 127.0.0.1, or every address for a `SparkConnect`. Any but
    /// a loopback address needs TLS.
    ADDRESS: Option<IpAddr> = "spark.connect.grpc.binding.address", "";
    /// The port that the server listens on; 0 picks a free one.
    PORT: u16 = "spark.connect.grpc.binding.port", "15002";
    /// A PEM file with the server's certificate, and then its chain. It is read once, at the start.
    CERTIFICATE_FILE: Option<String> = "spark.ferro.connect.tls.certificateFile", "";
    /// A PEM file with that certificate's private key, without a password.
    KEY_FILE: Option<String> = "spark.ferro.connect.tls.keyFile", "";
    /// How many sessions the server keeps at a time. A client that would start one more is refused.
    MAX_SESSIONS: NonZeroUsize = "spark.ferro.connect.maxSessions", "10000";
    /// How long a session lasts with no request and nothing running; -1 for ever.
    SESSION_TIMEOUT: Timeout = "spark.connect.session.manager.defaultSessionTimeout", "60m";
    /// How long a query goes on, and its results are kept, for a client whose connection has broken.
    DETACHED_TIMEOUT: Duration = "spark.connect.execute.manager.detachedTimeout", "5m";
    /// How often the server looks for idle sessions.
    MAINTENANCE_INTERVAL: Duration = "spark.connect.session.manager.maintenanceInterval", "30s";
}

/// A duration, or -1 for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeout(pub Option<Duration>);

impl Value for Timeout {
    fn parse(text: &str) -> Result<Self, String> {
        match text.trim() {
            "-1" => Ok(Self(None)),
            _ => Duration::parse(text).map(|duration| Self(Some(duration))).map_err(|expected| expected + ", or -1"),
        }
    }
}

impl Value for IpAddr {
    fn parse(text: &str) -> Result<Self, String> {
        text.trim().parse().map_err(|_| "an IP address such as 0.0.0.0".to_owned())
    }
}
